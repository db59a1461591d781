//! Which package this process serves: the one that Parameterize names, or that of the plugin's manifest.

use std::sync::Arc;

use tokio::sync::Mutex;

use super::{Log, recording};
use crate::{
    bridge::{self, Bridge, Error},
    loader::{self, GO_BRIDGE, Installation, Loaded, StandIn, TRESTLE},
    mapping::Mapping,
    quirks::Table,
    registry::Event,
    schema::Parameterization,
    settings::Settings,
    terraform::Client,
};

pub struct Serving {
    pub installation: Installation,
    settings: Settings,
    is_static: bool,
    bridge: Mutex<Option<Arc<Bridge>>>,
}

impl Serving {
    pub fn new(installation: Installation) -> Self {
        let mut settings = Settings::from_environment();
        // A secret result would fail Go programs that work with the Go bridge.
        settings.secret_results.get_or_insert(!installation.stands_in_for_go_bridge());
        let is_static = installation.stand_in().is_some();
        Self { installation, settings, is_static, bridge: Mutex::default() }
    }

    /// Serves `loaded` with no Parameterize call, as the plugin called `name`. With `original`, it
    /// serves that static provider's package.
    pub fn only(
        loaded: Loaded,
        original: Option<(Arc<Mapping>, Arc<Table>)>,
        name: Option<&str>,
        log: &Log,
    ) -> anyhow::Result<Self> {
        let mut installation = Installation::current()?;
        if let Some(name) = name {
            installation.name = name.to_owned();
        }
        let serving = Self { is_static: original.is_some(), ..Self::new(installation) };
        let mut bridge = serving.bridge_for(loaded, log);
        if let Some((mapping, table)) = original {
            bridge = bridge.with_mapping(mapping, table);
        }
        Ok(Self { bridge: Mutex::new(Some(bridge.into())), ..serving })
    }

    /// Whether the package is one that Parameterize names.
    pub fn is_parameterized(&self) -> bool {
        self.installation.takes_parameters() && !self.is_static
    }

    /// The bridge, if there is one yet.
    pub async fn current(&self) -> Option<Arc<Bridge>> {
        self.bridge.lock().await.clone()
    }

    /// The bridge, unless the plugin still needs a Parameterize call.
    pub async fn optional(&self, log: &Log) -> Result<Option<Arc<Bridge>>, Error> {
        let mut bridge = self.bridge.lock().await;
        if bridge.is_none() {
            *bridge = self.bridge_of_manifest(log).await?.map(Arc::new);
        }
        Ok(bridge.clone())
    }

    async fn bridge_of_manifest(&self, log: &Log) -> Result<Option<Bridge>, Error> {
        if let Some(stand_in) = self.installation.stand_in() {
            let (loaded, mapping, table) = read(log, stand_in, |stand_in, events| {
                Ok((stand_in.provider(events)?, stand_in.mapping()?, stand_in.table()?))
            })
            .await?;
            return Ok(Some(
                self.bridge_for(loaded, log).with_mapping(mapping.into(), table.into()),
            ));
        }
        let installation = self.installation.clone();
        let loaded = load(log, move |events| installation.wrapped(events)).await?;
        Ok(loaded.map(|loaded| self.bridge_for(loaded, log)))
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

    /// Serves the package that `find` gives from now on. An attached plugin gets this call in each run.
    pub async fn parameterize(
        &self,
        log: &Log,
        find: impl FnOnce(&dyn Fn(Event)) -> Result<Loaded, loader::Error> + Send + 'static,
    ) -> Result<Arc<Bridge>, Error> {
        if !self.installation.takes_parameters() {
            let name = &self.installation.name;
            return Err(Error::Failed(format!("the plugin {name} takes no parameters")));
        }
        let loaded = load(log, find).await?;
        if self.installation.stands_in_for_go_bridge() && !loaded.package.layout.is_default() {
            return Err(Error::Failed(format!(
                "--layout compact cannot be used with the plugin {GO_BRIDGE}, because Pulumi's own \
                 build of it could not serve that package. Run `trestle install`, and add the \
                 package with `pulumi package add {TRESTLE}`"
            )));
        }
        let mut bridge = self.bridge.lock().await;
        if let Some(other) = bridge.take_if(|bridge| *bridge.package() != loaded.package) {
            other.shut_down().await;
        }
        Ok(match &*bridge {
            Some(same) => same.clone(),
            None => bridge.insert(self.bridge_for(loaded, log).into()).clone(),
        })
    }

    /// Serves the package that a user's arguments ask for. Only a valid one reaches the lock file.
    pub async fn add(&self, log: &Log, args: Vec<String>) -> Result<Arc<Bridge>, Error> {
        let words = args.clone();
        let bridge =
            self.parameterize(log, move |events| loader::from_arguments(&words, events)).await?;
        for warning in bridge.check_filters().await? {
            log.event(Event::Warning(warning));
        }
        let package = bridge.package().clone();
        load(log, move |events| loader::lock(&args, &package, events)).await?;
        Ok(bridge)
    }

    /// What SDKs need in order to reach `bridge` through this plugin.
    pub fn parameterization(&self, bridge: &Bridge) -> Option<Parameterization> {
        self.is_parameterized().then(|| Parameterization {
            base_name: self.installation.name.clone(),
            base_version: self.installation.version.clone(),
            base_download_url: self.installation.download_url(),
            value: bridge.package().to_value(),
        })
    }

    /// The package schema. A stand-in gives the original's, if it has that.
    pub async fn schema(&self, log: &Log) -> Result<String, Error> {
        let Some(stand_in) = self.installation.stand_in() else {
            let bridge = self.required(log).await?;
            return bridge.schema(self.parameterization(&bridge)).await;
        };
        match read(log, stand_in, |stand_in, _| stand_in.saved_schema()).await? {
            Some(schema) => Ok(schema),
            None => self.required(log).await?.schema_of_release(&self.installation.version).await,
        }
    }

    /// The Terraform provider that [`Self::mapping`] is about, unless a Parameterize call is needed.
    pub async fn mapped_provider(&self, log: &Log) -> Result<Option<String>, Error> {
        if let Some(stand_in) = self.installation.stand_in() {
            let mapping = read(log, stand_in, |stand_in, _| stand_in.mapping()).await?;
            return Ok(Some(mapping.name().to_owned()));
        }
        let Some(bridge) = self.optional(log).await? else { return Ok(None) };
        Ok(Some(bridge.terraform_name().await?.to_owned()))
    }

    pub async fn mapping(&self, log: &Log) -> Result<Vec<u8>, Error> {
        match self.installation.stand_in() {
            Some(stand_in) => read(log, stand_in, |stand_in, _| stand_in.saved_mapping()).await,
            None => self.required(log).await?.mapping().await,
        }
    }

    fn bridge_for(&self, Loaded { package, origin }: Loaded, log: &Log) -> Bridge {
        let mut client = Client::new(bridge::label(&package), origin, &self.settings);
        if let Some(path) = &self.settings.record {
            recording::start(path, &mut client, &package, log);
        }
        Bridge::new(package, Arc::new(client), self.settings.clone())
    }
}

/// [`load`], from the files of a stand-in.
async fn read<T: Send + 'static>(
    log: &Log,
    stand_in: &Arc<StandIn>,
    work: impl FnOnce(&StandIn, &dyn Fn(Event)) -> Result<T, loader::Error> + Send + 'static,
) -> Result<T, Error> {
    let stand_in = stand_in.clone();
    load(log, move |events| work(&stand_in, events)).await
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
