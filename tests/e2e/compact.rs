//! `--layout compact`, through the real CLI.

#[cfg(feature = "slow")]
mod aws_schema;
#[cfg(feature = "slow")]
mod sdks;

use crate::support::*;

#[test]
fn a_yaml_stack_moves_over_with_no_replacement_and_its_trace_replays() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let fw = Package::test("fw");
    let explicit = json!({"options": {"provider": "${west}"}});
    let kept = json!({
        "west": {"type": "pulumi:providers:fw", "properties": {"region": "west"}},
        "thing": declared("fw:Thing", "thing", json!({"rules": [{"key": "a"}]})),
        "other": merged(&declared("fw:NumericId", "other", json!({})), explicit),
    });
    let gone = json!({"gone": declared("fw:Thing", "gone", json!({}))});
    stack.resources(merged(&kept, gone)).up();
    let mut objects = cloud.objects();

    let trace = stack.trace("trace.jsonl");
    let untraced = |args: &[&str]| {
        stack.unset("PULUMI_DEBUG_GRPC").unset("TRESTLE_RECORD");
        stack.trestle(&[&["trace", "replay", &trace], args].concat()).ok()
    };
    stack.add(&fw.compact());
    stack.env("TRESTLE_RECORD", &stack.path("recording.jsonl"));
    stack.resources(fw.compact_program(&kept));
    // A provider resource holds the parameter value, which has the layout.
    stack.up().without_warnings().changed(json!({"gone": "delete", "west": "update"}));
    objects.as_object_mut().unwrap().remove("fw_thing/gone").unwrap();
    assert_eq!(cloud.objects(), objects);

    untraced(&["--recording", "recording.jsonl", "--instance", "default_0_0_0"])
        .says(" 0 different, 0 skipped");
    untraced(&["--provider", &fw.path, "--method", "check,diff"]).says(" 0 different, 0 skipped");
    let state = stack.state();
    assert_eq!(state["thing"]["type"], "fw:thing/thing:Thing");
    assert_eq!(state["other"]["type"], "fw:numeric/id:Id");
}

#[test]
#[cfg(feature = "slow")]
fn an_import_writes_the_new_token_and_previews_clean() {
    let fw = Package::test("fw").compact();
    let stack = Stack::with(&[&fw]);
    let cloud = TestCloud::within(&stack);
    let (token, inputs) = ("fw:thing/thing:Thing", json!({"name": "a", "rules": [{"key": "b"}]}));
    let id = cloud.plugin(&fw).create(token, "made", inputs).id;

    stack.import(&[(token, "found", &id)]).changed(json!({"found": "import"})).without_warnings();
    let program = stack.read("imported.yaml");
    assert!(program.contains("type: fw:thing:Thing") && program.contains("key: b"), "{program}");
    stack.write("Main.yaml", program);
    stack.preview_is_empty().without_warnings();
    stack.destroy();
    assert_eq!(cloud.objects(), json!({}));
}

#[test]
#[cfg(feature = "slow")]
fn yaml_calls_a_data_source_and_a_function_that_has_no_plain_form() {
    let stack = Stack::with(&[&Package::test("fw").compact()]);
    TestCloud::within(&stack).drift("fw_thing", "a", json!({"name": "a", "arn": "arn/a"}));
    let thing =
        json!({"function": "fw:thing:getThing", "arguments": {"name": "a"}, "return": "arn"});
    let upper = json!({"function": "fw:functions:upper", "arguments": {"text": "a"}});
    let outputs = json!({"arn": {"fn::invoke": thing}, "upper": {"fn::invoke": upper}});
    stack.program(&json!({"outputs": outputs}));
    stack.up();
    assert_eq!(*stack.state().outputs(), json!({"arn": "arn/a", "upper": "A"}));
}

#[test]
fn the_cli_gets_a_mapping_whose_tokens_are_in_the_schema() {
    let (stack, fw) = (Stack::new(), Package::test("fw").compact());
    let command = ["package", "get-mapping", "terraform", "trestle", "fw", "--"];
    let mapping = stack.pulumi(&[&command[..], &fw.args()].concat()).ok().json();
    assert_eq!(mapping["resources"]["fw_numeric_id"]["tok"], "fw:numeric/id:Id");
    let schema = Plugin::unconfigured(&stack, &fw).schema();
    for (kind, section) in
        [("resources", "resources"), ("dataSources", "functions"), ("functions", "functions")]
    {
        for (name, entry) in mapping[kind].as_object().unwrap() {
            assert!(schema[section].get(text(&entry["tok"])).is_some(), "{name}: {entry}");
        }
    }
}

#[test]
fn a_wrapped_plugin_keeps_its_layout_under_a_newer_format() {
    let sandbox = Sandbox::new();
    sandbox.wrap(&Package::upstream("tls").compact(), "4.3.0");
    let plugin = sandbox.plugin_path("tls", "4.3.0");
    let manifest = sandbox.read(&plugin.replace("pulumi-resource-tls", "trestle.json"));
    let manifest: Value = serde_json::from_str(&manifest).unwrap();
    assert_eq!(manifest["package"]["trestle"]["format"], 3);
    assert_eq!(
        Plugin::launch(&sandbox, &plugin).schema()["resources"]["tls:cert/request:Request"]["aliases"],
        json!([{"type": "tls:index/certRequest:CertRequest"}])
    );
}

#[test]
fn it_is_refused_under_the_go_plugins_name() {
    let (sandbox, tls) = (Sandbox::new(), Package::upstream("tls"));
    let schema = Plugin::unconfigured(&sandbox, &tls.compact()).schema();
    let value = json!({"name": "tls", "value": schema["parameterization"]["parameter"]});
    let stand_in = sandbox.link_plugin(TRESTLE, "terraform-provider", GO_BRIDGE_VERSION);
    let mut plugin = Plugin::launch(&sandbox, &stand_in);
    let refusals = [
        plugin.parameterize(&tls.compact().args()),
        plugin.try_call("Parameterize", json!({"value": value})),
    ];
    for refusal in refusals {
        let message = format!("{:?}", refusal.unwrap_err());
        assert!(message.contains("`pulumi package add trestle`"), "{message}");
    }
    plugin.parameterize(&tls.flag("--layout", "default").args()).unwrap();
}

#[test]
fn adopt_uses_the_layout_of_the_projects_package() {
    let stack = Stack::with(&[&Package::upstream("random").compact()]);
    let attributes = json!({"id": "calm-otter", "length": 2, "separator": "-"});
    let pet = json!({
        "mode": "managed", "type": "random_pet", "name": "pet",
        "provider": "provider[\"registry.opentofu.org/hashicorp/random\"]",
        "instances": [{"attributes": attributes}],
    });
    let state =
        stack.write("terraform.tfstate", json!({"version": 4, "resources": [pet]}).to_string());
    stack.trestle(&["adopt", &state, "--yes"]).ok();
    let program = stack.read("Pulumi.yaml");
    assert!(program.contains("type: random:pet/pet:Pet"), "{program}");
    stack.preview_is_empty();
}

#[cfg(feature = "slow")]
#[test]
fn the_aws_stack_moves_over_and_back() {
    let (moto, package, program) = (Moto::start(), aws::package(), aws::program());
    let stack = moto.stack(&package);
    stack.program(&program).up();
    let vpcs = || moto.ask("ec2", "describe_vpcs", json!({}))["Vpcs"].take();
    let (before, old) = (vpcs(), stack.state());

    stack.add(&package.compact());
    stack.program(&package.compact_program(&program)).up().changed(json!({}));
    stack.preview_is_empty();
    let new = stack.state();
    assert_eq!(new["bucket"]["type"], "aws:s3/bucket:Bucket");

    let mut aliased = program;
    for (name, resource) in aliased["resources"].as_object_mut().unwrap() {
        assert_eq!(new[name.as_str()]["outputs"], old[name.as_str()]["outputs"]);
        resource["options"] = json!({"aliases": [{"type": new[name.as_str()]["type"]}]});
    }
    stack.add(&package);
    stack.program(&aliased).up().changed(json!({}));
    assert_eq!(vpcs(), before);
}
