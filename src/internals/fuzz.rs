//! What each target in `fuzz/` does with its input. A panic is a finding.

#![allow(clippy::unwrap_used, reason = "a panic is how a target fails")]

use crate::{
    cty::{self, Type, Value},
    pulumi::{Property, PropertyPath, Segment},
    state::{self, Stored},
};

/// A type that is read is written so that it is read the same again.
pub fn type_json(input: &[u8]) {
    if let Ok(ty) = Type::parse(input) {
        assert_eq!(Type::parse(&serde_json::to_vec(&ty).unwrap()), Ok(ty));
    }
}

/// The input is a type, a line break and a value from a provider. A value that is read can be sent
/// back, and stored once it is known.
pub fn msgpack(input: &[u8]) {
    let Some((ty, packed)) = typed(input) else { return };
    if let Ok(value) = cty::msgpack::decode(packed, &ty) {
        survives_the_wire(&value, &ty);
        if let Ok(stored) = cty::json::encode(&value, &ty) {
            assert_eq!(read_json(stored.as_bytes(), &ty), Ok(value));
        }
    }
}

/// The input is a type, a line break and a stored value. A value that is read can be sent and stored.
pub fn state_json(input: &[u8]) {
    let Some((ty, text)) = typed(input) else { return };
    if let Ok(value) = read_json(text, &ty) {
        survives_the_wire(&value, &ty);
        let stored = cty::json::encode(&value, &ty).unwrap();
        assert_eq!(read_json(stored.as_bytes(), &ty), Ok(value));
    }
}

/// The input is the JSON of a resource's outputs. Their `__` keys are read or refused, and a record
/// that is read is the same after it is stored again.
pub fn stored_keys(input: &[u8]) {
    let Ok(json) = serde_json::from_slice::<serde_json::Value>(input) else { return };
    let Ok(stored) = Stored::open(Property::from(&json).into_object()) else { return };
    if let Some(record) = stored.whole_record() {
        let mut outputs = stored.outputs.clone();
        state::store(&mut outputs, record.clone(), stored.tainted).unwrap();
        let again = Stored::open(outputs).unwrap();
        assert_eq!((&again.record, again.tainted), (&stored.record, stored.tainted));
    }
}

/// A path that is read is written so that it is read the same again.
pub fn property_path(input: &str) {
    if let Ok(path) = input.parse::<PropertyPath>() {
        let is_named =
            |it: &Segment| !matches!(it, Segment::Key(key) if !PropertyPath::can_name(key));
        assert!(path.0.iter().all(is_named));
        assert_eq!(path.to_string().parse(), Ok(path));
    }
}

fn typed(input: &[u8]) -> Option<(Type, &[u8])> {
    let end = input.iter().position(|byte| *byte == b'\n')?;
    Some((Type::parse(&input[..end]).ok()?, &input[end + 1..]))
}

fn read_json(text: &[u8], ty: &Type) -> Result<Value, cty::Fault> {
    cty::json::decode(&cty::json::parse(text)?, ty)
}

fn survives_the_wire(value: &Value, ty: &Type) {
    let packed = cty::msgpack::encode(value, ty).unwrap();
    assert_eq!(cty::msgpack::decode(&packed, ty).as_ref(), Ok(value));
}
