//! The engine's messages, to and from what the bridge takes and gives.

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;

use super::{
    proto::{self, check_request::autonaming_options, diff_response::DiffChanges, list_response},
    recording,
    wire::Struct,
};
use crate::{
    bridge::{Autonaming, Difference, Edit, Error, ListEntry, Mode},
    diff::{Entry, Kind},
    pulumi::{Properties, Property, PropertyPath},
    secrecy,
};

/// A status travels in a header, and the engine drops the connection over one that is too long.
const MAX_ERROR_LENGTH: usize = 64 << 10;

pub fn read(properties: Option<Struct>) -> Result<Properties, Error> {
    let properties = properties.unwrap_or_default().read();
    properties.inspect(learn_secrets).map_err(|error| Error::Rejected(vec![error.to_string()]))
}

pub fn write(properties: &Properties) -> Option<Struct> {
    learn_secrets(properties);
    Some(properties.into())
}

fn learn_secrets(properties: &Properties) {
    secrecy::learn(properties);
    recording::note_secrets(properties);
}

/// Error texts as they may be sent: scrubbed, then cut to [`MAX_ERROR_LENGTH`] in all.
pub fn sendable(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    const CUT_MARK: &str = "... (cut at 64 KiB)";
    let (mut sendable, mut room) = (Vec::new(), MAX_ERROR_LENGTH - CUT_MARK.len());
    for text in texts {
        let text = secrecy::scrub(&text);
        if text.len() > room {
            sendable.push(format!("{}{CUT_MARK}", &text[..text.floor_char_boundary(room)]));
            break;
        }
        room -= text.len();
        sendable.push(text);
    }
    sendable
}

/// What the requests of Diff and Update share.
pub fn edit(
    id: String,
    [old_outputs, old_inputs, news]: [Option<Struct>; 3],
    ignore_changes: Vec<String>,
) -> Result<Edit, Error> {
    let (old_outputs, old_inputs, news) = (read(old_outputs)?, read(old_inputs)?, read(news)?);
    Ok(Edit { id, old_outputs, old_inputs, news, ignore_changes })
}

/// Stack config, whose keys are `package:config:key`.
pub fn variables(variables: &BTreeMap<String, String>) -> Properties {
    let setting = |(key, value): (&String, &String)| {
        (key.rsplit(':').next().unwrap_or(key).into(), Property::from_wire_string(value))
    };
    variables.iter().map(setting).collect()
}

pub fn timeout(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|duration| !duration.is_zero())
}

pub fn mode(preview: bool, seconds: f64) -> Mode {
    if preview { Mode::Preview } else { Mode::Apply(timeout(seconds)) }
}

/// Zero means no bound.
pub fn bound(count: i64) -> Option<usize> {
    count.try_into().ok().filter(|count| *count > 0)
}

pub fn autonaming(request: &proto::CheckRequest) -> Autonaming {
    let Some(options) = &request.autonaming else {
        return Autonaming::Random(request.random_seed.to_vec());
    };
    match options.mode() {
        autonaming_options::Mode::Propose => Autonaming::Propose(options.proposed_name.clone()),
        autonaming_options::Mode::Enforce => Autonaming::Enforce(options.proposed_name.clone()),
        autonaming_options::Mode::Disable => Autonaming::Disable,
    }
}

/// Check and Invoke report rejected inputs in their reply, and other errors as a status.
pub fn or_failures(
    outcome: Result<Properties, Error>,
) -> Result<(Option<Struct>, Vec<proto::CheckFailure>), Error> {
    let failure = |reason| proto::CheckFailure { property: String::new(), reason };
    match outcome {
        Ok(properties) => Ok((write(&properties), Vec::new())),
        Err(Error::Rejected(reasons)) => {
            Ok((Some(Struct::default()), sendable(reasons).into_iter().map(failure).collect()))
        }
        Err(other) => Err(other),
    }
}

pub fn checked(outcome: Result<Properties, Error>) -> Result<proto::CheckResponse, Error> {
    or_failures(outcome).map(|(inputs, failures)| proto::CheckResponse { inputs, failures })
}

pub fn configured() -> proto::ConfigureResponse {
    proto::ConfigureResponse {
        accept_secrets: true,
        supports_preview: true,
        supports_autonaming_configuration: true,
    }
}

pub fn changes(changes: DiffChanges) -> proto::DiffResponse {
    proto::DiffResponse { changes: changes.into(), ..Default::default() }
}

pub fn difference(difference: Option<Difference>) -> proto::DiffResponse {
    let Some(Difference { entries, deletes_first }) = difference else {
        return changes(DiffChanges::DiffNone);
    };
    let names = |wanted: fn(&Entry) -> bool| {
        let paths = entries.iter().filter(|(_, entry)| wanted(entry)).map(|(path, _)| path);
        paths.filter_map(PropertyPath::root).dedup().map(ToString::to_string).collect()
    };
    proto::DiffResponse {
        replaces: names(|entry| entry.replaces),
        diffs: names(|_| true),
        detailed_diff: entries.iter().map(|(path, it)| (path.to_string(), entry(*it))).collect(),
        has_detailed_diff: true,
        delete_before_replace: deletes_first,
        ..changes(DiffChanges::DiffSome)
    }
}

fn entry(Entry { kind, replaces, input_diff }: Entry) -> proto::PropertyDiff {
    use proto::property_diff::Kind as Wire;
    let kind = match (kind, replaces) {
        (Kind::Add, false) => Wire::Add,
        (Kind::Add, true) => Wire::AddReplace,
        (Kind::Delete, false) => Wire::Delete,
        (Kind::Delete, true) => Wire::DeleteReplace,
        (Kind::Update, false) => Wire::Update,
        (Kind::Update, true) => Wire::UpdateReplace,
    };
    proto::PropertyDiff { kind: kind.into(), input_diff }
}

pub fn listed(entry: ListEntry) -> proto::ListResponse {
    use list_response::{Computed, Continuation, Response};
    let response = match entry {
        ListEntry::Unknown => Response::Computed(Computed {}),
        ListEntry::Object { id, name } => Response::Result(list_response::Result { id, name }),
        ListEntry::More(token) => {
            Response::Continuation(Continuation { continuation_token: token })
        }
    };
    proto::ListResponse { response: Some(response) }
}
