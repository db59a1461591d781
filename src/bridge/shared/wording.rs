//! Words a provider's diagnostics and faults with Pulumi's property names.

use itertools::Itertools;

use crate::{
    bridge::label,
    cty::Fault,
    package::Package,
    provider::{Diagnostic, Failure},
    translate::{Object, property_path},
};

#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub package: &'a Package,
    /// What the paths lead into.
    pub object: &'a Object,
}

impl Wording<'_> {
    pub fn diagnostic(self, Diagnostic { summary, detail, path, .. }: &Diagnostic) -> String {
        let place = (!path.is_empty()).then(|| format!("`{}`", property_path(self.object, path)));
        let parts = place.as_deref().into_iter().chain([summary.trim(), detail.trim()]);
        parts.filter(|part| !part.is_empty()).dedup().join(": ")
    }

    pub fn failure(self, failure: Failure) -> String {
        match failure {
            Failure::Broken(text) => text,
            Failure::Unimplemented(method) => {
                format!("the provider {} does not implement {method}", label(self.package))
            }
            Failure::Request(fault) => self.fault(&fault),
            Failure::Answer(fault) => self.violation("gave an invalid answer", &[fault]),
        }
    }

    pub fn fault(self, Fault { path, problem }: &Fault) -> String {
        const SHOWN_STEPS: usize = 16;
        match &path[..path.len().min(SHOWN_STEPS)] {
            [] => format!("the value {problem}"),
            path => format!("`{}` {problem}", property_path(self.object, path)),
        }
    }

    /// Says that the provider broke the protocol's rules. `what` follows the provider's name.
    pub fn violation(self, what: &str, faults: &[Fault]) -> String {
        let faults = faults.iter().map(|fault| self.fault(fault)).unique().join("; ");
        let colon = if faults.is_empty() { "" } else { ": " };
        format!(
            "the provider {} {what}{colon}{faults}. This is a fault in the provider; report it to \
             its maintainers",
            label(self.package)
        )
    }
}
