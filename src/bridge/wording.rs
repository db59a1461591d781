//! Puts what a provider says, and what it does wrong, in Pulumi's terms.

use itertools::Itertools;

use super::{Context, Error, label, scrub};
use crate::{
    cty::Fault,
    package::Package,
    provider::{Diagnostic, Failure, Reply, Severity},
    translate::{Misfit, Object, property_path},
};

#[derive(Clone, Copy)]
pub(super) struct Wording<'a> {
    pub context: &'a Context,
    pub package: &'a Package,
    /// What the paths lead into.
    pub object: &'a Object,
}

impl Wording<'_> {
    /// The value of an answer without errors. Its warnings go to the user.
    pub fn accept<T>(self, reply: Reply<T>) -> Result<T, Error> {
        self.judge(reply).map_err(|error| Error::Failed(error.to_string()))
    }

    /// Like [`Wording::accept`], for a call whose errors are the provider's verdict on the inputs.
    pub fn judge<T>(self, reply: Reply<T>) -> Result<T, Error> {
        let answer = reply.map_err(|failure| Error::Failed(self.failure(failure)))?;
        let errors = self.errors(answer.diagnostics);
        if errors.is_empty() { Ok(answer.value) } else { Err(Error::Rejected(errors)) }
    }

    /// The errors among `diagnostics`. The warnings go to the user.
    pub fn errors(self, diagnostics: Vec<Diagnostic>) -> Vec<String> {
        let worded = diagnostics.iter().map(|it| (it.severity == Severity::Error, self.text(it)));
        let (errors, warnings): (Vec<_>, Vec<_>) = worded.unique().partition(|(error, _)| *error);
        warnings.into_iter().for_each(|(_, warning)| self.context.warn(warning));
        errors.into_iter().map(|(_, error)| error).collect()
    }

    fn text(self, Diagnostic { summary, detail, path, .. }: &Diagnostic) -> String {
        let place = (!path.is_empty()).then(|| format!("`{}`", property_path(self.object, path)));
        let said = [summary, detail].map(|part| scrub(part.trim()));
        place.into_iter().chain(said).filter(|part| !part.is_empty()).dedup().join(": ")
    }

    pub fn failure(self, failure: Failure) -> String {
        match failure {
            Failure::Broken(text) => scrub(&text),
            Failure::Unimplemented(method) => {
                format!("the provider {} does not implement {method}", label(self.package))
            }
            Failure::Request(fault) => self.fault(&fault),
            Failure::Answer(fault) => self.blame("gave an invalid answer", &[fault]),
        }
    }

    pub fn fault(self, Fault { path, problem }: &Fault) -> String {
        const SHOWN_STEPS: usize = 16;
        match &path[..path.len().min(SHOWN_STEPS)] {
            [] => format!("the value {problem}"),
            path => format!("`{}` {problem}", scrub(&property_path(self.object, path).to_string())),
        }
    }

    /// Says that the provider broke the protocol's rules.
    pub fn blame(self, deed: &str, faults: &[Fault]) -> String {
        let faults = faults.iter().map(|fault| self.fault(fault)).unique().join("; ");
        let colon = if faults.is_empty() { "" } else { ": " };
        format!(
            "the provider {} {deed}{colon}{faults}. This is a fault in the provider; report it to \
             its maintainers",
            label(self.package)
        )
    }
}

impl From<Vec<Misfit>> for Error {
    fn from(misfits: Vec<Misfit>) -> Self {
        Self::Rejected(misfits.iter().map(Misfit::to_string).collect())
    }
}
