//! Imported state is faithful, and imported inputs validate.

use crate::support::*;

fn make_vpc(moto: &Moto) -> String {
    text(&moto.ask("ec2", "create_vpc", json!({"CidrBlock": "10.0.0.0/16"}))["Vpc"]["VpcId"])
}

fn make_target_group(moto: &Moto) -> String {
    let group = json!({"Name": "web", "Protocol": "HTTP", "Port": 80, "VpcId": make_vpc(moto)});
    text(&moto.ask("elbv2", "create_target_group", group)["TargetGroups"][0]["TargetGroupArn"])
}

/// Imports an object whose inputs must then preview with no change and no warning.
#[track_caller]
fn import_clean(plugin: &Plugin, token: &str, id: &str) -> Resource {
    plugin.take_log();
    let resource = plugin.import(token, "imported", id).unwrap();
    let step = plugin.preview(&resource, visible(&resource.inputs)).unwrap();
    assert_eq!((step.op, step.diff), ("same", json!({})), "{token}: {}", resource.inputs);
    assert_eq!(plugin.take_warnings(), [""; 0], "{token}: {}", resource.inputs);
    resource
}

#[test]
fn a_target_group_keeps_its_empty_object_and_previews_clean() {
    let moto = Moto::start();
    let aws = Package::upstream("aws").include(&["aws_lb_target_group"]);
    let stack = moto.stack(&aws);
    let import = stack.import(&[(&aws.token("LbTargetGroup"), "web", &make_target_group(&moto))]);
    import.changed(json!({"web": "import"})).without_warnings();

    let state = stack.state();
    assert_eq!(state["web"]["outputs"]["targetFailovers"], json!([{}]));
    assert_eq!(state["web"]["inputs"].get("targetFailovers"), None);

    stack.write("Main.yaml", stack.read("imported.yaml"));
    stack.preview_is_empty().without_warnings();
}

#[test]
fn aws_5_imports_an_empty_object_and_an_empty_tag() {
    let (moto, aws) = (Moto::start(), Package::release("aws", "5.21.0"));
    let plugin = moto.plugin(&aws, json!({}));
    let arn = make_target_group(&moto);
    let tags = json!({"ResourceArns": [arn], "Tags": [{"Key": "x", "Value": ""}]});
    moto.ask("elbv2", "add_tags", tags);

    let group = import_clean(&plugin, &aws.token("LbTargetGroup"), &arn);
    assert_eq!(group.outputs["targetFailovers"], json!([{}]));
    assert_eq!(group.inputs["tags"], json!({"x": ""}));
    assert_eq!(group.inputs.get("tagsAll"), None);
    // Its default is a day.
    assert_eq!(group.inputs["stickiness"]["cookieDuration"], 0);
}

#[test]
fn conflicts_are_dropped_and_zero_values_that_differ_from_the_default_are_kept() {
    let (moto, aws) = (Moto::start(), aws::package());
    let plugin = moto.plugin(&aws, json!({}));
    let round_trip = |kind: &str, inputs: Value| {
        let id = plugin.create(&aws.token(kind), "made", inputs).id;
        import_clean(&plugin, &aws.token(kind), &id)
    };

    let vpc = round_trip("Vpc", json!({"cidrBlock": "10.0.0.0/16", "enableDnsSupport": false}));
    assert_eq!(vpc.inputs["enableDnsSupport"], false);
    assert_eq!(vpc.inputs.get("enableDnsHostnames"), None);
    assert_eq!(vpc.inputs.get("vpcId"), None);

    let open = json!({"protocol": "-1", "fromPort": 0, "toPort": 0, "cidrBlocks": ["0.0.0.0/0"]});
    let group = json!({"namePrefix": "web-", "egresses": [open]});
    let group = round_trip("SecurityGroup", merged(&group, json!({"vpcId": vpc.id})));
    assert_eq!(group.outputs["namePrefix"], "web-");
    assert_eq!(group.inputs.get("namePrefix"), None);
    assert_eq!(group.inputs["name"], group.outputs["name"]);
    assert_eq!(group.inputs["egresses"], json!([open]));

    let targets = json!({
        "vpcId": vpc.id, "protocol": "HTTP", "port": 80,
        "deregistrationDelay": "0", "targetType": "ip",
    });
    let targets = round_trip("LbTargetGroup", targets);
    assert_eq!(targets.inputs["deregistrationDelay"], "0");

    assert_eq!(plugin.import(&aws.token("Vpc"), "absent", "vpc-00000000").unwrap().id, "");
}

#[test]
fn zero_values_are_kept_at_every_nesting_where_a_default_would_replace_them() {
    for package in SDKS.map(Package::test) {
        let (cloud, plugin) = TestCloud::with_plugin(&package.name);
        let round_trip = |kind: &str, inputs: &Value| {
            let id = plugin.create(&package.token(kind), "made", inputs.clone()).id;
            import_clean(&plugin, &package.token(kind), &id).inputs
        };

        let values = round_trip("Values", &json!({"name": "a", "enabled": false, "fallback": ""}));
        assert_eq!((&values["enabled"], &values["fallback"]), (&json!(false), &json!("")));
        assert_eq!(values.get("flag"), None);

        let (blank, owner) =
            (json!({"key": "a", "role": ""}), json!({"key": "b", "role": "OWNER"}));
        let outer = merged(&owner, json!({"innerLists": [blank], "innerSets": [blank]}));
        let inputs = json!({
            "name": "b", "singleBlock": blank, "listBlocks": [blank, outer], "setBlocks": [outer],
        });
        assert_eq!(visible(&round_trip("Defaulted", &inputs)), inputs, "{}", package.name);

        // The object has a say in this default, so the import must not assume it.
        let kind = format!("{}_values", package.name);
        cloud.drift(&kind, "bare", json!({"name": "bare", "id": "bare"}));
        let bare = plugin.import(&package.token("Values"), "bare", "bare").unwrap();
        assert_eq!(bare.id, "bare");
        assert_ne!(bare.outputs["fallback"], "default");

        // A required value that cannot be read back does not hide the others.
        cloud.faults(json!([{"on": "read", "set": {"name": null}}]));
        let nameless = plugin.import(&package.token("Values"), "nameless", "a").unwrap().inputs;
        assert_eq!((nameless.get("name"), &nameless["enabled"]), (None, &json!(false)));
    }
}

#[test]
fn null_and_each_kind_of_empty_value_stay_apart_in_both_directions() {
    let fw = Package::test("fw");
    let (_cloud, plugin) = TestCloud::with_plugin("fw");
    let values = [json!(null), json!(""), json!([]), json!({}), json!([{}])];
    let dynamic = values.map(|value| ("Values", "anything", value));
    let typed = [
        ("Values", "text", json!("")),
        ("Values", "strings", json!([])),
        ("Values", "strings", json!([""])),
        ("Values", "tags", json!({})),
        ("Values", "tags", json!({"x": ""})),
        ("Values", "object", json!({})),
        ("Plain", "listItems", json!([])),
        ("Plain", "listItems", json!([{}])),
        ("Plain", "listBlocks", json!([{}])),
        ("Plain", "singleBlock", json!({})),
    ];
    for (index, (kind, key, value)) in dynamic.into_iter().chain(typed).enumerate() {
        let (token, bare) = (fw.token(kind), json!({"name": format!("case-{index}")}));
        let made = plugin.create(&token, "made", merged(&bare, json!({key: value})));
        let imported = import_clean(&plugin, &token, &made.id);
        assert_eq!(imported.inputs[key], value, "{key}");
        // In a block, the blocks that are left out are empty and not null.
        let output = rewrite(&value, &|node| match key.contains("Block") && node.is_object() {
            true => json!({"innerLists": [], "innerSets": []}),
            false => node,
        });
        assert_eq!([&made.outputs[key], &imported.outputs[key]], [&output; 2], "{key}");
        let expected = if value.is_null() { "same" } else { "update" };
        assert_eq!(plugin.preview(&imported, bare).unwrap().op, expected, "{key}: {value}");
    }
}

/// The ID with which the provider imports a resource of the test stack.
fn import_id(entry: &Value) -> String {
    let joined = |keys: [&str; 2]| keys.map(|key| text(&entry["outputs"][key])).join("/");
    match text(&entry["type"]).rsplit(':').next().unwrap() {
        "IamRolePolicyAttachment" => joined(["role", "policyArn"]),
        "RouteTableAssociation" => joined(["subnetId", "routeTableId"]),
        "S3Object" => joined(["bucket", "key"]),
        _ => text(&entry["id"]),
    }
}

/// Imports each resource of the AWS test stack, which is up in `moto`. It runs inside that stack's
/// test, to spare a second `pulumi up`.
pub fn the_whole_stack_imports(moto: &Moto, state: &State) {
    let stack = moto.stack(&aws::package());
    let names = state.names();
    let ids = Vec::from_iter(names.iter().map(|name| import_id(&state[name])));
    let entries = names.iter().zip(&ids);
    let entries = entries.map(|(name, id)| (state[name]["type"].as_str().unwrap(), *name, &**id));
    let import = stack.import(&Vec::from_iter(entries)).without_warnings();
    import.changed(Value::from_iter(names.iter().map(|name| (*name, "import"))));
    // The provider cannot read this setting, and would take its absence for "delete at once".
    assert_eq!(stack.state()["password"]["outputs"]["recoveryWindowInDays"], 30);

    stack.write("Main.yaml", stack.read("imported.yaml"));
    stack.preview().without_warnings().changed(json!({}));
}
