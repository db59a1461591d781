//! Types, and the JSON in which they travel.

use std::{borrow::Cow, collections::BTreeMap, mem, sync::Arc};

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::{Fault, Text, Value, descend, json};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    String,
    Number,
    Bool,
    /// Any type; the value brings its own.
    Dynamic,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<BTreeMap<Text, Type>>),
    /// A list or map of blocks that hold dynamic values. It travels as a dynamic tuple or object,
    /// and only the codecs know the difference.
    DynamicBlocks(Arc<Type>),
}

impl Type {
    pub fn parse(text: &[u8]) -> Result<Self, Fault> {
        match text {
            br#""string""# => Ok(Self::String),
            _ => Self::from_json(&json::parse(text)?, 0),
        }
    }

    pub(super) fn from_json(json: &Json, depth: usize) -> Result<Self, Fault> {
        let inner = |json| Self::from_json(json, descend(depth)?);
        let (name, argument) = match json {
            Json::Array(parts) => (parts.first().and_then(Json::as_str), parts.get(1)),
            other => (other.as_str(), None),
        };
        Ok(match (name, argument) {
            (Some("string"), None) => Self::String,
            (Some("number"), None) => Self::Number,
            (Some("bool"), None) => Self::Bool,
            (Some("dynamic"), None) => Self::Dynamic,
            (Some("list"), Some(element)) => Self::List(inner(element)?.into()),
            (Some("set"), Some(element)) => Self::Set(inner(element)?.into()),
            (Some("map"), Some(element)) => Self::Map(inner(element)?.into()),
            (Some("tuple"), Some(Json::Array(elements))) => {
                Self::Tuple(elements.iter().map(inner).collect::<Result<_, _>>()?)
            }
            (Some("object"), Some(Json::Object(members))) => Self::Object(Arc::new(
                members
                    .iter()
                    .map(|(name, member)| Ok((Value::nfc(name), inner(member)?)))
                    .collect::<Result<_, Fault>>()?,
            )),
            _ => return Err(Fault::new("has a type that Terraform does not define")),
        })
    }

    pub fn holds_dynamic(&self) -> bool {
        match self {
            Self::String | Self::Number | Self::Bool => false,
            Self::Dynamic | Self::DynamicBlocks(_) => true,
            Self::List(element) | Self::Set(element) | Self::Map(element) => {
                element.holds_dynamic()
            }
            Self::Tuple(elements) => elements.iter().any(Self::holds_dynamic),
            Self::Object(members) => members.values().any(Self::holds_dynamic),
        }
    }

    /// The type of the element at `index` of a list, set or tuple.
    pub fn element(&self, index: usize) -> Option<&Self> {
        match self {
            Self::List(element) | Self::Set(element) => Some(element),
            Self::Tuple(elements) => elements.get(index),
            Self::DynamicBlocks(collection) => collection.element(index),
            _ => None,
        }
    }

    /// The type of the member at `key` of a map or object.
    pub fn member(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Map(element) => Some(element),
            Self::Object(members) => members.get(key),
            Self::DynamicBlocks(collection) => collection.member(key),
            _ => None,
        }
    }

    /// The type that travels beside `value`, where this type leaves it open.
    pub(super) fn carried_by<'a>(&self, value: &'a Value) -> Option<(Self, Cow<'a, Value>)> {
        match (self, value) {
            (Self::Dynamic, Value::Typed(typed)) => {
                Some((typed.0.clone(), Cow::Borrowed(&typed.1)))
            }
            (Self::DynamicBlocks(_), Value::List(_) | Value::Map(_)) => {
                let mut blocks = value.clone();
                Some((self.make_concrete(&mut blocks), Cow::Owned(blocks)))
            }
            _ => None,
        }
    }

    /// Moves the types of dynamic members out of `value` and into its own type, where Terraform
    /// has them. This undoes [`Type::receive`].
    fn make_concrete(&self, value: &mut Value) -> Self {
        let part =
            |ty: Option<&Self>, part: &mut Value| ty.unwrap_or(&Self::Dynamic).make_concrete(part);
        match (self, &mut *value) {
            (Self::Dynamic, Value::Typed(typed)) => {
                let (ty, inner) = (typed.0.clone(), mem::take(&mut typed.1));
                *value = inner;
                ty
            }
            (Self::DynamicBlocks(_), Value::List(blocks)) => {
                Self::Tuple(blocks.iter_mut().map(|block| part(self.element(0), block)).collect())
            }
            (Self::DynamicBlocks(_) | Self::Object(_), Value::Map(members)) => {
                let types =
                    members.iter_mut().map(|(key, it)| (key.clone(), part(self.member(key), it)));
                Self::Object(Arc::new(types.collect()))
            }
            _ => self.clone(),
        }
    }

    /// Makes a value that arrived with the type `carried` a value of this type, by noting the
    /// carried type wherever this one is dynamic.
    pub(super) fn receive(&self, carried: &Self, value: Value) -> Result<Value, Fault> {
        let mismatch = || Fault::new("has another type than the schema says");
        let part = |declared: Option<&Self>, carried: Option<&Self>, value| {
            declared.zip(carried).map_or_else(|| Err(mismatch()), |(d, c)| d.receive(c, value))
        };
        match (self, value) {
            (_, value) if self == carried => Ok(value),
            (Self::Dynamic, value) => Ok(Value::typed(carried.clone(), value)),
            (_, value @ (Value::Null | Value::Unknown)) => Ok(value),
            // Blocks within blocks bring a type of their own.
            (_, Value::Typed(typed)) => self.receive(&typed.0, typed.1),
            (_, Value::List(elements)) => (0..)
                .zip(elements)
                .map(|(i, element)| part(self.element(i), carried.element(i), element))
                .collect::<Result<_, _>>()
                .map(Value::List),
            (_, Value::Map(members)) => members
                .into_iter()
                .map(|(key, member)| {
                    Ok((key.clone(), part(self.member(&key), carried.member(&key), member)?))
                })
                .collect::<Result<_, _>>()
                .map(Value::Map),
            _ => Err(mismatch()),
        }
    }

    /// "a list", for messages.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Number => "a number",
            Self::Bool => "a boolean",
            Self::Dynamic => "a value with its type",
            Self::List(_) | Self::Set(_) | Self::Tuple(_) => "an array",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
            Self::DynamicBlocks(collection) => collection.noun(),
        }
    }

    pub(super) fn mismatch(&self) -> Fault {
        Fault::new(format!("is not {}", self.noun()))
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::String => "string".serialize(serializer),
            Self::Number => "number".serialize(serializer),
            Self::Bool => "bool".serialize(serializer),
            Self::Dynamic | Self::DynamicBlocks(_) => "dynamic".serialize(serializer),
            Self::List(element) => ("list", element).serialize(serializer),
            Self::Set(element) => ("set", element).serialize(serializer),
            Self::Map(element) => ("map", element).serialize(serializer),
            Self::Tuple(elements) => ("tuple", elements).serialize(serializer),
            Self::Object(members) => ("object", members).serialize(serializer),
        }
    }
}
