//! Results that Pulumi cannot hold or draw as they are: its own markers, and large planned values.

use crate::support::*;

const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";

#[test]
fn a_result_that_equals_a_marker_is_recorded_and_can_be_passed_on() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let marked = json!({"text": UNKNOWN, "tags": {SIGNATURE_KEY: "x"}});
    cloud.faults(json!([{"on": "create", "name": "made", "set": {"chosen": UNKNOWN}}]));
    let copied =
        json!({"text": "${made.chosen}", "tags": {format!("{SIGNATURE_KEY}(literal)"): "x"}});
    stack.resources(json!({
        "made": declared("fw:Values", "made", json!({})),
        "named": declared("fw:Values", &format!("{UNKNOWN}(literal)"), json!({})),
        "copy": declared("fw:Values", "copy", copied),
    }));
    stack
        .up()
        .changed(json!({"made": "create", "named": "create", "copy": "create"}))
        .says("reserves");
    assert_eq!(cloud.object("fw_values", UNKNOWN)["id"], UNKNOWN);
    let copy = cloud.object("fw_values", "copy");
    assert_eq!(json!({"text": copy["text"], "tags": copy["tags"]}), marked);
    stack.preview_is_empty();

    cloud.drift("fw_values", "made", json!({"chosen": UNKNOWN}));
    cloud.drift("fw_values", "copy", json!({"tags": {SIGNATURE_KEY: UNKNOWN}}));
    stack.refresh().changed(json!({"copy": "update"}));
    let repaired = stack.up();
    assert_eq!(
        repaired.diff("copy"),
        json!({format!(r#"tags["{SIGNATURE_KEY}(literal)"]"#): "update"})
    );
    assert_eq!(cloud.object("fw_values", "copy")["tags"], marked["tags"]);
}

#[test]
fn a_change_that_no_input_explains_is_logged_leaf_by_leaf() {
    let (_cloud, stack) = TestCloud::with_stack(&["fw"]);
    let default_tags = |team: &str| {
        let tags = json!({"filler": "x".repeat(3000), "team": team});
        stack.config(json!({"fw:defaultTags": {"tags": tags}}));
    };
    default_tags("old");
    stack.resources(json!({"web": declared("fw:Thing", "web", json!({}))})).up();
    default_tags("new");
    let preview = stack.preview().says("the provider plans to change `web`");
    preview.says(r#"tagsAll.team: "old" => "new""#).omits("tagsAll.filler");
}

#[test]
fn a_drifted_manifest_is_logged_by_its_changed_leaves() {
    const PATH: &str = "/api/v1/namespaces/default/configmaps/settings";
    let cluster = Kubernetes::start();
    let stack = Stack::with(&[&Package::upstream("kubernetes").include(&["kubernetes_manifest"])]);
    let config = cluster.config();
    stack.config(json!({
        "kubernetes:host": config["host"], "kubernetes:token": config["token"],
        "kubernetes:clusterCaCertificate": config["clusterCaCertificate"],
    }));
    let manifest = json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "settings", "namespace": "default"},
        "data": {"filler": "x".repeat(3000), "mode": "fast"},
    });
    let resource =
        json!({"type": "kubernetes:index:Manifest", "properties": {"manifest": manifest}});
    stack.resources(json!({"settings": resource})).up();

    cluster.patch(PATH, json!({"data": {"mode": "slow"}}));
    let preview = stack.pulumi(&["preview", "--refresh"]).ok();
    let text = preview.text();
    let lines = text.lines().map(str::trim);
    let leaves = Vec::from_iter(lines.filter(|line| line.starts_with("object.")));
    assert_eq!(leaves, [r#"object.data.mode: "slow" => "fast""#], "{preview}");
    preview.says("the provider plans to change `settings` (kubernetes:index/manifest:Manifest)");
}
