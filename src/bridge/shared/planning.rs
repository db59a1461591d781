//! Asks the provider for a plan, and checks it.

use super::resource::Resource;
use crate::{
    bridge::Error,
    cty::{Fault, Path, Value},
    ignore::Ignored,
    plan::{self, Action, Probe, Rigor, Verdict},
    provider::{Instance, Planned},
    pulumi::{Properties, equal_by_handles},
    settings,
    state::Stored,
    translate::{adopt_dynamic_types, to_terraform, to_terraform_lenient},
};

/// A resource in a stack, and the inputs that it is to have.
#[derive(Default)]
pub struct Edit {
    pub id: String,
    pub old_outputs: Properties,
    pub old_inputs: Properties,
    pub news: Properties,
    pub ignore_changes: Vec<String>,
}

pub struct Plan {
    /// No object, for a create.
    pub prior: Instance,
    pub config: Value,
    pub planned: Planned,
    pub replace_paths: Vec<Path>,
    pub action: Action,
}

/// A plan, with what it was made from.
pub struct KeptPlan {
    /// Absent for a create.
    pub stored: Option<Stored>,
    pub news: Properties,
    pub plan: Plan,
}

impl Resource<'_> {
    pub async fn plan_create(&self, news: &Properties) -> Result<Plan, Error> {
        let config = to_terraform(&self.for_provider(news), self.object())?;
        self.plan(Instance::default(), config, &Ignored::default()).await
    }

    /// Keeps the plan for the Create that follows.
    pub async fn plan_and_keep_create(&self, news: &Properties) -> Result<(), Error> {
        let plan = self.plan_create(news).await?;
        self.keep_plan(KeptPlan { stored: None, news: news.clone(), plan });
        Ok(())
    }

    pub async fn plan_edit(
        &self,
        stored: &Stored,
        edit: &Edit,
        ignored: &Ignored,
    ) -> Result<Plan, Error> {
        let prior = self.load_complete(&edit.id, stored).await?;
        self.plan_from(prior, &edit.old_inputs, &edit.news, ignored).await
    }

    /// Plans the change from the object `prior`, which has `old_inputs`, to `news`.
    pub async fn plan_from(
        &self,
        prior: Instance,
        old_inputs: &Properties,
        news: &Properties,
        ignored: &Ignored,
    ) -> Result<Plan, Error> {
        let mut config = to_terraform(&self.for_provider(news), self.object())?;
        if !ignored.is_empty() {
            let old_inputs = to_terraform_lenient(&self.for_provider(old_inputs), self.object());
            let warnings;
            (config, warnings) = ignored.apply(config, &old_inputs, &prior.state);
            warnings.into_iter().for_each(|warning| self.context.warn(warning));
        }
        adopt_dynamic_types(&mut config, &prior.state);
        self.plan(prior, config, ignored).await
    }

    pub fn keep_plan(&self, kept: KeptPlan) {
        self.memory().plans.insert(self.urn(), kept);
    }

    /// The plan that Check or Diff kept, if it was made from the same values.
    pub fn kept_plan(&self, stored: Option<&Stored>, news: &Properties) -> Option<Plan> {
        let kept = self.memory().plans.take(self.urn())?;
        (kept.stored.as_ref() == stored && equal_by_handles(&kept.news, news)).then_some(kept.plan)
    }

    async fn plan(
        &self,
        mut prior: Instance,
        config: Value,
        ignored: &Ignored,
    ) -> Result<Plan, Error> {
        let (block, subject) = (self.block(), self.subject());
        let mut config = config.with_sorted_sets();
        let proposed = plan::propose(block, &mut prior.state, &mut config);
        let reply = self.call_plan(&prior, &proposed, &config).await;
        let mut planned = self.replies().value_or_rejection(reply)?;

        let state = &planned.instance.state;
        if state.as_map().is_none() {
            return Err(self.invalid_plan(&[Fault::new("is missing")]));
        }
        if let Some(path) = plan::first_write_only(block, state) {
            let problem = "is write-only, but has a value in the plan".into();
            return Err(self.invalid_plan(&[Fault { path, problem }]));
        }
        if planned.legacy {
            planned.instance.state = ignored.reapply(planned.instance.state, &prior.state);
        } else {
            let is_loose = self.bridge.settings.loose_plan_checks;
            let rigor = if is_loose { Rigor::OpenTofu } else { Rigor::Strict };
            match plan::check_plan(block, &prior.state, &config, &proposed, state, rigor) {
                Verdict::Valid => {}
                Verdict::Invalid(faults) => {
                    let loose = Rigor::OpenTofu;
                    let verdict =
                        plan::check_plan(block, &prior.state, &config, &proposed, state, loose);
                    return Err(self.refusal(&faults, verdict == Verdict::Valid));
                }
                Verdict::Unstable(unstable) => {
                    let what = "planned a change with no edit behind it, which is left out";
                    self.context.warn(self.wording().violation(what, &unstable.faults));
                    planned.instance.state = unstable.planned;
                    if let Some(probe) = unstable.probe
                        && !self.probe_finds_change(&probe, &prior, &proposed).await?
                    {
                        planned = Planned { instance: prior.clone(), ..Planned::default() };
                    }
                }
            }
        }
        self.configured.quirks.amend_plan(subject, &prior.state, &config, &mut planned);

        let state = &planned.instance.state;
        planned.replace_paths.extend(self.forced_replacements(&prior.state, state));
        let replace_paths = plan::replace_paths(block, &prior.state, state, &planned.replace_paths)
            .map_err(|fault| self.invalid_plan(&[fault]))?;
        let action = plan::action(&prior.state, state, &replace_paths);
        Ok(Plan { prior, config, planned, replace_paths, action })
    }

    async fn probe_finds_change(
        &self,
        probe: &Probe,
        prior: &Instance,
        proposed: &Value,
    ) -> Result<bool, Error> {
        let reply = self.call_plan(prior, proposed, &probe.config).await;
        let answer = reply.map_err(|failure| Error::Failed(self.wording().failure(failure)))?;
        // The program did not write this config, so the provider's complaints are not for the user.
        Ok(answer.errors().next().is_none()
            && probe.finds_change(self.block(), &prior.state, &answer.value.instance.state))
    }

    fn invalid_plan(&self, faults: &[Fault]) -> Error {
        self.refusal(faults, false)
    }

    fn refusal(&self, faults: &[Fault], opentofu_applies_it: bool) -> Error {
        let mut reason =
            self.wording().violation("made an invalid plan, so nothing was changed", faults);
        if opentofu_applies_it {
            let setting = settings::LOOSE_PLAN_CHECKS;
            reason += &format!(". To apply the plan as OpenTofu would, set {setting}=1");
        }
        Error::Rejected(vec![reason])
    }
}
