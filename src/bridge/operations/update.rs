//! Update.

use std::mem;

use crate::{
    bridge::{
        Error,
        shared::{
            apply::Outcome,
            limits,
            memory::Live,
            outputs::History,
            planning::{Edit, Plan},
            resource::Resource,
            timeouts::{Limit, Mode},
        },
    },
    cty::{Block, Value},
    ignore::Ignored,
    plan::Action,
    provider::Instance,
    pulumi::Properties,
    state::Stored,
};

impl Resource<'_> {
    /// The resource's new outputs.
    pub async fn update(&self, mut edit: Edit, mode: Mode) -> Result<Properties, Error> {
        let stored = Stored::open(mem::take(&mut edit.old_outputs))?;
        self.learn_assets(&edit.news);
        let plan = match self.kept_plan(Some(&stored), &edit.news) {
            Some(plan) => plan,
            None => {
                let ignored = Ignored::new(&edit.ignore_changes, self.object());
                self.plan_edit(&stored, &edit, &ignored).await?
            }
        };
        let view = |state| self.view_after(state, &edit, &stored.outputs);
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
                let read_limit = self.limit_from_inputs("read", None, &edit.news);
                self.apply_update(plan, self.limit("update", timeout), read_limit).await?
            }
        };
        let mut outputs = view(instance.state.clone());
        self.store(&mut outputs, &instance, &History::of(&stored))?;
        if errors.is_empty() {
            let Edit { id, news: inputs, ignore_changes, .. } = edit;
            let generation = stored.generation();
            self.remember_live(Live { id, generation, instance, inputs, ignore_changes });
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

    async fn apply_update(
        &self,
        mut plan: Plan,
        limit: Limit,
        read_limit: Limit,
    ) -> Result<Outcome, Error> {
        // Providers expect the identity that Terraform's refresh would have stored. If the read
        // fails, the update may still work without it.
        if self.subject().identity.is_some()
            && plan.planned.instance.identity.is_null()
            && let Ok(Some(found)) = self.reread(&plan.prior, read_limit).await
        {
            plan.planned.instance.identity = found.identity;
        }
        let (prior, is_legacy) = (plan.prior.state.clone(), plan.planned.legacy);
        let mut outcome = self.apply(plan, limit).await?;
        if !outcome.errors.is_empty() {
            let returned = mem::take(&mut outcome.instance);
            outcome.instance = self.after_failure(&prior, returned, is_legacy, read_limit).await;
        }
        Ok(outcome)
    }

    /// The object after an update that failed. Terraform reads before each plan and Pulumi does
    /// not, so a wrong state would stay.
    async fn after_failure(
        &self,
        prior: &Value,
        returned: Instance,
        is_legacy: bool,
        limit: Limit,
    ) -> Instance {
        // The legacy SDK returns the planned values even if none was applied, and a read keeps
        // those that it cannot see. So it starts from the old inputs, unless they find nothing.
        let reverted = is_legacy.then(|| Instance {
            state: with_inputs_of(self.block(), prior, &returned.state),
            ..returned.clone()
        });
        for known in reverted.iter().chain([&returned]) {
            match self.reread(known, limit).await {
                Ok(Some(found)) => return found,
                Ok(None) => {}
                Err(_) => break,
            }
        }
        self.context.warn(
            "the object could not be read after the failed update. Run `pulumi refresh` to find \
             out what has changed"
                .into(),
        );
        reverted.unwrap_or(returned)
    }
}

/// `returned`, with the settable members of `prior`.
fn with_inputs_of(block: &Block, prior: &Value, returned: &Value) -> Value {
    let state = block.build(|name, member| {
        let side = if member.is_settable() && name != "id" { prior } else { returned };
        side.get(name).clone()
    });
    state.with_sorted_sets()
}
