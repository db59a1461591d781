//! The tables against the releases that they are for.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::support::*;

const MOST_USED: &str = "s3/bucketV2 s3/bucketObject s3/bucketObjectv2 s3/bucketAclV2 s3/bucketPolicy \
    iam/role iam/policy iam/rolePolicyAttachment lambda/function lambda/permission \
    ec2/vpc ec2/subnet ec2/securityGroup lb/loadBalancer lb/listener lb/targetGroup \
    sqs/queue sns/topic dynamodb/table cloudwatch/logGroup";

/// The parts of a mapping that are checked here. The schemas are large, so few are parsed.
#[derive(Deserialize)]
struct Mapping {
    provider: Schemas,
    resources: BTreeMap<String, Token>,
}

#[derive(Deserialize)]
struct Schemas {
    resources: BTreeMap<String, Box<RawValue>>,
}

#[derive(Deserialize)]
struct Region {
    #[serde(default)]
    region: Value,
}

#[derive(Deserialize)]
struct Token {
    tok: String,
}

/// The installed stand-in forwards the resources that its table names, and no others.
pub fn fit(aws: &PulumiAws, sandbox: &Sandbox) {
    let mapping: Mapping = serde_json::from_str(&sandbox.read(&aws.file("mapping.json"))).unwrap();
    let rules = rules(aws, sandbox);
    let folder = sandbox.root(&format!("pulumi/plugins/resource-aws-v{}", aws.version));
    let manifest = sandbox.read(&format!("{folder}/trestle-stand-in.json"));
    let manifest: Value = serde_json::from_str(&manifest).unwrap();
    assert_eq!(manifest["settingDifferences"], json!([]));
    let functions = manifest["functions"]["forwarded"].as_object().unwrap();
    let patched = ["aws:ecr/getCredentials:getCredentials", "aws:efs/getFileSystem:getFileSystem"];
    assert!(functions.keys().all(|it| patched.contains(&&**it)), "{functions:#?}");

    let reason = |token: &Token| manifest["resources"]["forwarded"].get(&token.tok);
    let is_listed = |name: &str| rules.get(name).is_some_and(|it| it.get("forward").is_some());
    let surprises =
        mapping.resources.iter().filter(|(name, it)| reason(it).is_some() != is_listed(name));
    assert_eq!(Vec::from_iter(surprises.map(|(name, it)| (name, reason(it)))), []);

    let served = mapping.resources.values().filter(|it| reason(it).is_none());
    let served = BTreeSet::from_iter(served.filter_map(|it| it.tok.split(':').nth(1)));
    for module in MOST_USED.split(' ') {
        assert!(served.contains(module), "{module} is not served");
    }
    if aws.version.starts_with('7') {
        // Twelve tokens are second names.
        assert!(served.len() - 12 >= 1_640 && served.contains("s3/bucket"), "{}", served.len());
        for (name, schema) in &mapping.provider.resources {
            let Region { region } = serde_json::from_str(schema.get()).unwrap();
            if region["optional"] == true && region.get("deprecated").is_some() {
                let skipped = rules.get(name).map(|it| &it["skip_settings"]);
                assert_eq!(skipped, Some(&json!(["region"])), "{name}");
            }
        }
        for (name, rules) in &rules {
            let schema =
                mapping.provider.resources.get(name).unwrap_or_else(|| panic!("no {name}"));
            let schema: Value = serde_json::from_str(schema.get()).unwrap();
            for path in paths(rules) {
                let pointer = format!("/{}", path.replace('.', "/element/resource/"));
                assert!(schema.pointer(&pointer).is_some(), "{name} has no {path}");
            }
        }
    }
}

fn rules(aws: &PulumiAws, sandbox: &Sandbox) -> BTreeMap<String, Value> {
    let read = |name: &str| -> Value {
        toml::from_str(&sandbox.read(&format!("{ROOT}/src/quirks/tables/{name}.toml"))).unwrap()
    };
    let mut tables = ["aws-7", "aws-6", "aws-6-early"].map(read).into_iter();
    let table = tables.find(|it| it["releases"].get(aws.version).is_some()).unwrap();
    let entries = |table: Value| table["resources"].as_object().unwrap().clone();
    [read("aws-common"), table].into_iter().flat_map(entries).collect()
}

/// The fields that a type's rules name.
fn paths(rules: &Value) -> Vec<String> {
    let listed =
        ["json", "id", "omit"].map(|key| rules[key].as_array().cloned().unwrap_or_default());
    let keyed = ["autoname", "hidden_defaults"].map(|key| rules[key].as_object());
    let keyed = || keyed.iter().flatten().copied().flatten();
    let conditions = keyed().filter_map(|(_, rule)| rule.get("suffix_if"));
    let named = listed.iter().flatten().chain(conditions).map(text);
    named.chain(keyed().map(|(path, _)| path.clone())).collect()
}
