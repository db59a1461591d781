//! The parts of Pulumi's schema format that a Terraform provider needs.

use std::ops::Not;

use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::docs::safe_in_comments;

#[derive(Clone, Hash)]
pub enum TypeSpec {
    Primitive(&'static str),
    Any,
    /// Pulumi's `Asset` type covers archives too.
    StringOrAsset,
    Array(Box<TypeSpec>),
    Map(Box<TypeSpec>),
    Reference(String),
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Property<'a> {
    #[serde(skip)]
    pub name: &'a str,
    #[serde(flatten)]
    pub ty: TypeSpec,
    #[serde(skip_serializing_if = "str::is_empty", serialize_with = "comment")]
    pub description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecation_message: Option<&'a str>,
    #[serde(skip_serializing_if = "Not::not")]
    pub secret: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<serde_json::Value>,
    #[serde(skip)]
    pub presence: Presence,
}

#[derive(Clone, Copy)]
pub struct Presence {
    pub is_input: bool,
    pub required_input: bool,
    pub required_output: bool,
}

/// Serialized as a JSON object, keyed by name.
pub struct Properties<'a>(pub Vec<&'a Property<'a>>);

#[derive(Serialize)]
#[serde(tag = "type", rename = "object")]
pub struct ObjectSpec<'a> {
    pub properties: Properties<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language<'a>>,
}

#[derive(Hash, Serialize)]
pub struct Language<'a> {
    pub nodejs: OtherView<'a>,
}

/// A type's `required` list describes either its use as an input or as an output. This is the other.
#[derive(Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum OtherView<'a> {
    RequiredInputs(Vec<&'a str>),
    RequiredOutputs(Vec<&'a str>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceSpec<'a> {
    #[serde(flatten)]
    pub notes: Notes<'a>,
    pub properties: Properties<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<&'a str>,
    pub input_properties: Properties<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub required_inputs: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_inputs: Option<ObjectSpec<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list_inputs: Option<ObjectSpec<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub methods: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<Alias<'a>>,
}

/// Another token under which a stack may hold the resource.
#[derive(Serialize)]
pub struct Alias<'a> {
    pub r#type: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FunctionSpec<'a> {
    #[serde(flatten)]
    pub notes: Notes<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<ObjectSpec<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub multi_argument_inputs: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outputs: Option<Returns<'a>>,
    /// If false, SDKs have only the form that takes inputs and gives an output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plain: Option<bool>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Returns<'a> {
    Object(ObjectSpec<'a>),
    Value(TypeSpec),
}

#[derive(Serialize)]
pub struct ConfigSpec<'a> {
    pub variables: Properties<'a>,
    #[serde(rename = "defaults", skip_serializing_if = "Vec::is_empty")]
    pub required: Vec<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Notes<'a> {
    #[serde(serialize_with = "comment")]
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deprecation_message: Option<&'a str>,
}

fn comment<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&safe_in_comments(text))
}

/// Pulumi takes an empty message to mean that nothing is deprecated.
pub fn deprecation_message(reason: Option<&str>) -> Option<&str> {
    reason.map(|reason| if reason.is_empty() { "Deprecated" } else { reason })
}

impl<'a> Properties<'a> {
    pub fn all(properties: &'a [Property<'a>]) -> Self {
        Self(properties.iter().collect())
    }

    pub fn inputs(properties: &'a [Property<'a>]) -> Self {
        Self(properties.iter().filter(|property| property.presence.is_input).collect())
    }

    /// The same, with `changed` in the place of the property of that name.
    pub fn replacing(self, changed: Option<&'a Property<'a>>) -> Self {
        let choose = |old: &'a Property| changed.filter(|it| it.name == old.name).unwrap_or(old);
        Self(self.0.into_iter().map(choose).collect())
    }

    pub fn required_inputs(&self) -> Vec<&'a str> {
        self.0.iter().filter(|it| it.presence.required_input).map(|it| it.name).collect()
    }

    pub fn required_outputs(&self) -> Vec<&'a str> {
        self.0.iter().filter(|it| it.presence.required_output).map(|it| it.name).collect()
    }
}

impl<'a> ObjectSpec<'a> {
    pub fn inputs(properties: &'a [Property<'a>]) -> Self {
        let properties = Properties::inputs(properties);
        Self { required: properties.required_inputs(), properties, language: None }
    }

    pub fn outputs(properties: &'a [Property<'a>]) -> Self {
        let properties = Properties::all(properties);
        Self { required: properties.required_outputs(), properties, language: None }
    }

    pub fn unless_empty(self) -> Option<Self> {
        (!self.properties.0.is_empty()).then_some(self)
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|property| (property.name, property)))
    }
}

impl Serialize for TypeSpec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self {
            Self::Primitive(name) => map.serialize_entry("type", name)?,
            Self::Any => map.serialize_entry("$ref", "pulumi.json#/Any")?,
            Self::StringOrAsset => {
                let asset = Self::Reference("pulumi.json#/Asset".into());
                map.serialize_entry("type", "string")?;
                map.serialize_entry("oneOf", &[Self::Primitive("string"), asset])?;
            }
            Self::Array(element) => {
                map.serialize_entry("type", "array")?;
                map.serialize_entry("items", element)?;
            }
            Self::Map(element) => {
                map.serialize_entry("type", "object")?;
                map.serialize_entry("additionalProperties", element)?;
            }
            Self::Reference(target) => map.serialize_entry("$ref", target)?,
        }
        map.end()
    }
}
