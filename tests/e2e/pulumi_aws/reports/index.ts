// The bucket and the ACL of two public reports. __main__.py is the same program.

import * as aws from "@pulumi/aws";

const bucket = new aws.s3.BucketV2("bucket", { bucket: "reported", tags: JSON.parse(process.env.TAGS!) });
new aws.s3.BucketAclV2("acl", { bucket: bucket.id, accessControlPolicy: JSON.parse(process.env.ACL!) });
