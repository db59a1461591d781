//! The one form in which a static provider stores a value that a program may write in several.

use std::mem;

use crate::{
    pulumi::Property,
    translate::{Shape, to_property, to_value_lenient},
};

/// Makes JSON text of an object or an array.
pub fn write_document(value: &mut Property) {
    if value.is_asset() || !matches!(value.plain(), Property::Object(_) | Property::Array(_)) {
        return;
    }
    let is_secret = value.holds_secret();
    *value = match mem::take(value).revealed() {
        document if document.holds_unknown() => Property::Unknown,
        document => document.to_go_json().as_str().into(),
    };
    if is_secret {
        value.hide();
    }
}

/// Removes the null entries of objects and maps, at any depth.
pub fn drop_nulls(value: &mut Property) {
    if let Property::Object(entries) = value.plain_mut() {
        entries.retain(|_, entry| !entry.is_null());
    }
    value.children_mut().for_each(drop_nulls);
}

/// Gives scalars their declared type, and collections their declared form, down to the next object.
/// What has no such form stays, for the conversion to report.
pub fn conform(value: &mut Property, shape: &Shape) {
    if value.is_asset() {
        return;
    }
    let plain = value.plain_mut();
    match (&mut *plain, shape) {
        (Property::Null | Property::Unknown, _) => {}
        (Property::Array(items), Shape::List(element) | Shape::Set(element)) => {
            items.iter_mut().for_each(|item| conform(item, element));
        }
        (_, Shape::List(_) | Shape::Set(_)) => {
            *plain = Property::Array(vec![mem::take(plain)]);
            conform(plain, shape);
        }
        (Property::Array(items), Shape::One { .. } | Shape::Item { .. })
            if items.len() <= 1 && !matches!(shape.as_shown(), Shape::List(_) | Shape::Set(_)) =>
        {
            *plain = items.pop().unwrap_or_default();
            conform(plain, shape);
        }
        (_, Shape::Item { element, .. }) => conform(plain, element),
        (Property::Object(entries), Shape::Map(element)) => {
            entries.values_mut().for_each(|entry| conform(entry, element));
        }
        // A number that a double cannot hold stays exact as text.
        (Property::String(text), Shape::Number) => {
            if let Ok(whole) = text.parse::<i64>()
                && whole.unsigned_abs() < 1 << f64::MANTISSA_DIGITS
            {
                *plain = Property::Number(whole as f64);
            }
        }
        (Property::Bool(_) | Property::Number(_), Shape::String)
        | (Property::Bool(_) | Property::Number(_) | Property::String(_), Shape::Retyped { .. }) => {
            let converted = to_property(&to_value_lenient(plain, shape), shape);
            if !converted.is_null() {
                *plain = converted;
            }
        }
        _ => {}
    }
}
