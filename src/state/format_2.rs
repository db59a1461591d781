//! Reads the records that Trestle 0.1.0 wrote, which are compressed against the outputs beside them.
//!
//! This file is frozen. Stacks hold these bytes for good, so it must not follow any change to how
//! Trestle names properties, and shares no naming code. docs/state.md describes the format.

use std::{
    collections::BTreeSet,
    io::{self, Read, Write},
};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use bytes::Bytes;
use flate2::{Decompress, bufread::ZlibDecoder};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    fingerprint::{Fingerprints, fingerprint},
    record::{Opened, Record},
};
use crate::{
    cty::{Text, Versioned},
    pulumi::{Properties, Property},
};

/// No larger state could be sent to a provider.
const MAX_SIZE: u64 = 400 << 20;

#[derive(Serialize, Deserialize)]
pub(super) struct Format2 {
    format: u64,
    provider: String,
    #[serde(rename = "type")]
    type_name: String,
    version: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    packed: Option<String>,
    /// The members that their outputs do not give back, such as large numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<Box<RawValue>>,
    /// Of the outputs of the members in `state`.
    #[serde(default, skip_serializing_if = "Fingerprints::is_empty")]
    outputs: Fingerprints,
}

enum Unpacked {
    Whole(Vec<u8>),
    /// The outputs are no longer those that it was packed against.
    Edited,
}

impl Format2 {
    /// Nothing, if the record is damaged.
    pub fn open(&self, outputs: &Properties) -> Option<Opened> {
        let uncompressed = self.state.as_deref().map_or("{}", RawValue::get);
        let partial = Record {
            provider: self.provider.clone(),
            type_name: self.type_name.clone(),
            state: Versioned { version: self.version, json: uncompressed.into() },
            private: Bytes::new(),
            identity: None,
            generation: None,
        };
        let unpacked = match &self.packed {
            Some(packed) => unpack(packed, outputs)?,
            None => Unpacked::Edited,
        };
        let (record, is_partial) = match unpacked {
            Unpacked::Whole(content) => (with_content(partial, &content)?, false),
            Unpacked::Edited => (partial, true),
        };
        let edited = (self.outputs.iter())
            .filter(|(name, written)| **written != fingerprint(outputs.get(*name)))
            .map(|(name, _)| name.clone());
        Some(Opened { record, is_partial, edited: edited.collect() })
    }

    /// The part of an edited record that is still readable, passed through `rewrite`.
    pub fn rewritten(
        mut self,
        outputs: &Properties,
        edited: &BTreeSet<Text>,
        rewrite: &dyn Fn(&str) -> String,
    ) -> Option<Self> {
        self.packed = None;
        if let Some(state) = &mut self.state {
            *state = RawValue::from_string(rewrite(state.get())).ok()?;
        }
        for (name, checksum) in &mut self.outputs {
            *checksum = fingerprint(outputs.get(name)) ^ u32::from(edited.contains(name));
        }
        Some(self)
    }
}

/// Nothing, if `packed` is damaged.
fn unpack(packed: &str, outputs: &Properties) -> Option<Unpacked> {
    let packed = BASE64_STANDARD_NO_PAD.decode(packed).ok()?;
    let (outputs_checksum, rest) = packed.split_first_chunk()?;
    let (content_checksum, deflated) = rest.split_first_chunk()?;
    let mut dictionary = Dictionary::default();
    dictionary.add_entries(outputs).ok()?;
    if dictionary.checksum() != u32::from_le_bytes(*outputs_checksum) {
        return Some(Unpacked::Edited);
    }
    let mut inflate = Decompress::new(false);
    inflate.set_dictionary(&dictionary.text).ok()?;
    let mut content = Vec::new();
    let inflated = ZlibDecoder::new_with_decompress(deflated, inflate);
    inflated.take(MAX_SIZE).read_to_end(&mut content).ok()?;
    (crc32fast::hash(&content) == u32::from_le_bytes(*content_checksum))
        .then_some(Unpacked::Whole(content))
}

/// `content` is the state, the identity's version, the identity and the private bytes, with a zero
/// byte between them.
fn with_content(record: Record, content: &[u8]) -> Option<Record> {
    let mut parts = content.splitn(4, |byte| *byte == 0);
    let mut text = || str::from_utf8(parts.next()?).ok();
    let state = Versioned { version: record.state.version, json: text()?.into() };
    let identity = match (text()?, text()?) {
        ("", _) => None,
        (version, json) => Some(Versioned { version: version.parse().ok()?, json: json.into() }),
    };
    Some(Record { state, identity, private: Bytes::copy_from_slice(parts.next()?), ..record })
}

/// The compressor's preset dictionary: the outputs without secret marks and null entries.
#[derive(Default)]
struct Dictionary {
    /// JSON with every key in snake case.
    text: Vec<u8>,
    /// The keys as the outputs spell them. They count only in the checksum.
    keys: Vec<u8>,
}

impl Dictionary {
    fn checksum(&self) -> u32 {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&self.text);
        checksum.update(&self.keys);
        checksum.finalize()
    }

    fn add(&mut self, property: &Property) -> io::Result<()> {
        match property {
            Property::Secret(inner) => self.add(inner),
            Property::Null | Property::Unknown => self.text.write_all(b"null"),
            Property::Bool(flag) => write!(self.text, "{flag}"),
            // Adding zero turns -0 into 0.
            Property::Number(number) => write!(self.text, "{}", number + 0.0),
            Property::String(text) => Ok(serde_json::to_writer(&mut self.text, text)?),
            Property::Array(items) => self.add_each(*b"[]", items, Self::add),
            Property::Object(entries) => self.add_entries(entries),
        }
    }

    fn add_entries(&mut self, entries: &Properties) -> io::Result<()> {
        let present = entries.iter().filter(|(_, entry)| !entry.is_null());
        self.add_each(*b"{}", present, |this, (key, entry): (&Text, _)| {
            this.keys.extend(key.as_bytes());
            serde_json::to_writer(&mut this.text, &dictionary_key(key))?;
            this.text.push(b':');
            this.add(entry)
        })
    }

    fn add_each<T>(
        &mut self,
        [open, close]: [u8; 2],
        parts: impl IntoIterator<Item = T>,
        add: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.text.push(open);
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                self.text.push(b',');
            }
            add(self, part)?;
        }
        self.text.write_all(&[close])
    }
}

/// `key` in lower case, with an underscore before each ASCII capital but a leading one.
fn dictionary_key(key: &str) -> String {
    let words = key.char_indices().map(|(position, letter)| match position {
        1.. if letter.is_ascii_uppercase() => format!("_{letter}"),
        _ => letter.to_string(),
    });
    String::from_iter(words).to_ascii_lowercase()
}
