"""Imports the SDK that the argument names, and registers two resources with Pulumi's mocks."""

import sys

import pulumi

registered: list[str] = []


class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> tuple[str, dict]:
        registered.append(args.typ)
        return args.name, args.inputs

    def call(self, args: pulumi.runtime.MockCallArgs) -> dict:
        return {}


def use_aws() -> None:
    import pulumi_aws as aws

    aws.s3.Bucket("data")
    aws.iam.Role("app", assume_role_policy="{}")


def use_google() -> None:
    import pulumi_google as google

    google.storage.Bucket("data", location="EU")
    google.compute.Network("main")


pulumi.runtime.set_mocks(Mocks())
pulumi.runtime.test({"aws": use_aws, "google": use_google}[sys.argv[1]])()
print(*sorted(registered))
