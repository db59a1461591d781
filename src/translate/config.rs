//! Provider config, which stack files and SDKs send as strings of JSON.

use std::mem;

use serde_json::Value as Json;

use super::{Object, Shape, python_names::accept_python_names};
use crate::{
    cty::json,
    pulumi::{Properties, Property},
};

/// Parses each string that encodes a value of another type. One that does not parse is left
/// for the conversion to report.
pub fn decode_config(config: &mut Properties, object: &Object) {
    for (name, setting) in config {
        let Some(field) = object.by_name(name) else { continue };
        let mut decoded = match (setting.as_str(), field.shape.as_shown()) {
            (None, _) | (_, Shape::String) => continue,
            (Some(""), Shape::Bool) => Property::Bool(false),
            (Some(""), Shape::Number) => Property::Number(0.0),
            (Some(""), Shape::List(_) | Shape::Set(_) | Shape::Tuple(_)) => {
                Property::Array(Vec::new())
            }
            (Some(""), Shape::Map(_) | Shape::Object(_) | Shape::One { .. }) => {
                Property::Object(Properties::new())
            }
            // The conversion reads a decimal exactly.
            (Some(_), Shape::Number) => continue,
            (Some(text), _) => match json::parse::<Json>(text.as_bytes()) {
                Ok(parsed) => Property::from(&parsed),
                Err(_) => continue,
            },
        };
        accept_python_names(&mut decoded, &field.shape);
        *setting.plain_mut() = decoded;
    }
}

/// The form that stacks hold: JSON text for all but strings, and secret or unknown as a whole.
/// A null is left out, because it would be encoded as `""`, which decodes as a zero value.
pub fn encode_config(config: &mut Properties, object: &Object) {
    config.retain(|_, setting| !setting.is_null());
    for (name, setting) in config {
        let Some(field) = object.by_name(name) else { continue };
        let is_secret = setting.holds_secret();
        *setting = match mem::take(setting).revealed() {
            plain if plain.holds_unknown() => Property::Unknown,
            text @ Property::String(_) if !matches!(field.shape, Shape::Dynamic) => text,
            plain => Property::from(plain.to_go_json().as_str()),
        };
        if is_secret {
            setting.hide();
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cty::testing::block;

    #[test]
    fn pythons_names_are_read_and_map_keys_are_left_alone() {
        let members = json!({"role_arn": "string", "lambda": "string", "tags": ["map", "string"]});
        let object = Object::of(&block(json!({"role list": members})));
        let typed = json!([
            {"role_arn": "a", "lambda_": "b", "tags": {"role_arn": "c"}},
            {"role_arn": "stray", "roleArn": "d"},
        ]);
        let mut config = Properties::from([("roles".into(), typed.to_string().as_str().into())]);
        decode_config(&mut config, &object);
        let read = json!([
            {"roleArn": "a", "lambda": "b", "tags": {"role_arn": "c"}},
            {"role_arn": "stray", "roleArn": "d"},
        ]);
        assert_eq!(config["roles"], Property::from(&read));
    }
}
