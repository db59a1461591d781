//! Finds secrets that were sent to a provider marked, and came back unmarked.

use foldhash::HashSet;

use super::finding::Finding;
use crate::{
    pulumi::{DISTINCTIVE_LENGTH, Property, PropertyPath, Secrets},
    trace::{
        call::{Call, PARTS, failures},
        report::Note,
        values::member,
    },
};

pub fn find(
    call: &Call,
    request: &Property,
    response: &Property,
    config: &Secrets,
) -> Vec<Note<Finding>> {
    let mut given = Secrets::default();
    request.children().filter_map(Property::as_object).for_each(|it| given.learn(it));
    let holds_secret = |text: &str| {
        text.len() >= DISTINCTIVE_LENGTH && (given.are_in(text) || config.are_in(text))
    };
    let note = |message| Note::new(Finding::BareSecret, message);

    let mut notes = Vec::new();
    let mut messages = call.error().into_iter().chain(failures(call.response));
    if messages.any(holds_secret) {
        notes.push(note("the error quotes a secret"));
    }
    if member(response, "id").as_str().is_some_and(holds_secret) && call.text("id").is_empty() {
        notes.push(note("the ID holds a secret, and an ID is never encrypted"));
    }
    for (field, part) in PARTS {
        for (key, value) in member(response, field).as_object().into_iter().flatten() {
            let sent = Vec::from_iter(request.children().map(|it| member(it, key)));
            // The engine itself marks an output whose input is secret as a whole.
            if call.method != "Invoke" && sent.iter().any(|it| it.is_secret()) {
                continue;
            }
            let mut was_sent = HashSet::default();
            sent.iter().for_each(|it| collect_texts(it, false, &mut was_sent));
            let is_leak = |text: &str| {
                (holds_secret(text) || was_sent.contains(&(text, true)))
                    && !was_sent.contains(&(text, false))
            };
            let mut paths = Vec::new();
            bare_texts(value, PropertyPath::default().key(key), &is_leak, &mut paths);
            notes.extend(paths.iter().map(|it| note("a secret came back bare").at(part, it)));
        }
    }
    notes
}

/// Adds each string in `value`, with whether it is under a secret's mark.
fn collect_texts<'a>(value: &'a Property, is_secret: bool, found: &mut HashSet<(&'a str, bool)>) {
    let is_secret = is_secret || value.is_secret();
    found.extend(value.as_str().filter(|text| !text.is_empty()).map(|text| (text, is_secret)));
    value.children().for_each(|child| collect_texts(child, is_secret, found));
}

fn bare_texts(
    value: &Property,
    path: PropertyPath,
    is_leak: &impl Fn(&str) -> bool,
    found: &mut Vec<PropertyPath>,
) {
    match value {
        Property::String(text) if is_leak(text) => found.push(path),
        Property::Array(items) => (items.iter().enumerate())
            .for_each(|(index, item)| bare_texts(item, path.index(index), is_leak, found)),
        Property::Object(entries) => {
            entries.iter().for_each(|(key, it)| bare_texts(it, path.key(key), is_leak, found));
        }
        _ => {}
    }
}
