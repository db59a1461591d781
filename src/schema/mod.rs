//! The Pulumi package schema, and the mapping with which converters translate Terraform programs.
//!
//! Both are written one resource at a time: for the largest providers they run to tens of
//! megabytes, and a tree of them to gigabytes.

mod document;
mod header;
mod mapping;
mod members;
mod package;
mod shared_types;
mod spec;
mod types;

#[cfg(test)]
mod tests;

pub use header::{Header, Parameterization};
pub use mapping::mapping;
pub use members::{ABOUT_TRIGGERS, function_summary, required_parameters};
pub use package::{config_method_token, package};

use crate::cty::Fault;

/// Unwraps the catalog's answer for a name that it lists, which must therefore have a definition.
pub fn declared<T>(answer: Result<Option<T>, Fault>, terraform_name: &str) -> Result<T, Fault> {
    let definition = answer.and_then(|found| found.ok_or_else(|| Fault::new("has no schema")));
    definition.map_err(|fault| fault.under(terraform_name))
}
