//! Trestle in the place of pulumi-aws, on moto. The real pulumi-aws takes no part.

#[cfg(feature = "slow")]
mod programs;
mod review_script;
mod rules;
mod tables;

use crate::support::*;

const BUCKET_V2: &str = "aws:s3/bucketV2:BucketV2";
const TARGET_GROUP: &str = "aws:lb/targetGroup:TargetGroup";

/// One plugin serves them all, because installing and starting it cost more than they do.
#[test]
fn version_7_follows_its_rules_and_has_none_of_the_reported_faults() {
    let (moto, aws) = (Moto::start(), PulumiAws::release("7.31.0"));
    let sandbox = moto.sandbox();
    aws.stand_in().install(&sandbox);
    tables::fit(&aws, &sandbox);
    let settings = json!({"defaultTags": r#"{"tags": {"team": "core"}}"#});
    let plugin = aws.start(&sandbox, &moto, settings);

    an_empty_tag_loses_nothing(&plugin, &moto);
    a_target_group_imports_clean(&plugin, &moto);
    one_grant_is_one_change(&plugin, &moto, "aws:s3/bucketAcl:BucketAcl");
    rules::names(&plugin);
    rules::region_and_tags_of_version_7(&plugin);
    rules::documents_and_delete_first(&plugin, &moto);
    rules::ids_and_hidden_defaults(&plugin, &moto);
    rules::a_function_needs_no_code(&plugin, &moto);
    rules::a_bucket_v2_becomes_a_bucket(&plugin, &moto);
    rules::settings(&plugin);
}

#[cfg(feature = "slow")]
#[test]
fn version_6_6_has_none_of_the_reported_faults() {
    version_6(&PulumiAws::release("6.6.0"));
}

#[cfg(feature = "slow")]
#[test]
fn later_releases_of_version_6_have_none_of_the_reported_faults() {
    version_6(&PulumiAws::release("6.45.0"));
    version_6(&PulumiAws::release("6.83.0"));
}

#[cfg(feature = "slow")]
fn version_6(aws: &PulumiAws) {
    let moto = Moto::start();
    let sandbox = moto.sandbox();
    aws.stand_in().install(&sandbox);
    tables::fit(aws, &sandbox);
    let settings = json!({"defaultTags": r#"{"tags": {"team": "core"}}"#});
    let plugin = aws.start(&sandbox, &moto, settings);

    an_empty_tag_loses_nothing(&plugin, &moto);
    a_target_group_imports_clean(&plugin, &moto);
    one_grant_is_one_change(&plugin, &moto, "aws:s3/bucketAclV2:BucketAclV2");
    rules::region_and_tags_of_version_6(&plugin, aws.version == "6.6.0");
    let legacy = plugin.check(&Resource::new("aws:s3/bucket:Bucket", "old"), json!({}));
    assert!(legacy.unwrap_err().message.contains("BucketV2"));
}

fn bucket_tags(moto: &Moto, bucket: &str) -> Value {
    let tags = moto.try_ask("s3", "get_bucket_tagging", json!({"Bucket": bucket}));
    tag_map(&tags.unwrap_or_default()["TagSet"])
}

/// The provider has the default tag `team`.
fn an_empty_tag_loses_nothing(plugin: &Plugin, moto: &Moto) {
    let mut bucket = Resource::new(BUCKET_V2, "tagged");
    for tags in [
        json!({"a": "", "b": "x"}),
        json!({"a": "", "b": "x", "c": ""}),
        json!({"b": ""}),
        json!({}),
    ] {
        let inputs = json!({"tags": tags});
        assert_ne!(plugin.up(&mut bucket, inputs.clone()).unwrap().op, "same", "{tags}");
        assert_eq!(bucket_tags(moto, &bucket.id), merged(&tags, json!({"team": "core"})));
        assert_eq!(plugin.preview(&bucket, inputs.clone()).unwrap().op, "same", "{tags}");
        let mut refreshed = bucket.clone();
        assert_eq!(plugin.refresh(&mut refreshed).unwrap().diff, json!({}), "{tags}");
        assert_eq!(plugin.preview(&refreshed, inputs).unwrap().diff, json!({}), "{tags}");
    }
}

fn make_target_group(moto: &Moto) -> String {
    let vpc = moto.ask("ec2", "create_vpc", json!({"CidrBlock": "10.0.0.0/16"}));
    let group = json!({
        "Name": "web", "Protocol": "HTTP", "Port": 80, "VpcId": vpc["Vpc"]["VpcId"],
        "Tags": [{"Key": "team", "Value": "core"}],
    });
    text(&moto.ask("elbv2", "create_target_group", group)["TargetGroups"][0]["TargetGroupArn"])
}

#[track_caller]
fn assert_no_null_element(value: &Value) {
    rewrite(value, &|node| {
        assert!(!node.as_array().is_some_and(|it| it.contains(&Value::Null)), "{value}");
        node
    });
}

fn a_target_group_imports_clean(plugin: &Plugin, moto: &Moto) {
    let group = plugin.import(TARGET_GROUP, "web", &make_target_group(moto)).unwrap();
    assert_eq!(group.outputs["targetFailovers"], json!([{}]));
    assert_eq!(group.outputs["deregistrationDelay"], 300);
    assert_eq!(group.inputs.get("targetFailovers"), None);
    assert_no_null_element(&json!([group.inputs, group.outputs]));
    let step = plugin.preview(&group, visible(&group.inputs)).unwrap();
    assert_eq!((step.op, step.diff), ("same", json!({})), "{}", group.inputs);
}

fn count_grants(moto: &Moto, bucket: &str) -> usize {
    moto.ask("s3", "get_bucket_acl", json!({"Bucket": bucket}))["Grants"].as_array().unwrap().len()
}

fn one_grant_is_one_change(plugin: &Plugin, moto: &Moto, token: &str) {
    moto.ask("s3", "create_bucket", json!({"Bucket": "granted"}));
    let inputs =
        |it| json!({"bucket": "granted", "accessControlPolicy": aws::access_control_policy(it)});
    let mut acl = plugin.create(token, "acl", inputs(&[0, 2]));
    let step = plugin.up(&mut acl, inputs(&[2, 1, 0])).unwrap();
    assert_eq!(step.diff, json!({"accessControlPolicy.grants[1]": "add"}));
    assert_eq!(count_grants(moto, "granted"), 3);
}
