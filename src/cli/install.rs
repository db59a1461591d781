//! `trestle install`: put this binary where Pulumi looks for plugins.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::ArgGroup;
use semver::Version;

use super::plugin_folder::{PluginFolder, plugin_version, shadowing_plugin};
use super::{earlier_versions, files, stand_in};
use crate::loader::{GO_BRIDGE, TRESTLE};

const EXAMPLES: &str = "\
Examples:
  trestle install
  trestle install --as aws --verify
  trestle install --as aws 7.31.0
  trestle install --restore aws";

/// Install Trestle as a Pulumi plugin, or in the place of another
///
/// Copies this binary into Pulumi's plugin folder, $PULUMI_HOME/plugins. Run it again after an
/// upgrade of Trestle.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("static").args(["as", "restore"])))]
pub struct Args {
    /// Serve existing SDKs and stacks as this static provider, such as aws, keeping the original
    #[arg(id = "as", long, value_name = "NAME", value_parser = static_plugin, group = "action")]
    as_static: Option<String>,
    /// Undo --as
    #[arg(long, value_name = "NAME", value_parser = static_plugin, group = "action")]
    restore: Option<String>,
    /// The version for --as or --restore [default: every installed version]
    #[arg(value_parser = plugin_version, requires = "static")]
    version: Option<Version>,
    /// Serve existing SDKs and stacks as the `terraform-provider` plugin, keeping the original
    ///
    /// Without a version, every installed version of that plugin is replaced. A named version need
    /// not be installed.
    #[arg(long, value_name = "VERSION", value_parser = plugin_version, group = "action")]
    as_go_bridge: Option<Option<Version>>,
    /// Undo --as-go-bridge, for one version or for all
    #[arg(long, value_name = "VERSION", value_parser = plugin_version, group = "action")]
    restore_go_bridge: Option<Option<Version>>,
    /// Serve projects and stacks that pin this earlier version of Trestle
    #[arg(long, value_name = "VERSION", value_parser = plugin_version, exclusive = true)]
    as_version: Option<Version>,
    #[command(flatten)]
    options: stand_in::Options,
}

pub fn run(args: Args) -> Result<()> {
    let out = &mut io::stdout();
    if let Some(name) = args.as_static {
        stand_in::install(&name, args.version, &args.options, out)?;
        warn_if_shadowed(&name);
    } else if let Some(name) = args.restore {
        stand_in::restore(&name, args.version, out)?;
    } else if let Some(version) = args.as_go_bridge {
        replace_go_bridge(version, out)?;
        warn_if_shadowed(GO_BRIDGE);
    } else if let Some(version) = args.restore_go_bridge {
        restore_go_bridge(version, out)?;
    } else if let Some(version) = args.as_version {
        earlier_versions::serve(version, out)?;
        warn_if_shadowed(TRESTLE);
    } else {
        let folder = PluginFolder::new(TRESTLE, env!("CARGO_PKG_VERSION").parse()?)?;
        folder.install_self()?;
        writeln!(out, "Installed {}", folder.executable().display())?;
        let add = crate::loader::add_command();
        writeln!(out, "To add a provider to a project: {add} hashicorp/random")?;
        warn_if_shadowed(TRESTLE);
        earlier_versions::warn_of_missing()?;
    }
    Ok(())
}

fn warn_if_shadowed(name: &str) {
    if let Some(warning) = shadowing_plugin(name) {
        eprintln!("warning: {warning}");
    }
}

/// The name becomes part of a path.
fn static_plugin(name: &str) -> Result<String, &'static str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    match name {
        TRESTLE => Err("that is Trestle's own plugin, which plain `trestle install` installs"),
        GO_BRIDGE => Err("for the Go bridge, use --as-go-bridge or --restore-go-bridge"),
        _ if name.is_empty() || !name.chars().all(is_allowed) => Err(
            "write the name that `pulumi plugin ls` shows, such as aws, and any version after a space",
        ),
        _ => Ok(name.to_owned()),
    }
}

/// The steps are ordered so that the plugin is never missing, and a run that is cut short can be
/// repeated or undone.
fn replace_go_bridge(version: Option<Version>, out: &mut impl Write) -> Result<()> {
    let folders = PluginFolder::selected(GO_BRIDGE, version)?;
    ensure!(
        !folders.is_empty(),
        "no version of the {GO_BRIDGE} plugin is installed. Name the one that Pulumi.yaml pins, as \
         in `trestle install --as-go-bridge 1.1.4`"
    );
    for folder in folders {
        folder.back_up_original()?;
        let note = "To undo: trestle install --restore-go-bridge\n";
        files::write_text(&go_bridge_marker(&folder), note)?;
        folder.install_self()?;
        writeln!(out, "Trestle now serves as {folder}")?;
    }
    Ok(writeln!(out, "To go back: trestle install --restore-go-bridge")?)
}

fn restore_go_bridge(version: Option<Version>, out: &mut impl Write) -> Result<()> {
    let mut folders = PluginFolder::selected(GO_BRIDGE, version)?;
    folders.retain(|folder| go_bridge_marker(folder).exists());
    if folders.is_empty() {
        writeln!(out, "Nothing to restore: Trestle is not serving as {GO_BRIDGE}")?;
    }
    for folder in folders {
        let report = folder.put_original_back()?;
        files::remove_if_present(&go_bridge_marker(&folder))?;
        writeln!(out, "{report}")?;
    }
    Ok(())
}

/// The file whose presence means that Trestle was put in the Go bridge's place.
pub fn go_bridge_marker(folder: &PluginFolder) -> PathBuf {
    folder.path.join("served-by-trestle.txt")
}
