//! Pulumi's operations, each carried out as Terraform would carry it out.

mod apply;
mod check;
mod config;
mod context;
mod create;
mod delete;
mod describe;
mod diff;
mod ephemeral;
mod function;
mod import;
mod import_inputs;
mod invoke;
mod limits;
mod list;
mod load;
mod outputs;
mod planning;
mod read;
mod recent;
mod resource;
mod secrecy;
mod timeouts;
mod update;
mod validation;
mod wording;

use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

use foldhash::HashMap;
use tokio::sync::OnceCell;

pub use self::{
    check::Autonaming,
    context::{Context, Notice},
    diff::Difference,
    list::{Entry as ListEntry, Page},
    planning::Edit,
    read::Found,
    secrecy::scrub,
    timeouts::Mode,
};
use self::{
    config::Configured, ephemeral::Leases, planning::KeptPlan, recent::Recent,
    resource::ResourceType,
};
use crate::{
    cty::{Catalog, Fault, Text},
    package::Package,
    plan::Rigor,
    provider::Provider,
    pulumi::Properties,
    settings,
    translate::{Naming, Target},
};

/// Why an operation failed. No text here holds a secret.
#[derive(Debug, thiserror::Error)]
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

/// One package, served by one provider.
pub struct Bridge {
    package: Package,
    provider: Arc<dyn Provider>,
    rigor: Rigor,
    marks_results: bool,
    declared: OnceCell<Declared>,
    /// By token.
    types: Mutex<HashMap<String, Arc<ResourceType>>>,
    configured: Mutex<Arc<Configured>>,
    /// The engine checks config that comes from the program, and not config from the stack.
    config_was_checked: AtomicBool,
    /// `pulumi do` reads the schema and then brings config of its own, unchecked.
    gave_schema: AtomicBool,
    /// By URN, from Check or Read until the Diff that follows.
    notes: Mutex<Recent<Note>>,
    /// By URN, from Diff until the Create or Update that follows.
    plans: Mutex<Recent<KeptPlan>>,
    cancellations: AtomicUsize,
    leases: Leases,
}

struct Declared {
    catalog: Arc<dyn Catalog>,
    naming: Naming,
}

/// What a Diff needs to know and its request does not say.
enum Note {
    Checked {
        made_name: bool,
    },
    /// With the properties that the refresh changed.
    Refreshed(Vec<Text>),
}

impl Bridge {
    /// `marks_results` says whether functions may return secrets, unless a setting says otherwise.
    pub fn new(package: Package, provider: Arc<dyn Provider>, marks_results: bool) -> Self {
        let is_loose = settings::switch(settings::LOOSE_PLAN_CHECKS) == Some(true);
        Self {
            package,
            provider,
            rigor: if is_loose { Rigor::OpenTofu } else { Rigor::Strict },
            marks_results: settings::switch(settings::SECRET_RESULTS).unwrap_or(marks_results),
            declared: OnceCell::new(),
            types: Mutex::default(),
            configured: Mutex::default(),
            config_was_checked: AtomicBool::new(false),
            gave_schema: AtomicBool::new(false),
            notes: Mutex::default(),
            plans: Mutex::default(),
            cancellations: AtomicUsize::new(0),
            leases: Leases::default(),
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
    }

    async fn declared(&self) -> Result<&Declared, Error> {
        let declare = || async {
            let catalog = self.provider.catalog().await;
            let catalog = catalog.map_err(|failure| Error::Failed(scrub(&failure.to_string())))?;
            let exposes = |name: &str| self.package.exposes(name);
            Ok(Declared { naming: Naming::new(&self.package.name, &*catalog, &exposes), catalog })
        };
        self.declared.get_or_try_init(declare).await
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
    fn no_such(&self, naming: &Naming, token: &str, is_resource: bool) -> Error {
        const CLOSE_ENOUGH: f64 = 0.6;
        let name = |token: &str| token.rsplit(':').next().unwrap_or_default().to_lowercase();
        let wanted = name(token);
        let nearest = (naming.tokens())
            .filter(|(_, target)| matches!(target, Target::Resource(_)) == is_resource)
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
        Error::Failed(format!("the provider {} has no {kind} `{token}`; {advice}", self.label()))
    }

    fn label(&self) -> String {
        label(&self.package)
    }
}

/// The provider's name and version, for messages.
pub fn label(package: &Package) -> String {
    format!("{} {}", package.source.provider_type(), package.version)
}

/// A panic costs one request, and no lock is held while its data is half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
