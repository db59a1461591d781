//! Replaces given texts wherever they appear, also inside the JSON and base64 that strings hold.

use std::{borrow::Cow, cell::Cell, mem};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::de::IgnoredAny;
use serde_json::Value as Json;

use crate::{
    cty::json,
    pulumi::{DISTINCTIVE_LENGTH, Match, Relation, TextIndex, replace_matches},
};

/// A shorter text counts only as a whole string.
const WORD_LENGTH: usize = 3;
/// How many layers of JSON and base64 are decoded, rewritten and encoded again.
const MAX_LAYERS: usize = 6;

#[derive(Default)]
pub struct Rewriter {
    rules: TextIndex<Rule>,
    /// Whether a text is also replaced where it is cut short, escaped or in a piece of base64. The
    /// replacement is not encoded to match, so this suits only texts that must disappear.
    is_for_secrets: bool,
}

#[derive(Default)]
struct Rule {
    replacement: String,
    /// Takes the place of `replacement` where the text is a whole value.
    as_whole_value: Option<String>,
    /// Whether the text stays where it is a key or a part of a name.
    may_be_a_name: bool,
    was_used: Cell<bool>,
}

impl Rewriter {
    /// Takes pairs of a text and its replacement.
    pub fn new(pairs: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut rewriter = Self::default();
        for (text, replacement) in pairs {
            rewriter.add(&text, Relation::Whole, replacement);
        }
        rewriter
    }

    pub fn of_secrets<'a>(
        secrets: impl Iterator<Item = (&'a str, Relation)>,
        replacement: impl Fn(&str) -> String,
    ) -> Self {
        let mut rewriter = Self { is_for_secrets: true, ..Self::default() };
        secrets.for_each(|(text, relation)| rewriter.add(text, relation, replacement(text)));
        rewriter
    }

    fn add(&mut self, text: &str, relation: Relation, replacement: String) {
        if replacement != text {
            let may_be_a_name = may_be_a_name(text, relation);
            *self.rules.entry(text) = Rule { replacement, may_be_a_name, ..Rule::default() };
        }
    }

    /// Gives a text that is already listed another replacement where it is a whole value.
    pub fn replace_whole_value(&mut self, text: &str, replacement: String) {
        self.rules.entry(text).as_whole_value = Some(replacement);
    }

    /// The texts that have been replaced so far.
    pub fn replaced(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().filter(|(_, rule)| rule.was_used.get()).map(|(text, _)| text)
    }

    pub fn json(&self, json: &mut Json) {
        match json {
            _ if self.rules.is_empty() => {}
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

    /// For keys, paths, tokens and URNs.
    pub fn name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        self.replace(name, |rule| !rule.may_be_a_name)
    }

    fn layer<'a>(&self, text: &'a str, layers: usize) -> Cow<'a, str> {
        if let Some(rule) = self.rules.get(text) {
            rule.was_used.set(true);
            return rule.as_whole_value.as_ref().unwrap_or(&rule.replacement).clone().into();
        }
        if layers == 0 || self.rules.is_empty() {
            return self.replace(text, |_| true);
        }
        if is_json(text) {
            return self.inside_json(text, layers - 1);
        }
        if let Some(decoded) = from_base64(text)
            && let Cow::Owned(rewritten) = self.layer(&decoded, layers - 1)
        {
            return BASE64_STANDARD.encode(rewritten).into();
        }
        self.replace(text, |_| true)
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

    fn replace<'a>(&self, text: &'a str, applies: impl Fn(&Rule) -> bool) -> Cow<'a, str> {
        let accept = |haystack: &str, found: &Match<Rule>| {
            let length = found.range.len();
            (length >= WORD_LENGTH || length == haystack.len())
                && (self.is_for_secrets || length == found.text.len())
                && applies(found.value)
        };
        let matches = match self.is_for_secrets {
            true => self.rules.find_encoded(text, &accept),
            false => self.rules.find(text, &accept),
        };
        if matches.is_empty() {
            return text.into();
        }
        let replacement = |found: &Match<Rule>, _| {
            found.value.was_used.set(true);
            found.value.replacement.clone()
        };
        replace_matches(text, matches, replacement).into()
    }
}

/// Whether a key or a name could hold `text` by chance, as it could `test` or `password`. Documents
/// are full of words such as `Delete`, so for a part of a secret any word counts.
pub fn may_be_a_name(text: &str, relation: Relation) -> bool {
    const LONGEST_WORD: usize = 15;
    let is_word = match relation {
        Relation::Whole => {
            text.len() <= LONGEST_WORD && text.bytes().all(|it| it.is_ascii_lowercase())
        }
        _ => text.bytes().all(|it| it.is_ascii_alphabetic()),
    };
    is_word || text.len() < DISTINCTIVE_LENGTH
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
        let number =
            |text: &str| (7 + texts.iter().position(|it| *it == text).unwrap()).to_string();
        Rewriter::of_secrets(texts.iter().map(|text| (*text, Relation::Whole)), number)
            .json(&mut json);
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
        let [one, other] =
            ["é1", "é2"].map(|end| String::from_iter((0..200).map(|it| format!("{it},"))) + end);
        let texts = [&*one, &other, "abcdefgh", "efghijkl", "cdefgh"];
        let json = json!([one, other, "-abcdefghijkl-"]);
        assert_eq!(rewritten(&texts, json), json!(["7", "8", "-910-"]));
    }
}
