//! Runs any unmodified Terraform provider under the Pulumi engine.

mod registry;
