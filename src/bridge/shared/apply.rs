//! Carries out a planned create or update. Whatever object comes back is kept.

use super::{planning::Plan, resource::Resource, timeouts::Limit};
use crate::{
    bridge::Error,
    cty::{Fault, Path, Step, Value},
    plan::{check_applied, first_write_only, without_write_only},
    provider::{Applied, Failure, Instance},
};

/// An object that exists after an apply, and what went wrong in making it.
pub struct Outcome {
    pub instance: Instance,
    pub errors: Vec<String>,
}

/// Why an apply gave no new state to store.
pub enum NoObject {
    /// The provider answered with these errors.
    Refused(String),
    Other(Error),
}

impl From<NoObject> for Error {
    fn from(cause: NoObject) -> Self {
        match cause {
            NoObject::Refused(reasons) => Self::Failed(reasons),
            NoObject::Other(error) => error,
        }
    }
}

impl Resource<'_> {
    pub async fn apply(&self, plan: Plan, limit: Limit) -> Result<Outcome, NoObject> {
        let loan = self.lend_assets().await;
        self.ensure_not_cancelled().map_err(NoObject::Other)?;
        let Plan { prior, mut config, planned, .. } = plan;
        let (subject, wording) = (self.subject(), self.wording());
        let before = self.configured.quirks.prior_for_apply(subject, &prior.state, &planned);
        let mut sent = planned.instance.clone();
        self.set_timeout(limit, &mut sent);
        self.set_timeout_member(limit, &mut config);
        let call = self.call_apply(&loan, &before, &sent, &config);
        let answer =
            self.within(limit, call).await.map_err(|failure| self.no_answer(failure, &prior))?;

        let Applied { mut instance, legacy } = answer.value;
        if !answer.diagnostics.is_empty() {
            self.learn_answer(&instance.state);
        }
        let mut errors = self.replies().errors(answer.diagnostics);
        if instance.state.as_map().is_none() {
            return Err(if errors.is_empty() {
                let what = "returned neither an object nor an error";
                NoObject::Other(Error::Failed(wording.violation(what, &[])))
            } else {
                NoObject::Refused(errors.join("\n"))
            });
        }
        limit.restore_timeouts(&mut instance.state, &planned.instance.state);
        let mut faults = self.make_storable(&mut instance.state);
        if faults.is_empty() && errors.is_empty() && !legacy {
            faults = check_applied(self.block(), &planned.instance.state, &instance.state);
        }
        if errors.is_empty() && !faults.is_empty() {
            errors.push(wording.violation("returned a result that contradicts its plan", &faults));
        }
        Ok(Outcome { instance, errors })
    }

    /// Replaces unknown, infinite and write-only values with null, and returns where they were. Sets
    /// get Terraform's order.
    pub fn make_storable(&self, state: &mut Value) -> Vec<Fault> {
        let mut faults = Vec::new();
        if let Some(path) = first_write_only(self.block(), state) {
            faults.push(Fault { path, problem: "is write-only, but has a value".into() });
        }
        let mut storable = without_write_only(self.block(), std::mem::take(state));
        null_unstorable(&mut storable, &mut Path::new(), &mut faults);
        *state = storable.with_sorted_sets();
        faults
    }

    fn no_answer(&self, failure: Failure, prior: &Instance) -> NoObject {
        let was_sent = !matches!(failure, Failure::Request(_) | Failure::Unimplemented(_));
        let advice = match (was_sent, prior.state.is_null()) {
            (false, _) => "",
            (true, true) => "\nThe object may have been created. If it was, import or delete it",
            (true, false) => "\nThe object may have changed. Run `pulumi refresh` to find out",
        };
        NoObject::Other(Error::Failed(self.wording().failure(failure) + advice))
    }
}

fn null_unstorable(value: &mut Value, path: &mut Path, faults: &mut Vec<Fault>) {
    let mut under = |step: Step, part: &mut Value| {
        path.push(step);
        null_unstorable(part, path, faults);
        path.pop();
    };
    let problem = match value {
        Value::Unknown => "is still unknown",
        Value::Number(number) if !number.is_finite() => "is infinite",
        Value::Typed(typed) => return null_unstorable(&mut typed.1, path, faults),
        Value::Map(members) => {
            return members.iter_mut().for_each(|(key, it)| under(key.into(), it));
        }
        Value::List(elements) | Value::Set(elements) => {
            return elements.iter_mut().enumerate().for_each(|(index, it)| under(index.into(), it));
        }
        _ => return,
    };
    *value = Value::Null;
    faults.push(Fault { path: path.clone(), problem: problem.into() });
}
