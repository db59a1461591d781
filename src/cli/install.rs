//! `trestle install`: put this binary where Pulumi looks for plugins.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use semver::Version;

use super::files;
use super::plugin_folder::{PluginFolder, delete_cached_schemas};
use crate::loader::{GO_BRIDGE, TRESTLE, executable_name};

/// Install Trestle as a Pulumi plugin, or in the place of Pulumi's Go bridge
///
/// Copies this binary into Pulumi's plugin folder, $PULUMI_HOME/plugins. Run it again after an
/// upgrade of Trestle.
#[derive(clap::Args)]
pub struct Args {
    /// Serve existing SDKs and stacks as the `terraform-provider` plugin, keeping the original
    ///
    /// Without a version, every installed version of that plugin is replaced. A named version need
    /// not be installed.
    #[arg(long, value_name = "VERSION", value_parser = plugin_version)]
    as_go_bridge: Option<Option<Version>>,
    /// Undo --as-go-bridge, for one version or for all
    #[arg(long, value_name = "VERSION", value_parser = plugin_version)]
    #[arg(conflicts_with = "as_go_bridge")]
    restore_go_bridge: Option<Option<Version>>,
    /// Serve projects and stacks that pin this earlier version of Trestle
    #[arg(long, value_name = "VERSION", value_parser = plugin_version, exclusive = true)]
    as_version: Option<Version>,
}

pub fn run(args: Args) -> Result<()> {
    let out = &mut io::stdout();
    if let Some(version) = args.as_go_bridge {
        let folders = go_bridge_folders(version)?;
        ensure!(
            !folders.is_empty(),
            "no version of the {GO_BRIDGE} plugin is installed. Name the one that Pulumi.yaml \
             pins, as in `trestle install --as-go-bridge 1.1.4`"
        );
        for folder in folders {
            stand_in(&folder)?;
            writeln!(out, "Trestle now serves as {GO_BRIDGE} {}", folder.version)?;
        }
        writeln!(out, "To go back: trestle install --restore-go-bridge")?;
        warn_if_shadowed(GO_BRIDGE);
    } else if let Some(version) = args.restore_go_bridge {
        let mut folders = go_bridge_folders(version)?;
        folders.retain(|folder| stand_in_marker(folder).exists());
        if folders.is_empty() {
            writeln!(out, "Nothing to restore: Trestle is not serving as {GO_BRIDGE}")?;
        }
        for folder in folders {
            writeln!(out, "{}", restore(&folder)?)?;
        }
    } else if let Some(version) = args.as_version {
        super::earlier_versions::serve(version, out)?;
        warn_if_shadowed(TRESTLE);
    } else {
        let folder = PluginFolder::new(TRESTLE, env!("CARGO_PKG_VERSION").parse()?)?;
        folder.install_self()?;
        writeln!(out, "Installed {}", folder.executable().display())?;
        writeln!(
            out,
            "To add a provider to a project: pulumi package add trestle hashicorp/random"
        )?;
        warn_if_shadowed(TRESTLE);
        super::earlier_versions::warn_of_missing()?;
    }
    Ok(())
}

/// Pulumi prefers a plugin on `PATH` to the one that was just installed.
fn warn_if_shadowed(name: &str) {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut candidates = env::split_paths(&path).map(|folder| folder.join(executable_name(name)));
    if let Some(other) = candidates.find(|it| it.is_absolute() && it.is_file()) {
        eprintln!(
            "warning: Pulumi will run {} instead, because it is on PATH. Remove it, or set \
             PULUMI_IGNORE_AMBIENT_PLUGINS=true",
            other.display()
        );
    }
}

fn plugin_version(text: &str) -> Result<Version, &'static str> {
    text.trim_start_matches('v').parse().map_err(|_| "write a full version, such as 1.1.4")
}

fn go_bridge_folders(version: Option<Version>) -> Result<Vec<PluginFolder>> {
    match version {
        Some(version) => Ok(vec![PluginFolder::new(GO_BRIDGE, version)?]),
        None => PluginFolder::all(GO_BRIDGE),
    }
}

/// Backs up the Go bridge and installs Trestle in its place.
///
/// The steps are ordered so that the plugin is never missing, and a run that is cut short can be
/// repeated or undone.
fn stand_in(folder: &PluginFolder) -> Result<()> {
    let is_original = !stand_in_marker(folder).exists() && !folder.partial_marker().exists();
    if is_original && folder.executable().exists() {
        files::copy_executable(&folder.executable(), &backup_path(folder))?;
    }
    files::write_text(&stand_in_marker(folder), "To undo: trestle install --restore-go-bridge\n")?;
    folder.install_self()
}

/// Undoes [`stand_in`], and returns a message for the user.
fn restore(folder: &PluginFolder) -> Result<String> {
    let version = folder.version.to_string();
    let report = if backup_path(folder).exists() {
        files::copy_executable(&backup_path(folder), &folder.executable())?;
        fs_err::remove_file(stand_in_marker(folder))?;
        fs_err::remove_file(backup_path(folder))?;
        format!("Restored {GO_BRIDGE} {version}")
    } else {
        // Pulumi takes any folder for an installed plugin, even an empty one.
        fs_err::remove_dir_all(&folder.path)?;
        format!("Removed Trestle as {GO_BRIDGE} {version}; Pulumi downloads that when it is needed")
    };
    delete_cached_schemas(GO_BRIDGE, &version)?;
    Ok(report)
}

/// The file whose presence means that the folder's executable is Trestle.
fn stand_in_marker(folder: &PluginFolder) -> PathBuf {
    folder.path.join("served-by-trestle.txt")
}

fn backup_path(folder: &PluginFolder) -> PathBuf {
    folder.executable().with_added_extension("original")
}
