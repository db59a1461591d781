//! The types of properties, and the named types that nested objects become.
//!
//! In the default layout, a nested type is named after the path to it, so two names can clash. The
//! Go bridge keeps the type that it visits last and drops the others. Here the order of visits is
//! reversed, so the same type keeps the name; the others become `V2`, `V3` and so on.

use std::{
    collections::hash_map::Entry,
    hash::{BuildHasher, Hash, Hasher},
};

use foldhash::{HashMap, quality::FixedState};

use super::{
    document::Document,
    shared_types::SharedTypes,
    spec::{
        Language, ObjectSpec, OtherView, Presence, Properties, Property, TypeSpec,
        deprecation_message,
    },
};
use crate::{
    cty::Member,
    translate::{Field, Naming, Object, Shape, TypeScope, capitalized, singular, split_token},
};

/// Where a type is used, which decides its module and what is required of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
    /// In the compact layout, the types of the member that is being written.
    shared: Option<SharedTypes>,
    /// Where the types of the member that is being written go. Empty for the root module.
    module: &'a str,
}

/// A property, as far as it decides the name of an object type inside it.
struct Place<'a> {
    /// The name of the type or member that has the property.
    owner: &'a str,
    property: &'a str,
    terraform_name: &'a str,
    shape: &'a Shape,
    usage: Usage,
}

impl Place<'_> {
    /// The name in the default layout.
    fn type_name(&self) -> String {
        let is_plural = matches!(self.shape, Shape::List(_) | Shape::Set(_))
            && self.usage != Usage::Signature
            && !self.owner.is_empty();
        match is_plural {
            true => type_name(self.owner, &singular(self.property)),
            false => type_name(self.owner, self.property),
        }
    }
}

impl<'a> Types<'a> {
    pub fn new(naming: &'a Naming) -> Self {
        let (definitions, digests) = (Document::new(), HashMap::default());
        Self { naming, definitions, digests, shared: None, module: "" }
    }

    /// The `types` section of the package schema.
    pub fn into_document(self) -> Document {
        self.definitions
    }

    /// From here on, types are those of the compact layout, and belong to the member with this token.
    pub fn share_within(&mut self, token: &str) {
        self.shared = Some(SharedTypes::of(token));
    }

    /// From here on, types lie in the module of the member with this token, as a static provider's do.
    pub fn define_beside(&mut self, token: &'a str) {
        self.module = split_token(token).map_or("", |(module, _)| module);
    }

    /// The properties at the top of a member. The types that they need are named after `owner`.
    pub fn properties<'o>(
        &mut self,
        owner: &str,
        object: &'o Object,
        usage: impl Fn(&Field) -> Usage,
    ) -> Vec<Property<'o>> {
        let properties = self.fields(self.outermost(owner), object, usage);
        self.define_shared();
        properties
    }

    /// The type of a shape. If an object lies inside, it is named after `owner` and `property`.
    pub fn of(&mut self, shape: &Shape, owner: &str, property: &str, usage: Usage) -> TypeSpec {
        let owner = self.outermost(owner);
        let spec =
            self.spec(shape, &Place { owner, property, terraform_name: property, shape, usage });
        self.define_shared();
        spec
    }

    /// The token of a shared type has its member's name already.
    fn outermost<'n>(&self, owner: &'n str) -> &'n str {
        if self.shared.is_some() { "" } else { owner }
    }

    fn fields<'o>(
        &mut self,
        owner: &str,
        object: &'o Object,
        usage: impl Fn(&Field) -> Usage,
    ) -> Vec<Property<'o>> {
        if self.shared.is_some() {
            return object.shown_fields().map(|it| self.property(owner, it, usage(it))).collect();
        }
        let backwards = object.shown_fields().rev().map(|it| self.property(owner, it, usage(it)));
        let mut properties: Vec<_> = backwards.collect();
        properties.reverse();
        properties
    }

    fn property<'o>(&mut self, owner: &str, field: &'o Field, usage: Usage) -> Property<'o> {
        let Field { terraform_name, name, shape, member, .. } = field;
        let mut presence = presence(member, usage);
        presence.required_input &= field.default().is_none();
        let ty = match shape {
            Shape::String if field.asset().is_some() => TypeSpec::StringOrAsset,
            _ => self.spec(shape, &Place { owner, property: name, terraform_name, shape, usage }),
        };
        Property {
            name,
            ty,
            description: &member.description,
            deprecation_message: deprecation_message(member.deprecation.as_deref()),
            secret: member.sensitive || member.write_only,
            language: None,
            presence,
        }
    }

    fn spec(&mut self, shape: &Shape, place: &Place) -> TypeSpec {
        match shape {
            Shape::String => TypeSpec::Primitive("string"),
            Shape::Number => TypeSpec::Primitive("number"),
            Shape::Bool => TypeSpec::Primitive("boolean"),
            Shape::Dynamic => TypeSpec::Any,
            Shape::Item { .. } | Shape::Retyped { .. } => self.spec(shape.as_shown(), place),
            Shape::Tuple(_) => TypeSpec::Array(TypeSpec::Any.into()),
            Shape::List(element) | Shape::Set(element) => {
                TypeSpec::Array(self.spec(element, place).into())
            }
            Shape::Map(element) => TypeSpec::Map(self.spec(element, place).into()),
            Shape::Object(object) | Shape::One { object, .. } => {
                let token = match &mut self.shared {
                    Some(types) => {
                        types.token(place.owner, place.terraform_name, object, place.usage)
                    }
                    None => self.define(place.type_name(), object, place.usage),
                };
                TypeSpec::Reference(["#/types/", &token].concat())
            }
        }
    }

    /// Writes the shared types that have been referred to, and those below them.
    fn define_shared(&mut self) {
        while let Some(next) = self.shared.as_mut().and_then(SharedTypes::next_undefined) {
            let properties = self.fields(&next.name, &next.object, |_| next.usage);
            self.definitions.insert(&next.token, &definition(&properties, next.usage));
        }
    }

    /// Returns the type's token.
    fn define(&mut self, mut name: String, object: &Object, usage: Usage) -> String {
        let properties = self.fields(&name, object, |_| usage);
        let definition = definition(&properties, usage);
        let scope = if usage == Usage::Config { TypeScope::Config } else { TypeScope::Members };
        let is_new = self.reserve_name(scope, &mut name, digest(&definition));
        let token = match self.module {
            "" => self.naming.type_token(scope, &name),
            module => format!("{}:{module}/{name}:{name}", self.naming.package()),
        };
        if is_new {
            self.definitions.insert(&token, &definition);
        }
        token
    }

    /// Changes the name until it is free or belongs to an equal type. Returns whether it was free.
    fn reserve_name(&mut self, scope: TypeScope, name: &mut String, digest: u64) -> bool {
        let stem = name.len();
        let mut variant = 1;
        loop {
            let key = FixedState::default().hash_one((scope, self.module, capitalized(name)));
            match self.digests.entry(key) {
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

pub fn presence(member: &Member, usage: Usage) -> Presence {
    let is_signature = usage == Usage::Signature;
    Presence {
        is_input: member.is_settable(),
        required_input: is_signature || !(member.optional || member.computed),
        required_output: is_signature || !member.optional || member.computed,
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
