//! Writes a mirror folder. It works as a filesystem mirror, and as a network mirror behind any web server.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::write_json;
use super::error::{Result, error};
use super::installer::{Installer, stage};
use super::source::{Archive, Archives, Versions, archive_name};
use super::{Address, Constraint, Platform, archive, checksum};

pub(super) fn write(
    installer: &Installer,
    address: &Address,
    constraint: &Constraint,
    platforms: &[Platform],
    root: &Path,
) -> Result<Vec<PathBuf>> {
    let http = installer.http();
    let mut catalog = installer.catalog(address, &http);
    let version = catalog.choose(constraint, &[])?;
    // Every build is found before any is fetched, so that a missing one fails early.
    let packages = platforms.iter().map(|it| catalog.find(&version, it));
    let packages = packages.collect::<Result<Vec<_>>>()?;

    let folder = address.folder_in(root);
    fs_err::create_dir_all(&folder)?;
    let mut written = Vec::new();
    for (platform, package) in platforms.iter().zip(packages) {
        let scratch = tempfile::tempdir_in(&folder)?;
        let what = format!("{address} {version} for {platform}");
        let mut staged = stage(address, &package, scratch.path(), &http, &what)?;
        let copy = scratch.path().join("mirrored.zip");
        if let Some(original) = &staged.archive {
            fs_err::copy(original, &copy)?;
        } else {
            archive::pack(&staged.folder, &copy)?;
            staged.checksums.push(checksum::of_archive(&copy)?);
        }
        let name = archive_name(address, &version, platform);
        written.push(folder.join(&name));
        fs_err::rename(copy, folder.join(&name))?;

        let listed = Archive { url: name, hashes: staged.checksums };
        update(&folder.join(format!("{version}.json")), |it: &mut Archives| {
            it.archives.insert(platform.to_string(), listed);
        })?;
        update(&folder.join("index.json"), |it: &mut Versions| {
            it.versions.insert(version.to_string(), serde_json::json!({}));
        })?;
    }
    Ok(written)
}

/// Changes an index file, keeping what earlier runs put in it.
fn update<T>(path: &Path, change: impl FnOnce(&mut T)) -> Result<()>
where
    T: Default + DeserializeOwned + Serialize,
{
    let mut index = match fs_err::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => T::default(),
        bytes => serde_json::from_slice(&bytes?).map_err(|cause| {
            error!(
                "{} is not a mirror's index ({cause}). Delete it, or choose another folder",
                path.display()
            )
        })?,
    };
    change(&mut index);
    Ok(write_json(path, &index)?)
}
