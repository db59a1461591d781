//! The AWS test stack: a small, realistic service, made of resources that are quick on moto.

use serde_json::{Value, json};

use super::{Moto, Package};

/// The Terraform types that [`program`] and [`listener`] use.
pub const TYPES: &[&str] = &[
    "aws_availability_zones",
    "aws_caller_identity",
    "aws_cloudwatch_log_group",
    "aws_iam_policy",
    "aws_iam_policy_document",
    "aws_iam_role",
    "aws_iam_role_policy_attachment",
    "aws_internet_gateway",
    "aws_kms_key",
    "aws_lb_listener",
    "aws_lb_target_group",
    "aws_route_table",
    "aws_route_table_association",
    "aws_s3_bucket",
    "aws_s3_bucket_public_access_block",
    "aws_s3_bucket_server_side_encryption_configuration",
    "aws_s3_bucket_versioning",
    "aws_s3_object",
    "aws_secretsmanager_secret",
    "aws_secretsmanager_secret_version",
    "aws_security_group",
    "aws_sns_topic",
    "aws_sns_topic_subscription",
    "aws_ssm_parameter",
    "aws_subnet",
    "aws_vpc",
    "aws_vpc_security_group_ingress_rule",
];

/// aws 6.46.0, cut down to [`TYPES`].
pub fn package() -> Package {
    Package::upstream("aws").include(TYPES)
}

/// The stack as a YAML program for the default provider.
pub fn program() -> Value {
    let trust = json!({"statements": [{
        "actions": ["sts:AssumeRole"],
        "principals": [{"type": "Service", "identifiers": ["ecs-tasks.amazonaws.com"]}],
    }]});
    let parts = [network(), identity(), storage(), services()];
    let resources = parts.into_iter().flatten().map(|(name, kind, properties)| {
        (name, json!({"type": format!("aws:index:{kind}"), "properties": properties}))
    });
    json!({
        "variables": {
            "me": invoke("getCallerIdentity", json!({})),
            "zones": invoke("getAvailabilityZones", json!({})),
            "trust": invoke("getIamPolicyDocument", trust),
        },
        "resources": Value::from_iter(resources),
    })
}

/// One more resource for [`program`]. Its load balancer is made here, because the provider waits a
/// minute for one.
pub fn listener(moto: &Moto) -> Value {
    let subnets = moto.ask("ec2", "describe_subnets", json!({}))["Subnets"].take();
    let balancer =
        json!({"Name": "web", "Subnets": [subnets[0]["SubnetId"], subnets[1]["SubnetId"]]});
    let balancer = moto.ask("elbv2", "create_load_balancer", balancer)["LoadBalancers"][0].take();
    json!({"type": "aws:index:LbListener", "properties": {
        "loadBalancerArn": balancer["LoadBalancerArn"], "port": 80,
        "defaultActions": [{"type": "forward", "targetGroupArn": "${targets.arn}"}],
    }})
}

/// The name, type and properties of each resource.
type Resources = Vec<(&'static str, &'static str, Value)>;

fn invoke(function: &str, arguments: Value) -> Value {
    json!({"fn::invoke": {"function": format!("aws:index:{function}"), "arguments": arguments}})
}

#[rustfmt::skip]
fn network() -> Resources {
    let subnet = |index: u8| json!({
        "vpcId": "${vpc.id}",
        "cidrBlock": format!("10.0.{index}.0/24"),
        "availabilityZone": format!("${{zones.names[{index}]}}"),
    });
    let open = |protocol: &str, port: u16| json!({
        "protocol": protocol, "fromPort": port, "toPort": port, "cidrBlocks": ["0.0.0.0/0"],
    });
    vec![
        ("vpc", "Vpc", json!({"cidrBlock": "10.0.0.0/16", "enableDnsHostnames": true, "tags": {"Name": "main"}})),
        ("subnetA", "Subnet", subnet(0)),
        ("subnetB", "Subnet", subnet(1)),
        ("gateway", "InternetGateway", json!({"vpcId": "${vpc.id}"})),
        ("routes", "RouteTable", json!({
            "vpcId": "${vpc.id}", "routes": [{"cidrBlock": "0.0.0.0/0", "gatewayId": "${gateway.id}"}],
        })),
        ("routesA", "RouteTableAssociation", json!({"subnetId": "${subnetA.id}", "routeTableId": "${routes.id}"})),
        ("routesB", "RouteTableAssociation", json!({"subnetId": "${subnetB.id}", "routeTableId": "${routes.id}"})),
        ("webGroup", "SecurityGroup", json!({
            "name": "web", "vpcId": "${vpc.id}",
            "ingresses": [open("tcp", 80), open("tcp", 443)], "egresses": [open("-1", 0)],
        })),
        ("appGroup", "SecurityGroup", json!({"name": "app", "vpcId": "${vpc.id}"})),
        ("appRule", "VpcSecurityGroupIngressRule", json!({
            "securityGroupId": "${appGroup.id}", "cidrIpv4": "${vpc.cidrBlock}",
            "ipProtocol": "tcp", "fromPort": 8080, "toPort": 8080,
        })),
        ("targets", "LbTargetGroup", json!({
            "name": "web", "port": 8080, "protocol": "HTTP", "vpcId": "${vpc.id}", "healthCheck": {"path": "/healthz"},
        })),
    ]
}

#[rustfmt::skip]
fn identity() -> Resources {
    let statement = json!({"Effect": "Allow", "Action": ["s3:PutObject", "s3:GetObject"], "Resource": ["${bucket.arn}/*"]});
    vec![
        ("role", "IamRole", json!({"name": "app", "assumeRolePolicy": "${trust.json}"})),
        ("policy", "IamPolicy", json!({
            "name": "app", "policy": {"fn::toJSON": {"Version": "2012-10-17", "Statement": [statement]}},
        })),
        ("attachment", "IamRolePolicyAttachment", json!({"role": "${role.name}", "policyArn": "${policy.arn}"})),
    ]
}

#[rustfmt::skip]
fn storage() -> Resources {
    vec![
        ("key", "KmsKey", json!({"deletionWindowInDays": 7})),
        ("bucket", "S3Bucket", json!({"bucket": "stack-data", "forceDestroy": true, "tags": {"team": "core"}})),
        ("versioning", "S3BucketVersioning", json!({"bucket": "${bucket.id}", "versioningConfiguration": {"status": "Enabled"}})),
        ("encryption", "S3BucketServerSideEncryptionConfiguration", json!({
            "bucket": "${bucket.id}",
            "rules": [{"applyServerSideEncryptionByDefault": {"sseAlgorithm": "aws:kms", "kmsMasterKeyId": "${key.arn}"}}],
        })),
        ("publicAccess", "S3BucketPublicAccessBlock", json!({
            "bucket": "${bucket.id}", "blockPublicAcls": true, "blockPublicPolicy": true,
        })),
        ("object", "S3Object", json!({
            "bucket": "${versioning.bucket}", "key": "config.json", "content": {"fn::toJSON": {"account": "${me.accountId}"}},
        })),
    ]
}

#[rustfmt::skip]
fn services() -> Resources {
    vec![
        ("topic", "SnsTopic", json!({"name": "events"})),
        ("subscription", "SnsTopicSubscription", json!({
            "topicArn": "${topic.arn}", "protocol": "sqs", "endpoint": "arn:aws:sqs:us-east-1:${me.accountId}:jobs",
        })),
        ("logs", "CloudwatchLogGroup", json!({"name": "/app", "retentionInDays": 7})),
        ("token", "SsmParameter", json!({
            "name": "/app/token", "type": "SecureString", "valueWo": "not-a-real-token", "valueWoVersion": 1,
        })),
        ("password", "SecretsmanagerSecret", json!({"name": "db", "recoveryWindowInDays": 0})),
        ("passwordValue", "SecretsmanagerSecretVersion", json!({"secretId": "${password.id}", "secretString": "not-a-real-password"})),
    ]
}

/// An access control policy with these of three grants.
pub fn access_control_policy(chosen: &[usize]) -> Value {
    // moto gives every bucket this owner.
    const OWNER: &str = "75aa57f09aa0c8caeab4f8c24e99d10f8e7faeebf76c078efc7c6caea54ba06a";
    let group =
        |path| json!({"type": "Group", "uri": format!("http://acs.amazonaws.com/groups/{path}")});
    let grants = [
        json!({"permission": "READ_ACP", "grantee": {"type": "CanonicalUser", "id": OWNER}}),
        json!({"permission": "READ", "grantee": group("global/AuthenticatedUsers")}),
        json!({"permission": "READ_ACP", "grantee": group("s3/LogDelivery")}),
    ];
    let grants = Value::from_iter(chosen.iter().map(|at| grants[*at].clone()));
    json!({"owner": {"id": OWNER}, "grants": grants})
}
