//! Moves Trestle into a static provider's folder, and out again.
//!
//! After any step the folder holds a working plugin, or is marked as unfinished. So a run that is
//! cut short can be repeated or undone.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::cli::files;
use crate::cli::plugin_folder::{PluginFolder, entries, pulumi_home};
use crate::loader::stand_in::{Manifest, ManifestError};
use crate::loader::{self, StandIn};
use crate::package;

const DATA_PREFIX: &str = "trestle-data-";
/// How `files::replace` names a file that it has not finished.
const UNFINISHED_PREFIX: &str = ".tmp";

/// The files that go into the data folder, by name.
pub type SavedFiles<'a> = [(&'static str, &'a [u8])];

/// The data folder is named by its contents, so that a new manifest never names old files, and a
/// repeat does not disturb a plugin that is running.
pub fn data_folder_name(saved: &SavedFiles) -> String {
    let mut digest = Sha256::new();
    for (name, contents) in saved {
        digest.update(format!("{name} {}\n", contents.len()));
        digest.update(contents);
    }
    format!("{DATA_PREFIX}{}", hex::encode(&digest.finalize()[..8]))
}

pub fn place(folder: &PluginFolder, manifest: &Manifest, saved: &SavedFiles) -> Result<()> {
    let text = serde_json::to_string_pretty(manifest)? + "\n";
    files::write_text(&note_path(folder)?, &text)?;
    if !folder.executable().exists() && !folder.backup().exists() {
        files::write_text(&folder.partial_marker(), "")?;
    }
    folder.back_up_original()?;
    for (name, contents) in saved {
        let path = folder.path.join(&manifest.data).join(name);
        files::replace(&path, files::PLAIN, |file| file.write_all(contents))?;
    }
    let write_manifest = || files::write_text(&folder.path.join(Manifest::FILE_NAME), &text);
    // An earlier Trestle may not understand this manifest, and no Trestle can serve without one.
    if folder.runs_trestle()? {
        folder.install_self()?;
        write_manifest()?;
    } else {
        write_manifest()?;
        folder.install_self()?;
    }
    folder.delete_cached_schemas()?;
    remove_leftovers(&folder.path, Some(&manifest.data))
}

/// Undoes [`place`], and returns a message for the user.
pub fn remove(folder: &PluginFolder) -> Result<String> {
    let report = folder.put_original_back()?;
    remove_leftovers(&folder.path, None)?;
    files::remove_if_present(&folder.path.join(Manifest::FILE_NAME))?;
    files::remove_if_present(&note_path(folder)?)?;
    Ok(report)
}

/// Whether [`place`] has begun on this folder since the last [`remove`].
pub fn was_placed(folder: &PluginFolder) -> Result<bool> {
    let is_noted = note_path(folder)?.exists() && !is_wrapped(folder);
    Ok(is_noted || folder.path.join(Manifest::FILE_NAME).exists())
}

/// The manifest of the last [`place`] that began, even if the folder has lost it.
pub fn last_manifest(folder: &PluginFolder) -> Result<Option<Manifest>> {
    let read = |path| Manifest::parse(&fs_err::read_to_string(path).ok()?).ok();
    Ok([note_path(folder)?, folder.path.join(Manifest::FILE_NAME)].into_iter().find_map(read))
}

/// As [`PluginFolder::every`], with the folders that Pulumi has deleted since [`place`].
pub fn present_and_past_folders() -> Result<Vec<PluginFolder>> {
    let mut folders = BTreeSet::from_iter(PluginFolder::every()?);
    for noted in entries(&notes_folder()?)?.into_iter().filter_map(PluginFolder::at) {
        folders.insert(PluginFolder::new(&noted.name, noted.version)?);
    }
    Ok(Vec::from_iter(folders))
}

pub fn is_wrapped(folder: &PluginFolder) -> bool {
    folder.path.join(package::Manifest::FILE_NAME).exists()
}

/// Refuses a folder that a newer Trestle laid out. A manifest that is only damaged can be replaced.
pub fn check_format(folder: &PluginFolder) -> Result<()> {
    match StandIn::read(&folder.path) {
        Err(error @ loader::Error::StandIn { cause: ManifestError::Newer(_), .. }) => {
            Err(error.into())
        }
        _ => Ok(()),
    }
}

/// A copy of the manifest outside the plugin's folder, which Pulumi deletes whole when it installs
/// the plugin again.
fn note_path(folder: &PluginFolder) -> Result<PathBuf> {
    Ok(notes_folder()?.join(folder.path.file_name().unwrap_or_default()))
}

fn notes_folder() -> Result<PathBuf> {
    Ok(pulumi_home()?.join("trestle").join("stand-ins"))
}

fn remove_leftovers(folder: &Path, data_in_use: Option<&str>) -> Result<()> {
    for path in entries(folder)? {
        let Some(name) = path.file_name().and_then(|name| name.to_str()) else { continue };
        if name.starts_with(DATA_PREFIX) && Some(name) != data_in_use {
            fs_err::remove_dir_all(&path)?;
        } else if name.starts_with(UNFINISHED_PREFIX) && path.is_file() {
            fs_err::remove_file(&path)?;
        }
    }
    Ok(())
}
