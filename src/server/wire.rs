//! Pulumi's values in protobuf.
//!
//! A [`Struct`] keeps its entries encoded until they are read. This avoids prost's limit on
//! nesting, which is too low for real values. Reading enforces Trestle's own limit.

use bytes::Bytes;
use prost::{Message, Oneof};

use crate::{
    cty::MAX_DEPTH,
    pulumi::{Properties, Property, SIGNATURE_KEY},
};

/// Any level of a value may have a secret's wrapper around it.
const MAX_WIRE_DEPTH: usize = 2 * MAX_DEPTH + 8;

/// `google.protobuf.Struct`.
#[derive(Clone, PartialEq, Eq, Hash, Message)]
pub struct Struct {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    entries: Vec<Bytes>,
}

#[derive(Message)]
struct Entry {
    #[prost(bytes = "bytes", tag = "1")]
    key: Bytes,
    #[prost(message, optional, tag = "2")]
    value: Option<Value>,
}

#[derive(Clone, PartialEq, Message)]
struct List {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    values: Vec<Bytes>,
}

#[derive(Clone, PartialEq, Message)]
struct Value {
    #[prost(oneof = "Kind", tags = "1, 2, 3, 4, 5, 6")]
    kind: Option<Kind>,
}

#[derive(Clone, PartialEq, Oneof)]
enum Kind {
    #[prost(int32, tag = "1")]
    Null(i32),
    #[prost(double, tag = "2")]
    Number(f64),
    #[prost(bytes = "bytes", tag = "3")]
    String(Bytes),
    #[prost(bool, tag = "4")]
    Bool(bool),
    #[prost(message, tag = "5")]
    Struct(Struct),
    #[prost(message, tag = "6")]
    List(List),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the request holds a value that is not well-formed protobuf")]
    Malformed,
    #[error(
        "`{0}` nests deeper than the limit of {MAX_DEPTH} levels; flatten it, or pass it as text"
    )]
    TooDeep(String),
}

impl Struct {
    pub fn read(self) -> Result<Properties, Error> {
        self.read_at(0)
    }

    fn read_at(self, depth: usize) -> Result<Properties, Error> {
        let read = |encoded: Bytes| {
            let Entry { key, value } = Entry::decode(encoded).map_err(|_| Error::Malformed)?;
            let key = text(&key)?;
            match value.unwrap_or_default().read(depth) {
                Ok(property) => Ok((key.into(), property)),
                Err(Error::TooDeep(_)) => Err(Error::TooDeep(key.into())),
                Err(other) => Err(other),
            }
        };
        self.entries.into_iter().map(read).collect()
    }

    fn of<'a>(entries: impl IntoIterator<Item = (&'a str, &'a Property)>) -> Self {
        let encode = |(key, property): (&str, _)| {
            let entry = Entry {
                key: Bytes::copy_from_slice(key.as_bytes()),
                value: Some(Value::of(property)),
            };
            entry.encode_to_vec().into()
        };
        Self { entries: entries.into_iter().map(encode).collect() }
    }
}

impl From<&Properties> for Struct {
    fn from(properties: &Properties) -> Self {
        Self::of(properties.iter().map(|(key, property)| (&**key, property)))
    }
}

impl Value {
    fn read(self, depth: usize) -> Result<Property, Error> {
        Ok(match self.kind {
            _ if depth > MAX_WIRE_DEPTH => return Err(Error::TooDeep(String::new())),
            None | Some(Kind::Null(_)) => Property::Null,
            Some(Kind::Number(number)) => Property::Number(number),
            Some(Kind::String(bytes)) => Property::from_wire_string(text(&bytes)?),
            Some(Kind::Bool(flag)) => Property::Bool(flag),
            Some(Kind::Struct(object)) => Property::from_wire_object(object.read_at(depth + 1)?),
            Some(Kind::List(List { values })) => {
                let read =
                    |item: Bytes| Self::decode(item).map_err(|_| Error::Malformed)?.read(depth + 1);
                Property::Array(values.into_iter().map(read).collect::<Result<_, _>>()?)
            }
        })
    }

    fn of(property: &Property) -> Self {
        let kind = match property {
            // Old CLIs panic on a value with no kind.
            Property::Null => Kind::Null(0),
            Property::Unknown => Kind::String(Property::UNKNOWN_TEXT.into()),
            Property::Bool(flag) => Kind::Bool(*flag),
            Property::Number(number) => Kind::Number(*number),
            Property::String(text) => Kind::String(Bytes::from_owner(text.clone())),
            Property::Array(items) => Kind::List(List {
                values: items.iter().map(|item| Self::of(item).encode_to_vec().into()).collect(),
            }),
            Property::Object(entries) => Kind::Struct(entries.into()),
            Property::Secret(inner) => Kind::Struct(Struct::of([
                (SIGNATURE_KEY, &Property::SECRET_SIGNATURE.into()),
                ("value", &**inner),
            ])),
        };
        Self { kind: Some(kind) }
    }
}

fn text(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|_| Error::Malformed)
}

#[cfg(test)]
mod tests {
    use prost_reflect::prost_types;
    use serde_json::json;

    use super::*;
    use crate::pulumi::testing::{properties, secret};

    #[test]
    fn values_come_back_through_protobufs_own_struct() {
        let written = properties(json!({
            "": "", "empty": [{}, [], null], "zero": 0, "no": false, "later": "?",
            "hidden": secret(json!({"key": [secret(json!(1.5))]})),
        }));
        let theirs = prost_types::Struct::decode(&*Struct::from(&written).encode_to_vec()).unwrap();
        assert_eq!(theirs.fields["zero"], prost_types::Value::from(0.0));
        assert!(theirs.fields.values().all(|value| value.kind.is_some()));
        assert_eq!(Struct::decode(&*theirs.encode_to_vec()).unwrap().read(), Ok(written));
    }

    #[test]
    fn nesting_past_the_limit_is_refused_by_name() {
        let nested = |depth| {
            let list = |inner| Value { kind: Some(Kind::List(List { values: vec![inner] })) };
            let value = (0..depth).fold(Value::default(), |it, _| list(it.encode_to_vec().into()));
            let entry = Entry { key: "deep".into(), value: Some(value) };
            Struct { entries: vec![entry.encode_to_vec().into()] }.read().map(drop)
        };
        let on_a_plugins_stack = std::thread::Builder::new().stack_size(64 << 20);
        let outcomes = on_a_plugins_stack.spawn(move || [nested(MAX_DEPTH), nested(5000)]);
        assert_eq!(outcomes.unwrap().join().unwrap(), [Ok(()), Err(Error::TooDeep("deep".into()))]);
    }
}
