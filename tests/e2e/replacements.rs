//! After a replacement the object exists as the program says, or the command fails with advice.

use crate::support::*;

const DELETE_FIRST: [&str; 3] = ["delete-replaced", "replace", "create-replacement"];
const CREATE_FIRST: [&str; 3] = ["create-replacement", "replace", "delete-replaced"];

fn replace(stack: &Stack, name: &str) -> Run {
    stack.pulumi(&["up", "--replace", &format!("**::{name}")])
}

fn file(content: &str, options: Value) -> Value {
    let properties = json!({"filename": "a.txt", "content": content});
    json!({"file": {"type": "local:index:File", "properties": properties, "options": options}})
}

#[test]
fn a_file_outlasts_every_kind_of_replacement() {
    let stack = Stack::with(&[&Package::upstream("local")]);
    stack.resources(file("one", json!({}))).up();

    let up = stack.resources(file("two", json!({}))).up().without_warnings();
    assert_eq!((up.ops("file"), stack.read("a.txt")), (DELETE_FIRST.into(), "two".into()));

    replace(&stack, "file").ok().without_warnings();
    assert_eq!(stack.read("a.txt"), "two");

    let up = stack.resources(file("three", json!({"deleteBeforeReplace": false}))).up();
    assert_eq!(up.says("was made again").ops("file"), CREATE_FIRST);
    assert_eq!(stack.read("a.txt"), "three");
    stack.refresh_is_empty();
}

#[test]
fn a_run_that_ends_between_the_create_and_the_delete_is_finished_safely() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.add(&Package::upstream("local"));
    stack.resources(file("one", json!({}))).up();

    // The engine deletes last, so a failure in between leaves the original in the stack.
    let mut program = file("two", json!({"deleteBeforeReplace": false}));
    program["after"] = declared("fw:Thing", "after", json!({"value": "${file.id}"}));
    cloud.faults(json!([{"on": "create", "error": "not now"}]));
    stack.resources(program).up_fails();
    assert_eq!(stack.state().names(), ["file", "file"]);

    cloud.heal();
    stack.up().says("was made again");
    assert_eq!(stack.read("a.txt"), "two");
}

#[test]
fn a_package_can_have_terraforms_order() {
    let mut random = Package::upstream("random");
    random.flags.push("--delete-before-replace".into());
    let stack = Stack::with(&[&random]);
    let pet =
        |length| json!({"pet": {"type": "random:index:Pet", "properties": {"length": length}}});
    stack.resources(pet(1)).up();
    assert_eq!(stack.resources(pet(2)).up().ops("pet"), DELETE_FIRST);
}

#[test]
fn a_dependent_is_deleted_before_its_parent_after_a_legacy_refresh() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let program = |zone: &str| {
        json!({
            "parent": declared("fw:Thing", "parent", json!({"zone": zone})),
            "child": declared("fw:Thing", "child", json!({"zone": "${parent.zone}"})),
        })
    };
    stack.resources(program("a")).up();
    stack.env("PULUMI_ENABLE_LEGACY_REFRESH_DIFF", "true");
    stack.resources(program("b")).pulumi(&["up", "--refresh"]).ok();
    let deleted = Vec::from_iter(cloud.calls("delete").iter().map(|call| text(&call["name"])));
    assert_eq!(deleted, ["child", "parent"]);
}

#[test]
fn a_widened_grant_has_all_its_tables() {
    let (postgres, package) = (Postgres::start(), Package::upstream("postgresql"));
    postgres.sql("CREATE ROLE app; CREATE TABLE a (); CREATE TABLE b (); CREATE TABLE c ()");
    let granted = || {
        postgres.sql(
            "SELECT table_name FROM information_schema.role_table_grants WHERE grantee = 'app' \
             ORDER BY 1",
        )
    };
    let inputs = |tables: &[&str]| {
        json!({
            "role": "app", "database": "postgres", "schema": "public", "objectType": "table",
            "objects": tables, "privileges": ["SELECT"],
        })
    };
    let plugin = Plugin::start(&Sandbox::new(), &package, postgres.config());
    let mut grant = plugin.create(&package.token("Grant"), "read", inputs(&["a"]));
    assert_eq!(plugin.up(&mut grant, inputs(&["a", "b"])).unwrap().op, "replace");
    assert_eq!(granted(), ["a", "b"]);

    // As `--replace` does it: with no Diff, and the create first.
    plugin.create(&package.token("Grant"), "read", inputs(&["a", "b", "c"]));
    plugin.delete(&mut grant).unwrap();
    assert_eq!(granted(), ["a", "b", "c"]);
}

#[test]
fn a_deployment_is_replaced_under_its_nested_name() {
    let (cluster, package) = (Kubernetes::start(), Package::upstream("kubernetes"));
    let inputs = |app: &str| {
        let labels = json!({"app": app});
        let pod = json!({
            "metadata": {"labels": labels}, "spec": {"containers": [{"name": "c", "image": "i"}]},
        });
        json!({
            "metadata": {"name": "web"}, "waitForRollout": false,
            "spec": {"selector": {"matchLabels": labels}, "template": pod},
        })
    };
    let plugin = Plugin::start(&Sandbox::new(), &package, cluster.config());
    let mut web = plugin.create(&package.token("DeploymentV1"), "web", inputs("old"));
    assert_eq!(plugin.up(&mut web, inputs("new")).unwrap().op, "replace");
    let found = cluster.get("/apis/apps/v1/namespaces/default/deployments/web");
    assert_eq!(found["spec"]["selector"]["matchLabels"]["app"], "new");
}

#[test]
fn named_aws_objects_survive_forced_replacements() {
    const TYPES: [&str; 2] = ["aws_s3_object", "aws_iam_role"];
    let moto = Moto::start();
    moto.ask("s3", "create_bucket", json!({"Bucket": "site"}));
    let stack = moto.stack(&Package::upstream("aws").include(&TYPES));
    let trust = json!({"Version": "2012-10-17", "Statement": [{
        "Effect": "Allow", "Action": "sts:AssumeRole",
        "Principal": {"Service": "lambda.amazonaws.com"},
    }]});
    let program = |description: &str| {
        json!({
            "page": {"type": "aws:index:S3Object", "properties": {
                "bucket": "site", "key": "index.html", "content": "hello",
            }},
            "role": {
                "type": "aws:index:IamRole",
                "properties": {
                    "name": "app", "description": description, "assumeRolePolicy": trust.to_string(),
                },
                "options": {"replaceOnChanges": ["description"]},
            },
        })
    };
    stack.resources(program("old")).up();

    let up = replace(stack.resources(program("new")), "page").ok();
    assert_eq!((up.ops("page"), up.ops("role")), (CREATE_FIRST.into(), DELETE_FIRST.into()));
    let objects = moto.ask("s3", "list_objects_v2", json!({"Bucket": "site"}));
    assert_eq!(objects["Contents"][0]["Key"], "index.html");
    assert_eq!(
        moto.ask("iam", "get_role", json!({"RoleName": "app"}))["Role"]["Description"],
        "new"
    );
}

#[test]
fn aws_refusals_of_a_rule_a_made_name_and_a_taken_name_are_recoverable() {
    let (moto, aws) = (Moto::start(), Package::upstream("aws"));
    let plugin = moto.plugin(&aws, json!({}));

    let group = |protocol: &str, port: u16| {
        json!({"name": "web", "ingresses": [{
            "protocol": protocol, "fromPort": port, "toPort": port, "cidrBlocks": ["10.0.0.0/8"],
        }]})
    };
    let mut web = plugin.create(&aws.token("SecurityGroup"), "web", group("tcp", 80));
    for _ in 0..2 {
        let refusal = plugin.up(&mut web, group("-1", 80)).unwrap_err();
        assert!(refusal.message.contains("must both be 0"), "{refusal:?}");
    }
    plugin.up(&mut web, group("tcp", 443)).unwrap();
    let found = moto.ask("ec2", "describe_security_groups", json!({"GroupIds": [web.id]}));
    let rules = found["SecurityGroups"][0]["IpPermissions"].as_array().unwrap();
    assert_eq!(Vec::from_iter(rules.iter().map(|rule| &rule["FromPort"])), [443]);

    // Creating a queue takes the provider 25 seconds, so the preview must do.
    let queue = Resource::new(&aws.token("SqsQueue"), "jobs");
    let step = plugin.preview(&queue, json!({"fifoQueue": true})).unwrap();
    assert_eq!(step.inputs, json!({"fifoQueue": true}));
    assert_eq!(plugin.planned(&queue, &step).unwrap()["name"], UNKNOWN);

    let mut again = Resource::new(&aws.token("SecurityGroup"), "web");
    let clash = plugin.up(&mut again, group("tcp", 443)).unwrap_err().message;
    assert!(clash.contains("already exists") && clash.contains("deleteBeforeReplace"), "{clash}");
}

#[test]
fn a_refused_name_that_is_required_is_said_to_be_trestles() {
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    let urn = Resource::new(&token("fw", "Thing"), "web").urn;
    let autonaming = json!({"mode": "PROPOSE", "proposedName": "made"});
    for call in ["validate", "plan"] {
        cloud.faults(json!([{"on": call, "name": "made", "error": "bad name"}]));
        let reply = plugin.call("Check", json!({"urn": urn, "news": {}, "autonaming": autonaming}));
        let failures = reply["failures"].to_string();
        assert!(
            failures.contains("bad name") && failures.contains("Trestle made `name`"),
            "{reply}"
        );
    }
}
