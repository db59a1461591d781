use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::{
    cty::{
        Block, json,
        testing::{block, block_and_value, seeded, value},
    },
    pulumi::testing::{properties, secret},
    translate::{mark_sensitive, to_pulumi},
};

fn record(block: &Block, state: &Value) -> Record {
    Record {
        provider: "example.test/acme/widget".into(),
        type_name: "widget_box".into(),
        state: Versioned { version: 2, json: json::encode(state, &block.ty).unwrap() },
        private: Bytes::from_static(b"\xffprivate"),
        identity: Some(Versioned { version: 1, json: r#"{"name":"a"}"#.into() }),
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

fn loaded(block: &Block, outputs: Properties) -> Value {
    let stored = Stored::open(outputs).unwrap();
    let text = json::parse(stored.record.as_ref().unwrap().state.json.as_bytes()).unwrap();
    let mut state = json::decode(&text, &block.ty).unwrap();
    stored.apply_edits(&mut state, &Object::of(block));
    state
}

fn reconstructed(block: &Block, outputs: Json) -> Json {
    let stored = Stored::open(properties(outputs)).unwrap();
    serde_json::from_str(&stored.reconstruct(&Object::of(block), Some("given")).0.json).unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_state_comes_back_from_the_stack((block, state) in block_and_value(false)) {
        let state = state.normalized();
        let outputs = saved(&outputs(&block, &state));
        let stored = Stored::open(outputs.clone()).unwrap();
        prop_assert_eq!(stored.record, Some(record(&block, &state)));
        prop_assert!(stored.edited.is_empty() && stored.damaged.is_empty());
        prop_assert_eq!(loaded(&block, outputs), state);
    }
}

#[test]
fn format_1_is_written_and_read_as_released() {
    let block =
        block(json!({"name": "string", "tags": ["map", "string"], "at": ["list", "number"]}));
    let state = value(&block.ty, json!({"name": "a", "tags": {"x": ""}, "at": [1, 0.5]}));
    let released = properties(json!({
        "name": "a",
        "tags": {"x": ""},
        "ats": [1, 0.5],
        "__meta": secret(json!(r#"{"private_state":"/3ByaXZhdGU=","schema_version":"2"}"#)),
        "__trestle": secret(json!(concat!(
            r#"{"format":1,"provider":"example.test/acme/widget","type":"widget_box","version":2,"#,
            r#""state":{"at":[1,0.5],"name":"a","tags":{"x":""}},"private":"/3ByaXZhdGU=","#,
            r#""identity":{"version":1,"value":{"name":"a"}},"#,
            r#""outputs":{"ats":3985776581,"name":3543798624,"tags":2766158065}}"#,
        ))),
    }));
    assert_eq!(outputs(&block, &state), released);
    assert_eq!(Stored::open(released).unwrap().record, Some(record(&block, &state)));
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
    assert_eq!(loaded(&block, outputs), with("edited", Json::Null, json!("new")));
}

#[test]
fn a_newer_format_is_refused_and_damage_is_named() {
    let open = |record: Json| Stored::open(properties(json!({"__trestle": record, "__meta": "{"})));
    let refusal = open(json!(r#"{"format":2,"state":7}"#)).unwrap_err().to_string();
    assert!(refusal.contains("format 2") && refusal.contains("Upgrade Trestle"), "{refusal}");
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
