//! Provider config, which stack files and SDKs send as strings of JSON.

use std::mem;

use serde_json::Value as Json;

use super::{Object, Shape};
use crate::{
    cty::json,
    pulumi::{Properties, Property},
};

/// Parses each string that stands for a value of another type. One that does not parse is left
/// for the conversion to report.
pub fn decode_config(config: &mut Properties, object: &Object) {
    for (name, setting) in config {
        let Some(field) = object.by_name(name) else { continue };
        let decoded = match (setting.as_str(), &field.shape) {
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
        *setting.plain_mut() = decoded;
    }
}

/// The form that stacks hold: JSON text for all but strings, and secret or unknown as a whole.
/// A null is left out, as the empty text that would stand for it reads back as a zero value.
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
