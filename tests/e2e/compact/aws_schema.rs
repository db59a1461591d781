//! The compact schemas of two whole releases of aws.

use std::collections::{BTreeMap, BTreeSet};

use crate::support::*;

fn schema(version: &str) -> Value {
    Plugin::unconfigured(&Sandbox::new(), &Package::release("aws", version).compact()).schema()
}

/// The type of the object that a property holds, directly or in its collections.
fn type_of(property: &Value) -> Option<&str> {
    match property.get("items").or(property.get("additionalProperties")) {
        Some(element) => type_of(element),
        None => property["$ref"].as_str()?.strip_prefix("#/types/"),
    }
}

/// Each old type with each new one that is found at the same path from a member.
fn successors<'a>(old: &'a Value, new: &'a Value) -> BTreeSet<(&'a str, &'a str)> {
    let mut objects = Vec::new();
    for (token, resource) in old["resources"].as_object().unwrap() {
        objects.push((resource, &new["resources"][token]));
    }
    for (token, function) in old["functions"].as_object().unwrap() {
        objects.push((&function["outputs"], &new["functions"][token]["outputs"]));
    }
    let mut pairs = BTreeSet::new();
    while let Some((before, after)) = objects.pop() {
        for (name, property) in before["properties"].as_object().into_iter().flatten() {
            if let Some(pair) = type_of(property).zip(type_of(&after["properties"][name]))
                && pairs.insert(pair)
            {
                objects.push((&old["types"][pair.0], &new["types"][pair.1]));
            }
        }
    }
    pairs
}

/// Each resource's token, by its default one. Actions are left out.
fn tokens(schema: &Value) -> BTreeMap<String, &String> {
    let resources = schema["resources"].as_object().unwrap().iter();
    let resources = resources.filter(|(_, it)| it.get("stateInputs").is_some());
    resources.map(|(token, it)| (text(&it["aliases"][0]["type"]), token)).collect()
}

#[test]
fn the_schema_is_small_and_its_names_outlast_a_major_release() {
    let (old, new) = (schema("5.21.0"), schema("6.46.0"));
    let size = new.to_string().len();
    assert!(size <= 10_000_000, "{size} bytes");

    let (old_tokens, new_tokens) = (tokens(&old), tokens(&new));
    assert_eq!(new_tokens.len(), 1659);
    let kept = old_tokens.iter().filter_map(|(key, token)| Some((token, new_tokens.get(key)?)));
    let kept = kept.inspect(|(old, new)| assert_eq!(old, new)).count();

    let pairs = successors(&old, &new);
    let types = BTreeSet::from_iter(pairs.iter().map(|(old, _)| old)).len();
    assert_eq!((kept, types), (1248, 6076));
    let renamed = pairs.iter().filter(|(old, new)| old != new);
    assert_eq!(
        Vec::from_iter(renamed.map(|(old, _)| old.rsplit(':').next().unwrap())),
        [
            // Their resources gained or changed a block of the same name.
            "Flow_AggregationConfig",
            "Workgroup_EncryptionConfiguration",
            "Policy_MetricStat",
            // The provider renamed the block.
            "getReplicationSet_Region",
            "ReplicationSet_Region",
        ]
    );
}
