# Before `pulumi up`:
#
#   pulumi package add trestle hashicorp/time 0.14.0
#   pulumi package add trestle hashicorp/tls 4.3.0
name: signing-key
description: A signing key and its date of issue, from two Terraform providers.
runtime: nodejs
