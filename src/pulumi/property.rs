//! Pulumi's values.

use std::{collections::BTreeMap, mem};

use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::Value as Json;

use crate::cty::Text;

/// Whether the key is reserved for bridges and the engine.
pub fn is_internal(key: &str) -> bool {
    key.starts_with("__")
}

/// The key that marks an object as a secret, an asset or another special value.
pub const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";

/// The strings that encode an unknown, one per type. Only the first is known to every SDK.
pub(super) const UNKNOWNS: [&str; 7] = [
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];
const RESOURCE_REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";

pub type Properties = BTreeMap<Text, Property>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Property {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(f64),
    String(Text),
    Array(Vec<Property>),
    /// Assets and archives stay objects, with their [`SIGNATURE_KEY`].
    Object(Properties),
    Secret(Box<Property>),
}

impl Property {
    /// The string that encodes [`Property::Unknown`] on the wire.
    pub const UNKNOWN_TEXT: &str = UNKNOWNS[0];
    /// What a secret has under its [`SIGNATURE_KEY`], beside `value`.
    pub const SECRET_SIGNATURE: &str = "1b47061264138c4ac30d75fd1eb44270";

    /// A string from the engine, which may encode an unknown.
    pub fn from_wire_string(text: &str) -> Self {
        if UNKNOWNS.contains(&text) { Self::Unknown } else { Self::String(text.into()) }
    }

    /// An object from the engine, which may encode a secret or a resource reference.
    pub fn from_wire_object(mut entries: Properties) -> Self {
        match entries.get(SIGNATURE_KEY).and_then(Self::as_str) {
            Some(Self::SECRET_SIGNATURE) => {
                entries.remove("value").unwrap_or_default().into_secret()
            }
            Some(RESOURCE_REFERENCE) => {
                entries.remove("id").or_else(|| entries.remove("urn")).unwrap_or_default()
            }
            _ => Self::Object(entries),
        }
    }

    pub fn into_secret(self) -> Self {
        if self.is_secret() { self } else { Self::Secret(Box::new(self)) }
    }

    /// Marks the value as secret, unless it is null or unknown and so has nothing to hide.
    pub fn hide(&mut self) {
        if !matches!(self, Self::Null | Self::Unknown) {
            *self = mem::take(self).into_secret();
        }
    }

    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Secret(_))
    }

    pub fn holds_secret(&self) -> bool {
        self.is_secret() || self.children().any(Self::holds_secret)
    }

    pub fn holds_unknown(&self) -> bool {
        matches!(self.plain(), Self::Unknown) || self.children().any(Self::holds_unknown)
    }

    /// The value under its secret mark. Marks further in stay.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Secret(inner) => inner.plain(),
            other => other,
        }
    }

    pub fn plain_mut(&mut self) -> &mut Self {
        match self {
            Self::Secret(inner) => inner.plain_mut(),
            other => other,
        }
    }

    /// The value with no secret mark at any depth.
    pub fn revealed(mut self) -> Self {
        self.children_mut().for_each(|child| *child = mem::take(child).revealed());
        mem::take(self.plain_mut())
    }

    pub fn is_null(&self) -> bool {
        matches!(self.plain(), Self::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        match self.plain() {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_object(&self) -> Option<&Properties> {
        match self.plain() {
            Self::Object(entries) => Some(entries),
            _ => None,
        }
    }

    /// The entries of an object; none for anything else.
    pub fn into_object(mut self) -> Properties {
        match mem::take(self.plain_mut()) {
            Self::Object(entries) => entries,
            _ => Properties::new(),
        }
    }

    /// The items of an array; none for anything else.
    pub fn items(&self) -> &[Self] {
        match self.plain() {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.as_object().into_iter().flat_map(Properties::values))
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (items, entries) = match self.plain_mut() {
            Self::Array(items) => (items.as_mut_slice(), None),
            Self::Object(entries) => (Default::default(), Some(entries)),
            _ => (Default::default(), None),
        };
        items.iter_mut().chain(entries.into_iter().flat_map(Properties::values_mut))
    }

    /// Compact JSON, byte for byte as Go writes it.
    pub fn to_go_json(&self) -> String {
        escape_like_go(&serde_json::to_string(self).unwrap_or_default())
    }

    /// "a string", for messages.
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Unknown => "unknown",
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::String(_) => "a string",
            Self::Array(_) => "an array",
            Self::Object(entries) if entries.contains_key(SIGNATURE_KEY) => "an asset or archive",
            Self::Object(_) => "an object",
            Self::Secret(inner) => inner.noun(),
        }
    }
}

/// Adds the escapes that Go's JSON has beyond the usual ones.
pub(super) fn escape_like_go(json: &str) -> String {
    let escape = |json: String, special: char| {
        json.replace(special, &format!("\\u{:04x}", u32::from(special)))
    };
    ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(json.into(), escape)
}

impl From<&str> for Property {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

/// JSON as the engine writes values: in config, in traces and in state.
impl From<&Json> for Property {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::Number(number.as_str().parse().unwrap_or_default()),
            Json::String(text) => Self::from_wire_string(text),
            Json::Array(items) => Self::Array(items.iter().map(Self::from).collect()),
            Json::Object(entries) => Self::from_wire_object(
                entries.iter().map(|(key, entry)| (key.as_str().into(), entry.into())).collect(),
            ),
        }
    }
}

impl Serialize for Property {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Unknown => Self::UNKNOWN_TEXT.serialize(serializer),
            Self::Bool(flag) => flag.serialize(serializer),
            // Written as Go writes them: no fraction on a whole number.
            Self::Number(number) => {
                number.to_string().parse::<serde_json::Number>().ok().serialize(serializer)
            }
            Self::String(text) => text.serialize(serializer),
            Self::Array(items) => items.serialize(serializer),
            Self::Object(entries) => entries.serialize(serializer),
            Self::Secret(inner) => {
                let mut secret = serializer.serialize_map(Some(2))?;
                secret.serialize_entry(SIGNATURE_KEY, Self::SECRET_SIGNATURE)?;
                secret.serialize_entry("value", inner)?;
                secret.end()
            }
        }
    }
}
