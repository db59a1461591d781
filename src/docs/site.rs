//! Where a registry shows a provider's pages. The registry protocol does not say, so only the two
//! public registries are known.

use super::Folder;

#[derive(Clone, Debug)]
pub struct Site {
    /// The address of one release.
    release: String,
    is_opentofu: bool,
}

impl Site {
    /// `address` is `host/namespace/type`. With no `version`, links go to the newest release.
    pub fn of(address: &str, version: Option<&str>) -> Option<Self> {
        let (host, provider) = address.split_once('/')?;
        let (start, mark, is_opentofu) = match host {
            "registry.opentofu.org" => ("https://search.opentofu.org/provider", "v", true),
            "registry.terraform.io" => ("https://registry.terraform.io/providers", "", false),
            _ => return None,
        };
        let version = version.map_or("latest".into(), |version| format!("{mark}{version}"));
        Some(Self { release: format!("{start}/{provider}/{version}"), is_opentofu })
    }

    pub(super) fn index(&self) -> String {
        self.release.clone() + if self.is_opentofu { "" } else { "/docs" }
    }

    pub(super) fn page(&self, folder: Folder, name: &str) -> String {
        let folder = match folder {
            // OpenTofu's site has no pages for these.
            Folder::Ephemerals | Folder::Actions if self.is_opentofu => return self.index(),
            Folder::DataSources if self.is_opentofu => "datasources",
            other => other.names()[0],
        };
        format!("{}/docs/{folder}/{name}", self.release)
    }
}
