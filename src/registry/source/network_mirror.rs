//! The provider network mirror protocol.

use std::collections::BTreeMap;
use std::fmt;

use semver::Version;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::{Position, Url};

use super::{Location, Package, Source, null_as_empty};
use crate::registry::constraint::parse_version;
use crate::registry::error::Result;
use crate::registry::http::{Document, Http, redacted, resolve_link, with_path};
use crate::registry::{Address, Platform};

pub struct NetworkMirror<'a> {
    pub base: Url,
    pub address: &'a Address,
    pub http: &'a Http<'a>,
}

/// `index.json`
#[derive(Default, Deserialize, Serialize)]
pub struct Versions {
    #[serde(deserialize_with = "null_as_empty")]
    pub versions: BTreeMap<String, serde_json::Value>,
}

/// `VERSION.json`
#[derive(Default, Deserialize, Serialize)]
pub struct Archives {
    /// By platform.
    #[serde(deserialize_with = "null_as_empty")]
    pub archives: BTreeMap<String, Archive>,
}

#[derive(Deserialize, Serialize)]
pub struct Archive {
    pub url: String,
    #[serde(default, deserialize_with = "null_as_empty")]
    pub hashes: Vec<String>,
}

impl NetworkMirror<'_> {
    fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<Document<T>>> {
        let url = with_path(&self.base, &format!("{}/{name}.json", self.address));
        let host = &self.base[Position::BeforeHost..Position::AfterPort];
        self.http.json(&url, host)
    }
}

impl Source for NetworkMirror<'_> {
    fn versions(&self) -> Result<Vec<Version>> {
        let index = self.get::<Versions>("index")?;
        let names = index.iter().flat_map(|it| it.content.versions.keys());
        Ok(names.filter_map(|name| parse_version(name)).collect())
    }

    fn package(&self, version: &Version, platform: &Platform) -> Result<Option<Package>> {
        let Some(Document { content, url }) = self.get::<Archives>(&version.to_string())? else {
            return Ok(None);
        };
        let Some(ours) = content.archives.get(&platform.to_string()) else {
            return Ok(None);
        };
        Ok(Some(Package {
            location: Location::Download(resolve_link(&url, &ours.url)?),
            expected: ours.hashes.clone(),
            published: Some((content.archives.into_values()).flat_map(|it| it.hashes).collect()),
        }))
    }
}

impl fmt::Display for NetworkMirror<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the mirror {}", redacted(&self.base))
    }
}
