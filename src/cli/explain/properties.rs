//! Lists the properties of an object, and those below them.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use crate::cty::{Member, Text};
use crate::docs::safe_in_comments;
use crate::translate::{Field, Object, Shape};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Property {
    pub name: Text,
    /// Absent for what only Pulumi has.
    pub terraform_name: Option<Text>,
    #[serde(rename = "type")]
    pub ty: String,
    /// Whether a program must set it.
    pub required: bool,
    /// Whether a program may set it.
    pub settable: bool,
    /// Whether it gets a generated name when it is left out.
    pub autonamed: bool,
    pub secret: bool,
    pub write_only: bool,
    /// Present if deprecated; empty if the provider gives no reason.
    pub deprecation: Option<String>,
    pub description: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub properties: Vec<Property>,
    /// In the place of `properties`, the path of an earlier property that has the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
}

impl Property {
    /// One that the provider does not declare.
    pub fn added(name: &str, ty: &str, description: &str) -> Self {
        Self {
            name: name.into(),
            ty: ty.into(),
            description: description.into(),
            ..Self::default()
        }
    }
}

/// Spells out each block once: some resources repeat theirs tens of thousands of times.
#[derive(Default)]
pub struct Lister {
    /// The path of the first property with each object and name.
    first_paths: HashMap<(*const Object, Text), String>,
    /// The objects that a provider's function takes need every field.
    requires_all: bool,
}

impl Lister {
    pub fn for_function() -> Self {
        Self { requires_all: true, ..Self::default() }
    }

    pub fn inputs(mut self, object: &Object) -> Vec<Property> {
        let mut fields = Vec::from_iter(object.shown_fields().filter(|it| it.member.is_settable()));
        fields.sort_by_key(|field| !field.member.required);
        fields.into_iter().map(|field| self.field("", field)).collect()
    }

    /// Those that are no inputs come first, so `same_as` never leads from one of them to an input.
    pub fn outputs(mut self, object: &Object) -> Vec<Property> {
        let mut fields = Vec::from_iter(object.shown_fields());
        fields.sort_by_key(|field| field.member.is_settable());
        fields.into_iter().map(|field| self.field("", field)).collect()
    }

    /// `above` is empty, or the parent's path and a dot.
    pub fn property(
        &mut self,
        above: &str,
        name: &str,
        terraform_name: &str,
        shape: &Shape,
        member: &Member,
    ) -> Property {
        let mut property = Property {
            name: name.into(),
            terraform_name: Some(terraform_name.into()),
            ty: type_name(shape),
            required: member.required || (self.requires_all && !above.is_empty()),
            settable: member.is_settable(),
            secret: member.sensitive || member.write_only,
            write_only: member.write_only,
            deprecation: member.deprecation.clone(),
            description: safe_in_comments(member.description.trim()).into(),
            ..Property::default()
        };
        let Some(object) = shape.object_inside() else { return property };
        let (key, path) = ((Arc::as_ptr(object), property.name.clone()), [above, name].concat());
        property.same_as = self.first_paths.get(&key).cloned();
        if property.same_as.is_none() {
            let above = format!("{path}.");
            property.properties = object.shown_fields().map(|it| self.field(&above, it)).collect();
            if !property.properties.is_empty() {
                self.first_paths.insert(key, path);
            }
        }
        property
    }

    fn field(&mut self, above: &str, field: &Field) -> Property {
        self.property(above, &field.name, &field.terraform_name, &field.shape, &field.member)
    }
}

fn type_name(shape: &Shape) -> String {
    match shape {
        Shape::String => "string".into(),
        Shape::Number => "number".into(),
        Shape::Bool => "boolean".into(),
        Shape::Dynamic => "any".into(),
        Shape::List(element) => format!("list<{}>", type_name(element)),
        Shape::Set(element) => format!("set<{}>", type_name(element)),
        Shape::Map(element) => format!("map<{}>", type_name(element)),
        Shape::Tuple(elements) => {
            format!("[{}]", Vec::from_iter(elements.iter().map(type_name)).join(", "))
        }
        Shape::Object(_) | Shape::One { .. } => "object".into(),
        Shape::Item { .. } | Shape::Retyped { .. } => type_name(shape.as_shown()),
    }
}
