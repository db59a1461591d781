//! Types, and their encoding as JSON.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::{Fault, Text, descend, json_text, text::nfc};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    String,
    Number,
    Bool,
    /// Any type. The value is encoded together with its concrete type.
    Dynamic,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    Object(Arc<BTreeMap<Text, Type>>),
    /// A list or map of blocks that hold dynamic values. It is encoded as a dynamic tuple or
    /// object; outside the codecs it acts as the list or map.
    DynamicBlocks(Arc<Type>),
}

impl Type {
    pub fn parse(text: &[u8]) -> Result<Self, Fault> {
        Self::from_json(&json_text::parse(text)?, 0)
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
                    .map(|(name, member)| Ok((nfc(name), inner(member)?)))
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
