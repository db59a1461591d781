//! What Terraform would store for a resource.

use std::collections::BTreeSet;

use bytes::Bytes;

use crate::cty::{Text, Versioned};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The provider's Terraform address.
    pub provider: String,
    pub type_name: String,
    pub state: Versioned,
    pub private: Bytes,
    pub identity: Option<Versioned>,
    /// Random text that a create draws and later steps keep. It tells a replacement's entry in the
    /// stack from the entry that it replaces, whose state may be equal.
    pub generation: Option<Text>,
}

/// A record, compared with the outputs beside it.
pub(super) struct Opened {
    pub record: Record,
    /// Whether an edit of the outputs has made most of the record unreadable. Only in format 2.
    pub is_partial: bool,
    /// The outputs that were changed, added or removed after the record was written.
    pub edited: BTreeSet<Text>,
}
