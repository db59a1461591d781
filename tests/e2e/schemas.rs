//! Our package schemas against the Go bridge's, and names that it cannot cope with.

mod comparison;

use itertools::Itertools;

use self::comparison::Schema;
use crate::go_bridge::recorded;
use crate::support::*;

fn schema_text(plugin: &Plugin) -> String {
    let Value::String(text) = plugin.call("GetSchema", json!({}))["schema"].take() else {
        panic!("GetSchema gave no text");
    };
    text
}

/// The Go bridge needs minutes and gigabytes for aws, so its answers are kept with the tools.
fn go_bridges_schema(sandbox: &Sandbox, package: &Package) -> Schema {
    let release = package.path.rsplit('/').next().unwrap();
    let kept = format!("{}/schemas-of-go-bridge-{GO_BRIDGE_VERSION}/{release}.json", tool(""));
    if !sandbox.exists(&kept) {
        let text = schema_text(&Plugin::go_bridge(sandbox, package));
        let draft = sandbox.write(&format!("{kept}.{}", std::process::id()), text);
        fs_err::rename(draft, &kept).unwrap();
    }
    Schema::parse(&sandbox.read(&kept))
}

/// `differences.txt` lists what may differ, under each provider's name; docs/names.md says why.
/// The live Go bridge is compared fact by fact, and its recording by digests.
fn assert_matches_go_bridge(name: &str) {
    let (sandbox, package) = (Sandbox::new(), Package::upstream(name));
    // The Go bridge knows no version for a local binary, and Go's import path holds one.
    let unversioned = sandbox.unversioned(&package);
    let ours = Schema::parse(&schema_text(&Plugin::unconfigured(&sandbox, &unversioned)));
    let lines = include_str!("schemas/differences.txt").lines();
    let listed = Vec::from_iter(lines.filter_map(|line| line.strip_prefix(&format!("{name} "))));

    let theirs = recorded(&format!("schema-{name}"), || {
        let theirs = go_bridges_schema(&sandbox, &package);
        assert_eq!(ours.differences(&theirs), listed, "in {name}");
        theirs.digests(&[])
    });
    let ours = ours.digests(&listed);
    let groups = [&ours, &theirs].into_iter().flat_map(|it| it.as_object().unwrap().keys());
    let differing = groups.unique().filter(|group| ours[group] != theirs[group]).join(", ");
    assert!(differing.is_empty(), "{name} differs in {differing}; scripts/test --rival shows how");
}

#[test]
fn small_schemas_equal_the_go_bridges() {
    for name in ["random", "tls", "local", "time", "null", "postgresql", "restapi", "kubernetes"] {
        assert_matches_go_bridge(name);
    }
}

#[test]
fn the_aws_schema_equals_the_go_bridges() {
    assert_matches_go_bridge("aws");
}

#[test]
fn filters_and_another_name_work_as_in_the_go_bridge() {
    let sandbox = Sandbox::new();
    let local = sandbox.unversioned(&Package::upstream("local"));
    let packages = [
        local.clone().include(&["local_file"]),
        local.flag("--exclude", "local_file,local_command").flag("--provider-name", "my-disk"),
    ];
    let facts_from = |start: fn(&Sandbox, &Package) -> Plugin| {
        Value::from_iter(packages.iter().map(|package| {
            json!(Schema::parse(&schema_text(&start(&Sandbox::new(), package))).shared_facts())
        }))
    };
    let theirs = recorded("schema-filters", || facts_from(Plugin::go_bridge));
    assert_eq!(facts_from(Plugin::unconfigured), theirs);
}

#[test]
fn descriptions_are_the_providers() {
    let (sandbox, tls) = (Sandbox::new(), Package::upstream("tls"));
    let tofu = Tofu::new(&sandbox, &[&tls]);
    tofu.module(&json!({"provider": {"tls": {}}}));
    let declared = tofu.run(&["providers", "schema", "-json"]).ok().json();
    let declared = &declared["provider_schemas"]["registry.opentofu.org/hashicorp/tls"];
    let schema = Plugin::unconfigured(&sandbox, &tls).schema();
    let key = &declared["resource_schemas"]["tls_private_key"]["block"];
    let public_key = &declared["data_source_schemas"]["tls_public_key"]["block"];
    let proxy = &declared["provider"]["block"]["block_types"]["proxy"]["block"];
    let (resource, function) = (tls.token("PrivateKey"), tls.token("getPublicKey"));
    for (ours, theirs) in [
        (&schema["resources"][&resource], key),
        (&schema["resources"][&resource]["properties"]["rsaBits"], &key["attributes"]["rsa_bits"]),
        (&schema["functions"][&function], public_key),
        (
            &schema["functions"][&function]["outputs"]["properties"]["algorithm"],
            &public_key["attributes"]["algorithm"],
        ),
        (&schema["config"]["variables"]["proxies"], proxy),
        (
            &schema["types"]["tls:config/proxies:proxies"]["properties"]["url"],
            &proxy["attributes"]["url"],
        ),
    ] {
        let ours = text(&ours["description"]);
        // A resource's or function's ends with its Terraform name.
        let own = ours.split("\n\nTerraform ").next().unwrap();
        assert_eq!(own.trim_end(), text(&theirs["description"]).trim_end());
    }
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_go_bridge_reads_the_value_of_a_binary_under_its_release_name() {
    let sandbox = Sandbox::new();
    let schema = Plugin::unconfigured(&sandbox, &Package::upstream("null")).schema();
    assert_eq!((&schema["name"], &schema["version"]), (&json!("null"), &json!("3.3.0")));
    let value = &schema["parameterization"]["parameter"];
    let request = json!({"value": {"name": "null", "version": "3.3.0", "value": value}});
    let go_bridge = Plugin::launch(&sandbox, &tool("bin/go-bridge"));
    assert_eq!(go_bridge.call("Parameterize", request)["name"], "null");
    assert!(go_bridge.schema()["resources"]["null:index/resource:Resource"].is_object());
}

#[test]
fn odd_names_give_a_valid_schema_and_lose_nothing() {
    let raw = Package::test("raw");
    let (cloud, stack) = TestCloud::with_stack(&["raw"]);
    let plugin = Plugin::start(&stack, &raw, json!({"rawVersion": "7"}));
    assert_eq!(schema_text(&plugin), schema_text(&Plugin::unconfigured(&stack, &raw)));

    let schema = plugin.schema();
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect_vec();
    assert_eq!(
        keys(&schema["resources"]).iter().map(|it| it.rsplit(':').next().unwrap()).join(" "),
        "Blocks Names NamesRule NamesRuleV2 RawProvider TwoFa WithHyphen"
    );
    assert_eq!(keys(&schema["config"]["variables"]), ["pluginDownloadUrl", "rawVersion", "region"]);

    // Each value is the Terraform name of its property.
    let inputs = json!({
        "name": "name",
        "1st": "1st",
        "_hidden": "_hidden",
        "addressLine1": "address_line1",
        "addressLine1V2": "address_line_1",
        "class": "class",
        "fooBar": "foo__bar",
        "fooBarV2": "foo_bar",
        "fooBar_": "foo_bar_",
        "nested": {"__meta": "__meta", "id": "id", "pulumiInfo": "pulumi", "urn": "urn"},
        "pulumiInfo": "pulumi",
        "rawMeta": "__meta",
        "rawUrn": "urn",
        "rule": [],
        "rules": "rules",
        "with-hyphen": "with-hyphen",
    });
    assert_eq!(keys(&schema["resources"][raw.token("Names")]["inputProperties"]), keys(&inputs));
    let untyped =
        json!({"pair": ["a", 1], "dynamicBlocks": [{"anything": {"kept_as_is": [true]}}]});
    stack.resources(json!({
        "odd": {"type": "raw:index:Names", "properties": inputs},
        "untyped": declared("raw:Blocks", "untyped", untyped.clone()),
    }));
    stack.up();
    stack.preview_is_empty();
    let state = stack.state();
    for (resource, inputs) in [("odd", &inputs), ("untyped", &untyped)] {
        for (name, value) in inputs.as_object().unwrap() {
            assert_eq!(&state[resource]["outputs"][name], value, "{name}");
        }
    }
    let stored = cloud.object("raw_names", "name");
    for (ours, stored) in [(&inputs, &stored), (&inputs["nested"], &stored["nested"])] {
        for name in ours.as_object().unwrap().values().filter_map(Value::as_str) {
            assert_eq!(stored[name], name);
        }
    }
}

#[test]
fn a_binary_rebuilt_in_place_gets_its_new_schema() {
    let stack = Stack::new();
    TestCloud::within(&stack);
    let fw = Package::at("fw", &stack.path("terraform-provider-fw")).include(&["fw_versioned"]);
    stack.run("cp", &[&Package::test("fw").path, &fw.path]).ok();
    for property in ["oldLabel", "label"] {
        stack.add(&fw);
        let properties = json!({"name": "a", property: "text"});
        stack.resources(json!({"a": {"type": "fw:index:Versioned", "properties": properties}}));
        stack.preview().omits("does not exist").says(&format!("{property}: \"text\""));
        stack.run("sh", &["-c", r#"printf release-2 >>"$0""#, &fw.path]).ok();
    }
}
