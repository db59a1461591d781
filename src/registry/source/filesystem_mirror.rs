//! A folder of providers, packed or unpacked.

use std::fmt;
use std::path::PathBuf;

use semver::Version;

use super::{Location, Package, Source};
use crate::registry::archive::names_in;
use crate::registry::constraint::parse_version;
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
    pub fn has_provider(&self) -> bool {
        self.packages().is_ok_and(|packages| !packages.is_empty())
    }

    /// Every package of the provider, archives first, since both kinds of checksum apply to them.
    fn packages(&self) -> Result<Vec<(Version, Platform, Location)>> {
        let (mut archives, mut unpacked) = (Vec::new(), Vec::new());
        for folder in self.provider_folders()? {
            for name in names_in(&folder)? {
                let path = folder.join(&name);
                if let Some((version, platform)) = self.parse_archive_name(&name) {
                    archives.push((version, platform, Location::Archive(path)));
                } else if let Some(version) = parse_version(&name) {
                    for target in names_in(&path)? {
                        let build = path.join(&target);
                        if let Ok(platform) = target.parse()
                            && build.is_dir()
                        {
                            unpacked.push((version.clone(), platform, Location::Folder(build)));
                        }
                    }
                }
            }
        }
        archives.extend(unpacked);
        Ok(archives)
    }

    /// The folders `HOST/NAMESPACE/TYPE`, in any letter case.
    fn provider_folders(&self) -> Result<Vec<PathBuf>> {
        let mut folders = vec![self.root.clone()];
        for part in [self.address.host(), self.address.namespace(), self.address.name()] {
            for parent in std::mem::take(&mut folders) {
                let names = names_in(&parent)?.into_iter();
                let same = names.filter(|name| name.eq_ignore_ascii_case(part));
                folders.extend(same.map(|name| parent.join(name)));
            }
        }
        Ok(folders)
    }

    fn parse_archive_name(&self, name: &str) -> Option<(Version, Platform)> {
        let name = name.to_ascii_lowercase();
        let rest = name.strip_prefix(&self.address.file_prefix())?.strip_prefix('_')?;
        let (version, platform) = rest.strip_suffix(".zip")?.split_once('_')?;
        Some((parse_version(version)?, platform.parse().ok()?))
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
