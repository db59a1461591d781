//! The three ways to describe a package: the user's arguments, the parameter value that SDKs and stacks
//! carry, and the manifest of a wrapped plugin.

mod arguments;
mod file_name;
mod filter;
mod layout;
mod manifest;
mod value;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use self::arguments::Arguments;
pub use self::file_name::FileName;
pub use self::layout::Layout;
pub use self::manifest::Manifest;
use crate::docs::{Docs, Pages, Site};

/// The version given to a provider whose own version is not known.
pub const UNKNOWN_VERSION: &str = "0.0.0";

/// A Terraform provider as a Pulumi package.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub name: String,
    /// Strict semver, without a leading `v`.
    pub version: String,
    pub source: Source,
    /// Whether every replacement deletes the old object before it creates the new one.
    pub deletes_first: bool,
    pub layout: Layout,
    /// Those of `--upstreamRepoPath`. They only describe the package, so nothing of them is stored.
    pub pages: Option<Arc<Pages>>,
    includes: BTreeSet<String>,
    excludes: BTreeSet<String>,
}

/// Where the provider's binary comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Remote {
        /// `host/namespace/type`, in lower case.
        address: String,
        checksums: Vec<String>,
    },
    Local {
        /// As the user typed it, so that a relative path works in every checkout.
        path: String,
        /// A hash of the binary. It makes the parameter value change after a rebuild, so that the
        /// engine's schema cache misses. It is never verified: each machine may have its own build.
        fingerprint: Option<String>,
    },
}

/// Arguments, a parameter value or a manifest that is invalid, as a message for the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Package {
    /// The provider's full Terraform address. A local binary has none, so it gets the one that
    /// Terraform assumes for a provider that a module does not declare.
    pub fn address(&self) -> String {
        match &self.source {
            Source::Remote { address, .. } => address.clone(),
            Source::Local { .. } => {
                format!("registry.opentofu.org/hashicorp/{}", self.source.provider_type())
            }
        }
    }

    /// The provider's namespace in its registry.
    pub fn publisher(&self) -> Option<String> {
        match &self.source {
            Source::Remote { address, .. } => address.rsplit('/').nth(1).map(str::to_owned),
            Source::Local { .. } => None,
        }
    }

    pub fn docs(&self) -> Docs {
        let version = Some(&*self.version).filter(|version| *version != UNKNOWN_VERSION);
        let site = match &self.source {
            Source::Remote { address, .. } => Site::of(address, version),
            Source::Local { .. } => None,
        };
        Docs { site, pages: self.pages.clone() }
    }

    /// Where the public registries require a provider's code to be.
    pub fn repository(&self) -> Option<String> {
        let (owner, provider) = (self.publisher()?, self.source.provider_type());
        Some(format!("https://github.com/{owner}/terraform-provider-{provider}"))
    }
}

impl Source {
    /// The last part of the provider's address, such as `random`.
    pub fn provider_type(&self) -> &str {
        match self {
            Self::Remote { address, .. } => address.rsplit('/').next().unwrap_or(address),
            Self::Local { path, .. } => FileName::of(path).map_or(path, |it| it.provider_type),
        }
    }
}

/// Refuses a format newer than `known`. Call it before reading other fields, which may have changed.
fn check_format(what: &str, found: u64, known: u64) -> Result<(), Error> {
    if found > known {
        return Err(Error(format!(
            "{what} has format {found}, and this Trestle reads formats up to {known}. \
             Upgrade Trestle"
        )));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(value: &str) -> Package {
        Package::from_value(value.as_bytes()).unwrap()
    }

    #[test]
    fn a_registry_address_gives_the_publisher_and_the_repository() {
        let b2 = package(r#"{"remote":{"url":"example.com/backblaze/b2","version":"0.8.9"}}"#);
        assert_eq!(b2.address(), "example.com/backblaze/b2");
        assert_eq!(b2.publisher().unwrap(), "backblaze");
        assert_eq!(b2.repository().unwrap(), "https://github.com/backblaze/terraform-provider-b2");
    }

    #[test]
    fn a_local_binary_has_the_default_address_whatever_the_package_is_called() {
        let local =
            package(r#"{"local":{"path":"./terraform-provider-x_v1.0.0"},"providerName":"y"}"#);
        assert_eq!(local.address(), "registry.opentofu.org/hashicorp/x");
        assert_eq!((local.publisher(), local.repository()), (None, None));
    }
}
