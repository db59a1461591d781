//! Replaces the secrets in traces and recordings, so that they can be shared.

mod leftovers;
mod stand_ins;

#[cfg(test)]
mod tests;

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    io::Write,
    path::Path,
};

use anyhow::{Result, ensure};
use serde_json::{Map, Value as Json, json};

use self::{
    leftovers::{Leftover, Leftovers},
    stand_ins::StandIns,
};
use super::{
    call::{Call, Service, properties},
    reader::{Entry, Source},
    rewrite::Rewriter,
    secrets::Findings,
};
use crate::{
    pulumi::{Relation, Secrets},
    state,
    terraform::{Line, SensitiveValues},
};

/// The message fields that hold names, paths, tokens or enums, in Pulumi's protocol or Terraform's.
const NAMES: [&str; 20] = [
    "attribute",
    "changes",
    "detailedDiff",
    "diffs",
    "ignoreChanges",
    "name",
    "property",
    "provider",
    "randomSeed",
    "replaces",
    "requiresReplace",
    "severity",
    "sourceProviderAddress",
    "sourceTypeName",
    "stables",
    "targetTypeName",
    "tok",
    "type",
    "typeName",
    "urn",
];
/// The fields that hold text for people, in which all that a live run would mask is replaced.
const PROSE: [&str; 5] = ["detail", "errors", "reason", "summary", "text"];
/// The fields that hold further messages.
const MESSAGES: [&str; 6] =
    ["diagnostic", "diagnostics", "error", "failures", "request", "response"];
/// The fields of an entry that the engine fills in without any user data.
const ENVELOPE: [&str; 4] = ["duration", "method", "progress", "timestamp"];

pub struct Redactor {
    secrets: Secrets,
    stand_ins: StandIns,
    rewriter: Rewriter,
    leftovers: Leftovers,
    /// The secrets that have been replaced in prose. The rewriter knows of the others.
    replaced_in_prose: RefCell<BTreeSet<String>>,
    has_kept_a_word: Cell<bool>,
    warnings: Vec<String>,
}

impl Redactor {
    /// Finds the secrets of all `sources`. `key_folder` keeps the stand-ins stable between runs.
    pub fn new(sources: &[Source], key_folder: Option<&Path>) -> Result<Self> {
        let (mut found, mut has_trace, mut warnings) = (Findings::default(), false, Vec::new());
        for source in sources {
            let (mut is_empty, mut sensitive) = (true, SensitiveValues::default());
            for entry in source.entries()? {
                let entry = entry?;
                is_empty = false;
                if Line::is_one(&entry.json) {
                    let (number, line) = (entry.line, recorded(entry, source)?);
                    let values = sensitive.in_line(&line).map_err(|it| source.fault(number, it))?;
                    values.into_iter().for_each(|value| found.add(value));
                    found.search_recorded(&line);
                } else {
                    found.search_call(&Call::of(&entry, source)?);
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
        if found.has_commonplace {
            let warning = "secret booleans, and secret numbers of up to three characters, are kept";
            warnings.push(warning.to_owned());
        }
        let stand_ins = match key_folder.map(StandIns::keyed_in) {
            Some(Ok(keyed)) => keyed,
            _ => {
                let warning = "cannot keep a key in the cache folder, so the next run gives \
                               different stand-ins";
                warnings.push(warning.to_owned());
                StandIns::random()?
            }
        };
        let unredacted = found.replaceable().filter(|(text, _)| stand_ins.of(text) != *text);
        Ok(Self {
            leftovers: Leftovers::of(unredacted),
            rewriter: stand_ins.rewriter(&found),
            secrets: found.secrets,
            stand_ins,
            replaced_in_prose: RefCell::default(),
            has_kept_a_word: Cell::new(false),
            warnings,
        })
    }

    /// Writes the redacted entries, one on each line. Stops before one in which a secret is left.
    pub fn write(&self, source: &Source, out: &mut dyn Write) -> Result<()> {
        for entry in source.entries()? {
            let entry = entry?;
            let line = entry.line;
            let json = if Line::is_one(&entry.json) {
                json!(self.line(recorded(entry, source)?))
            } else if let Some(json) = self.entry(entry, source)? {
                json
            } else {
                continue;
            };
            let redacted = Entry { line, span: 0..0, is_pretty: false, json };
            self.ensure_no_secret_is_left(&redacted, source)?;
            writeln!(out, "{}", redacted.json)?;
        }
        Ok(out.flush()?)
    }

    /// How many different secret texts have been replaced so far.
    pub fn count(&self) -> usize {
        let in_prose = self.replaced_in_prose.borrow();
        in_prose.len() + self.rewriter.replaced().filter(|text| !in_prose.contains(*text)).count()
    }

    /// The warnings about all that has been written so far.
    pub fn warnings(&self) -> Vec<&str> {
        let kept_word = "a secret that is short or a plain word is kept where it is a key or a part \
                         of a name";
        let warnings = self.warnings.iter().map(String::as_str);
        warnings.chain(self.has_kept_a_word.get().then_some(kept_word)).collect()
    }

    fn ensure_no_secret_is_left(&self, entry: &Entry, source: &Source) -> Result<()> {
        let call = if Line::is_one(&entry.json) { None } else { Some(Call::of(entry, source)?) };
        for (name, field) in entry.json.as_object().into_iter().flatten() {
            // A package's name or version may equal a value in a secret document by chance.
            let is_about_plugin = ["catalog", "metadata", "schema"].contains(&name.as_str())
                || call.is_some_and(|call| is_about_plugin(&call));
            let is_public = ENVELOPE.contains(&name.as_str())
                || (name == "response" && call.is_some_and(|call| call.describes_package()));
            let weakest = if is_about_plugin { Relation::Whole } else { Relation::KeyedValue };
            match if is_public { Leftover::None } else { self.leftovers.search(field, weakest) } {
                Leftover::None => {}
                Leftover::Word => self.has_kept_a_word.set(true),
                Leftover::Secret => {
                    let problem = format!(
                        "has a secret in its `{name}` that cannot be replaced, so the output is not \
                         complete. Edit the secret out of that line, and run the command again"
                    );
                    return Err(source.fault(entry.line, problem));
                }
            }
        }
        Ok(())
    }

    fn line(&self, mut line: Line) -> Line {
        line.secret.iter_mut().for_each(|secret| self.rewriter.json(secret));
        if let Some(call) = &mut line.call {
            call.responses.iter_mut().chain([&mut call.request]).for_each(|message| {
                drop_unreadable(message);
                self.message(message);
            });
            call.failure = call.failure.as_deref().map(|it| self.prose(it));
            call.redacted = true;
        }
        line
    }

    fn entry(&self, entry: Entry, source: &Source) -> Result<Option<Json>> {
        let call = Call::of(&entry, source)?;
        let mut json = match call.service {
            Service::Provider if is_about_plugin(&call) => return Ok(Some(entry.json)),
            Service::Provider => entry.json,
            // A replay needs these calls only to learn each resource's provider instance.
            Service::Monitor if call.names_its_provider() => json!({
                "method": entry.json["method"],
                "request": only(call.request, &["name", "provider", "tok", "type"]),
            }),
            Service::Monitor | Service::Other => return Ok(None),
        };
        for (name, field) in json.as_object_mut().into_iter().flatten() {
            if !ENVELOPE.contains(&name.as_str()) && name != "metadata" {
                self.field(name, field);
            }
        }
        Ok(Some(json))
    }

    fn message(&self, message: &mut Json) {
        match message {
            Json::Object(fields) => fields.iter_mut().for_each(|(name, it)| self.field(name, it)),
            Json::Array(messages) => messages.iter_mut().for_each(|it| self.message(it)),
            other => self.rewriter.json(other),
        }
    }

    fn field(&self, name: &str, field: &mut Json) {
        match field {
            _ if NAMES.contains(&name) => self.names(field),
            _ if MESSAGES.contains(&name) => self.message(field),
            Json::String(text) if PROSE.contains(&name) => *text = self.prose(text),
            Json::Array(items) if PROSE.contains(&name) => {
                items.iter_mut().for_each(|item| self.field(name, item));
            }
            _ => self.values(field),
        }
    }

    /// Replaces what a live run would mask, and then the short values of documents.
    fn prose(&self, text: &str) -> String {
        let replaced = self.secrets.replace_in(text, |secret| {
            let stand_in = self.stand_ins.of(secret);
            if stand_in != secret {
                self.replaced_in_prose.borrow_mut().insert(secret.to_owned());
            }
            stand_in
        });
        self.rewriter.value(&replaced).into_owned()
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
            Json::Object(entries) => {
                for (key, mut entry) in std::mem::take(entries) {
                    self.names(&mut entry);
                    entries.insert(self.rewriter.name(&key).into_owned(), entry);
                }
            }
            other => self.rewriter.json(other),
        }
    }
}

/// Such a call stays as it is, because a replay must find the same package.
fn is_about_plugin(call: &Call) -> bool {
    call.describes_package() || call.method == "Parameterize"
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
