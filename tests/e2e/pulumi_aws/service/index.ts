// A small service. __main__.py is the same one.

import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";

const isEdited = "EDITED" in process.env;

function document(statement: object): any {
  return { Version: "2012-10-17", Statement: [{ Effect: "Allow", ...statement }] };
}

const vpc = new aws.ec2.Vpc("vpc", { cidrBlock: "10.0.0.0/16", tags: { Name: "shop" } });
const vpcId = vpc.id;
const gateway = new aws.ec2.InternetGateway("gateway", { vpcId });
const routes = new aws.ec2.RouteTable("routes", {
  vpcId,
  routes: [{ cidrBlock: "0.0.0.0/0", gatewayId: gateway.id }],
});
const zones = aws.getAvailabilityZonesOutput();
const subnets = [0, 1].map((at) => {
  const subnet = new aws.ec2.Subnet(`subnet${at}`, {
    vpcId,
    cidrBlock: `10.0.${at}.0/24`,
    availabilityZone: zones.names[at],
  });
  new aws.ec2.RouteTableAssociation(`routes${at}`, { subnetId: subnet.id, routeTableId: routes.id });
  return subnet.id;
});
const group = new aws.ec2.SecurityGroup("group", {
  vpcId,
  ingress: (isEdited ? [80, 443] : [80]).map((port) => ({
    protocol: "tcp",
    fromPort: port,
    toPort: port,
    cidrBlocks: ["0.0.0.0/0"],
  })),
});
const inner = new aws.ec2.SecurityGroup("inner", { vpcId });
new aws.vpc.SecurityGroupIngressRule("rule", {
  securityGroupId: inner.id,
  cidrIpv4: vpc.cidrBlock,
  ipProtocol: "tcp",
  fromPort: 8080,
  toPort: 8080,
});
const balancer = new aws.lb.LoadBalancer("balancer", { subnets, securityGroups: [group.id] });
const targets = new aws.lb.TargetGroup("targets", { port: 8080, protocol: "HTTP", vpcId, deregistrationDelay: 30 });
new aws.lb.Listener("listener", {
  loadBalancerArn: balancer.arn,
  port: 80,
  defaultActions: [{ type: "forward", targetGroupArn: targets.arn }],
});

const bucket = new aws.s3.Bucket("Site", { forceDestroy: true, tags: { owner: "web", note: "" } });
const objects = pulumi.interpolate`${bucket.arn}/*`;
new aws.s3.BucketVersioning("versioning", { bucket: bucket.id, versioningConfiguration: { status: "Suspended" } });
new aws.s3.BucketAcl("acl", { bucket: bucket.id, acl: "private" });
new aws.s3.BucketPolicy("public", {
  bucket: bucket.id,
  policy: document({ Principal: "*", Action: "s3:GetObject", Resource: objects }),
});
new aws.s3.BucketObjectv2("index.html", { bucket, source: new pulumi.asset.FileAsset("site/index.html") });
new aws.s3.BucketObject("style.css", { bucket, source: new pulumi.asset.FileAsset("site/style.css") });

const role = new aws.iam.Role("role", {
  assumeRolePolicy: document({ Action: "sts:AssumeRole", Principal: { Service: "lambda.amazonaws.com" } }),
});
const actions = isEdited ? ["s3:GetObject", "s3:PutObject"] : ["s3:GetObject"];
const policy = new aws.iam.Policy("policy", { policy: document({ Action: actions, Resource: objects }) });
new aws.iam.RolePolicyAttachment("attachment", { role, policyArn: policy.arn });
const table = new aws.dynamodb.Table("table", {
  billingMode: "PAY_PER_REQUEST",
  hashKey: "id",
  attributes: [{ name: "id", type: "S" }],
});
new aws.iam.RolePolicy("inline", { role, policy: document({ Action: "dynamodb:GetItem", Resource: table.arn }) });

new aws.cloudwatch.LogGroup("logs", { retentionInDays: 7 });
const handler = new aws.lambda.Function("function", {
  role: role.arn,
  runtime: aws.lambda.Runtime.Python3d12,
  handler: "main.handle",
  code: new pulumi.asset.FileArchive("handler"),
  environment: { variables: { TABLE: table.name, TOKEN: pulumi.secret("not-a-real-token") } },
});
const topic = new aws.sns.Topic("topic");
new aws.lambda.Permission("permission", {
  function: handler,
  action: "lambda:InvokeFunction",
  principal: "sns.amazonaws.com",
  sourceArn: topic.arn,
});
new aws.sns.TopicSubscription("subscription", { topic: topic.arn, protocol: "lambda", endpoint: handler.arn });
new aws.sqs.Queue("queue", { fifoQueue: true });
const key = new aws.kms.Key("key", { deletionWindowInDays: 7 });
new aws.kms.Alias("alias", { targetKeyId: key.keyId });
