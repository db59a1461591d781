//! Serving projects that pin an earlier release. SDKs and stacks name Trestle's version, and Pulumi
//! runs exactly that one. Every release reads what earlier ones stored, so it can take their place.

use std::io::Write;

use anyhow::{Result, ensure};
use semver::Version;

use super::plugin_folder::PluginFolder;
use crate::loader::{Project, TRESTLE};

const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");

/// Installs this binary as `version` of Trestle.
pub fn serve(version: Version, out: &mut impl Write) -> Result<()> {
    ensure!(
        version <= OWN_VERSION.parse()?,
        "this is Trestle {OWN_VERSION}, which cannot serve as the later {version}. Upgrade Trestle"
    );
    let folder = PluginFolder::new(TRESTLE, version)?;
    folder.install_self()?;
    Ok(writeln!(out, "Trestle {OWN_VERSION} now serves projects that pin {}", folder.version)?)
}

/// Names each earlier version that the current project pins and that is not installed.
pub fn warn_of_missing() -> Result<()> {
    let Some(project) = Project::current() else { return Ok(()) };
    let own = OWN_VERSION.parse()?;
    for version in project.pinned_versions().into_iter().filter(|version| *version < own) {
        let folder = PluginFolder::new(TRESTLE, version.clone())?;
        if !folder.executable().exists() {
            eprintln!(
                "warning: {} pins Trestle {version}, which is not installed. To serve it with \
                 this binary: trestle install --as-version {version}",
                project.file.display()
            );
        }
    }
    Ok(())
}
