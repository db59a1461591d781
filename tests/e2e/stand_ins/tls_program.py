import os

import pulumi
import pulumi_tls as tls

key = tls.PrivateKey("key", algorithm="ECDSA", ecdsa_curve="P256")
cert = tls.SelfSignedCert(
    "cert",
    private_key_pem=key.private_key_pem,
    subject={"common_name": "example.test", "street_addresses": ["1 Main St"]},
    dns_names=os.environ.get("NAMES", "a.test").split(),
    allowed_uses=["server_auth"],
    validity_period_hours=24,
)
public = tls.get_public_key_output(private_key_pem=key.private_key_pem)
parsed = tls.get_certificate_output(content=cert.cert_pem)

pulumi.export("private", key.private_key_pem)
pulumi.export("public", key.public_key_openssh)
pulumi.export("derived", public.public_key_openssh)
pulumi.export("subject", parsed.certificates[0].subject)
