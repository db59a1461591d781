//! The resource that a request is about, and the way to tell the user something.

use std::sync::Arc;

use crate::pulumi::Urn;

/// Something that the user should see. Its text is not scrubbed of secrets yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    Info(String),
    Warning(String),
}

type Notify = Arc<dyn Fn(&Urn, Notice) + Send + Sync>;

#[derive(Clone)]
pub struct Context {
    /// Empty if the request is about no resource.
    pub urn: Urn,
    notify: Notify,
}

impl Context {
    pub fn new(urn: Urn, notify: Notify) -> Self {
        Self { urn, notify }
    }

    pub fn inform(&self, message: String) {
        (self.notify)(&self.urn, Notice::Info(message));
    }

    pub fn warn(&self, message: String) {
        (self.notify)(&self.urn, Notice::Warning(message));
    }
}
