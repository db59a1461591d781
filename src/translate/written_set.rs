//! A set as Pulumi has it: an array, which has an order and may repeat an element.

use foldhash::{HashMap, HashSet};

use super::likeness::pair;
use crate::cty::Value;

#[derive(Default)]
pub struct WrittenSet {
    /// Without repeats. Elements that hold an unknown never count as repeats.
    pub distinct: Vec<Value>,
    /// For each distinct element, the first index at which it is written.
    pub first_indexes: Vec<usize>,
    /// For each index, the position of its element among the distinct ones.
    pub positions: Vec<usize>,
}

impl WrittenSet {
    pub fn new(elements: &[Value]) -> Self {
        let mut written = Self::default();
        let mut seen = HashMap::default();
        for (index, element) in elements.iter().enumerate() {
            let element = element.untyped().clone().with_sorted_sets();
            let next = written.distinct.len();
            let position = if element.is_wholly_known() {
                *seen.entry(element.clone()).or_insert(next)
            } else {
                next
            };
            if position == next {
                written.distinct.push(element);
                written.first_indexes.push(index);
            }
            written.positions.push(position);
        }
        written
    }

    pub fn at(&self, index: usize) -> &Value {
        &self.distinct[self.positions[index]]
    }

    /// For each of the provider's elements, the index at which it is written.
    ///
    /// A provider may rewrite an element so that it shares no value with what was written. Then the
    /// other side of the change (old or new) decides: an element that is written on both sides is
    /// paired with one that the provider has on both sides.
    pub fn indexes_of(
        &self,
        actual: &[Value],
        other_written: &Self,
        other_actual: &[Value],
    ) -> Vec<Option<usize>> {
        let mut pairing = pair(&self.distinct, actual);
        if pairing.lone_left().next().is_some() {
            let also_written: HashSet<_> = other_written.distinct.iter().collect();
            let also_actual: HashSet<_> = other_actual.iter().collect();
            let (mut unchanged, mut changed): (Vec<_>, Vec<_>) =
                pairing.lone_right().partition(|at| also_actual.contains(&actual[*at]));
            let (mut unchanged, mut changed) = (unchanged.drain(..), changed.drain(..));
            pairing = pairing.by_choice(|at| match also_written.contains(&self.distinct[at]) {
                true => unchanged.next(),
                false => changed.next(),
            });
        }
        let positions = pairing.by_order().of_right.into_iter();
        positions.map(|position| Some(self.first_indexes[position?])).collect()
    }
}
