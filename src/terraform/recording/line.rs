//! The lines of a recording.

use std::{
    collections::BTreeMap,
    io::{self, Read},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, read::ZlibDecoder, read::ZlibEncoder};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::terraform::{
    catalog::{Section, Traits},
    method::Method,
};

pub const FORMAT: u64 = 1;
/// That of the catalog of a provider that has actions. Every line about one comes after it.
pub const FORMAT_WITH_ACTIONS: u64 = 2;
/// No schema comes near this size, so a line that unpacks to more is damaged.
const MAX_UNPACKED_SIZE: u64 = 256 << 20;

/// One line. It has exactly one of its optional parts.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Line {
    /// The version of the format.
    pub(super) recording: u64,
    /// Tells the providers in one file apart.
    pub(super) provider: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) catalog: Option<Contents>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) schema: Option<UsedSchema>,
    /// A value that Pulumi has marked as secret. Terraform's protocol has no such marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Call>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Contents {
    /// The package's parameter value.
    pub package: Json,
    pub traits: Traits,
    /// [`Names`] as packed JSON. A type's token depends on the names of unused types too.
    pub names: String,
}

pub type Names = BTreeMap<Section, Vec<String>>;

#[derive(Debug, Serialize, Deserialize)]
pub struct UsedSchema {
    pub section: Section,
    pub name: String,
    /// The provider's bytes, packed.
    pub body: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Call {
    /// The same for all calls to one provider process.
    pub(super) process: String,
    pub(super) method: Method,
    pub request: Json,
    pub responses: Vec<Json>,
    /// Why the call gave no answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) unimplemented: bool,
    /// Stand-ins sort differently from the secrets that they replace, so sets have lost their order.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub redacted: bool,
}

impl Line {
    /// Whether `json` claims to be a line of a recording.
    pub fn is_one(json: &Json) -> bool {
        json.get("recording").is_some()
    }

    /// The error is the rest of a sentence that starts with "line 3".
    pub fn parse(json: Json) -> Result<Self, String> {
        match json["recording"].as_u64() {
            // serde's own message may quote a value, which may be secret.
            Some(FORMAT | FORMAT_WITH_ACTIONS) => {
                serde_json::from_value(json).map_err(|_| "is damaged".to_owned())
            }
            Some(format) => Err(format!(
                "has the recording format {format}, and this Trestle reads formats up to \
                 {FORMAT_WITH_ACTIONS}. Use the Trestle that made it, or a newer one"
            )),
            None => Err("is not part of a recording, such as TRESTLE_RECORD makes".to_owned()),
        }
    }
}

impl Call {
    /// Whether the request holds the provider's own config.
    pub fn configures(&self) -> bool {
        matches!(self.method, Method::ValidateProviderConfig | Method::ConfigureProvider)
    }
}

/// Compresses with zlib, and encodes as base64.
pub fn pack(bytes: &[u8]) -> io::Result<String> {
    let mut packed = Vec::new();
    ZlibEncoder::new(bytes, Compression::default()).read_to_end(&mut packed)?;
    Ok(BASE64_STANDARD.encode(packed))
}

pub fn unpack(text: &str) -> Option<Vec<u8>> {
    let (packed, mut bytes) = (BASE64_STANDARD.decode(text).ok()?, Vec::new());
    ZlibDecoder::new(&packed[..]).take(MAX_UNPACKED_SIZE).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
