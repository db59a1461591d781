//! The types of properties, and the named types that nested objects become.
//!
//! A nested type is named after the path to it, so two names can clash. The Go bridge keeps the
//! type that it visits last and drops the others. Here the order of visits is reversed, so the same
//! type keeps the name; the others become `V2`, `V3` and so on.

use std::{
    collections::hash_map::Entry,
    hash::{BuildHasher, Hash, Hasher},
};

use foldhash::{HashMap, quality::FixedState};

use super::{
    document::Document,
    spec::{
        Language, ObjectSpec, OtherView, Presence, Properties, Property, TypeSpec,
        deprecation_message,
    },
};
use crate::translate::{Field, Naming, Object, Shape, TypeScope, capitalized, singular};

/// Where a type is used, which decides its module and what is required of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Resource,
    /// In the provider's inputs or a list's query.
    Input,
    /// In a data source or an ephemeral resource, below a property that the caller may set.
    Argument,
    /// In the same, below a property that the caller may not set.
    Result,
    Config,
    /// In a provider's function, whose objects always have every field.
    Signature,
}

pub struct Types<'a> {
    naming: &'a Naming,
    definitions: Document,
    /// The [`digest`] of each defined type. The key is a hash of its scope and its name, capitalized
    /// as generators do: the names themselves would take megabytes for a large provider.
    digests: HashMap<u64, u64>,
}

impl<'a> Types<'a> {
    pub fn new(naming: &'a Naming) -> Self {
        Self { naming, definitions: Document::new(), digests: HashMap::default() }
    }

    /// The `types` section of the package schema.
    pub fn into_document(self) -> Document {
        self.definitions
    }

    /// The object's properties. The types that they need are named after `owner`.
    pub fn properties<'o>(
        &mut self,
        owner: &str,
        object: &'o Object,
        usage: impl Fn(&Field) -> Usage,
    ) -> Vec<Property<'o>> {
        let backwards = object.shown_fields().rev().map(|it| self.property(owner, it, usage(it)));
        let mut properties: Vec<_> = backwards.collect();
        properties.reverse();
        properties
    }

    /// The type of a shape. If an object lies inside, it is named after `owner` and `property`.
    pub fn of(&mut self, shape: &Shape, owner: &str, property: &str, usage: Usage) -> TypeSpec {
        let is_plural = matches!(shape, Shape::List(_) | Shape::Set(_))
            && usage != Usage::Signature
            && !owner.is_empty();
        let name = || match is_plural {
            true => type_name(owner, &singular(property)),
            false => type_name(owner, property),
        };
        self.spec(shape, &name, usage)
    }

    fn property<'o>(&mut self, owner: &str, field: &'o Field, usage: Usage) -> Property<'o> {
        let member = &field.member;
        let is_signature = usage == Usage::Signature;
        Property {
            name: &field.name,
            ty: self.of(&field.shape, owner, &field.name, usage),
            description: &member.description,
            deprecation_message: deprecation_message(member.deprecation.as_deref()),
            secret: member.sensitive || member.write_only,
            presence: Presence {
                is_input: member.is_settable(),
                required_input: is_signature || !(member.optional || member.computed),
                required_output: is_signature || !member.optional || member.computed,
            },
        }
    }

    fn spec(&mut self, shape: &Shape, name: &dyn Fn() -> String, usage: Usage) -> TypeSpec {
        match shape {
            Shape::String => TypeSpec::Primitive("string"),
            Shape::Number => TypeSpec::Primitive("number"),
            Shape::Bool => TypeSpec::Primitive("boolean"),
            Shape::Dynamic => TypeSpec::Any,
            Shape::Item { .. } | Shape::Retyped { .. } => self.spec(shape.as_shown(), name, usage),
            Shape::Tuple(_) => TypeSpec::Array(TypeSpec::Any.into()),
            Shape::List(element) | Shape::Set(element) => {
                TypeSpec::Array(self.spec(element, name, usage).into())
            }
            Shape::Map(element) => TypeSpec::Map(self.spec(element, name, usage).into()),
            Shape::Object(object) | Shape::One { object, .. } => self.define(name(), object, usage),
        }
    }

    fn define(&mut self, mut name: String, object: &Object, usage: Usage) -> TypeSpec {
        let properties = self.properties(&name, object, |_| usage);
        let definition = definition(&properties, usage);
        let scope = if usage == Usage::Config { TypeScope::Config } else { TypeScope::Members };
        let is_new = self.reserve_name(scope, &mut name, digest(&definition));
        let token = self.naming.type_token(scope, &name);
        if is_new {
            self.definitions.insert(&token, &definition);
        }
        TypeSpec::Reference(["#/types/", &token].concat())
    }

    /// Changes the name until it is free or belongs to an equal type. Returns whether it was free.
    fn reserve_name(&mut self, scope: TypeScope, name: &mut String, digest: u64) -> bool {
        let stem = name.len();
        let mut variant = 1;
        loop {
            match self.digests.entry(FixedState::default().hash_one((scope, capitalized(name)))) {
                Entry::Vacant(free) => {
                    free.insert(digest);
                    return true;
                }
                Entry::Occupied(taken) if *taken.get() == digest => return false,
                Entry::Occupied(_) => variant += 1,
            }
            name.replace_range(stem.., &format!("V{variant}"));
        }
    }
}

fn definition<'a>(properties: &'a [Property<'a>], usage: Usage) -> ObjectSpec<'a> {
    use OtherView::{RequiredInputs, RequiredOutputs};
    let properties = Properties::all(properties);
    let (inputs, outputs) = (properties.required_inputs(), properties.required_outputs());
    let (required, mut other, view): (_, _, fn(_) -> _) = match usage {
        Usage::Resource | Usage::Signature => (inputs, outputs, RequiredOutputs),
        Usage::Input => (inputs, Vec::new(), RequiredOutputs),
        Usage::Argument => (outputs, inputs, RequiredInputs),
        Usage::Result | Usage::Config => (outputs, Vec::new(), RequiredInputs),
    };
    let language = (other != required).then(|| {
        other.sort_unstable();
        Language { nodejs: view(other) }
    });
    ObjectSpec { properties, required, language }
}

/// A hash of everything in a type but its descriptions.
fn digest(definition: &ObjectSpec) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for property in &definition.properties.0 {
        (property.name, &property.ty, property.secret).hash(&mut hasher);
    }
    (&definition.required, &definition.language).hash(&mut hasher);
    hasher.finish()
}

/// The owner's name and the property's words, each with its first letter as a capital. At the top
/// of the config there is no owner, and the name starts as the property's does.
fn type_name(owner: &str, property: &str) -> String {
    let starts_with_letter = property.starts_with(|first: char| first.is_ascii_alphabetic());
    let owner = if owner.is_empty() && !starts_with_letter { "config" } else { owner };
    let mut name = String::with_capacity(owner.len() + property.len());
    name.push_str(owner);
    let mut starts_word = !owner.is_empty();
    for letter in property.chars() {
        match letter {
            'a'..='z' | 'A'..='Z' => {
                name.push(if starts_word { letter.to_ascii_uppercase() } else { letter });
                starts_word = false;
            }
            '0'..='9' | '_' => name.push(letter),
            _ => starts_word = true,
        }
    }
    name
}
