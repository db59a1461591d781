"""The bucket and the ACL of two public reports. index.ts is the same program."""

import json
import os

import pulumi_aws as aws

bucket = aws.s3.BucketV2(
    "bucket", bucket="reported", tags=json.loads(os.environ["TAGS"])
)
aws.s3.BucketAclV2(
    "acl", bucket=bucket.id, access_control_policy=json.loads(os.environ["ACL"])
)
