//! Where Pulumi gets Trestle on a machine that lacks it.

use super::TRESTLE;
use crate::settings;

/// The server that has this version of this plugin. A release knows only its own.
pub fn download_url(plugin: &str, version: &str) -> Option<String> {
    settings::download_url().filter(|_| plugin == TRESTLE && version == env!("CARGO_PKG_VERSION"))
}

/// The start of the command that adds a package. `pulumi install` finds Trestle only by the URL in
/// the project file, and only `--server` puts it there.
pub fn add_command() -> String {
    let version = env!("CARGO_PKG_VERSION");
    match download_url(TRESTLE, version) {
        Some(url) => format!("pulumi package add {TRESTLE}@{version} --server {url}"),
        None => format!("pulumi package add {TRESTLE}"),
    }
}
