//! The protocol's messages as JSON that people can read and `trestle trace redact` can edit.
//!
//! It is protobuf's JSON, but for the fields of bytes that hold values: `msgpack` becomes `value`
//! and `json` becomes `document`. Bytes that are not well-formed stay as they are, in base64.

use std::sync::LazyLock;

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor};
use rmp::{Marker, decode as read, encode as write};
use serde_json::{Map, Number, Value as Json, json};

use crate::{
    cty::{MAX_DEPTH, from_go_string, json},
    terraform::method::Method,
};

pub const UNKNOWN: &str = "<unknown value>";
/// The only key of the object that stands for the type beside a dynamic value.
pub const TYPE: &str = "<dynamic type>";

#[derive(Clone, Copy)]
pub enum Side {
    Request,
    Response,
}

pub fn to_json(method: Method, side: Side, message: &[u8]) -> Option<Json> {
    let message = DynamicMessage::decode(descriptor(method, side)?, message).ok()?;
    let mut json = serde_json::to_value(&message).ok()?;
    convert_fields(&mut json, &|name, field| {
        let bytes = BASE64_STANDARD.decode(field.as_str()?).ok()?;
        match name {
            "msgpack" => Some(("value", from_msgpack(&bytes)?)),
            "json" => Some(("document", json::parse(from_go_string(&bytes).as_bytes()).ok()?)),
            _ => None,
        }
    });
    Some(json)
}

pub fn from_json(method: Method, side: Side, mut json: Json) -> Option<Bytes> {
    convert_fields(&mut json, &|name, field| {
        let mut bytes = Vec::new();
        let name = match name {
            "value" => write_value(&mut bytes, field).map(|()| "msgpack")?,
            "document" => serde_json::to_writer(&mut bytes, field).ok().map(|()| "json")?,
            _ => return None,
        };
        Some((name, BASE64_STANDARD.encode(bytes).into()))
    });
    let message = DynamicMessage::deserialize(descriptor(method, side)?, json).ok()?;
    Some(message.encode_to_vec().into())
}

fn descriptor(method: Method, side: Side) -> Option<MessageDescriptor> {
    static POOL: LazyLock<Option<DescriptorPool>> = LazyLock::new(|| {
        DescriptorPool::decode(&include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"))[..])
            .ok()
    });
    let part = match (side, method) {
        (Side::Request, _) => "Request",
        (Side::Response, Method::ListResource | Method::InvokeAction) => "Event",
        (Side::Response, _) => "Response",
    };
    POOL.as_ref()?.get_message_by_name(&format!("tfplugin.{}.{part}", method.name()))
}

type Field = (&'static str, Json);

/// Replaces each field for which `convert` has another, and does not look inside those.
fn convert_fields(message: &mut Json, convert: &impl Fn(&str, &Json) -> Option<Field>) {
    match message {
        Json::Array(items) => items.iter_mut().for_each(|item| convert_fields(item, convert)),
        Json::Object(fields) => {
            for (name, mut field) in std::mem::take(fields) {
                if let Some((name, field)) = convert(&name, &field) {
                    fields.insert(name.to_owned(), field);
                } else {
                    convert_fields(&mut field, convert);
                    fields.insert(name, field);
                }
            }
        }
        _ => {}
    }
}

fn from_msgpack(mut bytes: &[u8]) -> Option<Json> {
    let value = read_value(&mut bytes, 0)?;
    bytes.is_empty().then_some(value)
}

fn read_value(input: &mut &[u8], depth: usize) -> Option<Json> {
    use Marker::*;
    if depth > 2 * MAX_DEPTH {
        return None;
    }
    Some(match Marker::from_u8(*input.first()?) {
        Null => read::read_nil(input).ok().map(|()| Json::Null)?,
        True | False => read::read_bool(input).ok()?.into(),
        F32 => Number::from_f64(read::read_f32(input).ok()?.into())?.into(),
        F64 => Number::from_f64(read::read_f64(input).ok()?)?.into(),
        FixStr(_) | Str8 | Str16 | Str32 => read_text(input)?.into(),
        Bin8 | Bin16 | Bin32 => {
            let length = read::read_bin_len(input).ok()?;
            json!({TYPE: json::parse::<Json>(input.split_off(..length as usize)?).ok()?})
        }
        FixArray(_) | Array16 | Array32 => {
            let count = read::read_array_len(input).ok()?;
            (0..count).map(|_| read_value(input, depth + 1)).collect::<Option<_>>()?
        }
        FixMap(_) | Map16 | Map32 => {
            let count = read::read_map_len(input).ok()?;
            let entry = |_| Some((read_text(input)?, read_value(input, depth + 1)?));
            (0..count).map(entry).collect::<Option<Map<_, _>>>()?.into()
        }
        FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32 => {
            let length = read::read_ext_meta(input).ok()?.size;
            input.split_off(..length as usize).map(|_| UNKNOWN)?.into()
        }
        _ => Number::from_i128(read::read_int(input).ok()?)?.into(),
    })
}

fn read_text(input: &mut &[u8]) -> Option<String> {
    let length = read::read_str_len(input).ok()?;
    Some(from_go_string(input.split_off(..length as usize)?).into_owned())
}

fn write_value(out: &mut Vec<u8>, json: &Json) -> Option<()> {
    match json {
        Json::Null => write::write_nil(out).ok(),
        Json::Bool(flag) => write::write_bool(out, *flag).ok(),
        Json::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(signed), _) => write::write_sint(out, signed).ok().map(drop),
            (_, Some(unsigned)) => write::write_u64(out, unsigned).ok(),
            _ => write::write_f64(out, number.as_f64()?).ok(),
        },
        Json::String(text) if text == UNKNOWN => {
            write::write_ext_meta(out, 1, 0).ok().map(|_| out.push(0))
        }
        Json::String(text) => write::write_str(out, text).ok(),
        Json::Array(items) => {
            write::write_array_len(out, items.len().try_into().ok()?).ok()?;
            items.iter().try_for_each(|item| write_value(out, item))
        }
        Json::Object(entries) if entries.contains_key(TYPE) => {
            write::write_bin(out, entries[TYPE].to_string().as_bytes()).ok()
        }
        Json::Object(entries) => {
            write::write_map_len(out, entries.len().try_into().ok()?).ok()?;
            entries.iter().try_for_each(|(key, entry)| {
                write::write_str(out, key).ok()?;
                write_value(out, entry)
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{cty::testing, terraform::wire};

    const READ: Method = Method::ReadResource;

    fn response(new_state: Option<wire::DynamicValue>) -> wire::read_resource::Response {
        wire::read_resource::Response { new_state, private: "{}".into(), ..Default::default() }
    }

    fn through_text(message: impl Message) -> (Json, wire::read_resource::Response) {
        let text = to_json(READ, Side::Response, &message.encode_to_vec()).unwrap().to_string();
        let json: Json = serde_json::from_str(&text).unwrap();
        (json.clone(), Message::decode(from_json(READ, Side::Response, json).unwrap()).unwrap())
    }

    #[test]
    fn values_are_spelt_out_and_malformed_ones_are_kept() {
        for (msgpack, spelt) in [
            (&b"\x81\xa5value\x91\xd4\0\0"[..], json!({"value": {"value": [UNKNOWN]}})),
            (b"\x92\xc0", json!({"msgpack": "ksA="})),
        ] {
            let sent =
                response(Some(wire::DynamicValue { msgpack: msgpack.into(), ..<_>::default() }));
            let expected = json!({"newState": spelt, "private": "e30="});
            assert_eq!(through_text(sent.clone()), (expected, sent));
        }
    }

    /// Redaction could not see a secret inside base64.
    #[test]
    fn text_that_is_not_utf_8_is_spelt_out_too() {
        let value = wire::DynamicValue { msgpack: b"\xa4caf\xe9"[..].into(), ..<_>::default() };
        assert_eq!(through_text(response(Some(value))).0["newState"]["value"], "caf\u{fffd}");
    }

    proptest! {
        #![proptest_config(testing::seeded(128))]

        #[test]
        fn any_value_comes_back((block, value) in testing::block_and_value(true)) {
            let (_, back) = through_text(response(wire::encode(&value, &block.ty).unwrap()));
            prop_assert_eq!(wire::decode(back.new_state, &block.ty).unwrap(), value);
        }
    }
}
