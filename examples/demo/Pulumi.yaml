name: demo
description: Two Terraform providers under Pulumi, with no cloud. scripts/demo runs it.
runtime: python
