//! State that this provider, or this Trestle, did not write: older, newer, edited or damaged.

use crate::support::*;

const STATE_KEY: &str = "__trestle";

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
        state["missing"]["outputs"].as_object_mut().unwrap().remove(STATE_KEY).unwrap();
        let whole = text(&state["cut"]["outputs"][STATE_KEY]);
        state["cut"]["outputs"][STATE_KEY] = secret(&whole[..whole.len() / 2]);
        state["mistyped"]["outputs"][STATE_KEY] = json!([1]);
    });
    let up = stack.up();
    assert_eq!(up.drawn("edited"), [r#"~ value: "by hand" => "v""#]);
    let updates = cloud.calls("update");
    assert_eq!(updates.len(), 1);
    assert_eq!(updates[0]["prior_state"]["value"], "by hand");
    let warnings = up.warnings();
    assert_eq!(warnings.iter().filter(|it| it.contains(STATE_KEY)).count(), 2, "{up}");

    stack.refresh();
    stack.preview_is_empty().without_warnings();
}

#[test]
fn state_in_a_newer_format_is_refused_and_left_alone() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.resources(json!({"web": declared("fw:Thing", "web", json!({}))})).up();
    let newer = secret(r#"{"format":999,"all":"different"}"#);
    stack.edit_state(|state| state["web"]["outputs"][STATE_KEY] = newer.clone());
    for verb in ["up", "refresh", "destroy"] {
        stack.pulumi(&[verb]).failed().says("999").says("Trestle");
    }
    assert_eq!(stack.state()["web"]["outputs"][STATE_KEY], newer);
    assert_eq!(cloud.object("fw_thing", "web")["_revision"], 1);
}

#[test]
fn an_edit_that_does_not_fit_is_named_and_passed_over() {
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
        for property in ["size", "login", "grants", "tags", STATE_KEY] {
            for junk in [json!("x"), json!([null, [1]]), json!({"x": {}})] {
                let mut thing = damaged(property, &junk);
                plugin.refresh(&mut thing).unwrap();
                let warnings = plugin.take_warnings();
                assert!(
                    warnings.iter().any(|it| it.contains(&format!("`{property}"))),
                    "{property}: {junk}"
                );
                assert_eq!(plugin.preview(&thing, inputs.clone()).unwrap().op, "same");
            }
        }
        plugin.delete(&mut damaged("name", &json!([]))).unwrap();
        assert_eq!(cloud.count(&format!("{provider}_thing")), 0);
    }
}
