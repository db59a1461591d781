//! Each kind of rule in the table of version 7. The provider has the default tag `team`.

use crate::support::*;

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
