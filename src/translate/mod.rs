//! Names, tokens and IDs, and Pulumi's values to and from Terraform's.

mod config;
mod inputs;
mod likeness;
mod marks;
mod naming;
mod paths;
mod python_names;
mod to_pulumi;
mod to_terraform;
mod written_set;

#[cfg(test)]
pub mod mapped_tests;
#[cfg(test)]
mod tests;

pub use config::{decode_config, encode_config};
pub use inputs::refresh_inputs;
pub use likeness::{adopt_dynamic_types, arrange, is_within, keep_exact, keyed_scalars, pair};
pub use marks::{carry_secrets, mark_sensitive};
pub use naming::*;
pub use paths::{field_at, property_path};
pub use python_names::{accept_python_arguments, accept_python_parameters};
pub use to_pulumi::{Loss, losses, to_property, to_pulumi};
pub use to_terraform::{
    DEFAULTS_KEY, Misfit, lists_defaults, terraform_key, to_terraform, to_terraform_lenient,
    to_value, to_value_lenient,
};
pub use written_set::WrittenSet;
