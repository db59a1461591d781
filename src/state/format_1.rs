//! The record as Trestle writes it: plain JSON, which needs neither outputs nor a schema to be read.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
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

/// docs/state.md describes the members.
#[derive(Serialize, Deserialize)]
pub(super) struct Format1 {
    format: u64,
    provider: String,
    #[serde(rename = "type")]
    type_name: String,
    version: i64,
    state: Box<RawValue>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    private: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generation: Option<Text>,
    #[serde(default)]
    outputs: Fingerprints,
}

#[derive(Serialize, Deserialize)]
struct Identity {
    version: i64,
    value: Box<RawValue>,
}

impl Format1 {
    /// Fails if the state or the identity is not JSON.
    pub fn new(record: Record, outputs: &Properties) -> serde_json::Result<Self> {
        let identity = record.identity.map(|Versioned { version, json }| {
            RawValue::from_string(json).map(|value| Identity { version, value })
        });
        Ok(Self {
            format: 1,
            provider: record.provider,
            type_name: record.type_name,
            version: record.state.version,
            state: RawValue::from_string(record.state.json)?,
            private: BASE64_STANDARD.encode(record.private),
            identity: identity.transpose()?,
            generation: record.generation,
            outputs: fingerprints(outputs),
        })
    }

    /// Nothing, if the record is damaged.
    pub fn open(&self, outputs: &Properties) -> Option<Opened> {
        let versioned = |version, raw: &RawValue| Versioned { version, json: raw.get().into() };
        let record = Record {
            provider: self.provider.clone(),
            type_name: self.type_name.clone(),
            state: versioned(self.version, &self.state),
            private: BASE64_STANDARD.decode(&self.private).ok()?.into(),
            identity: self.identity.as_ref().map(|it| versioned(it.version, &it.value)),
            generation: self.generation.clone(),
        };
        let found = fingerprints(outputs);
        let names = self.outputs.keys().chain(found.keys());
        let edited = names.filter(|name| self.outputs.get(*name) != found.get(*name));
        Some(Opened { record, is_partial: false, edited: edited.cloned().collect() })
    }

    /// The record with its text passed through `rewrite`. The `edited` outputs still count as edited.
    pub fn rewritten(
        mut self,
        edited: &BTreeSet<Text>,
        rewrite: &dyn Fn(&str) -> String,
    ) -> Option<Self> {
        let identity = self.identity.iter_mut().map(|identity| &mut identity.value);
        for raw in identity.chain([&mut self.state]) {
            *raw = RawValue::from_string(rewrite(raw.get())).ok()?;
        }
        self.private = rewrite(&self.private);
        for name in edited {
            *self.outputs.entry(name.clone()).or_default() ^= 1;
        }
        Some(self)
    }
}

/// Null outputs are left out, because the engine may drop them.
fn fingerprints(outputs: &Properties) -> Fingerprints {
    let present = outputs.iter().filter(|(_, output)| !Property::is_null(output));
    present.map(|(name, output)| (name.clone(), fingerprint(Some(output)))).collect()
}
