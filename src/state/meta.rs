//! `__meta`, where the Go bridge keeps the schema version and the private bytes.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde_json::{Map, Value as Json};

use crate::pulumi::Property;

const VERSION: &str = "schema_version";
const PRIVATE: &str = "private_state";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Meta {
    pub version: i64,
    pub private: Bytes,
}

impl Meta {
    /// Nothing, if the version is 0 and there are no private bytes.
    pub fn write(&self) -> Option<Property> {
        // The legacy SDK sends the JSON `null` when it has no private state.
        let has_private = !matches!(&self.private[..], b"" | b"null");
        let private = has_private.then(|| BASE64_STANDARD.encode(&self.private));
        let version = (self.version != 0).then(|| self.version.to_string());
        let entries: Map<_, _> = [(PRIVATE, private), (VERSION, version)]
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?.into())))
            .collect();
        if entries.is_empty() {
            return None;
        }
        let meta = Property::from(Json::Object(entries).to_string().as_str());
        Some(if has_private { meta.into_secret() } else { meta })
    }

    /// As a static provider writes it for the legacy SDK: the private JSON itself, which holds only
    /// timeouts and the schema version.
    pub fn write_for_legacy_sdk(&self) -> Option<Property> {
        let Ok(mut entries) = serde_json::from_slice::<Map<String, Json>>(&self.private) else {
            return self.write();
        };
        // An upgrade leaves the old version in the private JSON.
        entries.remove(VERSION);
        entries
            .extend((self.version != 0).then(|| (VERSION.into(), self.version.to_string().into())));
        (!entries.is_empty()).then(|| Json::Object(entries).to_string().as_str().into())
    }

    pub fn read(stored: &Property) -> Option<Self> {
        let mut entries: Map<String, Json> = serde_json::from_str(stored.as_str()?).ok()?;
        let version = match entries.remove(VERSION) {
            Some(version) => version.as_str()?.parse().ok()?,
            None => 0,
        };
        let private = match entries.get(PRIVATE) {
            Some(private) => BASE64_STANDARD.decode(private.as_str()?).ok()?.into(),
            None if entries.is_empty() => Bytes::new(),
            // Statically bridged SDKv2 providers write the private JSON itself.
            None => Json::Object(entries).to_string().into(),
        };
        Some(Self { version, private })
    }
}
