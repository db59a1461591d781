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
        "copy": declared("fw:Values", "copy", copied),
    }));
    stack.up().changed(json!({"made": "create", "copy": "create"})).says("reserves");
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
    let preview = preview.says(r#"tagsAll.team: "old" => "new""#);
    assert!(!preview.stdout.contains("tagsAll.filler"), "{preview}");
}
