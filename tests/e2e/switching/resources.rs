//! One resource handed from one bridge to the other, over gRPC.

use base64::prelude::*;

use super::as_seen;
use crate::go_bridge::{self, recorded};
use crate::support::*;

/// Both bridges on one test provider and one store.
struct Pair {
    go_bridge: Plugin,
    trestle: Plugin,
    cloud: TestCloud,
}

impl Pair {
    fn start(package: &Package) -> Self {
        let sandbox = Sandbox::new();
        let cloud = TestCloud::within(&sandbox);
        let go_bridge = go_bridge::start(&sandbox, package, json!({}));
        Self { go_bridge, trestle: cloud.plugin(package), cloud }
    }
}

/// Resource types and inputs, each with a top-level change that updates it.
fn shapes(provider: &str) -> Vec<(&'static str, Value, Value)> {
    let item = |key: &str| json!({"key": key, "innerSets": [{"key": "y"}, {"key": "x"}]});
    let items = json!([item("b"), item("a")]);
    let mut nested = json!({"singleBlock": item("s"), "listBlocks": items, "setBlocks": items});
    let mut values = json!({
        "text": "", "number": 0.1, "integer": 0, "flag": false, "strings": [], "labels": ["b", "a"],
        "tags": {"snake_key": "", "camelKey": "v"}, "rows": [["a"], []],
    });
    let (value, block) = (json!({"value": "new"}), json!({"singleBlock": {"value": "new"}}));
    let mut shapes = vec![(
        "Thing",
        json!({"size": 3, "passwordWo": "w", "passwordWoVersion": 1}),
        value.clone(),
    )];
    if provider == "fw" {
        nested["singleItem"] = item("s");
        nested["setItems"] = items;
        nested["mapItems"] = json!({"snake_key": item("m")});
        values["object"] = json!({"key": "k"});
        values["anything"] = json!({"mixed_list": [1, "a"], "list": ["a", "b"], "flag": true});
        shapes.push(("NullId", json!({}), value));
    }
    shapes.push(("Values", values, json!({"text": "new"})));
    for kind in ["Plain", "Computed", "Defaulted"] {
        shapes.push((kind, nested.clone(), block.clone()));
        shapes.push((kind, json!({}), json!({"singleBlock": item("s")})));
    }
    for (index, (_, inputs, _)) in shapes.iter_mut().enumerate() {
        inputs["name"] = format!("case-{index}").into();
    }
    shapes
}

/// The resources that the Go bridge created, and a new cloud that holds their objects.
fn created_by_go_bridge(
    recording: &str,
    package: &Package,
    cases: &[(&str, Value)],
) -> (Vec<Resource>, TestCloud) {
    let mut written = recorded(recording, || {
        let Pair { go_bridge, cloud, .. } = Pair::start(package);
        let create = |(kind, inputs): &(&str, Value)| {
            go_bridge.create(&package.token(kind), "it", inputs.clone())
        };
        let resources = Vec::from_iter(cases.iter().map(create));
        json!({"resources": resources, "cloud": cloud.objects()})
    });
    let cloud = TestCloud::within(&Sandbox::new());
    cloud.restore(&written["cloud"]);
    let resources: Vec<Resource> = serde_json::from_value(written["resources"].take()).unwrap();
    assert_eq!(resources.len(), cases.len(), "{recording} is out of date");
    (resources, cloud)
}

/// The ID and the outputs, without secret marks: only the real engine's Configure makes the Go
/// bridge set them.
fn seen_by_programs(resource: &Resource) -> (&str, Value) {
    (&resource.id, as_seen(&reveal(&resource.outputs)))
}

#[test]
fn trestle_takes_over_every_shape_of_value() {
    for provider in SDKS {
        let (package, shapes) = (Package::test(provider), shapes(provider));
        let cases = shapes.iter().map(|(kind, inputs, _)| (*kind, inputs.clone()));
        let (resources, cloud) =
            created_by_go_bridge(&format!("shapes-{provider}"), &package, &Vec::from_iter(cases));
        let trestle = cloud.plugin(&package);
        for ((kind, inputs, edit), theirs) in shapes.into_iter().zip(resources) {
            let case = format!("{provider} {kind}: {inputs}");
            let mut resource = theirs.clone();
            let step = trestle.up(&mut resource, inputs.clone()).expect(&case);
            assert!(step.op == "same" || never_settles(provider, kind), "{case}: {}", step.reply);
            let step = trestle.up(&mut resource, merged(&inputs, edit)).expect(&case);
            assert_eq!(step.op, "update", "{case}");
            trestle.delete(&mut resource).expect(&case);

            let ours = trestle.create(&package.token(kind), "it", inputs);
            // The Go bridge makes the ID `{<nil>}` of a null.
            if kind != "NullId" {
                assert_eq!(seen_by_programs(&ours), seen_by_programs(&theirs), "{case}");
            }
        }
    }
}

/// With computed members in set elements, the legacy SDK plans a change under every client.
fn never_settles(provider: &str, kind: &str) -> bool {
    (provider, kind) == ("sdk", "Computed")
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_go_bridge_takes_over_every_shape_of_value() {
    for provider in SDKS {
        let package = Package::test(provider);
        let Pair { go_bridge, trestle, .. } = Pair::start(&package);
        for (kind, inputs, edit) in shapes(provider) {
            let case = format!("{provider} {kind}: {inputs}");
            let mut resource = trestle.create(&package.token(kind), "it", inputs.clone());
            let step = go_bridge.up(&mut resource, inputs.clone()).expect(&case);
            // The Go bridge plans a change for computed members in sets with any provider.
            assert!(step.op == "same" || kind == "Computed", "{case}: {}", step.reply);
            let edited = merged(&inputs, edit);
            assert_eq!(go_bridge.up(&mut resource, edited.clone()).expect(&case).op, "update");
            let back = trestle.preview(&resource, edited).expect(&case);
            assert!(back.op == "same" || never_settles(provider, kind), "{case}: {}", back.reply);
            go_bridge.delete(&mut resource).expect(&case);
        }
    }
}

/// Has `plugin` update the `Thing` called `a`, and checks the private state that its plan got.
fn assert_private_state_arrives(plugin: &Plugin, cloud: &TestCloud, thing: &mut Resource) {
    plugin.up(thing, json!({"name": "a", "value": "new"})).unwrap();
    let private = text(&cloud.calls("plan").pop().unwrap()["prior_private"]);
    // The Framework keeps each private value as base64 of its JSON.
    assert!(private.contains(&BASE64_STANDARD.encode("\"SECRET-private/a@1\"")), "{private}");
}

#[test]
fn the_go_bridges_private_state_reaches_the_provider() {
    let (fw, cases) = (Package::test("fw"), [("Thing", json!({"name": "a"}))]);
    let (mut resources, cloud) = created_by_go_bridge("resource-private", &fw, &cases);
    assert_private_state_arrives(&cloud.plugin(&fw), &cloud, &mut resources[0]);
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn trestles_private_state_reaches_the_provider_through_the_go_bridge() {
    let fw = Package::test("fw");
    let Pair { go_bridge, trestle, cloud } = Pair::start(&fw);
    let mut thing = trestle.create(&fw.token("Thing"), "a", json!({"name": "a"}));
    // The engine reveals secrets to a plugin that does not accept them.
    thing.outputs = reveal(&thing.outputs);
    assert_private_state_arrives(&go_bridge, &cloud, &mut thing);
}

#[test]
fn the_go_bridges_state_is_upgraded_by_a_newer_provider() {
    let inputs = json!({"name": "a", "oldLabel": "kept", "size": "3", "widened": {"key": "w"}});
    let (mut resources, cloud) =
        created_by_go_bridge("resource-versioned", &Package::test("fw"), &[("Versioned", inputs)]);
    let resource = &mut resources[0];

    let trestle = cloud.plugin(&cloud.release("fw", 2));
    let inputs = json!({"name": "a", "label": "kept", "size": 3, "wideneds": [{"key": "w"}]});
    assert_eq!(trestle.up(resource, inputs).unwrap().op, "same");
    assert_eq!(trestle.refresh(resource).unwrap().op, "same");
    assert_eq!(resource.outputs["label"], "kept");
}

#[test]
fn the_go_bridges_state_moves_only_after_a_refresh() {
    let (fw, cases) = (Package::test("fw"), [("Source", json!({"name": "box", "text": "kept"}))]);
    let (mut resources, cloud) = created_by_go_bridge("resource-moved", &fw, &cases);
    let source = &mut resources[0];

    let plugin = cloud.plugin(&fw);
    let as_target = |source: &Resource| Resource {
        urn: Resource::new(&fw.token("Target"), "it").urn,
        ..source.clone()
    };
    let inputs = json!({"name": "box", "value": "kept"});
    let refusal = plugin.preview(&as_target(source), inputs.clone()).unwrap_err().message;
    assert!(refusal.contains("`pulumi refresh` first"), "{refusal}");

    plugin.refresh(source).unwrap();
    let mut target = as_target(source);
    assert_eq!(plugin.up(&mut target, inputs).unwrap().op, "update");
    assert_eq!(target.outputs["value"], "kept");
    assert_eq!(cloud.calls("update").len(), 0);
}
