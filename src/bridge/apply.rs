//! Carries out a planned create or update. Whatever object comes back is kept.

use super::{Error, planning::Plan, resource::Resource, timeouts::Limit};
use crate::{
    cty::{Fault, Path, Step, Value},
    plan::{check_applied, first_write_only, without_write_only},
    provider::{Applied, Failure, Instance},
    pulumi::Properties,
};

/// An object that exists after an apply, and what went wrong in making it.
pub(super) struct Outcome {
    pub instance: Instance,
    pub errors: Vec<String>,
}

impl Resource<'_> {
    /// An error means that there is no new state to store.
    pub(super) async fn apply(
        &self,
        plan: Plan,
        limit: Limit,
        news: &Properties,
    ) -> Result<Outcome, Error> {
        self.ensure_not_cancelled()?;
        let Plan { prior, mut config, planned, .. } = plan;
        let (subject, wording) = (self.subject(), self.wording());
        let before = self.configured.quirks.prior_for_apply(subject, &prior.state, &planned);
        let mut sent = planned.instance.clone();
        self.impose(limit, &mut sent);
        self.impose_on_value(limit, &mut config);
        let call = self.provider().apply(subject, &before, &sent, &config);
        let answer =
            self.within(limit, call).await.map_err(|failure| self.no_answer(failure, &prior))?;

        let Applied { mut instance, legacy } = answer.value;
        if !answer.diagnostics.is_empty() {
            // They may quote a secret that the provider has just made.
            self.context.learn(&self.view_in_any_order(&instance.state, news));
        }
        let mut errors = wording.errors(answer.diagnostics);
        if instance.state.as_map().is_none() {
            let no_object = || wording.blame("returned neither an object nor an error", &[]);
            return Err(Error::Failed(if errors.is_empty() {
                no_object()
            } else {
                errors.join("\n")
            }));
        }
        limit.lift(&mut instance.state, &planned.instance.state);
        let mut faults = self.make_storable(&mut instance.state);
        if faults.is_empty() && errors.is_empty() && !legacy {
            faults = check_applied(self.block(), &planned.instance.state, &instance.state);
        }
        if errors.is_empty() && !faults.is_empty() {
            errors.push(wording.blame("returned a result that contradicts its plan", &faults));
        }
        Ok(Outcome { instance, errors })
    }

    /// Puts null for what no state may hold, and says where that was. Sets get Terraform's order.
    pub(super) fn make_storable(&self, state: &mut Value) -> Vec<Fault> {
        let mut faults = Vec::new();
        if let Some(path) = first_write_only(self.block(), state) {
            faults.push(Fault { path, problem: "is write-only, but has a value".into() });
        }
        let mut storable = without_write_only(self.block(), std::mem::take(state));
        forget_unstorable(&mut storable, &mut Path::new(), &mut faults);
        *state = storable.with_sorted_sets();
        faults
    }

    fn no_answer(&self, failure: Failure, prior: &Instance) -> Error {
        let was_sent = !matches!(failure, Failure::Request(_) | Failure::Unimplemented(_));
        let advice = match (was_sent, prior.state.is_null()) {
            (false, _) => "",
            (true, true) => "\nThe object may have been created. If it was, import or delete it",
            (true, false) => "\nThe object may have changed. Run `pulumi refresh` to find out",
        };
        Error::Failed(self.wording().failure(failure) + advice)
    }
}

fn forget_unstorable(value: &mut Value, path: &mut Path, faults: &mut Vec<Fault>) {
    let mut under = |step: Step, part: &mut Value| {
        path.push(step);
        forget_unstorable(part, path, faults);
        path.pop();
    };
    let problem = match value {
        Value::Unknown => "is still unknown",
        Value::Number(number) if !number.is_finite() => "is infinite",
        Value::Typed(typed) => return forget_unstorable(&mut typed.1, path, faults),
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
