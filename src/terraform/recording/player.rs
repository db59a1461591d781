//! Answers calls from a recording, and notes where they depart from it.

use std::{
    collections::BTreeMap,
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bytes::Bytes;
use foldhash::HashMap;
use itertools::Itertools;
use serde_json::Value as Json;

use super::{
    line::{Call, Line, Names, unpack},
    readable::{self, Side},
};
use crate::{
    provider::Failure,
    terraform::{
        catalog::{Body, Schemas, Section, Traits},
        grpc::Sink,
        method::Method,
    },
};

/// How many of the places where a request differs are named.
const NAMED_PLACES: usize = 5;

/// All that a file says about its providers.
#[derive(Default)]
pub struct Recording {
    providers: BTreeMap<String, Script>,
}

/// One provider of a recording. Clones share which calls have been answered.
#[derive(Clone, Debug)]
pub struct Playback(Arc<Mutex<Script>>);

#[derive(Debug, Default)]
struct Script {
    package: Json,
    catalog: Option<(Traits, Names)>,
    schemas: BTreeMap<(Section, String), Bytes>,
    calls: Vec<Recorded>,
    /// The positions of the calls, by their method and their request with its arrays sorted.
    index: HashMap<(Method, String), Vec<usize>>,
    /// Each process's config, with its arrays sorted.
    configs: HashMap<String, String>,
    surprises: Vec<String>,
}

#[derive(Debug)]
struct Recorded {
    call: Call,
    was_asked: bool,
}

/// Stands in for one provider process.
pub struct Player {
    playback: Playback,
    config: Mutex<Option<String>>,
}

impl Recording {
    /// The error is the rest of a sentence that starts with "line 3".
    pub fn add(&mut self, line: Line) -> Result<(), &'static str> {
        const DAMAGED: &str = "is damaged";
        let script = self.providers.entry(line.provider).or_default();
        if let Some(contents) = line.catalog {
            let names = unpack(&contents.names).and_then(|it| serde_json::from_slice(&it).ok());
            script.catalog = Some((contents.traits, names.ok_or(DAMAGED)?));
            script.package = contents.package;
        }
        if let Some(schema) = line.schema {
            let body = unpack(&schema.body).ok_or(DAMAGED)?;
            script.schemas.insert((schema.section, schema.name), body.into());
        }
        if let Some(call) = line.call {
            let request = unordered(&call.request);
            if call.method == Method::ConfigureProvider {
                script.configs.insert(call.process.clone(), request.clone());
            }
            script.index.entry((call.method, request)).or_default().push(script.calls.len());
            script.calls.push(Recorded { call, was_asked: false });
        }
        Ok(())
    }

    /// Each provider, with its package's parameter value.
    pub fn into_providers(self) -> impl Iterator<Item = (Vec<u8>, Playback)> {
        let whole = self.providers.into_values().filter(|script| script.catalog.is_some());
        whole.map(|script| (script.package.to_string().into(), Playback(Arc::new(script.into()))))
    }
}

impl Playback {
    /// Removes and returns a description of each request that was not in the recording.
    pub fn take_surprises(&self) -> Vec<String> {
        mem::take(&mut self.script().surprises)
    }

    /// The resource type of each recorded create, update or delete that has not been asked for.
    pub fn unapplied(&self) -> Vec<String> {
        let script = self.script();
        let left = script.calls.iter().filter(|it| !it.was_asked).map(|it| &it.call);
        let applies = left.filter(|call| call.method == Method::ApplyResourceChange);
        applies.map(|call| type_name(&call.request).to_owned()).collect()
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Player {
    pub fn new(playback: Playback) -> Self {
        Self { playback, config: Mutex::default() }
    }

    pub fn schemas(&self) -> Option<Schemas> {
        let script = self.playback.script();
        let (traits, names) = script.catalog.as_ref()?;
        let mut schemas = Schemas::empty(*traits);
        for (&section, names) in names {
            for name in names {
                let bytes = script.schemas.get(&(section, name.clone())).cloned();
                schemas.insert(section, name.clone(), bytes.map_or(Body::Unrecorded, Body::Held));
            }
        }
        Some(schemas)
    }

    pub fn exchange(&self, method: Method, request: &[u8], each: Sink<'_>) -> Result<(), Failure> {
        let damaged = || Failure::Broken(format!("the recording of {} is damaged", method.name()));
        let request = readable::to_json(method, Side::Request, request).ok_or_else(damaged)?;
        let mut config = self.config.lock().unwrap_or_else(PoisonError::into_inner);
        if method == Method::ConfigureProvider {
            *config = Some(unordered(&request));
        }
        let mut script = self.playback.script();
        let Some(position) = script.find(method, &request, config.as_ref()) else {
            let surprise = script.surprise(method, &request);
            script.surprises.push(surprise.clone());
            return Err(Failure::Broken(surprise));
        };
        let Recorded { call, was_asked } = &mut script.calls[position];
        *was_asked = true;
        for response in &call.responses {
            let response = readable::from_json(method, Side::Response, response.clone());
            if !each(response.ok_or_else(damaged)?) {
                break;
            }
        }
        match &call.failure {
            None => Ok(()),
            Some(_) if call.unimplemented => Err(Failure::Unimplemented(method.name())),
            Some(failure) => Err(Failure::Broken(failure.clone())),
        }
    }
}

impl Script {
    /// The position of the call that answers `request`. Equal requests get their answers in the
    /// recorded order, and then the last answer again. An apply is never repeated.
    fn find(&self, method: Method, request: &Json, config: Option<&String>) -> Option<usize> {
        let alike = self.index.get(&(method, unordered(request)))?.iter().copied();
        let mut equal = alike.filter(|&position| {
            let call = &self.calls[position].call;
            let recorded = self.configs.get(&call.process);
            let same_config = config.zip(recorded).is_none_or(|(now, then)| now == then);
            same_config && (call.redacted || call.request == *request)
        });
        let fresh = equal.clone().find(|&position| !self.calls[position].was_asked);
        if fresh.is_some() || method == Method::ApplyResourceChange {
            return fresh;
        }
        equal.next_back()
    }

    /// Describes a request that the recording lacks. It quotes no values, as any may be secret.
    fn surprise(&self, method: Method, request: &Json) -> String {
        let subject = type_name(request);
        let related = self.calls.iter().filter(|recorded| {
            recorded.call.method == method && type_name(&recorded.call.request) == subject
        });
        let nearest = related.map(|it| places(&it.call.request, request, "")).min_by_key(Vec::len);
        let asked = [method.name(), subject].join(" of ");
        let asked = asked.trim_end_matches(" of ");
        let cause = match nearest.as_deref() {
            None => "the recording has no such call".to_owned(),
            Some([]) => "the recording has it less often, or under another config".to_owned(),
            Some(places) => format!(
                "the nearest recorded request differs at {}{}",
                places.iter().take(NAMED_PLACES).join(", "),
                if places.len() > NAMED_PLACES { " and more" } else { "" },
            ),
        };
        format!("Trestle now asks the provider for {asked}, and {cause}")
    }
}

fn type_name(request: &Json) -> &str {
    request["typeName"].as_str().unwrap_or_default()
}

/// Text that is the same for values that differ only in the order of their arrays.
fn unordered(json: &Json) -> String {
    match json {
        Json::Array(items) => format!("[{}]", items.iter().map(unordered).sorted().join(",")),
        Json::Object(entries) => {
            let entries = entries.iter().map(|(key, it)| format!("{key:?}:{}", unordered(it)));
            format!("{{{}}}", entries.format(","))
        }
        scalar => scalar.to_string(),
    }
}

/// The paths at which two values differ.
fn places(a: &Json, b: &Json, path: &str) -> Vec<String> {
    match (a, b) {
        _ if a == b => Vec::new(),
        (Json::Array(a), Json::Array(b)) if a.len() == b.len() => (a.iter().zip(b).enumerate())
            .flat_map(|(index, (a, b))| places(a, b, &format!("{path}[{index}]")))
            .collect(),
        (Json::Object(ours), Json::Object(theirs)) => (ours.keys().merge(theirs.keys()).dedup())
            .flat_map(|key| {
                let path = format!("{path}{}{key}", if path.is_empty() { "" } else { "." });
                match ours.get(key).zip(theirs.get(key)) {
                    Some((a, b)) => places(a, b, &path),
                    None => vec![path],
                }
            })
            .collect(),
        _ => vec![path.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use serde_json::json;

    use super::*;
    use crate::terraform::wire;

    const APPLY: Method = Method::ApplyResourceChange;
    const CONFIGURE: Method = Method::ConfigureProvider;
    const READ: Method = Method::ReadResource;

    /// Each call is a process, a method, a request and the private bytes of its answer.
    fn playback(calls: &[(&str, Method, &Json, &str)], redacted: bool) -> Playback {
        let mut recording = Recording::default();
        for (process, method, request, private) in calls {
            let response = if private.is_empty() { json!({}) } else { json!({"private": private}) };
            let call = json!({
                "process": process, "method": method, "request": request,
                "responses": [response], "redacted": redacted,
            });
            let line = Line::parse(json!({"recording": 1, "provider": "p", "call": call}));
            recording.add(line.unwrap()).unwrap();
        }
        Playback(Arc::new(recording.providers.remove("p").unwrap().into()))
    }

    fn ask(player: &Player, method: Method, request: &Json) -> Result<Bytes, String> {
        let request = readable::from_json(method, Side::Request, request.clone()).unwrap();
        let mut answer = Bytes::new();
        let mut keep = |message| {
            answer = message;
            true
        };
        player.exchange(method, &request, &mut keep).map_err(|failure| failure.to_string())?;
        Ok(wire::read_resource::Response::decode(answer).unwrap_or_default().private)
    }

    #[test]
    fn answers_come_in_order_and_from_the_process_with_the_same_config() {
        let [east, west] = ["east", "west"].map(|region| json!({"config": {"value": region}}));
        let thing = json!({"typeName": "x_a"});
        let playback = playback(
            &[
                ("1", CONFIGURE, &east, ""),
                ("2", CONFIGURE, &west, ""),
                ("1", READ, &thing, "ZQ=="),
                ("2", READ, &thing, "MQ=="),
                ("2", READ, &thing, "Mg=="),
                ("2", APPLY, &thing, ""),
            ],
            false,
        );
        let player = Player::new(playback.clone());
        ask(&player, CONFIGURE, &west).unwrap();
        assert_eq!([(); 3].map(|()| ask(&player, READ, &thing).unwrap()), ["1", "2", "2"]);

        assert_eq!(playback.unapplied(), ["x_a"]);
        ask(&player, APPLY, &thing).unwrap();
        assert!(playback.unapplied().is_empty() && playback.take_surprises().is_empty());
        assert!(ask(&player, APPLY, &thing).unwrap_err().contains("less often"));
        assert_eq!(playback.take_surprises().len(), 1);
    }

    #[test]
    fn order_counts_unless_the_recording_is_redacted() {
        let state = |set| json!({"typeName": "x_a", "currentState": {"value": {"set": set}}});
        let (recorded, reordered) = (state(["a", "b"]), state(["b", "a"]));
        let player = |redacted| Player::new(playback(&[("1", READ, &recorded, "")], redacted));
        assert_eq!(
            ask(&player(false), READ, &reordered).unwrap_err(),
            "Trestle now asks the provider for ReadResource of x_a, and the nearest recorded \
             request differs at currentState.value.set[0], currentState.value.set[1]"
        );
        assert!(ask(&player(true), READ, &reordered).is_ok());
        assert!(ask(&player(true), READ, &state(["a", "c"])).is_err());
    }
}
