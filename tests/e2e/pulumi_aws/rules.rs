//! Each kind of rule in the tables. The provider has the default tag `team`.

use crate::support::*;

const PROVIDER: &str = "urn:pulumi:test::test::pulumi:providers:aws::default";
const ROLE: &str = "aws:iam/role:Role";

fn trust() -> Value {
    let statement = json!({
        "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"},
    });
    json!({"Version": "2012-10-17", "Statement": [statement]})
}

fn reading(resource: &str) -> Value {
    let statement = json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": resource});
    json!({"Version": "2012-10-17", "Statement": [statement]})
}

fn checked(plugin: &Plugin, token: &str, name: &str, inputs: Value) -> Value {
    plugin.check(&Resource::new(token, name), inputs).unwrap()
}

pub fn names(plugin: &Plugin) {
    let inline = json!({"inlinePolicies": [{"policy": reading("*").to_string()}]});
    let role = merged(&inline, json!({"assumeRolePolicy": trust()}));
    // `#` stands for a random character.
    for (token, inputs, pointer, expected) in [
        ("aws:cloudwatch/logGroup:LogGroup", json!({}), "/name", "Web-#######"),
        ("aws:s3/bucket:Bucket", json!({}), "/bucket", "web-#######"),
        ("aws:s3/bucketObjectv2:BucketObjectv2", json!({"bucket": "b"}), "/key", "Web"),
        ("aws:sqs/queue:Queue", json!({}), "/name", "Web-#######"),
        ("aws:sqs/queue:Queue", json!({"fifoQueue": true}), "/name", "Web-#######.fifo"),
        ("aws:kms/alias:Alias", json!({"targetKeyId": "k"}), "/name", "alias/Web-#######"),
        ("aws:glue/catalogDatabase:CatalogDatabase", json!({}), "/name", "web_########"),
        (ROLE, role, "/inlinePolicies/0/name", "Web-#######"),
    ] {
        let name = text(checked(plugin, token, "Web", inputs).pointer(pointer).unwrap());
        let fits = name.chars().zip(expected.chars()).all(|(it, want)| it == want || want == '#');
        assert!(fits && name.len() == expected.len(), "{token}: {name}");
    }
    let long = Resource::new(super::TARGET_GROUP, &"a".repeat(25));
    assert!(plugin.check(&long, json!({})).unwrap_err().message.contains("32"));
}

pub fn region_and_tags_of_version_7(plugin: &Plugin) {
    let token = "aws:cloudwatch/logGroup:LogGroup";
    let inputs = json!({"tags": {"own": secret("hidden-tag")}});
    let mut group = plugin.create(token, "logs", inputs.clone());
    assert_eq!(group.inputs["region"], "us-east-1");
    assert_eq!(group.inputs["tags"], inputs["tags"]);
    assert_eq!(group.inputs["tagsAll"], json!({"own": secret("hidden-tag"), "team": "core"}));
    assert_eq!(reveal(&group.outputs["tagsAll"]), reveal(&group.inputs["tagsAll"]));
    assert_eq!(plugin.refresh(&mut group).unwrap().op, "same");
    let moved = plugin.preview(&group, merged(&inputs, json!({"region": "eu-west-1"}))).unwrap();
    assert_eq!(moved.diff, json!({"region": "update-replace"}));

    // A role has no region, and a type of the Framework merges its own tags.
    assert_eq!(
        checked(plugin, ROLE, "r", json!({"assumeRolePolicy": trust()})).get("region"),
        None
    );
    let rule = json!({"securityGroupId": "sg-1", "ipProtocol": "-1", "cidrIpv4": "10.0.0.0/8"});
    let token = "aws:vpc/securityGroupIngressRule:SecurityGroupIngressRule";
    let rule = checked(plugin, token, "rule", rule);
    assert_eq!((rule.get("tagsAll"), &rule["region"]), (None, &json!("us-east-1")));

    // Here `region` is the former name of another input, with which it conflicts.
    let grant = json!({"accountId": "123456789012", "authorizedAwsRegion": "eu-west-1"});
    let token = "aws:cfg/aggregateAuthorization:AggregateAuthorization";
    assert_eq!(checked(plugin, token, "grant", grant).get("region"), None);
}

#[cfg(feature = "slow")]
pub fn region_and_tags_of_version_6(plugin: &Plugin, is_early: bool) {
    let inputs = checked(plugin, "aws:sqs/queue:Queue", "jobs", json!({"tags": {"own": "x"}}));
    let all = json!({"own": "x", "team": "core"});
    assert_eq!((&inputs["tags"], inputs.get("tagsAll")), (&all, (!is_early).then_some(&all)));
    assert_eq!(inputs.get("region"), None);
    assert_eq!(a_new_region_replaces_the_provider(plugin), !is_early);
}

pub fn settings(plugin: &Plugin) {
    let request = json!({"urn": PROVIDER, "news": {"version": "7.31.0"}});
    let expected = json!({
        "region": "us-east-1", "skipCredentialsValidation": "false",
        "skipRegionValidation": "true", "version": "7.31.0",
    });
    assert_eq!(plugin.call("CheckConfig", request)["inputs"], expected);
    assert!(!a_new_region_replaces_the_provider(plugin));
}

fn a_new_region_replaces_the_provider(plugin: &Plugin) -> bool {
    let [old, new] = ["us-east-1", "eu-west-1"].map(|region| json!({"region": region}));
    let request = json!({"urn": PROVIDER, "olds": old, "oldInputs": old, "news": new});
    plugin.call("DiffConfig", request)["replaces"] != json!([])
}

/// The SDK's alias hands over the state in the old token's spelling.
pub fn a_bucket_v2_becomes_a_bucket(plugin: &Plugin, moto: &Moto) {
    let old = json!({"versionings": [{"enabled": true}]});
    let made = plugin.create(super::BUCKET_V2, "renamed", old);
    let urn = Resource::new("aws:s3/bucket:Bucket", "renamed").urn;
    let as_the_original_stores_it = visible(&made.outputs);
    for outputs in [as_the_original_stores_it, made.outputs.clone()] {
        let mut bucket = Resource { urn: urn.clone(), outputs, ..made.clone() };
        let inputs = json!({"versioning": {"enabled": true}});
        let step = plugin.up(&mut bucket, inputs.clone()).unwrap();
        assert_ne!(step.op, "replace");
        assert!(!step.diff.to_string().contains("versioning."), "{}", step.diff);
        assert_eq!(plugin.preview(&bucket, inputs).unwrap().op, "same");
        let cloud = moto.ask("s3", "get_bucket_versioning", json!({"Bucket": made.id}));
        assert_eq!((&bucket.id, &cloud["Status"]), (&made.id, &json!("Enabled")));
    }
}

pub fn documents_and_delete_first(plugin: &Plugin, moto: &Moto) {
    let role = plugin.create(ROLE, "app", json!({"assumeRolePolicy": trust()}));
    assert_eq!(role.inputs["assumeRolePolicy"], trust().to_string());
    let stored = moto.ask("iam", "get_role", json!({"RoleName": role.id}));
    assert_eq!(stored["Role"]["AssumeRolePolicyDocument"], trust());

    let [first, second] = ["arn:aws:s3:::a/*", "arn:aws:s3:::b/*"].map(|objects| {
        let policy =
            plugin.create("aws:iam/policy:Policy", "read", json!({"policy": reading(objects)}));
        json!({"role": role.id, "policyArn": policy.id})
    });
    let token = "aws:iam/rolePolicyAttachment:RolePolicyAttachment";
    let mut attachment = plugin.create(token, "attachment", first);
    let step = plugin.up(&mut attachment, second.clone()).unwrap();
    assert_eq!((step.op, &step.reply["deleteBeforeReplace"]), ("replace", &json!(true)));
    let listed = moto.ask("iam", "list_attached_role_policies", json!({"RoleName": role.id}));
    let [attached] = &listed["AttachedPolicies"].as_array().unwrap()[..] else {
        panic!("{listed}")
    };
    assert_eq!(attached["PolicyArn"], second["policyArn"]);
}

pub fn ids_and_hidden_defaults(plugin: &Plugin, moto: &Moto) {
    let role = json!({"RoleName": "bare", "AssumeRolePolicyDocument": trust().to_string()});
    moto.ask("iam", "create_role", role);
    let token = "aws:iam/rolePoliciesExclusive:RolePoliciesExclusive";
    let none = plugin.create(token, "none", json!({"roleName": "bare", "policyNames": []}));
    assert_eq!(none.id, "bare");

    let group = Resource::new("aws:neptune/parameterGroup:ParameterGroup", "group");
    let step = plugin.preview(&group, json!({"family": "neptune1"})).unwrap();
    assert_eq!(step.inputs.get("description"), None);
    assert_eq!(plugin.planned(&group, &step).unwrap()["description"], "Managed by Pulumi");
}

/// An imported function has none, and upstream alone would refuse it.
pub fn a_function_needs_no_code(plugin: &Plugin, moto: &Moto) {
    let role = moto.ask("iam", "get_role", json!({"RoleName": "bare"}))["Role"]["Arn"].take();
    let function = json!({
        "FunctionName": "made", "Role": role, "Runtime": "python3.12", "Handler": "main.handle",
        "Code": {"ZipFile": "code"}, "Tags": {"team": "core"},
    });
    moto.ask("lambda", "create_function", function);
    let function = plugin.import("aws:lambda/function:Function", "made", "made").unwrap();
    assert_eq!((function.inputs.get("code"), function.inputs.get("imageUri")), (None, None));
    let step = plugin.preview(&function, visible(&function.inputs)).unwrap();
    assert_eq!((step.op, step.diff), ("same", json!({})), "{}", function.inputs);
}
