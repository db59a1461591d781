//! The parameter value, which SDKs and stacks carry. It is the Go bridge's JSON, with what only
//! Trestle needs under a key that the Go bridge ignores.

use std::collections::BTreeSet;

use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::{Error, FileName, Layout, Package, Source, UNKNOWN_VERSION, check_format};

/// The newest format that is read. See [`Extras::oldest_format`] for the one that is written.
const FORMAT: u64 = 3;

/// The fields are in the Go bridge's order, so that a value that it wrote is written back unchanged.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    #[serde(skip_serializing_if = "Option::is_none")]
    remote: Option<Remote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    local: Option<Local>,
    #[serde(skip_serializing_if = "Option::is_none")]
    includes: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    excludes: Option<BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trestle: Option<Extras>,
}

#[derive(Serialize, Deserialize)]
struct Remote {
    url: String,
    version: String,
}

#[derive(Serialize, Deserialize)]
struct Local {
    path: String,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Extras {
    format: u64,
    /// A local binary's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    checksums: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    delete_before_replace: bool,
    #[serde(default, skip_serializing_if = "Layout::is_default")]
    layout: Layout,
}

impl Extras {
    /// Each format adds a field that a reader must not ignore.
    fn oldest_format(&self) -> u64 {
        match self {
            Self { layout: Layout::Compact, .. } => 3,
            Self { delete_before_replace: true, .. } => 2,
            _ => 1,
        }
    }
}

impl Package {
    /// Reads a value that Trestle or the Go bridge wrote.
    pub fn from_value(value: &[u8]) -> Result<Self, Error> {
        Self::from_json(serde_json::from_slice(value).map_err(unreadable)?)
    }

    pub fn to_value(&self) -> Vec<u8> {
        // Strings and lists of them cannot fail to serialize.
        serde_json::to_vec(&self.stored()).unwrap_or_default()
    }

    /// A short hash of the value, without the parts that differ between machines.
    pub fn digest(&self) -> String {
        let mut package = self.clone();
        match &mut package.source {
            Source::Remote { checksums, .. } => checksums.clear(),
            Source::Local { fingerprint, .. } => *fingerprint = None,
        }
        hex::encode(&Sha256::digest(package.to_value())[..8])
    }

    pub(super) fn from_json(json: Json) -> Result<Self, Error> {
        let format = json["trestle"]["format"].as_u64().unwrap_or_default();
        check_format("the package's parameter value", format, FORMAT)?;
        let stored: Stored = serde_json::from_value(json).map_err(unreadable)?;
        let Extras { version, fingerprint, checksums, delete_before_replace, layout, .. } =
            stored.trestle.unwrap_or_default();
        let (source, version) = match (stored.remote, stored.local) {
            (Some(Remote { url, version }), None) => {
                (Source::Remote { address: url, checksums }, version)
            }
            (None, Some(Local { path })) => {
                let version = version.unwrap_or_else(|| UNKNOWN_VERSION.to_owned());
                (Source::Local { path, fingerprint }, version)
            }
            _ => return Err(unreadable("it needs exactly one of `remote` and `local`")),
        };
        Version::parse(&version).map_err(|_| unreadable(format!("{version:?} is no version")))?;
        let name = stored.provider_name.filter(|name| !name.is_empty());
        Ok(Self {
            name: name.unwrap_or_else(|| go_bridge_name(&source).to_owned()),
            version,
            source,
            deletes_first: delete_before_replace,
            layout,
            pages: None,
            includes: stored.includes.unwrap_or_default(),
            excludes: stored.excludes.unwrap_or_default(),
        })
    }

    pub(super) fn to_json(&self) -> Json {
        json!(self.stored())
    }

    fn stored(&self) -> Stored {
        let listed = |names: &BTreeSet<String>| (!names.is_empty()).then(|| names.clone());
        let mut stored = Stored {
            includes: listed(&self.includes),
            excludes: listed(&self.excludes),
            provider_name: (self.name != go_bridge_name(&self.source)).then(|| self.name.clone()),
            ..Stored::default()
        };
        let mut extras = Extras {
            delete_before_replace: self.deletes_first,
            layout: self.layout,
            ..Extras::default()
        };
        let version = self.version.clone();
        match self.source.clone() {
            Source::Remote { address, checksums } => {
                stored.remote = Some(Remote { url: address, version });
                extras.checksums = checksums;
            }
            Source::Local { path, fingerprint } => {
                stored.local = Some(Local { path });
                extras.version = (version != UNKNOWN_VERSION).then_some(version);
                extras.fingerprint = fingerprint;
            }
        }
        let format = extras.oldest_format();
        stored.trestle = (extras != Extras::default()).then_some(Extras { format, ..extras });
        stored
    }
}

/// The name of a package whose value gives none.
fn go_bridge_name(source: &Source) -> &str {
    match source {
        Source::Remote { .. } => source.provider_type(),
        Source::Local { path, .. } => FileName::of(path).map_or(path, |name| name.suffix),
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error(format!(
        "the package's parameter value cannot be read: {cause}. \
         Make its SDK again with `pulumi package add`"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_name_their_version_and_their_bytes() {
        for (value, name, version) in [
            (
                r#"{"remote":{"url":"registry.opentofu.org/backblaze/b2","version":"0.8.9"}}"#,
                "b2",
                "0.8.9",
            ),
            (r#"{"local":{"path":"./terraform-provider-x_v1.2.3"}}"#, "x_v1.2.3", "0.0.0"),
            (
                r#"{"local":{"path":"/terraform-provider-x"},"includes":["a"],"excludes":["b"],"providerName":"y"}"#,
                "y",
                "0.0.0",
            ),
            (
                r#"{"local":{"path":"./terraform-provider-x_v1.2.3"},"providerName":"x","trestle":{"format":1,"version":"1.2.3","fingerprint":"f"}}"#,
                "x",
                "1.2.3",
            ),
            (
                r#"{"remote":{"url":"a.b/c/d","version":"1.0.0"},"trestle":{"format":1,"checksums":["zh:00"]}}"#,
                "d",
                "1.0.0",
            ),
            (
                r#"{"remote":{"url":"a.b/c/d","version":"1.0.0"},"trestle":{"format":2,"deleteBeforeReplace":true}}"#,
                "d",
                "1.0.0",
            ),
            (
                r#"{"remote":{"url":"a.b/c/d","version":"1.0.0"},"trestle":{"format":3,"deleteBeforeReplace":true,"layout":"compact"}}"#,
                "d",
                "1.0.0",
            ),
        ] {
            let package = Package::from_value(value.as_bytes()).unwrap();
            assert_eq!((&*package.name, &*package.version), (name, version));
            assert_eq!(String::from_utf8(package.to_value()).unwrap(), value);
        }
    }

    #[test]
    fn bad_values_name_the_cause() {
        for (value, cause) in [
            ("", "cannot be read"),
            ("[1]", "cannot be read"),
            ("{}", "exactly one of"),
            (r#"{"remote":{"url":"a","version":"1.0.0"},"local":{"path":"b"}}"#, "exactly one of"),
            (r#"{"remote":{"url":"a","version":"latest"}}"#, "\"latest\" is no version"),
            (r#"{"local":7,"trestle":{"format":4}}"#, "Upgrade Trestle"),
        ] {
            let error = Package::from_value(value.as_bytes()).unwrap_err().to_string();
            assert!(error.contains(cause), "{value}: {error}");
        }
    }
}
