//! Trestle's own environment variables. docs/settings.md describes them.

use std::{env, path::PathBuf};

use crate::platform;

/// Where schemas are cached.
pub const CACHE_DIR: &str = "TRESTLE_CACHE_DIR";
/// The server of Trestle's release archives, which packages then name.
pub const DOWNLOAD_URL: &str = "TRESTLE_DOWNLOAD_URL";
/// Asks each provider for its schemas, and caches none.
pub const NO_SCHEMA_CACHE: &str = "TRESTLE_NO_SCHEMA_CACHE";
/// A file to which each plugin process appends its conversation with the provider.
pub const RECORD: &str = "TRESTLE_RECORD";
/// Checks plans only as strictly as OpenTofu does.
pub const LOOSE_PLAN_CHECKS: &str = "TRESTLE_LOOSE_PLAN_CHECKS";
/// Switches every provider workaround off.
pub const NO_QUIRKS: &str = "TRESTLE_NO_QUIRKS";
/// Whether function results carry secret marks.
pub const SECRET_RESULTS: &str = "TRESTLE_SECRET_RESULTS";

/// The settings of a plugin process. They are read once, when it starts.
#[derive(Clone, Default)]
pub struct Settings {
    pub loose_plan_checks: bool,
    pub no_quirks: bool,
    /// Unset means on, except under the Go bridge's name.
    pub secret_results: Option<bool>,
    pub record: Option<PathBuf>,
    /// Where schemas are cached, unless the cache is off.
    pub schema_cache: Option<PathBuf>,
    /// Every variable, for the workarounds that must know what the provider reads.
    pub environment: Vec<(String, String)>,
}

impl Settings {
    pub fn from_environment() -> Self {
        let environment = env::vars_os().filter_map(|(name, value)| {
            Some((platform::variable_name(name.to_str()?).into_owned(), value.into_string().ok()?))
        });
        Self {
            loose_plan_checks: switch(LOOSE_PLAN_CHECKS) == Some(true),
            no_quirks: switch(NO_QUIRKS) == Some(true),
            secret_results: switch(SECRET_RESULTS),
            record: path(RECORD),
            schema_cache: if switch(NO_SCHEMA_CACHE) == Some(true) { None } else { cache_dir() },
            environment: environment.collect(),
        }
    }
}

/// Whether a switch is on, if it is set.
fn switch(name: &str) -> Option<bool> {
    let value = env::var(name).ok().filter(|value| !value.is_empty())?;
    Some(!["0", "false", "no", "off"].contains(&value.trim().to_ascii_lowercase().as_str()))
}

/// A path, if it is set.
pub fn path(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn pulumi_home() -> Option<PathBuf> {
    path("PULUMI_HOME").or_else(|| Some(platform::user_home()?.join(".pulumi")))
}

/// Where Pulumi can download this release: the variable's value now, or else when it was built.
pub fn download_url() -> Option<String> {
    let built_with = option_env!("TRESTLE_DOWNLOAD_URL").map(str::to_owned);
    let url = env::var(DOWNLOAD_URL).ok().or(built_with)?;
    // The engine drops a final slash before it stores the URL.
    Some(url.trim().trim_end_matches('/').to_owned()).filter(|url| !url.is_empty())
}

pub fn cache_dir() -> Option<PathBuf> {
    path(CACHE_DIR).or_else(|| Some(pulumi_home()?.join("trestle")))
}
