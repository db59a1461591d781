//! How a provider answers, and how it fails to.

use crate::cty::{Fault, Path};

pub type Reply<T> = Result<Answer<T>, Failure>;

/// A provider's own errors are diagnostics, and may come beside a usable value.
#[derive(Clone, Debug, Default)]
pub struct Answer<T> {
    pub value: T,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub summary: String,
    pub detail: String,
    /// Empty if it is about no property.
    pub path: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// A call that gave no answer. It says nothing about what happened to the remote object.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The process did not start, died, or sent a gRPC error. The text is whole: it names the
    /// provider and its version, and holds what the process last wrote.
    #[error("{0}")]
    Broken(String),
    /// The provider lacks this method.
    #[error("the provider does not implement {0}")]
    Unimplemented(&'static str),
    /// A value for the provider does not fit its schema. Nothing was sent.
    #[error("cannot encode the request: {0}")]
    Request(Fault),
    /// A value from the provider does not fit its schema.
    #[error("the provider's answer is invalid: {0}")]
    Answer(Fault),
}

impl<T> Answer<T> {
    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
    }
}
