//! Secret marks, which Terraform's values do not have and so must be put back.

use super::{Object, Shape, likeness::pair, to_value_lenient};
use crate::pulumi::{Properties, Property};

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

/// Marks in `to` what stands where `from` has a secret, even if its value is another.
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
                if let Some(target) = targets.get_mut(name) {
                    carry(target, source, shape.entry_named(name));
                }
            }
        }
        (Property::Array(targets), Property::Array(sources)) => {
            let partners = if targets.len() == sources.len() && !matches!(shape, Shape::Set(_)) {
                (0..sources.len()).map(Some).collect()
            } else {
                let values = |items: &[Property]| -> Vec<_> {
                    items.iter().map(|item| to_value_lenient(item, shape.element_at(0))).collect()
                };
                pair(&values(sources), &values(targets)).of_right
            };
            for (index, (target, partner)) in targets.iter_mut().zip(partners).enumerate() {
                match partner {
                    Some(source) => carry(target, &sources[source], shape.element_at(index)),
                    // It may be what has become of a secret element.
                    None => target.hide(),
                }
            }
        }
        _ => to.hide(),
    }
}
