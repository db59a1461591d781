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
fn an_edit_that_does_not_fit_is_named_and_ignored() {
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
                plugin.refresh(&mut thing).unwrap();
                let warnings = plugin.take_warnings();
                assert!(warnings[0].contains(&format!("`{property}")), "{warnings:?}");
                assert_eq!(thing.outputs[property], made.outputs[property]);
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
fn an_edit_keeps_the_identity_and_outlasts_an_upgrade() {
    for provider in SDKS {
        let cloud = TestCloud::within(&Sandbox::new());
        let [old, new] = [1, 2].map(|release| cloud.plugin(&cloud.release(provider, release)));
        let mut thing = old.create(&token(provider, "Thing"), "web", json!({"name": "web"}));
        thing.outputs["value"] = "by hand".into();
        old.up(&mut thing, json!({"name": "web", "size": 1})).unwrap();
        assert_eq!(stored_record(&thing.outputs)["identity"]["value"], json!({"name": "web"}));
        assert_eq!(cloud.calls("read"), [] as [Value; 0]);

        let mut thing = old.create(&token(provider, "Versioned"), "v", named("v", versioned(1)));
        thing.outputs["oldLabel"] = "by hand".into();
        new.up(&mut thing.clone(), named("v", versioned(2))).unwrap();
        new.refresh(&mut thing.clone()).unwrap();
        new.delete(&mut thing).unwrap();
        let warnings = new.take_warnings();
        assert!(warnings.len() >= 3 && warnings.iter().all(|it| it.contains("`oldLabel`")));
    }
}

#[test]
fn an_upgrade_or_a_move_is_completed_by_a_read() {
    let cloud = TestCloud::within(&Sandbox::new());
    let [old, new] = [1, 2].map(|release| cloud.plugin(&cloud.release("fw", release)));
    let upgraded = old.create(&token("fw", "Versioned"), "v", named("v", versioned(1)));
    let mut moved = old.create(&token("fw", "Source"), "m", json!({"name": "m", "text": "t"}));
    moved.urn = Resource::new(&token("fw", "Target"), "m").urn;
    cloud.drift("fw_source", "m", json!({"value": "t"}));
    cloud.faults(json!([
        {"on": "upgrade", "set": {"label": null}}, {"on": "move", "set": {"value": null}},
    ]));
    let moved_inputs = json!({"name": "m", "value": "t"});
    for (mut resource, inputs) in [(upgraded, named("v", versioned(2))), (moved, moved_inputs)] {
        new.up(&mut resource, inputs).unwrap();
    }
    assert_eq!((cloud.calls("read").len(), cloud.calls("update").len()), (2, 0));
}

/// The program of the stored stacks below. The engine compares all outputs of a resource that is
/// only read.
fn released_program(value: &str) -> Value {
    let inputs = json!({"value": value, "tags": {"Empty": ""}, "grants": [{"key": "a"}]});
    json!({
        "web": declared("fw:Thing", "web", inputs),
        "read": {"type": "fw:index:Thing", "get": {"id": "web"}, "options": {"dependsOn": ["${web}"]}},
    })
}

#[test]
fn stacks_of_each_released_format_show_no_change_and_go_on_in_format_1() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.resources(released_program("v")).up();
    let current = stack.state();
    let format_1 = ["web", "read"].into_iter().zip(include_str!("upgrades/format_1.jsonl").lines());
    // The entries of a stack that Trestle 0.1.0 made, from `pulumi stack export --show-secrets`.
    let format_2: Value = serde_json::from_str(include_str!("upgrades/format_2.json")).unwrap();
    let restore_format_2 = |state: &mut State| {
        for name in ["web", "read"] {
            for part in ["id", "inputs", "outputs"] {
                state[name][part] = format_2[name][part].clone();
            }
        }
    };

    stack.edit_state(|state| {
        format_1.for_each(|(name, record)| state[name]["outputs"][RECORD_KEY] = secret(record));
    });
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).ok().without_warnings();
    stack.edit_state(restore_format_2);
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).ok().without_warnings();

    stack.edit_state(|state| state["web"]["outputs"]["value"] = "by hand".into());
    stack.refresh().says("identity and its exact state are lost").says("pulumi refresh");
    let [restored, original] =
        [&stack.state(), &current].map(|it| stored_record(&it["web"]["outputs"]));
    for part in ["format", "state", "private", "identity"] {
        assert_eq!(restored[part], original[part], "{part}");
    }

    stack.edit_state(restore_format_2).resources(released_program("w")).up().without_warnings();
    let update = &cloud.calls("update")[0];
    assert_eq!(update["prior_state"]["tags"], json!({"Empty": ""}));
    assert!(text(&update["planned_private"]).len() > 2 && !update["planned_identity"].is_null());
    assert_eq!(stored_record(&stack.state()["web"]["outputs"])["format"], 1);
}
