//! The smallest config that leaves an object as it is. It starts as an import's, and members are
//! left out for as long as the provider's plan stays the same.

use std::collections::BTreeSet;

use super::{super::import_inputs::import_inputs, Surroundings};
use crate::{
    bridge::shared::resource::Resource,
    cty::{Block, Kind, Member, Members, Text, Type, Value},
    plan::{self, Action},
    provider::{Failure, Instance, Planned},
    translate::Field,
};

/// Stands in for a write-only value while it is found out whether one is needed.
const STAND_IN: &str = "a-value-that-is-yet-to-be-given";

/// A member in every object at its place, by the names that lead to it.
type Names = Vec<Text>;

impl Resource<'_> {
    /// The config, and the name of a write-only input in it that has only a stand-in.
    pub(super) async fn fewest_inputs(
        &self,
        instance: &Instance,
        surroundings: &Surroundings<'_>,
    ) -> Result<(Value, Option<Text>), Failure> {
        let is_unchanged = |planned: &Option<Planned>| {
            planned.as_ref().is_some_and(|it| is_same(&instance.state, &it.instance.state))
        };
        let (mut config, mut planned) = self.draft(instance, Members::new()).await?;
        let is_write_only =
            |field: &&Field| field.member.write_only && field.member.ty == Type::String;
        for field in self.object().fields.iter().filter(is_write_only) {
            if is_unchanged(&planned) {
                break;
            }
            let given = (surroundings.write_only)(&field.name);
            let value = Value::string(given.as_deref().unwrap_or(STAND_IN));
            let supplied = Members::from_iter([(field.terraform_name.clone(), value)]);
            let (trial, outcome) = self.draft(instance, supplied).await?;
            if is_unchanged(&outcome) || (planned.is_none() && outcome.is_some()) {
                if given.is_none() {
                    return Ok((trial, Some(field.name.clone())));
                }
                (config, planned) = (trial, outcome);
            }
        }
        if let Some(planned) = planned
            && !surroundings.keeps_defaults
        {
            self.prune(instance, &mut config, &planned, surroundings).await?;
        }
        Ok((config, None))
    }

    async fn draft(
        &self,
        instance: &Instance,
        supplied: Members,
    ) -> Result<(Value, Option<Planned>), Failure> {
        let found = import_inputs(self.provider(), self.subject(), instance, &supplied).await?;
        let mut config = found.config;
        self.configured.quirks.amend_imported(self.subject(), &mut config);
        let planned = self.try_plan(instance, &config).await?;
        Ok((config, planned))
    }

    /// Tries all members of one depth at once, and halves each batch that changes the plan.
    async fn prune(
        &self,
        instance: &Instance,
        config: &mut Value,
        goal: &Planned,
        surroundings: &Surroundings<'_>,
    ) -> Result<(), Failure> {
        for depth in 0.. {
            let written = written_members(self.block(), config, depth);
            if written.is_empty() {
                break;
            }
            let (mut optional, mut needed) = (BTreeSet::new(), BTreeSet::new());
            for (names, member, value) in written {
                // Only the legacy SDK gives a default to an attribute that is not computed.
                let may_be_filled = member.computed || member.is_block() || goal.legacy;
                let is_needed = member.required
                    || !may_be_filled
                    || self.names_the_object(&names)
                    || holds_text(value, surroundings.names_a_dependency);
                if is_needed {
                    needed.insert(names)
                } else {
                    optional.insert(names)
                };
            }
            let candidates = Vec::from_iter(optional.difference(&needed));
            let mut batches = vec![candidates.as_slice()];
            while let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) {
                let mut trial = config.clone();
                batch.iter().for_each(|names| leave_out(self.block(), &mut trial, names));
                let planned = self.try_plan(instance, &trial).await?;
                if planned.is_some_and(|it| is_same(&goal.instance.state, &it.instance.state)) {
                    *config = trial;
                } else if batch.len() > 1 {
                    batches.extend(<[_; 2]>::from(batch.split_at(batch.len() / 2)));
                }
            }
        }
        Ok(())
    }

    /// Without such a member, a replacement would get a made-up name.
    fn names_the_object(&self, names: &[Text]) -> bool {
        let [name] = names else { return false };
        let identity = self.subject().identity.as_ref().and_then(|it| it.block.members.get(name));
        (name != "id" && identity.is_some_and(|member| member.required))
            || self.ty.shape.autonamed_field().is_some_and(|field| field.terraform_name == *name)
    }

    /// Nothing, if the provider refuses the config.
    async fn try_plan(
        &self,
        instance: &Instance,
        config: &Value,
    ) -> Result<Option<Planned>, Failure> {
        let (provider, subject) = (self.provider(), self.subject());
        let (mut prior, mut config) = (instance.clone(), config.clone().with_sorted_sets());
        if provider.validate(Kind::Resource, subject, &config).await?.has_errors() {
            return Ok(None);
        }
        let proposed = plan::propose(self.block(), &mut prior.state, &mut config);
        let mut answer = provider.plan(subject, &prior, &proposed, &config).await?;
        if answer.has_errors() {
            return Ok(None);
        }
        self.configured.quirks.amend_plan(subject, &prior.state, &config, &mut answer.value);
        Ok(Some(answer.value))
    }
}

fn is_same(left: &Value, right: &Value) -> bool {
    plan::action(left, right, &[]) == Action::Same
}

/// The members that `object` sets `depth` blocks down, once for each object there.
fn written_members<'a>(
    block: &'a Block,
    object: &'a Value,
    depth: usize,
) -> Vec<(Names, &'a Member, &'a Value)> {
    let mut written = Vec::new();
    for (name, member) in &block.members {
        let value = object.get(name);
        match (&member.nested, depth) {
            _ if value.is_null() || *value == member.absent_value() => {}
            (_, 0) => written.push((vec![name.clone()], member, value)),
            (Some(nested), _) => {
                let objects = match member.ty {
                    Type::Object(_) => vec![value],
                    _ => value.children().collect(),
                };
                let inner = objects
                    .into_iter()
                    .flat_map(|it| written_members(&nested.block, it, depth - 1));
                written.extend(inner.map(|(mut names, member, value)| {
                    names.insert(0, name.clone());
                    (names, member, value)
                }));
            }
            (None, _) => {}
        }
    }
    written
}

fn leave_out(block: &Block, object: &mut Value, names: &[Text]) {
    let Some((name, rest)) = names.split_first() else { return };
    let Some((member, value)) = block.members.get(name).zip(object.get_mut(name)) else { return };
    match (&member.nested, rest) {
        (Some(nested), [_, ..]) => {
            nested.objects_mut(value).into_iter().for_each(|it| leave_out(&nested.block, it, rest));
        }
        _ => *value = member.absent_value(),
    }
}

fn holds_text(value: &Value, is_wanted: &dyn Fn(&str) -> bool) -> bool {
    value.as_str().is_some_and(is_wanted) || value.children().any(|it| holds_text(it, is_wanted))
}
