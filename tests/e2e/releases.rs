//! Projects on a machine that lacks the release of Trestle that they pin.

use crate::shipping::{ReleaseServer, cache_random};
use crate::support::*;

const RANDOM: [&str; 2] = ["hashicorp/random", "3.9.0"];

/// A machine that has the provider in its cache, and no plugin.
fn machine() -> Stack {
    let stack = Stack::within(&Sandbox::new());
    cache_random(&stack, &stack.root("pulumi/dynamic_tf_plugins"));
    stack
}

/// The files that Trestle 0.1.0 and the CLI made, and the entries of their stack's export.
fn project_of_0_1_0() -> Stack {
    let stack = machine();
    stack.run("cp", &["-R", &format!("{ROOT}/tests/e2e/releases/0.1.0/."), "."]).ok();
    let mut export = stack.pulumi(&["stack", "export"]).ok().json();
    export["deployment"]["resources"] = stack.read("resources.json").parse().unwrap();
    let file = stack.write("export.json", export.to_string());
    stack.pulumi(&["stack", "import", "--file", &file]).ok();
    stack
}

fn remove_plugins(stack: &Stack) {
    fs_err::remove_dir_all(stack.root("pulumi/plugins")).unwrap();
}

#[test]
fn a_project_of_0_1_0_runs_on_the_new_binary_alone_and_then_moves_to_it() {
    let stack = project_of_0_1_0();
    stack.trestle(&["install"]).ok().says("trestle install --as-version 0.1.0");
    stack.preview_fails().says("0.1.0");
    stack.trestle(&["install", "--as-version", "0.1.0"]).ok();
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).ok().without_warnings();

    // The URL gives the default provider another name.
    stack.env("TRESTLE_DOWNLOAD_URL", &dead_url());
    stack.try_add(&format!("trestle@{TRESTLE_VERSION}"), &RANDOM).ok();
    stack.up().changed(json!({}));

    fs_err::remove_dir_all(stack.root("pulumi/plugins/resource-trestle-v0.1.0")).unwrap();
    stack.destroy().changed(json!({"pet": "delete", "password": "delete", "explicit": "delete"}));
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
    let stack = machine();
    let server = ReleaseServer::start();
    stack.env("TRESTLE_DOWNLOAD_URL", &server.url);
    let advice = stack.trestle(&["install"]).ok().stdout;
    let (_, add) = advice.split_once(": pulumi ").unwrap();
    stack.pulumi(&Vec::from_iter(add.split_whitespace().chain([RANDOM[1]]))).ok();
    assert!(stack.read("sdks/random/random-3.9.0.yaml").contains(&server.url));

    stack.unset("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
    remove_plugins(&stack);
    stack.pulumi(&["install"]).ok();
    assert!(stack.exists(&stack.plugin_path("trestle", TRESTLE_VERSION)));
    stack.resources(json!({"pet": {"type": "random:index:Pet"}}));
    stack.up().changed(json!({"pet": "create"}));

    // The stack names the server too.
    remove_plugins(&stack);
    stack.destroy().changed(json!({"pet": "delete"}));
}

#[test]
fn adopt_names_the_download_url_as_the_engine_would() {
    let (stack, random) = (Stack::new(), Package::upstream("random"));
    let tofu = Tofu::new(&stack, &[&random]);
    tofu.module(&json!({"resource": {"random_pet": {"pet": {}}}})).apply();
    let url = format!("{}/a+b", dead_url());
    stack.env("TRESTLE_DOWNLOAD_URL", &format!("{url}/"));
    let provider = format!("--provider=hashicorp/random={}", random.path);
    stack.trestle(&["adopt", "tofu/terraform.tfstate", &provider, "--yes"]).ok();
    assert!(stack.read("Pulumi.yaml").contains(&format!("pluginDownloadURL: {url}")));

    let stored_provider = || {
        let state = stack.state();
        let entry = state.entries().iter().find(|it| it["type"] == "pulumi:providers:random");
        ["/urn", "/id", "/inputs/__internal"]
            .map(|part| entry.unwrap().pointer(part).unwrap().clone())
    };
    let adopted = stored_provider();
    stack.up().changed(json!({}));
    assert_eq!(stored_provider(), adopted);
}
