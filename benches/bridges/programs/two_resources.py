"""Imports an SDK, and registers a bucket and one more resource with Pulumi's mocks.

Usage: two_resources.py PACKAGE MODULE, where MODULE has the second resource.
"""

import importlib
import sys

import pulumi

# By package and module: a resource, and its required inputs.
RESOURCES: dict[str, dict[str, tuple[str, dict[str, str]]]] = {
    "aws": {
        "s3": ("Bucket", {}),
        "iam": ("Role", {"assume_role_policy": "{}"}),
        "quicksight": ("Group", {"group_name": "readers"}),
    },
    "google": {
        "storage": ("Bucket", {"location": "EU"}),
        "pubsub": ("Topic", {}),
        "compute": ("Network", {}),
    },
}

registered: list[str] = []


class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> tuple[str, dict]:
        registered.append(args.typ)
        return args.name, args.inputs

    def call(self, args: pulumi.runtime.MockCallArgs) -> dict:
        return {}


def use(package: str, second_module: str) -> None:
    sdk = importlib.import_module(f"pulumi_{package}")
    for module in (next(iter(RESOURCES[package])), second_module):
        name, inputs = RESOURCES[package][module]
        getattr(getattr(sdk, module), name)("it", **inputs)


pulumi.runtime.set_mocks(Mocks())
pulumi.runtime.test(use)(*sys.argv[1:])
print(*registered)
