//! Replaces given texts wherever they appear, also inside the JSON and base64 that strings hold.

use std::{borrow::Cow, cmp::Reverse, mem};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use crate::{cty::json, pulumi::DISTINCTIVE_LENGTH};

/// A shorter text counts only as a whole string.
const WORD_LENGTH: usize = 3;
/// A longer text is searched for by its start, which keeps the automaton small.
const SEARCHED_LENGTH: usize = 64;
/// How many layers of encoding are looked through.
const MAX_LAYERS: usize = 6;

#[derive(Default)]
pub struct Rewriter {
    pairs: Vec<(String, String)>,
    search: Option<AhoCorasick>,
}

impl Rewriter {
    /// Takes pairs of a text and its replacement.
    pub fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut pairs = Vec::from_iter(pairs);
        // Error messages quote values.
        let quoted = pairs.iter().filter_map(|(text, replacement)| {
            let literal = Json::from(text.as_str()).to_string();
            let escaped = &literal[1..literal.len() - 1];
            (escaped != text).then(|| (escaped.to_owned(), replacement.clone()))
        });
        pairs.extend(Vec::from_iter(quoted));
        let starts = pairs.iter().map(|(it, _)| &it.as_bytes()[..it.len().min(SEARCHED_LENGTH)]);
        let mut builder = AhoCorasick::builder();
        builder.kind(Some(AhoCorasickKind::ContiguousNFA));
        let search = (!pairs.is_empty()).then(|| builder.build(starts)).transpose()?;
        Ok(Self { pairs, search })
    }

    pub fn json(&self, json: &mut Json) {
        match json {
            _ if self.search.is_none() => {}
            Json::String(text) => {
                if let Cow::Owned(rewritten) = self.value(text) {
                    *text = rewritten;
                }
            }
            Json::Number(number) => {
                if let Cow::Owned(rewritten) = self.replace(number.as_str(), |_| true) {
                    *json = rewritten.parse().map_or(Json::String(rewritten), Json::Number);
                }
            }
            Json::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Json::Object(entries) => {
                for (key, mut entry) in mem::take(entries) {
                    self.json(&mut entry);
                    entries.insert(self.name(&key).into_owned(), entry);
                }
            }
            Json::Null | Json::Bool(_) => {}
        }
    }

    pub fn value<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.layer(text, MAX_LAYERS)
    }

    /// For keys, paths, tokens and URNs. A text that is a plain word, as `test` and `password` are,
    /// is there by chance and stays.
    pub fn name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        const LONGEST_WORD: usize = 15;
        self.replace(name, |text| {
            let is_word =
                text.len() <= LONGEST_WORD && text.bytes().all(|it| it.is_ascii_lowercase());
            text.len() >= DISTINCTIVE_LENGTH && !is_word
        })
    }

    fn layer<'a>(&self, text: &'a str, layers: usize) -> Cow<'a, str> {
        if layers == 0 || self.search.is_none() {
            return self.replace(text, |_| true);
        }
        let layers = layers - 1;
        if is_json(text) && !self.is_sought(text) {
            return self.inside_json(text, layers);
        }
        let replaced = self.replace(text, |_| true);
        if let Cow::Borrowed(_) = replaced
            && let Some(decoded) = from_base64(text)
            && let Cow::Owned(rewritten) = self.layer(&decoded, layers)
        {
            return BASE64_STANDARD.encode(rewritten).into();
        }
        replaced
    }

    /// Whether all of `text` is one of the texts to replace.
    fn is_sought(&self, text: &str) -> bool {
        let start = &text.as_bytes()[..text.len().min(SEARCHED_LENGTH)];
        let mut found = self.search.iter().flat_map(|search| search.find_overlapping_iter(start));
        found.any(|found| self.pairs[found.pattern()].0 == text)
    }

    /// Keeps the layout, which matters where a provider compares documents as text.
    fn inside_json<'a>(&self, text: &'a str, layers: usize) -> Cow<'a, str> {
        let (mut rewritten, mut rest) = (String::with_capacity(text.len()), text);
        while let Some(start) = rest.find('"') {
            let mut literals = serde_json::Deserializer::from_str(&rest[start..]).into_iter();
            let Some(Ok::<String, _>(content)) = literals.next() else { break };
            let (literal, after) = rest[start..].split_at(literals.byte_offset());
            rewritten += &self.replace(&rest[..start], |_| true);
            let is_key = after.trim_start().starts_with(':');
            match if is_key { self.name(&content) } else { self.layer(&content, layers) } {
                Cow::Borrowed(_) => rewritten += literal,
                Cow::Owned(content) => rewritten += &Json::from(content).to_string(),
            }
            rest = after;
        }
        rewritten += &self.replace(rest, |_| true);
        if rewritten == text { text.into() } else { rewritten.into() }
    }

    fn replace<'a>(&self, text: &'a str, counts: impl Fn(&str) -> bool) -> Cow<'a, str> {
        let candidates = self.search.iter().flat_map(|search| search.find_overlapping_iter(text));
        let mut found = Vec::from_iter(candidates.filter_map(|found| {
            let (sought, replacement) = &self.pairs[found.pattern()];
            let (before, rest) = text.split_at_checked(found.start())?;
            let after = rest.strip_prefix(sought.as_str())?;
            let stands_out = match sought.len() {
                DISTINCTIVE_LENGTH.. => true,
                WORD_LENGTH.. => {
                    !before.ends_with(char::is_alphanumeric)
                        && !after.starts_with(char::is_alphanumeric)
                }
                _ => before.is_empty() && after.is_empty(),
            };
            (stands_out && counts(sought)).then_some((
                before.len(),
                Reverse(sought.len()),
                replacement,
            ))
        }));
        if found.is_empty() {
            return text.into();
        }
        found.sort_unstable();
        let (mut rewritten, mut done) = (String::new(), 0);
        for (start, Reverse(length), replacement) in found {
            if start + length > done {
                rewritten.extend([&text[done..start.max(done)], replacement]);
                done = start + length;
            }
        }
        (rewritten + &text[done..]).into()
    }
}

/// Whether `text` is a JSON object, array or string.
pub fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[', '"'])
        && json::parse::<IgnoredAny>(text.as_bytes()).is_ok()
}

/// The text that `text` encodes, if it does.
pub fn from_base64(text: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rewritten(texts: &[&str], mut json: Json) -> Json {
        let pairs =
            texts.iter().zip(7..).map(|(text, number)| ((*text).into(), number.to_string()));
        Rewriter::new(pairs).unwrap().json(&mut json);
        json
    }

    #[test]
    fn a_text_is_found_under_layers_of_encoding() {
        let layers = |secret: &str| {
            let inner = BASE64_STANDARD.encode(json!({"k": format!("a{secret}b")}).to_string());
            let state = format!("{{ \"z\": {},\n  \"a\": \"{inner}\" }}", json!(secret));
            json!({"state": json!({"state": state}).to_string(), "error": format!("bad {secret:?}")})
        };
        assert_eq!(rewritten(&["pa\"ss\nword"], layers("pa\"ss\nword")), layers("7"));
    }

    #[test]
    fn the_shorter_a_text_the_more_it_must_stand_out() {
        let texts = ["ab", "test", "password", "hunter22", "54321"];
        let json = json!({
            "test": ["ab", "ab/c", "a/test/b", "attest"],
            "password": "mypassword",
            "x-hunter22": [54321, 654321, "{\"port\": 54321}"],
        });
        let expected = json!({
            "test": ["7", "ab/c", "a/8/b", "attest"],
            "password": "my9",
            "x-10": [11, 654321, "{\"port\": 11}"],
        });
        assert_eq!(rewritten(&texts, json), expected);
    }

    #[test]
    fn nothing_is_left_of_long_or_overlapping_texts() {
        let [one, other] = ["é1", "é2"].map(|end| "x".repeat(SEARCHED_LENGTH - 1) + end);
        let texts = [&*one, &other, "abcdefgh", "efghijkl", "cdefgh"];
        let json = json!([one, other, "-abcdefghijkl-"]);
        assert_eq!(rewritten(&texts, json), json!(["7", "8", "-910-"]));
    }
}
