//! What Trestle asks of a Terraform provider, in Terraform's values and free of any protocol.

mod reply;

use std::{sync::Arc, time::SystemTime};

use async_trait::async_trait;
use bytes::Bytes;

pub use self::reply::{Answer, Diagnostic, Failure, Reply, Severity};
pub use crate::cty::Versioned;
use crate::cty::{Catalog, Function, Kind, Path, Schema, Value};

/// One provider instance. Calls may run concurrently, and the first that needs the process
/// starts it. Sets are sent in the order in which they are given.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Starts the process only if the schemas are not cached.
    async fn catalog(&self) -> Result<Arc<dyn Catalog>, Failure>;

    /// The running process's own schemas, if they differ from the cached ones that
    /// [`Provider::catalog`] gave. The first call may take seconds.
    async fn corrected_catalog(&self) -> Option<Arc<dyn Catalog>> {
        None
    }

    /// Starts the process ahead of its first call. A failure is reported by that call.
    async fn warm_up(&self);

    async fn validate_config(&self, schema: &Schema, config: &Value) -> Reply<()>;

    async fn configure(&self, schema: &Schema, config: &Value) -> Reply<()>;

    /// Validates the config of a resource, a data source, an ephemeral resource, a list query or an
    /// action.
    async fn validate(&self, kind: Kind, subject: &Subject, config: &Value) -> Reply<()>;

    async fn upgrade_state(&self, subject: &Subject, state: &Versioned) -> Reply<Value>;

    async fn upgrade_identity(&self, subject: &Subject, identity: &Versioned) -> Reply<Value>;

    /// Makes the state of another resource type a state of `subject`.
    async fn move_state(&self, subject: &Subject, source: MoveSource<'_>) -> Reply<Instance>;

    /// A null state in the answer means that the object is gone.
    async fn read(&self, subject: &Subject, current: &Instance) -> Reply<Instance>;

    async fn plan(
        &self,
        subject: &Subject,
        prior: &Instance,
        proposed: &Value,
        config: &Value,
    ) -> Reply<Planned>;

    /// Plans a delete, if the provider wants that, and gives the private bytes to apply it with.
    async fn plan_delete(&self, subject: &Subject, prior: &Instance) -> Reply<Bytes>;

    async fn apply(
        &self,
        subject: &Subject,
        prior: &Value,
        planned: &Instance,
        config: &Value,
    ) -> Reply<Applied>;

    /// Gives the objects of `subject`'s type. Those of other types are dropped with a warning.
    async fn import(&self, subject: &Subject, key: ImportKey<'_>) -> Reply<Vec<Instance>>;

    /// Hands each object to `found` until there are no more or `found` returns false.
    async fn list(
        &self,
        subject: &Subject,
        query: ListQuery<'_>,
        found: &mut (dyn FnMut(Listed) -> bool + Send),
    ) -> Reply<()>;

    async fn read_data(&self, subject: &Subject, config: &Value) -> Reply<Value>;

    async fn open_ephemeral(&self, subject: &Subject, config: &Value) -> Reply<(Value, Lease)>;

    async fn renew_ephemeral(&self, subject: &Subject, lease: &Lease) -> Reply<Lease>;

    async fn close_ephemeral(&self, subject: &Subject, lease: &Lease) -> Reply<()>;

    /// Variadic arguments are flattened. An error about one argument has its index as the path.
    async fn call(&self, name: &str, function: &Function, arguments: &[Value]) -> Reply<Value>;

    /// Asks whether an action could run, and does not run it. `config` may hold unknowns.
    async fn plan_action(&self, subject: &Subject, config: &Value) -> Reply<()>;

    /// Runs an action, and hands each of its messages to `progress` as it comes.
    async fn invoke_action(
        &self,
        subject: &Subject,
        config: &Value,
        progress: &mut (dyn FnMut(String) + Send),
    ) -> Reply<()>;

    /// Whether the answers come from a recording.
    fn is_played_back(&self) -> bool {
        false
    }

    /// Asks the calls in flight to end early. They still answer, and the provider stays usable.
    async fn stop(&self);

    /// Ends the process, if there is one that Trestle started.
    async fn shut_down(&self);
}

/// The type of resource, data source, ephemeral resource or action that a call is about.
#[derive(Clone, Debug)]
pub struct Subject {
    pub name: String,
    pub schema: Schema,
    pub identity: Option<Schema>,
}

/// A remote object as a provider knows it. The default is no object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instance {
    pub state: Value,
    /// Opaque; each answer replaces them.
    pub private: Bytes,
    /// Null if the object has none.
    pub identity: Value,
}

pub struct MoveSource<'a> {
    pub provider_address: &'a str,
    pub type_name: &'a str,
    pub state: &'a Versioned,
    pub private: &'a Bytes,
    pub identity: Option<&'a Versioned>,
}

#[derive(Clone, Debug, Default)]
pub struct Planned {
    pub instance: Instance,
    /// As the provider sent them, which is no verdict yet.
    pub replace_paths: Vec<Path>,
    /// The answer comes from the legacy SDK, whose plans may be inexact.
    pub legacy: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Applied {
    pub instance: Instance,
    pub legacy: bool,
}

#[derive(Clone, Copy)]
pub enum ImportKey<'a> {
    Id(&'a str),
    Identity(&'a Value),
}

pub struct ListQuery<'a> {
    pub schema: &'a Schema,
    pub config: &'a Value,
    pub limit: i64,
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub display_name: String,
    pub identity: Value,
}

/// What keeps an ephemeral resource open.
#[derive(Clone, Debug, Default)]
pub struct Lease {
    pub private: Bytes,
    pub renew_at: Option<SystemTime>,
}
