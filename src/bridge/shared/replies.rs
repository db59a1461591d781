//! Turns a provider's replies into results. Their warnings go to the user.

use itertools::Itertools;

use super::{context::Context, wording::Wording};
use crate::{
    bridge::Error,
    cty::{Fault, Value},
    provider::{Diagnostic, Reply, Severity},
};

#[derive(Clone, Copy)]
pub struct Replies<'a> {
    pub context: &'a Context,
    pub wording: Wording<'a>,
}

impl Replies<'_> {
    /// The value of a reply. Any error is [`Error::Failed`].
    pub fn value<T>(self, reply: Reply<T>) -> Result<T, Error> {
        self.value_or_rejection(reply).map_err(|error| Error::Failed(error.to_string()))
    }

    /// The value of a reply to a call that checks inputs. Its error diagnostics are
    /// [`Error::Rejected`].
    pub fn value_or_rejection<T>(self, reply: Reply<T>) -> Result<T, Error> {
        let answer = reply.map_err(|failure| Error::Failed(self.wording.failure(failure)))?;
        let errors = self.errors(answer.diagnostics);
        if errors.is_empty() { Ok(answer.value) } else { Err(Error::Rejected(errors)) }
    }

    /// The distinct errors among `diagnostics`, worded.
    pub fn errors(self, diagnostics: Vec<Diagnostic>) -> Vec<String> {
        let worded = |severity| {
            let chosen = diagnostics.iter().filter(move |it| it.severity == severity);
            chosen.map(|diagnostic| self.wording.diagnostic(diagnostic)).unique()
        };
        worded(Severity::Warning).for_each(|warning| self.context.warn(warning));
        worded(Severity::Error).collect()
    }

    /// The result of a data source, an ephemeral resource or a function must be wholly known.
    pub fn ensure_known(self, result: &Value) -> Result<(), Error> {
        let fault = match result.first_unknown() {
            Some(path) => Fault { path, problem: "is unknown".into() },
            None if result.is_null() => Fault::new("is missing"),
            None => return Ok(()),
        };
        Err(Error::Failed(self.wording.violation("gave an invalid result", &[fault])))
    }
}
