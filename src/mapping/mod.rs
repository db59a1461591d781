//! What a static provider, such as pulumi-aws, says about its own names: its answer to GetMapping.
//!
//! The answer can pass 10 MB. So [`index`] rewrites it once, and a [`Mapping`] then reads one type
//! at a time.

mod description;
mod index;
mod payload;

#[cfg(test)]
mod tests;

pub use self::{
    description::{
        ArchiveFormat, Asset, AssetKind, Attribute, Description, Element, Fallback, FieldInfo,
        ValueType,
    },
    index::{Entry, EntryKind, Mapping},
    payload::{index, payload},
};
use crate::cty::Fault;

/// A mapping or an index that cannot be used, as a message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "the mapping {0}. Give the output of `pulumi package get-mapping terraform NAME`, unchanged"
    )]
    Invalid(String),
    #[error(
        "the mapping's index has format {0}, and this Trestle reads formats up to {known}. Upgrade \
         Trestle",
        known = index::FORMAT
    )]
    Newer(u64),
    #[error("the mapping's index is damaged ({0}). Run `trestle install --as` again")]
    Damaged(String),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(format!("cannot be named: {error}"))
    }
}
