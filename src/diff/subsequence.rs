//! The longest common subsequence of two lists, by the method of Hunt and Szymanski.

use std::hash::Hash;

use foldhash::HashMap;

/// The budget of pairs of equal elements. In a long list of few distinct values, the n-th copy of a
/// value in `new` is therefore only tried against the copies near the n-th in `old`.
const PAIRS: usize = 1 << 20;

/// The indexes of the elements that stay, in `old` and in `new`, both rising.
/// Among results of equal length, the one in which no element shifts is preferred.
pub fn common_subsequence<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let same = |(a, b): &(&T, &T)| a == b;
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    let (old, new) = (&old[head..old_end], &new[head..new_end]);

    let shifted = longest(old, new);
    let in_place = (0..old.len().min(new.len())).filter(|at| old[*at] == new[*at]);
    let in_place: Vec<_> = in_place.map(|at| (at, at)).collect();
    let middle = if in_place.len() >= shifted.len() { in_place } else { shifted };

    let middle = middle.into_iter().map(|(from, to)| (head + from, head + to));
    let tail = (0..tail).map(|at| (old_end + at, new_end + at));
    (0..head).map(|at| (at, at)).chain(middle).chain(tail).collect()
}

struct Link {
    from: usize,
    to: usize,
    previous: Option<usize>,
}

fn longest<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let reach = (PAIRS / new.len().max(1) / 2).max(1);
    // Each value's indexes in `old`, and how often `new` has had it so far.
    let mut copies: HashMap<&T, (Vec<usize>, usize)> = HashMap::default();
    old.iter().enumerate().for_each(|(at, element)| copies.entry(element).or_default().0.push(at));

    let mut links: Vec<Link> = Vec::new();
    // For each length, the last link of the subsequence that ends earliest in `old`.
    let mut ends: Vec<usize> = Vec::new();
    for (to, element) in new.iter().enumerate() {
        let Some((indexes, rank)) = copies.get_mut(element) else { continue };
        let near = rank.saturating_sub(reach)..(*rank + reach + 1).min(indexes.len());
        *rank += 1;
        for &from in indexes.get(near).unwrap_or_default().iter().rev() {
            let length = ends.partition_point(|end| links[*end].from < from);
            let previous = length.checked_sub(1).map(|shorter| ends[shorter]);
            match ends.get_mut(length) {
                Some(end) if links[*end].from == from => continue,
                Some(end) => *end = links.len(),
                None => ends.push(links.len()),
            }
            links.push(Link { from, to, previous });
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |at| links[*at].previous);
    let mut pairs: Vec<_> = backwards.map(|at| (links[at].from, links[at].to)).collect();
    pairs.reverse();
    pairs
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::cty::testing::seeded;

    fn longest_length(old: &[u8], new: &[u8]) -> usize {
        match (old, new) {
            ([a, old @ ..], [b, new @ ..]) if a == b => 1 + longest_length(old, new),
            ([_, old_rest @ ..], [_, new_rest @ ..]) => {
                longest_length(old_rest, new).max(longest_length(old, new_rest))
            }
            _ => 0,
        }
    }

    #[test]
    fn a_long_list_of_two_values_keeps_all_but_its_edits() {
        let old: Vec<_> = (0..10_000).map(|i| i % 3 == 0).collect();
        let new = [&[false], &old[..9_000], &old[9_001..]].concat();
        assert_eq!(common_subsequence(&old, &new).len(), 9_999);
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn is_common_and_longest(old in vec(0..4u8, 0..8), new in vec(0..4u8, 0..8)) {
            let pairs = common_subsequence(&old, &new);
            prop_assert!(pairs.iter().all(|(from, to)| old[*from] == new[*to]));
            prop_assert!(pairs.is_sorted_by(|a, b| a.0 < b.0 && a.1 < b.1));
            prop_assert_eq!(pairs.len(), longest_length(&old, &new));
        }
    }
}
