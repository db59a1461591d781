//! The encoding of stored state. The type drives it in both directions.

use serde::{
    Serialize, Serializer,
    ser::{Error as _, SerializeMap},
};
use serde_json::Value as Json;

pub use super::json_text::parse;
use super::{Fault, Number, Type, Value, descend};

/// Equal values give equal text, provided that their sets are in Terraform's order.
pub fn encode(value: &Value, ty: &Type) -> Result<String, Fault> {
    serde_json::to_string(&Encoded(value, ty)).map_err(|error| Fault::new(error.to_string()))
}

pub fn decode(json: &Json, ty: &Type) -> Result<Value, Fault> {
    read(json, ty, 0)
}

struct Encoded<'a>(&'a Value, &'a Type);

impl Serialize for Encoded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, ty) = *self;
        if let Some((carried, value)) = ty.carried_by(value) {
            let mut pair = serializer.serialize_map(Some(2))?;
            pair.serialize_entry("value", &Encoded(&value, &carried))?;
            pair.serialize_entry("type", &carried)?;
            return pair.end();
        }
        match value {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => flag.serialize(serializer),
            Value::String(text) => text.serialize(serializer),
            Value::Number(Number::Integer(integer)) => integer.serialize(serializer),
            Value::Number(number) => match number.to_string().parse::<serde_json::Number>() {
                Ok(exact) => exact.serialize(serializer),
                Err(_) => Err(S::Error::custom("holds an infinite number")),
            },
            Value::List(elements) | Value::Set(elements) => serializer.collect_seq(
                (0..)
                    .zip(elements)
                    .map(|(i, element)| Encoded(element, ty.element(i).unwrap_or(&Type::Dynamic))),
            ),
            Value::Map(members) => serializer.collect_map(members.iter().map(|(key, member)| {
                (key, Encoded(member, ty.member(key).unwrap_or(&Type::Dynamic)))
            })),
            Value::Unknown => Err(S::Error::custom("holds an unknown value")),
            Value::Typed(_) => Err(S::Error::custom(ty.mismatch().problem)),
        }
    }
}

fn read(json: &Json, ty: &Type, depth: usize) -> Result<Value, Fault> {
    let number = |text| Number::parse(text).map(Value::Number).ok_or_else(|| ty.mismatch());
    let elements = |items: &[Json]| {
        let read_element = |(index, item)| {
            let element_type = ty.element(index).ok_or_else(|| ty.mismatch())?;
            read(item, element_type, descend(depth)?).map_err(|fault| fault.under(index))
        };
        items.iter().enumerate().map(read_element).collect::<Result<Vec<_>, _>>()
    };
    match (json, ty) {
        (Json::Null, _) => Ok(Value::Null),
        (Json::Bool(flag), Type::Bool) => Ok(Value::Bool(*flag)),
        (Json::String(text), Type::String) => Ok(Value::string(text)),
        (Json::Number(exact), Type::Number) => number(exact.as_str()),
        (Json::Array(items), Type::List(_)) => elements(items).map(Value::List),
        (Json::Array(items), Type::Tuple(types)) if items.len() == types.len() => {
            elements(items).map(Value::List)
        }
        (Json::Array(items), Type::Set(_)) => elements(items).map(Value::set),
        (Json::Object(entries), Type::Map(_) | Type::Object(_)) => {
            let mut members = match ty {
                Type::Object(types) => {
                    types.keys().map(|name| (name.clone(), Value::Null)).collect()
                }
                _ => super::Members::new(),
            };
            for (key, entry) in entries {
                let key = Value::nfc(key);
                let member_type = ty.member(&key).ok_or_else(|| Fault::new("is not in the schema"));
                let member =
                    member_type.and_then(|member_type| read(entry, member_type, descend(depth)?));
                members.insert(key.clone(), member.map_err(|fault| fault.under(&key))?);
            }
            Ok(Value::Map(members))
        }
        (Json::Object(pair), Type::Dynamic | Type::DynamicBlocks(_)) => {
            let (carried, value) =
                pair.get("type").zip(pair.get("value")).ok_or_else(|| Type::Dynamic.mismatch())?;
            let carried = Type::from_json(carried, 0)?;
            ty.receive(&carried, read(value, &carried, depth)?)
        }
        _ => Err(ty.mismatch()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::cty::testing::{self, ty};

    #[test]
    fn numbers_and_empty_values_are_exact() {
        let text = r#"{"big":9007199254740993,"list":[],"map":{},"none":null,"text":""}"#;
        let object = ty(
            json!(["object", {"big": "number", "list": ["list", "bool"], "map": ["map", "bool"], "none": "bool", "text": "string"}]),
        );
        let value = decode(&parse(text.as_bytes()).unwrap(), &object).unwrap();
        assert_eq!(encode(&value, &object).unwrap(), text);
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn round_trips((block, value) in testing::block_and_value(false)) {
            let text = encode(&value, &block.ty).unwrap();
            prop_assert_eq!(decode(&parse(text.as_bytes()).unwrap(), &block.ty).unwrap(), value);
        }
    }
}
