# Before `pulumi up`:
#
#   pulumi package add trestle hashicorp/time 0.14.0
#   pulumi package add trestle hashicorp/tls 4.3.0
name: signing-key
description: A signing key and its date of issue, from two Terraform providers.
runtime: yaml

resources:
  # With the default provider.
  issued:
    type: time:Static
    properties:
      rfc3339: "2030-05-17T09:00:00Z"

  # With a provider of its own.
  direct:
    type: pulumi:providers:tls
    properties:
      proxies:
        - fromEnv: false
  key:
    type: tls:PrivateKey
    properties:
      algorithm: ED25519
    options:
      provider: ${direct}

variables:
  # A data source.
  publicKey:
    fn::invoke:
      function: tls:getPublicKey
      arguments:
        privateKeyPem: ${key.privateKeyPem}
      options:
        provider: ${direct}
  # A function that the provider defines.
  date:
    fn::invoke:
      function: time:rfc3339Parse
      arguments:
        timestamp: ${issued.rfc3339}

outputs:
  privateKey: ${key.privateKeyPem}
  fingerprint: ${publicKey.publicKeyFingerprintSha256}
  weekday: ${date.weekdayName}
