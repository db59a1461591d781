//! Carries what the replay's own calls returned into later requests, as the engine would have.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use serde_json::Value as Json;

use super::compare::{Comparison, Generates, Kind, WILDCARD};
use crate::{
    pulumi::{DISTINCTIVE_LENGTH, Properties, Property},
    trace::{rewrite::Rewriter, values::state_digest},
    translate::Shape,
};

/// Several replies are kept, because a preview stores nothing and the engine then sends older values.
const KEPT_PER_RESOURCE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Inputs,
    State,
}

#[derive(Default)]
pub struct Follower {
    /// By URN, the latest first.
    replacements: HashMap<(String, Role), VecDeque<Replacement>>,
    /// By URN and recorded ID. `None` for a resource that the replay did not create.
    ids: HashMap<(String, String), Option<String>>,
    /// From each generated value in the trace to the one generated now.
    generated: BTreeMap<String, String>,
    /// Made from `generated` when it is needed.
    rewriter: Option<Rewriter>,
}

/// What a call returned in the trace, and what it has returned now.
struct Replacement {
    digest: u64,
    /// The recorded properties, if they hold a wildcard.
    pattern: Option<Property>,
    /// Absent if nothing has changed.
    now: Option<Properties>,
}

impl Follower {
    pub fn returned(&mut self, urn: &str, role: Role, recorded: Properties, now: Properties) {
        let replacements = self.replacements.entry((urn.to_owned(), role)).or_default();
        let (digest, now) = (state_digest(&recorded), Some(now).filter(|now| *now != recorded));
        let pattern = Some(Property::Object(recorded)).filter(holds_wildcard);
        replacements.retain(|replacement| replacement.digest != digest);
        replacements.truncate(KEPT_PER_RESOURCE - 1);
        replacements.push_front(Replacement { digest, pattern, now });
    }

    /// What to send in place of `recorded`, if a replayed call has returned something else for it.
    pub fn replacement(&self, urn: &str, role: Role, recorded: &Properties) -> Option<Properties> {
        let (replacements, digest) =
            (self.replacements.get(&(urn.to_owned(), role))?, state_digest(recorded));
        let fits = |pattern: &Property| {
            let (generates, given) = (Generates::Nothing, Default::default());
            let comparison = Comparison { ignored: &[], generates, is_preview: false, given };
            let found = comparison.differences(
                pattern,
                &Property::Object(recorded.clone()),
                &Shape::Dynamic,
            );
            found.iter().all(|difference| difference.kind == Kind::SecretMark)
        };
        let replacement = replacements.iter().find(|replacement| replacement.digest == digest);
        let replacement = replacement
            .or_else(|| replacements.iter().find(|it| it.pattern.as_ref().is_some_and(fits)))?;
        let mut now = replacement.now.clone()?;
        // Keep the secret marks that the engine added to the recorded value.
        let marked =
            now.iter_mut().filter(|(key, _)| recorded.get(*key).is_some_and(Property::is_secret));
        marked.for_each(|(_, value)| value.hide());
        Some(now)
    }

    pub fn record_id(&mut self, urn: &str, recorded: &str, now: Option<&str>) {
        self.ids.insert((urn.to_owned(), recorded.to_owned()), now.map(str::to_owned));
    }

    /// Whether the trace created this resource and the replay did not. An object that has its ID now
    /// is unrelated, and must not be changed.
    pub fn was_not_created(&self, urn: &str, recorded: &str) -> bool {
        matches!(self.known_id(urn, recorded), Some(None))
    }

    pub fn id(&self, urn: &str, recorded: &str) -> Option<&str> {
        self.known_id(urn, recorded)?.as_deref()
    }

    fn known_id(&self, urn: &str, recorded: &str) -> Option<&Option<String>> {
        [recorded, WILDCARD].iter().find_map(|&id| self.ids.get(&(urn.to_owned(), id.to_owned())))
    }

    /// Notes a generated value. A short one is not substituted, because it could match by chance.
    pub fn generated(&mut self, recorded: &str, now: &str) {
        if recorded.len() >= DISTINCTIVE_LENGTH {
            self.substitute(recorded, now);
        }
    }

    pub fn substitute(&mut self, recorded: &str, now: &str) {
        self.generated.insert(recorded.to_owned(), now.to_owned());
        self.rewriter = None;
    }

    /// Replaces the generated values in a part of the trace.
    pub fn update(&mut self, json: &mut Json) {
        self.rewriter.get_or_insert_with(|| Rewriter::new(self.generated.clone())).json(json);
    }
}

fn holds_wildcard(value: &Property) -> bool {
    value.as_str() == Some(WILDCARD) || value.children().any(holds_wildcard)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::pulumi::testing::{properties, secret};

    #[test]
    fn a_state_is_followed_by_what_it_holds() {
        let mut follower = Follower::default();
        for (recorded, now) in [
            (json!({"a": 1, "__meta": "first"}), json!({"a": "one"})),
            (json!({"a": 1, "__meta": "second"}), json!({"a": "two"})),
            (json!({"a": 2, "b": "*"}), json!({"a": "three"})),
        ] {
            follower.returned("urn", Role::State, properties(recorded), properties(now));
        }
        for (sent, replacement) in [
            (json!({"a": 1, "b": null, "__meta": "first"}), Some(json!({"a": "one"}))),
            (
                json!({"a": secret(json!(1)), "__meta": "second"}),
                Some(json!({"a": secret(json!("two"))})),
            ),
            (json!({"a": 2, "b": [7]}), Some(json!({"a": "three"}))),
            (json!({"a": "edited by hand"}), None),
        ] {
            assert_eq!(
                follower.replacement("urn", Role::State, &properties(sent)),
                replacement.map(properties)
            );
        }
    }
}
