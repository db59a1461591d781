//! The words after `package add`, and the parameter value that each bridge makes of them.

use base64::prelude::*;

use crate::shipping::cache_random;
use crate::support::*;

/// The parameter value in a package schema.
fn parameter(schema: &Value) -> Value {
    let value = BASE64_STANDARD.decode(text(&schema["parameterization"]["parameter"])).unwrap();
    serde_json::from_slice(&value).unwrap()
}

/// Has `executable` load the package in `schema`, as it would for an SDK, and returns its schema.
fn reload(sandbox: &Sandbox, executable: &str, schema: &Value) -> Value {
    let plugin = Plugin::launch(sandbox, executable);
    let value = &schema["parameterization"]["parameter"];
    let value = json!({"name": schema["name"], "version": schema["version"], "value": value});
    assert_eq!(plugin.call("Parameterize", json!({"value": value}))["name"], schema["name"]);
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

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn arguments_mean_what_they_mean_to_the_go_bridge() {
    let (sandbox, go_bridge) = (Sandbox::new(), tool("bin/go-bridge"));
    let cache = sandbox.root("cache");
    sandbox.env("PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR", &cache);
    cache_random(&sandbox, &cache);
    sandbox
        .script("bin/terraform-provider-tls", &format!("exec {}", Package::upstream("tls").path));
    for line in [
        "hashicorp/random",
        "HashiCorp/Random ~>3.6",
        "registry.opentofu.org/hashicorp/random 3.9.0 --provider-name dice",
        "hashicorp/random --include random_pet,random_id --include=random_uuid",
        "--exclude random_pet hashicorp/random",
        "./bin/terraform-provider-tls --include tls_public_key,tls_private_key",
        "./bin/terraform-provider-tls --exclude tls_certificate --provider-name my-tls",
    ] {
        let args = Vec::from_iter(line.split(' '));
        let [ours, theirs] = [TRESTLE, &go_bridge].map(|it| schema_from(&sandbox, it, &args));
        let summary = |schema: &Value| {
            let mut value = parameter(schema);
            value.as_object_mut().unwrap().remove("trestle");
            // Trestle sorts the filters.
            let value = super::as_seen(&value);
            json!([schema["name"], schema["version"], value, tokens(schema)])
        };
        assert_eq!(summary(&ours), summary(&theirs), "{line}");
        assert_eq!(summary(&reload(&sandbox, TRESTLE, &theirs)), summary(&theirs), "{line}");
    }
}
