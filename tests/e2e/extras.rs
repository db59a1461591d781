//! What Terraform providers can do and the Go bridge does not expose.

use crate::support::*;

#[test]
fn an_alias_moves_state_to_another_type_or_is_refused_before_any_change() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let aliased = |kind, properties| {
        let options = json!({"aliases": [{"type": token("fw", "Source")}]});
        json!({"box": merged(&declared(kind, "box", properties), json!({"options": options}))})
    };
    stack.resources(json!({"box": declared("fw:Source", "box", json!({"text": "kept"}))})).up();

    let refused = stack.resources(aliased("fw:Thing", json!({}))).up_fails().changed(json!({}));
    let error = refused.error_of("box");
    assert!(
        error.contains("cannot move this resource from the type fw_source to fw_thing"),
        "{error}"
    );

    stack.resources(aliased("fw:Target", json!({"value": "kept"})));
    stack.up().changed(json!({"box": "update"}));
    let moved = &stack.state()["box"];
    assert_eq!(moved["type"], token("fw", "Target"));
    assert_eq!(visible(&moved["outputs"]), json!({"id": "box", "name": "box", "value": "kept"}));
    stack.preview_is_empty();
    let changes = ["create", "update", "delete"].map(|op| cloud.calls(op).len());
    assert_eq!(changes, [1, 0, 0]);
    stack.destroy();
    assert_eq!(cloud.count("fw_source"), 0);
}

/// This release declares one move, from the old rule type to the new, and then declines it.
#[test]
fn a_move_that_aws_refuses_is_reported_in_its_words() {
    let kinds = ["aws_security_group_rule", "aws_vpc_security_group_ingress_rule"];
    let (moto, aws) = (Moto::start(), Package::upstream("aws").include(&kinds));
    let group = json!({"GroupName": "web", "Description": "web"});
    let group = moto.ask("ec2", "create_security_group", group)["GroupId"].take();
    let plugin = moto.plugin(&aws, json!({}));
    let common = json!({"securityGroupId": group, "fromPort": 80, "toPort": 80});
    let old = json!({"type": "ingress", "protocol": "tcp", "cidrBlocks": ["10.0.0.0/8"]});
    let rule = plugin.create(&aws.token("SecurityGroupRule"), "http", merged(&common, old));
    let urn = Resource::new(&aws.token("VpcSecurityGroupIngressRule"), "http").urn;
    let new = json!({"ipProtocol": "tcp", "cidrIpv4": "10.0.0.0/8"});
    let error =
        plugin.preview(&Resource { urn, ..rule }, merged(&common, new)).unwrap_err().message;
    assert!(error.contains("Unable to Move") && error.contains("Nothing was changed"), "{error}");
}

#[test]
fn a_resource_without_an_id_is_listed_and_imported_by_its_identity() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    for name in ["app-a", "app-b", "other"] {
        cloud.drift("fw_keyless", name, json!({"name": name, "zone": "north", "value": name}));
    }
    let keyless = token("fw", "Keyless");
    let listed = list(&stack, &Package::test("fw"), &keyless, &["--name-prefix=app-", "--all"]);
    assert_eq!(
        listed,
        [r#"{"name":"app-a","zone":"north"}"#, r#"{"name":"app-b","zone":"north"}"#]
    );

    stack.import(&[(&keyless, "a", &listed[0]), (&keyless, "b", &listed[1])]).without_warnings();
    assert_eq!(stack.state()["b"]["outputs"]["value"], "app-b");
    stack.write("Main.yaml", stack.read("imported.yaml"));
    stack.preview_is_empty();
    stack.refresh_is_empty();
    stack.destroy();
    assert_eq!(cloud.count("fw_keyless"), 1);
}

#[test]
fn an_identity_is_checked_against_its_schema() {
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    let mistakes = [
        (r#"{"zone": "north"}"#, "`name` is missing"),
        (r#"{"name": "a", "zome": "north"}"#, "did you mean `zone`?"),
        (r#"{"name": ["a"], "zone": "north"}"#, "`name` must be a string"),
        (r#"{name: "a"}"#, "not valid JSON"),
    ];
    for (id, cause) in mistakes {
        let error = plugin.import(&token("fw", "Keyless"), "a", id).unwrap_err().message;
        assert!(
            error.contains(cause) && error.contains("`name` (required), `zone` (optional)"),
            "{error}"
        );
    }
    assert_eq!(cloud.calls("import").len(), 0);
}

#[test]
fn a_listing_keeps_to_its_limit_and_its_pages() {
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    for name in ["a", "b", "c", "d", "e"] {
        cloud.drift("fw_thing", name, json!({"id": name, "name": name}));
    }
    let call = |kind, request| {
        plugin.stream("List", merged(&json!({"token": token("fw", kind)}), request))
    };
    let pages = |mut request: Value| {
        let mut pages = Vec::new();
        loop {
            let replies = call("Thing", request.clone()).unwrap();
            let names = replies.iter().filter_map(|reply| reply["result"]["name"].as_str());
            pages.push(String::from_iter(names));
            match replies.last().and_then(|reply| reply.get("continuation")) {
                Some(next) => request = merged(&request, next.clone()),
                None => return pages,
            }
        }
    };
    assert_eq!(pages(json!({})), ["abcde"]);
    assert_eq!(pages(json!({"limit": 2})), ["ab"]);
    assert_eq!(pages(json!({"pageSize": 2})), ["ab", "cd", "e"]);
    assert_eq!(pages(json!({"pageSize": 2, "limit": 4})), ["ab", "cd"]);
    assert_eq!(pages(json!({"pageSize": 5})), ["abcde"]);

    let unknown = call("Thing", json!({"query": {"namePrefix": UNKNOWN}})).unwrap();
    assert_eq!(unknown, [json!({"computed": {}})]);
    let misspelt = call("Thing", json!({"query": {"namePrefx": "a"}})).unwrap_err().message;
    assert!(misspelt.contains("did you mean `namePrefix`?"), "{misspelt}");
    let unlisted = call("Values", json!({})).unwrap_err().message;
    assert!(unlisted.contains("cannot list this type"), "{unlisted}");
}

#[test]
fn aws_roles_are_listed_and_imported() {
    let (moto, aws) = (Moto::start(), Package::upstream("aws").include(&["aws_iam_role"]));
    let policy = json!({"Version": "2012-10-17", "Statement": [{
        "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"},
    }]});
    for name in ["first", "second"] {
        let role = json!({"RoleName": name, "AssumeRolePolicyDocument": policy.to_string()});
        moto.ask("iam", "create_role", role);
    }
    let (stack, role) = (moto.stack(&aws), aws.token("IamRole"));
    let flags = [
        "--aws:skip-credentials-validation",
        "--aws:skip-requesting-account-id",
        "--aws:skip-metadata-api-check=true",
        "--count=1",
    ];
    let listed = list(&stack, &aws, &role, &flags);
    assert_eq!(listed.len(), 1);
    stack.import(&[(&role, "role", &listed[0])]);
    let identity: Value = serde_json::from_str(&listed[0]).unwrap();
    assert_eq!(text(&stack.state()["role"]["id"]), text(&identity["name"]));
}

#[test]
fn an_ephemeral_value_reaches_a_write_only_input_and_no_output() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.add(&Package::upstream("random"));
    let open = |function: &str, arguments| json!({"fn::invoke": {"function": function, "arguments": arguments}});
    let fed = |name, value: &str| {
        declared("fw:Thing", name, json!({"passwordWo": value, "passwordWoVersion": 1}))
    };
    stack.program(&json!({
        "variables": {
            "lease": open("fw:index:openLease", json!({"name": "db", "renewSeconds": 0.2})),
            "password": open("random:index:openPassword", json!({"length": 24, "special": false})),
        },
        "resources": {"a": fed("a", "${lease.value}"), "b": fed("b", "${password.result}")},
    }));
    cloud.faults(json!([{"on": "create", "sleep": 300}]));
    let is_renewed = || cloud.calls("renew").len() >= 2;
    let running = stack.spawn(&["up"]).until("the lease is renewed twice", is_renewed);
    assert_eq!(cloud.calls("close").len(), 0);
    cloud.heal();
    let up = running.wait().ok();

    let (renewals, closed) = (cloud.calls("renew"), cloud.calls("close"));
    assert_eq!(closed.len(), 1);
    assert_ne!(
        closed[0]["private"], renewals[0]["private"],
        "the latest private bytes are handed on"
    );
    let state = stack.state();
    for name in ["a", "b"] {
        let value = text(&cloud.object("fw_thing", name)["password_wo"]);
        assert!(value == "SECRET-lease/db" || value.len() == 24, "{value}");
        assert!(!state[name]["outputs"].to_string().contains(&value));
        assert_eq!(state[name]["inputs"]["passwordWo"], secret(value.as_str()));
        assert!(!stack.stack_file().contains(&value) && !up.text().contains(&value));
    }
    // The password is a new one in every run.
    stack.preview_is_empty();
}

/// The IDs that `pulumi do` lists.
#[track_caller]
fn list(stack: &Stack, package: &Package, token: &str, flags: &[&str]) -> Vec<String> {
    stack.env("PULUMI_EXPERIMENTAL", "true");
    let package = format!("--package=trestle {}", package.args().join(" "));
    let listed = stack.pulumi(&[&["do", &package, token, "list"], flags].concat()).ok().json();
    listed.as_array().unwrap().iter().map(|entry| text(&entry["id"])).collect()
}
