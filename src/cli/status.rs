//! `trestle status`: which of Pulumi's plugins Trestle serves.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use semver::Version;

use super::install::go_bridge_marker;
use super::plugin_folder::{PluginFolder, shadowing_plugin};
use super::stand_in::{self, provider_label};
use crate::loader::stand_in::ManifestError;
use crate::loader::{self, GO_BRIDGE, Mode, StandIn, TRESTLE};

/// Show which plugins Trestle serves, what it forwards, and why
///
/// Also shows where an original plugin has come back, after an upgrade of its SDK or a reinstall.
#[derive(clap::Args)]
pub struct Args {
    /// Show only this plugin, such as aws
    name: Option<String>,
    /// Exit with status 1 if there is a warning
    #[arg(long)]
    check: bool,
}

/// What Pulumi runs from one plugin folder.
enum Occupant {
    Trestle,
    Wrapped {
        provider: String,
    },
    InPlaceOfGoBridge,
    StandIn(Box<StandIn>),
    /// Trestle was put here, and the original runs all the same.
    Displaced,
    /// Trestle was put here, and the folder has gone.
    Removed,
    Unreadable(loader::Error),
    Other,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut folders = stand_in::present_and_past_folders()?;
    folders.retain(|folder| args.name.as_ref().is_none_or(|name| *name == folder.name));
    let mut report = Report { out: io::stdout(), has_plugins: false, has_warnings: false };
    for versions in folders.chunk_by(|a, b| a.name == b.name) {
        report.plugin(versions)?;
    }
    if !report.has_plugins {
        let what = args.name.map_or("no plugin".into(), |name| format!("no version of {name}"));
        report.warn(&format!("Trestle serves {what}. See `trestle install --help`"))?;
    }
    Ok(if args.check && report.has_warnings { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

struct Report {
    out: io::Stdout,
    has_plugins: bool,
    has_warnings: bool,
}

impl Report {
    /// Describes the versions of one plugin, oldest first, if Trestle was put into any.
    fn plugin(&mut self, versions: &[PluginFolder]) -> Result<()> {
        let occupants: Vec<_> = versions.iter().map(occupant).collect::<Result<_>>()?;
        if occupants.iter().all(|it| matches!(it, Occupant::Other)) {
            return Ok(());
        }
        self.has_plugins = true;
        let mut replaced_earlier = None;
        for (folder, occupant) in versions.iter().zip(occupants) {
            match (&occupant, replaced_earlier) {
                (Occupant::Other, Some(earlier)) => self.upgrade(earlier, folder)?,
                _ => self.version(folder, &occupant)?,
            }
            // A wrapped plugin may share its name with a static provider, and replaces none.
            if !matches!(occupant, Occupant::Other | Occupant::Wrapped { .. }) {
                replaced_earlier = Some(folder);
            }
        }
        if let Some(warning) = versions.first().and_then(|it| shadowing_plugin(&it.name)) {
            self.warn(&warning)?;
        }
        Ok(())
    }

    fn version(&mut self, folder: &PluginFolder, occupant: &Occupant) -> Result<()> {
        let last_install = stand_in::last_manifest(folder)?.map(|it| it.install_command());
        let install = last_install.unwrap_or_else(|| plain_install(folder));
        match occupant {
            Occupant::Trestle => writeln!(self.out, "{folder}: Trestle's own plugin")?,
            Occupant::Wrapped { provider } => {
                writeln!(self.out, "{folder}: Trestle serves all of {provider}, wrapped")?;
            }
            Occupant::InPlaceOfGoBridge => {
                writeln!(self.out, "{folder}: Trestle serves it, in the place of the Go bridge")?;
            }
            Occupant::StandIn(stand_in) => {
                stand_in::describe(stand_in, &mut self.out)?;
                let installer = &stand_in.manifest.written_by;
                if *installer < env!("CARGO_PKG_VERSION").parse::<Version>()? {
                    let update = stand_in.manifest.install_command();
                    writeln!(self.out, "  It runs Trestle {installer}. To update it: {update}")?;
                }
                if let Err(error) = stand_in.check() {
                    self.warn(&format!("{folder}: {error}"))?;
                }
            }
            Occupant::Displaced => self.warn(&format!(
                "Trestle no longer serves {folder}: the original was installed over it, or its \
                 install did not finish. Run `{install}`"
            ))?,
            Occupant::Removed => self.warn(&format!(
                "Trestle no longer serves {folder}: the plugin was removed, so Pulumi will download \
                 the original. Run `{install}`, or `trestle install --restore {folder}` to forget it"
            ))?,
            Occupant::Unreadable(loader::Error::StandIn {
                path,
                cause: ManifestError::Damaged(cause),
            }) => self.warn(&format!("{} is damaged ({cause}). Run `{install}`", path.display()))?,
            Occupant::Unreadable(error) => self.warn(&format!("{folder}: {error}"))?,
            Occupant::Other => writeln!(self.out, "{folder}: the original serves it")?,
        }
        Ok(())
    }

    /// Of the options of the `earlier` install, only `--verify` holds for another release.
    fn upgrade(&mut self, earlier: &PluginFolder, folder: &PluginFolder) -> Result<()> {
        let is_shadow = stand_in::last_manifest(earlier)?.is_some_and(|it| it.mode == Mode::Verify);
        Ok(self.warn(&format!(
            "the original serves {folder}, which is newer than {}: an upgrade of the SDK brings the \
             original back. Run `{}{}`",
            earlier.version,
            plain_install(folder),
            if is_shadow { " --verify" } else { "" }
        ))?)
    }

    fn warn(&mut self, warning: &str) -> io::Result<()> {
        self.has_warnings = true;
        writeln!(self.out, "warning: {warning}")
    }
}

fn plain_install(folder: &PluginFolder) -> String {
    match &*folder.name {
        GO_BRIDGE => format!("trestle install --as-go-bridge {}", folder.version),
        _ => format!("trestle install --as {folder}"),
    }
}

fn occupant(folder: &PluginFolder) -> Result<Occupant> {
    let if_running = |occupant| {
        let is_running = !folder.partial_marker().exists() && folder.runs_trestle()?;
        Ok(if is_running { occupant } else { Occupant::Displaced })
    };
    match (&*folder.name, StandIn::read(&folder.path), loader::read_manifest(&folder.path)) {
        _ if !folder.path.exists() => Ok(Occupant::Removed),
        (TRESTLE, ..) => Ok(Occupant::Trestle),
        (GO_BRIDGE, ..) if go_bridge_marker(folder).exists() => {
            if_running(Occupant::InPlaceOfGoBridge)
        }
        (_, Err(error), _) | (_, _, Err(error)) => Ok(Occupant::Unreadable(error)),
        (_, Ok(Some(stand_in)), _) => if_running(Occupant::StandIn(stand_in.into())),
        (_, _, Ok(Some(wrapped))) => {
            Ok(Occupant::Wrapped { provider: provider_label(&wrapped.package) })
        }
        _ if stand_in::was_placed(folder)? => Ok(Occupant::Displaced),
        _ => Ok(Occupant::Other),
    }
}
