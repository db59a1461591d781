//! One resource handed from one bridge to the other, over gRPC.

use base64::prelude::*;

use super::as_seen;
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
        let go_bridge = Plugin::go_bridge(&sandbox, package);
        go_bridge.configure(json!({})).unwrap();
        Self { go_bridge, trestle: cloud.plugin(package), cloud }
    }

    /// Each direction: a name, the bridge that creates, and the one that takes over.
    fn directions(&self) -> [(&'static str, &Plugin, &Plugin); 2] {
        [("from-go", &self.go_bridge, &self.trestle), ("to-go", &self.trestle, &self.go_bridge)]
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
    shapes
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn each_bridge_takes_over_every_shape_of_value() {
    for provider in ["sdk", "fw"] {
        let package = Package::test(provider);
        let pair = Pair::start(&package);
        for (index, (kind, inputs, edit)) in shapes(provider).into_iter().enumerate() {
            let mut seen = Vec::new();
            for (direction, first, second) in pair.directions() {
                let case = format!("{provider} {kind} {direction}: {inputs}");
                let inputs = merged(&inputs, json!({"name": format!("case-{index}")}));
                let mut resource = Resource::new(&package.token(kind), "it");
                first.up(&mut resource, inputs.clone()).expect(&case);
                // Only the real engine's Configure makes the Go bridge mark secrets.
                seen.push((resource.id.clone(), as_seen(&reveal(&resource.outputs))));
                // With computed members in set elements the legacy SDK never settles, under any
                // client, and nor does the Go bridge, with any provider.
                let is_settled = |plugin: &Plugin, op: &str| {
                    let is_go_bridge = std::ptr::eq(plugin, &pair.go_bridge);
                    op == "same" || kind == "Computed" && (provider == "sdk" || is_go_bridge)
                };
                let step = second.up(&mut resource, inputs.clone()).expect(&case);
                assert!(is_settled(second, step.op), "{case}: {}", step.reply);
                let edited = merged(&inputs, edit.clone());
                assert_eq!(second.up(&mut resource, edited.clone()).expect(&case).op, "update");
                let back = first.preview(&resource, edited).expect(&case);
                assert!(is_settled(first, back.op), "{case}: {}", back.reply);
                second.delete(&mut resource).expect(&case);
            }
            // The Go bridge makes the ID `{<nil>}` of a null.
            if kind != "NullId" {
                assert_eq!(seen[0], seen[1], "programs see another {provider} {kind}");
            }
        }
    }
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn private_state_reaches_the_provider_through_the_other_bridge() {
    let package = Package::test("fw");
    let pair = Pair::start(&package);
    for (name, first, second) in pair.directions() {
        let mut thing = first.create(&package.token("Thing"), name, json!({"name": name}));
        // The engine reveals secrets to a plugin that does not accept them.
        thing.outputs = reveal(&thing.outputs);
        second.up(&mut thing, json!({"name": name, "value": "new"})).unwrap();

        let plan = pair.cloud.calls("plan").pop().unwrap();
        let private = text(&plan["prior_private"]);
        // The Framework keeps each private value as base64 of its JSON.
        let stored = BASE64_STANDARD.encode(format!("\"SECRET-private/{name}@1\""));
        assert!(private.contains(&stored), "{name}: {private}");
    }
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_go_bridges_state_is_upgraded_by_a_newer_provider() {
    let package = Package::test("fw");
    let Pair { go_bridge, cloud, .. } = Pair::start(&package);
    let inputs = json!({"name": "a", "oldLabel": "kept", "size": "3", "widened": {"key": "w"}});
    let mut resource = go_bridge.create(&package.token("Versioned"), "a", inputs);

    let trestle = cloud.plugin(&cloud.release("fw", 2));
    let inputs = json!({"name": "a", "label": "kept", "size": 3, "wideneds": [{"key": "w"}]});
    assert_eq!(trestle.up(&mut resource, inputs).unwrap().op, "same");
    assert_eq!(trestle.refresh(&mut resource).unwrap().op, "same");
    assert_eq!(resource.outputs["label"], "kept");
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_go_bridges_state_moves_only_after_a_refresh() {
    let sandbox = Sandbox::new();
    let (cloud, fw) = (TestCloud::within(&sandbox), Package::test("fw"));
    let go_bridge = Plugin::go_bridge(&sandbox, &fw);
    go_bridge.configure(json!({})).unwrap();
    let mut source =
        go_bridge.create(&fw.token("Source"), "box", json!({"name": "box", "text": "kept"}));

    let plugin = cloud.plugin(&fw);
    let as_target = |source: &Resource| Resource {
        urn: Resource::new(&fw.token("Target"), "box").urn,
        ..source.clone()
    };
    let inputs = json!({"name": "box", "value": "kept"});
    let refusal = plugin.preview(&as_target(&source), inputs.clone()).unwrap_err().message;
    assert!(refusal.contains("`pulumi refresh` first"), "{refusal}");

    plugin.refresh(&mut source).unwrap();
    let mut target = as_target(&source);
    assert_eq!(plugin.up(&mut target, inputs).unwrap().op, "update");
    assert_eq!(target.outputs["value"], "kept");
    assert_eq!(cloud.calls("update").len(), 0);
}
