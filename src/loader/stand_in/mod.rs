//! A plugin folder in which Trestle has taken the place of a static provider.

mod manifest;

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use self::manifest::{Manifest, ManifestError, Mode, Routes, TableSource};
use super::{Error, Loaded, executable_name, find_executable, load, local, original_path};
use crate::mapping::Mapping;
use crate::package::Source;
use crate::quirks::Table;
use crate::registry::{Event, text_file};

/// The original's answer to GetMapping.
pub const MAPPING_FILE: &str = "mapping.json";
/// The same, in the form that is read one type at a time.
pub const INDEX_FILE: &str = "mapping.index";
/// The original's answer to GetSchema, if there was one.
pub const SCHEMA_FILE: &str = "schema.json";
/// The user's table, if there was one.
pub const TABLE_FILE: &str = "table.toml";

/// Only the manifest has been read. The other files are opened when they are needed.
#[derive(Debug)]
pub struct StandIn {
    pub manifest: Manifest,
    folder: PathBuf,
}

impl StandIn {
    /// The stand-in in a plugin's folder, if there is one.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = folder.join(Manifest::FILE_NAME);
        let Some(text) = text_file::read_if_present(&path)? else { return Ok(None) };
        let manifest = Manifest::parse(&text).map_err(|cause| Error::StandIn { path, cause })?;
        Ok(Some(Self { manifest, folder: folder.to_owned() }))
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn version(&self) -> &semver::Version {
        &self.manifest.version
    }

    pub fn mode(&self) -> Mode {
        self.manifest.mode
    }

    /// The plugin whose place was taken. Without one, nothing can be forwarded.
    pub fn original(&self) -> Option<PathBuf> {
        let path = original_path(&self.folder.join(executable_name(self.name())));
        path.exists().then_some(path)
    }

    /// Why the resource type or function `token` is the original's, if it is.
    pub fn forwarding_reason(&self, token: &str) -> Option<&str> {
        let Manifest { resources, functions, .. } = &self.manifest;
        resources.forwarded.get(token).or(functions.forwarded.get(token)).map(String::as_str)
    }

    /// The error for a `token` that needs the original, when there is none.
    pub fn cannot_forward(&self, token: &str) -> String {
        let reason = self.forwarding_reason(token).map(|it| format!(" ({it})")).unwrap_or_default();
        format!(
            "{token} needs the original {} plugin{reason}, and that is not installed. {}",
            self.name(),
            self.reinstall()
        )
    }

    /// The Terraform provider, downloaded again if it has left the cache.
    pub fn provider(&self, events: &dyn Fn(Event)) -> Result<Loaded, Error> {
        load(self.manifest.provider.clone(), |package| find_executable(package, events))
    }

    pub fn mapping(&self) -> Result<Mapping, Error> {
        let index = std::fs::File::open(self.saved(INDEX_FILE));
        Mapping::open(index.map_err(self.damaged(INDEX_FILE))?).map_err(self.damaged(INDEX_FILE))
    }

    pub fn table(&self) -> Result<Table, Error> {
        let (name, version) = (self.name(), self.version().to_string());
        match self.manifest.table {
            TableSource::None => Ok(Table::unreviewed(name)),
            TableSource::File => {
                let text = std::fs::read_to_string(self.saved(TABLE_FILE));
                Table::parse(&text.map_err(self.damaged(TABLE_FILE))?)
                    .map_err(self.damaged(TABLE_FILE))
            }
            TableSource::BuiltIn => Table::built_in(name, &version)
                .map_err(|cause| Error::Invalid(cause.to_string()))?
                .ok_or_else(|| {
                    Error::Invalid(format!(
                        "this Trestle has no table for {name} {version}. {}",
                        self.repair()
                    ))
                }),
        }
    }

    pub fn saved_mapping(&self) -> Result<Vec<u8>, Error> {
        std::fs::read(self.saved(MAPPING_FILE)).map_err(self.damaged(MAPPING_FILE))
    }

    pub fn saved_schema(&self) -> Result<Option<String>, Error> {
        let path = self.saved(SCHEMA_FILE);
        let schema = path.exists().then(|| std::fs::read_to_string(path));
        schema.transpose().map_err(self.damaged(SCHEMA_FILE))
    }

    /// Fails if something that the install checked or saved has since changed or gone.
    pub fn check(&self) -> Result<(), Error> {
        self.mapping()?;
        self.table()?;
        std::fs::metadata(self.saved(MAPPING_FILE)).map_err(self.damaged(MAPPING_FILE))?;
        if self.mode() != Mode::Serve && self.original().is_none() {
            return Err(Error::Invalid(format!("the original has gone. {}", self.reinstall())));
        }
        if let Source::Local { path, fingerprint: Some(compared) } = &self.manifest.provider.source
            && local::fingerprint(&local::find(path.as_ref())?)? != *compared
        {
            return Err(Error::Invalid(format!(
                "{path} has changed since its schemas were compared. {}",
                self.repair()
            )));
        }
        Ok(())
    }

    fn saved(&self, file: &str) -> PathBuf {
        self.folder.join(&self.manifest.data).join(file)
    }

    fn damaged<E: Display>(&self, file: &str) -> impl FnOnce(E) -> Error {
        move |cause| {
            let path = self.saved(file);
            Error::Invalid(format!("cannot use {}: {cause}. {}", path.display(), self.repair()))
        }
    }

    fn repair(&self) -> String {
        format!("Run `{}`", self.manifest.install_command())
    }

    fn reinstall(&self) -> String {
        let (name, version) = (self.name(), self.version());
        format!(
            "Run `pulumi plugin install resource {name} {version} --reinstall`, and then `{}`",
            self.manifest.install_command()
        )
    }
}
