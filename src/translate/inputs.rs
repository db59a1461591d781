//! The inputs that go with a state that the provider has read.

use std::collections::BTreeMap;

use super::{
    Field, Object, Shape,
    likeness::{arrange, is_within},
    terraform_key, to_property, to_value_lenient,
};
use crate::{
    cty::{Value, pairing::Pairing},
    pulumi::{Properties, Property, escape_key},
};

/// `state` with null for each member that a program cannot set, and for each optional zero value.
pub(super) fn settable_object(state: &Value, object: &Object) -> Value {
    let member = |field: &Field| {
        let value = state.get(&field.terraform_name);
        let is_kept = field.member.required || (field.member.optional && !value.is_zero());
        (
            field.terraform_name.clone(),
            if is_kept { settable_value(value, &field.shape) } else { Value::Null },
        )
    };
    Value::object(object.fields.iter().map(member))
}

fn settable_value(value: &Value, shape: &Shape) -> Value {
    let element = match (value, shape) {
        (Value::Map(_), Shape::Object(object)) => return settable_object(value, object),
        (_, Shape::One { object, .. }) => &Shape::Object(object.clone()),
        (_, Shape::List(element) | Shape::Set(element) | Shape::Map(element)) => &**element,
        _ => return value.clone(),
    };
    let mut collection = value.clone();
    collection.children_mut().for_each(|child| *child = settable_value(child, element));
    collection
}

/// Brings the drift from `before` to `after` into the inputs. What has not drifted stays as it was
/// written, a property that was not written is not added, and secret marks may be lost.
pub fn refresh_inputs(inputs: &mut Properties, before: &Value, after: &Value, object: &Object) {
    inputs.retain(|name, input| {
        let Some(field) = object.by_name(name) else { return true };
        let (before, after) = (before.get(&field.terraform_name), after.get(&field.terraform_name));
        // The legacy SDK swaps null and zero values from one read to the next.
        if before.is_alike(after) {
            return true;
        }
        refresh_input(input, before, after, &field.shape);
        !input.is_null()
    });
}

fn refresh_input(input: &mut Property, before: &Value, after: &Value, shape: &Shape) {
    let as_input = |value, shape| to_property(&settable_value(value, shape), shape);
    match (input.plain_mut(), shape, after) {
        _ if before == after => {}
        (Property::Object(entries), Shape::Object(object), Value::Map(_)) => {
            refresh_inputs(entries, before, after, object)
        }
        (Property::Object(entries), Shape::One { object, .. }, _) if !after.at(0).is_null() => {
            refresh_inputs(entries, before.at(0), after.at(0), object);
        }
        (Property::Object(entries), Shape::Map(element), Value::Map(members)) => {
            let spellings: BTreeMap<_, _> =
                entries.keys().map(|key| (terraform_key(key), key.clone())).collect();
            for (key, written) in &spellings {
                if !members.contains_key(key) && !before.get(key).is_null() {
                    entries.remove(written);
                }
            }
            for (key, member) in members.iter().filter(|(key, member)| before.get(key) != *member) {
                let written = spellings.get(key).cloned().unwrap_or_else(|| escape_key(key));
                let entry = entries.entry(written).or_default();
                refresh_input(entry, before.get(key), member, element);
            }
        }
        (Property::Array(items), Shape::List(element), Value::List(elements))
            if items.len() == elements.len() && items.len() == before.elements().len() =>
        {
            (0..)
                .zip(items)
                .for_each(|(i, item)| refresh_input(item, before.at(i), after.at(i), element));
        }
        (
            Property::Array(items),
            Shape::List(element) | Shape::Set(element),
            Value::List(_) | Value::Set(_),
        ) => {
            let written =
                Value::List(items.iter().map(|item| to_value_lenient(item, element)).collect());
            let mut after = after.clone();
            arrange(&mut after, &written);
            let elements = after.elements();
            let partners =
                Pairing::new(written.elements(), elements).by_equality().by(is_within).of_right;
            let item = |(now, partner): (_, Option<usize>)| {
                partner.map_or_else(|| as_input(now, element), |at| items[at].clone())
            };
            *items = elements.iter().zip(partners).map(item).collect();
        }
        (plain, ..) => *plain = as_input(after, shape),
    }
}
