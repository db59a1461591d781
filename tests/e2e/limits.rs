//! Large numbers, deep and large values, and many resources.

use crate::support::*;

/// 2^53 + 1, the first integer that a double cannot hold.
const BIG: u64 = 9_007_199_254_740_993;

#[test]
fn an_integer_that_no_double_holds_stays_exact() {
    for provider in SDKS {
        let (cloud, plugin) = TestCloud::with_plugin(provider);
        let kind = format!("{provider}_thing");
        let inputs = |value: &str| json!({"name": "web", "size": BIG.to_string(), "value": value});
        let mut thing = plugin.create(&token(provider, "Thing"), "web", inputs("old"));
        assert_eq!(cloud.object(&kind, "web")["size"], BIG);
        assert_eq!(thing.outputs["size"], BIG - 1);
        let warnings = plugin.take_warnings();
        assert!(matches!(&warnings[..], [only] if only.contains("`size`")), "{warnings:?}");

        assert_eq!(plugin.refresh(&mut thing).unwrap().op, "same");
        assert_eq!(plugin.up(&mut thing, inputs("new")).unwrap().diff, json!({"value": "update"}));
        assert_eq!(cloud.object(&kind, "web")["size"], BIG);

        // Both have the same nearest double.
        cloud.drift(&kind, "web", json!({"size": BIG - 1}));
        plugin.refresh(&mut thing).unwrap();
        assert_eq!(plugin.up(&mut thing, inputs("new")).unwrap().diff, json!({"size": "update"}));
        assert_eq!(cloud.object(&kind, "web")["size"], BIG);
    }
}

#[test]
fn a_large_integer_from_the_cloud_passes_through_the_stack() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let program = |value: &str| {
        let thing = declared("fw:Thing", "web", json!({"size": 1, "value": value}));
        json!({"web": merged(&thing, json!({"options": {"ignoreChanges": ["size"]}}))})
    };
    stack.resources(program("old")).up();
    cloud.drift("fw_thing", "web", json!({"size": BIG}));
    stack.refresh().says("`size`");
    stack.resources(program("new")).up().changed(json!({"web": "update"}));
    assert_eq!(cloud.object("fw_thing", "web")["size"], BIG);
}

#[test]
fn values_work_up_to_the_limit_on_nesting_and_are_refused_past_it() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let program = |levels: usize, leaf: &str| {
        let mut values = declared("fw:Values", "deep", json!({}));
        values["properties"]["anything"] = nested(levels, leaf);
        Value::from_iter([("deep", values)])
    };
    stack.resources(program(255, "old")).up();
    stack.resources(program(255, "new")).up().says(r#""old" => "new""#);
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).ok();
    for levels in [256, 600] {
        stack.resources(program(levels, "new")).up_fails().says("`anything` nests deeper");
    }
    stack.destroy();
    assert_eq!(cloud.count("fw_values"), 0);
}

/// `leaf` inside objects and arrays by turns.
fn nested(levels: usize, leaf: &str) -> Value {
    let wrap = |inner, level| match level % 2 {
        0 => Value::from_iter([("in", inner)]),
        _ => Value::Array(vec![inner]),
    };
    (0..levels).fold(leaf.into(), wrap)
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "needs scripts/test --slow")]
fn a_50_mb_string_lives_a_whole_life() {
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    let inputs = json!({"name": "web", "text": "0123456789".repeat(5_000_000)});
    let mut values = plugin.create(&token("fw", "Values"), "web", inputs.clone());
    assert!(values.outputs["text"] == inputs["text"]);
    plugin.delete(&mut values).unwrap();
    assert_eq!(cloud.count("fw_values"), 0);

    let inputs = json!({"name": "web", "text": "x".repeat(65 << 20)});
    let refusal = plugin.check(&values, inputs).unwrap_err().message;
    assert!(refusal.contains("64 MiB") && refusal.contains("`text`"), "{refusal}");
}

/// The state that goes with an error travels in a header, which has a limit of its own.
#[test]
fn a_large_half_made_resource_is_recorded() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let program = |names: &[&str]| {
        Value::from_iter(names.iter().map(|it| (*it, declared("fw:Thing", it, json!({})))))
    };
    let fault = |name: &str, megabytes: usize| {
        let state = json!({"value": "x".repeat(megabytes * 1_000_000)});
        json!({"on": "create", "name": name, "partial": "quota exceeded", "set": state})
    };
    cloud.faults(json!([fault("large", 1), fault("huge", 9)]));
    let up = stack.resources(program(&["large", "huge"])).pulumi(&["up", "--continue-on-error"]);
    let up = up.failed().says("`value` is too large");
    assert!(up.error_of("huge").contains("quota exceeded"));
    assert_eq!(up.warnings().len(), 1);
    cloud.heal();
    stack.preview().changed(json!({"large": "replace", "huge": "replace"}));
    stack.destroy();
    assert_eq!(cloud.count("fw_thing"), 0);

    let plugin = cloud.plugin(&Package::test("fw"));
    let mut thing = plugin.create(&token("fw", "Thing"), "huge", json!({"name": "huge"}));
    // The object is read after a failed update, and is as large then.
    let huge_on = |op: &str| merged(&fault("huge", 9), json!({"on": op}));
    cloud.faults(json!([huge_on("update"), huge_on("read")]));
    let error = plugin.up(&mut thing, json!({"name": "huge", "size": 1})).unwrap_err();
    assert!(error.message.contains("quota exceeded") && error.message.contains("pulumi refresh"));
}

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "needs scripts/test --slow")]
fn a_thousand_resources_come_up_and_go_down_64_at_a_time() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    // The file backend would write the whole stack two thousand times.
    stack.env("PULUMI_SKIP_CHECKPOINTS", "true").env("PULUMI_EXPERIMENTAL", "true");
    let program = (0..1000).map(|number| {
        let name = format!("r{number}");
        (name.clone(), declared(&format!("{}:Thing", SDKS[number % 2]), &name, json!({})))
    });
    let counts = || ["sdk_thing", "fw_thing"].map(|kind| cloud.count(kind));
    stack.resources(Value::from_iter(program)).pulumi(&["up", "--parallel=64"]).ok();
    assert_eq!(counts(), [500; 2]);
    stack.pulumi(&["destroy", "--parallel=64"]).ok();
    assert_eq!(counts(), [0; 2]);
}
