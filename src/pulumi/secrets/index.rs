//! Finds many texts in one pass. Adding a text rebuilds nothing, and texts with a common start cost
//! one binary search between them.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    ops::{Bound, Range},
};

use foldhash::HashSet;

use crate::cty::Text;

/// A shorter text turns up inside others by chance, so it is found only as a whole word.
pub const DISTINCTIVE_LENGTH: usize = 6;
/// This much of the start of a longer text is a match, since a quotation may be cut short.
const SUFFICIENT_LENGTH: usize = 256;

#[derive(Clone, Debug)]
pub struct TextIndex<V> {
    entries: BTreeMap<Text, V>,
    /// The first bytes of each distinctive text. They rule out most positions without a search.
    starts: HashSet<[u8; DISTINCTIVE_LENGTH]>,
    /// The first byte of each shorter text.
    short_starts: HashSet<u8>,
}

pub struct Match<'a, V> {
    /// Its bytes in the searched text.
    pub range: Range<usize>,
    /// The indexed text, which may be longer than `range`.
    pub text: &'a str,
    pub value: &'a V,
}

/// Decides whether a match in the given text counts.
pub type Accept<'a, V> = &'a dyn Fn(&str, &Match<V>) -> bool;

impl<V> Default for TextIndex<V> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), starts: <_>::default(), short_starts: <_>::default() }
    }
}

impl<V> TextIndex<V> {
    /// The value of `text`, which is added if it is new.
    pub fn entry(&mut self, text: &str) -> &mut V
    where
        V: Default,
    {
        match text.as_bytes().first_chunk() {
            Some(start) => self.starts.extend([*start]),
            None => self.short_starts.extend(text.bytes().next()),
        }
        self.entries.entry(text.into()).or_default()
    }

    pub fn get(&self, text: &str) -> Option<&V> {
        self.entries.get(text)
    }

    pub fn remove(&mut self, text: &str) {
        self.entries.remove(text);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &V)> {
        self.entries.iter().map(|(text, value)| (text.as_str(), value))
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The longest accepted match at each position, in order. Matches may overlap.
    pub fn find(&self, haystack: &str, accept: Accept<V>) -> Vec<Match<'_, V>> {
        let mut matches = Vec::new();
        let mut at = 0;
        while at < haystack.len() && !self.is_empty() {
            if self.may_start_at(haystack, at)
                && let Some(found) = self.longest_at(haystack, at, accept)
            {
                // Skipping most of a long match keeps the search linear on repetitive text.
                at = at.max(found.range.end.saturating_sub(SUFFICIENT_LENGTH));
                matches.push(found);
            }
            at += 1;
        }
        matches
    }

    fn may_start_at(&self, haystack: &str, at: usize) -> bool {
        let rest = &haystack.as_bytes()[at..];
        rest.first_chunk().is_some_and(|start: &[u8; _]| self.starts.contains(start))
            || (self.short_starts.contains(&rest[0])
                && !haystack[..at].ends_with(char::is_alphanumeric))
    }

    fn longest_at(&self, haystack: &str, at: usize, accept: Accept<V>) -> Option<Match<'_, V>> {
        let mut sought = &haystack[at..];
        // The text that shares the longest start with `sought` is next to it in sorted order.
        while !sought.is_empty() {
            let below = (Bound::Unbounded, Bound::Included(sought));
            let above = (Bound::Excluded(sought), Bound::Unbounded);
            let neighbours = [
                self.entries.range::<str, _>(above).next(),
                self.entries.range::<str, _>(below).next_back(),
            ];
            let found = (neighbours.into_iter().flatten())
                .map(|(text, value)| Match {
                    range: at..at + common_start(text, sought),
                    text,
                    value,
                })
                .max_by_key(|found| found.range.len())?;
            let length = found.range.len();
            let is_match = match length {
                SUFFICIENT_LENGTH.. => true,
                DISTINCTIVE_LENGTH.. => length == found.text.len(),
                _ => length == found.text.len() && stands_alone(haystack, &found.range),
            };
            if is_match && accept(haystack, &found) {
                return Some(found);
            }
            // Next, try the texts that are a shorter start of `sought`.
            let below_length = neighbours[1].map(|(text, _)| common_start(text, sought))?;
            let limit = below_length.min(sought.len() - 1).min(SUFFICIENT_LENGTH - 1);
            sought = &sought[..sought.floor_char_boundary(limit)];
        }
        None
    }
}

/// The length in bytes of the characters with which both texts start.
fn common_start(a: &str, b: &str) -> usize {
    a.floor_char_boundary(a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count())
}

fn stands_alone(haystack: &str, range: &Range<usize>) -> bool {
    !haystack[..range.start].ends_with(char::is_alphanumeric)
        && !haystack[range.end..].starts_with(char::is_alphanumeric)
}

/// `haystack` with each match replaced. Nothing is left of matches that overlap: `replacement` is
/// told whether a match overlaps the one before it.
pub fn replace_matches<V>(
    haystack: &str,
    mut matches: Vec<Match<V>>,
    mut replacement: impl FnMut(&Match<V>, bool) -> String,
) -> String {
    matches.sort_by_key(|found| (found.range.start, Reverse(found.range.end)));
    let (mut replaced, mut done) = (String::new(), 0);
    for found in matches {
        if found.range.end > done {
            replaced += &haystack[done..found.range.start.max(done)];
            replaced += &replacement(&found, found.range.start < done);
            done = found.range.end;
        }
    }
    replaced + &haystack[done..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::cty::testing;

    fn ranges(texts: &[String], haystack: &str) -> Vec<Range<usize>> {
        let mut index = TextIndex::<()>::default();
        texts.iter().for_each(|text| *index.entry(text) = ());
        index.find(haystack, &|_, _| true).into_iter().map(|found| found.range).collect()
    }

    proptest! {
        #![proptest_config(testing::seeded(512))]

        #[test]
        fn finds_what_a_plain_search_finds(
            texts in prop::collection::vec("[aéè ]{1,7}", 0..12),
            haystack in "[aéè ]{0,60}",
        ) {
            let longest_at = |(at, _)| {
                let present = texts.iter().filter(|text| haystack[at..].starts_with(*text));
                (present.map(|text| at..at + text.len()))
                    .filter(|it| it.len() >= DISTINCTIVE_LENGTH || stands_alone(&haystack, it))
                    .max_by_key(|range| range.end)
            };
            let expected = Vec::from_iter(haystack.char_indices().filter_map(longest_at));
            prop_assert_eq!(ranges(&texts, &haystack), expected);
        }
    }

    #[test]
    fn a_long_text_is_found_when_it_is_cut_short() {
        let long = String::from_iter((0..200).map(|number| format!("{number},")));
        let found =
            |length: usize| ranges(&[long.clone() + "end"], &format!("<{}>", &long[..length]));
        assert_eq!(found(300).first(), Some(&(1..301)));
        assert!(found(SUFFICIENT_LENGTH - 1).is_empty());
    }
}
