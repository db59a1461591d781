//! State that this provider, or this Trestle, did not write: older, newer, edited or damaged.

use crate::support::*;

/// The inputs of one `Versioned` as each release spells them.
fn versioned(release: u8) -> Value {
    match release {
        1 => json!({
            "oldLabel": "l", "size": "7", "dropped": "d",
            "narroweds": [{"key": "n"}], "widened": {"key": "w"},
        }),
        _ => json!({"label": "l", "size": 7, "narrowed": {"key": "n"}, "wideneds": [{"key": "w"}]}),
    }
}

fn named(name: &str, inputs: Value) -> Value {
    merged(&inputs, json!({"name": name}))
}

#[test]
fn a_stack_follows_its_providers_to_the_next_release_and_is_not_taken_back() {
    let stack = Stack::new();
    let cloud = TestCloud::within(&stack);
    let switch_to = |release: u8, names: &[&str]| {
        let mut program = json!({});
        for provider in SDKS {
            stack.add(&cloud.release(provider, release));
            for name in names {
                program[format!("{provider}-{name}")] =
                    declared(&format!("{provider}:Versioned"), name, versioned(release));
            }
        }
        stack.resources(program)
    };
    switch_to(1, &["kept", "gone"]).up();

    switch_to(2, &["kept"]).up().without_warnings().changed(json!({
        "sdk-kept": "update", "fw-kept": "update", "sdk-gone": "delete", "fw-gone": "delete",
    }));
    assert_eq!(cloud.calls("update"), [] as [Value; 0]);
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).ok();
    let upgraded = stack.state();
    for name in ["sdk-kept", "fw-kept"] {
        assert_eq!(visible(&upgraded[name]["outputs"])["label"], "l");
        assert_eq!(upgraded[name]["outputs"]["wideneds"], json!([{"key": "w"}]));
    }

    switch_to(1, &["kept"]).up_fails().says("newer").says("1.0.0");
    let refused = stack.state();
    for name in ["sdk-kept", "fw-kept"] {
        assert_eq!(refused[name]["outputs"], upgraded[name]["outputs"]);
    }
}

#[test]
fn every_call_works_on_the_state_and_inputs_of_an_older_release() {
    for provider in SDKS {
        let cloud = TestCloud::within(&Sandbox::new());
        let [old, new] = [1, 2].map(|release| cloud.plugin(&cloud.release(provider, release)));
        let create =
            |name| old.create(&token(provider, "Versioned"), name, named(name, versioned(1)));

        let mut thing = create("refreshed");
        // As the engine asks about the dependents of what it is about to delete.
        let unchecked = |patch| new.diff(&thing, merged(&thing.inputs, patch)).unwrap();
        assert_eq!(unchecked(json!({"size": UNKNOWN})).diff, json!({"size": "update"}));
        assert_eq!(unchecked(json!({"name": UNKNOWN})).diff, json!({"name": "update-replace"}));
        new.refresh(&mut thing).unwrap();
        assert_eq!((&thing.outputs["label"], &thing.outputs["size"]), (&json!("l"), &json!(7)));
        assert_eq!(new.preview(&thing, named("refreshed", versioned(2))).unwrap().op, "same");
        let refusal = new.check(&thing, named("refreshed", versioned(1))).unwrap_err().message;
        assert!(refusal.contains("oldLabel") && refusal.contains("dropped"), "{refusal}");

        let mut thing = create("updated");
        let edited = named("updated", merged(&versioned(2), json!({"size": 8})));
        assert_eq!(new.up(&mut thing, edited).unwrap().diff, json!({"size": "update"}));
        assert_eq!(cloud.object(&format!("{provider}_versioned"), "updated")["size"], 8);
        for refusal in [old.refresh(&mut thing).unwrap_err(), old.delete(&mut thing).unwrap_err()] {
            assert!(refusal.message.contains("newer"), "{refusal:?}");
        }

        new.delete(&mut create("deleted")).unwrap();
        assert_eq!(cloud.calls("delete").pop().unwrap()["prior_state"]["label"], "l");
        assert_eq!(cloud.count(&format!("{provider}_versioned")), 2);
    }
}

#[test]
fn an_edit_of_the_outputs_wins_and_damage_is_named() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let names = ["edited", "missing", "cut", "mistyped"];
    let inputs = json!({"value": "v", "grants": [{"key": "a"}]});
    stack.resources(Value::from_iter(
        names.map(|it| (it, declared("fw:Thing", it, inputs.clone()))),
    ));
    stack.up();

    stack.edit_state(|state| {
        state["edited"]["outputs"]["value"] = "by hand".into();
        state["missing"]["outputs"].as_object_mut().unwrap().remove(RECORD_KEY).unwrap();
        let whole = text(&state["cut"]["outputs"][RECORD_KEY]);
        state["cut"]["outputs"][RECORD_KEY] = secret(&whole[..whole.len() / 2]);
        state["mistyped"]["outputs"][RECORD_KEY] = json!([1]);
    });
    let up = stack.up();
    assert_eq!(up.drawn("edited"), [r#"~ value: "by hand" => "v""#]);
    let updates = cloud.calls("update");
    assert_eq!(updates.len(), 1);
    assert_eq!(updates[0]["prior_state"]["value"], "by hand");
    let warnings = up.warnings();
    assert_eq!(warnings.iter().filter(|it| it.contains(RECORD_KEY)).count(), 2, "{up}");

    stack.refresh();
    stack.preview_is_empty().without_warnings();
}

#[test]
fn state_in_a_newer_format_is_refused_and_left_alone() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.resources(json!({"web": declared("fw:Thing", "web", json!({}))})).up();
    let newer = secret(r#"{"format":999,"all":"different"}"#);
    stack.edit_state(|state| state["web"]["outputs"][RECORD_KEY] = newer.clone());
    for verb in ["up", "refresh", "destroy"] {
        stack.pulumi(&[verb]).failed().says("999").says("Trestle");
    }
    assert_eq!(stack.state()["web"]["outputs"][RECORD_KEY], newer);
    assert_eq!(cloud.object("fw_thing", "web")["_revision"], 1);
}

#[test]
fn an_edit_that_does_not_fit_is_named_and_nothing_is_changed() {
    for provider in SDKS {
        let (cloud, plugin) = TestCloud::with_plugin(provider);
        let block = json!({"key": "k"});
        let inputs = json!({"name": "web", "size": 1, "login": block, "grants": [block], "tags": {"a": "b"}});
        let made = plugin.create(&token(provider, "Thing"), "web", inputs.clone());
        let damaged = |property: &str, junk: &Value| {
            let mut thing = made.clone();
            thing.outputs[property] = junk.clone();
            thing
        };
        for junk in [json!("x"), json!([null, [1]]), json!({"x": {}})] {
            for property in ["size", "login", "grants", "tags"] {
                let mut thing = damaged(property, &junk);
                for refusal in [
                    plugin.refresh(&mut thing).unwrap_err(),
                    plugin.preview(&thing, inputs.clone()).unwrap_err(),
                    plugin.delete(&mut thing).unwrap_err(),
                ] {
                    assert!(refusal.message.contains(&format!("`{property}")), "{refusal:?}");
                }
            }
            let mut thing = damaged(RECORD_KEY, &junk);
            plugin.refresh(&mut thing).unwrap();
            assert!(plugin.take_warnings().iter().any(|it| it.contains(RECORD_KEY)), "{junk}");
            assert_eq!(plugin.preview(&thing, inputs.clone()).unwrap().op, "same");
        }
        assert_eq!(cloud.object(&format!("{provider}_thing"), "web")["_revision"], 1);
    }
}

#[test]
fn a_stack_of_format_1_shows_no_change_and_an_update_brings_it_to_format_2() {
    // As a release that wrote format 1 stored the two resources below.
    let records = ["web", "read"].into_iter().zip(include_str!("upgrades/format_1.jsonl").lines());
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let program = |value: &str| {
        let inputs = json!({"value": value, "tags": {"Empty": ""}, "grants": [{"key": "a"}]});
        json!({"web": declared("fw:Thing", "web", inputs)})
    };
    // The engine compares the whole outputs of a resource that is only read.
    let lookup = json!({"read": {"type": "fw:index:Thing", "get": {"id": "${web.id}"}}});
    stack.resources(merged(&program("v"), lookup)).up();
    stack.edit_state(|state| {
        for (name, record) in records {
            let outputs = &mut state[name]["outputs"];
            let [old, new] = [serde_json::from_str(record).unwrap(), unpacked_record(outputs)];
            for part in ["state", "private", "identity"] {
                assert_eq!(old[part], new[part]);
            }
            outputs[RECORD_KEY] = secret(record);
        }
    });
    stack.refresh_is_empty().without_warnings();
    stack.preview_is_empty().without_warnings();

    stack.resources(program("w")).up().without_warnings();
    assert_eq!(cloud.calls("update")[0]["prior_state"]["tags"], json!({"Empty": ""}));
    assert_eq!(unpacked_record(&stack.state()["web"]["outputs"])["format"], 2);
}
