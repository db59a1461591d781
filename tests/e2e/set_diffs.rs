//! What the CLI draws for sets, lists and maps: one line per element that comes or goes.

use crate::support::*;

/// One resource's edit, and the lines that it draws.
struct Edit {
    name: &'static str,
    kind: &'static str,
    inputs: [Value; 2],
    drawn: &'static [&'static str],
}

fn edit(
    name: &'static str,
    kind: &'static str,
    inputs: [Value; 2],
    drawn: &'static [&'static str],
) -> Edit {
    Edit { name, kind, inputs, drawn }
}

/// Each letter is a string in the array `property`.
fn letters(property: &str, words: [&str; 2]) -> [Value; 2] {
    words.map(|word| json!({property: Vec::from_iter(word.chars())}))
}

/// Each letter is the key of a block.
fn blocks(word: &str) -> Value {
    word.chars().map(|key| json!({"key": key})).collect()
}

fn set_blocks(words: [&str; 2]) -> [Value; 2] {
    words.map(|word| json!({"setBlocks": blocks(word)}))
}

#[rustfmt::skip]
fn edits() -> Vec<Edit> {
    let inner = |word| json!({"setBlocks": [{"key": "x"}, {"key": "y", "innerSets": blocks(word)}]});
    let edited = |value| json!({"setBlocks": [{"key": "a"}, {"key": "b", "value": value}]});
    let hidden = |text| json!({"fn::secret": text});
    vec![
        edit("add", "Values", letters("labels", ["bc", "abc"]), &["~ labels: [", r#"+ [0]: "a""#]),
        edit("remove", "Values", letters("labels", ["abc", "ac"]), &["~ labels: [", r#"- [1]: "b""#]),
        edit("reorder", "Values", letters("labels", ["abc", "cab"]), &[]),
        edit("repeat", "Values", letters("labels", ["ab", "aba"]), &[]),
        edit("swap", "Values", letters("labels", ["ab", "az"]), &["~ labels: [", r#"~ [1]: "b" => "z""#]),
        edit("mixed", "Values", letters("labels", ["cba", "zac"]), &["~ labels: [", r#"+ [0]: "z""#, r#"- [1]: "b""#]),
        edit("insert", "Values", letters("strings", ["abc", "zabc"]), &["~ strings: [", r#"+ [0]: "z""#]),
        edit("replace", "Values", letters("pins", ["bc", "abc"]), &["~ pins: [", r#"+ [0]: "a""#]),
        edit("computed", "Computed", set_blocks(["bc", "cab"]), &["~ setBlocks: [", "+ [1]: {", r#"+ key: "a""#]),
        edit("defaulted", "Defaulted", set_blocks(["bc", "abc"]), &["~ setBlocks: [", "+ [0]: {", r#"+ key: "a""#]),
        edit("shuffled", "Defaulted", set_blocks(["abc", "cba"]), &[]),
        edit("edited", "Computed", ["1", "2"].map(edited), &["~ setBlocks: [", "~ [1]: {", r#"~ value: "1" => "2""#]),
        edit("nested", "Computed", ["bc", "abc"].map(inner),
            &["~ setBlocks: [", "~ [1]: {", "~ innerSets: [", "+ [0]: {", r#"+ key: "a""#]),
        edit("blockList", "Computed", ["bc", "abc"].map(|word| json!({"listBlocks": blocks(word)})),
            &["~ listBlocks: [", "+ [0]: {", r#"+ key: "a""#]),
        edit("secret", "Values", [json!({"labels": [hidden("hunter2"), "c"]}), json!({"labels": ["c", hidden("hunter3"), hidden("hunter2")]})],
            &["~ labels: [", "+ [1]: [secret]"]),
        edit("unknown", "Values", [json!({"labels": ["b", "c"]}), json!({"labels": ["${late.arn}", "b", "c"]})],
            &["~ labels: [", "+ [0]: [unknown]"]),
        edit("unknownMember", "Computed", [json!({"setBlocks": blocks("b")}), json!({"setBlocks": [{"key": "${late.arn}"}, {"key": "b"}]})],
            &["~ setBlocks: [", "+ [0]: {", "+ key: [unknown]"]),
        edit("keys", "Values", [json!({"tags": {"a.b": "1", "same": "1", "x[0]": "1"}}), json!({"tags": {"a.b": "2", "same": "1", "q\"": "", "0": "1", "*": "1", "b\\": "1"}})],
            &["~ tags: {", r#"+ * : "1""#, r#"+ 0 : "1""#, r#"~ a.b : "1" => "2""#, r#"+ b\ : "1""#, r#"+ q" : """#, r#"- x[0]: "1""#]),
    ]
}

#[test]
fn a_preview_draws_what_comes_and_goes_and_nothing_else() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let program = |side: usize| {
        let mut resources = json!({});
        for provider in SDKS {
            for Edit { name, kind, inputs, .. } in edits() {
                resources[format!("{provider}-{name}")] =
                    declared(&format!("{provider}:{kind}"), name, inputs[side].clone());
            }
        }
        if side == 1 {
            resources["late"] = declared("fw:Thing", "late", json!({}));
        }
        resources
    };
    stack.resources(program(0)).up();

    let preview = stack.resources(program(1)).preview().without_warnings();
    let preview = preview.omits("hunter").omits("__");
    let changes = preview.changes();
    for provider in SDKS {
        for edit in edits() {
            let name = format!("{provider}-{}", edit.name);
            match edit.drawn {
                [] => assert_eq!(changes.get(&name), None, "{preview}"),
                lines => assert_eq!(preview.drawn(&name), lines, "{name} in {preview}"),
            }
        }
        let replaced = preview.diff(&format!("{provider}-replace"));
        assert_eq!(replaced, json!({"pins[0]": "add-replace"}));
    }

    // With `--diff`, the CLI panics over a changed output whose key ends in a backslash.
    stack.pulumi(&["up", "--diff=false"]).ok().changed(changes);
    assert_eq!(cloud.object("fw_values", "unknown")["labels"], json!(["arn/late@1", "b", "c"]));

    // The legacy SDK hashes an optional, computed member into its element. So it plans these for
    // ever, under Terraform too.
    let restless = ["computed", "edited", "nested", "unknownMember"];
    let restless = Value::from_iter(restless.map(|name| (format!("sdk-{name}"), "update")));
    let preview = stack.preview().changed(restless);
    let lines = ["~ setBlocks: [", "~ [0]: {", "+ uid : [unknown]", "+ zone: [unknown]"];
    assert_eq!(preview.drawn("sdk-edited"), lines, "{preview}");
}

#[test]
fn drift_is_drawn_by_element_in_the_refresh_and_in_the_update_that_undoes_it() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let mut resources = json!({});
    for provider in SDKS {
        let mut declare = |name: &str, kind: &str, inputs: Value| {
            resources[format!("{provider}-{name}")] =
                declared(&format!("{provider}:{kind}"), name, inputs);
        };
        declare("gained", "Values", json!({"labels": ["c", "b"]}));
        declare("lost", "Values", json!({"labels": ["c", "a", "b"]}));
        declare("block", "Computed", json!({"setBlocks": blocks("cab")}));
        declare("reversed", "Normalising", json!({"labels": ["a", "b"], "rules": blocks("ab")}));
    }
    stack.resources(resources).up();

    for provider in SDKS {
        let (values, computed) = (format!("{provider}_values"), format!("{provider}_computed"));
        cloud.drift(&values, "gained", json!({"labels": ["a", "b", "c"]}));
        cloud.drift(&values, "lost", json!({"labels": ["b", "c"]}));
        let mut blocks = cloud.object(&computed, "block")["set_blocks"].take();
        blocks.as_array_mut().unwrap().retain(|block| block["key"] != "a");
        cloud.drift(&computed, "block", json!({"set_blocks": blocks}));
    }
    let (refresh, up) = (stack.refresh(), stack.up());
    for provider in SDKS {
        let name = |name: &str| format!("{provider}-{name}");
        assert_eq!(refresh.drawn(&name("gained")), ["~ labels: [", r#"+ [2]: "a""#], "{refresh}");
        assert_eq!(refresh.drawn(&name("lost")), ["~ labels: [", r#"- [1]: "a""#], "{refresh}");
        let block = ["~ setBlocks: [", "- [1]: {", r#"- key: "a""#];
        assert_eq!(refresh.drawn(&name("block")), block, "{refresh}");
        assert_eq!(refresh.changes().get(name("reversed")), None);

        assert_eq!(up.drawn(&name("gained")), ["~ labels: [", r#"- [2]: "a""#], "{up}");
        assert_eq!(up.drawn(&name("lost")), ["~ labels: [", r#"+ [1]: "a""#], "{up}");
        assert_eq!(up.diff(&name("block")), json!({"setBlocks[1]": "add"}));
    }
}

#[test]
fn a_change_with_no_input_behind_it_names_its_property() {
    let (cloud, stack) = TestCloud::with_stack(&["sdk"]);
    let program = |team: &str| {
        let config = json!({"defaultTags": {"tags": {"team": team}}});
        let thing = declared("sdk:Thing", "web", json!({"tags": {"own": "1"}}));
        json!({
            "tagging": {"type": "pulumi:providers:sdk", "properties": config},
            "web": merged(&thing, json!({"options": {"provider": "${tagging}"}})),
        })
    };
    stack.resources(program("red")).up();
    let up = stack.resources(program("blue")).up();
    assert_eq!(up.diff("web"), json!({"tagsAll": "add"}));
    let logged = up.events.iter().filter_map(|event| event["diagnosticEvent"]["message"].as_str());
    assert!(logged.into_iter().any(|it| it.contains("tagsAll") && it.contains("blue")), "{up}");
    assert_eq!(cloud.object("sdk_thing", "web")["tags_all"], json!({"own": "1", "team": "blue"}));
}

/// An ACL, a security group and a table, each with these of its three elements.
fn aws_program(elements: &[usize]) -> Value {
    let rules = [443, 80, 22].map(|port| {
        json!({"protocol": "tcp", "fromPort": port, "toPort": port, "cidrBlocks": ["10.0.0.0/8"]})
    });
    let indexes = ["first", "second", "third"]
        .map(|name| json!({"name": name, "hashKey": "owner", "projectionType": "ALL"}));
    let chosen = |all: &[Value; 3]| Value::from_iter(elements.iter().map(|at| all[*at].clone()));
    json!({
        "bucket": {"type": "aws:index:S3Bucket", "properties": {"bucket": "sets"}},
        "acl": {"type": "aws:index:S3BucketAcl", "properties": {
            "bucket": "${bucket.id}",
            "accessControlPolicy": aws::access_control_policy(elements),
        }},
        "group": {"type": "aws:index:SecurityGroup", "properties": {
            "name": "sets", "ingresses": chosen(&rules),
        }},
        "table": {"type": "aws:index:DynamodbTable", "properties": {
            "name": "sets", "billingMode": "PAY_PER_REQUEST", "hashKey": "id",
            "attributes": [{"name": "id", "type": "S"}, {"name": "owner", "type": "S"}],
            "globalSecondaryIndices": chosen(&indexes),
        }},
    })
}

#[test]
fn one_grant_rule_or_index_is_one_added_element_on_aws() {
    let types = ["aws_s3_bucket", "aws_s3_bucket_acl", "aws_security_group", "aws_dynamodb_table"];
    let moto = Moto::start();
    let stack = moto.stack(&Package::upstream("aws").include(&types));
    stack.resources(aws_program(&[0, 2])).up();

    let up = stack.resources(aws_program(&[2, 1, 0])).up();
    let up = up.changed(json!({"acl": "update", "group": "update", "table": "update"}));
    assert_eq!(up.diff("acl"), json!({"accessControlPolicy.grants[1]": "add"}));
    assert_eq!(up.diff("group"), json!({"ingresses[1]": "add"}));
    assert_eq!(up.diff("table"), json!({"globalSecondaryIndices[1]": "add"}));
    assert_eq!(
        up.drawn("acl"),
        [
            "~ accessControlPolicy: {",
            "~ grants: [",
            "+ [1]: {",
            "+ grantee : {",
            r#"+ type: "Group""#,
            r#"+ uri : "http://acs.amazonaws.com/groups/global/AuthenticatedUsers""#,
            r#"+ permission: "READ""#,
        ]
    );
    let acl = moto.ask("s3", "get_bucket_acl", json!({"Bucket": "sets"}));
    assert_eq!(acl["Grants"].as_array().unwrap().len(), 3);

    let preview = stack.resources(aws_program(&[1, 2])).preview();
    assert_eq!(preview.diff("acl"), json!({"accessControlPolicy.grants[2]": "delete"}));
    assert_eq!(preview.diff("group"), json!({"ingresses[2]": "delete"}));
    assert_eq!(preview.diff("table"), json!({"globalSecondaryIndices[2]": "delete"}));
}
