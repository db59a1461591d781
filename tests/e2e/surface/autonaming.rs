//! The names that Check makes up, under each of the engine's modes.

use base64::prelude::*;

use crate::go_bridge::{self, recorded};
use crate::support::*;

#[test]
fn autonames_are_the_go_bridges() {
    let fw = Package::test("fw");
    let offer = |mode| json!({"autonaming": {"mode": mode, "proposedName": "offered"}});
    let seed = |bytes: &[u8]| json!({"randomSeed": BASE64_STANDARD.encode(bytes)});
    let requests = [
        json!({}),
        seed(&[0; 32]),
        seed(&[0xff; 32]),
        seed(&[7; 100]),
        json!({"urn": Resource::new(&fw.token("Thing"), "Web server_1").urn}),
        json!({"olds": {"name": "old"}}),
        json!({"news": {"name": "mine"}}),
        offer("PROPOSE"),
        offer("ENFORCE"),
        merged(&offer("ENFORCE"), json!({"olds": {"name": "old"}})),
        merged(&offer("ENFORCE"), json!({"news": {"name": "mine"}})),
        merged(&offer("DISABLE"), json!({"olds": {"name": "old"}})),
    ];
    let urn = Resource::new(&fw.token("Thing"), "web").urn;
    let plain = merged(&seed(b"seed"), json!({"urn": urn, "olds": {}, "news": {}}));
    let names_from = |plugin: Plugin| {
        Value::from_iter(requests.iter().map(|request| {
            let reply = plugin.call("Check", merged(&plain, request.clone()));
            json!({"request": request, "name": text(&reply["inputs"]["name"])})
        }))
    };
    let theirs =
        recorded("autonames", || names_from(go_bridge::start(&Sandbox::new(), &fw, json!({}))));
    assert_eq!(names_from(Plugin::start(&Sandbox::new(), &fw, json!({}))), theirs);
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
