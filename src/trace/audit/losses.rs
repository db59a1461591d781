//! Finds values that were lost between a request and its reply.

use itertools::Itertools;

use super::finding::Finding;
use crate::{
    bridge::Action,
    pulumi::{Property, PropertyPath, SIGNATURE_KEY},
    trace::{
        call::PARTS,
        report::{Note, counted},
        values::{item, member, pair, unordered_digest, visible},
    },
};

/// The inputs of a create or an update that are not in its outputs. A changed value does not count.
/// An action has no outputs.
pub fn lost_inputs(inputs: &Property, outputs: &Property) -> Vec<Note<Finding>> {
    if outputs.as_object().is_some_and(Action::left) {
        return Vec::new();
    }
    lost(inputs, outputs, &PropertyPath::default())
}

fn lost(input: &Property, output: &Property, path: &PropertyPath) -> Vec<Note<Finding>> {
    let note = |message: &str| Note::new(Finding::LostInput, message).at("inputs", path);
    match (input, output.plain()) {
        // A write-only input is secret, and is left out of the outputs on purpose.
        (Property::Null | Property::Unknown, _) | (Property::Secret(_), Property::Null) => vec![],
        (Property::Secret(inner), _) if lost(inner, output, path).is_empty() => vec![],
        (Property::Secret(_), _) => vec![note("a part of this secret is missing from the outputs")],
        (_, Property::Null) => vec![note("missing from the outputs").with("given", input.clone())],
        (Property::Object(entries), Property::Object(_))
            if !entries.contains_key(SIGNATURE_KEY) =>
        {
            let defaults = member(input, "__defaults").items();
            let written = visible(input)
                .filter(|(key, _)| defaults.iter().all(|default| default.as_str() != Some(key)));
            written.flat_map(|(key, it)| lost(it, member(output, key), &path.key(key))).collect()
        }
        (Property::Array(inputs), Property::Array(outputs)) => {
            let distinct = inputs.iter().filter(|it| !it.is_null()).map(unordered_digest).unique();
            if distinct.count() > outputs.len() {
                let message =
                    format!("the outputs have only {}", counted(outputs.len(), "element"));
                return vec![note(&message).with("given", input.clone())];
            }
            // The array may be a set, and come back in any order.
            let is_whole =
                |input: &Property, output: &Property| lost(input, output, path).is_empty();
            let partners = pair(inputs, outputs, is_whole).into_iter().zip(inputs).enumerate();
            let lone = partners.filter(|(_, (partner, input))| {
                partner.is_none() && !outputs.iter().any(|output| is_whole(input, output))
            });
            lone.flat_map(|(at, (_, it))| lost(it, item(output, at), &path.index(at))).collect()
        }
        _ => vec![],
    }
}

/// The arrays in a reply that hold a null, where the request had none under that property.
pub fn null_elements(request: &Property, response: &Property) -> Vec<Note<Finding>> {
    let mut notes = Vec::new();
    for (field, part) in PARTS {
        for (key, value) in visible(member(response, field)) {
            let path = PropertyPath::default().key(key);
            let holds_null = |value| !arrays_with_null(value, &path).is_empty();
            let found = arrays_with_null(value, &path);
            if !found.is_empty() && !request.children().any(|it| holds_null(member(it, key))) {
                notes.extend(found.into_iter().map(|(path, array)| {
                    let note =
                        Note::new(Finding::NullElement, "has a null element").at(part, &path);
                    note.with("returned", array.clone())
                }));
            }
        }
    }
    notes
}

/// The arrays in `value` that hold a null. For one inside a secret, the path ends at the secret.
fn arrays_with_null<'a>(
    value: &'a Property,
    path: &PropertyPath,
) -> Vec<(PropertyPath, &'a Property)> {
    let inside = match value {
        Property::Secret(inner) if arrays_with_null(inner, path).is_empty() => return vec![],
        Property::Secret(_) => return vec![(path.clone(), value)],
        Property::Array(items) if items.iter().any(Property::is_null) => {
            return vec![(path.clone(), value)];
        }
        Property::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (item, path.index(index))).collect()
        }
        _ => Vec::from_iter(visible(value).map(|(key, entry)| (entry, path.key(key)))),
    };
    inside.into_iter().flat_map(|(value, path)| arrays_with_null(value, &path)).collect()
}
