//! Reads Trestle's record as docs/state.md describes it, with none of Trestle's code.

use serde_json::Value;

use super::text;

pub const RECORD_KEY: &str = "__trestle";

/// The record in these outputs, or null if they have none.
pub fn stored_record(outputs: &Value) -> Value {
    outputs.get(RECORD_KEY).map_or(Value::Null, |it| serde_json::from_str(&text(it)).unwrap())
}
