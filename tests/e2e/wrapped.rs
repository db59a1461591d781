//! CLI 3.125, which has no `package add`, on providers made by `trestle wrap`.

use crate::support::*;

#[test]
fn the_old_cli_runs_wrapped_providers_through_a_whole_life() {
    let (random, restapi) = (Package::upstream("random"), Package::upstream("restapi"));
    let store = JsonStore::start();
    let stack = Stack::on_old_cli();
    stack.wrap(&random, "3.9.0");
    stack.wrap(&restapi, "3.0.0");
    stack.config(json!({"restapi:uri": store.url, "restapi:writeReturnsObject": true}));
    let thing = |size: u32| json!({"id": "one", "size": size});
    let resources = |size: u32| {
        json!({
            "pet": {"type": random.token("Pet"), "properties": {"length": size}},
            "thing": {
                "type": restapi.token("Object"),
                "properties": {"path": "/things", "data": thing(size).to_string()},
            },
        })
    };

    stack.python_resources(resources(1));
    let up = stack.pulumi(&["up", "--skip-preview=false"]).ok().without_warnings();
    up.changed(json!({"pet": "create", "thing": "create"}));
    assert_eq!(store.objects()["/things/one"], thing(1));
    stack.preview_is_empty();

    let up = stack.python_resources(resources(2)).up();
    assert_eq!(up.drawn("pet")[0], "~ length: 1 => 2");
    up.changed(json!({"pet": "replace", "thing": "update"}));
    assert_eq!(store.objects()["/things/one"], thing(2));
    stack.refresh_is_empty();

    store.objects().insert("/things/one".into(), thing(9));
    stack.refresh().changed(json!({"thing": "update"}));
    stack.import(&[(&random.token("Integer"), "port", "1500,1024,2048")]);
    let state = stack.state();
    assert_eq!(text(&state["pet"]["id"]).split('-').count(), 2);
    assert_eq!(state["port"]["outputs"]["result"], 1500);

    stack.destroy().changed(json!({"pet": "delete", "port": "delete", "thing": "delete"}));
    assert!(store.objects().is_empty());
}

#[test]
fn the_old_cli_generates_an_sdk_that_calls_a_providers_functions() {
    let stack = Stack::on_old_cli();
    stack.wrap(&Package::upstream("local"), "2.9.0");
    stack.pulumi(&["package", "gen-sdk", "local", "--language", "python"]).ok();
    let install = "install --no-index --no-deps --no-build-isolation --target site ./sdk/python";
    stack.run("pip", &Vec::from_iter(install.split(' '))).ok();
    stack.env("PYTHONPATH", &stack.path("site"));
    let program = [
        "import pulumi, pulumi_local as local",
        "pulumi.export('found', [local.direxists(path=it).result for it in ('/', '/absent')])",
    ];
    stack.write("__main__.py", program.join("\n"));
    stack.up();
    assert_eq!(stack.state().outputs()["found"], json!([true, false]));
}
