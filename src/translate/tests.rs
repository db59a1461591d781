//! Values, marks and paths on their way from Pulumi to Terraform and back.

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::{
    cty::{Block, Path, Step, Value, msgpack, testing},
    pulumi::{
        Properties, Property, SIGNATURE_KEY, Segment,
        testing::{properties, secret},
    },
};

/// One schema as both sides see it.
struct Fixture {
    block: Arc<Block>,
    object: Arc<Object>,
}

impl Fixture {
    fn new(schema: Json) -> Self {
        let block = testing::block(schema);
        Self { object: Object::of(&block), block }
    }

    fn value(&self, json: Json) -> Value {
        testing::value(&self.block.ty, json)
    }

    #[track_caller]
    fn sends(&self, inputs: Json, config: Json) {
        assert_eq!(to_terraform(&properties(inputs), &self.object), Ok(self.value(config)));
    }

    #[track_caller]
    fn shows(&self, state: Json, outputs: Json) {
        assert_eq!(to_pulumi(&self.value(state), &self.object), properties(outputs));
    }

    #[track_caller]
    fn equates(&self, pulumi: Json, terraform: Json) {
        self.sends(pulumi.clone(), terraform.clone());
        self.shows(terraform, pulumi);
    }

    #[track_caller]
    fn misfits(&self, inputs: Json) -> Vec<String> {
        let misfits = to_terraform(&properties(inputs), &self.object).unwrap_err();
        misfits.iter().map(Misfit::to_string).collect()
    }

    fn losses(&self, state: Json) -> Vec<String> {
        let losses = losses(&self.value(state), &self.object);
        losses.iter().map(|(path, loss)| format!("{path} {loss:?}")).collect()
    }

    fn carried(&self, from: Json, to: Json) -> Properties {
        let mut to = properties(to);
        carry_secrets(&mut to, &properties(from), &self.object);
        to
    }

    fn refreshed(&self, inputs: Json, before: Json, after: Json) -> Properties {
        let mut inputs = properties(inputs);
        refresh_inputs(&mut inputs, &self.value(before), &self.value(after), &self.object);
        inputs
    }
}

fn rule() -> Json {
    json!({"rule_key": "string", "value": "string", "uid computed": "string"})
}

fn hidden(text: &str) -> Json {
    secret(text.into())
}

mod values {
    use super::*;

    #[test]
    fn five_kinds_of_nothing_stay_apart() {
        let it = Fixture::new(json!({
            "text": "string", "items": ["list", "string"], "tags": ["map", "string"],
            "login single attribute": rule(), "rules list attribute": rule(),
            "grants set attribute": rule(),
        }));
        let cases = json!([
            {}, {"text": ""}, {"items": []}, {"items": [""]}, {"items": [null]}, {"tags": {}},
            {"tags": {"": ""}}, {"tags": {"x": null}}, {"login": {}}, {"rules": []},
            {"rules": [{}]}, {"rules": [null]}, {"grants": []}, {"grants": [{}]},
        ]);
        for case in cases.as_array().unwrap() {
            it.equates(case.clone(), case.clone());
        }
        it.sends(json!({"text": null, "login": null, "rules": null}), json!({}));
    }

    #[test]
    fn a_dynamic_value_keeps_its_keys_and_is_typed_as_a_literal() {
        let it = Fixture::new(json!({"any": "dynamic"}));
        let nothing = json!(["object", {}]);
        for (value, ty) in [
            (json!(""), json!("string")),
            (json!([]), json!(["tuple", []])),
            (json!({}), nothing.clone()),
            (json!([{}]), json!(["tuple", [nothing]])),
            (json!([1, "1", false]), json!(["tuple", ["number", "string", "bool"]])),
            (json!({"snake_case": null}), json!(["object", {"snake_case": "dynamic"}])),
        ] {
            it.equates(json!({"any": value}), json!({"any": {"value": value, "type": ty}}));
        }
    }

    #[test]
    fn absent_blocks_are_empty_at_every_depth() {
        let inner = json!({"items list": {}});
        let it = Fixture::new(json!({
            "group group": inner, "rules list": inner, "single single": inner, "zone map": inner,
        }));
        it.sends(json!({}), json!({"group": {"items": []}, "rules": [], "zone": {}}));
        it.sends(
            json!({"rules": [{}], "single": {}, "zone": null}),
            json!({
                "group": {"items": []}, "rules": [{"items": []}], "single": {"items": []}, "zone": {},
            }),
        );
    }

    #[test]
    fn a_one_item_block_is_its_item() {
        for nesting in ["list", "set"] {
            let it = Fixture::new(json!({format!("log_rule {nesting} one"): rule()}));
            it.equates(json!({}), json!({"log_rule": []}));
            it.equates(json!({"logRule": {}}), json!({"log_rule": [{}]}));
            it.equates(
                json!({"logRule": {"ruleKey": ""}}),
                json!({"log_rule": [{"rule_key": ""}]}),
            );
            it.equates(json!({"logRule": "?"}), json!({"log_rule": "?"}));
            assert_eq!(
                it.misfits(json!({"logRule": [{}]})),
                ["`logRule` must be an object, but is an array"]
            );

            let two = json!({"log_rule": [{"value": "a"}, {"value": "b"}]});
            it.shows(two.clone(), json!({"logRule": {"value": "a"}}));
            assert_eq!(it.losses(two), ["logRule ExtraItems"]);
        }
    }

    #[test]
    fn members_are_renamed_and_map_keys_are_not() {
        let it = Fixture::new(json!({"by_zone": ["map", ["object", {"rule_key": "string"}]]}));
        it.equates(
            json!({"byZone": {"eu_west": {"ruleKey": "a"}, "__x": {}}}),
            json!({"by_zone": {"eu_west": {"rule_key": "a"}, "__x": {}}}),
        );
    }

    #[test]
    fn an_unknown_stays_where_it_is_unless_it_is_a_whole_block() {
        let it = Fixture::new(json!({
            "labels": ["set", "string"], "rules list": rule(), "items list attribute": rule(),
        }));
        let partly = json!({"labels": ["?", "?"], "rules": [{"value": "?"}], "items": [{}, "?"]});
        it.equates(partly.clone(), partly);
        it.sends(json!({"rules": [{}, "?"]}), json!({"rules": "?"}));
        it.sends(json!({"rules": [hidden("?")]}), json!({"rules": "?"}));
        it.shows(json!("?"), json!({"labels": "?", "rules": "?", "items": "?"}));
    }

    #[test]
    fn scalars_convert_as_in_terraform() {
        let it = Fixture::new(json!({"text": "string", "size": "number", "flag": "bool"}));
        let cases = json!([
            ["text", 1.5, "1.5"],
            ["text", 1e21, "1000000000000000000000"],
            ["text", true, "true"],
            ["text", "e\u{301}", "\u{e9}"],
            ["size", "1e3", 1000],
            ["size", "", null],
            ["flag", "1", true],
            ["flag", "false", false],
        ]);
        for case in cases.as_array().unwrap() {
            let name = case[0].as_str().unwrap();
            it.sends(json!({name: case[1]}), json!({name: case[2]}));
        }
    }

    #[test]
    fn a_big_number_is_exact_for_the_provider_and_nearest_for_the_program() {
        let it = Fixture::new(json!({"rule list": {"size": "number"}}));
        let state = |size: &str| json!({"rule": [{}, {"size": size.parse::<Json>().unwrap()}]});
        let inputs = |size: Json| json!({"rules": [{}, {"size": size}]});
        for (exact, nearest) in [
            ("9007199254740993", 9007199254740992.0),
            ("0.10000000000000000000001", 0.1),
            ("1e400", f64::MAX),
        ] {
            it.sends(inputs(exact.into()), state(exact));
            it.shows(state(exact), inputs(nearest.into()));
            assert_eq!(it.losses(state(exact)), ["rules[1].size Precision"]);
        }
        for held in ["9007199254740992", "0.1", "-1e300"] {
            it.equates(inputs(held.parse().unwrap()), state(held));
            assert_eq!(it.losses(state(held)), [""; 0]);
        }
    }

    #[test]
    fn an_edit_to_the_outputs_keeps_the_exact_values_beside_it() {
        let it = Fixture::new(json!({"rules set": {"key": "string", "size": "number"}}));
        let rules = |size: u64, other: u64| {
            it.value(json!({"rules": [{"key": "a", "size": size}, {"key": "b", "size": other}]}))
        };
        let mut edited = rules(1 << 53, 2);
        keep_exact(&mut edited, &rules((1 << 53) + 1, 1));
        assert_eq!(edited, rules((1 << 53) + 1, 2));
    }

    #[test]
    fn a_dynamic_value_takes_its_prior_type_only_if_unedited() {
        let it = Fixture::new(json!({"any": "dynamic"}));
        let prior = it.value(json!({"any": {"value": ["a"], "type": ["list", "string"]}}));
        for (item, is_prior) in [("a", true), ("b", false)] {
            let written = to_terraform(&properties(json!({"any": [item]})), &it.object).unwrap();
            let mut config = written.clone();
            adopt_dynamic_types(&mut config, &prior);
            assert_eq!(&config, if is_prior { &prior } else { &written });
        }
    }
}

mod misfits {
    use super::*;

    #[test]
    fn a_misspelt_property_is_named_with_the_nearest_settable_one() {
        let it = Fixture::new(json!({"ingress_rule list": rule()}));
        let nested = json!([{}, {"rulekey": "a", "uids": "b", "gone": null, "__defaults": []}]);
        assert_eq!(
            it.misfits(json!({"ingressRules": nested, "ingress_rule": [], "colour": 1})),
            [
                "`ingressRules[1].rulekey` is not a known property; did you mean `ruleKey`?",
                "`ingressRules[1].uids` is not a known property; remove it",
                "`colour` is not a known property; remove it",
                "`ingress_rule` is not a known property; did you mean `ingressRules`?",
            ]
        );
    }

    #[test]
    fn every_wrong_type_is_named_and_no_value_is_quoted() {
        let it = Fixture::new(json!({
            "anys": ["list", "dynamic"], "body": "string", "flag": "bool",
            "pair": ["tuple", ["string", "number"]], "ports": ["set", "number"],
            "rules list": rule(), "tags": ["map", "string"], "zones": ["list", "string"],
        }));
        let inputs = json!({
            "anys": [1, "a"], "body": {SIGNATURE_KEY: "asset", "text": "x"}, "flag": 1,
            "pair": ["a"], "ports": [1, hidden("hunter2")], "rules": [null],
            "tags": {"a.b": []}, "zones": "a",
        });
        assert_eq!(
            it.misfits(inputs),
            [
                "`anys` must hold values of one type, but holds several",
                "`body` must be a string, but is an asset or archive",
                "`flag` must be a boolean, but is a number",
                "`pair` must have 2 items, but has 1",
                "`ports[1]` must be a number, but is a string",
                "`rules` holds a null; leave it out, or write `{}` for an empty object",
                "`tags[\"a.b\"]` must be a string, but is an array",
                "`zones` must be an array, but is a string",
            ]
        );
    }

    #[test]
    fn the_keys_of_a_secret_map_are_not_shown() {
        let it = Fixture::new(json!({"any": "dynamic", "tags": ["map", "string"]}));
        let map = secret(json!({"hunter2": {SIGNATURE_KEY: "asset"}}));
        let misfits = it.misfits(json!({"any": {"open": map}, "tags": map}));
        let paths = Vec::from_iter(misfits.iter().map(|it| it.split(' ').next().unwrap()));
        assert_eq!(paths, ["`any.open[*]`", "`tags[*]`"]);
    }

    #[test]
    fn what_another_release_stored_is_fitted_or_left_out() {
        let it = Fixture::new(json!({
            "narrowed list one": rule(), "wideneds list": rule(), "size": "number", "rules set": {},
        }));
        let stored = json!({
            "narrowed": [{"value": "a"}, {}], "wideneds": {"value": "b"}, "size": "big",
            "rules": "none", "dropped": 1,
        });
        let fitted =
            json!({"narrowed": [{"value": "a"}], "wideneds": [{"value": "b"}], "rules": []});
        assert_eq!(to_terraform_lenient(&properties(stored), &it.object), it.value(fitted));
    }
}

mod marks {
    use super::*;

    #[test]
    fn the_schema_marks_known_values_at_any_depth() {
        let login = json!({"user": "string", "pass_word sensitive": "string"});
        let it = Fixture::new(json!({
            "login list one": login, "logins set": login, "zone map attribute": login,
            "key write_only": "string", "later sensitive": "string",
            "tags sensitive": ["map", "string"],
        }));
        let outputs = |mark: fn(Json) -> Json| {
            let login = json!({"user": "u", "passWord": mark(json!(""))});
            properties(json!({
                "login": login, "logins": [{}, login], "zone": {"a": login},
                "key": mark(json!("k")), "later": "?", "tags": mark(json!({"a": "b"})),
            }))
        };
        let mut marked = outputs(|plain| plain);
        mark_sensitive(&mut marked, &it.object);
        assert_eq!(marked, outputs(secret));
    }

    #[test]
    fn a_secret_marks_its_place_whatever_stands_there_now() {
        let it = Fixture::new(json!({
            "text": "string", "items": ["list", "string"], "tags": ["map", "string"],
            "login list one": rule(),
        }));
        let from = json!({
            "text": hidden("A"), "items": ["a", hidden("B")], "login": {"value": hidden("C")},
            "tags": {"open": "a", "e\u{301}": hidden("D"), "gone": hidden("E")},
        });
        let outputs = |mark: fn(&str) -> Json| {
            json!({
                "text": mark("a"), "items": ["a", mark("b")],
                "login": {"value": mark("c"), "uid": "1"}, "tags": {"open": "a", "\u{e9}": mark("d")},
            })
        };
        assert_eq!(it.carried(from, outputs(|text| text.into())), properties(outputs(hidden)));
    }

    #[test]
    fn a_secret_follows_its_set_element() {
        let it = Fixture::new(json!({"rules set": rule(), "labels": ["set", "string"]}));
        let from = json!({
            "rules": [{"ruleKey": "a", "value": hidden("X")}, {"ruleKey": "b", "value": "x"}],
            "labels": [hidden("Z"), "y"],
        });
        // The provider has sorted the sets, put the secrets in lower case and computed a member.
        let outputs = |mark: fn(&str) -> Json| {
            let b = json!({"ruleKey": "b", "value": "x", "uid": "1"});
            let a = json!({"ruleKey": "a", "value": mark("x"), "uid": "2"});
            json!({"rules": [b, a], "labels": ["y", mark("z")]})
        };
        assert_eq!(it.carried(from, outputs(|text| text.into())), properties(outputs(hidden)));
    }

    #[test]
    fn a_secret_follows_its_element_in_a_list_that_grew_or_was_sorted() {
        let it = Fixture::new(json!({"items": ["list", "string"]}));
        let carried = |to| it.carried(json!({"items": [hidden("z"), "a"]}), json!({"items": to}));
        for to in [json!(["a", "z"]), json!(["a", "b", "z"])] {
            let items = &carried(to)["items"];
            assert!(items.items().last().unwrap().is_secret(), "{items:?}");
        }
    }
}

mod inputs {
    use super::*;
    use crate::translate::inputs::settable_object;

    #[test]
    fn the_settable_object_drops_what_is_computed_or_an_optional_zero() {
        let it = Fixture::new(json!({
            "arn computed": "string", "name required": "string", "flag": "bool",
            "tags": ["map", "string"], "login list one": rule(), "rules set": rule(),
        }));
        let state = json!({
            "arn": "a", "name": "", "flag": false, "tags": {"x": ""},
            "login": [{"value": "", "uid": "1"}], "rules": [{"value": "v", "uid": "2"}],
        });
        assert_eq!(
            to_pulumi(&settable_object(&it.value(state), &it.object), &it.object),
            properties(
                json!({"name": "", "tags": {"x": ""}, "login": {}, "rules": [{"value": "v"}]})
            )
        );
    }

    #[test]
    fn a_refresh_changes_only_what_was_written_and_has_drifted() {
        let it = Fixture::new(json!({
            "size": "number", "text": "string", "gone": "string", "unwritten": "string",
            "zones": ["list", "string"], "login list one": rule(),
        }));
        let inputs = json!({
            "size": "1", "text": "a", "gone": "a", "zones": [], "login": {"value": "a"},
        });
        let before =
            json!({"size": 1, "text": "a", "gone": "a", "zones": [], "login": [{"value": "a"}]});
        let after =
            json!({"size": 1, "text": "", "unwritten": "b", "login": [{"value": "b", "uid": "1"}]});
        assert_eq!(
            it.refreshed(inputs, before, after),
            properties(json!({"size": "1", "text": "", "zones": [], "login": {"value": "b"}}))
        );
    }

    #[test]
    fn a_refresh_sees_empty_tags_come_and_go() {
        let it = Fixture::new(json!({"tags": ["map", "string"]}));
        let inputs = json!({"tags": {"kept": "", "removed": "", "emptied": "a", "e\u{301}": "a"}});
        let before =
            json!({"kept": "", "removed": "", "emptied": "a", "\u{e9}": "a", "default": "d"});
        let after = json!({"kept": "", "added": "", "emptied": "", "\u{e9}": "b", "default": "d"});
        assert_eq!(
            it.refreshed(inputs, json!({"tags": before}), json!({"tags": after})),
            properties(json!({"tags": {"kept": "", "added": "", "emptied": "", "e\u{301}": "b"}}))
        );
    }

    #[test]
    fn a_refresh_leaves_the_elements_that_did_not_drift_as_written() {
        let it = Fixture::new(json!({"rules set": rule()}));
        let stored = |key| json!({"rule_key": key, "value": "default", "uid": key});
        let kept = json!({"ruleKey": hidden("a")});
        assert_eq!(
            it.refreshed(
                json!({"rules": [kept, {"ruleKey": "b"}]}),
                json!({"rules": [stored("a"), stored("b")]}),
                json!({"rules": [stored("a"), stored("c")]}),
            ),
            properties(json!({"rules": [kept, {"ruleKey": "c", "value": "default"}]}))
        );
    }

    #[test]
    fn a_set_is_arranged_as_written_with_newcomers_in_the_gaps_and_then_last() {
        let it = Fixture::new(json!({"labels": ["set", "string"]}));
        let mut actual = it.value(json!({"labels": ["a", "c", "x", "y"]}));
        arrange(&mut actual, &it.value(json!({"labels": ["c", "b", "a"]})));
        let expected = json!({"labels": ["c", "x", "a", "y"]});
        assert_eq!(to_pulumi(&actual, &it.object), properties(expected));
    }
}

mod config {
    use super::*;

    fn settings() -> Fixture {
        Fixture::new(json!({
            "region": "string", "retries": "number", "insecure": "bool", "any": "dynamic",
            "zones": ["list", "string"], "login list one": rule(),
        }))
    }

    #[test]
    fn text_is_parsed_unless_the_setting_is_text() {
        let it = settings();
        let decoded = |config| {
            let mut config = properties(config);
            decode_config(&mut config, &it.object);
            config
        };
        let written = json!({
            "region": "[1]", "retries": "9007199254740993", "insecure": "true", "any": "{broken",
            "zones": hidden(r#"["a"]"#), "login": r#"{"ruleKey": ""}"#, "version": "1",
        });
        let expected = json!({
            "region": "[1]", "retries": "9007199254740993", "insecure": true, "any": "{broken",
            "zones": secret(json!(["a"])), "login": {"ruleKey": ""}, "version": "1",
        });
        assert_eq!(decoded(written), properties(expected));
        assert_eq!(
            decoded(json!({"region": "", "retries": "", "insecure": "", "zones": "", "login": ""})),
            properties(
                json!({"region": "", "retries": 0, "insecure": false, "zones": [], "login": {}})
            )
        );
    }

    #[test]
    fn an_encoded_setting_is_secret_or_unknown_as_a_whole() {
        let mut config = properties(json!({
            "region": null, "retries": 3, "any": "a", "zones": ["a", "?"],
            "login": {"value": hidden("<x>")},
        }));
        encode_config(&mut config, &settings().object);
        let expected = json!({
            "retries": "3", "any": "\"a\"", "zones": "?",
            "login": hidden(r#"{"value":"\u003cx\u003e"}"#),
        });
        assert_eq!(config, properties(expected));
    }
}

#[test]
fn paths_are_renamed_and_skip_the_index_of_a_one_item_block() {
    let it = Fixture::new(json!({
        "log_config list one": {"rule list": rule()}, "by_zone map": rule(), "any": "dynamic",
    }));
    for (terraform, pulumi, field) in [
        ("log_config", "logConfig", Some("logConfig")),
        ("log_config/0/rule/1/rule_key", "logConfig.rules[1].ruleKey", Some("ruleKey")),
        ("by_zone/eu_west.1/rule_key", r#"byZone["eu_west.1"].ruleKey"#, Some("ruleKey")),
        ("any/snake_case/0", "any.snake_case[0]", None),
        ("not_there/0", "not_there[0]", None),
    ] {
        let step = |step: &str| step.parse::<usize>().map_or_else(|_| step.into(), Step::from);
        let path: Path = terraform.split('/').map(step).collect();
        assert_eq!(property_path(&it.object, &path).to_string(), pulumi);
        assert_eq!(field_at(&it.object, &path).map(|field| &*field.name), field);
    }
}

mod any_schema {
    use super::*;

    /// Marks the parts of `property` for which `choices` says so.
    fn mark_some(property: &mut Property, choices: &mut impl Iterator<Item = bool>) {
        match choices.next() {
            Some(true) => property.hide(),
            _ => property.children_mut().for_each(|child| mark_some(child, choices)),
        }
    }

    fn with_secrets(mut properties: Properties, choices: Vec<bool>) -> Properties {
        let mut choices = choices.into_iter();
        properties.values_mut().for_each(|property| mark_some(property, &mut choices));
        properties
    }

    fn choices() -> impl Strategy<Value = Vec<bool>> {
        prop::collection::vec(prop::bool::weighted(0.2), 40)
    }

    fn with_sets_reversed(properties: Properties, object: &Arc<Object>) -> Properties {
        fn reverse(property: &mut Property, shape: &Shape) {
            match property.plain_mut() {
                Property::Object(entries) => {
                    entries.iter_mut().for_each(|(key, it)| reverse(it, shape.entry_named(key)))
                }
                Property::Array(items) => {
                    (0..).zip(&mut *items).for_each(|(i, it)| reverse(it, shape.element_at(i)));
                    if matches!(shape, Shape::Set(_)) {
                        items.reverse();
                    }
                }
                _ => {}
            }
        }
        let mut whole = Property::Object(properties);
        reverse(&mut whole, &Shape::Object(object.clone()));
        whole.into_object()
    }

    /// Each boolean, number and string in `value`, with its path.
    fn scalars(value: &Value, path: Path) -> Vec<(Path, &Value)> {
        let under = |step: Step, part| scalars(part, [&path[..], &[step]].concat());
        match value.untyped() {
            Value::Null | Value::Unknown => Vec::new(),
            Value::Map(members) => members.iter().flat_map(|(k, it)| under(k.into(), it)).collect(),
            Value::List(parts) | Value::Set(parts) => {
                parts.iter().enumerate().flat_map(|(i, it)| under(i.into(), it)).collect()
            }
            scalar => vec![(path, scalar)],
        }
    }

    fn two_states() -> impl Strategy<Value = (Arc<Block>, Value, Value)> {
        testing::any_block().prop_flat_map(|block| {
            let state = testing::block_value(&block, false);
            (Just(block), state.clone(), state)
        })
    }

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn a_value_comes_back_as_it_was(
            (block, value) in testing::block_and_value(true),
            choices in choices(),
        ) {
            let object = Object::of(&block);
            let outputs = to_pulumi(&value, &object);
            let mut back = to_terraform(&with_secrets(outputs.clone(), choices), &object).unwrap();
            prop_assert_eq!(to_pulumi(&back, &object), outputs);
            if block.ty.holds_dynamic() || !losses(&value, &object).is_empty() {
                keep_exact(&mut back, &value);
            }
            prop_assert_eq!(back, value);
        }

        #[test]
        fn secrets_stay_with_their_values_when_sets_are_reordered(
            (block, value) in testing::block_and_value(false),
            choices in choices(),
        ) {
            let object = Object::of(&block);
            let plain = to_pulumi(&value, &object);
            let marked = with_secrets(plain.clone(), choices);
            let mut outputs = with_sets_reversed(plain, &object);
            carry_secrets(&mut outputs, &marked, &object);
            prop_assert_eq!(outputs, with_sets_reversed(marked, &object));
        }

        #[test]
        fn sets_are_put_back_in_the_written_order((block, value) in testing::block_and_value(false)) {
            let object = Object::of(&block);
            let inputs = to_pulumi(&value, &object);
            let reversed = with_sets_reversed(inputs.clone(), &object);
            let mut actual = to_terraform(&reversed, &object).unwrap();
            arrange(&mut actual, &to_terraform(&inputs, &object).unwrap());
            prop_assert_eq!(to_pulumi(&actual, &object), inputs);
        }

        #[test]
        fn a_path_leads_to_the_same_value_on_both_sides((block, value) in testing::block_and_value(true)) {
            let object = Object::of(&block);
            let outputs = Property::Object(to_pulumi(&value, &object));
            for (path, scalar) in scalars(&value, Path::new()) {
                let segments = property_path(&object, &path).0;
                let found = segments.iter().try_fold(&outputs, |property, segment| match segment {
                    Segment::Key(key) => property.as_object()?.get(key),
                    Segment::Index(index) => property.items().get(*index),
                    Segment::Any => None,
                });
                prop_assert_eq!(found, Some(&to_property(scalar, &Shape::Dynamic)));
            }
        }

        #[test]
        fn encoded_config_means_the_same(
            (block, value) in testing::block_and_value(false),
            choices in choices(),
        ) {
            let object = Object::of(&block);
            let written = with_secrets(to_pulumi(&value, &object), choices);
            let mut config = written.clone();
            encode_config(&mut config, &object);
            for (name, setting) in &config {
                prop_assert!(setting.as_str().is_some());
                prop_assert_eq!(setting.is_secret(), written[name].holds_secret());
            }
            decode_config(&mut config, &object);
            prop_assert_eq!(to_terraform(&config, &object), to_terraform(&written, &object));
        }

        #[test]
        fn refreshed_inputs_say_nothing_that_the_new_state_denies((block, before, after) in two_states()) {
            let object = Object::of(&block);
            // As a program sees them, so that no number is rounded on the way.
            let [before, after] = [before, after]
                .map(|state| to_terraform(&to_pulumi(&state, &object), &object).unwrap());
            let written = to_pulumi(&crate::translate::inputs::settable_object(&before, &object), &object);
            let mut inputs = written.clone();
            refresh_inputs(&mut inputs, &before, &before, &object);
            prop_assert_eq!(&inputs, &written);
            refresh_inputs(&mut inputs, &before, &after, &object);
            prop_assert!(is_within(&to_terraform(&inputs, &object).unwrap(), &after), "{inputs:?}");
        }

        #[test]
        fn the_outputs_of_any_other_schema_fit_leniently(
            block in testing::any_block(),
            (other, value) in testing::block_and_value(true),
        ) {
            let (object, outputs) = (Object::of(&block), to_pulumi(&value, &Object::of(&other)));
            let fitted = to_terraform_lenient(&outputs, &object);
            prop_assert_eq!(msgpack::encode(&fitted, &block.ty).err(), None);
            if let Ok(strict) = to_terraform(&outputs, &object) {
                prop_assert_eq!(strict, fitted);
            }
        }
    }
}

#[test]
fn text_that_pulumi_reserves_is_escaped_and_comes_back() {
    let fixture =
        Fixture::new(json!({"text": "string", "tags": ["map", "string"], "any": "dynamic"}));
    let (marker, key) = (Property::UNKNOWN_TEXT, SIGNATURE_KEY);
    let state = |marker: &str, key: &str, any: Json| json!({"text": marker, "tags": {key: Property::SECRET_SIGNATURE}, "any": any});
    let dynamic = json!({"type": ["object", {key: "string"}], "value": {key: marker}});
    let terraform = state(marker, key, dynamic);
    let [marker, key] = [marker, key].map(|text| format!("{text}(literal)"));
    fixture.equates(state(&marker, &key, json!({&key: marker})), terraform.clone());
    assert_eq!(fixture.losses(terraform), ["any Marker", "tags Marker", "text Marker"]);
}
