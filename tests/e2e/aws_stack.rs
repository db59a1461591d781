//! A realistic stack on aws 6.46.0 and moto.

use crate::support::*;

/// How many things of each kind that the stack makes are in the cloud.
fn census(moto: &Moto) -> Value {
    let balancers = moto.ask("elbv2", "describe_load_balancers", json!({}));
    let balancer = json!({"LoadBalancerArn": balancers["LoadBalancers"][0]["LoadBalancerArn"]});
    let listings = [
        ("ec2", "describe_vpcs", "Vpcs", json!({})),
        ("ec2", "describe_subnets", "Subnets", json!({})),
        ("ec2", "describe_internet_gateways", "InternetGateways", json!({})),
        ("ec2", "describe_route_tables", "RouteTables", json!({})),
        ("ec2", "describe_security_groups", "SecurityGroups", json!({})),
        ("elbv2", "describe_listeners", "Listeners", balancer),
        ("elbv2", "describe_target_groups", "TargetGroups", json!({})),
        ("iam", "list_roles", "Roles", json!({})),
        ("iam", "list_policies", "Policies", json!({"Scope": "Local"})),
        ("logs", "describe_log_groups", "logGroups", json!({})),
        ("s3", "list_buckets", "Buckets", json!({})),
        ("secretsmanager", "list_secrets", "SecretList", json!({})),
        ("sns", "list_topics", "Topics", json!({})),
        ("sns", "list_subscriptions", "Subscriptions", json!({})),
        ("ssm", "describe_parameters", "Parameters", json!({})),
    ];
    Value::from_iter(listings.map(|(service, operation, key, arguments)| {
        (key, moto.ask(service, operation, arguments)[key].as_array().unwrap().len())
    }))
}

#[test]
fn the_stack_comes_up_stays_put_shows_drift_and_leaves_nothing() {
    let moto = Moto::start();
    let program = merged(&aws::program(), json!({"resources": {"listener": aws::listener(&moto)}}));
    let empty = census(&moto);
    let stack = moto.stack(&aws::package());
    let names = program["resources"].as_object().unwrap().keys();
    let each = |op: &str| Value::from_iter(names.clone().map(|name| (name.clone(), op)));

    stack.program(&program).preview().changed(each("create"));
    assert_eq!(census(&moto), empty);
    stack.up().changed(each("create"));
    for (kind, count) in census(&moto).as_object().unwrap() {
        assert!(count.as_u64() > empty[kind].as_u64(), "no new {kind}");
    }
    stack.preview_is_empty();
    stack.refresh_is_empty();
    crate::imports::the_whole_stack_imports(&moto, &stack.state());

    let bucket = json!({"Bucket": "stack-data"});
    let tagging = json!({"Tagging": {"TagSet": [{"Key": "team", "Value": "other"}]}});
    moto.ask("s3", "put_bucket_tagging", merged(&bucket, tagging));
    let refresh = stack.refresh().changed(json!({"bucket": "update"}));
    assert_eq!(refresh.diff("bucket"), json!({"tags.team": "update"}));
    let up = stack.up().changed(json!({"bucket": "update"}));
    assert_eq!(up.drawn("bucket"), ["~ tags: {", r#"~ team: "other" => "core""#]);
    let tags = moto.ask("s3", "get_bucket_tagging", bucket);
    assert_eq!(tag_map(&tags["TagSet"]), json!({"team": "core"}));

    stack.destroy().changed(each("delete"));
    assert_eq!(census(&moto), empty);
    let key = moto.ask("kms", "describe_key", json!({"KeyId": up.step("key")["new"]["id"]}));
    assert_eq!(key["KeyMetadata"]["KeyState"], "PendingDeletion");
}

#[test]
fn names_are_made_kept_or_left_unset() {
    let moto = Moto::start();
    let aws = Package::upstream("aws").include(&["aws_cloudwatch_log_group"]);
    let plugin = moto.plugin(&aws, json!({}));
    let group = aws.token("CloudwatchLogGroup");

    let mut named = plugin.create(&group, "events", json!({}));
    let name = text(&named.outputs["name"]);
    assert_eq!(name.strip_prefix("events-").map(str::len), Some(7), "{name}");
    assert_eq!(plugin.up(&mut named, json!({"retentionInDays": 7})).unwrap().op, "update");
    assert_eq!(named.outputs["name"], name);

    for (inputs, start) in [
        (json!({"name": null}), "terraform-"),
        (json!({"name": "(unset)"}), "terraform-"),
        (json!({"namePrefix": "alerts-"}), "alerts-"),
    ] {
        let unnamed = plugin.create(&group, "events", inputs.clone());
        assert!(text(&unnamed.outputs["name"]).starts_with(start), "{unnamed:?}");
        assert_eq!(plugin.preview(&unnamed, inputs).unwrap().op, "same");
    }

    // Two groups cannot share a name, so only a made name lets the new one come first.
    let replacing = json!({"logGroupClass": "INFREQUENT_ACCESS"});
    let step = plugin.preview(&named, replacing.clone()).unwrap();
    assert_eq!((step.op, &step.reply["deleteBeforeReplace"]), ("replace", &json!(false)));
    let fixed = plugin.create(&group, "fixed", json!({"name": "fixed"}));
    let step = plugin.preview(&fixed, merged(&replacing, json!({"name": "fixed"}))).unwrap();
    assert_eq!((step.op, &step.reply["deleteBeforeReplace"]), ("replace", &json!(true)));
}
