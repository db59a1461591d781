"""Writes the GetMapping payload that a static provider would give, for tests that cannot have the provider.

It pairs the provider's published Python SDK with the schema of its upstream Terraform provider. The format is the
real one, but the contents are inferred: `forceNew` is missing, and hints.py has what no SDK shows.
"""

import argparse
import json
import sys
from pathlib import Path

import hints
import sdk
from describe import Description, Json, members, snake
from pairing import pair_types


def describe(
    found: list[sdk.Member], schemas: Json, known: hints.Hints
) -> list[Description]:
    blocks = {name: schema["block"] for name, schema in schemas.items()}
    tokens = {
        member.token: member.properties
        for member in found
        if member.token not in known.types
    }
    hinted = {name for name, _ in known.types.values()}
    pairs = pair_types(
        tokens,
        {name: members(block) for name, block in blocks.items() if name not in hinted},
    )
    descriptions = []
    for member in found:
        if member.token in known.types:
            name, upstream = known.types[member.token]
            block = blocks[upstream]
        elif name := pairs.get(member.token, ""):
            block = blocks.get(name) or blocks[name.removesuffix("_legacy")]
        else:
            # Only a patch has this type.
            module, _, member_name = member.token.rpartition(":")
            name, block = (
                snake(f"{module.partition('/')[0].replace(':', '_')}_{member_name}"),
                {},
            )
        descriptions.append(Description(name, block, member, known))
    return descriptions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", help="such as aws")
    parser.add_argument("version", help="the package's version")
    parser.add_argument(
        "sdk", type=Path, help="the SDK's folder, such as site-packages/pulumi_aws"
    )
    parser.add_argument(
        "upstream", type=Path, help="the output of `tofu providers schema -json`"
    )
    parser.add_argument(
        "--unpaired",
        action="store_true",
        help="list what only one side has on standard error",
    )
    arguments = parser.parse_args()

    known, published = (
        hints.of(arguments.package, arguments.version),
        sdk.read(arguments.sdk),
    )
    [upstream] = json.loads(arguments.upstream.read_bytes())[
        "provider_schemas"
    ].values()
    settings = Description(
        "provider", upstream["provider"]["block"], published.provider, hints.Hints()
    )
    resources = describe(
        published.resources, upstream.get("resource_schemas", {}), known
    )
    function_hints = hints.Hints(types=known.types)
    functions = describe(
        published.functions, upstream.get("data_source_schemas", {}), function_hints
    )
    payload = {
        "provider": {
            "schema": settings.schema,
            "resources": {it.name: it.schema for it in resources},
            "dataSources": {it.name: it.schema for it in functions},
        },
        "name": arguments.package,
        "version": arguments.version,
        "config": settings.fields,
        "resources": {
            it.name: {"tok": it.member.token, "fields": it.fields, "idFields": None}
            for it in resources
        },
        "dataSources": {
            it.name: {"tok": it.member.token, "fields": it.fields} for it in functions
        },
    }
    print(json.dumps(payload, separators=(",", ":")))
    if arguments.unpaired:
        for description in [settings, *resources, *functions]:
            sys.stderr.writelines(
                f"{description.member.token}: {line}\n" for line in description.unpaired
            )


if __name__ == "__main__":
    main()
