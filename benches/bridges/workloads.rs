//! The resources whose previews are measured.

use crate::support::*;

#[derive(Clone)]
pub struct Workload {
    pub provider: &'static str,
    /// The resource's type in Pulumi, such as `IamRole`.
    pub kind: &'static str,
    /// What it is created with.
    pub inputs: Value,
    /// What it is previewed with, if that differs.
    pub edited: Option<Value>,
    /// The type and the arguments in Terraform, where the bare client takes part.
    pub bare: Option<(&'static str, Value)>,
}

fn aws(kind: &'static str, inputs: Value) -> Workload {
    Workload { provider: "aws", kind, inputs, edited: None, bare: None }
}

pub fn pet() -> Workload {
    let inputs = json!({"length": 3});
    Workload {
        provider: "random",
        bare: Some(("random_pet", inputs.clone())),
        ..aws("Pet", inputs)
    }
}

/// A pet that holds one string of so many bytes.
pub fn large_value(bytes: usize) -> Workload {
    Workload { inputs: json!({"keepers": {"text": "x".repeat(bytes)}}), bare: None, ..pet() }
}

pub fn role() -> Workload {
    let statement = json!({
        "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"},
    });
    let policy = json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
    let bare = Some(("aws_iam_role", json!({"name": "app", "assume_role_policy": policy})));
    Workload { bare, ..aws("IamRole", json!({"name": "app", "assumeRolePolicy": policy})) }
}

pub fn bucket() -> Workload {
    aws("S3Bucket", json!({"bucket": "data", "tags": {"team": "core", "stage": "test"}}))
}

pub fn security_group() -> Workload {
    let rules = (8000..8050).map(|port| {
        json!({"protocol": "tcp", "fromPort": port, "toPort": port, "cidrBlocks": ["10.0.0.0/8"]})
    });
    aws("SecurityGroup", json!({"name": "web", "ingresses": Value::from_iter(rules)}))
}

pub fn ip_set(size: usize) -> Workload {
    let addresses = (0..size).map(|index| format!("10.0.{}.{}/32", index / 256, index % 256));
    let inputs = json!({
        "name": "blocked", "scope": "REGIONAL", "ipAddressVersion": "IPV4",
        "addresses": Value::from_iter(addresses),
    });
    aws("Wafv2IpSet", inputs)
}

/// A set that grows to `size` by one element. Both Terraform SDKs take quadratic time over that, so
/// the provider is the test provider that uses neither.
pub fn growing_set(size: usize) -> Workload {
    let inputs = |size: usize| json!({"name": "set", "labels": Value::from_iter((0..size).rev().map(|it| it.to_string()))});
    Workload { provider: "raw", edited: Some(inputs(size)), ..aws("Blocks", inputs(size - 1)) }
}

pub fn web_acl() -> Workload {
    let visibility = json!({
        "cloudwatchMetricsEnabled": false, "metricName": "web", "sampledRequestsEnabled": false,
    });
    let rule = json!({
        "name": "countries", "priority": 1, "action": {"block": {}}, "visibilityConfig": visibility,
        "statement": {"geoMatchStatement": {"countryCodes": ["AQ"]}},
    });
    let inputs = json!({
        "name": "web", "scope": "REGIONAL", "defaultAction": {"allow": {}},
        "visibilityConfig": visibility, "rules": [rule],
    });
    aws("Wafv2WebAcl", inputs)
}

/// [`Moto::config`] in Terraform's spelling.
pub fn bare_config(cloud: Option<&Moto>, package: &Package) -> Value {
    let snake_case = |name: &str| {
        String::from_iter(name.chars().map(|letter| match letter.is_uppercase() {
            true => format!("_{}", letter.to_lowercase()),
            false => letter.into(),
        }))
    };
    let config = cloud.map_or(json!({}), |cloud| cloud.config(package));
    let entries = config.as_object().unwrap().iter();
    Value::from_iter(entries.map(|(name, value)| (snake_case(name), value.clone())))
}
