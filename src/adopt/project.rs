//! The Pulumi project that resources are adopted into.

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use yaml_rust2::{Yaml, YamlLoader};

use super::{stack::Plugin, yaml_file::YamlFile};
use crate::loader::{self, PackageEntry, scalar_text};

pub struct Project {
    pub name: String,
    pub runtime: String,
    /// Holds the project file and the lock file.
    pub folder: PathBuf,
    /// Where the engine runs the program and its providers.
    pub program_folder: PathBuf,
    /// The file that the YAML host reads, unless another language or a compiler makes the program.
    pub yaml_file: Option<PathBuf>,
    pub packages: Vec<Declared>,
}

/// An entry of the project file's `packages`.
pub struct Declared {
    pub name: String,
    /// The plugin and its arguments, if it is one that runs Terraform providers.
    pub served_by: Option<(Plugin, Vec<String>)>,
}

impl Project {
    pub fn current() -> Result<Self> {
        let loader::Project { folder, file } = loader::Project::current().context(
            "there is no Pulumi.yaml in this folder or above it. Run this in a Pulumi project, \
             which `pulumi new` makes",
        )?;
        let text = fs_err::read_to_string(&file)?;
        let documents = YamlLoader::load_from_str(text.trim_start_matches('\u{feff}'));
        let documents =
            documents.with_context(|| format!("{} is not valid YAML", file.display()))?;
        let project = documents.first().unwrap_or(&Yaml::Null);
        let runtime = &project["runtime"];
        let (Some(name), Some(language)) =
            (scalar_text(&project["name"]), runtime.as_str().or(runtime["name"].as_str()))
        else {
            bail!("{} needs a `name` and a `runtime`", file.display());
        };
        let main = folder.join(project["main"].as_str().unwrap_or_default());
        let program_folder = match main.parent() {
            Some(parent) if main.is_file() => parent.to_owned(),
            _ => main,
        };
        let is_yaml = language == "yaml" && runtime["options"]["compiler"].is_badvalue();
        let packages = project["packages"].as_hash().into_iter().flatten();
        Ok(Self {
            name,
            runtime: language.into(),
            yaml_file: is_yaml.then(|| yaml_file(&program_folder)),
            packages: packages.filter_map(|(name, it)| Declared::of(name, it)).collect(),
            folder,
            program_folder,
        })
    }
}

/// The YAML program in a file that need not exist.
pub fn read_yaml(path: &Path) -> Result<YamlFile> {
    let text = read_if_present(path)?.unwrap_or_default();
    YamlFile::parse(text).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_if_present(path: &Path) -> io::Result<Option<String>> {
    match fs_err::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

/// The first of the files that the host looks for, or where to make one.
fn yaml_file(folder: &Path) -> PathBuf {
    let files = ["Main.json", "Main.yaml", "Pulumi.yaml"].map(|name| folder.join(name));
    files.into_iter().find(|file| file.is_file()).unwrap_or_else(|| folder.join("Main.yaml"))
}

impl Declared {
    fn of(name: &Yaml, package: &Yaml) -> Option<Self> {
        let served_by = PackageEntry::of(package).map(|entry| {
            let version = entry.plugin_version.unwrap_or_else(|| env!("CARGO_PKG_VERSION").into());
            (Plugin::new(entry.plugin, version, entry.download_url), entry.arguments)
        });
        Some(Self { name: scalar_text(name)?, served_by })
    }
}
