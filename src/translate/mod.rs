//! Names, tokens and IDs, and Pulumi's values to and from Terraform's.

mod naming;

pub use naming::*;
