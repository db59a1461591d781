//! The `timeouts` property and the `customTimeouts` option.

use crate::support::*;

const DEFAULT: u64 = 20 * 60;

/// The minutes that the last write of an object was allowed, as seconds. The provider notes what
/// is left of them when it gets there.
fn allowed(cloud: &TestCloud, kind: &str, name: &str) -> u64 {
    cloud.object(kind, name)["_timeout"].as_u64().unwrap().next_multiple_of(60)
}

fn with_custom_timeouts(resource: Value, timeouts: Value) -> Value {
    merged(&resource, json!({"options": {"customTimeouts": timeouts}}))
}

#[test]
fn a_timeouts_block_is_set_edited_emptied_and_removed() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let steps = [
        (json!({"timeouts": {"create": "5m"}}), 300),
        (json!({"timeouts": {"create": "5m", "update": "7m"}}), 420),
        (json!({"timeouts": {}}), DEFAULT),
        (json!({"timeouts": {"update": "9m"}}), 540),
        (json!({}), DEFAULT),
    ];
    let types =
        [("sdk:Thing", "sdk_thing"), ("fw:Thing", "fw_thing"), ("fw:Keyless", "fw_keyless")];
    for (step, (inputs, seconds)) in steps.into_iter().enumerate() {
        let inputs = merged(&inputs, json!({"zone": "z", "value": step.to_string()}));
        let program = types.map(|(token, kind)| (kind, declared(token, "web", inputs.clone())));
        stack.resources(Value::from_iter(program)).up().without_warnings();
        assert_eq!(types.map(|(_, kind)| allowed(&cloud, kind, "web")), [seconds; 3], "{inputs}");
        if step % 2 == 0 {
            stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).ok();
        }
    }
}

/// The legacy SDK plans no change for this edit, and reads the timeout of a delete from its state.
#[test]
fn an_edit_of_nothing_but_the_delete_timeout_counts() {
    for provider in SDKS {
        let (cloud, plugin) = TestCloud::with_plugin(provider);
        let inputs = |limit: &str| json!({"name": "web", "timeouts": {"delete": limit}});
        let mut thing = plugin.create(&token(provider, "Thing"), "web", inputs("1ms"));
        cloud.faults(json!([{"on": "delete", "sleep": 0.3}]));
        assert!(plugin.delete(&mut thing).unwrap_err().message.contains("timed out"));

        plugin.up(&mut thing, inputs("1h")).unwrap();
        assert_eq!(plugin.preview(&thing, inputs("1h")).unwrap().op, "same");
        plugin.delete(&mut thing).unwrap();
    }
}

#[test]
fn custom_timeouts_reach_the_providers_own() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let types =
        [("sdk:Thing", "sdk_thing"), ("fw:Thing", "fw_thing"), ("fw:Keyless", "fw_keyless")];
    let program = |value: &str, delete: &str| {
        let timeouts = json!({"create": "40m", "update": "50m", "delete": delete});
        Value::from_iter(types.map(|(token, kind)| {
            let resource = declared(token, "web", json!({"zone": "z", "value": value}));
            (kind, with_custom_timeouts(resource, timeouts.clone()))
        }))
    };
    stack.resources(program("old", "1s")).up();
    assert_eq!(types.map(|(_, kind)| allowed(&cloud, kind, "web")), [2400; 3]);
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).ok();
    stack.resources(program("new", "1s")).up();
    assert_eq!(types.map(|(_, kind)| allowed(&cloud, kind, "web")), [3000; 3]);

    cloud.faults(json!([{"on": "delete", "sleep": 3600}]));
    let destroy = stack.pulumi(&["destroy", "--continue-on-error"]).failed();
    assert!(
        types.iter().all(|(_, kind)| destroy.error_of(kind).contains("timed out")),
        "{destroy}"
    );
    assert_eq!(stack.state().names().len(), 3);
}

#[test]
fn without_timeouts_of_its_own_the_provider_is_stopped_and_its_result_kept() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let program = SDKS.map(|provider| {
        let resource = declared(&format!("{provider}:Values"), "slow", json!({}));
        (provider, with_custom_timeouts(resource, json!({"create": "3s"})))
    });
    cloud.faults(json!([{"on": "create", "sleep": 3600}]));
    let up =
        stack.resources(Value::from_iter(program)).pulumi(&["up", "--continue-on-error"]).failed();
    let warnings = up.warnings();
    assert_eq!(
        warnings.iter().filter(|it| it.contains("3s from `customTimeouts`")).count(),
        2,
        "{up}"
    );
    assert_eq!(stack.state().names(), ["fw", "sdk"]);
}

/// Stop is for a whole provider, and the legacy SDK never gets over it.
#[test]
fn the_provider_goes_on_working_after_one_resource_has_timed_out() {
    for provider in SDKS {
        let (cloud, plugin) = TestCloud::with_plugin(provider);
        cloud.faults(json!([
            {"on": "create", "name": "slow", "sleep": 3600},
            {"on": "create", "name": "next", "sleep": 0.1},
        ]));
        let slow = Resource::new(&token(provider, "Values"), "slow");
        let request = json!({"urn": slow.urn, "properties": {"name": "slow"}, "timeout": 2});
        assert_eq!(plugin.try_call("Create", request).unwrap_err().partial.unwrap()["id"], "slow");
        plugin.create(&token(provider, "Values"), "next", json!({"name": "next"}));
    }
}
