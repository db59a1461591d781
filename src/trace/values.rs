//! Ways to compare Pulumi's values without their schema.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::{HashMap, quality::FixedState};

use crate::{
    cty::Text,
    pulumi::{Properties, Property, Segment, is_internal},
};

/// Past this many comparisons, elements that are not equal stay unpaired.
const MAX_COMPARISONS: usize = 1_000_000;

/// The entries of an object, without internal keys and nulls. The engine treats null as absent.
pub fn visible(object: &Property) -> impl Iterator<Item = (&Text, &Property)> {
    let entries = object.as_object().into_iter().flatten();
    entries.filter(|(key, value)| !is_internal(key) && !value.is_null())
}

/// The entry called `key`, or null.
pub fn member<'a>(object: &'a Property, key: &str) -> &'a Property {
    object.as_object().and_then(|entries| entries.get(key)).unwrap_or(&Property::Null)
}

/// The element at `index`, or null.
pub fn item(array: &Property, index: usize) -> &Property {
    array.items().get(index).unwrap_or(&Property::Null)
}

pub fn at<'a>(value: &'a Property, path: &[Segment]) -> &'a Property {
    path.iter().fold(value, |value, segment| match segment {
        Segment::Key(key) => member(value, key),
        Segment::Index(index) => item(value, *index),
        Segment::Any => &Property::Null,
    })
}

/// A hash that ignores secret marks, null entries and internal keys.
pub fn digest(value: &Property) -> u64 {
    digest_with(value, |_| ())
}

/// Like [`digest`], but also ignores the order of arrays.
pub fn unordered_digest(value: &Property) -> u64 {
    digest_with(value, <[u64]>::sort_unstable)
}

/// Like [`digest`], but includes the top-level internal keys.
pub fn state_digest(state: &Properties) -> u64 {
    let entries = state.iter().filter(|(_, value)| !value.is_null());
    FixedState::default().hash_one(Vec::from_iter(entries.map(|(key, it)| (key, digest(it)))))
}

fn digest_with(value: &Property, arrange: fn(&mut [u64])) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    std::mem::discriminant(value.plain()).hash(&mut hasher);
    match value.plain() {
        Property::Bool(flag) => flag.hash(&mut hasher),
        Property::Number(number) => number.to_bits().hash(&mut hasher),
        Property::String(text) => text.hash(&mut hasher),
        Property::Array(items) => {
            let mut digests = Vec::from_iter(items.iter().map(|it| digest_with(it, arrange)));
            arrange(&mut digests);
            digests.hash(&mut hasher);
        }
        other => visible(other).for_each(|(k, it)| (k, digest_with(it, arrange)).hash(&mut hasher)),
    }
    hasher.finish()
}

/// For each element on the left, the index of its partner on the right. Equal elements pair first,
/// and then those that `fit`.
pub fn pair(
    left: &[Property],
    right: &[Property],
    mut fit: impl FnMut(&Property, &Property) -> bool,
) -> Vec<Option<usize>> {
    let mut equal: HashMap<u64, Vec<usize>> = HashMap::default();
    for (index, element) in right.iter().enumerate().rev() {
        equal.entry(unordered_digest(element)).or_default().push(index);
    }
    let take = |element| equal.get_mut(&unordered_digest(element))?.pop();
    let mut partners = Vec::from_iter(left.iter().map(take));
    let mut free = unpaired(&partners, right.len());
    let mut budget = MAX_COMPARISONS;
    for (element, partner) in left.iter().zip(&mut partners).filter(|(_, it)| it.is_none()) {
        let found = free.iter().take(budget).position(|&index| fit(element, &right[index]));
        budget = budget.saturating_sub(found.unwrap_or(free.len()));
        *partner = found.map(|position| free.remove(position));
    }
    partners
}

/// The indexes below `length` that are not in `partners`.
pub fn unpaired(partners: &[Option<usize>], length: usize) -> Vec<usize> {
    let mut is_free = vec![true; length];
    partners.iter().flatten().for_each(|&index| is_free[index] = false);
    (0..length).filter(|&index| is_free[index]).collect()
}
