//! Terraform's values as Pulumi's, with no secret marks.

use std::sync::Arc;

use super::{Object, Scalar, Shape, paths::step_into};
use crate::{
    cty::{Number, Step, Value},
    pulumi::{Properties, Property, PropertyPath, escape_key, escape_string},
};

/// Null members are left out. An unknown object gives an unknown for each member.
pub fn to_pulumi(value: &Value, object: &Object) -> Properties {
    (object.shown_fields())
        .map(|field| {
            (field.name.clone(), to_property(value.get(&field.terraform_name), &field.shape))
        })
        .filter(|(_, property)| *property != Property::Null)
        .collect()
}

pub fn to_property(value: &Value, shape: &Shape) -> Property {
    match (value, shape) {
        (Value::Null, _) => Property::Null,
        (Value::Unknown, _) => Property::Unknown,
        (_, Shape::Retyped { pulumi, .. }) => {
            to_property(retyped(value, *pulumi).as_ref().unwrap_or(value), &Shape::Dynamic)
        }
        (_, Shape::Item { element, .. }) => to_property(value.at(0), element),
        (Value::Bool(flag), _) => Property::Bool(*flag),
        (Value::Number(number), _) => Property::Number(number.to_f64().clamp(f64::MIN, f64::MAX)),
        (Value::String(text), _) => Property::String(escape_string(text)),
        (Value::Typed(typed), _) => to_property(&typed.1, &Shape::Dynamic),
        (_, Shape::One { object, .. }) => to_property(value.at(0), &Shape::Object(object.clone())),
        (Value::Map(_), Shape::Object(object)) => Property::Object(to_pulumi(value, object)),
        (Value::Map(members), _) => Property::Object(
            members
                .iter()
                .map(|(key, member)| (escape_key(key), to_property(member, shape.element_at(0))))
                .collect(),
        ),
        (Value::List(elements) | Value::Set(elements), _) => Property::Array(
            (0..)
                .zip(elements)
                .map(|(i, element)| to_property(element, shape.element_at(i)))
                .collect(),
        ),
    }
}

/// Nothing, if the value has no such form and so stays as it is.
fn retyped(value: &Value, scalar: Scalar) -> Option<Value> {
    Some(match (value, scalar) {
        (Value::Number(number), Scalar::String) => Value::string(&number.to_string()),
        // A provider uses a string for a number or a boolean so that it can be unset.
        (Value::String(text), Scalar::Number | Scalar::Bool) if text.is_empty() => Value::Null,
        (Value::String(text), Scalar::Number) => Value::Number(Number::parse(text)?),
        (Value::String(text), Scalar::Bool) => match &*text.to_ascii_lowercase() {
            "true" | "t" | "1" => Value::Bool(true),
            "false" | "f" | "0" => Value::Bool(false),
            _ => return None,
        },
        _ => return None,
    })
}

/// A way in which the Pulumi form of a value differs from the provider's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// A number that a double cannot hold.
    Precision,
    /// More than one item in a block that allows one.
    ExtraItems,
    /// A string or a map key that Pulumi reserves as a marker, and that is therefore escaped.
    Marker,
}

/// The first loss in each top-level property.
pub fn losses(value: &Value, object: &Arc<Object>) -> Vec<(PropertyPath, Loss)> {
    let in_field = |field: &super::Field| {
        let (mut path, loss) = first_loss(value.get(&field.terraform_name), &field.shape)?;
        path.0.insert(0, crate::pulumi::Segment::Key(field.name.clone()));
        Some((path, loss))
    };
    object.shown_fields().filter_map(in_field).collect()
}

fn first_loss(value: &Value, shape: &Shape) -> Option<(PropertyPath, Loss)> {
    let under = |step: Step, part| {
        let (segment, shape) = step_into(shape, &step);
        let (mut path, loss) = first_loss(part, &shape)?;
        path.0.splice(..0, segment);
        Some((path, loss))
    };
    match (value.untyped(), shape) {
        (Value::Number(_), Shape::Retyped { .. }) => None,
        (Value::Number(number), _) if !number.survives_f64() => {
            Some((PropertyPath::default(), Loss::Precision))
        }
        (_, Shape::One { .. } | Shape::Item { .. }) if value.elements().len() > 1 => {
            Some((PropertyPath::default(), Loss::ExtraItems))
        }
        (Value::String(text), _) if escape_string(text).len() > text.len() => {
            Some((PropertyPath::default(), Loss::Marker))
        }
        (Value::Map(members), Shape::Map(_) | Shape::Dynamic)
            if members.keys().any(|key| escape_key(key) != *key) =>
        {
            Some((PropertyPath::default(), Loss::Marker))
        }
        (Value::Map(members), _) => {
            members.iter().find_map(|(key, member)| under(key.into(), member))
        }
        _ => (0..).zip(value.elements()).find_map(|(i, element)| under(Step::Index(i), element)),
    }
}
