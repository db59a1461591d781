mod random_edits;

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::*;
use crate::{
    cty::{Block, Step, testing},
    pulumi::testing::{properties, secret},
    translate::{arrange, to_pulumi},
};

fn firewall() -> Arc<Block> {
    testing::block(json!({
        "id optional computed": "string",
        "name": "string",
        "zones": ["set", "string"],
        "steps": ["list", "string"],
        "tags": ["map", "string"],
        "tags_all optional computed": ["map", "string"],
        "anything": "dynamic",
        "logging list one": {"level optional computed": "string", "path": "string"},
        "stage list": {"name": "string", "serial computed": "number"},
        "rule set": {
            "port": "number",
            "note": "string",
            "role optional computed": "string",
            "serial computed": "number",
            "hosts": ["set", "string"],
        },
    }))
}

/// A change from one program to another. Unless told otherwise, the provider has and plans just
/// what is written, and the outputs are in the order of the old inputs.
struct Case {
    olds: Properties,
    news: Properties,
    outputs: Option<Properties>,
    prior: Value,
    planned: Value,
    ignored: Vec<String>,
    replace_paths: Vec<Path>,
    legacy: bool,
}

fn edit(olds: Json, news: Json) -> Case {
    let [olds, news] = [olds, news].map(properties);
    let [prior, planned] = [&olds, &news].map(state);
    let (ignored, replace_paths) = Default::default();
    Case { olds, news, outputs: None, prior, planned, ignored, replace_paths, legacy: false }
}

fn state(properties: &Properties) -> Value {
    to_terraform_lenient(properties, &Object::of(&firewall())).with_sorted_sets()
}

impl Case {
    fn states(self, prior: Json, planned: Json) -> Self {
        Self { prior: state(&properties(prior)), planned: state(&properties(planned)), ..self }
    }

    fn outputs(self, outputs: Json) -> Self {
        Self { outputs: Some(properties(outputs)), ..self }
    }

    fn legacy(self) -> Self {
        Self { legacy: true, ..self }
    }

    fn replacing(self, replace_paths: &[&[Step]]) -> Self {
        Self { replace_paths: replace_paths.iter().map(|path| path.to_vec()).collect(), ..self }
    }

    fn explain(&self) -> Explanation {
        let object = Object::of(&firewall());
        let mut arranged = self.prior.clone();
        arrange(&mut arranged, &to_terraform_lenient(&self.olds, &object));
        explain(&Change {
            object: &object,
            old_inputs: &self.olds,
            old_outputs: &self.outputs.clone().unwrap_or_else(|| to_pulumi(&arranged, &object)),
            news: &self.news,
            ignored: &Ignored::new(&self.ignored, &object),
            prior: &self.prior,
            planned: &self.planned,
            replace_paths: &self.replace_paths,
            legacy: self.legacy,
        })
    }

    fn lines(&self) -> String {
        lines(&self.explain())
    }
}

/// `!` marks an entry that replaces, `<` a removal or an edit whose old side is in the old inputs,
/// and `?` an unexplained property.
fn lines(explanation: &Explanation) -> String {
    let entries = explanation.entries.iter().map(|(path, entry)| {
        let kind = match entry.kind {
            Kind::Add => "+",
            Kind::Delete => "-",
            Kind::Update => "~",
        };
        let side = if entry.input_diff && entry.kind != Kind::Add { "<" } else { "" };
        format!("{kind}{side}{path}{}", if entry.replaces { "!" } else { "" })
    });
    entries.chain(explanation.unexplained.iter().map(|name| format!("?{name}"))).join(" ")
}

/// Each letter is an element.
fn letters(property: &str, old: &str, new: &str) -> Case {
    let [old, new] = [old, new].map(|text| json!({property: text.chars().collect::<Vec<_>>()}));
    edit(old, new)
}

#[test]
fn a_set_has_one_line_per_element_that_comes_or_goes() {
    for (old, new, expected) in [
        ("bc", "abc", "+zones[0]"),
        ("abc", "ac", "-zones[1]"),
        ("abc", "cab", ""),
        ("ab", "abab", ""),
        ("ab", "aazbz", "+zones[2]"),
        ("aab", "b", "-zones[0]"),
        ("ab", "az", "~zones[1]"),
        ("ab", "za", "+zones[0] -zones[1]"),
        ("ab", "", "-zones[0] -zones[1]"),
        ("", "a", "+zones[0]"),
        ("ab", "a?b", "+zones[1]"),
        ("ab", "?b", "~zones[0]"),
    ] {
        assert_eq!(letters("zones", old, new).lines(), expected, "{old} to {new}");
    }
}

#[test]
fn a_removal_avoids_an_addition_by_its_other_old_index() {
    let case = letters("zones", "ba", "az").outputs(json!({"zones": ["a", "b"]}));
    assert_eq!(case.lines(), "-<zones[0] +zones[1]");
}

#[test]
fn a_list_has_one_line_per_insertion_removal_or_edit() {
    for (old, new, expected) in [
        ("abc", "zabc", "+steps[0]"),
        ("abc", "ac", "-steps[1]"),
        ("abc", "azc", "~steps[1]"),
        ("abc", "cab", "+steps[0] -steps[2]"),
        ("aaa", "aaaa", "+steps[3]"),
        ("abkxy", "pqkab", "~steps[0] ~steps[1] ~steps[3] ~steps[4]"),
        ("xaay", "pqaz", "~steps[0] ~steps[1] ~steps[3]"),
    ] {
        assert_eq!(letters("steps", old, new).lines(), expected, "{old} to {new}");
    }
}

#[test]
fn computed_members_that_stay_at_their_index_do_not_hide_an_insertion() {
    let case = edit(
        json!({"stages": [{"name": "a"}, {"name": "b"}]}),
        json!({"stages": [{"name": "z"}, {"name": "a"}, {"name": "b"}]}),
    );
    let case = case.states(
        json!({"stages": [{"name": "a", "serial": 1}, {"name": "b", "serial": 2}]}),
        json!({"stages": [{"name": "z", "serial": 1}, {"name": "a", "serial": 2}, {"name": "b", "serial": "?"}]}),
    );
    assert_eq!(case.lines(), "+stages[0]");
}

#[test]
fn computed_members_defaults_and_swapped_zeros_do_not_unpair() {
    let case = edit(
        json!({"rules": [{"port": 2}, {"port": 3}]}),
        json!({"rules": [{"port": 3}, {"port": 1}, {"port": 2}]}),
    );
    let case = case.legacy().states(
        json!({"id": "x", "name": "", "rules": [
            {"port": 2, "note": "", "role": "r", "serial": 1}, {"port": 3, "note": "", "role": "r", "serial": 2, "hosts": []},
        ]}),
        json!({"id": "?", "rules": [
            {"port": 1, "note": "", "role": "r", "serial": "?"}, {"port": 2, "role": "?", "serial": "?"}, {"port": 3, "serial": 0},
        ]}),
    );
    assert_eq!(case.lines(), "+rules[1]");
}

#[test]
fn an_edit_in_place_names_its_fields_down_into_inner_sets() {
    let case = edit(
        json!({"rules": [{"port": 1}, {"port": 2, "note": "n", "role": "r", "hosts": ["b"]}]}),
        json!({"rules": [{"port": 1}, {"port": 3, "role": "r", "hosts": ["a", "b"]}]}),
    );
    assert_eq!(case.lines(), "+rules[1].hosts[0] -rules[1].note ~rules[1].port");
}

#[test]
fn a_member_that_is_left_to_the_provider_again_is_a_removal() {
    let olds = json!({"rules": [{"port": 1, "role": "owner"}]});
    let case = edit(olds.clone(), json!({"rules": [{"port": 1}]}));
    assert_eq!(
        case.states(olds, json!({"rules": [{"port": 1, "role": "?"}]})).lines(),
        "-rules[0].role"
    );
}

#[test]
fn an_unknown_block_leaves_the_other_elements_alone() {
    let case = edit(json!({"rules": [{"port": 1}]}), json!({"rules": ["?", {"port": 1}]}));
    assert!(case.planned.get("rule").is_unknown());
    assert_eq!(case.lines(), "+rules[0]");
    let case =
        edit(json!({"rules": [{"port": 1}]}), json!({"rules": [{"port": "?"}, {"port": 1}]}));
    assert_eq!(case.lines(), "+rules[0]");
}

#[test]
fn respelled_elements_are_told_apart_by_the_inputs() {
    let case = letters("zones", "YZ", "ZYA");
    let case =
        case.legacy().states(json!({"zones": ["y", "z"]}), json!({"zones": ["a", "y", "z"]}));
    assert_eq!(case.lines(), "+zones[2]");
}

#[test]
fn drift_is_drawn_against_the_outputs() {
    let written = json!({"name": "a", "zones": ["a"], "logging": {}});
    let case = edit(written.clone(), written).states(
        json!({"name": "b", "zones": ["a", "x"], "steps": ["s"], "logging": {"level": "debug"}}),
        json!({"name": "a", "zones": ["a"], "logging": {"level": "info"}}),
    );
    assert_eq!(case.lines(), "+logging.level ~name -steps -zones[1] ?logging");
}

#[test]
fn an_empty_value_in_a_map_comes_and_goes_even_in_a_legacy_plan() {
    let tags =
        |old: Json, new: Json| edit(json!({"tags": old}), json!({"tags": new})).legacy().lines();
    assert_eq!(tags(json!({"x": "a"}), json!({"x": "a", "y": ""})), "+tags.y");
    assert_eq!(tags(json!({"x": ""}), json!({})), "-tags.x");
    assert_eq!(tags(json!({"x": "a"}), json!({"x": ""})), "~tags.x");
    assert_eq!(tags(json!(null), json!({"x": ""})), "+tags");
    assert_eq!(tags(json!({"x": ""}), json!(null)), "-tags");
}

#[test]
fn a_map_is_one_entry_where_its_keys_cannot_or_must_not_be_named() {
    let tags = |new: Json| edit(json!({"tags": {"a": "1"}}), json!({"tags": new})).lines();
    assert_eq!(tags(json!({"a": "1", "k.x[\"": "", "": ""})), r#"+tags[""] +tags["k.x[\""]"#);
    assert_eq!(tags(json!({"a": "1", "k.\\": ""})), "~<tags");
    assert_eq!(tags(json!({"a": "1", "e\u{301}": ""})), "~<tags");
    assert_eq!(tags(secret(json!({"a": "1", "hunter2": ""}))), "~<tags");
    assert_eq!(tags(json!({"a": secret(json!("2"))})), "~tags.a");
    let dynamic = |inner: Json| json!({"anything": secret(json!([inner]))});
    assert_eq!(edit(dynamic(json!({})), dynamic(json!({"hunter2": 1}))).lines(), "~anything[0]");
}

#[test]
fn a_computed_property_shows_unless_it_only_repeats_an_edit() {
    let case = |default_tag: &str| {
        edit(json!({"tags": {"a": "1"}}), json!({"tags": {"a": "2"}})).states(
            json!({"id": "x", "tags": {"a": "1"}, "tagsAll": {"a": "1", "d": "old"}}),
            json!({"id": "?", "tags": {"a": "2"}, "tagsAll": {"a": "2", "d": default_tag}}),
        )
    };
    assert_eq!(case("old").lines(), "~tags.a");
    assert_eq!(case("new").lines(), "~tags.a +tagsAll ?tagsAll");
    let only_unknown =
        edit(json!({}), json!({})).states(json!({"tagsAll": {}}), json!({"tagsAll": "?"}));
    assert_eq!(only_unknown.lines(), "+tagsAll ?tagsAll");
}

#[test]
fn members_that_only_the_provider_changes_are_named_inside_their_elements() {
    let rules = |ports: [u8; 2]| json!({"rules": ports.map(|port| json!({"port": port}))});
    let state =
        |serial: Json| json!({"rules": [{"port": 1, "serial": serial}, {"port": 2, "serial": 8}]});
    let case = edit(rules([1, 2]), rules([2, 1])).states(state(json!(7)), state(json!("?")));
    assert_eq!(case.lines(), "+rules[1].serial ?rules");
}

#[test]
fn a_replacement_marks_the_entries_nearest_to_its_reasons() {
    let id: &[Step] = &["id".into()];
    let case = || {
        edit(
            json!({"name": "a", "zones": ["a"], "stages": [{"name": "a"}], "logging": {"path": "a"}}),
            json!({"name": "b", "zones": ["a", "b"], "stages": [{"name": "z"}, {"name": "a"}], "logging": {"path": "b"}}),
        )
    };
    let replacing = |path: &[Step]| case().replacing(&[id, path]).lines();
    assert_eq!(replacing(&["zones".into()]), "~logging.path ~name +stages[0] +zones[1]!");
    assert_eq!(
        replacing(&["stage".into(), 1.into(), "name".into()]),
        "~logging.path ~name +stages[0]! +zones[1]"
    );
    assert_eq!(
        replacing(&["logging".into(), 0.into(), "path".into()]),
        "~logging.path! ~name +stages[0] +zones[1]"
    );
    assert_eq!(
        replacing(&["tags_all".into()]),
        "~logging.path ~name +stages[0] +tagsAll! +zones[1] ?tagsAll"
    );
    assert_eq!(replacing(id), "+id! ~logging.path ~name +stages[0] +zones[1] ?id");
}

#[test]
fn ignored_values_that_the_engine_has_swapped_do_not_mislead() {
    let olds = json!({"rules": [{"port": 1, "note": "one"}, {"port": 2, "note": "two"}]});
    let news =
        json!({"rules": [{"port": 2, "note": "one"}, {"port": 1, "note": "two", "role": "r"}]});
    let planned =
        json!({"rules": [{"port": 2, "note": "two"}, {"port": 1, "note": "one", "role": "r"}]});
    let case = Case { ignored: vec!["rules[*].note".into()], ..edit(olds.clone(), news) };
    assert_eq!(case.states(olds, planned).lines(), "-rules[0] +rules[1]");
}

#[test]
fn inputs_alone_are_compared_as_sets_too() {
    let compare = |olds, news| {
        lines(&compare_inputs(&Object::of(&firewall()), &properties(olds), &properties(news)))
    };
    assert_eq!(
        compare(json!({"zones": ["a", "b"]}), json!({"zones": ["b", "a"], "rules": []})),
        ""
    );
    assert_eq!(
        compare(
            json!({"name": "a", "zones": ["a", "b"], "rules": [{"port": 1}]}),
            json!({"name": "?", "zones": ["b"], "rules": ["?", {"port": 1}]}),
        ),
        "~<name +rules[0] -<zones[0]"
    );
}

#[test]
fn one_edit_among_ten_thousand_elements_is_one_line() {
    let rules = |ports: &mut dyn Iterator<Item = i32>, serial: fn(i32) -> Json| json!({"rules": ports.map(|port| json!({"port": port, "serial": serial(port)})).collect::<Vec<_>>()});
    let case = edit(
        rules(&mut (1..10_000), |_| json!(null)),
        rules(&mut (1..=10_000).rev(), |_| json!(null)),
    );
    let case = case.states(
        rules(&mut (1..10_000), |port| json!(port)),
        rules(&mut (1..=10_000), |_| json!("?")),
    );
    assert_eq!(case.lines(), "+rules[0]");
}
