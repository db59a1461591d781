//! The names that Check makes up, under each of the engine's modes.

use base64::prelude::*;

use super::both;
use crate::support::*;

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn autonames_are_the_go_bridges() {
    let fw = Package::test("fw");
    let plugins = both(&fw, &json!({}));
    let offer = |mode| json!({"autonaming": {"mode": mode, "proposedName": "offered"}});
    for (request, name) in [
        (json!({}), "web-614742c"),
        (json!({"olds": {"name": "old"}}), "old"),
        (json!({"news": {"name": "mine"}}), "mine"),
        (offer("PROPOSE"), "offered"),
        (offer("ENFORCE"), "offered"),
        (merged(&offer("ENFORCE"), json!({"olds": {"name": "old"}})), "old"),
        (merged(&offer("ENFORCE"), json!({"news": {"name": "mine"}})), "mine"),
        (merged(&offer("DISABLE"), json!({"olds": {"name": "old"}})), "old"),
    ] {
        let urn = Resource::new(&fw.token("Thing"), "web").urn;
        let seed = BASE64_STANDARD.encode("seed");
        let plain = json!({"urn": urn, "olds": {}, "news": {}, "randomSeed": seed});
        let checked =
            plugins.each_ref().map(|it| it.call("Check", merged(&plain, request.clone())));
        assert_eq!(checked.map(|reply| text(&reply["inputs"]["name"])), [name; 2], "{request}");
    }
}

#[test]
fn the_engines_autonaming_settings_apply() {
    let stack = Stack::with(&[&Package::test("fw").include(&["fw_thing"])]);
    TestCloud::within(&stack);
    stack.resources(json!({"web": {"type": "fw:index:Thing"}}));
    let settings = stack.read("Pulumi.test.yaml");
    let set = |autonaming: Value| {
        let config = json!({"pulumi:autonaming": autonaming});
        stack.write("Pulumi.test.yaml", format!("{settings}\nconfig: {config}\n"));
    };
    set(json!({"mode": "disabled"}));
    stack.preview_fails().says("name");
    set(json!({"mode": "verbatim"}));
    stack.preview().says(": \"web\"");
    set(json!({"pattern": "${stack}-${name}"}));
    stack.preview().says(": \"test-web\"");
}
