//! The order in which Terraform keeps and sends the elements of a set.

use std::fmt::Write;

use super::{Number, Text, Value};

/// Known values come first, then unknown ones, then null.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Bool(bool),
    Number(Number),
    String(Text),
    Structure(String),
    Unknown,
    Null,
}

pub fn sort(elements: &mut [Value]) {
    elements.sort_by_cached_key(|element| match element.untyped() {
        Value::Null => Rank::Null,
        Value::Unknown => Rank::Unknown,
        Value::Bool(flag) => Rank::Bool(*flag),
        Value::Number(number) => Rank::Number(number.clone()),
        Value::String(text) => Rank::String(text.clone()),
        structure => {
            let mut key = String::new();
            write_key(structure, &mut key);
            Rank::Structure(key)
        }
    });
}

/// Terraform leaves an object's member names out of its key. They are equal in all elements, so
/// writing them, as maps need, changes nothing.
fn write_key(value: &Value, key: &mut String) {
    match value {
        Value::Null => key.push('~'),
        Value::Unknown => key.push('?'),
        Value::Bool(flag) => key.push(if *flag { 'T' } else { 'F' }),
        Value::Number(number) => drop(write!(key, "{number}")),
        Value::String(text) => drop(write!(key, "{text:?}")),
        Value::Typed(typed) => write_key(&typed.1, key),
        Value::List(elements) | Value::Set(elements) => {
            key.push('[');
            for element in elements {
                write_key(element, key);
                key.push(';');
            }
            key.push(']');
        }
        Value::Map(members) => {
            key.push('{');
            for (name, member) in members {
                key.extend(["\"", name, "\":"]);
                write_key(member, key);
                key.push(';');
            }
            key.push('}');
        }
    }
}
