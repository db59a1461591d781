//! The words after `package add`, and the parameter value that each bridge makes of them.

use base64::prelude::*;

use super::as_seen;
use crate::go_bridge::recorded;
use crate::shipping::cache_random;
use crate::support::*;

/// The parameter value in a package schema.
fn parameter(schema: &Value) -> Value {
    let value = BASE64_STANDARD.decode(text(&schema["parameterization"]["parameter"])).unwrap();
    serde_json::from_slice(&value).unwrap()
}

/// Has Trestle load the package that [`summary`] gave, as it would for an SDK. Returns its schema.
fn reload(sandbox: &Sandbox, package: &Value) -> Value {
    let plugin = Plugin::launch(sandbox, TRESTLE);
    let value = BASE64_STANDARD.encode(package["parameter"].to_string());
    let value = json!({"name": package["name"], "version": package["version"], "value": value});
    assert_eq!(plugin.call("Parameterize", json!({"value": value}))["name"], package["name"]);
    plugin.schema()
}

fn schema_from(sandbox: &Sandbox, executable: &str, args: &[&str]) -> Value {
    let mut plugin = Plugin::launch(sandbox, executable);
    plugin.parameterize(args).unwrap_or_else(|error| panic!("{executable} {args:?}: {error:?}"));
    plugin.schema()
}

/// Without those of ephemeral resources, which only Trestle has.
fn tokens(schema: &Value) -> Vec<&str> {
    let sections = ["resources", "functions"].map(|section| schema[section].as_object());
    let tokens = sections.into_iter().flatten().flat_map(|section| section.keys());
    tokens.map(String::as_str).filter(|token| !token.contains(":open")).collect()
}

/// What a schema says of its package, without Trestle's additions to the parameter value.
fn summary(schema: &Value) -> Value {
    let mut parameter = parameter(schema);
    parameter.as_object_mut().unwrap().remove("trestle");
    let (name, version) = (&schema["name"], &schema["version"]);
    json!({"name": name, "version": version, "parameter": parameter, "tokens": tokens(schema)})
}

const ARGUMENTS: [&str; 7] = [
    "hashicorp/random",
    "HashiCorp/Random ~>3.6",
    "registry.opentofu.org/hashicorp/random 3.9.0 --provider-name dice",
    "hashicorp/random --include random_pet,random_id --include=random_uuid",
    "--exclude random_pet hashicorp/random",
    "./bin/terraform-provider-tls --include tls_public_key,tls_private_key",
    "./bin/terraform-provider-tls --exclude tls_certificate --provider-name my-tls",
];

#[test]
fn arguments_mean_what_they_mean_to_the_go_bridge() {
    let sandbox = Sandbox::new();
    let cache = sandbox.root("cache");
    sandbox.env("PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR", &cache);
    cache_random(&sandbox, &cache);
    sandbox.in_project(&Package::upstream("tls"));
    let package_from = |executable: &str, line: &str| {
        summary(&schema_from(&sandbox, executable, &Vec::from_iter(line.split(' '))))
    };
    let answers = recorded("arguments", || {
        Value::from_iter(ARGUMENTS.map(|line| (line, package_from(&tool("bin/go-bridge"), line))))
    });
    for line in ARGUMENTS {
        let theirs = &answers[line];
        // Trestle sorts the filters.
        for ours in [package_from(TRESTLE, line), summary(&reload(&sandbox, theirs))] {
            assert_eq!(as_seen(&ours), as_seen(theirs), "{line}");
        }
    }
}
