//! A compact notation for Pulumi's values in tests.

use serde_json::{Value as Json, json};

use super::{Properties, Property, SIGNATURE_KEY};

/// Properties from JSON, with `"?"` for unknown.
pub fn properties(json: Json) -> Properties {
    fn fill_in_unknowns(property: &mut Property) {
        match property.as_str() {
            Some("?") => *property.plain_mut() = Property::Unknown,
            _ => property.children_mut().for_each(fill_in_unknowns),
        }
    }
    let mut property = Property::from(&json);
    fill_in_unknowns(&mut property);
    property.into_object()
}

pub fn secret(value: Json) -> Json {
    json!({SIGNATURE_KEY: Property::SECRET_SIGNATURE, "value": value})
}
