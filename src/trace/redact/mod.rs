//! Replaces the secrets in traces and recordings, so that they can be shared.

mod stand_ins;

use std::{io::Write, path::Path};

use anyhow::{Result, ensure};
use serde_json::{Map, Value as Json, json};

use self::stand_ins::StandIns;
use super::{
    call::{Call, Service, properties},
    reader::{Entry, Source},
    rewrite::Rewriter,
    secrets::Findings,
};
use crate::{state, terraform::Line};

/// The message fields that hold names, paths or tokens, in Pulumi's protocol or Terraform's.
const NAMES: [&str; 14] = [
    "diffs",
    "ignoreChanges",
    "name",
    "provider",
    "randomSeed",
    "replaces",
    "sourceProviderAddress",
    "sourceTypeName",
    "stables",
    "targetTypeName",
    "tok",
    "type",
    "typeName",
    "urn",
];
/// The methods that describe the plugin itself and carry no user data.
const PLUGIN_METHODS: [&str; 5] =
    ["GetMapping", "GetMappings", "GetPluginInfo", "GetSchema", "Parameterize"];

pub struct Redactor {
    rewriter: Rewriter,
    /// How many different secrets there are.
    pub count: usize,
    pub warnings: Vec<String>,
}

impl Redactor {
    /// Finds the secrets of all `sources`. `key_folder` keeps the stand-ins stable between runs.
    pub fn new(sources: &[Source], key_folder: Option<&Path>) -> Result<Self> {
        let (mut secrets, mut has_trace, mut warnings) = (Findings::default(), false, Vec::new());
        for source in sources {
            let mut is_empty = true;
            for entry in source.entries()? {
                let entry = entry?;
                is_empty = false;
                if Line::is_one(&entry.json) {
                    secrets.search_recorded(&recorded(entry, source)?);
                } else {
                    secrets.search_call(&Call::of(&entry, source)?);
                    has_trace = true;
                }
            }
            ensure!(!is_empty, "{} holds no calls", source.name);
        }
        if !has_trace {
            warnings.push(
                "only the trace knows of secrets that the engine never sent to the provider, such \
                 as new `additionalSecretOutputs`. Give both files at once to have them replaced"
                    .to_owned(),
            );
        }
        if secrets.has_commonplace {
            let warning = "secret booleans, and secret numbers of up to three characters, are kept";
            warnings.push(warning.to_owned());
        }
        let stand_ins = match key_folder.map(StandIns::keyed_in) {
            Some(Ok(keyed)) => keyed,
            _ => {
                let warning = "cannot keep a key in the cache folder, so the next run's stand-ins \
                               will be others";
                warnings.push(warning.to_owned());
                StandIns::random()?
            }
        };
        let count = secrets.texts.len();
        let pairs = secrets.texts.into_iter().map(|text| (stand_ins.of(&text), text));
        let rewriter = Rewriter::new(pairs.map(|(stand_in, text)| (text, stand_in)))?;
        Ok(Self { rewriter, count, warnings })
    }

    /// Writes the redacted entries, one on each line.
    pub fn write(&self, source: &Source, out: &mut dyn Write) -> Result<()> {
        for entry in source.entries()? {
            let entry = entry?;
            let redacted = if Line::is_one(&entry.json) {
                Some(json!(self.line(recorded(entry, source)?)))
            } else {
                self.entry(entry, source)?
            };
            if let Some(redacted) = redacted {
                writeln!(out, "{redacted}")?;
            }
        }
        Ok(out.flush()?)
    }

    fn line(&self, mut line: Line) -> Line {
        line.secret.iter_mut().for_each(|secret| self.rewriter.json(secret));
        if let Some(call) = &mut line.call {
            call.responses.iter_mut().chain([&mut call.request]).for_each(|message| {
                drop_unreadable(message);
                self.message(message);
            });
            call.failure = call.failure.as_deref().map(|it| self.rewriter.value(it).into_owned());
            call.redacted = true;
        }
        line
    }

    fn entry(&self, entry: Entry, source: &Source) -> Result<Option<Json>> {
        let call = Call::of(&entry, source)?;
        let mut json = match call.service {
            Service::Provider if PLUGIN_METHODS.contains(&call.method) => {
                return Ok(Some(entry.json));
            }
            Service::Provider => entry.json,
            // A replay needs these calls only to learn each resource's provider instance.
            Service::Monitor if call.names_its_provider() => json!({
                "method": entry.json["method"],
                "request": only(call.request, &["name", "provider", "tok", "type"]),
            }),
            Service::Monitor | Service::Other => return Ok(None),
        };
        for (name, field) in json.as_object_mut().into_iter().flatten() {
            match name.as_str() {
                "request" | "response" => self.message(field),
                "method" | "metadata" | "progress" | "timestamp" | "duration" => {}
                _ => self.rewriter.json(field),
            }
        }
        Ok(Some(json))
    }

    fn message(&self, message: &mut Json) {
        let Json::Object(fields) = message else { return self.rewriter.json(message) };
        for (name, field) in fields {
            if NAMES.contains(&name.as_str()) { self.names(field) } else { self.values(field) }
        }
    }

    /// Trestle's own record is compressed against the outputs and holds checksums of them, so it
    /// has to be written anew.
    fn values(&self, field: &mut Json) {
        let before = properties(field);
        self.rewriter.json(field);
        let rewrite = |text: &str| self.rewriter.value(text).into_owned();
        if let Some((key, record)) = state::rewritten(before, properties(field), &rewrite) {
            field[&*key] = json!(record);
        }
    }

    fn names(&self, field: &mut Json) {
        match field {
            Json::String(name) => *name = self.rewriter.name(name).into_owned(),
            Json::Array(items) => items.iter_mut().for_each(|item| self.names(item)),
            other => self.rewriter.json(other),
        }
    }
}

fn recorded(entry: Entry, source: &Source) -> Result<Line> {
    Line::parse(entry.json).map_err(|problem| source.fault(entry.line, problem))
}

fn only(message: &Json, fields: &[&str]) -> Map<String, Json> {
    fields.iter().filter_map(|&name| Some((name.to_owned(), message.get(name)?.clone()))).collect()
}

/// A value that was not well-formed is recorded as bytes, in which nothing can be replaced.
fn drop_unreadable(message: &mut Json) {
    match message {
        Json::Array(items) => items.iter_mut().for_each(drop_unreadable),
        Json::Object(fields) => {
            fields.remove("msgpack");
            let messages = fields
                .iter_mut()
                .filter(|(name, _)| !["value", "document"].contains(&name.as_str()));
            messages.for_each(|(_, field)| drop_unreadable(field));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        pulumi::testing::secret,
        trace::testing::{URN, call, source},
    };

    #[test]
    fn secrets_go_from_every_line_and_names_stay() {
        let trace = [
            json!({"method": "/pulumirpc.LanguageRuntime/Run", "request": {
                "config": {"app:pin": "hunter-1", "app:size": "large"}, "configSecretKeys": ["app:pin"],
            }}),
            call("CheckConfig", json!({"news": {"accessKey": "dev", "region": "west"}}), json!({})),
            call(
                "Check",
                json!({"news": {"a": "hunter-1/large", "b": "hunter-2"}}),
                json!("hunter-2?"),
            ),
            json!({
                "method": "/pulumirpc.ResourceMonitor/RegisterResource",
                "request": {"provider": "p", "object": {"b": secret(json!("hunter-2"))}},
                "response": {"urn": URN, "object": {}},
            }),
        ];
        let (sources, mut out) = ([source(&trace)], Vec::new());
        let key_folder = tempfile::tempdir().unwrap();
        let redactor = Redactor::new(&sources, Some(key_folder.path())).unwrap();
        redactor.write(&sources[0], &mut out).unwrap();

        let stand_ins = StandIns::keyed_in(key_folder.path()).unwrap();
        let [key, one, two] = ["dev", "hunter-1", "hunter-2"].map(|it| stand_ins.of(it));
        let expected = [
            call("CheckConfig", json!({"news": {"accessKey": key, "region": "west"}}), json!({})),
            call("Check", json!({"news": {"a": one + "/large", "b": two}}), json!(two + "?")),
            json!({"method": trace[3]["method"], "request": {"provider": "p"}}),
        ];
        let lines = out.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Json>);
        assert_eq!(Vec::from_iter(lines), expected);
        assert_eq!((redactor.count, redactor.warnings.len()), (3, 0));
    }
}
