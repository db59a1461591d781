//! The texts of known secrets, to find them again where a provider has copied or quoted them.
//! docs/secrets.md states the rules.

mod credentials;
mod documents;
mod encodings;
mod index;
mod learning;
mod unmarking;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use foldhash::HashSet;

pub use self::{
    credentials::{names_credential, passwords_in},
    index::{DISTINCTIVE_LENGTH, Match, TextIndex, replace_matches},
    learning::is_commonplace,
    unmarking::unmarked_inputs,
};
use super::Property;
use crate::cty::Text;

pub const MASK: &str = "[secret]";

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    texts: TextIndex<Known>,
    /// The bits of each number that a secret is, or spells.
    numbers: HashSet<u64>,
}

/// How a text is related to a secret, from the weakest relation to the strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// A value in a secret document that is too common to count, except after its key.
    #[default]
    KeyedValue,
    /// A line of a secret that public texts have too. It is masked in messages, and marks nothing.
    CommonLine,
    /// A line of a secret, a value in it, or another spelling of it.
    Part,
    Whole,
}

#[derive(Clone, Debug, Default)]
struct Known {
    relation: Relation,
    /// The last word of each key that has this text as its value in a secret document.
    keys: BTreeSet<Text>,
}

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// Every text that is searched for.
    pub fn texts(&self) -> impl Iterator<Item = (&str, Relation)> {
        self.texts.iter().map(|(text, known)| (text, known.relation))
    }

    /// Whether `text` is a secret or has one in it, plain or encoded.
    pub fn are_in(&self, text: &str) -> bool {
        let is_copy = |haystack: &str, found: &Match<Known>| {
            let length = found.range.len();
            let stands_out = length >= DISTINCTIVE_LENGTH || length == haystack.len();
            (found.value.relation >= Relation::Part && stands_out)
                || follows_its_key(haystack, found)
        };
        !self.texts.find_encoded(text, &is_copy).is_empty()
    }

    /// Whether `number` is a secret or has the digits of one in it.
    pub fn are_in_number(&self, number: f64) -> bool {
        self.numbers.contains(&number.to_bits())
            || (!self.numbers.is_empty() && self.are_in(&number.to_string()))
    }

    /// Marks every string and number that holds a secret, and every object that has one in a key.
    pub fn mark_copies(&self, property: &mut Property) {
        let is_copy = match &*property {
            _ if self.is_empty() => return,
            Property::Secret(_) => return,
            Property::String(text) => self.are_in(text),
            Property::Number(number) => self.are_in_number(*number),
            // The engine takes no mark inside an asset.
            Property::Object(entries) if property.is_asset() => entries.values().any(|part| {
                let mut part = part.clone();
                self.mark_copies(&mut part);
                part.holds_secret()
            }),
            Property::Object(entries) => entries.keys().any(|key| self.are_in_key(key)),
            _ => false,
        };
        if is_copy {
            property.hide();
        } else {
            property.children_mut().for_each(|child| self.mark_copies(child));
        }
    }

    /// A word from a secret document, such as `version`, is in a property's name by chance.
    fn are_in_key(&self, key: &str) -> bool {
        let counts = |_: &str, found: &Match<Known>| match found.value.relation {
            _ if found.range.len() < DISTINCTIVE_LENGTH => false,
            Relation::Whole => true,
            Relation::Part => !found.text.chars().all(char::is_alphabetic),
            Relation::CommonLine | Relation::KeyedValue => false,
        };
        !self.texts.find_encoded(key, &counts).is_empty()
    }

    /// `message` with the secrets of `all` masked, plain or encoded. Secrets that overlap get one
    /// mask, and a mask that is already there stays as it is.
    pub fn scrub<'a>(all: impl IntoIterator<Item = &'a Self>, message: &str) -> String {
        let matches = all.into_iter().flat_map(|secrets| secrets.quoted_in(message)).collect();
        replace_matches(message, matches, |_, overlaps| if overlaps { "" } else { MASK }.into())
    }

    /// Like [`Secrets::scrub`], with what `replacement` gives for a secret's text in place of the mask.
    pub fn replace_in(&self, message: &str, replacement: impl Fn(&str) -> String) -> String {
        replace_matches(message, self.quoted_in(message), |found, _| replacement(found.text))
    }

    fn quoted_in(&self, message: &str) -> Vec<Match<'_, Known>> {
        self.texts.find_encoded(message, &|haystack, found| {
            (found.value.relation >= Relation::CommonLine || follows_its_key(haystack, found))
                && !is_within_mask(haystack, found)
        })
    }
}

/// Whether a document's value comes after its key, as in `pin: 12`, `"pin":["12"]` or `pin=12`.
fn follows_its_key(haystack: &str, found: &Match<Known>) -> bool {
    let is_separator = |it: char| it.is_whitespace() || ":=\"'[-|>".contains(it);
    let keys = &found.value.keys;
    !keys.is_empty() && {
        let before = &haystack[..found.range.start];
        let key = before.trim_end_matches(is_separator);
        before[key.len()..].contains([':', '=']) && keys.contains(last_word(key))
    }
}

fn last_word(text: &str) -> &str {
    text.rsplit(|it: char| !it.is_alphanumeric()).next().unwrap_or_default()
}

fn is_within_mask(haystack: &str, found: &Match<Known>) -> bool {
    let earliest = found.range.end.saturating_sub(MASK.len());
    (earliest..=found.range.start)
        .any(|at| haystack.get(at..).is_some_and(|it| it.starts_with(MASK)))
}
