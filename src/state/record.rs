//! What Terraform would store for a resource, as one string of JSON.

use std::{collections::BTreeSet, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    fingerprint::{Fingerprints, fingerprint},
    packing::{Unpacked, pack, unpack},
    unshown::Unshown,
};
use crate::{
    cty::{Text, Versioned, json},
    pulumi::{Properties, Property},
};

const FORMAT: u64 = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The provider's Terraform address.
    pub provider: String,
    pub type_name: String,
    pub state: Versioned,
    pub private: Bytes,
    pub identity: Option<Versioned>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "its state has format {format}, and this Trestle reads formats up to {FORMAT}. Nothing was \
     changed. Upgrade Trestle"
)]
#[derive(Serialize, Deserialize)]
pub struct NewerFormat {
    format: u64,
}

pub(super) enum Unreadable {
    Newer(NewerFormat),
    Damaged,
}

/// A record as it is stored. docs/state.md describes the members of each format.
#[derive(Serialize, Deserialize)]
pub(super) struct Written {
    format: u64,
    provider: String,
    #[serde(rename = "type")]
    type_name: String,
    version: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    packed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<Box<RawValue>>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    private: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
    #[serde(default, skip_serializing_if = "Fingerprints::is_empty")]
    outputs: Fingerprints,
}

#[derive(Serialize, Deserialize)]
struct Identity {
    version: i64,
    value: Box<RawValue>,
}

/// A record, and how it stands to the outputs beside it.
pub(super) struct Opened {
    pub record: Record,
    /// Whether the record has only the members of the state that its outputs did not show.
    pub is_partial: bool,
    /// The outputs of the members that it has, where those were changed, added or removed.
    pub edited: BTreeSet<Text>,
}

impl Written {
    pub fn new(record: Record, unshown: Unshown, outputs: &Properties) -> io::Result<Self> {
        let fingerprinted = |name: Text| (name.clone(), fingerprint(outputs.get(&name)));
        Ok(Self {
            format: FORMAT,
            packed: Some(pack(&record.content(), outputs)?),
            provider: record.provider,
            type_name: record.type_name,
            version: record.state.version,
            state: unshown.json.map(RawValue::from_string).transpose()?,
            private: String::new(),
            identity: None,
            outputs: unshown.outputs.into_iter().map(fingerprinted).collect(),
        })
    }

    pub fn read(stored: &Property) -> Result<Self, Unreadable> {
        let text = stored.as_str().ok_or(Unreadable::Damaged)?.as_bytes();
        match json::parse::<Self>(text) {
            Ok(written) if (1..=FORMAT).contains(&written.format) => Ok(written),
            _ => Err(match json::parse::<NewerFormat>(text) {
                Ok(newer) if newer.format > FORMAT => Unreadable::Newer(newer),
                _ => Unreadable::Damaged,
            }),
        }
    }

    /// Nothing, if the record is damaged.
    pub fn open(&self, outputs: &Properties) -> Option<Opened> {
        let versioned = |version, raw: &RawValue| Versioned { version, json: raw.get().into() };
        let state = self.state.as_deref().map_or("{}", RawValue::get);
        let mut record = Record {
            provider: self.provider.clone(),
            type_name: self.type_name.clone(),
            state: Versioned { version: self.version, json: state.into() },
            private: BASE64_STANDARD.decode(&self.private).ok()?.into(),
            identity: self.identity.as_ref().map(|it| versioned(it.version, &it.value)),
        };
        let mut edited = BTreeSet::from_iter(self.edited(outputs).cloned());
        let is_partial = match self.unpacked(outputs)? {
            _ if self.format == 1 => {
                self.state.as_ref()?;
                let added = |(name, output): &(&Text, &Property)| {
                    !output.is_null() && !self.outputs.contains_key(*name)
                };
                edited.extend(outputs.iter().filter(added).map(|(name, _)| name.clone()));
                false
            }
            Unpacked::Whole(content) => {
                record = record.with_content(&content)?;
                false
            }
            Unpacked::Edited => true,
        };
        record.state.json.starts_with('{').then_some(Opened { record, is_partial, edited })
    }

    /// The record for the outputs `after`, which are those `before` with some text replaced as
    /// `rewrite` does it. What was edited by hand still counts as edited.
    pub fn rewritten(
        mut self,
        [before, after]: [&Properties; 2],
        rewrite: &dyn Fn(&str) -> String,
    ) -> Option<Self> {
        let Opened { mut record, is_partial, edited } = self.open(before)?;
        let identity = self.identity.iter_mut().map(|identity| &mut identity.value);
        for raw in identity.chain(&mut self.state) {
            *raw = RawValue::from_string(rewrite(raw.get())).ok()?;
        }
        self.private = rewrite(&self.private);
        for (name, checksum) in &mut self.outputs {
            *checksum = fingerprint(after.get(name)) ^ u32::from(edited.contains(name));
        }
        // What cannot be unpacked cannot be rewritten.
        if self.packed.take().is_some() && !is_partial {
            for part in record.identity.iter_mut().chain([&mut record.state]) {
                part.json = rewrite(&part.json);
            }
            let private = rewrite(&BASE64_STANDARD.encode(&record.private));
            record.private = BASE64_STANDARD.decode(private).ok()?.into();
            self.packed = Some(pack(&record.content(), after).ok()?);
        }
        Some(self)
    }

    fn unpacked(&self, outputs: &Properties) -> Option<Unpacked> {
        self.packed.as_ref().map_or(Some(Unpacked::Edited), |packed| unpack(packed, outputs))
    }

    fn edited(&self, outputs: &Properties) -> impl Iterator<Item = &Text> {
        let fingerprints = self.outputs.iter();
        fingerprints.filter(|(name, it)| **it != fingerprint(outputs.get(*name))).map(|(it, _)| it)
    }
}

impl Record {
    /// What is packed. Only its last part can hold the zero byte that parts them.
    fn content(&self) -> Vec<u8> {
        let (version, identity) = (self.identity.as_ref())
            .map_or((String::new(), ""), |it| (it.version.to_string(), &it.json));
        let [state, version, identity] = [&self.state.json, &version, identity].map(str::as_bytes);
        [state, version, identity, &self.private].join(&0)
    }

    fn with_content(self, content: &[u8]) -> Option<Self> {
        let mut parts = content.splitn(4, |byte| *byte == 0);
        let mut text = || str::from_utf8(parts.next()?).ok();
        let state = Versioned { version: self.state.version, json: text()?.into() };
        let identity = match (text()?, text()?) {
            ("", _) => None,
            (version, json) => {
                Some(Versioned { version: version.parse().ok()?, json: json.into() })
            }
        };
        Some(Self { state, identity, private: Bytes::copy_from_slice(parts.next()?), ..self })
    }
}
