//! Pulumi's special values, and small tools for JSON.

use serde_json::{Value, json};

/// Stands for a value that a preview cannot know.
pub const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

const SIGNATURE: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";

/// A secret as the wire, [`State`](super::State) and `Stack::config` spell it. A YAML program says
/// `{"fn::secret": value}` instead.
pub fn secret(value: impl Into<Value>) -> Value {
    json!({SIGNATURE: SECRET, "value": value.into()})
}

pub fn is_secret(value: &Value) -> bool {
    value[SIGNATURE] == SECRET
}

/// `value` without its secret marks, at every depth.
pub fn reveal(value: &Value) -> Value {
    rewrite(value, &|node| match is_secret(&node) {
        true => node["value"].clone(),
        false => node,
    })
}

/// An object without its top-level `__` keys.
pub fn visible(outputs: &Value) -> Value {
    let entries = outputs.as_object().expect("outputs are an object").clone();
    Value::from_iter(entries.into_iter().filter(|(key, _)| !key.starts_with("__")))
}

/// `base` with the entries of `patch` laid over it. Objects merge; anything else replaces.
pub fn merged(base: &Value, patch: Value) -> Value {
    match (base, patch) {
        (Value::Object(_), Value::Object(entries)) => {
            let mut result = base.clone();
            for (key, value) in entries {
                result[&key] = merged(&base[&key], value);
            }
            result
        }
        (_, patch) => patch,
    }
}

/// The text of a string, secret or not.
#[track_caller]
pub fn text(value: &Value) -> String {
    match reveal(value) {
        Value::String(text) => text,
        other => panic!("expected a string, found {other}"),
    }
}

/// Applies `change` to every node of `value`, children first.
pub fn rewrite(value: &Value, change: &impl Fn(Value) -> Value) -> Value {
    change(match value {
        Value::Array(items) => items.iter().map(|item| rewrite(item, change)).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, item)| (key.clone(), rewrite(item, change))).collect()
        }
        leaf => leaf.clone(),
    })
}
