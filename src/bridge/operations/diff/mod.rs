//! Diff: the plan decides what happens to a resource, and the inputs explain it.

mod decisions;
mod question;

use std::mem;

use self::{decisions::Entries, question::Question};
use crate::{
    bridge::{
        Error,
        shared::{
            memory::Live,
            planning::{Edit, KeptPlan, Plan},
            resource::Resource,
            sameness::Replacement,
        },
    },
    cty::Text,
    diff::{Change, Explanation, changed_leaves, compare_inputs, explain},
    ignore::Ignored,
    plan::Action,
    pulumi::Properties,
    state::Stored,
    translate::{carry_secrets, to_terraform},
};

/// A change to a resource. It is a replacement if any entry replaces.
#[derive(Debug, Default)]
pub struct Difference {
    pub entries: Entries,
    /// Set on an update too, because `replaceOnChanges` can turn it into a replacement.
    pub deletes_first: bool,
}

impl Resource<'_> {
    /// Nothing, if the resource stays as it is.
    pub async fn diff(&self, mut edit: Edit) -> Result<Option<Difference>, Error> {
        let note = self.memory().notes.take(self.urn());
        let stored = Stored::open(mem::take(&mut edit.old_outputs))?;
        match Question::of(note, &stored, &edit) {
            Question::Edit { is_autonamed } => self.diff_edit(stored, edit, is_autonamed).await,
            Question::Drift(drifted) => self.diff_drift(&stored, &edit, &drifted).await,
            Question::Dependent => self.diff_dependent(&stored, edit).await,
            Question::Tainted { is_autonamed } => self.diff_tainted(edit, is_autonamed).await,
        }
    }

    async fn diff_edit(
        &self,
        stored: Stored,
        mut edit: Edit,
        is_autonamed: bool,
    ) -> Result<Option<Difference>, Error> {
        let ignored = Ignored::new(&edit.ignore_changes, self.object());
        let plan = match self.plan_edit(&stored, &edit, &ignored).await {
            Err(rejection @ Error::Rejected(_)) if is_autonamed => {
                // An edit can make the kept name invalid. A replacement would get another, or none.
                edit.news = self.without_optional_name(&edit.news).ok_or(rejection.clone())?;
                let plan = self.plan_edit(&stored, &edit, &ignored).await.ok();
                plan.filter(|plan| plan.action == Action::Replace).ok_or(rejection)?
            }
            planned => planned?,
        };
        let difference = self.difference(&stored, &edit, &ignored, &plan, is_autonamed)?;
        if plan.action == Action::Replace {
            self.plan_replacement(&edit.news, is_autonamed).await?;
            return Ok(difference);
        }
        self.remember_live(Live {
            id: edit.id,
            generation: stored.generation(),
            instance: plan.prior.clone(),
            inputs: edit.news.clone(),
            ignore_changes: edit.ignore_changes,
        });
        if difference.is_some() {
            self.keep_plan(KeptPlan { stored: Some(stored), news: edit.news, plan });
        }
        Ok(difference)
    }

    async fn diff_dependent(
        &self,
        stored: &Stored,
        mut edit: Edit,
    ) -> Result<Option<Difference>, Error> {
        let inputs_fit = to_terraform(&edit.news, self.object()).is_ok();
        if !inputs_fit {
            decisions::keep_only_changed_inputs(self.object(), &mut edit);
        }
        let ignored = Ignored::new(&edit.ignore_changes, self.object());
        let plan = self.plan_edit(stored, &edit, &ignored).await?;
        // With no Check, it is not known who gave the name.
        let may_be_autonamed = true;
        let difference = self.difference(stored, &edit, &ignored, &plan, may_be_autonamed)?;
        if plan.action == Action::Replace && inputs_fit {
            self.plan_replacement(&edit.news, may_be_autonamed).await?;
        }
        Ok(difference)
    }

    async fn diff_drift(
        &self,
        stored: &Stored,
        edit: &Edit,
        drifted: &[Text],
    ) -> Result<Option<Difference>, Error> {
        if drifted.is_empty() {
            return Ok(None);
        }
        let ignored = Ignored::new(&edit.ignore_changes, self.object());
        let explanation = match self.plan_edit(stored, edit, &ignored).await {
            Ok(plan) if plan.action == Action::Same => return Ok(None),
            Ok(plan) => self.explain(stored, edit, &ignored, &plan),
            // The stored inputs may suit only an older provider, or the object as it was.
            Err(Error::Rejected(_)) => compare_inputs(self.object(), &edit.old_inputs, &edit.news),
            Err(other) => return Err(other),
        };
        let entries = decisions::drift_entries(explanation, drifted);
        Ok((!entries.is_empty()).then_some(Difference { entries, deletes_first: false }))
    }

    async fn diff_tainted(
        &self,
        edit: Edit,
        is_autonamed: bool,
    ) -> Result<Option<Difference>, Error> {
        // Unchecked inputs may fit only an older provider.
        if to_terraform(&edit.news, self.object()).is_ok() {
            self.plan_replacement(&edit.news, is_autonamed).await?;
        }
        Ok(Some(Difference {
            entries: decisions::taint_entries(self.object(), &edit),
            // Nothing depends on a half-made object yet, and it may hold the name of the new one.
            deletes_first: !is_autonamed
                || self.bridge.package.deletes_first
                || self.original_deletes_first(&edit.news),
        }))
    }

    fn difference(
        &self,
        stored: &Stored,
        edit: &Edit,
        ignored: &Ignored,
        plan: &Plan,
        is_autonamed: bool,
    ) -> Result<Option<Difference>, Error> {
        let entries = if plan.action == Action::Same {
            let Some(entries) = self.state_only_entries(stored, edit, plan) else {
                return Ok(None);
            };
            self.context
                .inform("only the stored state changes; the object itself stays as it is".into());
            entries
        } else {
            self.ensure_known_type(stored, plan)?;
            let explanation = self.explain(stored, edit, ignored, plan);
            self.show_planned(&explanation.unexplained, stored, edit, plan);
            explanation.entries
        };
        let deletes_first = self.bridge.package.deletes_first
            || (plan.action == Action::Replace && self.original_deletes_first(&edit.news))
            || self.is_same_object(plan, ignored, is_autonamed);
        Ok(Some(Difference { entries, deletes_first }))
    }

    /// After "no change" the engine keeps the old outputs, so new ones need an update. The Go
    /// bridge's state never asks for one, so that switching shows no change.
    fn state_only_entries(&self, stored: &Stored, edit: &Edit, plan: &Plan) -> Option<Entries> {
        stored.record.as_ref()?;
        let current = self.view_in_any_order(&plan.prior.state, &edit.news);
        let entries = decisions::outdated_output_entries(&stored.outputs, &current, edit);
        (self.is_moved(stored) || !entries.is_empty()).then_some(entries)
    }

    fn is_same_object(&self, plan: &Plan, ignored: &Ignored, is_autonamed: bool) -> bool {
        let made_names = self.randomly_named_fields().filter(|_| is_autonamed);
        let ignored = self.object().fields.iter().filter(|field| ignored.covers(&field.name));
        let replacement = Replacement {
            subject: self.subject(),
            prior: &plan.prior,
            config: &plan.config,
            planned: &plan.planned.instance.state,
            unsettled: ignored.chain(made_names).map(|it| it.terraform_name.clone()).collect(),
            natural_key: self.configured.quirks.natural_key(self.subject()),
        };
        replacement.is_same_object()
    }

    /// Plans the new object now, so that nothing is deleted for a replacement that cannot be made.
    async fn plan_replacement(&self, news: &Properties, is_autonamed: bool) -> Result<(), Error> {
        let outcome = self.plan_and_keep_create(news).await;
        // The engine checks a replacement's inputs afresh, and that drops a refused name.
        if is_autonamed
            && matches!(outcome, Err(Error::Rejected(_)))
            && let Some(nameless) = self.without_optional_name(news)
        {
            return self.plan_create(&nameless).await.map(drop).or(outcome);
        }
        outcome
    }

    fn without_optional_name(&self, inputs: &Properties) -> Option<Properties> {
        let field = self.ty.shape.autonamed_field().filter(|field| !field.member.required)?;
        let mut inputs = inputs.clone();
        inputs.remove(&field.name).map(|_| inputs)
    }

    /// Refuses to act on state that an alias may have brought from another type. An upgrade may
    /// rightly drop outputs, so after one only a replacement is refused.
    fn ensure_known_type(&self, stored: &Stored, plan: &Plan) -> Result<(), Error> {
        let was_upgraded = stored.version() < self.subject().schema.version;
        match self.foreign_output_advice(stored) {
            Some(advice) if plan.action == Action::Replace || !was_upgraded => {
                Err(Error::Failed(advice))
            }
            _ => Ok(()),
        }
    }

    fn explain(&self, stored: &Stored, edit: &Edit, ignored: &Ignored, plan: &Plan) -> Explanation {
        explain(&Change {
            object: self.object(),
            old_inputs: &edit.old_inputs,
            old_outputs: &stored.outputs,
            news: &edit.news,
            ignored,
            prior: &plan.prior.state,
            planned: &plan.planned.instance.state,
            replace_paths: &plan.replace_paths,
            legacy: plan.planned.legacy,
        })
    }

    /// The engine draws only inputs, so a planned value reaches the user through the log.
    fn show_planned(&self, names: &[Text], stored: &Stored, edit: &Edit, plan: &Plan) {
        if names.is_empty() {
            return;
        }
        let state = plan.planned.instance.state.clone();
        let mut planned = self.view_after(state, edit, &stored.outputs);
        carry_secrets(&mut planned, &stored.outputs, self.object());
        let mut current = stored.outputs.clone();
        carry_secrets(&mut current, &planned, self.object());
        let leaves = changed_leaves(self.object(), names, &current, &planned);
        if !leaves.is_empty() {
            let (name, token) = (self.context.urn.name(), self.context.urn.token());
            self.context
                .inform(format!("the provider plans to change `{name}` ({token}):{leaves}"));
        }
    }
}
