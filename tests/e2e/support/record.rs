//! Reads Trestle's record as docs/state.md describes it, with none of Trestle's code.

use std::io::Read;

use base64::prelude::*;
use flate2::{Decompress, bufread::ZlibDecoder};
use serde_json::{Value, json};

use super::{reveal, text};

pub const RECORD_KEY: &str = "__trestle";

/// The record in these outputs, with its `state`, `identity` and `private` as format 1 has them.
pub fn unpacked_record(outputs: &Value) -> Value {
    let Some(record) = outputs.get(RECORD_KEY) else { return Value::Null };
    let mut record: Value = serde_json::from_str(&text(record)).unwrap();
    let packed = record.as_object_mut().unwrap().remove("packed").unwrap();
    let packed = BASE64_STANDARD_NO_PAD.decode(text(&packed)).unwrap();

    let mut shown = reveal(outputs);
    for key in [RECORD_KEY, "__meta", "__tainted", "__pulumi_raw_state_delta"] {
        shown[key].take();
    }
    let mut inflate = Decompress::new(false);
    inflate.set_dictionary(dictionary(&shown).as_bytes()).unwrap();
    let mut content = Vec::new();
    ZlibDecoder::new_with_decompress(&packed[8..], inflate).read_to_end(&mut content).unwrap();
    assert_eq!(crc32fast::hash(&content).to_le_bytes(), packed[4..8]);

    let parts = Vec::from_iter(content.splitn(4, |byte| *byte == 0));
    let parsed = |part: usize| serde_json::from_slice::<Value>(parts[part]).unwrap();
    record["state"] = parsed(0);
    if !parts[1].is_empty() {
        record["identity"] = json!({"version": parsed(1), "value": parsed(2)});
    }
    if !parts[3].is_empty() {
        record["private"] = BASE64_STANDARD.encode(parts[3]).into();
    }
    record
}

fn dictionary(value: &Value) -> String {
    let snake_case = |key: &str| {
        let letter = |(at, it): (usize, char)| match it.is_ascii_uppercase() && at > 0 {
            true => format!("_{it}"),
            false => it.into(),
        };
        String::from_iter(key.char_indices().map(letter)).to_ascii_lowercase()
    };
    match value {
        Value::Number(number) => (number.as_f64().unwrap() + 0.0).to_string(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(dictionary)).join(","))
        }
        Value::Object(entries) => {
            let present = entries.iter().filter(|(_, entry)| !entry.is_null());
            let entry =
                |(key, it): (&String, _)| format!("{}:{}", json!(snake_case(key)), dictionary(it));
            format!("{{{}}}", Vec::from_iter(present.map(entry)).join(","))
        }
        scalar => scalar.to_string(),
    }
}
