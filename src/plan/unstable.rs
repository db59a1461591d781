//! Repairs the plan for a set that the program has not edited, but that the provider would change.
//!
//! The Plugin Framework looks a planned set element up in the config by its value. It does not find
//! one that has gained a computed value, and then puts static defaults in place of configured values.
//! Applying that would do harm, and the next plan would undo it.

use super::{
    applied::may_become,
    compare::{equal, in_member},
    validity::{LOST, Rigor, Versions, check_member, fits, loses_element},
};
use crate::cty::{Block, Fault, Member, Nesting, Step, Value, pairing::Pairing};

/// One position in the values that [`propose`](super::propose) aligned, and in the plan.
pub(super) struct Repair<'a> {
    pub prior: &'a Value,
    pub proposed: &'a Value,
    /// Gets each unstable set as it is proposed, with its computed values written out.
    pub config: &'a mut Value,
    /// Gets the configured values back.
    pub planned: &'a mut Value,
}

impl Repair<'_> {
    /// Repairs the unstable sets in an object, and returns a fault for each.
    pub fn object(&mut self, block: &Block) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (name, member) in &block.members {
            let found = self.part(&name.into()).map(|mut part| part.member(member));
            faults.extend(found.into_iter().flatten().map(|it| in_member(it, name, member)));
        }
        faults
    }

    fn member(&mut self, member: &Member) -> Vec<Fault> {
        let Some(nested) = &member.nested else { return Vec::new() };
        let steps: Vec<Step> = match (nested.nesting, &*self.config) {
            (Nesting::Single | Nesting::Group, _) => return self.object(&nested.block),
            (_, Value::Set(_)) => return Vec::from_iter(self.set(member, &nested.block)),
            (_, Value::Map(elements)) => elements.keys().map(Step::from).collect(),
            (_, list) => (0..list.elements().len()).map(Step::from).collect(),
        };
        let mut faults = Vec::new();
        for step in steps {
            let found = self.part(&step).map(|mut part| part.object(&nested.block));
            faults.extend(found.into_iter().flatten().map(|it| it.under(step.clone())));
        }
        faults
    }

    fn set(&mut self, member: &Member, block: &Block) -> Option<Fault> {
        let at = Versions { prior: self.prior, config: self.config, planned: self.planned };
        if !equal(self.proposed, self.prior) || !loses_element(block, at) {
            return None;
        }
        let repaired = with_configured_values(block, at);
        // The rest of the set's plan counts only if it changes something, as when an input is removed
        // from an element and its default takes over.
        let is_change = !may_become(block, &repaired, self.prior)
            && check_member(member, Versions { planned: &repaired, ..at }, Rigor::Strict)
                .is_empty();
        *self.planned = if is_change { repaired } else { self.prior.clone() };
        self.config.clone_from(self.prior);
        Some(Fault::new(LOST))
    }

    fn part(&mut self, step: &Step) -> Option<Repair<'_>> {
        fn find<'v>(value: &'v mut Value, step: &Step) -> Option<&'v mut Value> {
            match (value, step) {
                (value, Step::Key(key)) => value.get_mut(key),
                (Value::List(elements), Step::Index(index)) => elements.get_mut(*index),
                (_, Step::Index(_)) => None,
            }
        }
        let path = std::slice::from_ref(step);
        Some(Repair {
            prior: self.prior.find(path)?,
            proposed: self.proposed.find(path)?,
            config: find(self.config, step)?,
            planned: find(self.planned, step)?,
        })
    }
}

/// The planned set, with the prior value for each member that contradicts the config.
fn with_configured_values(block: &Block, at: Versions) -> Value {
    let (config, planned) = (at.config.elements(), at.planned.elements());
    let intact = Pairing::new(config, planned).by(|config, planned| fits(block, config, planned));
    let pairing = Pairing::new(at.prior.elements(), planned)
        .by_choice(|i| *intact.of_left.get(i)?)
        .by_likeness()
        .by_order();
    let repaired = at.prior.elements().iter().enumerate().map(|(i, prior)| {
        let Some(planned) = pairing.partner(i).filter(|it| it.as_map().is_some()) else {
            return prior.clone();
        };
        block.build(|name, member| {
            let [prior, config, planned] = [prior, at.config.at(i), planned].map(|it| it.get(name));
            let faults = check_member(member, Versions { prior, config, planned }, Rigor::Strict);
            if faults.is_empty() { planned.clone() } else { prior.clone() }
        })
    });
    Value::Set(repaired.collect())
}
