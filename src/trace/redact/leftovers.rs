//! Searches redacted output for known secrets. It knows nothing of how they were replaced, so it
//! finds what that step passes over.

use serde_json::Value as Json;

use crate::{
    pulumi::{Match, Relation, TextIndex},
    trace::rewrite::may_be_a_name,
};

#[derive(Default)]
pub struct Leftovers {
    texts: TextIndex<Relation>,
}

/// The worst that a search has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leftover {
    None,
    /// A secret that is short or a plain word. It stays where it is a key or a part of a name.
    Word,
    Secret,
}

impl Leftovers {
    pub fn of<'a>(secrets: impl Iterator<Item = (&'a str, Relation)>) -> Self {
        let mut leftovers = Self::default();
        secrets.for_each(|(text, relation)| *leftovers.texts.entry(text) = relation);
        leftovers
    }

    /// Searches the keys and scalars of `json`, for the texts of at least the relation `weakest`.
    pub fn search(&self, json: &Json, weakest: Relation) -> Leftover {
        let worst = match json {
            Json::String(text) => Some(self.search_text(text, weakest)),
            Json::Number(number) => Some(self.search_text(number.as_str(), weakest)),
            Json::Array(items) => items.iter().map(|item| self.search(item, weakest)).max(),
            Json::Object(entries) => (entries.iter())
                .map(|(key, entry)| self.search_text(key, weakest).max(self.search(entry, weakest)))
                .max(),
            Json::Null | Json::Bool(_) => None,
        };
        worst.unwrap_or(Leftover::None)
    }

    fn search_text(&self, text: &str, weakest: Relation) -> Leftover {
        let classify = |found: Match<Relation>| match *found.value {
            relation if !may_be_a_name(found.text, relation) => Leftover::Secret,
            Relation::Whole => Leftover::Word,
            _ => Leftover::None,
        };
        let matches = self.texts.find_encoded(text, &|_, found| *found.value >= weakest);
        matches.into_iter().map(classify).max().unwrap_or(Leftover::None)
    }
}
