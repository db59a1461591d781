//! Terraform's planning rules.
