//! Finds the elements that are added to and removed from lists and sets, and the index at which
//! the engine should draw each.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{
    Kind,
    matching::is_kept,
    place::{Finding, Place, is_all_zero},
    subsequence::common_subsequence,
};
use crate::{
    cty::{Value, pairing::Pairing},
    pulumi::Segment,
    translate::{Shape, WrittenSet, is_within},
};

/// A planned element, and its index in the new inputs.
#[derive(Clone, Copy)]
struct New<'a> {
    planned: &'a Value,
    index: usize,
}

/// A prior element, and its indexes in the old inputs and outputs.
#[derive(Clone, Copy)]
struct Old<'a> {
    prior: &'a Value,
    input: Option<usize>,
    output: Option<usize>,
}

impl<'a> Place<'a> {
    pub fn set(self, shape: &Shape) -> Vec<Finding> {
        let (prior, planned) = (self.prior.elements(), self.planned.elements());
        let [news, inputs, outputs] =
            [self.new, self.input, self.output].map(|side| WrittenSet::new(side.value.elements()));
        let new_indexes = news.indexes_of(planned, &inputs, prior);
        let input_indexes = inputs.indexes_of(prior, &news, planned);
        let output_indexes = outputs.indexes_of(prior, &WrittenSet::default(), &[]);
        let new = |at: usize| Some(New { planned: &planned[at], index: new_indexes[at]? });
        let old = |at: usize| Old {
            prior: &prior[at],
            input: input_indexes[at],
            output: output_indexes[at],
        };

        let prior_of_input: HashMap<_, _> =
            (0..prior.len()).filter_map(|at| Some((inputs.at(input_indexes[at]?), at))).collect();
        let partners = self.prior_partners(&new_indexes, |at| {
            prior_of_input.get(news.at(new_indexes[at]?)).copied()
        });

        let (mut added, mut stays, mut gains_unwritten) =
            (Vec::new(), vec![false; prior.len()], false);
        for (at, partner) in partners.into_iter().enumerate() {
            let is_same =
                |new, old| self.element(new, old).findings(shape.element_at(0)).is_empty();
            match (new(at), partner) {
                (None, None) => gains_unwritten |= !is_all_zero(&planned[at]),
                (None, Some(partner)) => stays[partner] = true,
                (Some(new), Some(partner)) if is_same(new, old(partner)) => stays[partner] = true,
                (Some(new), _) => added.push(new),
            }
        }
        let removed = (0..prior.len()).filter(|at| !stays[*at]).map(old).collect();
        match self.draw(added, removed, shape) {
            findings if findings.is_empty() && gains_unwritten => vec![self.whole().unwritten()],
            findings => findings,
        }
    }

    /// For each planned element of a set, the prior element that it may be an unchanged copy of.
    /// `same_input` gives the prior element whose old input equals a planned element's new input.
    fn prior_partners(
        self,
        new_indexes: &[Option<usize>],
        same_input: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Option<usize>> {
        let (prior, planned) = (self.prior.elements(), self.planned.elements());
        // A computed unknown may keep its prior value. An unknown input counts as an edit.
        let awaits_input = |at: usize| {
            let written = new_indexes[at].and_then(|index| self.new.property.items().get(index));
            written.is_some_and(|item| item.holds_unknown()) && !planned[at].is_wholly_known()
        };
        let (positions, settled): (Vec<_>, Vec<_>) = (0..planned.len())
            .filter(|at| !awaits_input(*at))
            .map(|at| (at, planned[at].clone()))
            .unzip();

        let keeps = |planned: &Value, prior: &Value| is_kept(planned, prior, self.legacy);
        let as_written = |at: usize| same_input(positions[at]);
        let pairing = Pairing::new(&settled, prior)
            .by_choice(|at| as_written(at).filter(|old| keeps(&settled[at], &prior[*old])))
            .by_equality()
            .by(keeps)
            .by_choice(as_written);
        let mut partners = vec![None; planned.len()];
        positions.iter().zip(pairing.of_left).for_each(|(at, partner)| partners[*at] = partner);
        partners
    }

    /// Aligns elements by their inputs, because computed members keep their index when elements shift.
    pub fn list(self, shape: &Shape) -> Vec<Finding> {
        let (prior, planned) = (self.prior.elements(), self.planned.elements());
        if self.new.value.elements().len() != planned.len() {
            return vec![self.whole()];
        }
        let [has_inputs, has_outputs] =
            [self.input, self.output].map(|side| side.value.elements().len() == prior.len());
        let as_it_was_written = |(index, prior): (usize, &Value)| {
            let written = self.input.value.at(index);
            let holds = has_inputs && !written.is_null() && is_within(written, prior);
            if holds { written } else { prior }.untyped().clone().with_sorted_sets()
        };
        let before: Vec<_> = prior.iter().enumerate().map(as_it_was_written).collect();
        let after =
            self.new.value.elements().iter().map(|it| it.untyped().clone().with_sorted_sets());
        let (moved_from, moved_to) = shifts(&before, &after.collect::<Vec<_>>());
        let added = (0..).zip(planned).filter(|(index, _)| !moved_to.contains(index));
        let removed = (0..).zip(prior).filter(|(index, _)| !moved_from.contains(index));
        let old = |(index, prior)| Old {
            prior,
            input: has_inputs.then_some(index),
            output: has_outputs.then_some(index),
        };
        self.draw(
            added.map(|(index, planned)| New { planned, index }).collect(),
            removed.map(old).collect(),
            shape,
        )
    }

    /// The engine draws one line per index. So a removal is drawn at its index in the old outputs or
    /// inputs if that is free, and otherwise as an update to the element that is added there.
    fn draw(self, added: Vec<New<'a>>, removed: Vec<Old<'a>>, shape: &Shape) -> Vec<Finding> {
        let (shows_inputs, shows_outputs) = (self.input.shows_items(), self.output.shows_items());
        let mut can_draw = shows_inputs || shows_outputs;
        let mut added: BTreeMap<_, _> = added.into_iter().map(|new| (new.index, new)).collect();
        let mut taken: HashSet<_> = added.keys().copied().collect();
        let mut findings = Vec::new();
        let line =
            |kind, input_diff, index| Finding::new(kind, input_diff).under(Segment::Index(index));

        let mut unplaced = Vec::new();
        for old in removed {
            match old.output.filter(|index| shows_outputs && taken.insert(*index)) {
                Some(index) => findings.push(line(Kind::Delete, false, index)),
                None => unplaced.push(old),
            }
        }
        for old in unplaced {
            let mut indexes = [old.output, old.input].into_iter().flatten();
            if let Some(index) = old.input.filter(|index| shows_inputs && taken.insert(*index)) {
                findings.push(line(Kind::Delete, true, index));
            } else if let Some(new) = indexes.find_map(|index| added.remove(&index)) {
                for mut edit in self.element(new, old).findings(shape.element_at(new.index)) {
                    // The index is occupied on both sides, so this is an update even to or from null.
                    if edit.path_upwards.is_empty() {
                        edit.kind = Kind::Update;
                    }
                    findings.push(edit.under(Segment::Index(new.index)));
                }
            } else {
                findings.push(Finding::new(Kind::Delete, false));
                can_draw = false;
            }
        }
        findings.extend(added.into_keys().map(|index| line(Kind::Add, shows_inputs, index)));
        self.drawable(findings, can_draw)
    }

    fn element(self, new: New<'a>, old: Old<'a>) -> Self {
        Self {
            new: self.new.item(Some(new.index), new.index),
            input: self.input.item(old.input, new.index),
            output: self.output.item(old.output, new.index),
            prior: old.prior,
            planned: new.planned,
            ..self
        }
    }
}

/// The old and the new indexes of the list elements that only shift.
fn shifts(before: &[Value], after: &[Value]) -> (HashSet<usize>, HashSet<usize>) {
    let staying = common_subsequence(before, after);
    let (from, to): (HashSet<_>, HashSet<_>) = staying.iter().copied().unzip();
    // If elements move past one that keeps its index, that one would be removed and added at the
    // same index, which cannot be drawn. Compare index by index instead.
    let is_passed = |at: usize| before[at] == after[at] && !from.contains(&at) && !to.contains(&at);
    if (0..before.len().min(after.len())).any(is_passed) {
        return Default::default();
    }
    staying.into_iter().filter(|(from, to)| from != to).unzip()
}
