//! Pulumi's plugin folders, and the engine's cache of their schemas.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{env, fmt};

use anyhow::{Context, Result};
use itertools::Itertools;
use semver::Version;

use super::files;
use crate::loader::{Installation, executable_name, original_path};
use crate::{platform, settings};

/// Every release of Trestle holds this text, so it must never change.
const SIGNATURE: &[u8] = b"Runs any unmodified Terraform provider under the Pulumi engine";

/// The folder of one version of one plugin. It need not exist.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PluginFolder {
    pub name: String,
    pub version: Version,
    pub path: PathBuf,
}

impl PluginFolder {
    pub fn new(name: &str, version: Version) -> Result<Self> {
        let path = pulumi_home()?.join("plugins").join(format!("resource-{name}-v{version}"));
        Ok(Self { name: name.to_owned(), version, path })
    }

    /// The folders of all resource plugins, by name, and then oldest first.
    pub fn every() -> Result<Vec<Self>> {
        let paths = entries(&pulumi_home()?.join("plugins"))?.into_iter();
        Ok(paths.filter(|path| path.is_dir()).filter_map(Self::at).sorted().collect())
    }

    /// The folder of one version of plugin `name`, or else those of all its installed versions.
    pub fn selected(name: &str, version: Option<Version>) -> Result<Vec<Self>> {
        match version {
            Some(version) => Ok(vec![Self::new(name, version)?]),
            None => Ok(Self::every()?.into_iter().filter(|it| it.name == name).collect()),
        }
    }

    /// The plugin that the last part of `path` names, if it names one.
    pub fn at(path: PathBuf) -> Option<Self> {
        // Both a name and a version may hold `-v`.
        let rest = path.file_name()?.to_str()?.strip_prefix("resource-")?;
        let (name, version) = rest.match_indices("-v").find_map(|(end, _)| {
            let name = &rest[..end];
            Some((name.to_owned(), Installation::version_of_folder(&path, name)?))
        })?;
        Some(Self { name, version, path })
    }

    pub fn executable(&self) -> PathBuf {
        self.path.join(executable_name(&self.name))
    }

    /// Where the original is kept while Trestle has its place.
    pub fn backup(&self) -> PathBuf {
        original_path(&self.executable())
    }

    /// Pulumi ignores a folder while this file says that its download has not finished.
    pub fn partial_marker(&self) -> PathBuf {
        self.path.with_added_extension("partial")
    }

    /// Waits for the lock that Pulumi holds while it installs this plugin. Drop the file to unlock.
    pub fn lock(&self) -> Result<fs_err::File> {
        fs_err::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let path = self.path.with_added_extension("lock");
        let file = platform::open_options(files::PLAIN).create(true).write(true).open(path)?;
        file.lock()?;
        Ok(file)
    }

    /// Whether the executable is any release of Trestle. Only the file itself can tell, since
    /// another program may have replaced it.
    pub fn runs_trestle(&self) -> io::Result<bool> {
        const CHUNK: u64 = 1 << 20;
        let file = match fs_err::File::open(self.executable()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            file => file?,
        };
        let mut window = Vec::new();
        while (&file).take(CHUNK).read_to_end(&mut window)? > 0 {
            if memchr::memmem::find(&window, SIGNATURE).is_some() {
                return Ok(true);
            }
            window.drain(..window.len().saturating_sub(SIGNATURE.len()));
        }
        Ok(false)
    }

    /// Whether Pulumi would run a plugin here that is not Trestle.
    fn runs_original(&self) -> io::Result<bool> {
        Ok(self.executable().exists() && !self.partial_marker().exists() && !self.runs_trestle()?)
    }

    /// The plugin that Pulumi installed, wherever it is now.
    pub fn original(&self) -> io::Result<Option<PathBuf>> {
        let path = if self.runs_original()? { self.executable() } else { self.backup() };
        Ok(path.exists().then_some(path))
    }

    /// Gives the executable a second name, unless it is Trestle. A rename would leave no plugin.
    pub fn back_up_original(&self) -> Result<()> {
        if !self.runs_original()? {
            return Ok(());
        }
        files::remove_if_present(&self.backup())?;
        // Not every file system has links.
        if fs_err::hard_link(self.executable(), self.backup()).is_err() {
            files::copy_executable(&self.executable(), &self.backup())?;
            // The only other copy is about to be replaced.
            fs_err::OpenOptions::new().append(true).open(self.backup())?.sync_all()?;
        }
        Ok(())
    }

    /// Makes the running binary this plugin.
    pub fn install_self(&self) -> Result<()> {
        files::copy_self(&self.executable())?;
        files::remove_if_present(&self.partial_marker())?;
        self.delete_cached_schemas()
    }

    /// Gives the folder back to its original, or removes it if it had none. Returns a message for
    /// the user.
    pub fn put_original_back(&self) -> Result<String> {
        let report = if self.runs_original()? {
            files::remove_if_present(&self.backup())?;
            format!("The original {self} was already back")
        } else if self.backup().exists() {
            platform::rename_over(&self.backup(), &self.executable())?;
            format!("Restored {self}")
        } else {
            // Pulumi takes any folder for an installed plugin, even an empty one.
            if self.path.exists() {
                fs_err::remove_dir_all(&self.path)?;
            }
            format!("Removed Trestle as {self}; Pulumi downloads that when it is needed")
        };
        files::remove_if_present(&self.partial_marker())?;
        self.delete_cached_schemas()?;
        Ok(report)
    }

    pub fn delete_cached_schemas(&self) -> Result<()> {
        delete_cached_schemas(&self.name, &self.version.to_string())
    }
}

impl fmt::Display for PluginFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

/// Deletes the schemas that the engine cached from a plugin. The engine validates them by the date
/// of the plugin's folder, which does not show that a file in it was replaced.
pub fn delete_cached_schemas(name: &str, version: &str) -> Result<()> {
    let Some(home) = settings::pulumi_home() else { return Ok(()) };
    let stem = format!("{name}-{version}");
    for path in entries(&home.join("schemas"))? {
        let rest = path.file_name().and_then(|name| name.to_str()?.strip_prefix(&stem));
        if rest.is_some_and(|rest| rest == ".json" || rest.starts_with('-')) {
            files::remove_if_present(&path)?;
        }
    }
    Ok(())
}

/// The warning about a plugin `name` on `PATH`, which Pulumi prefers to every installed version.
pub fn shadowing_plugin(name: &str) -> Option<String> {
    let is_true = |value: String| value == "1" || value.eq_ignore_ascii_case("true");
    if env::var("PULUMI_IGNORE_AMBIENT_PLUGINS").is_ok_and(is_true) {
        return None;
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).map(|folder| folder.join(executable_name(name)));
    let other = candidates.find(|it| it.is_absolute() && it.is_file())?;
    Some(format!(
        "Pulumi will run {} instead, because it is on PATH. Remove it, or set \
         PULUMI_IGNORE_AMBIENT_PLUGINS=true",
        other.display()
    ))
}

pub fn plugin_version(text: &str) -> Result<Version, &'static str> {
    text.trim_start_matches('v').parse().map_err(|_| "write a full version, such as 1.1.4")
}

pub fn pulumi_home() -> Result<PathBuf> {
    settings::pulumi_home().context("there is no home folder. Set PULUMI_HOME")
}

/// What is in `folder`, which need not exist.
pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs_err::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_name_gives_the_plugin_and_its_version() {
        for (folder, plugin) in [
            ("resource-aws-v7.31.0", Some("aws 7.31.0")),
            ("resource-key-vault-v1.0.0-very.early", Some("key-vault 1.0.0-very.early")),
            ("language-python-v3.0.0", None),
            ("resource-aws", None),
        ] {
            let found = PluginFolder::at(folder.into()).map(|it| it.to_string());
            assert_eq!(found.as_deref(), plugin);
        }
    }

    #[test]
    fn the_signature_is_found_across_the_end_of_a_chunk() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = PluginFolder::at(scratch.path().join("resource-x-v1.0.0")).unwrap();
        assert!(!folder.runs_trestle().unwrap());
        fs_err::create_dir(&folder.path).unwrap();
        for (text, is_trestle) in [(SIGNATURE, true), (&SIGNATURE[1..], false)] {
            fs_err::write(folder.executable(), [&vec![0; (1 << 20) - 9], text].concat()).unwrap();
            assert_eq!(folder.runs_trestle().unwrap(), is_trestle);
        }
    }
}
