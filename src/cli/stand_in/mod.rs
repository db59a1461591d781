//! `trestle install --as` and `--restore`: take the place of a static provider, and give it back.

mod comparison;
mod placement;
mod report;
mod sources;
mod survey;

use std::io::{Cursor, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use semver::Version;

pub use self::placement::{last_manifest, present_and_past_folders, was_placed};
pub use self::report::{describe, provider_label};
use self::sources::Described;
use self::survey::Survey;
use super::plugin_folder::{PluginFolder, plugin_version};
use crate::loader::stand_in::{
    INDEX_FILE, MAPPING_FILE, Manifest, SCHEMA_FILE, TABLE_FILE, TableSource,
};
use crate::loader::{Mode, StandIn};
use crate::mapping::{self, Mapping};
use crate::platform;

#[derive(clap::Args)]
#[group(
    id = "stand_in_options",
    requires = "as",
    conflicts_with_all = ["restore", "as_go_bridge", "restore_go_bridge"]
)]
#[command(next_help_heading = "Options for --as")]
pub struct Options {
    /// Let the original serve everything, and report where Trestle would answer differently
    #[arg(long)]
    verify: bool,
    /// The Terraform provider: an address such as hashicorp/aws, or a path [default: the table's]
    #[arg(long, value_name = "SOURCE")]
    provider: Option<String>,
    /// The version of that provider [default: the table's]
    #[arg(long, value_name = "VERSION", value_parser = plugin_version)]
    provider_version: Option<Version>,
    /// Use this table of what the original does in code, in place of the built-in one
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Serve a release that has no table, with the original checking all inputs
    #[arg(long, conflicts_with = "table")]
    without_table: bool,
    /// Take the mapping from this file, so that the original need not be installed
    #[arg(long, value_name = "FILE", requires = "version")]
    mapping: Option<PathBuf>,
    /// The package schema that goes with --mapping [default: one made from the mapping]
    #[arg(long, value_name = "FILE", requires = "mapping")]
    schema: Option<PathBuf>,
}

impl Options {
    /// The options as they would be typed in any folder.
    fn words(&self) -> Result<Vec<String>> {
        let absolute = |it: &Path| path::absolute(it).map(|it| it.display().to_string());
        let file = |it: &Option<PathBuf>| it.as_deref().map(absolute).transpose();
        let provider = match &self.provider {
            Some(source) if platform::is_path(source) => Some(absolute(source.as_ref())?),
            address => address.clone(),
        };
        let switches = [("--verify", self.verify), ("--without-table", self.without_table)];
        let switches = switches.into_iter().filter(|(_, is_on)| *is_on).map(|(it, _)| it.into());
        let values = [
            ("--provider", provider),
            ("--provider-version", self.provider_version.as_ref().map(Version::to_string)),
            ("--table", file(&self.table)?),
            ("--mapping", file(&self.mapping)?),
            ("--schema", file(&self.schema)?),
        ];
        let values = values.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?]));
        Ok(switches.chain(values.flatten()).collect())
    }
}

/// Stands in for one version of plugin `name`, or for all that are installed.
pub fn install(
    name: &str,
    version: Option<Version>,
    options: &Options,
    out: &mut impl Write,
) -> Result<()> {
    let is_named = version.is_some();
    let mut folders = PluginFolder::selected(name, version)?;
    folders.retain(|it| is_named || !(it.partial_marker().exists() || placement::is_wrapped(it)));
    ensure!(
        !folders.is_empty(),
        "no version of the {name} plugin is installed. Run `pulumi install` in a project that uses it"
    );
    let mut has_installed = false;
    let outcome = for_each(&folders, "stand in for", |folder| {
        let stand_in = install_into(folder, options)?;
        has_installed = true;
        Ok(describe(&stand_in, out)?)
    });
    if has_installed {
        writeln!(out, "To go back: trestle install --restore {name}")?;
    }
    outcome
}

/// Undoes [`install`].
pub fn restore(name: &str, version: Option<Version>, out: &mut impl Write) -> Result<()> {
    let mut placed = Vec::new();
    for folder in present_and_past_folders()? {
        let is_named =
            folder.name == name && version.as_ref().is_none_or(|it| *it == folder.version);
        if is_named && was_placed(&folder)? {
            placed.push(folder);
        }
    }
    if placed.is_empty() {
        let version = version.map(|version| format!(" {version}")).unwrap_or_default();
        writeln!(out, "Nothing to restore: Trestle is not serving as {name}{version}")?;
    }
    for_each(&placed, "restore", |folder| Ok(writeln!(out, "{}", placement::remove(folder)?)?))
}

/// Does `work` on each folder under its lock. A failure does not hold up the other versions.
fn for_each(
    folders: &[PluginFolder],
    verb: &str,
    mut work: impl FnMut(&PluginFolder) -> Result<()>,
) -> Result<()> {
    let mut attempt = |folder: &PluginFolder| {
        let _lock = folder.lock()?;
        placement::check_format(folder)?;
        work(folder)
    };
    let mut errors = Vec::from_iter(folders.iter().filter_map(|folder| {
        let error = attempt(folder).err()?;
        Some(error.context(format!("cannot {verb} {folder}")))
    }));
    let last = errors.pop();
    errors.iter().for_each(super::complain);
    last.map_or(Ok(()), Err)
}

/// Nothing in the folder changes until every check has passed.
fn install_into(folder: &PluginFolder, options: &Options) -> Result<StandIn> {
    ensure!(!placement::is_wrapped(folder), "`trestle wrap` made it, so Trestle serves it already");
    let chosen = sources::table(folder, options)?;
    let switched = match chosen.source {
        TableSource::None => Mode::OriginalChecks,
        TableSource::BuiltIn | TableSource::File => Mode::Serve,
    };
    let mode = if options.verify { Mode::Verify } else { switched };
    let original = folder.original()?;
    ensure!(
        mode == Mode::Serve || original.is_some(),
        "--verify and --without-table need the original plugin, which is not installed. {}",
        sources::how_to_get_original(folder)
    );
    let Described { mapping: payload, schema } =
        sources::described(folder, original.as_deref(), options)?;
    let index = mapping::index(&payload)?;
    let mapping = Mapping::open(Cursor::new(index.clone()))?;
    sources::check_identity(folder, &mapping)?;
    let declared = schema.as_deref().map(|it| sources::declarations(folder, it)).transpose()?;
    let (provider, executable) = sources::provider(folder, options, &chosen, &mapping)?;

    let label = provider_label(&provider);
    let upstream = super::catalog::of(&label, &executable)?;
    // A shadow compares the types that Trestle would serve after the switch.
    let survey =
        Survey { mapping: &mapping, table: &chosen.table, upstream: &*upstream, mode: switched };
    let [resources, functions] = survey.routes(declared.unwrap_or_default())?;
    let settings = survey.settings()?;
    if let Some((token, reason)) = resources.forwarded.iter().chain(&functions.forwarded).next() {
        ensure!(
            resources.served + functions.served > 0,
            "Trestle could serve none of its types with {label}. For {token}, {reason}"
        );
    }
    ensure!(
        settings.serious.is_empty() || mode == Mode::Verify,
        "its settings, which every type depends on, are not those of {label}: {}. Check that this \
         is the provider and version that it was built from",
        settings.serious.join(", ")
    );

    let mut saved = vec![(MAPPING_FILE, &*payload), (INDEX_FILE, &*index)];
    saved.extend(schema.as_ref().map(|text| (SCHEMA_FILE, text.as_bytes())));
    saved.extend(chosen.text.as_ref().map(|text| (TABLE_FILE, text.as_bytes())));
    let manifest = Manifest {
        format: Manifest::FORMAT,
        written_by: env!("CARGO_PKG_VERSION").parse()?,
        name: folder.name.clone(),
        version: folder.version.clone(),
        provider,
        options: options.words()?,
        mode,
        table: chosen.source,
        data: placement::data_folder_name(&saved),
        resources,
        functions,
        setting_differences: [settings.serious, settings.harmless].concat(),
    };
    placement::place(folder, &manifest, &saved)?;
    StandIn::read(&folder.path)?.context("its manifest has gone")
}
