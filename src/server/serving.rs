//! Which package this process serves: the one that Parameterize names, or a wrapped plugin's own.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::Log;
use crate::{
    bridge::{self, Bridge, Error},
    loader::{self, Installation, Loaded},
    registry::Event,
    schema::Parameterization,
    terraform::Client,
};

pub struct Serving {
    pub installation: Installation,
    bridge: Mutex<Option<Arc<Bridge>>>,
}

impl Serving {
    pub fn new(installation: Installation) -> Self {
        Self { installation, bridge: Mutex::default() }
    }

    /// The bridge, if there is one yet.
    pub async fn current(&self) -> Option<Arc<Bridge>> {
        self.bridge.lock().await.clone()
    }

    /// The bridge, unless the plugin is still to be told its package.
    pub async fn optional(&self, log: &Log) -> Result<Option<Arc<Bridge>>, Error> {
        let mut bridge = self.bridge.lock().await;
        if bridge.is_none() && self.installation.is_wrapped() {
            let installation = self.installation.clone();
            let loaded = load(log, move |events| installation.wrapped(events)).await?;
            *bridge = loaded.map(|loaded| self.bridge_for(loaded));
        }
        Ok(bridge.clone())
    }

    pub async fn required(&self, log: &Log) -> Result<Arc<Bridge>, Error> {
        self.optional(log).await?.ok_or_else(|| {
            Error::Failed(format!(
                "no Terraform provider is named. Name one, as in `pulumi package add {} \
                 hashicorp/random`",
                self.installation.name
            ))
        })
    }

    /// Serves the package that `find` gives from now on. An attached plugin is told more than once.
    pub async fn parameterize(
        &self,
        log: &Log,
        find: impl FnOnce(&dyn Fn(Event)) -> Result<Loaded, loader::Error> + Send + 'static,
    ) -> Result<Arc<Bridge>, Error> {
        if self.installation.is_wrapped() {
            let name = &self.installation.name;
            return Err(Error::Failed(format!("the plugin {name} takes no parameters")));
        }
        let loaded = load(log, find).await?;
        let mut bridge = self.bridge.lock().await;
        if let Some(other) = bridge.take_if(|bridge| *bridge.package() != loaded.package) {
            other.shut_down().await;
        }
        Ok(bridge.get_or_insert_with(|| self.bridge_for(loaded)).clone())
    }

    /// What SDKs need in order to reach `bridge` through this plugin.
    pub fn parameterization(&self, bridge: &Bridge) -> Option<Parameterization> {
        (!self.installation.is_wrapped()).then(|| Parameterization {
            base_name: self.installation.name.clone(),
            base_version: self.installation.version.clone(),
            value: bridge.package().to_value(),
        })
    }

    fn bridge_for(&self, Loaded { package, origin }: Loaded) -> Arc<Bridge> {
        let provider = Arc::new(Client::new(bridge::label(&package), origin));
        // A secret result would fail Go programs that work with the Go bridge.
        let marks_results = !self.installation.stands_in_for_go_bridge();
        Arc::new(Bridge::new(package, provider, marks_results))
    }
}

/// Loading may download, so it gets a thread of its own.
async fn load<T: Send + 'static>(
    log: &Log,
    work: impl FnOnce(&dyn Fn(Event)) -> Result<T, loader::Error> + Send + 'static,
) -> Result<T, Error> {
    let log = log.clone();
    match tokio::task::spawn_blocking(move || work(&|event| log.event(event))).await {
        Ok(loaded) => loaded.map_err(|error| Error::Failed(error.to_string())),
        Err(panic) => Err(Error::Failed(format!("cannot load the provider: {panic}"))),
    }
}
