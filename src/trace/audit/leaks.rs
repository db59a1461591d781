//! Finds secrets that were sent to a provider marked, and came back unmarked.

use foldhash::HashSet;

use super::finding::Finding;
use crate::{
    cty::Text,
    pulumi::{DISTINCTIVE_LENGTH, Property, PropertyPath, Secrets, is_commonplace},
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
    let given = secrets_of(call, request);
    let holds_secret = |text: &str| {
        text.len() >= DISTINCTIVE_LENGTH && (given.are_in(text) || config.are_in(text))
    };
    let is_secret_number = |number: f64| {
        !is_commonplace(&number.to_string())
            && (given.are_in_number(number) || config.are_in_number(number))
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
            sent.iter().for_each(|it| collect_scalars(it, false, &mut was_sent));
            let is_leak = |scalar: &Property| {
                let Some(text) = scalar_text(scalar) else { return false };
                let is_secret = match scalar {
                    Property::Number(number) => is_secret_number(*number),
                    _ => holds_secret(&text) || was_sent.contains(&(text.clone(), true)),
                };
                is_secret && !was_sent.contains(&(text, false))
            };
            let mut paths = Vec::new();
            find_bare(value, PropertyPath::default().key(key), &is_leak, &mut paths);
            notes.extend(paths.iter().map(|it| note("a secret came back bare").at(part, it)));
        }
    }
    notes
}

/// The secrets in a request, without those that an update stops marking.
fn secrets_of(call: &Call, request: &Property) -> Secrets {
    if call.method == "Update" {
        let [olds, old_inputs, news] = ["olds", "oldInputs", "news"].map(|it| call.properties(it));
        let mut secrets = Secrets::lingering(&olds, &old_inputs, &news);
        secrets.learn(&news);
        return secrets;
    }
    let mut secrets = Secrets::default();
    request.children().filter_map(Property::as_object).for_each(|it| secrets.learn(it));
    secrets
}

fn scalar_text(value: &Property) -> Option<Text> {
    match value.plain() {
        Property::String(text) if !text.is_empty() => Some(text.clone()),
        Property::Number(number) => Some(number.to_string().into()),
        _ => None,
    }
}

/// Adds each string and number in `value`, with whether it is under a secret's mark.
fn collect_scalars(value: &Property, is_secret: bool, found: &mut HashSet<(Text, bool)>) {
    let is_secret = is_secret || value.is_secret();
    found.extend(scalar_text(value).map(|text| (text, is_secret)));
    value.children().for_each(|child| collect_scalars(child, is_secret, found));
}

fn find_bare(
    value: &Property,
    path: PropertyPath,
    is_leak: &impl Fn(&Property) -> bool,
    found: &mut Vec<PropertyPath>,
) {
    match value {
        Property::String(_) | Property::Number(_) if is_leak(value) => found.push(path),
        Property::Array(items) => (items.iter().enumerate())
            .for_each(|(index, item)| find_bare(item, path.index(index), is_leak, found)),
        Property::Object(entries) => {
            entries.iter().for_each(|(key, it)| find_bare(it, path.key(key), is_leak, found));
        }
        _ => {}
    }
}
