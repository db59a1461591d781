"""Sets and reads back the properties whose names a generator could trip over."""

import pulumi
import pulumi_fw as fw
import pulumi_raw as raw

provider = raw.Provider("versioned", raw_version="7")
odd = raw.Names(
    "odd",
    name="odd",
    address_line1="a",
    address_line1_v2="b",
    with_hyphen="c",
    _1st="d",
    raw_urn="e",
    class_="f",
    nested={"pulumi_info": "g"},
    opts=pulumi.ResourceOptions(provider=provider),
)

pulumi.export(
    "odd",
    [
        odd.address_line1,
        odd.address_line1_v2,
        odd.with_hyphen,
        odd._1st,
        odd.raw_urn,
        odd.class_,
        odd.nested.pulumi_info,
    ],
)
pulumi.export("joined", fw.join("-", ["x", "y"]))
pulumi.export("config", provider.terraform_config().result)

statement: fw.GetPolicyStatementArgsDict = {
    "not_actions": ["delete"],
    "lambda_": "a",
    "allow_ab": "b",
    "tags": {"not_actions": "c"},
    "not_principal": {"role_arn": "d"},
}
assert statement.keys() == fw.GetPolicyStatementArgsDict.__annotations__.keys()
fw.get_policy(name="plain", statements=[statement])
fw.get_policy_output(name="output", statements=[statement])
