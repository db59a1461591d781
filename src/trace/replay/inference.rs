//! Makes a static provider's mapping, as far as a trace needs one and `--mapping` does not give it.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::{
    hints::Hints,
    tokens::{Candidate, Tokens},
    usage::{Seen, Usage},
};
use crate::{
    cty::Text,
    mapping::Mapping,
    translate::{Field, Object, Shape, Target},
};

/// The mapping of the types in `usages`. Nothing if the trace is in Trestle's own spelling.
pub fn mapping(
    tokens: &Tokens,
    usages: &[(&String, &Usage)],
    settings: &[&Seen],
) -> Result<Option<Mapping>> {
    let (naming, hints) = (tokens.naming, tokens.hints);
    let given = hints.payload_of(naming.package());
    let mut is_static = given.is_some();
    let mut payload = given.cloned().unwrap_or_else(|| {
        let config = tokens.config().map(|config| fields(hints, &config, settings));
        json!({"name": naming.prefix(), "config": config})
    });
    let listed = Vec::from_iter(SECTIONS.iter().flat_map(|section| {
        let members = payload[section].as_object().into_iter().flat_map(Map::values);
        members.map(|member| member["tok"].clone())
    }));
    for &(token, usage) in usages.iter().filter(|(token, _)| !listed.contains(&json!(token))) {
        let Some(candidate) = tokens.resolve(token, usage)? else { continue };
        let section = match candidate.target {
            Target::Resource(_) => SECTIONS[0],
            Target::DataSource(_) => SECTIONS[1],
            Target::Function(_) => SECTIONS[2],
            Target::Ephemeral(_) | Target::Action(_) => continue,
        };
        is_static |= naming.lookup(token).is_none()
            || hints.type_name(token).is_some()
            || usage.lists_defaults
            || is_respelt(hints, &candidate, usage);
        let upstream = candidate.target.terraform_name();
        let member =
            json!({"tok": token, "upstream": upstream, "fields": inputs(hints, &candidate, usage)});
        if !payload[section].is_object() {
            payload[section] = json!({});
        }
        // One type may have several tokens.
        let is_taken = payload[section].get(upstream).is_some();
        payload[section][if is_taken { token } else { upstream }] = member;
    }
    Ok(is_static.then(|| Mapping::parse(payload.to_string().as_bytes())).transpose()?)
}

const SECTIONS: [&str; 3] = ["resources", "dataSources", "functions"];

fn is_respelt(hints: &Hints, candidate: &Candidate, usage: &Usage) -> bool {
    candidate.object.as_ref().is_some_and(|object| {
        let mut foreign = usage.returned.iter().filter(|key| object.by_name(key).is_none());
        foreign.any(|key| hints.field(object, key).is_some())
    })
}

/// [`fields`] for the top level of a type, where one may be autonamed.
fn inputs(hints: &Hints, candidate: &Candidate, usage: &Usage) -> Json {
    let Some(object) = &candidate.object else { return Json::Null };
    let mut fields = fields(hints, object, &[&usage.values]);
    let autonamed = usage.autonamed.as_ref().or(candidate.autonamed.as_ref());
    if let Some(field) = autonamed.and_then(|key| hints.field(object, key)) {
        fields[&*field.terraform_name]["default"] = json!({"autonamed": true, "isFunc": true});
    }
    fields
}

/// A mapping's `fields` that gives the members of `object` the names and shapes that were `seen`.
fn fields(hints: &Hints, object: &Object, seen: &[&Seen]) -> Json {
    let mut members = BTreeMap::<&Text, Vec<&Seen>>::new();
    for (key, member) in seen.iter().flat_map(|it| &it.members) {
        members.entry(key).or_default().push(member);
    }
    let described = members.into_iter().filter_map(|(key, seen)| {
        let field = hints.field(object, key)?;
        Some((field.terraform_name.to_string(), describe(hints, field, key, &seen)))
    });
    Json::Object(described.collect())
}

fn describe(hints: &Hints, field: &Field, key: &str, seen: &[&Seen]) -> Json {
    let mut info = json!({"name": key});
    let is_flat = matches!(field.shape, Shape::One { .. });
    if is_flat || matches!(field.shape, Shape::List(_) | Shape::Set(_)) {
        let is_array = seen.iter().find_map(|it| it.is_array);
        // With only nulls to go by, another name is the singular of an array, or the reverse.
        info["maxItemsOne"] = is_array.map_or(is_flat == (field.name == key), |it| !it).into();
    }
    let (mut shape, mut seen) = (&field.shape, seen.to_vec());
    loop {
        match shape {
            Shape::List(element) | Shape::Set(element) => shape = element,
            Shape::Map(element) => {
                shape = element;
                seen = seen.iter().flat_map(|it| it.members.values()).collect_vec();
            }
            Shape::Object(object) | Shape::One { object, .. } => {
                info["fields"] = fields(hints, object, &seen);
                return info;
            }
            _ => break,
        }
    }
    if matches!(field.shape, Shape::String)
        && seen.iter().all(|it| !it.has_string)
        && let Some(scalar) = seen.iter().find_map(|it| it.other_scalar)
    {
        info["type"] = scalar.into();
    }
    info
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cty::testing::block, pulumi::Property};

    #[test]
    fn names_flattening_and_types_follow_the_trace() {
        let object = Object::of(&block(json!({
            "lambda": "string", "size": "string", "unused": "string", "tags": ["map", "string"],
            "ingress set": {"from_port": "number", "rule list one": {"a": "string"}},
            "logging list one": {"target": "string"},
            "website list": {"index": "string"},
        })));
        let file =
            json!({"resources": {"x_a": {"tok": "t", "fields": {"lambda": {"name": "fn"}}}}});
        let hints = Hints::parse(file.to_string().as_bytes()).unwrap();
        let mut seen = Seen::default();
        seen.add(&Property::from(&json!({
            "fn": 300, "size": 1, "other": 1, "tags": {"ingress": ""}, "website": null,
            "ingress": [{"__defaults": [], "fromPort": 1}, {"rules": []}], "loggings": "*",
        })));
        seen.add(&Property::from(&json!({"size": "1"})));
        let rule = json!({"name": "rules", "maxItemsOne": false, "fields": {}});
        let ingress = json!({"from_port": {"name": "fromPort"}, "rule": rule});
        let expected = json!({
            "lambda": {"name": "fn", "type": "float"}, "size": {"name": "size"},
            "tags": {"name": "tags"},
            "ingress": {"name": "ingress", "maxItemsOne": false, "fields": ingress},
            "logging": {"name": "loggings", "maxItemsOne": false, "fields": {}},
            "website": {"name": "website", "maxItemsOne": true, "fields": {}},
        });
        assert_eq!(fields(&hints, &object, &[&seen]), expected);
    }
}
