//! Empty tag values reach the cloud and stay there.

use crate::support::*;

/// Three resources of the legacy SDK, which tag in three ways, and one of the Framework.
const KINDS: [&str; 4] = ["S3Bucket", "IamRole", "Vpc", "VpcSecurityGroupIngressRule"];

/// Null stands for no `tags` input.
fn tag_maps() -> [Value; 5] {
    [json!(null), json!({}), json!({"x": ""}), json!({"x": "a"}), json!({"x": "a", "y": ""})]
}

/// One aws process, with the default tags that it was given.
struct Account<'a> {
    moto: &'a Moto,
    aws: Package,
    plugin: Plugin,
    defaults: Value,
}

/// A resource, and its inputs other than `tags`.
struct Tagged {
    kind: &'static str,
    base: Value,
    resource: Resource,
}

impl Tagged {
    fn inputs(&self, tags: &Value) -> Value {
        match tags.is_null() {
            true => self.base.clone(),
            false => merged(&self.base, json!({"tags": tags})),
        }
    }
}

impl<'a> Account<'a> {
    fn new(moto: &'a Moto, version: &str, defaults: Value) -> Self {
        let config = match defaults == json!({}) {
            true => json!({}),
            false => json!({"defaultTags": [{"tags": defaults}]}),
        };
        Self { defaults, ..Self::with(moto, version, &moto.sandbox(), config) }
    }

    fn with(moto: &'a Moto, version: &str, sandbox: &Sandbox, config: Value) -> Self {
        let aws = Package::release("aws", version);
        let plugin = Plugin::start(sandbox, &aws, merged(&moto.config(&aws), config));
        Self { moto, aws, plugin, defaults: json!({}) }
    }

    /// A resource that does not exist yet.
    fn declare(&self, kind: &'static str) -> Tagged {
        let name = format!("tagged-{:x}", rand::random::<u64>());
        let base = match kind {
            "S3Bucket" => json!({"bucket": name}),
            "IamRole" => {
                let principal = json!({"Service": "ec2.amazonaws.com"});
                let allow =
                    json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal});
                let policy = json!({"Version": "2012-10-17", "Statement": [allow]});
                json!({"name": name, "assumeRolePolicy": policy.to_string()})
            }
            "Vpc" => json!({"cidrBlock": "10.0.0.0/16"}),
            _ => {
                let group = json!({"GroupName": name, "Description": name});
                let group = self.moto.ask("ec2", "create_security_group", group);
                json!({
                    "securityGroupId": group["GroupId"], "cidrIpv4": "10.0.0.0/16",
                    "ipProtocol": "tcp", "fromPort": 80, "toPort": 80,
                })
            }
        };
        Tagged { kind, base, resource: Resource::new(&self.aws.token(kind), &name) }
    }

    /// Applies `tags`; then the cloud must hold them and the defaults, and a preview be empty.
    #[track_caller]
    fn converge(&self, tagged: &mut Tagged, tags: &Value) -> Step {
        let (inputs, before) = (tagged.inputs(tags), tagged.resource.inputs["tags"].clone());
        let case = format!("{}: {before} to {tags}, defaults {}", tagged.kind, self.defaults);
        let step = self.plugin.up(&mut tagged.resource, inputs.clone()).expect(&case);
        let own = if tags.is_null() { json!({}) } else { reveal(tags) };
        assert_eq!(self.cloud_tags(tagged), merged(&self.defaults, own), "{case}");
        let next = self.plugin.preview(&tagged.resource, inputs).expect(&case);
        assert_eq!((next.op, next.diff), ("same", json!({})), "{case}");
        step
    }

    fn cloud_tags(&self, tagged: &Tagged) -> Value {
        cloud_tags(self.moto, tagged.kind, &tagged.resource.id)
    }
}

fn cloud_tags(moto: &Moto, kind: &str, id: &str) -> Value {
    tag_map(&match kind {
        "S3Bucket" => match moto.try_ask("s3", "get_bucket_tagging", json!({"Bucket": id})) {
            Err(code) if code == "NoSuchTagSet" => json!([]),
            reply => reply.unwrap()["TagSet"].take(),
        },
        "IamRole" => moto.ask("iam", "list_role_tags", json!({"RoleName": id}))["Tags"].take(),
        _ => {
            let filter = json!({"Filters": [{"Name": "resource-id", "Values": [id]}]});
            moto.ask("ec2", "describe_tags", filter)["Tags"].take()
        }
    })
}

/// The entries of a detailed diff that say what happened to each key.
fn diff_between(before: &Value, after: &Value) -> Value {
    let entries = ["x", "y"].into_iter().filter_map(|key| {
        let kind = match (before.get(key), after.get(key)) {
            (old, new) if old == new => return None,
            (None, _) => "add",
            (_, None) => "delete",
            _ => "update",
        };
        Some((format!("tags.{key}"), kind))
    });
    Value::from_iter(entries)
}

fn every_transition_converges(version: &str) {
    let moto = Moto::start();
    let defaults = [json!({}), json!({"d": "v"}), json!({"d": "v", "e": ""})];
    let accounts = defaults.map(|defaults| Account::new(&moto, version, defaults));
    let maps = tag_maps();
    for kind in KINDS {
        for account in &accounts {
            let [mut tagged, ..] = maps.each_ref().map(|tags| {
                let mut tagged = account.declare(kind);
                account.converge(&mut tagged, tags);
                tagged
            });
            // Five is prime, so these strides pass from each map to each other one once.
            for (stride, count) in itertools::iproduct!(1..5, 0..5) {
                let [before, after] = [count, count + 1].map(|it| &maps[it * stride % 5]);
                let step = account.converge(&mut tagged, after);
                if before.get("x").is_some() && after.get("x").is_some() {
                    assert_eq!(step.diff, diff_between(before, after), "{kind}");
                } else if before.get("x") != after.get("x") {
                    assert_eq!(step.op, "update", "{kind}: {before} to {after}");
                }
            }
        }
        // Default tags come, get an empty one and go, in both directions.
        for tags in [&maps[0], &maps[2]] {
            let mut tagged = accounts[0].declare(kind);
            for index in [0, 1, 2, 0, 2, 1, 0] {
                accounts[index].converge(&mut tagged, tags);
            }
        }
    }
}

#[test]
fn every_transition_converges_on_aws_5() {
    every_transition_converges("5.21.0");
}

#[test]
fn every_transition_converges_on_aws_6() {
    every_transition_converges("6.46.0");
}

#[test]
fn unknown_secret_and_ignored_tags_and_replacements_converge() {
    let moto = Moto::start();
    let ignored = json!({"ignoreTags": [{"keys": ["owner"], "keyPrefixes": ["scan/"]}]});
    let account = Account::with(&moto, "5.21.0", &moto.sandbox(), ignored);
    let plugin = &account.plugin;
    let mut role = account.declare("IamRole");
    account.converge(&mut role, &json!({"x": "a"}));

    for tags in [json!({"x": UNKNOWN, "y": ""}), json!(UNKNOWN)] {
        let step = plugin.preview(&role.resource, role.inputs(&tags)).unwrap();
        assert_eq!(step.op, "update");
        assert_eq!(plugin.planned(&role.resource, &step).unwrap()["tagsAll"], UNKNOWN);
    }

    account.converge(&mut role, &json!({"x": secret(""), "y": secret("hidden")}));
    assert!(is_secret(&role.resource.outputs["tags"]["x"]));
    let bare = rewrite(&role.resource.outputs, &|it| if is_secret(&it) { json!(0) } else { it });
    assert!(!bare.to_string().contains("hidden"), "{bare}");

    account.converge(&mut role, &json!({"x": "a", "y": ""}));
    role.base["path"] = json!("/other/");
    assert_eq!(account.converge(&mut role, &json!({"x": "", "y": ""})).op, "replace");

    let theirs = json!([{"Key": "owner", "Value": "them"}, {"Key": "scan/last", "Value": "today"}]);
    moto.ask("iam", "tag_role", json!({"RoleName": role.resource.id, "Tags": theirs}));
    assert_eq!(plugin.refresh(&mut role.resource).unwrap().op, "same");
    let inputs = role.inputs(&json!({"z": "", "owner": "us", "scan/last": ""}));
    plugin.up(&mut role.resource, inputs).unwrap();
    assert_eq!(account.cloud_tags(&role), json!({"z": "", "owner": "them", "scan/last": "today"}));
}

#[test]
fn default_tags_from_the_environment_count_unless_an_object_opts_out() {
    let moto = Moto::start();
    let sandbox = moto.sandbox();
    sandbox.env("TF_AWS_DEFAULT_TAGS_team", "core").env("TF_AWS_DEFAULT_TAGS_note", "");
    let account = Account::with(&moto, "6.46.0", &sandbox, json!({}));
    let account = Account { defaults: json!({"team": "core", "note": ""}), ..account };
    let mut bucket = account.declare("S3Bucket");
    for tags in [json!({"x": "a"}), json!({"x": ""})] {
        account.converge(&mut bucket, &tags);
    }

    let inputs = json!({
        "bucket": bucket.resource.id, "key": "alone", "tags": {"x": ""},
        "overrideProvider": {"defaultTags": {"tags": {}}},
    });
    let object = account.plugin.create(&account.aws.token("S3Object"), "alone", inputs.clone());
    let key = json!({"Bucket": bucket.resource.id, "Key": "alone"});
    assert_eq!(tag_map(&moto.ask("s3", "get_object_tagging", key)["TagSet"]), json!({"x": ""}));
    assert_eq!(account.plugin.preview(&object, inputs).unwrap().op, "same");
}

/// Also shows that the tests above would notice the fault.
#[test]
fn with_quirks_off_aws_5_loses_the_tags() {
    let moto = Moto::start();
    let sandbox = moto.sandbox();
    sandbox.env("TRESTLE_NO_QUIRKS", "1");
    let account = Account::with(&moto, "5.21.0", &sandbox, json!({}));
    let mut bucket = account.declare("S3Bucket");
    account.converge(&mut bucket, &json!({"x": "a"}));
    let inputs = bucket.inputs(&json!({"x": "a", "y": ""}));
    account.plugin.up(&mut bucket.resource, inputs).unwrap();
    assert_eq!(account.cloud_tags(&bucket), json!({}));
}

#[test]
fn the_cli_draws_an_empty_tag_that_comes_or_goes() {
    let moto = Moto::start();
    let stack = moto.stack(&Package::release("aws", "5.21.0").include(&["aws_s3_bucket"]));
    let up = |tags: Value| {
        let properties = json!({"bucket": "tagged", "tags": tags});
        stack
            .resources(json!({"bucket": {"type": "aws:index:S3Bucket", "properties": properties}}));
        let up = stack.up();
        assert_eq!(cloud_tags(&moto, "S3Bucket", "tagged"), tags);
        up
    };

    up(json!({"x": "", "name": "a"}));
    let added = up(json!({"x": "", "y": "", "name": "a"}));
    assert_eq!(added.drawn("bucket"), ["~ tags: {", r#"+ y: """#]);
    stack.pulumi(&["preview", "--refresh", "--expect-no-changes"]).ok();
    let removed = up(json!({"y": "", "name": "a"}));
    assert_eq!(removed.drawn("bucket"), ["~ tags: {", r#"- x: """#]);
}
