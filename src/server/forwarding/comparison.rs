//! Where Trestle's answer to a Check or a Diff, of a resource or of settings, differs from the original's, in the user's terms.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use itertools::Itertools;
use tonic::{Code, Status};

use super::message::{Call, Message};
use crate::{
    cty::Text,
    pulumi::{MASK, Properties, Property, PropertyPath, is_internal},
    secrecy::scrub,
    server::proto::{self, diff_response::DiffChanges, property_diff::Kind},
};

/// A value is quoted up to this many bytes.
const QUOTED_LENGTH: usize = 200;

/// One line for each difference. Two refusals agree, whatever their words.
pub fn differences(
    call: &Call,
    theirs: Result<Message, Status>,
    ours: Result<Message, Status>,
) -> Result<Vec<String>, Status> {
    let method = call.method.name();
    let accepted = |reply: Result<Message, Status>| {
        let reply = match reply {
            // The engine then compares the settings itself, as it does after an empty reply.
            Err(error) if error.code() == Code::Unimplemented && method == "DiffConfig" => {
                call.method.reply(Bytes::new())
            }
            reply => reply,
        };
        let reply = reply.map_err(|error| error.message().to_owned())?;
        match reply.failures().as_slice() {
            [] => Ok(reply),
            failures => Err(failures.join("; ")),
        }
    };
    Ok(match (accepted(theirs), accepted(ours)) {
        (Err(_), Err(_)) => Vec::new(),
        (Ok(_), Err(problem)) => vec![format!("only Trestle fails: {problem}")],
        (Err(_), Ok(_)) => vec!["only the original fails".into()],
        (Ok(theirs), Ok(ours)) if method.starts_with("Diff") => {
            let olds = if method == "Diff" { "old_inputs" } else { "olds" };
            let [olds, news] = [olds, "news"].map(|name| call.request.properties(name));
            let (olds, news) = (olds?, news?);
            let [theirs, ours] =
                [theirs.typed()?, ours.typed()?].map(|reply| Verdict::of(&reply, &olds, &news));
            // For settings, Trestle leaves the paths to the engine.
            if method == "DiffConfig" && theirs.step == ours.step {
                return Ok(Vec::new());
            }
            of_verdicts(&theirs, &ours)
        }
        (Ok(theirs), Ok(ours)) => {
            // The engine takes the marks off settings, so any of them may be a secret.
            let is_hidden = method == "CheckConfig";
            of_inputs(theirs.properties("inputs")?, ours.properties("inputs")?, is_hidden)
        }
    })
}

pub fn of_inputs(theirs: Properties, ours: Properties, is_hidden: bool) -> Vec<String> {
    let mut lines = Vec::new();
    let [theirs, ours] = [theirs, ours].map(Property::Object);
    let place = Place { path: PropertyPath::default(), is_hidden, is_ours_secret: false };
    place.compare(&theirs, &ours, &mut lines);
    lines
}

struct Place {
    path: PropertyPath,
    /// Whether values here must not be quoted.
    is_hidden: bool,
    /// Whether Trestle has marked something that contains this place.
    is_ours_secret: bool,
}

impl Place {
    fn compare(mut self, theirs: &Property, ours: &Property, lines: &mut Vec<String>) {
        self.is_hidden |= theirs.is_secret() || ours.is_secret();
        self.is_ours_secret |= ours.is_secret();
        let path = &self.path;
        // The engine marks a whole array for one secret in it, where Trestle marks that one.
        let is_mark_lost = theirs.is_secret() && !self.is_ours_secret && !ours.holds_secret();
        if is_mark_lost && !matches!(ours, Property::Null | Property::Unknown) {
            lines.push(format!("{path}: only the original marks it as a secret"));
        }
        let inner = |path| Self { path, ..self };
        match (theirs.plain(), ours.plain()) {
            (Property::Object(theirs), Property::Object(ours)) => {
                for key in theirs.keys().merge(ours.keys()).dedup().filter(|key| !is_internal(key))
                {
                    let [theirs, ours] =
                        [theirs, ours].map(|side| side.get(key).unwrap_or(&Property::Null));
                    // The keys of a secret object are secret too.
                    let path = if self.hides_keys() { path.clone() } else { path.key(key) };
                    inner(path).compare(theirs, ours, lines);
                }
            }
            (Property::Array(theirs), Property::Array(ours)) if theirs.len() == ours.len() => {
                for (index, (theirs, ours)) in theirs.iter().zip(ours).enumerate() {
                    inner(path.index(index)).compare(theirs, ours, lines);
                }
            }
            (theirs, ours) if theirs == ours => {}
            (theirs, ours) => {
                let is_hidden = self.is_hidden || theirs.holds_secret() || ours.holds_secret();
                let [theirs, ours] = [theirs, ours].map(|value| quote(value, is_hidden));
                lines.push(format!("{path}: the original has {theirs}, Trestle has {ours}"));
                lines.dedup();
            }
        }
    }

    fn hides_keys(&self) -> bool {
        self.is_hidden && !self.path.0.is_empty()
    }
}

fn quote(value: &Property, is_hidden: bool) -> String {
    match value {
        Property::Null => "nothing".into(),
        Property::Unknown => "an unknown".into(),
        _ if is_hidden => MASK.into(),
        _ => match scrub(&serde_json::to_string(value).unwrap_or_default()) {
            long if long.len() > QUOTED_LENGTH => {
                format!("{}...", &long[..long.floor_char_boundary(QUOTED_LENGTH)])
            }
            short => short,
        },
    }
}

/// What the engine makes of a Diff's reply.
pub struct Verdict {
    step: &'static str,
    /// The changed paths, by their top-level property.
    paths: BTreeMap<String, BTreeSet<String>>,
    /// The top-level properties that the program gives, or gave.
    inputs: BTreeSet<String>,
}

impl Verdict {
    pub fn of(reply: &proto::DiffResponse, olds: &Properties, news: &Properties) -> Self {
        let replacing = [Kind::AddReplace, Kind::DeleteReplace, Kind::UpdateReplace];
        let replaces = !reply.replaces.is_empty()
            || reply.detailed_diff.values().any(|entry| replacing.contains(&entry.kind()));
        let changes = match reply.changes() {
            DiffChanges::DiffUnknown => olds != news,
            known => known == DiffChanges::DiffSome,
        };
        let step = match (changes, replaces, reply.delete_before_replace) {
            (false, ..) => "change nothing",
            (true, false, _) => "update it",
            (true, true, false) => "replace it, creating first",
            (true, true, true) => "replace it, deleting first",
        };
        let named: Vec<_> = match reply.has_detailed_diff {
            true => reply.detailed_diff.keys().collect(),
            false => reply.diffs.iter().chain(&reply.replaces).collect(),
        };
        let mut paths = BTreeMap::<_, BTreeSet<_>>::new();
        for path in named.into_iter().filter(|path| changes && !is_internal(path)) {
            let root = path.parse::<PropertyPath>().ok().and_then(|it| it.root().cloned());
            let root = root.map_or_else(|| path.clone(), |root| root.to_string());
            paths.entry(root).or_default().insert(path.clone());
        }
        Self { step, paths, inputs: olds.keys().chain(news.keys()).map(Text::to_string).collect() }
    }
}

/// Paths below one property are not compared: the two draw the same change of a set differently.
pub fn of_verdicts(theirs: &Verdict, ours: &Verdict) -> Vec<String> {
    let mut lines = Vec::new();
    let is_same_step = theirs.step == ours.step;
    if !is_same_step {
        lines.push(format!("the original would {}; Trestle would {}", theirs.step, ours.step));
    }
    for root in theirs.paths.keys().merge(ours.paths.keys()).dedup() {
        let (paths, finding) = match (theirs.paths.get(root), ours.paths.get(root)) {
            // The original also lists the outputs that a step will compute anew.
            _ if is_same_step && !theirs.inputs.contains(root) => continue,
            (Some(paths), None) => (paths, "only the original sees a change"),
            (None, Some(paths)) => (paths, "only Trestle sees a change"),
            (_, Some(paths)) if !is_same_step => (paths, "both see a change"),
            _ => continue,
        };
        lines.push(format!("{}: {finding}", paths.iter().join(", ")));
    }
    lines
}
