//! What one request brings beside its arguments.

use std::sync::{Arc, Mutex};

use super::{lock, secrecy};
use crate::pulumi::{Properties, Secrets, Urn};

/// Something that the user should see.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Info(String),
    Warning(String),
}

type Notify = Arc<dyn Fn(&Urn, Notice) + Send + Sync>;

pub struct Context {
    /// Empty if the request is about no resource.
    pub urn: Urn,
    notify: Notify,
    secrets: Mutex<Vec<Arc<Secrets>>>,
}

impl Context {
    pub fn new(urn: Urn, notify: Notify) -> Self {
        Self { urn, notify, secrets: Mutex::default() }
    }

    /// A context for work that goes on after the request.
    pub(super) fn outliving(&self) -> Self {
        let secrets = Mutex::new(lock(&self.secrets).clone());
        Self { urn: self.urn.clone(), notify: self.notify.clone(), secrets }
    }

    pub(super) fn inform(&self, message: String) {
        (self.notify)(&self.urn, Notice::Info(message));
    }

    pub(super) fn warn(&self, message: String) {
        (self.notify)(&self.urn, Notice::Warning(message));
    }

    /// Keeps the secrets in `properties` out of what the provider says, from now on.
    pub(super) fn learn(&self, properties: &Properties) -> Arc<Secrets> {
        let secrets = secrecy::guard(properties);
        lock(&self.secrets).extend((!secrets.is_empty()).then(|| secrets.clone()));
        secrets
    }
}
