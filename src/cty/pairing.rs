//! Pairs the elements of two sets, where equality is too strict.
//!
//! The caller says when two elements *fit*. A fit must imply that the right element has each known,
//! non-zero scalar of the left one, under the same keys. Those scalars are the left element's
//! *clues*. Indexing by them keeps the search near-linear.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, Hash},
    slice,
};

use foldhash::{HashMap, HashSet, quality::FixedState};
use itertools::Itertools;

use super::Value;

/// How many right elements with exactly its clues a left element tries before the full search.
const QUICK_TRIES: usize = 4;

/// A one-to-one pairing between two sequences.
pub struct Pairing<'a> {
    left: &'a [Value],
    right: &'a [Value],
    /// For each left element, the index of its partner.
    pub of_left: Vec<Option<usize>>,
    /// For each right element, the index of its partner.
    pub of_right: Vec<Option<usize>>,
}

impl<'a> Pairing<'a> {
    /// Nothing is paired yet.
    pub fn new(left: &'a [Value], right: &'a [Value]) -> Self {
        Self { left, right, of_left: vec![None; left.len()], of_right: vec![None; right.len()] }
    }

    /// Pairs the remaining elements that are equal, each with the first free one.
    pub fn by_equality(self) -> Self {
        let (left, right) = (self.left, self.right);
        let mut free: HashMap<&Value, VecDeque<usize>> = HashMap::default();
        self.lone_right().for_each(|r| free.entry(&right[r]).or_default().push_back(r));
        self.by_choice(|l| free.get_mut(&left[l])?.pop_front())
    }

    /// Pairs as many of the remaining elements as possible. Earlier pairs stay.
    pub fn by(mut self, fits: impl Fn(&Value, &Value) -> bool) -> Self {
        let (lefts, rights): (Vec<_>, Vec<_>) =
            (self.lone_left().collect(), self.lone_right().collect());
        let (left, right) = (self.left, self.right);
        let fits = |l: usize, r: usize| fits(&left[l], &right[r]);
        match (lefts.as_slice(), rights.as_slice()) {
            ([], _) | (_, []) => return self,
            (&[l], &[r]) => {
                if fits(l, r) {
                    self.join(l, r);
                }
                return self;
            }
            _ => {}
        }

        let left_clues: HashMap<_, _> = lefts.iter().map(|&l| (l, clues(&left[l]))).collect();
        let positions: HashSet<_> =
            left_clues.values().flatten().map(|clue| clue.position).collect();
        let right_clues: Vec<_> = rights
            .iter()
            .map(|&r| {
                (
                    r,
                    clues(&right[r])
                        .into_iter()
                        .filter(|clue| positions.contains(&clue.position))
                        .collect::<Vec<_>>(),
                )
            })
            .collect();

        let mut alike: HashMap<&[Clue], VecDeque<usize>> = HashMap::default();
        for (r, clues) in &right_clues {
            alike.entry(clues).or_default().push_back(*r);
        }
        for &l in &lefts {
            if let Some(queue) = alike.get_mut(left_clues[&l].as_slice())
                && let Some(found) = queue.iter().take(QUICK_TRIES).position(|&r| fits(l, r))
                && let Some(r) = queue.remove(found)
            {
                self.join(l, r);
            }
        }
        if self.lone_left().next().is_none() {
            return self;
        }

        let holders = holders(&right_clues);
        let holders_of = |clue| holders.get(clue).map_or(&[][..], Vec::as_slice);
        let mut search = Search::default();
        let mut groups: HashMap<&Value, usize> = HashMap::default();
        for &l in &lefts {
            let group = *groups.entry(&left[l]).or_insert_with(|| {
                let fewest = left_clues[&l].iter().map(holders_of).min_by_key(|it| it.len());
                search.candidates.push(fewest.unwrap_or(&rights));
                search.candidates.len() - 1
            });
            search.group_of.insert(l, group);
        }
        search.take_free(&mut self, fits);
        while search.reassign(&mut self, fits) {}
        self
    }

    /// Pairs the remaining elements that have the most in common, such as one and its edited copy.
    pub fn by_likeness(mut self) -> Self {
        /// A clue that more elements share than this tells none of them apart.
        const COMMON: usize = 64;
        let mut holders =
            holders(&self.lone_right().map(|r| (r, clues(&self.right[r]))).collect::<Vec<_>>());
        holders.retain(|_, sharing| sharing.len() <= COMMON);
        let mut scored = Vec::new();
        for l in self.lone_left() {
            let mut scores: HashMap<usize, usize> = HashMap::default();
            for sharing in clues(&self.left[l]).iter().filter_map(|clue| holders.get(clue)) {
                for r in sharing {
                    *scores.entry(*r).or_default() += COMMON * COMMON / sharing.len();
                }
            }
            scored.extend(
                scores.into_iter().map(|(r, score)| (usize::MAX - score, l.abs_diff(r), l, r)),
            );
        }
        scored.sort_unstable();
        for (_, _, l, r) in scored {
            if self.of_left[l].is_none() && self.of_right[r].is_none() {
                self.join(l, r);
            }
        }
        self
    }

    /// Pairs each remaining left element with the one that `choose` names for it, if that is free.
    pub fn by_choice(mut self, mut choose: impl FnMut(usize) -> Option<usize>) -> Self {
        for l in self.lone_left().collect::<Vec<_>>() {
            if let Some(r) = choose(l).filter(|&r| self.of_right[r].is_none()) {
                self.join(l, r);
            }
        }
        self
    }

    /// Pairs the remaining elements in their order.
    pub fn by_order(mut self) -> Self {
        let pairs: Vec<_> = self.lone_left().zip(self.lone_right()).collect();
        pairs.into_iter().for_each(|(l, r)| self.join(l, r));
        self
    }

    pub fn lone_left(&self) -> impl Iterator<Item = usize> {
        (0..self.left.len()).filter(|&l| self.of_left[l].is_none())
    }

    pub fn lone_right(&self) -> impl Iterator<Item = usize> {
        (0..self.right.len()).filter(|&r| self.of_right[r].is_none())
    }

    /// The partner of the left element at `index`.
    pub fn partner(&self, index: usize) -> Option<&'a Value> {
        self.of_left[index].map(|r| &self.right[r])
    }

    fn join(&mut self, l: usize, r: usize) {
        self.of_left[l] = Some(r);
        self.of_right[r] = Some(l);
    }
}

/// A search for a maximum matching.
///
/// Equal left elements form a group, and share one pass over their candidates. Thousands of elements
/// are equal when the member that tells them apart is unknown.
#[derive(Default)]
struct Search<'a> {
    /// By the index of a left element.
    group_of: HashMap<usize, usize>,
    /// For each group, the right elements that have its rarest clue.
    candidates: Vec<&'a [usize]>,
}

impl<'a> Search<'a> {
    /// Gives each lone left element the first free one that fits. Those with the least choice go first.
    fn take_free(&self, pairing: &mut Pairing, fits: impl Fn(usize, usize) -> bool) {
        let mut untried = self.untried();
        for l in pairing.lone_left().sorted_by_key(|l| self.candidates[self.group_of[l]].len()) {
            let is_usable = |&&r: &&usize| pairing.of_right[r].is_none() && fits(l, r);
            if let Some(&r) = untried[self.group_of[&l]].find(is_usable) {
                pairing.join(l, r);
            }
        }
    }

    /// Frees partners for lone left elements by moving others along augmenting paths. One call visits
    /// each right element at most once, so it may miss some. Returns whether it added a pair.
    fn reassign(&self, pairing: &mut Pairing, fits: impl Fn(usize, usize) -> bool) -> bool {
        if pairing.lone_right().next().is_none() {
            return false;
        }
        let mut untried = self.untried();
        let mut visited = HashSet::default();
        let mut has_grown = false;
        for start in pairing.lone_left().collect_vec() {
            // Each left element here wants the partner of the next.
            let mut path = vec![start];
            while let Some(&l) = path.last() {
                let group = self.group_of[&l];
                let is_held_by_group =
                    |r: usize| pairing.of_right[r].is_some_and(|it| self.group_of[&it] == group);
                let is_usable =
                    |&&r: &&usize| !visited.contains(&r) && !is_held_by_group(r) && fits(l, r);
                let Some(&r) = untried[group].find(is_usable) else {
                    path.pop();
                    continue;
                };
                visited.insert(r);
                if let Some(holder) = pairing.of_right[r] {
                    path.push(holder);
                    continue;
                }
                let mut freed = Some(r);
                while let Some((l, r)) = path.pop().zip(freed) {
                    freed = pairing.of_left[l];
                    pairing.join(l, r);
                }
                has_grown = true;
            }
        }
        has_grown
    }

    fn untried(&self) -> Vec<slice::Iter<'a, usize>> {
        self.candidates.iter().map(|candidates| candidates.iter()).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Clue {
    /// A hash of the keys that lead to the scalar. Indexes do not count.
    position: u64,
    scalar: u64,
}

fn clues(element: &Value) -> Vec<Clue> {
    fn hash(value: impl Hash) -> u64 {
        FixedState::default().hash_one(value)
    }
    fn collect(value: &Value, position: u64, found: &mut Vec<Clue>) {
        match value.untyped() {
            Value::Map(members) => members
                .iter()
                .for_each(|(key, member)| collect(member, hash((position, key)), found)),
            Value::List(elements) | Value::Set(elements) => {
                elements.iter().for_each(|element| collect(element, position, found))
            }
            scalar if scalar.is_unknown() || scalar.is_zero() => {}
            scalar => found.push(Clue { position, scalar: hash(scalar) }),
        }
    }
    let mut found = Vec::new();
    collect(element, 0, &mut found);
    found.sort_unstable();
    found.dedup();
    found
}

fn holders(elements: &[(usize, Vec<Clue>)]) -> HashMap<Clue, Vec<usize>> {
    let mut holders: HashMap<Clue, Vec<usize>> = HashMap::default();
    for (index, clues) in elements {
        clues.iter().for_each(|clue| holders.entry(*clue).or_default().push(*index));
    }
    holders
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use proptest::prelude::*;

    use super::*;
    use crate::cty::{Number, testing};

    /// An object of numbers, in which 0 stands for a member that is left out.
    fn object(members: &[i64]) -> Value {
        let member = |n: i64| if n == 0 { Value::Null } else { Value::Number(Number::Integer(n)) };
        Value::Map(
            (0..).zip(members).map(|(i, n): (u8, _)| (i.to_string().into(), member(*n))).collect(),
        )
    }

    fn fits(left: &Value, right: &Value) -> bool {
        left.children().zip(right.children()).all(|(l, r)| l.is_null() || l == r)
    }

    fn most_pairs(left: &[Value], right: &[Value], taken: u32) -> usize {
        let Some((first, rest)) = left.split_first() else { return 0 };
        let with_partner = (0..right.len())
            .filter(|r| taken & (1 << r) == 0 && fits(first, &right[*r]))
            .map(|r| 1 + most_pairs(rest, right, taken | 1 << r));
        with_partner.fold(most_pairs(rest, right, taken), usize::max)
    }

    #[test]
    fn an_element_that_fits_anything_gives_way() {
        let (left, right) =
            ([object(&[0, 0]), object(&[1, 0])], [object(&[1, 5]), object(&[2, 6])]);
        assert_eq!(Pairing::new(&left, &right).by(fits).of_left, [Some(1), Some(0)]);
    }

    #[test]
    fn likeness_prefers_what_is_rare() {
        let (left, right) =
            ([object(&[1, 7, 9])], [object(&[2, 7, 3]), object(&[3, 7, 4]), object(&[1, 8, 5])]);
        assert_eq!(Pairing::new(&left, &right).by_likeness().of_left, [Some(2)]);
    }

    #[test]
    fn comparisons_grow_with_the_elements_not_with_their_square() {
        let left: Vec<_> = (0..10_000).map(|i| object(&[1 + i % 100, 1 + i / 100, 0])).collect();
        let right: Vec<_> =
            (1..10_001).rev().map(|i| object(&[1 + i % 100, 1 + i / 100, i])).collect();
        let comparisons = Cell::new(0);
        let pairing = Pairing::new(&left, &right).by(|l, r| {
            comparisons.set(comparisons.get() + 1);
            fits(l, r)
        });
        assert_eq!(pairing.lone_left().collect::<Vec<_>>(), [0]);
        assert!(comparisons.get() < 11_000, "{}", comparisons.get());
    }

    #[test]
    fn comparisons_stay_linear_when_thousands_of_elements_are_equal() {
        let copies = |members: &[i64]| vec![object(members); 5_000];
        let keyed = |a, b| (1..=5_000).map(move |key| object(&[a, b, key]));
        let cases: [(_, Vec<_>, _); 3] = [
            // Half have lost their keys.
            (
                [copies(&[1, 0, 0]), keyed(1, 1).collect()],
                keyed(1, 1).chain(keyed(1, 2)).collect(),
                10_000,
            ),
            // Each clue is common, but no element has both.
            ([copies(&[1, 1, 0]), copies(&[2, 2, 0])], keyed(1, 2).chain(keyed(2, 1)).collect(), 0),
            // The first half takes what the second needs, and must give way.
            (
                [copies(&[1, 0, 0]), copies(&[0, 1, 1])],
                [copies(&[1, 1, 1]), copies(&[1, 2, 1]), copies(&[2, 1, 2])].concat(),
                10_000,
            ),
        ];
        for (left, right, pairs) in cases {
            let (left, comparisons) = (left.concat(), Cell::new(0));
            let pairing = Pairing::new(&left, &right).by(|l, r| {
                comparisons.set(comparisons.get() + 1);
                fits(l, r)
            });
            assert_eq!(pairing.of_left.iter().flatten().count(), pairs);
            assert!(comparisons.get() < 50_000, "{}", comparisons.get());
        }
    }

    proptest! {
        #![proptest_config(testing::seeded(2048))]

        #[test]
        fn pairs_as_many_as_can_be(
            left in prop::collection::vec([0..3i64, 0..3], 0..6),
            right in prop::collection::vec([0..3i64, 0..3], 0..6),
        ) {
            let [left, right] = [left, right].map(|side| side.iter().map(|members| object(members)).collect::<Vec<_>>());
            let pairing = Pairing::new(&left, &right).by(fits);
            for (l, r) in pairing.of_left.iter().enumerate() {
                prop_assert!(r.is_none_or(|r| fits(&left[l], &right[r]) && pairing.of_right[r] == Some(l)));
            }
            prop_assert_eq!(pairing.of_left.iter().flatten().count(), most_pairs(&left, &right, 0));
        }
    }
}
