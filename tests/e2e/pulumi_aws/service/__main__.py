"""A small service. index.ts is the same one."""

import os

import pulumi
import pulumi_aws as aws

is_edited = "EDITED" in os.environ


def document(**statement: object) -> dict[str, object]:
    return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]}


vpc = aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16", tags={"Name": "shop"})
gateway = aws.ec2.InternetGateway("gateway", vpc_id=vpc.id)
routes = aws.ec2.RouteTable(
    "routes",
    vpc_id=vpc.id,
    routes=[{"cidr_block": "0.0.0.0/0", "gateway_id": gateway.id}],
)
zones = aws.get_availability_zones_output()
subnets = []
for at in range(2):
    subnet = aws.ec2.Subnet(
        f"subnet{at}",
        vpc_id=vpc.id,
        cidr_block=f"10.0.{at}.0/24",
        availability_zone=zones.names[at],
    )
    aws.ec2.RouteTableAssociation(
        f"routes{at}", subnet_id=subnet.id, route_table_id=routes.id
    )
    subnets.append(subnet.id)
group = aws.ec2.SecurityGroup(
    "group",
    vpc_id=vpc.id,
    ingress=[
        {
            "protocol": "tcp",
            "from_port": port,
            "to_port": port,
            "cidr_blocks": ["0.0.0.0/0"],
        }
        for port in ([80, 443] if is_edited else [80])
    ],
)
inner = aws.ec2.SecurityGroup("inner", vpc_id=vpc.id)
aws.vpc.SecurityGroupIngressRule(
    "rule",
    security_group_id=inner.id,
    cidr_ipv4=vpc.cidr_block,
    ip_protocol="tcp",
    from_port=8080,
    to_port=8080,
)
balancer = aws.lb.LoadBalancer("balancer", subnets=subnets, security_groups=[group.id])
targets = aws.lb.TargetGroup(
    "targets", port=8080, protocol="HTTP", vpc_id=vpc.id, deregistration_delay=30
)
aws.lb.Listener(
    "listener",
    load_balancer_arn=balancer.arn,
    port=80,
    default_actions=[{"type": "forward", "target_group_arn": targets.arn}],
)

bucket = aws.s3.Bucket("Site", force_destroy=True, tags={"owner": "web", "note": ""})
objects = pulumi.Output.concat(bucket.arn, "/*")
aws.s3.BucketVersioning(
    "versioning", bucket=bucket.id, versioning_configuration={"status": "Suspended"}
)
aws.s3.BucketAcl("acl", bucket=bucket.id, acl="private")
aws.s3.BucketPolicy(
    "public",
    bucket=bucket.id,
    policy=document(Principal="*", Action="s3:GetObject", Resource=objects),
)
aws.s3.BucketObjectv2(
    "index.html", bucket=bucket, source=pulumi.FileAsset("site/index.html")
)
aws.s3.BucketObject(
    "style.css", bucket=bucket, source=pulumi.FileAsset("site/style.css")
)

trust = document(Action="sts:AssumeRole", Principal={"Service": "lambda.amazonaws.com"})
role = aws.iam.Role("role", assume_role_policy=trust)
actions = ["s3:GetObject", "s3:PutObject"] if is_edited else ["s3:GetObject"]
policy = aws.iam.Policy("policy", policy=document(Action=actions, Resource=objects))
aws.iam.RolePolicyAttachment("attachment", role=role, policy_arn=policy.arn)
table = aws.dynamodb.Table(
    "table",
    billing_mode="PAY_PER_REQUEST",
    hash_key="id",
    attributes=[{"name": "id", "type": "S"}],
)
aws.iam.RolePolicy(
    "inline", role=role, policy=document(Action="dynamodb:GetItem", Resource=table.arn)
)

logs = aws.cloudwatch.LogGroup("logs", retention_in_days=7)
function = aws.lambda_.Function(
    "function",
    role=role.arn,
    runtime=aws.lambda_.Runtime.PYTHON3D12,
    handler="main.handle",
    code=pulumi.FileArchive("handler"),
    environment={
        "variables": {
            "TABLE": table.name,
            "TOKEN": pulumi.Output.secret("not-a-real-token"),
        }
    },
)
topic = aws.sns.Topic("topic")
aws.lambda_.Permission(
    "permission",
    function=function,
    action="lambda:InvokeFunction",
    principal="sns.amazonaws.com",
    source_arn=topic.arn,
)
aws.sns.TopicSubscription(
    "subscription", topic=topic.arn, protocol="lambda", endpoint=function.arn
)
aws.sqs.Queue("queue", fifo_queue=True)
key = aws.kms.Key("key", deletion_window_in_days=7)
aws.kms.Alias("alias", target_key_id=key.key_id)
