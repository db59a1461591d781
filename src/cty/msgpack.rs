//! The encoding of values on the wire. The type drives it in both directions.

use std::{borrow::Cow, iter};

use rmp::{
    Marker, decode as read,
    encode::{self as write, ByteBuf},
};

use super::{Fault, Members, Number, Type, Value, descend, from_go_string};

const UNKNOWN: [u8; 3] = [0xd4, 0, 0];

pub fn encode(value: &Value, ty: &Type) -> Result<Vec<u8>, Fault> {
    let mut out = ByteBuf::new();
    write_value(&mut out, value, ty)?;
    Ok(out.into_vec())
}

pub fn decode(mut bytes: &[u8], ty: &Type) -> Result<Value, Fault> {
    let value = read_value(&mut bytes, ty, 0)?;
    if bytes.is_empty() { Ok(value) } else { Err(malformed(())) }
}

/// The key and the encoded value of each entry of a map, up to the first that is malformed.
pub fn entries(mut bytes: &[u8]) -> impl Iterator<Item = (Cow<'_, str>, &[u8])> {
    let count = read::read_map_len(&mut bytes).unwrap_or(0);
    let next = move || Some((read_text(&mut bytes).ok()?, take_value(&mut bytes)?));
    iter::from_fn(next).take(count as usize)
}

fn write_value(out: &mut ByteBuf, value: &Value, ty: &Type) -> Result<(), Fault> {
    if let Some((carried, value)) = ty.carried_by(value) {
        write::write_array_len(out, 2).map_err(malformed)?;
        write::write_bin(out, &serde_json::to_vec(&carried).map_err(malformed)?)
            .map_err(malformed)?;
        return write_value(out, &value, &carried);
    }
    let length = |count: usize| u32::try_from(count).map_err(malformed);
    match (value, ty) {
        (Value::Null, _) => write::write_nil(out).map_err(malformed)?,
        (Value::Unknown, _) => out.as_mut_vec().extend(UNKNOWN),
        (Value::Bool(flag), Type::Bool) => write::write_bool(out, *flag).map_err(malformed)?,
        (Value::Number(Number::Integer(integer)), Type::Number) => {
            write::write_sint(out, *integer).map_err(malformed)?;
        }
        (Value::Number(Number::Binary(float)), Type::Number) => {
            write::write_f64(out, *float).map_err(malformed)?
        }
        (Value::Number(Number::Decimal(text)), Type::Number)
        | (Value::String(text), Type::String) => {
            write::write_str(out, text).map_err(malformed)?;
        }
        (Value::List(elements), Type::Tuple(types)) if elements.len() != types.len() => {
            return Err(ty.mismatch());
        }
        (Value::List(elements), Type::List(_) | Type::Tuple(_))
        | (Value::Set(elements), Type::Set(_)) => {
            write::write_array_len(out, length(elements.len())?).map_err(malformed)?;
            for (index, element) in elements.iter().enumerate() {
                let element_type = ty.element(index).ok_or_else(|| ty.mismatch())?;
                write_value(out, element, element_type).map_err(|fault| fault.under(index))?;
            }
        }
        (Value::Map(members), Type::Map(element_type)) => {
            write::write_map_len(out, length(members.len())?).map_err(malformed)?;
            for (key, member) in members {
                write_member(out, key, member, element_type)?;
            }
        }
        (Value::Map(members), Type::Object(types)) if members.keys().eq(types.keys()) => {
            write::write_map_len(out, length(members.len())?).map_err(malformed)?;
            for ((key, member), member_type) in members.iter().zip(types.values()) {
                write_member(out, key, member, member_type)?;
            }
        }
        _ => return Err(ty.mismatch()),
    }
    Ok(())
}

fn write_member(out: &mut ByteBuf, key: &str, member: &Value, ty: &Type) -> Result<(), Fault> {
    write::write_str(out, key).map_err(malformed)?;
    write_value(out, member, ty).map_err(|fault| fault.under(key))
}

fn read_value(input: &mut &[u8], ty: &Type, depth: usize) -> Result<Value, Fault> {
    let marker = Marker::from_u8(*input.first().ok_or_else(|| malformed(()))?);
    match marker {
        Marker::Null => return take(input, 1).map(|_| Value::Null),
        // Every extension is an unknown. Its refinements are only hints, and are dropped.
        Marker::FixExt1
        | Marker::FixExt2
        | Marker::FixExt4
        | Marker::FixExt8
        | Marker::FixExt16
        | Marker::Ext8
        | Marker::Ext16
        | Marker::Ext32 => {
            let refinements = read::read_ext_meta(input).map_err(malformed)?;
            return take(input, refinements.size).map(|_| Value::Unknown);
        }
        _ => {}
    }
    match ty {
        Type::Bool => read::read_bool(input).map(Value::Bool).map_err(|_| ty.mismatch()),
        Type::Number => read_number(input, marker).map(Value::Number).ok_or_else(|| ty.mismatch()),
        Type::String => read_text(input).map(|text| Value::string(&text)),
        Type::List(_) | Type::Tuple(_) => {
            read_elements(input, ty, descend(depth)?).map(Value::List)
        }
        Type::Set(_) => read_elements(input, ty, descend(depth)?).map(Value::set),
        Type::Map(_) | Type::Object(_) => read_members(input, ty, descend(depth)?),
        Type::Dynamic | Type::DynamicBlocks(_) => {
            if !matches!(read::read_array_len(input), Ok(2)) {
                return Err(Type::Dynamic.mismatch());
            }
            let length = read::read_bin_len(input).map_err(malformed)?;
            let carried = Type::parse(take(input, length)?)?;
            let depth = if carried == Type::Dynamic { descend(depth)? } else { depth };
            ty.receive(&carried, read_value(input, &carried, depth)?)
        }
    }
}

fn read_number(input: &mut &[u8], marker: Marker) -> Option<Number> {
    match marker {
        Marker::F32 => Number::from_wire(read::read_f32(input).ok()?.into()),
        Marker::F64 => Number::from_wire(read::read_f64(input).ok()?),
        Marker::U64 => Number::parse(&read::read_u64(input).ok()?.to_string()),
        Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
            Number::parse(&read_text(input).ok()?)
        }
        _ => read::read_int(input).ok().map(Number::Integer),
    }
}

fn read_text<'a>(input: &mut &'a [u8]) -> Result<Cow<'a, str>, Fault> {
    let length = read::read_str_len(input).map_err(|_| Type::String.mismatch())?;
    take(input, length).map(from_go_string)
}

fn read_elements(input: &mut &[u8], ty: &Type, depth: usize) -> Result<Vec<Value>, Fault> {
    let count = read::read_array_len(input).map_err(|_| ty.mismatch())? as usize;
    if matches!(ty, Type::Tuple(types) if types.len() != count) {
        return Err(Fault::new("has the wrong number of elements"));
    }
    (0..count)
        .map(|index| {
            let element_type = ty.element(index).ok_or_else(|| ty.mismatch())?;
            read_value(input, element_type, depth).map_err(|fault| fault.under(index))
        })
        .collect()
}

fn read_members(input: &mut &[u8], ty: &Type, depth: usize) -> Result<Value, Fault> {
    let count = read::read_map_len(input).map_err(|_| ty.mismatch())?;
    let read_member = |_| {
        let key = Value::nfc(&read_text(input)?);
        let member_type = ty.member(&key).ok_or_else(|| Fault::new("is not in the schema"));
        let member = member_type.and_then(|member_type| read_value(input, member_type, depth));
        Ok((key.clone(), member.map_err(|fault| fault.under(&key))?))
    };
    let members = (0..count).map(read_member).collect::<Result<Members, Fault>>()?;
    if matches!(ty, Type::Object(types) if types.len() != members.len()) {
        return Err(Fault::new("lacks some of its members"));
    }
    Ok(Value::Map(members))
}

/// The bytes of the next value, of any type. It does not recurse, so any depth is safe.
fn take_value<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    use Marker::*;
    let mut rest = *input;
    let mut values_left: u64 = 1;
    while values_left > 0 {
        let (payload, children) = match Marker::from_u8(*rest.first()?) {
            Null | True | False => (1, 0),
            F32 => (5, 0),
            F64 => (9, 0),
            FixStr(_) | Str8 | Str16 | Str32 => (read::read_str_len(&mut rest).ok()?, 0),
            Bin8 | Bin16 | Bin32 => (read::read_bin_len(&mut rest).ok()?, 0),
            FixExt1 | FixExt2 | FixExt4 | FixExt8 | FixExt16 | Ext8 | Ext16 | Ext32 => {
                (read::read_ext_meta(&mut rest).ok()?.size, 0)
            }
            FixArray(_) | Array16 | Array32 => (0, read::read_array_len(&mut rest).ok()?.into()),
            FixMap(_) | Map16 | Map32 => (0, 2 * u64::from(read::read_map_len(&mut rest).ok()?)),
            _ => read::read_int::<i128, _>(&mut rest).ok().map(|_| (0, 0))?,
        };
        take(&mut rest, payload).ok()?;
        values_left = values_left - 1 + children;
    }
    input.split_off(..input.len() - rest.len())
}

fn take<'a>(input: &mut &'a [u8], length: u32) -> Result<&'a [u8], Fault> {
    input.split_off(..length as usize).ok_or_else(|| malformed(()))
}

fn malformed<E>(_: E) -> Fault {
    Fault::new("is not well-formed msgpack")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::cty::testing::{self, ty, value};

    #[test]
    fn an_object_of_nulls_is_not_a_null_element() {
        let list = ty(json!(["list", ["object", {"a": "string"}]]));
        let bytes = [0x91, 0x81, 0xa1, b'a', 0xc0];
        assert_eq!(decode(&bytes, &list).unwrap(), value(&list, json!([{"a": null}])));
        assert_eq!(encode(&value(&list, json!([{}])), &list).unwrap(), bytes);
    }

    #[test]
    fn an_object_has_each_member_in_whatever_order_they_come() {
        let object = ty(json!(["object", {"a": "number", "b": "number"}]));
        for bytes in [b"\x82\xa1a\x01\xa1b\x02", b"\x82\xa1b\x02\xa1a\x01"] {
            assert_eq!(decode(bytes, &object).unwrap(), value(&object, json!({"a": 1, "b": 2})));
        }
        for bytes in [&b"\x81\xa1a\x01"[..], b"\x82\xa1b\x01\xa1b\x02"] {
            assert_eq!(decode(bytes, &object), Err(Fault::new("lacks some of its members")));
        }
    }

    #[test]
    fn each_byte_that_is_not_utf_8_becomes_a_replacement_character() {
        let map = ty(json!(["map", "string"]));
        let decoded = decode(b"\x81\xa2k\xff\xa6\xe9\x80 \xc3\xa9\x89", &map).unwrap();
        assert_eq!(decoded, value(&map, json!({"k\u{fffd}": "\u{fffd}\u{fffd} é\u{fffd}"})));
    }

    #[test]
    fn a_refined_unknown_is_unknown() {
        assert_eq!(decode(&[0xc7, 3, 12, 0x81, 1, 0xc2], &Type::String).unwrap(), Value::Unknown);
    }

    #[test]
    fn numbers_go_back_in_the_form_they_came() {
        let float = [[0xcb].as_slice(), &0.1f64.to_be_bytes()].concat();
        for bytes in [float, b"\xa30.1".to_vec()] {
            assert_eq!(
                encode(&decode(&bytes, &Type::Number).unwrap(), &Type::Number).unwrap(),
                bytes
            );
        }
        let unsigned = [[0xcf].as_slice(), &u64::MAX.to_be_bytes()].concat();
        assert_eq!(
            decode(&unsigned, &Type::Number).unwrap(),
            value(&Type::Number, json!(u64::MAX))
        );
    }

    #[test]
    fn a_fault_names_its_position() {
        let fault =
            decode(b"\x81\xa1a\x91\x01", &ty(json!(["map", ["list", "string"]]))).unwrap_err();
        assert_eq!(fault.to_string(), "the value of a[0] is not a string");
    }

    #[test]
    fn blocks_with_dynamic_members_travel_with_concrete_types() {
        let block = ty(json!(["object", {"any": "dynamic"}]));
        let declared = Type::DynamicBlocks(Type::List(block.clone().into()).into());
        let concrete = ty(json!(["tuple", [["object", {"any": "bool"}]]]));
        let sent = Value::typed(concrete.clone(), value(&concrete, json!([{"any": true}])));
        let bytes = encode(&sent, &Type::Dynamic).unwrap();
        let blocks =
            Value::List(vec![value(&block, json!({"any": {"type": "bool", "value": true}}))]);
        assert_eq!(decode(&bytes, &declared).unwrap(), blocks);
        assert_eq!(encode(&blocks, &declared).unwrap(), bytes);
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn round_trips((block, value) in testing::block_and_value(true)) {
            prop_assert_eq!(decode(&encode(&value, &block.ty).unwrap(), &block.ty).unwrap(), value);
        }

        #[test]
        fn an_object_splits_into_its_members((block, value) in testing::block_and_value(true)) {
            let bytes = encode(&value, &block.ty).unwrap();
            let members = entries(&bytes).map(|(key, bytes)| {
                (key.as_ref().into(), decode(bytes, block.ty.member(&key).unwrap()).unwrap())
            });
            prop_assert_eq!(members.collect::<Members>(), value.as_map().cloned().unwrap_or_default());
        }

        #[test]
        fn refuses_every_truncation((block, value) in testing::block_and_value(true), cut: prop::sample::Index) {
            let bytes = encode(&value, &block.ty).unwrap();
            prop_assert!(decode(&bytes[..cut.index(bytes.len())], &block.ty).is_err());
        }
    }
}
