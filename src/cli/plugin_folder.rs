//! Pulumi's plugin folders, and the engine's cache of their schemas.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use semver::Version;

use super::files;
use crate::loader::{Installation, executable_name};
use crate::settings;

/// The folder of one version of one plugin. It need not exist.
pub struct PluginFolder {
    name: &'static str,
    pub version: Version,
    pub path: PathBuf,
}

impl PluginFolder {
    pub fn new(name: &'static str, version: Version) -> Result<Self> {
        let path = plugins_root()?.join(format!("resource-{name}-v{version}"));
        Ok(Self { name, version, path })
    }

    /// The installed versions of plugin `name`, oldest first.
    pub fn all(name: &'static str) -> Result<Vec<Self>> {
        let mut folders: Vec<_> = entries(&plugins_root()?)?
            .into_iter()
            .filter(|path| path.is_dir())
            .filter_map(|path| {
                Some(Self { name, version: Installation::version_of_folder(&path, name)?, path })
            })
            .collect();
        folders.sort_by(|a, b| a.version.cmp(&b.version));
        Ok(folders)
    }

    pub fn executable(&self) -> PathBuf {
        self.path.join(executable_name(self.name))
    }

    /// Pulumi ignores a folder while this file says that its download has not finished.
    pub fn partial_marker(&self) -> PathBuf {
        self.path.with_added_extension("partial")
    }

    /// Makes the running binary this plugin.
    pub fn install_self(&self) -> Result<()> {
        files::copy_self(&self.executable())?;
        files::remove_if_present(&self.partial_marker())?;
        delete_cached_schemas(self.name, &self.version.to_string())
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

fn plugins_root() -> Result<PathBuf> {
    let home = settings::pulumi_home().context("there is no home folder. Set PULUMI_HOME")?;
    Ok(home.join("plugins"))
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs_err::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.path())).collect(),
    }
}
