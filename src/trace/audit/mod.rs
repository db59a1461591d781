//! Looks for the faults that bridges are known for, in any provider's trace.

mod excess_diffs;
mod finding;
mod leaks;
mod losses;

#[cfg(test)]
mod tests;

use std::{cmp::Reverse, time::Duration};

use anyhow::{Result, ensure};
use foldhash::HashMap;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use self::finding::Finding;
use super::{
    call::{Call, Service, failures, texts},
    reader::Source,
    report::{Note, Output, Place, Report, Verdict, counted},
    secrets::Findings,
    values::digest,
};
use crate::pulumi::{Property, Secrets};

const SLOWEST_SHOWN: usize = 5;

#[derive(Default)]
struct Audit {
    /// By URN, the last create or update.
    applied: HashMap<String, Applied>,
    /// By method and subject, the calls that have started and not ended.
    under_way: HashMap<(String, String), Vec<Place>>,
    config_secrets: Secrets,
    slowest: Vec<(Duration, Place)>,
}

/// The line of a create or an update, and the digests of its inputs and outputs.
struct Applied {
    line: u64,
    inputs: u64,
    outputs: u64,
}

pub fn audit(trace: &Source, output: Output) -> Result<Verdict> {
    let (mut secrets, mut has_calls) = (Findings::default(), false);
    for entry in trace.entries()? {
        let entry = entry?;
        let call = Call::of(&entry, trace)?;
        secrets.search_call(&call);
        has_calls |= call.service == Service::Provider;
    }
    ensure!(has_calls, "{} holds no calls to a provider", trace.name);

    let mut report = Report::new(output, secrets.into_mask())?;
    let (mut audit, mut calls, mut findings) = (Audit::default(), 0, 0);
    for entry in trace.entries()? {
        let entry = entry?;
        let call = Call::of(&entry, trace)?;
        if call.service == Service::Provider && audit.track(&call) {
            let notes = audit.examine(&call);
            calls += 1;
            findings += notes.len();
            if !notes.is_empty() {
                report.call(&Place::of(&call), "flagged", &notes)?;
            }
        }
    }
    // The engine does not wait for the answer to Cancel.
    let unfinished = audit.under_way.into_values().flatten().filter(|it| it.method != "Cancel");
    for place in unfinished.sorted_by_key(|place| place.line) {
        findings += 1;
        report.call(
            &place,
            "flagged",
            &[Note::new(Finding::Unfinished, "started, and never ended")],
        )?;
    }

    let (mut text, mut slowest) = (String::new(), Vec::new());
    for (duration, place) in &audit.slowest {
        let heading = if text.is_empty() { "Slowest calls:\n" } else { "" };
        text += &format!("{heading}{:>9.3} s  {}\n", duration.as_secs_f64(), report.place(place));
        let mut call = report.place_as_json(place);
        call["seconds"] = duration.as_secs_f64().into();
        slowest.push(call);
    }
    text += if text.is_empty() { "" } else { "\n" };
    text += &format!("{} in {}", counted(findings, "finding"), counted(calls, "call"));
    let summary = json!({"calls": calls, "findings": findings});
    report.finish(&text, &json!({"slowest": slowest, "summary": summary}))?;
    Ok(if findings == 0 { Verdict::Clean } else { Verdict::Findings })
}

impl Audit {
    /// Notes the start or the end of a call, and says whether it has ended.
    fn track(&mut self, call: &Call) -> bool {
        let key = (call.method.to_owned(), call.subject().to_owned());
        if call.is_under_way() {
            self.under_way.entry(key).or_default().push(Place::of(call));
            return false;
        }
        if self.under_way.get_mut(&key).is_some_and(|it| it.pop().is_some() && it.is_empty()) {
            self.under_way.remove(&key);
        }
        if let Some(duration) = call.duration() {
            self.slowest.push((duration, Place::of(call)));
            self.slowest.sort_by_key(|(duration, _)| Reverse(*duration));
            self.slowest.truncate(SLOWEST_SHOWN);
        }
        true
    }

    fn examine(&mut self, call: &Call) -> Vec<Note<Finding>> {
        let error = if call.is_unimplemented() { None } else { call.error() };
        let mut notes = Vec::from_iter(
            (error.into_iter().map(|error| format!("failed: {error}")))
                .chain(failures(call.response).iter().map(|reason| format!("refused: {reason}")))
                .map(|message| Note::new(Finding::Failed, message)),
        );
        if call.is_about_config() {
            self.follow_config(call);
            return notes;
        }
        let (request, response) = (Property::from(call.request), Property::from(call.response));
        notes.extend(leaks::find(call, &request, &response, &self.config_secrets));
        notes.extend(losses::null_elements(&request, &response));
        match call.method {
            "Create" | "Update" | "Delete" if call.applies() => {
                self.applied.remove(call.subject());
                let field = if call.method == "Create" { "properties" } else { "news" };
                if call.response.get("properties").is_some() {
                    let inputs = Property::from(&call.request[field]);
                    let outputs = Property::from(&call.response["properties"]);
                    notes.extend(losses::lost_inputs(&inputs, &outputs));
                    let (inputs, outputs) = (digest(&inputs), digest(&outputs));
                    let applied = Applied { line: call.line, inputs, outputs };
                    self.applied.insert(call.subject().to_owned(), applied);
                }
            }
            "Diff" if call.response["changes"] == "DIFF_SOME" => {
                notes.extend(excess_diffs::find(&request, call.response));
                notes.extend(self.diff_after_apply(call));
            }
            _ => {}
        }
        notes
    }

    fn follow_config(&mut self, call: &Call) {
        self.config_secrets.learn_settings(&call.properties("args"));
        let of = |field: &str| digest(&Property::from(&call.request[field]));
        // Under another config, such as new default tags, the same inputs may rightly differ.
        if call.method == "DiffConfig" && of("olds") != of("news") {
            self.applied.clear();
        }
    }

    fn diff_after_apply(&self, call: &Call) -> Option<Note<Finding>> {
        let applied = self.applied.get(call.subject())?;
        let of = |field: &str| digest(&Property::from(&call.request[field]));
        if (of("news"), of("olds")) != (applied.inputs, applied.outputs) {
            return None;
        }
        let detailed =
            call.response["detailedDiff"].as_object().into_iter().flat_map(|it| it.keys());
        let mut paths = Vec::from_iter(detailed.map(String::as_str));
        if paths.is_empty() {
            paths.extend(texts(&call.response["diffs"]));
        }
        let message =
            format!("wants a change, although line {} applied these inputs", applied.line);
        let paths = Property::from(&Json::from(paths));
        Some(Note::new(Finding::DiffAfterApply, message).with("at", paths))
    }
}
