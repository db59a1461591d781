//! Nothing is lost when a provider fails, lies, dies or is interrupted.

use crate::support::*;

/// A program with the `Thing` of each provider, called after the provider.
fn things(inputs: Value) -> Value {
    let entry = |it: &'static str| (it, declared(&format!("{it}:Thing"), it, inputs.clone()));
    Value::from_iter(SDKS.map(entry))
}

fn both(op: &str) -> Value {
    json!({"sdk": op, "fw": op})
}

#[test]
fn a_half_made_resource_is_recorded_then_replaced_or_destroyed() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let mut program = things(json!({"value": "v"}));
    program["spare"] = declared("fw:Thing", "spare", json!({}));
    cloud.faults(json!([{"on": "create", "partial": "quota exceeded"}]));
    stack.resources(program).pulumi(&["up", "--continue-on-error"]).failed().says("quota exceeded");
    let state = stack.state();
    assert_eq!(state.names(), ["fw", "sdk", "spare"]);
    assert_eq!(state["sdk"]["outputs"]["arn"], "arn/sdk@1");

    // A refresh clears the engine's own record of the failure.
    cloud.heal();
    stack.refresh();
    let up = stack.resources(things(json!({"value": "v"}))).up();
    let up = up.changed(merged(&both("replace"), json!({"spare": "delete"})));
    assert_eq!(up.ops("fw"), ["delete-replaced", "replace", "create-replacement"]);
    assert_eq!(cloud.object("fw_thing", "spare"), Value::Null);
    stack.preview_is_empty();
}

#[test]
fn a_half_made_resource_is_destroyed_or_kept_by_deleting_its_taint() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    cloud.faults(json!([{"on": "create", "partial": "quota exceeded"}]));
    stack.resources(things(json!({}))).pulumi(&["up", "--continue-on-error"]).failed();
    cloud.heal();

    stack.edit_state(|state| {
        state["fw"]["outputs"].as_object_mut().unwrap().remove("__tainted").unwrap();
    });
    stack.preview().changed(json!({"sdk": "replace", "fw": "update"}));
    stack.destroy().changed(both("delete"));
    assert_eq!(cloud.count("sdk_thing") + cloud.count("fw_thing"), 0);
}

#[test]
fn an_update_that_stops_halfway_is_stored_and_finished_next_time() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    stack.resources(things(json!({"value": "old", "size": 1}))).up();

    cloud.faults(json!([{"on": "update", "partial": "disk is busy", "skip": ["size"]}]));
    stack.resources(things(json!({"value": "new", "size": 2})));
    stack.pulumi(&["up", "--continue-on-error"]).failed().says("disk is busy");
    let state = stack.state();
    for name in SDKS {
        let outputs = &state[name]["outputs"];
        assert_eq!((&outputs["value"], &outputs["size"]), (&json!("new"), &json!(1)));
    }

    cloud.heal();
    let up = stack.up().changed(both("update"));
    for name in SDKS {
        assert_eq!(up.diff(name), json!({"size": "update"}));
        assert_eq!(cloud.object(&format!("{name}_thing"), name)["size"], 2);
    }
}

#[test]
fn a_result_that_breaks_the_plan_is_blamed_on_the_provider_and_stored() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let thing = |kind, name| declared(kind, name, json!({"value": "planned"}));
    stack.resources(json!({
        "other": thing("fw:Thing", "other"),
        "unknown": thing("fw:Thing", "unknown"),
        "legacy": thing("sdk:Thing", "legacy"),
    }));
    cloud.faults(json!([
        {"on": "create", "name": "other", "set": {"value": "other"}},
        {"on": "create", "set": {"arn": "<unknown>"}},
    ]));
    let up = stack.pulumi(&["up", "--continue-on-error"]).failed();
    for (name, property) in [("other", "`value`"), ("unknown", "`arn`"), ("legacy", "`arn`")] {
        let error = up.error_of(name);
        assert!(error.contains(property) && error.contains("fault in the provider"), "{up}");
    }
    let state = stack.state();
    assert_eq!(state["other"]["outputs"]["value"], "other");
    assert_eq!(state["unknown"]["outputs"]["value"], "planned");

    cloud.heal();
    stack.destroy();
    assert_eq!(cloud.count("sdk_thing") + cloud.count("fw_thing"), 0);
}

#[test]
fn a_failed_read_or_delete_keeps_the_resource_in_the_stack() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    stack.resources(things(json!({}))).up();
    cloud.faults(
        json!([{"on": "read", "status": "NOT_FOUND"}, {"on": "delete", "status": "UNAVAILABLE"}]),
    );
    stack.pulumi(&["refresh"]).failed().says("NotFound");
    stack.pulumi(&["destroy", "--continue-on-error"]).failed().says("Unavailable");
    assert_eq!(stack.state().names(), ["fw", "sdk"]);
}

#[test]
fn no_grpc_status_or_bare_error_passes_for_success() {
    const STATUSES: &str = "CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND \
        ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED \
        OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED";
    for provider in SDKS {
        let (cloud, plugin) = TestCloud::with_plugin(provider);
        let made = plugin.create(&token(provider, "Thing"), "web", json!({"name": "web"}));
        let faults = STATUSES.split_whitespace().map(|status| json!({"status": status}));
        for fault in faults.chain([json!({"error": "access denied"})]) {
            let on = |op| merged(&fault, json!({"on": op}));
            cloud.faults(["read", "update", "delete", "create"].map(on).into());
            let (mut thing, mut new) =
                (made.clone(), Resource::new(&token(provider, "Thing"), "new"));
            plugin.refresh(&mut thing).unwrap_err();
            plugin.delete(&mut thing).unwrap_err();
            plugin.up(&mut thing, json!({"name": "web", "size": 1})).unwrap_err();
            assert_eq!(thing, made, "{fault}");
            assert_eq!(plugin.up(&mut new, json!({"name": "new"})).unwrap_err().partial, None);
        }

        cloud.faults(
            json!([{"on": "create", "null_state": true}, {"on": "update", "null_state": true}]),
        );
        let (mut thing, mut new) = (made.clone(), Resource::new(&token(provider, "Thing"), "new"));
        plugin.up(&mut new, json!({"name": "new"})).unwrap_err();
        plugin.up(&mut thing, json!({"name": "web", "size": 1})).unwrap_err();
        assert_eq!(thing, made);
    }
}

#[test]
fn a_provider_that_dies_fails_the_step_with_its_name_and_last_words() {
    let stack = Stack::new();
    let cloud = TestCloud::within(&stack);
    stack.add(&cloud.release("fw", 1));
    stack.resources(json!({"web": declared("fw:Thing", "web", json!({}))}));
    let dies = |fault: Value| {
        cloud.faults(json!([merged(&fault, json!({"on": "create"}))]));
        stack.spawn(&["up"])
    };
    let blames_fw = |up: Running| up.wait().failed().says("fw 1.0.0");

    blames_fw(dies(json!({"panic": "index out of range"}))).says("panic: index out of range");
    blames_fw(dies(json!({"print": "licence expired", "exit": 0}))).says("licence expired");
    let up =
        dies(json!({"sleep": 3600})).until("the object exists", || cloud.count("fw_thing") == 1);
    let pid = cloud.calls("create").pop().unwrap()["pid"].as_u64().unwrap();
    send_signal(pid.try_into().unwrap(), rustix::process::Signal::KILL);
    blames_fw(up).says("SIGKILL").says("import or delete it");
    assert!(stack.state().names().is_empty());
}

#[test]
fn ctrl_c_stops_the_provider_and_records_what_it_made() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    cloud.faults(json!([{"on": "create", "sleep": 3600}]));
    let made = || cloud.count("sdk_thing") + cloud.count("fw_thing");
    let up = stack.resources(things(json!({}))).spawn(&["up"]).until("both exist", || made() == 2);
    up.interrupt();
    // The test providers say this only after a Stop.
    up.wait().failed().says("interrupted");
    let state = stack.state();
    assert_eq!(state.names(), ["fw", "sdk"]);
    assert_eq!(state.0["deployment"].get("pending_operations"), None);

    cloud.heal();
    stack.up().changed(both("replace"));
}

#[test]
fn expired_credentials_in_the_stack_are_named_with_the_way_to_renew_them() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.config(json!({"fw:token": secret("token-of-monday")}));
    stack.resources(json!({"web": declared("fw:Thing", "web", json!({}))})).up();

    let expired =
        json!({"on": "configure", "where": {"token": "token-of-monday"}, "error": "token expired"});
    cloud.faults(json!([expired]));
    stack.up_fails().says("token expired").omits("--run-program");
    stack.config(json!({"fw:token": secret("token-of-tuesday")}));
    for verb in ["refresh", "destroy"] {
        stack.pulumi(&[verb]).failed().says("token expired").says("stack").says("--run-program");
    }
    stack.pulumi(&["refresh", "--run-program"]).ok();
    stack.pulumi(&["destroy", "--run-program"]).ok();
    assert_eq!(cloud.count("fw_thing"), 0);
}

#[test]
fn odd_ids_and_overfull_blocks_are_recorded_and_usable() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let program = |value: &str| {
        let odd = ["NullId", "EmptyId", "NumericId", "SecretId"];
        let entry = |kind| (kind, declared(&format!("fw:{kind}"), "odd", json!({"value": value})));
        merged(
            &Value::from_iter(odd.map(entry)),
            json!({
                "Keyless": declared("fw:Keyless", "odd", json!({"zone": "z", "value": value})),
                "Overfull": declared("sdk:Thing", "odd", json!({"value": value, "login": {"key": "a"}})),
            }),
        )
    };
    let kinds =
        ["fw_null_id", "fw_empty_id", "fw_numeric_id", "fw_secret_id", "fw_keyless", "sdk_thing"];
    let login = |key| json!({"key": key, "value": "", "secret": ""});
    cloud.faults(
        json!([{"on": "create", "type": "sdk_thing", "set": {"login": [login("a"), login("b")]}}]),
    );
    stack.resources(program("old")).up();
    let state = stack.state();
    assert_eq!(state["NullId"]["id"], "missing ID");
    assert_eq!(state["Overfull"]["outputs"]["login"]["key"], "a");

    cloud.drift("sdk_thing", "odd", json!({"login": [login("a"), login("b")]}));
    let refresh = stack.refresh();
    assert!(refresh.warnings().iter().any(|warning| warning.contains("`login`")), "{refresh}");
    stack.resources(program("new")).up();
    assert_eq!(kinds.map(|kind| cloud.object(kind, "odd")["value"].take()), ["new"; 6]);
    assert_eq!(cloud.object("sdk_thing", "odd")["login"], json!([login("a")]));
    let prior = cloud.calls("update").into_iter().find(|call| call["type"] == "sdk_thing").unwrap();
    assert_eq!(prior["prior_state"]["login"][1]["key"], "b");
    stack.preview_is_empty();
    stack.destroy();
    assert_eq!(kinds.map(|kind| cloud.count(kind)), [0; 6]);
}

#[test]
fn a_failed_create_with_140_000_secrets_is_recorded_and_so_is_its_neighbour() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let rule = json!({"key": null, "value": null, "secret": "s", "secret_wo": null});
    cloud.faults(json!([
        {"on": "create", "name": "huge", "partial": "quota", "set": {"rules": vec![rule; 140_000]}},
    ]));
    let program = ["huge", "other"].map(|name| (name, declared("fw:Thing", name, json!({}))));
    let up = stack.resources(Value::from_iter(program)).pulumi(&["up", "--continue-on-error"]);
    assert!(up.failed().says("`rules` is too large").error_of("huge").contains("quota"));
    assert_eq!(stack.state().names(), ["huge", "other"]);
}

#[test]
fn validation_errors_are_cut_and_an_unwritable_log_is_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.env("TF_LOG", "debug").env("TF_LOG_PATH", "/dev/full");
    let cloud = TestCloud::within(&sandbox);
    let plugin = cloud.plugin(&Package::test("fw"));
    let thing = plugin.create(&token("fw", "Thing"), "web", json!({"name": "web"}));
    let warnings = plugin.take_warnings();
    assert!(warnings.len() == 1 && warnings[0].contains("TF_LOG_PATH"), "{warnings:?}");

    cloud.faults(json!([{"on": "validate", "error": "é".repeat(100_000)}]));
    let message = plugin.check(&thing, thing.inputs.clone()).unwrap_err().message;
    assert!(message.len() <= 64 << 10 && message.ends_with("(cut at 64 KiB)"));
}
