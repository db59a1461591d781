//! Says how a new reply differs from the recorded one. Both are in the form of a trace.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::Value as Json;

use super::compare::{Comparison, Difference, Generates, Kind, WILDCARD};
use crate::{
    pulumi::{Property, PropertyPath},
    trace::{
        call::{PARTS, failures, texts},
        report::Note,
    },
    translate::Shape,
};

/// The kinds of notes that do not make a call count as different.
pub const HARMLESS: [&str; 3] = ["generated", "logged", "reworded"];

/// A reply, or the message of an error.
pub type Outcome = Result<Json, String>;

#[derive(Default)]
pub struct Compared {
    pub notes: Vec<Note>,
    /// Each generated text in the trace, with the one generated now.
    pub generated: Vec<(String, String)>,
}

pub struct ReplyComparison<'a> {
    pub comparison: Comparison<'a>,
    pub shape: &'a Shape,
    /// Both replies are Trestle's, from the same answers of the provider.
    pub is_exact: bool,
}

impl ReplyComparison<'_> {
    pub fn compare(&self, recorded: &Outcome, now: &Outcome) -> Compared {
        let mut compared = Compared::default();
        let note = match (refusal(recorded), refusal(now), recorded, now) {
            (.., Ok(recorded), _) if recorded == WILDCARD => return compared,
            (None, None, Ok(recorded), Ok(now)) => {
                self.id(recorded, now, &mut compared);
                self.properties(recorded, now, &mut compared);
                compared.notes.extend(self.diff(recorded, now));
                return compared;
            }
            (Some(then), Some(now), ..) if then == now || then == WILDCARD => return compared,
            (Some(then), Some(now), ..) => Note::new("reworded", "fails in other words")
                .with("recorded", then.as_str().into())
                .with("now", now.as_str().into()),
            (Some(error), ..) => {
                Note::new("differs", format!("succeeds now, and failed with: {error}"))
            }
            (_, error, ..) => {
                Note::new("differs", format!("fails now: {}", error.unwrap_or_default()))
            }
        };
        compared.notes.push(note);
        compared
    }

    fn id(&self, recorded: &Json, now: &Json, compared: &mut Compared) {
        let [recorded, now] = [recorded, now].map(|it| it["id"].as_str().unwrap_or_default());
        let path = PropertyPath::default().key(&"id".into());
        let is_open = self.comparison.is_preview || recorded == WILDCARD;
        if recorded == now || is_open {
            return;
        }
        let is_generated =
            self.comparison.generates == Generates::Computed && ![recorded, now].contains(&"");
        let kind = if is_generated { Kind::Generated } else { Kind::Differs };
        let is_shown = !self.comparison.ignores(&path);
        compared.add("", Difference { kind, path, recorded: recorded.into(), now: now.into() });
        if !is_shown {
            compared.notes.pop();
        }
    }

    fn properties(&self, recorded: &Json, now: &Json, compared: &mut Compared) {
        for (field, part) in PARTS {
            // A refresh need not return inputs, and then the old ones stay.
            if recorded.get(field).is_none() && field == "inputs" {
                continue;
            }
            let [recorded, now] = [recorded, now].map(|it| match Property::from(&it[field]) {
                Property::Null => Property::Object(Default::default()),
                properties => properties,
            });
            let differences = self.comparison.differences(&recorded, &now, self.shape);
            differences.into_iter().for_each(|difference| compared.add(part, difference));
        }
    }

    fn diff(&self, recorded: &Json, now: &Json) -> Vec<Note> {
        let differ = |path: &PropertyPath, recorded: Option<&str>, now: Option<&str>| {
            let [then, now] = [recorded, now].map(|it| it.map_or(Property::Null, Property::from));
            let note = Note::new("differs", "").at("diff", path);
            (then != now && recorded != Some(WILDCARD))
                .then(|| note.with("recorded", then).with("now", now))
        };
        // Without a verdict, the engine has compared the inputs itself.
        let Some(verdict) = verdict(recorded) else { return Vec::new() };
        let is_detailed = recorded["detailedDiff"].as_object().is_some_and(|it| !it.is_empty());
        let [then, entries] =
            [recorded, now].map(|it| self.entries(it, is_detailed || self.is_exact));
        let paths = then.keys().merge(entries.keys()).dedup();
        let (ignored, paths): (Vec<_>, Vec<_>) = paths.partition(|it| self.comparison.ignores(it));
        let differences = paths.into_iter().filter_map(|path| {
            differ(path, then.get(path).map(String::as_str), entries.get(path).map(String::as_str))
        });
        let mut notes = differences.collect_vec();
        if !notes.is_empty() || ignored.is_empty() {
            notes.splice(..0, differ(&PropertyPath::default(), Some(verdict), self::verdict(now)));
        }
        notes
    }

    /// What a reply to Diff says of each path.
    fn entries(&self, reply: &Json, in_detail: bool) -> BTreeMap<PropertyPath, String> {
        let key = |key: &str| PropertyPath::default().key(&key.into());
        if !in_detail {
            let changes = texts(&reply["diffs"]).map(|it| (key(it), "change".to_owned()));
            let replaces = texts(&reply["replaces"]).map(|it| (key(it), "replace".to_owned()));
            return changes.chain(replaces).collect();
        }
        let entries = reply["detailedDiff"].as_object().into_iter().flatten();
        let entries = entries.map(|(path, entry)| {
            let kind = entry["kind"].as_str().or(entry.as_str()).unwrap_or("ADD");
            let side = if self.is_exact && entry["inputDiff"] == true { " of inputs" } else { "" };
            let kind = kind.to_lowercase().replace('_', "-");
            (path.parse().unwrap_or_else(|_| key(path)), kind + side)
        });
        entries.collect()
    }
}

impl Compared {
    fn add(&mut self, part: &'static str, difference: Difference) {
        let Difference { kind, path, recorded, now } = difference;
        if let (Kind::Generated, Some(recorded), Some(now)) =
            (kind, recorded.as_str(), now.as_str())
        {
            self.generated.push((recorded.to_owned(), now.to_owned()));
        }
        let note = match kind {
            Kind::SecretMark if now.is_secret() => Note::new("differs", "is secret now"),
            Kind::SecretMark => Note::new("differs", "is no longer secret"),
            Kind::Differs => Note::new("differs", "").with("recorded", recorded).with("now", now),
            Kind::Generated => {
                Note::new("generated", "generated").with("recorded", recorded).with("now", now)
            }
        };
        // All that differs inside one secret has the secret's path.
        let is_same_note = |it: &Note| (it.kind, it.part, &it.path) == (note.kind, part, &path);
        if !self.notes.last().is_some_and(is_same_note) {
            self.notes.push(note.at(part, &path));
        }
    }
}

/// Why a call has failed, or refused its arguments.
pub fn refusal(outcome: &Outcome) -> Option<String> {
    match outcome {
        Ok(reply) => Some(failures(reply)).filter(|it| !it.is_empty()).map(|it| it.join("\n")),
        Err(error) => Some(error.clone()),
    }
}

/// What the engine does after this reply to Diff.
fn verdict(reply: &Json) -> Option<&str> {
    let mut entries = reply["detailedDiff"].as_object().into_iter().flat_map(|it| it.values());
    let replaces = texts(&reply["replaces"]).next().is_some()
        || entries.any(|it| it["kind"].as_str().is_some_and(|kind| kind.ends_with("_REPLACE")));
    Some(match reply["changes"].as_str()? {
        "DIFF_NONE" => "no change",
        "DIFF_SOME" if replaces && reply["deleteBeforeReplace"] == true => "delete, then create",
        "DIFF_SOME" if replaces => "create, then delete",
        "DIFF_SOME" => "update",
        WILDCARD => WILDCARD,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn notes(recorded: Outcome, now: Outcome) -> Vec<String> {
        let (ignored, generates) = (["noise".parse().unwrap()], Generates::Nothing);
        let comparison =
            Comparison { ignored: &ignored, generates, is_preview: false, given: <_>::default() };
        let replies = ReplyComparison { comparison, shape: &Shape::Dynamic, is_exact: false };
        let words = |note: Note| {
            let values = note.values.iter().map(|(_, it)| it.as_str().unwrap_or("-"));
            format!("{} {}{}: {}", note.kind, note.path, note.message, values.format(" > "))
        };
        replies.compare(&recorded, &now).notes.into_iter().map(words).collect()
    }

    #[test]
    fn diffs_are_compared_in_as_much_detail_as_was_recorded() {
        let some = |key: &str, entries: Json| {
            Ok(json!({"changes": "DIFF_SOME", "diffs": [key], "detailedDiff": entries}))
        };
        let none = || Ok(json!({"changes": "DIFF_NONE"}));
        let ours = || some("s", json!({"s[0]": {"inputDiff": true}}));
        assert_eq!(notes(some("s", json!(null)), ours()), [""; 0]);
        assert_eq!(notes(some("s", json!({"[\"s\"][0]": {}})), ours()), [""; 0]);
        assert_eq!(notes(some("noise", json!(null)), none()), [""; 0]);
        assert_eq!(
            notes(none(), ours()),
            ["differs : no change > update", "differs s: - > change"]
        );
        assert_eq!(
            notes(some("s", json!({"s[0]": {"kind": "UPDATE_REPLACE"}, "s[1]": {}})), ours()),
            [
                "differs : create, then delete > update",
                "differs s[0]: update-replace > add",
                "differs s[1]: add > -"
            ]
        );
    }

    #[test]
    fn a_failure_counts_and_its_words_do_not() {
        let refused = || Ok(json!({"failures": [{"reason": "no"}]}));
        assert_eq!(notes(Ok(json!({})), refused()), ["differs fails now: no: "]);
        assert_eq!(
            notes(refused(), Ok(json!({}))),
            ["differs succeeds now, and failed with: no: "]
        );
        assert_eq!(
            notes(Err("never".into()), refused()),
            ["reworded fails in other words: never > no"]
        );
        assert_eq!(notes(Err("no".into()), refused()), [""; 0]);
    }
}
