//! The registries and mirrors that supply provider packages.

mod filesystem_mirror;
mod network_mirror;
mod registry;

use std::fmt;
use std::path::PathBuf;

use semver::Version;
use url::Url;

pub(super) use self::filesystem_mirror::{FilesystemMirror, archive_name};
pub(super) use self::network_mirror::{Archive, Archives, NetworkMirror, Versions};
pub(super) use self::registry::Registry;
use super::Platform;
use super::error::Result;
use super::http::redacted;

/// A registry or mirror, queried for one provider. It displays as a noun phrase: "the mirror /srv/providers".
pub(super) trait Source: fmt::Display {
    /// The available versions, for any platform; none if the provider is unknown here.
    fn versions(&self) -> Result<Vec<Version>>;

    /// The package of an available version, or `None` if there is no build for `platform`.
    fn package(&self, version: &Version, platform: &Platform) -> Result<Option<Package>>;
}

/// A package that has been found, but not yet fetched or checked.
pub(super) struct Package {
    pub location: Location,
    /// The source's checksums for this package, of which one must match.
    pub expected: Vec<String>,
    /// The source's checksums for this version on every platform. `None` for a copy from
    /// Terraform's plugin cache, whose checksums must not be pinned.
    pub published: Option<Vec<String>>,
}

pub(super) enum Location {
    Download(Url),
    Archive(PathBuf),
    Folder(PathBuf),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Download(url) => f.write_str(&redacted(url)),
            Self::Archive(path) | Self::Folder(path) => path.display().fmt(f),
        }
    }
}

/// Go servers write an empty list as `null`.
fn null_as_empty<'de, D, T>(deserializer: D) -> std::result::Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de> + Default,
{
    serde::Deserialize::deserialize(deserializer).map(Option::unwrap_or_default)
}
