//! What it takes for two values to be one element.

use foldhash::{HashMap, HashSet};

use crate::{
    cty::{Value, pairing::Pairing},
    translate::pair,
};

/// Whether `planned` may turn out as `prior`.
pub fn is_kept(planned: &Value, prior: &Value, legacy: bool) -> bool {
    let keeps = |planned: &Value, prior: &Value| is_kept(planned, prior, legacy);
    match (planned.untyped(), prior.untyped()) {
        (Value::Unknown, _) => true,
        (Value::Map(planned), Value::Map(prior)) => {
            planned.keys().eq(prior.keys())
                && planned.values().zip(prior.values()).all(|(a, b)| keeps(a, b))
        }
        (Value::List(planned), Value::List(prior)) => {
            planned.len() == prior.len() && planned.iter().zip(prior).all(|(a, b)| keeps(a, b))
        }
        (Value::Set(planned), Value::Set(prior)) => {
            planned.len() == prior.len()
                && Pairing::new(planned, prior).by(keeps).lone_left().next().is_none()
        }
        (planned, prior) => planned == prior || (legacy && are_null_and_zero(planned, prior)),
    }
}

pub fn are_null_and_zero(a: &Value, b: &Value) -> bool {
    (a.is_null() && b.is_zero()) || (a.is_zero() && b.is_null())
}

/// Every known scalar in `value`, with the last key on the way to it.
pub fn scalars(value: &Value) -> HashSet<(&str, &Value)> {
    fn collect<'a>(key: &'a str, value: &'a Value, found: &mut HashSet<(&'a str, &'a Value)>) {
        match value.untyped() {
            Value::Null | Value::Unknown => {}
            Value::Map(members) => members.iter().for_each(|(key, it)| collect(key, it, found)),
            Value::List(elements) | Value::Set(elements) => {
                elements.iter().for_each(|element| collect(key, element, found));
            }
            scalar => drop(found.insert((key, scalar))),
        }
    }
    let mut found = HashSet::default();
    collect("", value, &mut found);
    found
}

/// The elements of a set as Pulumi has them: in an order, and perhaps more than once.
#[derive(Default)]
pub struct Written {
    pub distinct: Vec<Value>,
    /// For each distinct element, the index at which it first stands.
    pub first_indexes: Vec<usize>,
    /// For each index, the position of its element among the distinct ones.
    pub positions: Vec<usize>,
}

impl Written {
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
    /// A provider may respell an element past recognition. The other side of the change helps then:
    /// what is written on both sides goes with what the provider has on both.
    pub fn indexes_of(
        &self,
        actual: &[Value],
        other_written: &Self,
        other_actual: &[Value],
    ) -> Vec<Option<usize>> {
        let mut pairing = pair(&self.distinct, actual);
        if pairing.lone_left().next().is_some() {
            let written_twice: HashSet<_> = other_written.distinct.iter().collect();
            let held_twice: HashSet<_> = other_actual.iter().collect();
            let (mut lasting, mut passing): (Vec<_>, Vec<_>) =
                pairing.lone_right().partition(|at| held_twice.contains(&actual[*at]));
            let (mut lasting, mut passing) = (lasting.drain(..), passing.drain(..));
            pairing = pairing.by_choice(|at| match written_twice.contains(&self.distinct[at]) {
                true => lasting.next(),
                false => passing.next(),
            });
        }
        let positions = pairing.by_order().of_right.into_iter();
        positions.map(|position| Some(self.first_indexes[position?])).collect()
    }
}
