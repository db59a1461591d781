//! Update.

use std::mem;

use super::{Edit, Error, Mode, apply::Outcome, limits, resource::Resource};
use crate::{ignore::Ignored, plan::Action, provider::Instance, pulumi::Properties};

impl Resource<'_> {
    /// The resource's new outputs.
    pub async fn update(&self, mut edit: Edit, mode: Mode) -> Result<Properties, Error> {
        let stored = self.open(mem::take(&mut edit.old_outputs))?;
        self.context.learn(&edit.old_inputs);
        self.context.learn(&edit.news);
        let plan = match self.kept_plan(Some(&stored), &edit.news) {
            Some(plan) => plan,
            None => {
                let ignored = Ignored::new(&edit.ignore_changes, self.object());
                self.plan_edit(&stored, &edit, &ignored).await?
            }
        };
        let view = |state| self.view_after(state, &edit.news, &stored.outputs);
        let Outcome { instance, errors } = match (plan.action, mode) {
            (Action::Replace, _) => {
                return Err(Error::Failed(
                    "the provider can make this change only by replacing the resource. Nothing was \
                     changed. Run `pulumi up` again"
                        .into(),
                ));
            }
            (_, Mode::Preview) => return Ok(view(plan.planned.instance.state)),
            (Action::Same, _) => {
                let instance =
                    Instance { state: plan.prior.state.with_sorted_sets(), ..plan.prior };
                Outcome { instance, errors: Vec::new() }
            }
            (Action::Update, Mode::Apply(timeout)) => {
                self.apply(plan, self.limit("update", timeout), &edit.news).await?
            }
        };
        let mut outputs = view(instance.state.clone());
        self.store(&mut outputs, &instance, stored.tainted)?;
        if errors.is_empty() {
            Ok(outputs)
        } else if limits::fits_in_an_error(&outputs) {
            Err(Error::Partial { id: edit.id, outputs, reasons: errors })
        } else {
            Err(Error::Failed(format!(
                "{}\nThe object's state is too large to be stored with an error. Run `pulumi \
                 refresh` to find out what has changed",
                errors.join("\n")
            )))
        }
    }
}
