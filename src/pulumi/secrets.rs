//! The text of known secrets, to find it again where a provider has copied or quoted it.

use std::{collections::BTreeSet, sync::OnceLock};

use aho_corasick::AhoCorasick;

use super::{Properties, Property, is_internal, property::escape_like_go};
use crate::cty::{Text, Value};

/// A shorter secret turns up inside other text by chance, so it counts only where it stands alone.
pub const DISTINCTIVE_LENGTH: usize = 6;
/// A longer secret is searched for by its start, which keeps the automaton small.
const SEARCHED_LENGTH: usize = 256;
pub const MASK: &str = "[secret]";

#[derive(Clone, Debug, Default)]
pub struct Secrets {
    texts: BTreeSet<Text>,
    distinctive: OnceLock<Option<AhoCorasick>>,
}

impl Secrets {
    /// Notes every string under a secret mark. Skips the internal `__` keys.
    pub fn learn(&mut self, properties: &Properties) {
        let visible = properties.iter().filter(|(key, _)| !is_internal(key));
        visible.for_each(|(_, property)| self.learn_under(property, false));
    }

    pub fn learn_text(&mut self, text: &str) {
        if !text.is_empty() && self.texts.insert(text.into()) {
            self.texts.insert(Value::nfc(text));
            self.distinctive.take();
        }
    }

    /// Forgets each secret that `property` holds with no mark.
    pub fn unlearn_bare(&mut self, property: &Property) {
        match property {
            Property::Secret(_) => {}
            Property::String(text) if self.texts.remove(text) => drop(self.distinctive.take()),
            other => other.children().for_each(|child| self.unlearn_bare(child)),
        }
    }

    fn learn_under(&mut self, property: &Property, is_secret: bool) {
        let is_secret = is_secret || property.is_secret();
        match property.plain() {
            Property::String(text) if is_secret => self.learn_text(text),
            Property::Number(number) if is_secret => {
                let digits = number.to_string();
                if digits.len() >= DISTINCTIVE_LENGTH {
                    self.learn_text(&digits);
                }
            }
            other => other.children().for_each(|child| self.learn_under(child, is_secret)),
        }
    }

    /// Whether `text` is a secret or has one in it.
    pub fn are_in(&self, text: &str) -> bool {
        let build = || {
            let distinctive = self.texts.iter().filter(|secret| secret.len() >= DISTINCTIVE_LENGTH);
            let starts =
                distinctive.map(|secret| &secret.as_bytes()[..secret.len().min(SEARCHED_LENGTH)]);
            AhoCorasick::builder()
                .kind(Some(aho_corasick::AhoCorasickKind::NoncontiguousNFA))
                .build(starts)
                .ok()
        };
        !self.texts.is_empty()
            && (self.texts.contains(text)
                || self
                    .distinctive
                    .get_or_init(build)
                    .as_ref()
                    .is_none_or(|search| search.is_match(text)))
    }

    /// Marks every string that holds a secret's text, and every object that has one in a key.
    pub fn mark_copies(&self, property: &mut Property) {
        let is_copy = match &*property {
            _ if self.texts.is_empty() => return,
            Property::Secret(_) => return,
            Property::String(text) => self.are_in(text),
            Property::Object(entries) => {
                entries.keys().any(|key| key.len() >= DISTINCTIVE_LENGTH && self.are_in(key))
            }
            _ => false,
        };
        if is_copy {
            property.hide();
        } else {
            property.children_mut().for_each(|child| self.mark_copies(child));
        }
    }

    /// `message` with every secret masked, also where it is quoted with escapes or cut into lines.
    /// One pass over all also masks secrets that overlap.
    pub fn scrub<'a>(all: impl IntoIterator<Item = &'a Self>, message: &str) -> String {
        let mut found = Vec::new();
        for secret in all.into_iter().flat_map(|secrets| &secrets.texts) {
            let quoted = serde_json::to_string(secret).unwrap_or_default();
            let escaped = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or(secret);
            let as_go_json = escape_like_go(escaped);
            let lines =
                secret.lines().map(str::trim).filter(|line| line.len() >= DISTINCTIVE_LENGTH);
            for spelling in [secret, escaped, &as_go_json].into_iter().chain(lines) {
                let ranges =
                    message.match_indices(spelling).map(|(start, text)| start..start + text.len());
                found.extend(ranges.filter(|range| {
                    let stands_alone = !message[..range.start].ends_with(char::is_alphanumeric)
                        && !message[range.end..].starts_with(char::is_alphanumeric);
                    range.len() >= DISTINCTIVE_LENGTH || stands_alone
                }));
            }
        }
        found.sort_by_key(|range| range.start);
        let (mut scrubbed, mut done) = (String::new(), 0);
        for range in found {
            if range.start >= done {
                scrubbed.extend([&message[done..range.start], MASK]);
            }
            done = done.max(range.end);
        }
        scrubbed + &message[done..]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn secrets(texts: &[&str]) -> Secrets {
        let mut secrets = Secrets::default();
        texts.iter().for_each(|text| secrets.learn_text(text));
        secrets
    }

    #[test]
    fn scrubs_quoted_overlapping_and_short_secrets() {
        let secrets =
            secrets(&["pass\"word<1", "abcdefgh", "efghijkl", "pin", "first line\nsecond line"]);
        assert_eq!(
            Secrets::scrub(
                [&secrets],
                r#"bad "pass\"word<1" or "pass\"word\u003c1": abcdefghijkl, pin, spinner, second line"#
            ),
            r#"bad "[secret]" or "[secret]": [secret], [secret], spinner, [secret]"#,
        );
    }

    #[test]
    fn marks_copies_but_not_chance_matches() {
        let mut outputs = Property::from(
            &json!({"arn": "arn:hunter22:x", "same": "ab", "other": "abc", "keys": {"hunter22": 1}}),
        );
        secrets(&["hunter22", "ab"]).mark_copies(&mut outputs);
        let hidden: Vec<_> = outputs
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, value)| value.is_secret())
            .map(|(key, _)| &**key)
            .collect();
        assert_eq!(hidden, ["arn", "keys", "same"]);
    }
}
