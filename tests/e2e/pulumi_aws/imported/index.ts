// A target group with the inputs that an import stored.

import * as aws from "@pulumi/aws";

new aws.lb.TargetGroup("web", JSON.parse(process.env.INPUTS!), { protect: true });
