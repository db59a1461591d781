"""A program for `static-sdk`, on the core SDK. `EDITED` changes it, and `FORWARDED` adds to it."""

import os

import pulumi

edited = "EDITED" in os.environ
word = "second" if edited else "first"


def declare(
    token: str, name: str, inputs: dict[str, object], **options: str
) -> pulumi.CustomResource:
    return pulumi.CustomResource(
        f"sdk:{token}", name, inputs, pulumi.ResourceOptions(version="1.0.0", **options)
    )


thing = declare(
    "store/thing:Thing",
    "Autonamed",
    {
        "policy": {"Statement": [{"Effect": "Allow", "Action": "a<b&c", "Limit": 1.5}]},
        "tags": {"empty": "", "word": word},
        "password": "sensitive-in-the-schema",
        "logins": [{"key": "admin", "secret": "sensitive-and-nested"}],
        "grant": [
            {"key": "b"},
            {"key": "a", "value": pulumi.Output.secret("marked-in-the-program")},
        ],
    },
)
# Its replacement keeps its name, and so must delete first.
declare("store/thing:Thing", "named", {"name": "fixed", "zone": word})
declare("store/object:Object", "text", {"source": pulumi.StringAsset(word)})
declare("store/object:Object", "file", {"source": pulumi.FileAsset("site/index.html")})
code = pulumi.AssetArchive(
    {"a.js": pulumi.StringAsset("a"), "site": pulumi.FileArchive("site")}
)
declare("compute/function:Function", "function", {"code": code})
blocks = {
    "listBlocks": [{"key": word}],
    "setBlocks": [{"key": "b"}],
    "singleBlock": {"key": "c"},
}
declare("index/defaulted:Defaulted", "defaulted", blocks)

# The test puts this object in the cloud.
declare(
    "store/thing:Thing",
    "imported",
    {"name": "existing", "policy": "{}"},
    import_="existing",
)
declare("store/thing:Thing", "got", {}, id="existing")
lookup = pulumi.runtime.invoke(
    "sdk:store/getThing:getThing",
    {"name": "existing"},
    pulumi.InvokeOptions(version="1.0.0"),
)
pulumi.export("policy", lookup.value["policy"])

if "FORWARDED" in os.environ:
    password = pulumi.Output.secret("marked-and-forwarded")
    declare(
        "store/vault:Vault", "vault", {"size": 2 if edited else 1, "value": password}
    )
    declare(
        "index/values:Values",
        "values",
        {"text": 300, "pin": thing, "labels": ["b", "a"]},
    )
