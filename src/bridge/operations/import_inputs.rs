//! The config to go with an imported object.
//!
//! A schema tells neither defaults nor conflicts, so the provider is asked. A first draft holds
//! what the state sets; then one member at a time is put in or left out, wherever the provider
//! complains, for as long as that makes its verdict better.

mod draft;
mod structure;
mod verdict;

use self::{
    draft::{Choices, Draft},
    verdict::Verdict,
};
use crate::{
    cty::{Kind, Members, Value},
    plan::propose,
    provider::{Failure, Instance, Provider, Subject},
};

/// Bounds the calls spent on complaints that no edit answers.
const MAX_TRIALS: usize = 100;

pub struct Adoption {
    /// It validates and plans no change, or is the nearest to that which the state allows. It holds
    /// only values from the state, and those that were supplied.
    pub config: Value,
    /// What the provider plans for attributes that are null in both the state and the config.
    pub defaults: Members,
}

/// `supplied` has top-level values that no state holds, such as write-only ones.
pub async fn import_inputs(
    provider: &dyn Provider,
    subject: &Subject,
    instance: &Instance,
    supplied: &Members,
) -> Result<Adoption, Failure> {
    let write = |choices| {
        let mut draft = Draft::new(&subject.schema.block, &instance.state, choices);
        if let Value::Map(config) = &mut draft.config {
            config.extend(supplied.clone());
        }
        draft
    };
    let mut draft = write(Choices::new());
    let mut verdict = verdict_on(provider, subject, instance, &draft.config).await?;
    let mut edits = draft.edits(&verdict).into_iter();
    for _ in 0..MAX_TRIALS {
        let Some(edit) = edits.next() else { break };
        let trial = write(draft.choices_with(&edit));
        let outcome = verdict_on(provider, subject, instance, &trial.config).await?;
        // If three members exclude each other, dropping one changes the errors and not their count.
        let is_progress = edit.drops_a_named_member && outcome.has_other_errors_than(&verdict);
        if outcome.is_better_than(&verdict) || is_progress {
            (draft, verdict) = (trial, outcome);
            edits = draft.edits(&verdict).into_iter();
        }
    }
    Ok(Adoption { config: draft.config, defaults: verdict.defaults })
}

async fn verdict_on(
    provider: &dyn Provider,
    subject: &Subject,
    instance: &Instance,
    config: &Value,
) -> Result<Verdict, Failure> {
    let block = &subject.schema.block;
    let (mut prior, mut config) = (instance.clone(), config.clone().with_sorted_sets());
    // What the provider cannot read back, such as a password, is for the user to add. Until then
    // an unknown stands in, so that the rest can be planned.
    for (name, _) in block.members.iter().filter(|(_, it)| it.required && !it.is_block()) {
        if let Some(value @ Value::Null) = config.get_mut(name) {
            *value = Value::Unknown;
        }
    }
    let validation = provider.validate(Kind::Resource, subject, &config).await?;
    // Providers may crash when they plan an invalid config.
    if validation.has_errors() {
        return Ok(Verdict::invalid(validation.diagnostics));
    }
    let proposed = propose(block, &mut prior.state, &mut config);
    let plan = provider.plan(subject, &prior, &proposed, &config).await?;
    Ok(Verdict::planned(block, &prior.state, validation.diagnostics, plan))
}
