//! Projects on a machine that lacks the release of Trestle that they pin.

use crate::shipping::ReleaseServer;
use crate::support::*;

fn pet(length: u32) -> Value {
    json!({"pet": {"type": "random:index:Pet", "properties": {"length": length}}})
}

fn remove_plugins(stack: &Stack) {
    for folder in ["pulumi/plugins", "pulumi/schemas"] {
        std::fs::remove_dir_all(stack.root(folder)).ok();
    }
}

#[test]
fn a_project_that_pins_0_1_0_runs_on_the_new_binary_alone() {
    let stack = Stack::within(&Sandbox::new());
    stack.link_plugin(TRESTLE, "trestle", "0.1.0");
    stack.add(&Package::upstream("random"));
    stack.resources(pet(2)).up();
    remove_plugins(&stack);

    stack.trestle(&["install"]).ok().says("trestle install --as-version 0.1.0");
    stack.preview_fails().says("0.1.0");
    stack.trestle(&["install", "--as-version", "0.1.0"]).ok();
    stack.preview_is_empty();
    stack.destroy().changed(json!({"pet": "delete"}));
}

#[test]
fn only_this_release_names_its_download_url() {
    let sandbox = Sandbox::new();
    let named_by = |name, version| {
        let mut plugin = Plugin::launch(&sandbox, &sandbox.link_plugin(TRESTLE, name, version));
        plugin.parameterize(&Package::upstream("random").args()).unwrap();
        plugin.schema()["pluginDownloadURL"].take()
    };
    assert_eq!(named_by("trestle", TRESTLE_VERSION), Value::Null);
    sandbox.env("TRESTLE_DOWNLOAD_URL", "https://example.com/trestle");
    assert_eq!(named_by("trestle", TRESTLE_VERSION), "https://example.com/trestle");
    assert_eq!(named_by("trestle", "0.1.0"), Value::Null);
    assert_eq!(named_by("terraform-provider", GO_BRIDGE_VERSION), Value::Null);
}

#[test]
fn pulumi_fetches_trestle_from_the_url_that_a_package_names() {
    let stack = Stack::new();
    let server = ReleaseServer::start(&stack);
    stack.env("TRESTLE_DOWNLOAD_URL", &server.url);
    stack.add(&Package::upstream("random"));
    eprintln!("{}", stack.run("sh", &["-c", "cat Pulumi.yaml sdks/*/*"]).stdout);

    remove_plugins(&stack);
    stack.unset("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
    stack.pulumi(&["install"]).ok();
    assert!(stack.exists(&stack.plugin_path("trestle", TRESTLE_VERSION)));
    stack.resources(pet(2)).up().changed(json!({"pet": "create"}));
}
