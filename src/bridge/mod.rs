//! Pulumi's operations, each carried out as Terraform would carry it out.

mod operations;
mod shared;

#[cfg(test)]
mod tests;

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

use foldhash::HashMap;
use tokio::sync::OnceCell;

use self::{
    operations::ephemeral::Leases,
    shared::{
        assets::Assets,
        mapped::Original,
        memory::Memory,
        resource::{Configured, ResourceType},
    },
};
pub use self::{
    operations::{
        action::Action,
        adopt::{Adopted, Foreign, Surroundings, Upgraded},
        diff::Difference,
        list::{Entry as ListEntry, Page},
        read::Found,
    },
    shared::{
        autonaming::Autonaming,
        context::{Context, Notice},
        outputs::MISSING_ID,
        planning::Edit,
        timeouts::Mode,
    },
};
use crate::{
    cty::{Catalog, Fault},
    package::Package,
    provider::Provider,
    pulumi::Properties,
    settings::Settings,
    state::NewerFormat,
    translate::{Misfit, Naming},
};

/// Why an operation failed. Its text must pass through `secrecy::scrub` before it is shown.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The inputs cannot be used. Each reason names its property.
    #[error("{}", .0.join("\n"))]
    Rejected(Vec<String>),
    #[error("{0}")]
    Failed(String),
    /// The step failed, and left an object that the stack must record.
    #[error("{}", .reasons.join("\n"))]
    Partial { id: String, outputs: Properties, reasons: Vec<String> },
}

impl From<Vec<Misfit>> for Error {
    fn from(misfits: Vec<Misfit>) -> Self {
        Self::Rejected(misfits.iter().map(Misfit::to_string).collect())
    }
}

impl From<NewerFormat> for Error {
    fn from(newer: NewerFormat) -> Self {
        Self::Failed(newer.to_string())
    }
}

/// One package, served by one provider.
pub struct Bridge {
    package: Package,
    provider: Arc<dyn Provider>,
    settings: Settings,
    /// The static provider that this one stands in for.
    original: Option<Original>,
    declared: OnceCell<Declared>,
    /// Takes the place of `declared`, if that came from a stale cache.
    corrected: OnceCell<Declared>,
    /// By token.
    types: Mutex<HashMap<String, Arc<ResourceType>>>,
    configured: Mutex<Arc<Configured>>,
    /// The engine checks config that comes from the program, and not config from the stack.
    config_was_checked: AtomicBool,
    /// `pulumi do` asks for the schema, and then sends unchecked config that is not from the stack.
    gave_schema: AtomicBool,
    memory: Mutex<Memory>,
    cancellations: AtomicUsize,
    leases: Leases,
    assets: Assets,
}

struct Declared {
    catalog: Arc<dyn Catalog>,
    naming: Naming,
}

impl Bridge {
    pub fn new(package: Package, provider: Arc<dyn Provider>, settings: Settings) -> Self {
        Self {
            package,
            provider,
            settings,
            original: None,
            declared: OnceCell::new(),
            corrected: OnceCell::new(),
            types: Mutex::default(),
            configured: Mutex::default(),
            config_was_checked: AtomicBool::new(false),
            gave_schema: AtomicBool::new(false),
            memory: Mutex::default(),
            cancellations: AtomicUsize::new(0),
            leases: Leases::default(),
            assets: Assets::default(),
        }
    }

    pub fn package(&self) -> &Package {
        &self.package
    }

    /// Asks the operations in flight to end early. Each still gives its result.
    pub async fn cancel(&self) {
        self.cancellations.fetch_add(1, Ordering::Relaxed);
        self.provider.stop().await;
    }

    pub async fn shut_down(&self) {
        self.leases.close().await;
        self.provider.shut_down().await;
        self.assets.shut_down();
    }

    /// Whether the results of data sources and functions carry secret marks.
    fn marks_results(&self) -> bool {
        self.settings.secret_results.unwrap_or(true)
    }

    async fn declared(&self) -> Result<&Declared, Error> {
        if let Some(corrected) = self.corrected.get() {
            return Ok(corrected);
        }
        let declare = || async {
            let catalog = self.provider.catalog().await;
            Ok(self.declare(catalog.map_err(|failure| Error::Failed(failure.to_string()))?))
        };
        self.declared.get_or_try_init(declare).await
    }

    fn declare(&self, catalog: Arc<dyn Catalog>) -> Declared {
        let naming = self.mapped_naming().unwrap_or_else(|| self.package.naming(&*catalog));
        Declared { naming, catalog }
    }

    fn invalid_schema(&self, fault: Fault) -> Error {
        Error::Failed(format!("the provider {} has an invalid schema: {fault}", self.label()))
    }

    /// The schema that the catalog gave for a name that it listed itself.
    fn listed<T>(&self, name: &str, schema: Result<Option<T>, Fault>) -> Result<T, Error> {
        let schema = schema.and_then(|found| found.ok_or_else(|| Fault::new("is missing")));
        schema.map_err(|fault| self.invalid_schema(fault.under(name)))
    }

    /// The error for a token that names no resource, or no function.
    fn unknown_token(&self, naming: &Naming, token: &str, is_resource: bool) -> Error {
        const CLOSE_ENOUGH: f64 = 0.6;
        let name = |token: &str| token.rsplit(':').next().unwrap_or_default().to_lowercase();
        let wanted = name(token);
        let nearest = (naming.tokens())
            .filter(|(_, target)| target.is_resource() == is_resource)
            .map(|(token, _)| {
                (strsim::normalized_damerau_levenshtein(&wanted, &name(token)), token)
            })
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let advice = match nearest {
            Some((closeness, nearest)) if closeness >= CLOSE_ENOUGH => {
                format!("did you mean `{nearest}`?")
            }
            _ => "check the provider's version, and any `--include` or `--exclude`".into(),
        };
        let kind = if is_resource { "resource type" } else { "function" };
        let mut problem =
            format!("the provider {} has no {kind} `{token}`; {advice}", self.label());
        if !self.config_was_checked.load(Ordering::Relaxed) {
            problem += "\nThis provider was started from the stack's state. If `pulumi package add` \
                        has changed the package since, run `pulumi up` once without `--refresh`.";
        }
        Error::Failed(problem)
    }

    fn label(&self) -> String {
        label(&self.package)
    }
}

/// The provider's name and version, for messages.
pub fn label(package: &Package) -> String {
    format!("{} {}", package.source.provider_type(), package.version)
}

/// Ignores poisoning: a panic fails only its own request, and leaves no locked data half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
