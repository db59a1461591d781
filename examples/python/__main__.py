"""A signing key and its date of issue, from two Terraform providers."""

import pulumi
import pulumi_time as time
import pulumi_tls as tls

# With the default provider.
issued = time.Static("issued", rfc3339="2030-05-17T09:00:00Z")

# With a provider of its own.
direct = tls.Provider("direct", proxies=[{"from_env": False}])
key = tls.PrivateKey(
    "key", algorithm="ED25519", opts=pulumi.ResourceOptions(provider=direct)
)

# A data source.
public_key = tls.get_public_key_output(
    private_key_pem=key.private_key_pem,
    opts=pulumi.InvokeOutputOptions(provider=direct),
)
# A function that the provider defines.
date = time.rfc3339_parse_output(issued.rfc3339)

pulumi.export("privateKey", key.private_key_pem)
pulumi.export("fingerprint", public_key.public_key_fingerprint_sha256)
pulumi.export("weekday", date.weekday_name)
