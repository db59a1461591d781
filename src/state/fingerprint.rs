//! Tells whether outputs have changed, without a schema.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::BuildHasher,
};

use foldhash::{HashMap, quality::FixedState};

use crate::{
    cty::Text,
    pulumi::{Properties, Property},
};

/// By the name of the output.
pub(super) type Fingerprints = BTreeMap<Text, u32>;

/// A checksum that ignores secret marks, which the engine may add. It is stored, so the way in
/// which it is computed is part of the record's format.
pub(super) fn fingerprint(output: Option<&Property>) -> u32 {
    let mut checksum = crc32fast::Hasher::new();
    feed(&mut checksum, output.unwrap_or(&Property::Null));
    checksum.finalize()
}

fn feed(checksum: &mut crc32fast::Hasher, property: &Property) {
    let head = |checksum: &mut crc32fast::Hasher, tag: u8, word: u64| {
        checksum.update(&[tag]);
        checksum.update(&word.to_le_bytes());
    };
    let text = |checksum: &mut crc32fast::Hasher, text: &str| {
        head(checksum, b's', text.len() as u64);
        checksum.update(text.as_bytes());
    };
    match property {
        Property::Secret(inner) => feed(checksum, inner),
        Property::Null | Property::Unknown => head(checksum, b'0', 0),
        Property::Bool(flag) => head(checksum, b'b', (*flag).into()),
        // Adding zero turns -0 into 0.
        Property::Number(number) => head(checksum, b'n', (number + 0.0).to_bits()),
        Property::String(string) => text(checksum, string),
        Property::Array(items) => {
            head(checksum, b'a', items.len() as u64);
            items.iter().for_each(|item| feed(checksum, item));
        }
        // The engine sends old assets without their contents.
        Property::Object(_) if let Some(handle) = property.asset_handle() => {
            text(checksum, &handle)
        }
        Property::Object(entries) => {
            head(checksum, b'o', entries.len() as u64);
            for (key, entry) in entries {
                text(checksum, key);
                feed(checksum, entry);
            }
        }
    }
}

/// The outputs that make `new` worth storing in place of `old`: those with another value, and
/// those with a new secret mark. Order is ignored, and an absent value equals an empty one.
pub fn differing_outputs(old: &Properties, new: &Properties) -> BTreeSet<Text> {
    let names = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
    let differs = |name: &&Text| {
        let [old, new] = [old, new].map(|outputs| outputs.get(*name).unwrap_or(&Property::Null));
        old != new && (content_hash(old) != content_hash(new) || has_new_secret(old, new))
    };
    names.filter(differs).cloned().collect()
}

/// A hash that ignores order and secret marks, and is zero for null and for empty collections.
fn content_hash(property: &Property) -> u64 {
    let hasher = FixedState::default();
    match property {
        Property::Secret(inner) => content_hash(inner),
        Property::Null | Property::Unknown => 0,
        Property::Bool(flag) => hasher.hash_one(("bool", flag)),
        Property::Number(number) => hasher.hash_one(("number", number.to_bits())),
        Property::String(text) => hasher.hash_one(("string", text)),
        Property::Array(items) => {
            let items = items.iter().map(|item| hasher.hash_one(("item", content_hash(item))));
            items.fold(0, u64::wrapping_add)
        }
        Property::Object(_) if let Some(handle) = property.asset_handle() => {
            hasher.hash_one(("asset", handle))
        }
        Property::Object(entries) => {
            let entries = entries.iter().map(|(key, entry)| (key, content_hash(entry)));
            let filled = entries.filter(|(_, content_hash)| *content_hash != 0);
            filled.map(|entry| hasher.hash_one(entry)).fold(0, u64::wrapping_add)
        }
    }
}

fn has_new_secret(old: &Property, new: &Property) -> bool {
    fn count_unmarked(property: &Property, step: isize, counts: &mut HashMap<u64, isize>) {
        match property {
            Property::Secret(_) | Property::Null => {}
            Property::Array(_) | Property::Object(_) => {
                property.children().for_each(|child| count_unmarked(child, step, counts));
            }
            scalar => *counts.entry(content_hash(scalar)).or_default() += step,
        }
    }
    new.holds_secret() && {
        let mut counts = HashMap::default();
        count_unmarked(old, 1, &mut counts);
        count_unmarked(new, -1, &mut counts);
        counts.values().any(|surplus| *surplus > 0)
    }
}
