//! Pulumi's operations, carried out on a Terraform provider.

mod import_inputs;
