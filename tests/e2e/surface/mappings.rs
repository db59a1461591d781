//! What converters learn from GetMapping and GetMappings.

use base64::prelude::*;

use crate::go_bridge::recorded;
use crate::support::*;

/// Without the empty values that Go's reader takes for absent ones, and without what the pinned Go
/// bridge does not have: functions, and the wording of deprecations. It also lists an excluded type.
fn comparable(mapping: &Value) -> Value {
    rewrite(mapping, &|mut node| {
        if let Some(entries) = node.as_object_mut() {
            entries.retain(|key, value| {
                let is_left_out = key == "functions" || key == "fw_secret_id";
                !is_left_out && ![json!(null), json!(""), json!({})].contains(value)
            });
            if let Some(message) = entries.get_mut("deprecated").filter(|it| it.is_string()) {
                *message = "Deprecated".into();
            }
        }
        node
    })
}

/// The plugin's mapping for Terraform. It must have none for another key or another provider.
fn mapping_from(plugin: &Plugin, package: &Package) -> Value {
    for (key, providers) in [("terraform", json!([package.name])), ("other", json!([]))] {
        assert_eq!(plugin.call("GetMappings", json!({"key": key}))["providers"], providers);
    }
    assert_eq!(plugin.call("GetMapping", json!({"key": "other"}))["data"], "");
    plugin.try_call("GetMapping", json!({"key": "tf", "provider": "other"})).unwrap_err();
    let reply = plugin.call("GetMapping", json!({"key": "terraform"}));
    assert_eq!(reply["provider"], package.name);
    let data = BASE64_STANDARD.decode(text(&reply["data"])).unwrap();
    comparable(&serde_json::from_slice(&data).unwrap())
}

fn go_bridges_mapping(package: &Package) -> Value {
    mapping_from(&Plugin::go_bridge(&Sandbox::new(), package), package)
}

fn assert_mapping_is(theirs: &Value, package: &Package) {
    let sandbox = Sandbox::new();
    let ours =
        mapping_from(&Plugin::unconfigured(&sandbox, &sandbox.unversioned(package)), package);
    sandbox.write("ours.json", format!("{ours:#}"));
    sandbox.write("theirs.json", format!("{theirs:#}"));
    sandbox.run("diff", &["-u", "theirs.json", "ours.json"]).ok();
}

#[test]
fn mappings_are_the_go_bridges() {
    // One provider on each of Terraform's SDKs.
    for package in ["postgresql", "tls"].map(Package::upstream) {
        let theirs =
            recorded(&format!("mapping-{}", package.name), || go_bridges_mapping(&package));
        assert_mapping_is(&theirs, &package);
    }
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn mappings_of_every_shape_are_the_go_bridges() {
    // We rename a sensitive `id`; the Go bridge does not, and then cannot create the resource.
    for package in [Package::test("sdk"), Package::test("fw").flag("--exclude", "fw_secret_id")] {
        assert_mapping_is(&go_bridges_mapping(&package), &package);
    }
}

#[test]
fn the_cli_gets_a_mapping() {
    let time = Package::upstream("time");
    let command = ["package", "get-mapping", "terraform", "trestle", "time", &time.path];
    let mapping = Stack::new().pulumi(&command).ok().json();
    assert_eq!(mapping["resources"]["time_static"]["tok"], time.token("Static"));
    assert_eq!(mapping["functions"]["rfc3339_parse"]["tok"], time.token("rfc3339Parse"));
}
