//! Restores secret marks, which are lost on the way through Terraform's values.

use itertools::Itertools;

use super::{Object, Shape, is_within, pair, to_value_lenient};
use crate::{
    cty::{Value, pairing::Pairing},
    pulumi::{Properties, Property},
};

/// Marks what the schema calls sensitive or write-only.
pub fn mark_sensitive(properties: &mut Properties, object: &Object) {
    for (name, property) in properties {
        match object.by_name(name) {
            Some(field) if field.member.sensitive || field.member.write_only => property.hide(),
            Some(field) => mark_sensitive_within(property, &field.shape),
            None => {}
        }
    }
}

fn mark_sensitive_within(property: &mut Property, shape: &Shape) {
    match (property, shape) {
        (Property::Object(entries), Shape::Object(object) | Shape::One { object, .. }) => {
            mark_sensitive(entries, object)
        }
        (Property::Secret(_), _) => {}
        (property, Shape::List(element) | Shape::Set(element) | Shape::Map(element)) => {
            property.children_mut().for_each(|child| mark_sensitive_within(child, element));
        }
        _ => {}
    }
}

/// Marks each value of `to` whose path holds a secret in `from`, even if the two values differ.
pub fn carry_secrets(to: &mut Properties, from: &Properties, object: &Object) {
    for (name, source) in from.iter().filter(|(_, source)| source.holds_secret()) {
        if let Some(target) = to.get_mut(name) {
            carry(
                target,
                source,
                object.by_name(name).map_or(&Shape::Dynamic, |field| &field.shape),
            );
        }
    }
}

fn carry(to: &mut Property, from: &Property, shape: &Shape) {
    match (&mut *to, from) {
        (Property::Secret(_), _) => {}
        _ if !from.holds_secret() => {}
        (Property::Object(targets), Property::Object(sources)) => {
            for (name, source) in sources {
                // Terraform normalizes keys to NFC, so the program's spelling may differ.
                for key in [name, &Value::nfc_shared(name)].into_iter().dedup() {
                    if let Some(target) = targets.get_mut(key) {
                        carry(target, source, shape.entry_named(name));
                    }
                }
            }
        }
        (Property::Array(targets), Property::Array(sources)) => {
            carry_items(targets, sources, shape)
        }
        _ => to.hide(),
    }
}

fn carry_items(targets: &mut [Property], sources: &[Property], shape: &Shape) {
    let values = |items: &[Property]| -> Vec<_> {
        (0..).zip(items).map(|(i, item)| to_value_lenient(item, shape.element_at(i))).collect()
    };
    let (written, actual) = (values(sources), values(targets));
    let by_index = targets.len() == sources.len() && !matches!(shape, Shape::Set(_));
    let pairing = match by_index {
        // A provider may sort a list, so mark both the secret's index and the item's new index.
        true => Pairing::new(&written, &actual)
            .by_choice(|i| is_within(&written[i], &actual[i]).then_some(i))
            .by(is_within),
        false => pair(&written, &actual),
    };
    for (index, (target, partner)) in targets.iter_mut().zip(pairing.of_right).enumerate() {
        if partner.is_none() && !by_index {
            // An unpaired element may be a secret element that the provider has changed.
            target.hide();
        }
        for source in partner.into_iter().chain(by_index.then_some(index)).dedup() {
            carry(target, &sources[source], shape.element_at(index));
        }
    }
}
