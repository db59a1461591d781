//! Relates a value that came from Pulumi to the fuller one that the provider has.

use std::mem;

use foldhash::HashSet;

use crate::cty::{Value, pairing::Pairing};

/// Pairs the set elements that a program has `written` with the provider's `actual` ones.
pub fn pair<'a>(written: &'a [Value], actual: &'a [Value]) -> Pairing<'a> {
    Pairing::new(written, actual).by_equality().by(is_within).by_likeness()
}

/// Whether `actual` contains every value in `written`. A null or unknown part matches anything.
pub fn is_within(written: &Value, actual: &Value) -> bool {
    match (written.untyped(), actual.untyped()) {
        (Value::Null | Value::Unknown, _) => true,
        (Value::List(parts) | Value::Set(parts), _) if parts.is_empty() => true,
        (Value::Map(members), actual) => {
            members.iter().all(|(key, member)| is_within(member, actual.get(key)))
        }
        (Value::List(parts), Value::List(others)) => {
            parts.len() == others.len() && parts.iter().zip(others).all(|(a, b)| is_within(a, b))
        }
        (Value::List(parts) | Value::Set(parts), Value::Set(others)) => {
            Pairing::new(parts, others).by(is_within).lone_left().next().is_none()
        }
        (written, actual) => written.is_alike(actual),
    }
}

/// Every known scalar in `value`, with the innermost key above it.
pub fn keyed_scalars(value: &Value) -> HashSet<(&str, &Value)> {
    fn collect<'a>(key: &'a str, value: &'a Value, found: &mut HashSet<(&'a str, &'a Value)>) {
        match value.untyped() {
            Value::Null | Value::Unknown => {}
            Value::Map(members) => members.iter().for_each(|(key, it)| collect(key, it, found)),
            Value::List(elements) | Value::Set(elements) => {
                elements.iter().for_each(|element| collect(key, element, found));
            }
            scalar => drop(found.insert((key, scalar))),
        }
    }
    let mut found = HashSet::default();
    collect("", value, &mut found);
    found
}

/// Puts every set in `actual` in the order in which it was `written`. Elements that were not
/// written fill the positions of missing ones, and the rest go last.
pub fn arrange(actual: &mut Value, written: &Value) {
    match actual {
        Value::Typed(typed) => arrange(&mut typed.1, written),
        Value::Map(members) => {
            members.iter_mut().for_each(|(key, member)| arrange(member, written.get(key)))
        }
        Value::List(elements) => {
            elements
                .iter_mut()
                .zip(written.elements())
                .for_each(|(element, written)| arrange(element, written));
        }
        Value::Set(elements) if !written.elements().is_empty() => {
            let pairing = pair(written.elements(), elements).by_order();
            let paired = pairing
                .of_left
                .iter()
                .zip(written.elements())
                .filter_map(|(at, written)| Some(((*at)?, written)));
            let order: Vec<_> =
                paired.chain(pairing.lone_right().map(|at| (at, &Value::Null))).collect();
            let take = |(at, written): (usize, _)| {
                let mut element = mem::take(&mut elements[at]);
                arrange(&mut element, written);
                element
            };
            *elements = order.into_iter().map(take).collect();
        }
        _ => {}
    }
}

/// Restores from `exact` what a round trip through Pulumi loses, such as the digits of a large
/// number, in each part of `edited` that looks unchanged.
pub fn keep_exact(edited: &mut Value, exact: &Value) {
    if looks_same(edited, exact) {
        return edited.clone_from(exact);
    }
    match edited {
        Value::Map(members) => {
            members.iter_mut().for_each(|(key, member)| keep_exact(member, exact.get(key)))
        }
        Value::List(elements) => {
            elements.iter_mut().zip(exact.elements()).for_each(|(a, b)| keep_exact(a, b))
        }
        Value::Set(elements) => {
            let partners = pair(elements, exact.elements()).by_order().of_left;
            for (element, partner) in elements.iter_mut().zip(partners) {
                partner.inspect(|at| keep_exact(element, exact.at(*at)));
            }
        }
        _ => {}
    }
}

/// A program cannot say whether an array is a list, a set or a tuple. So a dynamic value that
/// differs from its prior value only in that way is replaced by the prior value.
pub fn adopt_dynamic_types(config: &mut Value, prior: &Value) {
    match config {
        Value::Typed(_) if looks_same(config, prior) => config.clone_from(prior),
        Value::Map(members) => {
            members.iter_mut().for_each(|(key, member)| adopt_dynamic_types(member, prior.get(key)))
        }
        Value::List(elements) => {
            elements.iter_mut().zip(prior.elements()).for_each(|(a, b)| adopt_dynamic_types(a, b))
        }
        _ => {}
    }
}

/// Whether the two have the same Pulumi form.
fn looks_same(a: &Value, b: &Value) -> bool {
    match (a.untyped(), b.untyped()) {
        (Value::Number(a), Value::Number(b)) => a.to_f64() == b.to_f64(),
        (Value::List(a) | Value::Set(a), Value::List(b) | Value::Set(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| looks_same(a, b))
        }
        (Value::Map(a), Value::Map(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| looks_same(a, b))
        }
        (a, b) => a == b,
    }
}
