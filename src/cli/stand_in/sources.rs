//! Gathers what a stand-in is made from: the table, the mapping and the Terraform provider.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use semver::Version;

use super::Options;
use crate::cli::plugin_folder::PluginFolder;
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

pub fn described(folder: &PluginFolder, options: &Options) -> Result<Described> {
    if let Some(path) = &options.mapping {
        let text = read_text(path)?;
        let mapping = mapping::payload(text.as_bytes())
            .with_context(|| format!("cannot use the mapping {}", path.display()))?;
        let schema = options.schema.as_deref().map(read_text).transpose()?;
        return Ok(Described { mapping: mapping.into_owned(), schema });
    }
    let Some(original) = folder.original()? else {
        bail!(
            "the original plugin is not installed. Run `pulumi plugin install resource {} {} \
             --reinstall`, or give its mapping with --mapping",
            folder.name,
            folder.version
        );
    };
    let server::Description { mapping, schema } = server::describe_original(&original)?;
    Ok(Described { mapping, schema: Some(schema) })
}

/// Refuses the mapping of another package or release.
pub fn check_identity(folder: &PluginFolder, mapping: &Mapping) -> Result<()> {
    let mut packages = mapping.entries().iter().filter_map(|entry| entry.token.split(':').next());
    ensure!(packages.any(|it| it == folder.name), "the mapping is of {}", mapping.name());
    if let Ok(version) = mapping.version().trim_start_matches('v').parse::<Version>() {
        ensure!(
            version.cmp_precedence(&folder.version).is_eq(),
            "the mapping is of release {version}"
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
        (Some(source), _) => source,
        (None, TableSource::BuiltIn | TableSource::File) => &chosen.table.upstream,
        (None, TableSource::None) => bail!(
            "no table names its Terraform provider. Name the one that it was built from, as in \
             `--provider hashicorp/{} --provider-version VERSION`",
            mapping.name()
        ),
    };
    let version = match options.provider_version.as_ref().map(Version::to_string) {
        given if given.is_some() || platform::is_path(source) => given,
        _ => Some(known_version.map(str::to_owned).with_context(|| {
            format!("name the version of {source} that it was built from, with --provider-version")
        })?),
    };
    let words = [format!("--name={}", folder.name), "--".into(), source.clone()];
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

fn read_text(path: &Path) -> Result<String> {
    text_file::read_if_present(path)?
        .with_context(|| format!("there is no file {}", path.display()))
}
