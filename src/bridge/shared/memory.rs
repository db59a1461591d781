//! What one request leaves for a later one about the same resource.

use std::hash::{DefaultHasher, Hash, Hasher};

use foldhash::HashMap;

use super::{planning::KeptPlan, recent::Recent};
use crate::{
    cty::Text,
    provider::Instance,
    pulumi::{Properties, Property, is_internal},
};

/// Each map is keyed by URN.
#[derive(Default)]
pub struct Memory {
    /// From Check or Read, until the Diff or Create that follows.
    pub notes: Recent<Note>,
    /// From Check or Diff, until the Create or Update that follows.
    pub plans: Recent<KeptPlan>,
    /// The engine deletes replaced objects at the very end, so these stay for the whole deployment.
    pub live: HashMap<String, Live>,
}

/// What a request needs to know and does not say. It counts only if the digests match the request.
#[derive(Debug)]
pub enum Note {
    Checked {
        /// The inputs that Check returned.
        inputs: Digest,
        /// Whether Trestle, and not the program, gave the resource its name.
        is_autonamed: bool,
    },
    Refreshed {
        inputs_before: Digest,
        inputs_after: Digest,
        /// The properties that the refresh changed.
        drifted: Vec<Text>,
    },
}

/// The object that the program wants under a URN. The delete of an object that it replaced must
/// not harm it.
#[derive(Clone)]
pub struct Live {
    pub id: String,
    pub generation: Option<Text>,
    pub instance: Instance,
    pub inputs: Properties,
    pub ignore_changes: Vec<String>,
}

/// A hash of inputs. It ignores secret marks, null entries, `__` keys and the contents of assets,
/// which the engine may add or drop between two requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(u64);

impl Digest {
    pub fn of(inputs: &Properties) -> Self {
        let mut hasher = DefaultHasher::new();
        hash_entries(inputs, &mut hasher);
        Self(hasher.finish())
    }
}

fn hash_entries(entries: &Properties, hasher: &mut DefaultHasher) {
    for (key, entry) in entries.iter().filter(|(key, it)| !it.is_null() && !is_internal(key)) {
        key.hash(hasher);
        hash_property(entry, hasher);
    }
    "end".hash(hasher);
}

fn hash_property(property: &Property, hasher: &mut DefaultHasher) {
    std::mem::discriminant(property.plain()).hash(hasher);
    match property.plain() {
        Property::Null | Property::Unknown | Property::Secret(_) => {}
        Property::Bool(flag) => flag.hash(hasher),
        Property::Number(number) => number.to_bits().hash(hasher),
        Property::String(text) => text.hash(hasher),
        Property::Array(items) => {
            items.len().hash(hasher);
            items.iter().for_each(|item| hash_property(item, hasher));
        }
        Property::Object(_) if property.is_asset() => property.asset_handle().hash(hasher),
        Property::Object(entries) => hash_entries(entries, hasher),
    }
}
