//! What each key of a table, and each override in a mapping, does to the real `sdk` provider.

use crate::support::*;

const THING: &str = "sdk:store/thing:Thing";
const OBJECT: &str = "sdk:store/object:Object";
const DEFAULTED: &str = "sdk:index/defaulted:Defaulted";

const HEADER: &str = r#"
format = 1
package = "sdk"
upstream = "example/sdk"
autoname = {}
releases = { "1.0.0" = "1.0.0" }
"#;

fn recorded_mapping() -> Value {
    let file = format!("{ROOT}/tests/go-bridge-answers/static-mapping-sdk.json");
    serde_json::from_slice(&fs_err::read(file).unwrap()).unwrap()
}

/// Trestle as `static-sdk`, with these `rules` in its table, and not yet configured.
fn launch(sandbox: &Sandbox, rules: &str, mapping: &Value) -> Plugin {
    let plugin = StandIn::sdk()
        .mapping(&sandbox.write("mapping.json", mapping.to_string()))
        .table(&sandbox.write("table.toml", format!("{HEADER}{rules}")));
    plugin.install(sandbox);
    Plugin::launch(sandbox, &plugin.executable(sandbox))
}

fn start_with(rules: &str, mapping: &Value) -> (TestCloud, Plugin) {
    let sandbox = Sandbox::new();
    let cloud = TestCloud::within(&sandbox);
    let plugin = launch(&sandbox, rules, mapping);
    plugin.configure(json!({"region": "north"})).unwrap();
    (cloud, plugin)
}

fn start(rules: &str) -> (TestCloud, Plugin) {
    start_with(rules, &recorded_mapping())
}

/// The resource as the original would have stored it.
fn without_record(mut resource: Resource) -> Resource {
    resource.outputs.as_object_mut().unwrap().remove("__trestle").unwrap();
    resource
}

#[test]
fn a_replacement_deletes_first_unless_its_name_is_made_anew() {
    let (cloud, plugin) = start(
        "[resources]
         sdk_anonymous.delete_first = true
         sdk_replacing.autoname.name = { random_length = 0 }",
    );
    let pinned = |pin| json!({"singleBlock": {"pin": pin}});
    for (token, before, after, deletes_first) in [
        (THING, json!({"zone": "a"}), json!({"zone": "b"}), false),
        (THING, json!({"name": "kept", "zone": "a"}), json!({"name": "kept", "zone": "b"}), true),
        (THING, json!({"name": "old"}), json!({"name": "new"}), true),
        (OBJECT, json!({"zone": "a"}), json!({"zone": "b"}), true),
        ("sdk:index/replacing:Replacing", pinned("a"), pinned("b"), true),
    ] {
        let mut resource = plugin.create(token, "web", before);
        let step = plugin.up(&mut resource, after.clone()).unwrap();
        assert_eq!(
            (step.op, &step.reply["deleteBeforeReplace"]),
            ("replace", &json!(deletes_first)),
            "{after}"
        );
        assert_eq!(cloud.objects().as_object().unwrap().len(), 1);
        plugin.delete(&mut resource).unwrap();
    }
}

#[test]
fn defaults_are_stored_or_hidden_and_reach_the_cloud() {
    let (cloud, plugin) = start(
        r#"[resources.sdk_thing]
           json = ["value", "rules.value"]
           defaults = { size = 4, "rules.key" = "k" }
           hidden_defaults = { "rules.secret" = "hidden" }"#,
    );
    let given =
        json!({"name": "web", "policy": {"a": secret("s3cret")}, "rules": [{"value": [1]}]});
    let thing = plugin.create(THING, "web", given.clone());
    let stored = json!({
        "__defaults": ["size", "zone"], "name": "web", "size": 4, "zone": "Managed by Pulumi",
        "policy": secret(r#"{"a":"s3cret"}"#),
        "rules": [{"__defaults": ["key"], "key": "k", "value": "[1]"}],
    });
    assert_eq!(thing.inputs, stored);
    assert!(is_secret(&thing.outputs["policy"]));
    let object = cloud.object("sdk_thing", "web");
    assert_eq!(object["rules"], json!([{"key": "k", "value": "[1]", "secret": "hidden"}]));
    assert_eq!([&object["size"], &object["zone"]], [&json!(4), &json!("Managed by Pulumi")]);
    assert_eq!(plugin.preview(&thing, given).unwrap().op, "same");
}

#[test]
fn a_schema_default_that_the_original_stored_stays_with_its_set_element() {
    let (_, plugin) = start("");
    let block = |key, role| json!({"__defaults": ["role"], "key": key, "role": role});
    let mut old = Resource::new(DEFAULTED, "web");
    old.inputs = json!({"name": "web", "setBlocks": [block("a", "OLD"), block("b", "OLDER")]});
    let checked =
        plugin.check(&old, json!({"setBlocks": [{"key": "c"}, {"key": "b"}, {"key": "a"}]}));
    let new = json!({"__defaults": [], "key": "c"});
    assert_eq!(checked.unwrap()["setBlocks"], json!([new, block("b", "OLDER"), block("a", "OLD")]));
}

#[test]
fn a_name_follows_its_rule_or_is_refused_with_the_cause() {
    let (_, plugin) = start(
        r#"[resources]
           sdk_values.autoname.name = { random_length = 0, suffix = ".fifo", suffix_if = "flag" }
           sdk_thing.autoname = { name.max_length = 12, "grants.key" = { random_length = 0, prefix = "g-" } }"#,
    );
    let checked = |token, name, inputs| plugin.check(&Resource::new(token, name), inputs);
    let values = |flag| checked("sdk:index/values:Values", "q", json!({"flag": flag})).unwrap();
    assert_eq!([&values(true)["name"], &values(false)["name"]], ["q.fifo", "q"]);
    assert_eq!(checked(THING, "web", json!({"grant": [{}]})).unwrap()["grant"][0]["key"], "g-web");
    let refusal = checked(THING, "longer", json!({})).unwrap_err().message;
    assert!(refusal.starts_with("`name` is not set") && refusal.contains("12 bytes"), "{refusal}");
}

#[test]
fn settings_get_their_defaults_and_are_copied_to_inputs() {
    let mut mapping = recorded_mapping();
    mapping["config"]["insecure"] = json!({"default": {"envvars": ["SDK_UNSET", "SDK_INSECURE"]}});
    mapping["config"]["token"] = json!({"default": {"envvars": ["SDK_TOKEN"]}});
    // A setting and an input of one name.
    mapping["config"]["region"]["name"] = "zone".into();
    let check_config = |plugin: &Plugin| {
        plugin.call(
            "CheckConfig",
            json!({"urn": "urn:pulumi:s::p::pulumi:providers:sdk::p", "news": {}}),
        )
    };
    for (rules, stored) in [
        ("", json!({})),
        (
            "store_default_settings = true",
            json!({"zone": "south", "retries": "3", "insecure": "true", "token": secret("t0ken")}),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.env("SDK_REGION", "south").env("SDK_INSECURE", "T").env("SDK_TOKEN", "t0ken");
        let cloud = TestCloud::within(&sandbox);
        let plugin = launch(&sandbox, &format!("copy_settings = [\"zone\"]\n{rules}"), &mapping);
        assert_eq!(check_config(&plugin)["inputs"], stored);
        plugin.call("Configure", json!({"args": stored}));
        let config = &cloud.calls("configure")[0]["config"];
        assert_eq!(
            ["region", "retries", "insecure"].map(|it| config[it].clone()),
            [json!("south"), json!(3), json!(true)]
        );
        let zone =
            |inputs| plugin.check(&Resource::new(OBJECT, "o"), inputs).unwrap()["zone"].take();
        assert_eq!([zone(json!({})), zone(json!({"zone": "own"}))], ["south", "own"]);

        sandbox.env("SDK_INSECURE", "perhaps");
        let plugin = Plugin::launch(&sandbox, &sandbox.plugin_path("sdk", "1.0.0"));
        let reason = "`insecure` comes from SDK_INSECURE, which must be `true` or `false`";
        assert_eq!(check_config(&plugin)["failures"][0]["reason"], reason);
    }
}

#[test]
fn only_a_change_of_a_listed_setting_replaces_the_provider() {
    let (_, plugin) = start(r#"replace_provider_on = ["region"]"#);
    for (olds, news, replaces) in [
        (json!({"region": "a"}), json!({"region": "b", "token": "t"}), json!(["region"])),
        (json!({"region": "a"}), json!({"region": secret("a"), "token": "t"}), json!([])),
        (json!({}), json!({"region": "b"}), json!([])),
    ] {
        let reply =
            plugin.call("DiffConfig", json!({"olds": olds, "oldInputs": olds, "news": news}));
        assert_eq!(reply["replaces"], replaces, "{news}");
    }
}

#[test]
fn an_id_follows_its_recipe_and_never_reaches_the_provider() {
    let (cloud, plugin) =
        start(r#"resources.sdk_thing = { id = ["zone", "value", "name"], id_separator = ":" }"#);
    let mut thing =
        without_record(plugin.create(THING, "web", json!({"name": "web", "zone": "a"})));
    assert_eq!(thing.id, "a:web");
    // The next deployment.
    plugin.configure(json!({})).unwrap();
    assert_eq!(plugin.refresh(&mut thing).unwrap().op, "same");
    assert_eq!(thing.id, "a:web");
    plugin.delete(&mut thing).unwrap();
    assert_eq!(cloud.count("sdk_thing"), 0);
}

#[test]
fn the_originals_state_is_repaired_before_it_is_planned() {
    let given = json!({"name": "web", "zone": "a"});
    for (rules, op) in
        [("", "replace"), (r#"resources.sdk_thing.old_state.fill.zone = "a""#, "same")]
    {
        let (_, plugin) = start(rules);
        let mut thing = without_record(plugin.create(THING, "web", given.clone()));
        thing.outputs.as_object_mut().unwrap().remove("zone");
        assert_eq!(plugin.preview(&thing, given.clone()).unwrap().op, op);
    }
}

#[test]
fn patched_fields_are_renamed_dropped_and_omitted() {
    let mut mapping = recorded_mapping();
    let schema = mapping["provider"]["resources"]["sdk_thing"].as_object_mut().unwrap();
    let size = schema.remove("size").unwrap();
    schema.extend([
        ("disk_size".into(), size.clone()),
        ("extra".into(), json!({"type": 4, "optional": true})),
    ]);
    schema.remove("rules");
    let rules = r#"resources.sdk_thing = { rename.disk_size = "size", drop = ["extra"], omit = ["rules"] }"#;
    let (cloud, plugin) = start_with(rules, &mapping);
    let thing = plugin.create(THING, "web", json!({"name": "web", "diskSize": 3, "extra": ""}));
    assert_eq!(cloud.object("sdk_thing", "web")["size"], 3);
    assert_eq!((&thing.outputs["diskSize"], thing.outputs.get("rules")), (&json!(3), None));
    for (input, cause) in
        [("extra", "is added by Pulumi's own"), ("rules", "is not a known property")]
    {
        let refusal = plugin.check(&thing, json!({input: "x"})).unwrap_err().message;
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_mapping_can_force_a_replacement_and_change_a_type() {
    let mut mapping = recorded_mapping();
    let rules = json!({"element": {"fields": {"key": {"forceNew": true}}}});
    mapping["resources"]["sdk_thing"]["fields"]["rules"] = rules;
    let (cloud, plugin) = start_with("", &mapping);
    let rule = |key, value| json!({"rules": [{"key": key, "value": value}]});
    let thing = plugin.create(THING, "web", rule("a", "1"));
    assert_eq!(plugin.preview(&thing, rule("a", "2")).unwrap().op, "update");
    assert_eq!(
        plugin.preview(&thing, rule("b", "1")).unwrap().diff,
        json!({"rules[0].key": "update-replace"})
    );

    let values = plugin.create("sdk:index/values:Values", "v", json!({"name": "v", "text": 12}));
    assert_eq!(
        (&values.outputs["text"], &cloud.object("sdk_values", "v")["text"]),
        (&json!(12), &json!("12"))
    );
    assert_eq!(
        plugin.preview(&without_record(values), json!({"name": "v", "text": 12})).unwrap().op,
        "same"
    );
}

#[test]
fn an_alias_keeps_the_object_whichever_bridge_stored_it() {
    let mut mapping = recorded_mapping();
    let old = "sdk:old/thing:Thing";
    mapping["provider"]["resources"]["sdk_thing_v1"] =
        mapping["provider"]["resources"]["sdk_thing"].clone();
    mapping["resources"]["sdk_thing_v1"] = json!({"tok": old});
    let (cloud, plugin) = start_with(r#"resources.sdk_thing_v1.upstream = "sdk_thing""#, &mapping);
    let mut thing =
        plugin.create(old, "web", json!({"name": "web", "zone": "a", "login": {"key": "k"}}));
    thing.urn = thing.urn.replace(old, THING);
    let given = json!({"name": "web", "zone": "a", "logins": [{"key": "k"}]});
    assert_eq!(plugin.preview(&without_record(thing.clone()), given.clone()).unwrap().op, "same");
    plugin.up(&mut thing, given).unwrap();
    assert_eq!(thing.outputs["logins"][0]["key"], "k");
    assert_eq!(cloud.object("sdk_thing", "web")["_revision"], 1);
}

#[test]
fn an_alias_from_another_upstream_type_needs_no_move() {
    let (cloud, plugin) = start("");
    let mut resource = plugin.create("sdk:index/plain:Plain", "web", json!({"name": "web"}));
    resource.urn = Resource::new(DEFAULTED, "web").urn;
    assert_ne!(plugin.up(&mut resource, json!({"name": "web"})).unwrap().op, "replace");
    assert_eq!(["move", "update"].map(|op| cloud.calls(op).len()), [0, 0]);
}

#[test]
fn a_type_that_cannot_be_imported_is_read_by_its_id() {
    let (cloud, plugin) = start("");
    cloud.drift("sdk_thing", "web", json!({"name": "web", "id": "web", "value": "text"}));
    cloud.faults(json!([{"on": "import", "error": "resource sdk_thing doesn't support import"}]));
    assert_eq!(plugin.import(THING, "seen", "web").unwrap().outputs["policy"], "text");
}

#[test]
fn an_import_writes_out_what_check_would_fill_otherwise() {
    let (cloud, plugin) = start(r#"resources.sdk_thing.hidden_defaults.value = "hidden""#);
    cloud.drift("sdk_thing", "web", json!({"name": "web", "id": "web", "zone": "", "value": ""}));
    let thing = plugin.import(THING, "other", "web").unwrap();
    assert_eq!(thing.inputs, json!({"__defaults": [], "name": "web", "zone": "", "policy": ""}));
    assert_eq!(plugin.preview(&thing, visible(&thing.inputs)).unwrap().op, "same");
}

#[test]
fn a_function_has_the_mappings_names_and_its_defaults() {
    let (_, plugin) = start(r#"functions.sdk_thing.defaults.name = "web""#);
    plugin.create(THING, "web", json!({"name": "web", "policy": "text"}));
    let found = plugin.invoke("sdk:store/getThing:getThing", json!({})).unwrap();
    assert_eq!([&found["id"], &found["policy"]], ["web", "text"]);
}

/// The `sdk` provider has no inputs that exclude each other.
#[cfg(feature = "slow")]
#[test]
fn a_name_gives_way_to_an_input_that_excludes_it() {
    let file = fs_err::read(tool("static/aws-7.31.0/mapping.json")).unwrap();
    let mut mapping: Value = serde_json::from_slice(&file).unwrap();
    mapping["resources"] = json!({"aws_sqs_queue": mapping["resources"]["aws_sqs_queue"]});
    mapping["dataSources"] = json!({});
    let sandbox = Sandbox::new();
    let table = HEADER.replace("\"sdk\"", "\"aws\"").replace("{}", "{ max_length = 20 }");
    let table = table.replace(r#""1.0.0" = "1.0.0""#, r#""7.31.0" = "6.46.0""#);
    let upstream = tool("providers/terraform-provider-aws_v6.46.0");
    let stand_in = StandIn::new("aws", "7.31.0", &upstream)
        .mapping(&sandbox.write("mapping.json", mapping.to_string()))
        .table(&sandbox.write("table.toml", table));
    stand_in.install(&sandbox);
    let plugin = Plugin::launch(&sandbox, &stand_in.executable(&sandbox));
    let check =
        |name, inputs| plugin.check(&Resource::new("aws:sqs/queue:Queue", name), inputs).unwrap();
    assert_eq!(check("jobs", json!({}))["__defaults"], json!(["name"]));
    for name in ["jobs", "too-long-for-a-made-name"] {
        for prefix in ["jobs-", "04da6b54-80e4-46f7-96ec-b56ff0331ba9"] {
            let checked = check(name, json!({"namePrefix": prefix}));
            assert_eq!(checked, json!({"__defaults": [], "namePrefix": prefix}));
        }
    }
}
