//! Gathers what a stand-in is made from: the table, the mapping and the Terraform provider.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use semver::Version;
use serde::Deserialize;

use super::Options;
use crate::cli::plugin_folder::{PluginFolder, plugin_version};
use crate::cli::providers::Progress;
use crate::loader::stand_in::TableSource;
use crate::mapping::{self, Mapping};
use crate::package::{Arguments, Package, Source, UNKNOWN_VERSION};
use crate::quirks::Table;
use crate::registry::{self, text_file};
use crate::{loader, platform, server};

pub struct ChosenTable {
    pub table: Table,
    pub source: TableSource,
    /// The text of the user's file.
    pub text: Option<String>,
}

/// What the original says about itself.
pub struct Described {
    pub mapping: Vec<u8>,
    pub schema: Option<String>,
}

/// The parts of a package schema that say what the package has.
#[derive(Default, Deserialize)]
pub struct PackageSchema {
    name: String,
    version: Option<String>,
    #[serde(default)]
    pub resources: BTreeMap<String, Declaration>,
    #[serde(default)]
    pub functions: BTreeMap<String, Declaration>,
}

#[derive(Deserialize)]
pub struct Declaration {
    #[serde(default, rename = "isOverlay")]
    pub is_overlay: bool,
}

pub fn table(folder: &PluginFolder, options: &Options) -> Result<ChosenTable> {
    let (name, version) = (&folder.name, folder.version.to_string());
    if let Some(path) = &options.table {
        let (text, file) = (read_text(path)?, path.display());
        let table = Table::parse(&text).with_context(|| format!("cannot use the table {file}"))?;
        ensure!(table.package == *name, "{file} is a table for {}, not {name}", table.package);
        ensure!(
            table.upstream_version(&version).is_some(),
            "{file} does not list {version} under [releases]. Add it once you have reviewed it"
        );
        return Ok(ChosenTable { table, source: TableSource::File, text: Some(text) });
    }
    if let Some(table) = Table::built_in(name, &version)? {
        return Ok(ChosenTable { table, source: TableSource::BuiltIn, text: None });
    }
    let reviewed = match &*Table::reviewed_releases(name) {
        [] => String::new(),
        releases => format!(" (it has one for {})", releases.join(", ")),
    };
    ensure!(
        options.without_table || options.verify,
        "Trestle has no reviewed table for this release{reviewed}, so it cannot know what the \
         original does in code. Compare the two with --verify, give a table with --table, or \
         accept the risk with --without-table"
    );
    Ok(ChosenTable { table: Table::unreviewed(name), source: TableSource::None, text: None })
}

pub fn described(
    folder: &PluginFolder,
    original: Option<&Path>,
    options: &Options,
) -> Result<Described> {
    if let Some(path) = &options.mapping {
        let text = read_text(path)?;
        let mapping = mapping::payload(text.as_bytes())
            .with_context(|| format!("cannot use the mapping {}", path.display()))?;
        let schema = options.schema.as_deref().map(read_text).transpose()?;
        return Ok(Described { mapping: mapping.into_owned(), schema });
    }
    let Some(original) = original else {
        let remedy = how_to_get_original(folder);
        bail!("the original plugin is not installed. {remedy}, or give its mapping with --mapping");
    };
    let server::Description { mapping, schema } = server::describe_original(original)?;
    Ok(Described { mapping, schema: Some(schema) })
}

pub fn how_to_get_original(folder: &PluginFolder) -> String {
    format!("Run `pulumi plugin install resource {folder} --reinstall`")
}

/// Refuses the mapping of another package or release.
pub fn check_identity(folder: &PluginFolder, mapping: &Mapping) -> Result<()> {
    let packages = mapping.entries().iter().filter_map(|entry| entry.token.split(':').next());
    let package = packages.max_by_key(|it| *it == folder.name).unwrap_or_default();
    check_release(folder, "mapping", package, mapping.version())
}

/// Reads a package schema, and refuses that of another package or release.
pub fn declarations(folder: &PluginFolder, schema: &str) -> Result<PackageSchema> {
    let schema: PackageSchema =
        serde_json::from_str(schema).context("the package schema cannot be read")?;
    let version = schema.version.as_deref().unwrap_or_default();
    check_release(folder, "package schema", &schema.name, version)?;
    Ok(schema)
}

/// `version` counts only if it is one: many packages leave it out.
fn check_release(folder: &PluginFolder, what: &str, package: &str, version: &str) -> Result<()> {
    ensure!(package == folder.name, "the {what} is of the package {package}");
    if let Ok(version) = plugin_version(version) {
        ensure!(
            version.cmp_precedence(&folder.version).is_eq(),
            "the {what} is of release {version}"
        );
    }
    Ok(())
}

/// The Terraform provider as a package of the plugin's name, and its binary.
pub fn provider(
    folder: &PluginFolder,
    options: &Options,
    chosen: &ChosenTable,
    mapping: &Mapping,
) -> Result<(Package, PathBuf)> {
    let reviewed_version = chosen.table.upstream_version(&folder.version.to_string());
    let known_version = reviewed_version.or(mapping.upstream_version());
    let source = match (&options.provider, chosen.source) {
        (Some(source), _) => source.clone(),
        (None, TableSource::BuiltIn | TableSource::File) => chosen.table.upstream.clone(),
        (None, TableSource::None) => upstream_of_other_releases(&folder.name)?.with_context(|| {
            format!(
                "no table names its Terraform provider. Name the one that it was built from, as in \
                 `--provider hashicorp/{} --provider-version VERSION`",
                mapping.name()
            )
        })?,
    };
    let version = match options.provider_version.as_ref().map(Version::to_string) {
        given if given.is_some() || platform::is_path(&source) => given,
        _ => Some(known_version.map(str::to_owned).with_context(|| {
            format!("name the version of {source} that it was built from, with --provider-version")
        })?),
    };
    let words = [format!("--name={}", folder.name), "--".into(), source];
    let arguments = Arguments::parse(&Vec::from_iter(words.into_iter().chain(version)))?;
    let progress = Progress::default();
    let (mut package, executable) = loader::pin(&arguments, |wanted| {
        Ok(registry::prefetch(&wanted.address, &wanted.constraint, &|event| progress.show(event))?)
    })?;
    if let Source::Local { path, .. } = &mut package.source {
        // The path as typed is relative to this folder, and the plugin runs in others.
        *path = executable.to_str().context("the provider's path is not UTF-8")?.to_owned();
    }
    if let Some(reviewed) = reviewed_version
        && ![reviewed, UNKNOWN_VERSION].contains(&&*package.version)
    {
        eprintln!(
            "warning: {} {} was built from version {reviewed} of its Terraform provider, and \
             {} may plan differently",
            folder.name, folder.version, package.version
        );
    }
    Ok((package, executable))
}

fn upstream_of_other_releases(package: &str) -> Result<Option<String>> {
    let Some(newest) = Table::reviewed_releases(package).pop() else { return Ok(None) };
    Ok(Table::built_in(package, &newest)?.map(|table| table.upstream))
}

fn read_text(path: &Path) -> Result<String> {
    text_file::read_if_present(path)?
        .with_context(|| format!("there is no file {}", path.display()))
}
