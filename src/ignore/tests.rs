use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::Ignored;
use crate::{
    cty::{Block, Value, msgpack, testing},
    pulumi::testing::properties,
    translate::{Object, to_terraform_lenient},
};

fn firewall() -> Arc<Block> {
    testing::block(json!({
        "arn computed": "string",
        "display_name": "string",
        "token write_only": "string",
        "tags": ["map", "string"],
        "anything": "dynamic",
        "logging list one": {"log_level": "string", "path": "string", "serial computed": "number"},
        "stage list": {"name": "string", "literal": "string"},
        "rule set": {
            "name": "string",
            "port": "number",
            "literal": "string",
            "serial computed": "number",
            "target set": {"name": "string", "literal": "string"},
        },
    }))
}

fn value(json: Json) -> Value {
    to_terraform_lenient(&properties(json), &Object::of(&firewall()))
}

fn ignored(paths: &str) -> Ignored {
    Ignored::new(&paths.split(' ').map(String::from).collect::<Vec<_>>(), &Object::of(&firewall()))
}

/// Returns the paths that are warned of.
#[track_caller]
fn check(paths: &str, [inputs, prior, config, expected]: [Json; 4]) -> Vec<String> {
    let prior = value(prior).with_sorted_sets();
    let (config, warnings) = ignored(paths).apply(value(config), &value(inputs), &prior);
    msgpack::encode(&config, &firewall().ty).unwrap();
    assert_eq!(config, value(expected));
    warnings.iter().map(|warning| warning.split('`').nth(1).unwrap().into()).collect()
}

#[track_caller]
fn check_drift(paths: &str, config: Json, prior: Json, expected: Json) {
    assert!(check(paths, [config.clone(), prior, config, expected]).is_empty());
}

#[test]
fn nested_paths_and_map_keys_take_the_drifted_value() {
    check_drift(
        r#"displayName logging.logLevel tags["a.b"] tags.gone tags.come stages[1].literal nowhere["#,
        json!({"displayName": "a", "logging": {"logLevel": "a", "path": "a"}, "tags": {"a.b": "a", "gone": "a", "c": "a"},
            "stages": [{"literal": "a"}, {"literal": "a"}]}),
        json!({"displayName": "b", "logging": {"logLevel": "b", "path": "b"}, "tags": {"a.b": "b", "come": "", "c": "b"},
            "stages": [{"literal": "b"}, {"literal": "b"}]}),
        json!({"displayName": "b", "logging": {"logLevel": "b", "path": "a"}, "tags": {"a.b": "b", "come": "", "c": "a"},
            "stages": [{"literal": "a"}, {"literal": "b"}]}),
    );
    check_drift(
        "tags.a",
        json!({}),
        json!({"tags": {"a": "1", "b": "2"}}),
        json!({"tags": {"a": "1"}}),
    );
    check_drift("tags.a", json!({}), json!({"tags": {"b": "2"}}), json!({}));
}

#[test]
fn a_block_that_comes_or_goes_is_no_change_to_its_members() {
    let logging = json!({"logging": {"logLevel": "a"}});
    check_drift("logging.logLevel", logging.clone(), json!({}), logging.clone());
    check_drift("logging.logLevel", json!({}), logging, json!({}));
}

#[test]
fn config_never_gains_computed_members_or_loses_write_only_ones() {
    check_drift(
        "*",
        json!({"token": "t", "displayName": "a", "rules": [{"port": 1}]}),
        json!({"arn": "x", "logging": {"path": "p", "serial": 1}, "rules": [{"port": 2, "serial": 2}]}),
        json!({"token": "t", "logging": {"path": "p"}, "rules": [{"port": 2}]}),
    );
}

#[test]
fn a_dynamic_value_gets_the_type_of_its_new_parts() {
    check_drift(
        "anything.spec.replicas",
        json!({"anything": {"spec": {"replicas": "one", "image": "b"}}}),
        json!({"anything": {"spec": {"replicas": 3, "image": "a"}}}),
        json!({"anything": {"spec": {"replicas": 3, "image": "b"}}}),
    );
}

#[test]
fn covers_only_what_is_ignored_whole() {
    let ignored = ignored("tags.* logging.path display_name");
    assert_eq!(
        ["tags", "logging", "displayName"].map(|name| ignored.covers(name)),
        [true, false, false]
    );
    assert!(self::ignored("nowhere").is_empty());
}

/// Rules from words such as `a1x`: the name, the port and the literal.
fn rules(words: &str) -> Json {
    let rule = |word: &str| json!({"name": word[..1], "port": word[1..2], "literal": word[2..]});
    json!({"rules": words.split(' ').map(rule).collect::<Vec<_>>()})
}

#[test]
fn each_element_of_a_set_keeps_its_own_value() {
    // The old inputs have x and y, which the engine copies by position. They have drifted to X and Y.
    for (config, expected, warned) in [
        ("b2x a1y", "b2Y a1X", None),
        ("b2x", "b2Y", None),
        ("a1x b2y c3z", "a1X b2Y c3z", None),
        ("a1x b5y", "a1X b5Y", None),
        ("b5x a6y", "b5Y a6X", None),
        ("b2x a1y b2x", "b2Y a1X b2Y", None),
        ("c3x a1y b2z", "c3x a1X b2Y", Some("rules[0]")),
        ("b2x c3y", "b2Y c3y", Some("rules[1]")),
        ("a1x c3y", "a1X c3Y", Some("rules[1]")),
    ] {
        let warnings =
            check("rules[*].literal", ["a1x b2y", "a1X b2Y", config, expected].map(rules));
        assert_eq!(warnings, Vec::from_iter(warned), "{config}");
    }
}

#[test]
fn a_value_that_all_elements_share_makes_no_edit_of_a_new_one() {
    let warnings =
        check("rules[*].literal", ["a1x b1y", "a1X b1Y", "b1x c1y", "b1Y c1y"].map(rules));
    assert_eq!(warnings, ["rules[1]"]);
}

#[test]
fn an_index_means_the_element_that_the_program_has_there() {
    check("rules[0].literal", ["a1x b2y", "a1X b2Y", "b2x a1z", "b2Y a1z"].map(rules));
}

#[test]
fn sets_in_sets_keep_their_values_too() {
    let rule = |name, targets: [&str; 2]| json!({"name": name, "targets": targets.map(|word| json!({"name": word[..1], "literal": word[1..]}))});
    let olds = json!({"rules": [rule("a", ["p1", "q2"]), rule("b", ["p3", "q4"])]});
    let config = json!({"rules": [rule("b", ["q1", "p2"]), rule("a", ["p3", "q4"])]});
    assert!(
        check("rules[*].targets[*].literal", [olds.clone(), olds.clone(), config, olds]).is_empty()
    );
}

#[test]
fn a_legacy_plan_is_overruled() {
    let prior = value(json!({"arn": "x", "displayName": "A", "rules": rules("a1X b2Y")["rules"]}));
    let planned =
        value(json!({"arn": "?", "displayName": "a", "rules": rules("b2y c3z a1x")["rules"]}));
    assert_eq!(
        ignored("arn displayName rules[*].literal").reapply(planned, &prior),
        value(json!({"arn": "x", "displayName": "A", "rules": rules("a1X b2Y c3z")["rules"]}))
    );
}
