//! What Terraform would store for a resource, as one string of JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::fingerprint::Fingerprints;
use crate::{
    cty::{Fault, Versioned, json},
    pulumi::Property,
};

const FORMAT: u64 = 1;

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
    "its state has format {0}, and this Trestle reads formats up to {FORMAT}. Nothing was changed. \
     Upgrade Trestle"
)]
pub struct NewerFormat(u64);

pub(super) enum Unreadable {
    Newer(NewerFormat),
    Damaged,
}

/// What every format has.
#[derive(Deserialize)]
struct Versioning {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct Format1 {
    format: u64,
    provider: String,
    #[serde(rename = "type")]
    type_name: String,
    version: i64,
    state: Box<RawValue>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    private: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
    outputs: Fingerprints,
}

#[derive(Serialize, Deserialize)]
struct Identity {
    version: i64,
    value: Box<RawValue>,
}

impl Record {
    pub(super) fn write(self, outputs: Fingerprints) -> Result<String, Fault> {
        let write = || {
            let identity = self.identity.map(|Versioned { version, json }| {
                RawValue::from_string(json).map(|value| Identity { version, value })
            });
            serde_json::to_string(&Format1 {
                format: FORMAT,
                provider: self.provider,
                type_name: self.type_name,
                version: self.state.version,
                state: RawValue::from_string(self.state.json)?,
                private: BASE64_STANDARD.encode(self.private),
                identity: identity.transpose()?,
                outputs,
            })
        };
        write().map_err(|_| Fault::new("is not JSON"))
    }

    pub(super) fn read(stored: &Property) -> Result<(Self, Fingerprints), Unreadable> {
        let text = stored.as_str().ok_or(Unreadable::Damaged)?.as_bytes();
        match json::parse::<Format1>(text) {
            Ok(stored) if stored.format == FORMAT => stored.open().ok_or(Unreadable::Damaged),
            _ => Err(match json::parse(text) {
                Ok(Versioning { format }) if format > FORMAT => {
                    Unreadable::Newer(NewerFormat(format))
                }
                _ => Unreadable::Damaged,
            }),
        }
    }
}

impl Format1 {
    fn open(self) -> Option<(Record, Fingerprints)> {
        let versioned =
            |version, raw: Box<RawValue>| Versioned { version, json: Box::<str>::from(raw).into() };
        let record = Record {
            provider: self.provider,
            type_name: self.type_name,
            state: versioned(self.version, self.state),
            private: BASE64_STANDARD.decode(self.private).ok()?.into(),
            identity: self.identity.map(|identity| versioned(identity.version, identity.value)),
        };
        record.state.json.starts_with('{').then_some((record, self.outputs))
    }
}
