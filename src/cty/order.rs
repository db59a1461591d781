//! The order in which Terraform keeps and sends the elements of a set.

use std::{fmt::Write, mem};

use super::{Number, Text, Value};

impl Value {
    /// A set in Terraform's order, without duplicates. Elements that hold an unknown never merge.
    pub fn set(mut elements: Vec<Self>) -> Self {
        sort(&mut elements);
        elements.dedup_by(|a, b| a == b && a.is_wholly_known());
        Self::Set(elements)
    }

    /// The same value with every set as [`Value::set`] makes it.
    pub fn with_sorted_sets(mut self) -> Self {
        self.children_mut().for_each(|child| *child = mem::take(child).with_sorted_sets());
        match self {
            Self::Set(elements) => Self::set(elements),
            other => other,
        }
    }
}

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

fn sort(elements: &mut [Value]) {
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

/// Writes the text by which Terraform sorts collections and objects. Terraform leaves out an
/// object's member names; they are the same in all elements, so they do not affect the order.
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
