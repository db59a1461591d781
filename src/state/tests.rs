use std::sync::Arc;

use itertools::Itertools;
use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::{
    cty::{
        Block, Number, json,
        testing::{block, block_and_value, seeded, value},
    },
    pulumi::{
        SIGNATURE_KEY,
        testing::{properties, secret},
    },
    translate::{mark_sensitive, to_pulumi},
};

fn record(block: &Block, state: &Value) -> Record {
    Record {
        provider: "example.test/acme/widget".into(),
        type_name: "widget_box".into(),
        state: Versioned { version: 2, json: json::encode(state, &block.ty).unwrap() },
        private: Bytes::from_static(b"\xffprivate"),
        identity: Some(Versioned { version: 1, json: r#"{"name":"a"}"#.into() }),
        generation: None,
    }
}

fn outputs(block: &Block, state: &Value) -> Properties {
    let object = Object::of(block);
    let mut outputs = to_pulumi(state, &object);
    mark_sensitive(&mut outputs, &object);
    store(&mut outputs, record(block, state), false).unwrap();
    outputs
}

/// As the stack file holds them.
fn saved(outputs: &Properties) -> Properties {
    Property::from(&serde_json::to_value(outputs).unwrap()).into_object()
}

fn loaded(block: &Block, outputs: Properties) -> Result<Value, Vec<Misfit>> {
    let (stored, object) = (Stored::open(outputs).unwrap(), Object::of(block));
    let text = match stored.whole_record() {
        Some(record) => record.state.clone(),
        None => stored.reconstruct(&object, 2, None)?.0,
    };
    let text = text.without_unknown_members(&block.ty).unwrap();
    let mut state = json::decode(&json::parse(text.json.as_bytes()).unwrap(), &block.ty).unwrap();
    stored.apply_edits(&mut state, &object);
    Ok(state)
}

fn reconstructed(block: &Block, outputs: Json) -> Json {
    let stored = Stored::open(properties(outputs)).unwrap();
    let (state, _) = stored.reconstruct(&Object::of(block), 0, Some("given")).unwrap();
    serde_json::from_str(&state.json).unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_state_comes_back_from_the_stack((block, state) in block_and_value(false)) {
        let state = state.with_sorted_sets();
        let outputs = saved(&outputs(&block, &state));
        let stored = Stored::open(outputs.clone()).unwrap();
        prop_assert_eq!(&stored.record, &Some(record(&block, &state)));
        prop_assert!(!stored.is_edited() && stored.damaged.is_empty());
        prop_assert_eq!(loaded(&block, outputs), Ok(state));
    }

    #[test]
    fn any_state_outlasts_an_edit_beside_it((block, state) in block_and_value(false)) {
        let state = state.with_sorted_sets();
        let mut outputs = saved(&outputs(&block, &state));
        outputs.insert("byHand".into(), "added".into());
        let stored = Stored::open(outputs.clone()).unwrap();
        prop_assert_eq!(stored.whole_record(), Some(&record(&block, &state)));
        prop_assert_eq!(loaded(&block, outputs), Ok(state));
    }
}

const BIG: i64 = 9_007_199_254_740_993;

/// One state, and its outputs as each format has stored them.
fn released() -> (Arc<Block>, Value, [Properties; 2]) {
    let block = block(json!({
        "name": "string", "tags": ["map", "string"], "at": ["list", "number"], "serial": "number",
        "no_value": "bool", "log_in list one": {"user_name": "string", "is_on": "bool"},
    }));
    let state = json!({
        "name": "a\"é", "tags": {"Xy": ""}, "at": [1, 0.5], "serial": BIG, "log_in": [{"is_on": true}],
    });
    let records = [
        concat!(
            r#"{"format":1,"provider":"example.test/acme/widget","type":"widget_box","version":2,"#,
            r#""state":{"at":[1,0.5],"log_in":[{"is_on":true,"user_name":null}],"name":"a\"é","#,
            r#""no_value":null,"serial":9007199254740993,"tags":{"Xy":""}},"#,
            r#""private":"/3ByaXZhdGU=","identity":{"version":1,"value":{"name":"a"}},"#,
            r#""outputs":{"ats":3985776581,"logIn":750851838,"name":4240634014,"#,
            r#""serial":1828983223,"tags":3822758808}}"#,
        ),
        concat!(
            r#"{"format":2,"provider":"example.test/acme/widget","type":"widget_box","version":2,"#,
            r#""packed":"le3RjtO9TJarBlqAxfxoFAt0lEqBJsZDLMkrzcmpjcWwMi8/viwxpxSqAKcT"#,
            r#"jBFOiIA6gcGQoRpumlItw/+CosyyxJJUAA","#,
            r#""state":{"serial":9007199254740993},"outputs":{"serial":1828983223}}"#,
        ),
    ];
    let outputs = records.map(|record| {
        properties(json!({
            "name": "a\"é", "tags": {"Xy": ""}, "ats": [1, 0.5], "serial": BIG,
            "logIn": {"isOn": true},
            "__meta": secret(json!(r#"{"private_state":"/3ByaXZhdGU=","schema_version":"2"}"#)),
            "__trestle": secret(json!(record)),
        }))
    });
    (block.clone(), value(&block.ty, state), outputs)
}

#[test]
fn every_released_format_is_read_whole_and_the_first_is_written() {
    let (block, state, formats) = released();
    for outputs in formats.clone() {
        let stored = Stored::open(outputs).unwrap();
        assert_eq!(stored.whole_record(), Some(&record(&block, &state)));
        assert!(!stored.is_edited());
    }
    assert_eq!(outputs(&block, &state), formats[0]);
}

#[test]
fn a_record_keeps_its_spelling_until_it_has_something_new_to_say() {
    let (block, state, [_, packed]) = released();
    let stored = Stored::open(packed.clone()).unwrap();
    let is_kept = |state: &Value| {
        let mut outputs = outputs(&block, state);
        stored.keep_spelling(&mut outputs);
        outputs[RECORD_KEY] == packed[RECORD_KEY]
    };
    assert!(is_kept(&state));
    // The second shows in no output.
    for (member, new) in [("name", json!("b")), ("serial", json!(BIG - 1))] {
        let mut state = state.clone();
        *state.get_mut(member).unwrap() = value(&block.members[member].ty, new);
        assert!(!is_kept(&state), "{member}");
    }
}

#[test]
fn in_every_format_an_edit_is_noticed_and_a_mark_or_a_null_is_none() {
    let (block, state, formats) = released();
    for outputs in formats {
        let with = |name: &str, output: Json| {
            let mut outputs = outputs.clone();
            outputs.insert(name.into(), Property::from(&output));
            outputs
        };
        for harmless in
            [with("tags", json!({"Xy": secret(json!(""))})), with("noValue", json!(null))]
        {
            assert!(!Stored::open(harmless).unwrap().is_edited());
        }
        for (name, member, edit) in [
            ("tags", "tags", json!({"xy": ""})),
            ("ats", "at", json!([0.5, 1])),
            ("serial", "serial", json!(7)),
            ("serial", "serial", json!(null)),
            ("noValue", "no_value", json!(false)),
        ] {
            let mut expected = state.clone();
            *expected.get_mut(member).unwrap() = value(&block.members[member].ty, edit.clone());
            assert_eq!(loaded(&block, with(name, edit)), Ok(expected), "{name}");
        }
    }
}

#[test]
fn an_edit_that_does_not_fit_is_passed_over_only_where_the_record_has_the_member() {
    let (block, state, [first, second]) = released();
    let spoilt = |outputs: &Properties, name: &str| {
        let mut outputs = outputs.clone();
        outputs.insert(name.into(), "junk".into());
        loaded(&block, outputs).map_err(|misfits| misfits[0].to_string())
    };
    assert_eq!(spoilt(&first, "ats"), Ok(state.clone()));
    assert_eq!(spoilt(&second, "serial"), Ok(state));
    assert_eq!(spoilt(&second, "ats").unwrap_err(), "`ats` must be an array, but is a string");
}

#[test]
fn an_edit_of_a_property_that_the_type_lacks_is_reported() {
    let (block, mut state, [mut outputs, _]) = released();
    outputs.extend(properties(json!({"oldLabel": "by hand", "__engine": 1})));
    let skipped = Stored::open(outputs).unwrap().apply_edits(&mut state, &Object::of(&block));
    assert!(matches!(&skipped[..], [SkippedEdit::NoSuchProperty(name)] if name == "oldLabel"));
}

#[test]
fn a_rewritten_record_keeps_nothing_of_the_old_text() {
    let (block, _, formats) = released();
    let rewrite = |text: &str| text.replace("Xy", "Zz").replace(r#""a""#, r#""b""#);
    for (before, is_edited) in formats.into_iter().cartesian_product([false, true]) {
        let mut before: Properties = before;
        before.extend(is_edited.then(|| ("noValue".into(), Property::Bool(true))));
        let mut after = before.clone();
        after.extend(properties(json!({"tags": {"Zz": ""}})));
        after.extend(rewritten(before, after.clone(), &rewrite));

        let stored = Stored::open(after.clone()).unwrap();
        assert_eq!((stored.is_edited(), stored.damaged.len()), (is_edited, 0));
        let record = format!("{:?}", stored.record);
        assert!(!record.contains("Xy") && !record.contains(r#"\"a\"}"#), "{record}");
        assert!(!stored.is_partial || !after[RECORD_KEY].as_str().unwrap().contains("packed"));
        let state = loaded(&block, after).unwrap();
        assert_eq!(state.get("serial"), &Value::Number(Number::Integer(BIG)));
        assert_eq!(state.get("tags").get("Zz"), &Value::string(""));
    }
    for (record, left) in [(r#"{"format":3,"x":"Xy"}"#, r#"{"format":3}"#), (r#"{"Xy"#, "null")] {
        let outputs = properties(json!({"__trestle": record}));
        let (_, record) = rewritten(outputs.clone(), outputs, &|it| it.into()).unwrap();
        assert_eq!(record.as_str(), Some(left));
    }
}

#[test]
fn no_altered_letter_of_a_packed_record_gives_another_state() {
    let (block, state, [_, outputs]) = released();
    let text = outputs[RECORD_KEY].as_str().unwrap();
    let start = text.find(r#""packed":""#).unwrap() + 10;
    for at in start..start + text[start..].find('"').unwrap() {
        let letter = if text[at..].starts_with('A') { "B" } else { "A" };
        let mut altered = outputs.clone();
        altered
            .insert(RECORD_KEY.into(), (*[&text[..at], letter, &text[at + 1..]].concat()).into());
        let stored = Stored::open(altered).unwrap();
        match stored.whole_record() {
            Some(whole) => assert_eq!(whole, &record(&block, &state)),
            None => assert!(stored.is_partial || stored.damaged == [RECORD_KEY]),
        }
    }
}

#[test]
fn an_edit_wins_and_the_rest_stays_exact() {
    let block = block(json!({
        "gone": "string",
        "added": "string",
        "limits single": {"big": "number", "label": "string"},
    }));
    let with = |label, gone: Json, added: Json| {
        let limits = json!({"big": 9_007_199_254_740_993_i64, "label": label});
        value(&block.ty, json!({"gone": gone, "added": added, "limits": limits}))
    };
    let mut outputs = outputs(&block, &with("old", json!("here"), Json::Null));
    outputs.remove("gone");
    outputs.extend(properties(json!({
        "added": "new",
        "limits": secret(json!({"big": 9_007_199_254_740_992_i64, "label": "edited"})),
    })));
    assert_eq!(loaded(&block, outputs), Ok(with("edited", Json::Null, json!("new"))));
}

#[test]
fn a_newer_format_is_refused_and_damage_is_named() {
    let open = |record: Json| Stored::open(properties(json!({"__trestle": record, "__meta": "{"})));
    let refusal = open(json!(r#"{"format":3,"state":7}"#)).unwrap_err().to_string();
    assert!(refusal.contains("format 3") && refusal.contains("Upgrade Trestle"), "{refusal}");
    for damaged in [json!(r#"{"format":1,"sta"#), json!(""), json!(7), json!({})] {
        assert_eq!(open(damaged).unwrap().damaged, ["__trestle", "__meta"]);
    }
}

#[test]
fn meta_is_read_in_both_of_the_go_bridges_forms() {
    let read = |text: &str| Meta::read(&text.into()).map(|meta| (meta.version, meta.private));
    assert_eq!(read(r#"{"private_state":"aGk=","schema_version":"3"}"#), Some((3, "hi".into())));
    assert_eq!(read(r#"{"k":1,"schema_version":"1"}"#), Some((1, r#"{"k":1}"#.into())));
    assert_eq!(Meta::default().write(), None);
}

#[test]
fn a_delta_gives_the_state_without_a_schema() {
    let blank = secret(json!({"replace": {"raw": null}}));
    let delta = json!({"obj": {
        "renamed": {"rules": "rule", "boxId": "id"},
        "ignored": ["extra"],
        "ps": {
            "rules": {"arr": {"el": {"0": {"obj": {"ps": {"toPort": blank}}}}}},
            "login": {"plu": {"i": {"obj": {}}}},
            "none": {"plu": {}},
            "tags": {"map": {}},
            "big": {"num": {}},
            "unset": blank,
        },
    }});
    let mut outputs = json!({
        "boxId": "b-1", "rules": [{"fromPort": 1}], "login": {"userName": secret(json!("u"))},
        "tags": {"CamelKey": ""}, "big": "9007199254740993", "extra": {}, "zones": ["a"],
        "__pulumi_raw_state_delta": delta,
    });
    let expected = json!({
        "id": "b-1", "rule": [{"from_port": 1, "to_port": null}], "login": [{"user_name": "u"}],
        "none": [], "tags": {"CamelKey": ""}, "big": 9_007_199_254_740_993_i64, "unset": null,
        "zones": ["a"],
    });
    let block = block(json!({"unset": "string"}));
    assert_eq!(reconstructed(&block, outputs.clone()), expected);

    outputs["unset"] = json!("by hand");
    assert_eq!(reconstructed(&block, outputs)["unset"], "by hand");
}

#[test]
fn outputs_alone_keep_what_an_upgrade_needs() {
    let block = block(json!({
        "size": "number",
        "anything": "dynamic",
        "narrowed list one": {"key_name": "string"},
        "widened list": {"key_name": "string"},
        "absent set": {"key_name": "string"},
    }));
    let outputs = json!({
        "size": "5", "oldLabel": "x", "anything": true, "__defaults": [],
        "narroweds": [{"keyName": "a"}], "widened": {"keyName": "b"},
    });
    let expected = json!({
        "id": "given", "size": "5", "old_label": "x", "anything": {"type": "bool", "value": true},
        "narrowed": [{"key_name": "a"}], "widened": [{"key_name": "b"}], "absent": [],
    });
    assert_eq!(reconstructed(&block, outputs), expected);
}

#[test]
fn outputs_alone_give_back_text_that_equals_a_marker() {
    let block = block(json!({"id": "string", "tags": ["map", "string"]}));
    let state = json!({"id": "a", "tags": {SIGNATURE_KEY: Property::UNKNOWN_TEXT}});
    let outputs = to_pulumi(&value(&block.ty, state.clone()), &Object::of(&block));
    assert_eq!(reconstructed(&block, json!(outputs)), state);
}

#[test]
fn outputs_differ_in_value_or_in_a_new_mark_only() {
    let old = properties(json!({
        "order": ["a", "b"], "empty": [], "unmarked": secret(json!("s")),
        "marked": {"k": "v"}, "value": "", "dropped": "x",
    }));
    let new = properties(json!({
        "order": ["b", "a"], "unmarked": "s", "marked": {"k": secret(json!("v"))}, "value": "v",
        "added": [{}],
    }));
    let names = Vec::from_iter(differing_outputs(&old, &new).iter().map(Text::to_string));
    assert_eq!(names, ["added", "dropped", "marked", "value"]);
}
