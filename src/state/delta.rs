//! The Go bridge's recipe for turning outputs back into Terraform's state, without a schema.

use serde_json::{Map, Value as Json};

use crate::{
    pulumi::{Properties, Property},
    translate::snake_case,
};

/// The state, unless the delta does not fit the outputs.
pub(super) fn recover(delta: Property, outputs: &Properties) -> Option<Map<String, Json>> {
    let outputs = Property::Object(outputs.clone()).revealed();
    match apply(&delta.revealed(), &outputs)? {
        Json::Object(state) => Some(state),
        _ => None,
    }
}

fn apply(node: &Property, value: &Property) -> Option<Json> {
    let Some((kind, recipe)) = node.as_object().and_then(Properties::first_key_value) else {
        return match value {
            Property::Array(items) => items.iter().map(|item| apply(node, item)).collect(),
            Property::Object(_) => None,
            scalar => serde_json::to_value(scalar).ok(),
        };
    };
    let elements = entry(recipe, "el");
    match (&**kind, value) {
        ("obj", Property::Object(entries)) => object(recipe, entries),
        ("map", Property::Object(entries)) => entries
            .iter()
            .map(|(key, value)| Some((&**key, apply(entry(elements, key), value)?)))
            .collect(),
        ("arr", Property::Array(items)) => (0_usize..)
            .zip(items)
            .map(|(index, item)| apply(entry(elements, &index.to_string()), item))
            .collect(),
        ("plu", Property::Null) => Some(Json::Array(Vec::new())),
        ("plu", _) => Some(Json::Array(vec![apply(entry(recipe, "i"), value)?])),
        ("asset", _) => Some(value.asset_handle()?.as_str().into()),
        ("num", Property::String(digits)) => digits.parse().ok().map(Json::Number),
        ("replace", _) => {
            let raw = entry(recipe, "raw");
            // An output where the delta has no value was added by hand, so the delta is outdated.
            let is_edited = is_blank(raw) && !is_blank(value);
            if is_edited { None } else { serde_json::to_value(raw).ok() }
        }
        _ => None,
    }
}

fn object(recipe: &Property, entries: &Properties) -> Option<Json> {
    let (nodes, renamed) = (entry(recipe, "ps"), entry(recipe, "renamed"));
    let ignored = entry(recipe, "ignored").items();
    let absent = nodes.as_object().into_iter().flat_map(Properties::keys);
    let absent = absent.filter(|key| !entries.contains_key(*key)).map(|key| (key, &Property::Null));
    let members = entries.iter().chain(absent).filter(|(key, _)| {
        &***key != "__defaults" && !ignored.iter().any(|other| other.as_str() == Some(key))
    });
    members
        .map(|(key, value)| {
            let name = entry(renamed, key).as_str().map_or_else(|| snake_case(key), str::to_owned);
            Some((name, apply(entry(nodes, key), value)?))
        })
        .collect()
}

fn entry<'a>(object: &'a Property, key: &str) -> &'a Property {
    object.as_object().and_then(|entries| entries.get(key)).unwrap_or(&Property::Null)
}

fn is_blank(property: &Property) -> bool {
    matches!(property, Property::Null | Property::Array(_)) && property.items().is_empty()
}
