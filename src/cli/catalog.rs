//! Asks a provider's binary what it declares.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::cty::Catalog;
use crate::provider::Provider;
use crate::settings::Settings;
use crate::terraform::{Client, Origin};

/// Starts the provider, unless its schemas are cached. `label` names it in errors.
pub fn of(label: &str, executable: &Path) -> Result<Arc<dyn Catalog>> {
    at(label, Origin::Executable(executable.to_owned()))
}

/// Like [`of`], also for a provider that is already running.
pub fn at(label: &str, origin: Origin) -> Result<Arc<dyn Catalog>> {
    super::runtime()?.block_on(async {
        let client = Client::new(label, origin, &Settings::from_environment());
        let catalog = client.catalog().await;
        client.shut_down().await;
        Ok(catalog?)
    })
}
