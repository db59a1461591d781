//! A folder of providers, packed or unpacked.

use std::fmt;
use std::path::PathBuf;

use semver::Version;

use super::{Location, Package, Source};
use crate::registry::archive::names_in;
use crate::registry::error::Result;
use crate::registry::{Address, Platform, checksum};

pub struct FilesystemMirror<'a> {
    pub root: PathBuf,
    pub address: &'a Address,
}

pub fn archive_name(address: &Address, version: &Version, platform: &Platform) -> String {
    format!("{}_{version}_{platform}.zip", address.file_prefix())
}

impl FilesystemMirror<'_> {
    /// Every package of the provider, archives first, since both kinds of checksum apply to them.
    fn packages(&self) -> Result<Vec<(Version, Platform, Location)>> {
        let folder = self.address.folder_in(&self.root);
        let names = names_in(&folder)?;
        let mut packages = Vec::new();
        for name in &names {
            if let Some((version, platform)) = self.parse_archive_name(name) {
                packages.push((version, platform, Location::Archive(folder.join(name))));
            }
        }
        for (name, version) in names.iter().filter_map(|it| Some((it, it.parse().ok()?))) {
            for target in names_in(&folder.join(name))? {
                if let Ok(platform) = target.parse() {
                    let location = Location::Folder(folder.join(name).join(target));
                    packages.push((Version::clone(&version), platform, location));
                }
            }
        }
        Ok(packages)
    }

    fn parse_archive_name(&self, name: &str) -> Option<(Version, Platform)> {
        let prefix = self.address.file_prefix();
        let (start, rest) = name.split_at_checked(prefix.len())?;
        let rest = rest.strip_prefix('_')?.strip_suffix(".zip")?;
        let (version, platform) = rest.split_once('_')?;
        (start.eq_ignore_ascii_case(&prefix))
            .then_some((version.parse().ok()?, platform.parse().ok()?))
    }
}

impl Source for FilesystemMirror<'_> {
    fn versions(&self) -> Result<Vec<Version>> {
        let packages = self.packages()?.into_iter();
        Ok(packages.map(|(version, ..)| version).collect())
    }

    fn package(&self, version: &Version, platform: &Platform) -> Result<Option<Package>> {
        let mut builds = self.packages()?;
        builds.retain(|(offered, ..)| offered == version);
        let Some(ours) = builds.iter().position(|(_, target, _)| target == platform) else {
            return Ok(None);
        };
        let (.., location) = builds.remove(ours);
        // Hash the other platforms' builds too, so that the pinned checksums cover them.
        let published = builds.iter().filter_map(|(.., other)| match other {
            Location::Archive(path) => Some(checksum::of_archive(path)),
            Location::Folder(path) => Some(checksum::of_folder(path)),
            Location::Download(_) => None,
        });
        Ok(Some(Package {
            location,
            expected: Vec::new(),
            published: Some(published.collect::<Result<_>>()?),
        }))
    }
}

impl fmt::Display for FilesystemMirror<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the mirror {}", self.root.display())?;
        if !self.root.is_dir() {
            f.write_str(" (there is no such folder)")?;
        }
        Ok(())
    }
}
