//! Prints what a command finds, as it goes, for people or as one JSON document. All text from a
//! trace passes through the mask here.

use std::{
    fmt::Display,
    io::{self, Write},
};

use itertools::Itertools;
use serde_json::{Map, Value as Json, json};

use super::{call::Call, secrets::Mask};
use crate::pulumi::{MASK, Property, PropertyPath, Urn, is_internal};

/// The text report cuts a value after this many bytes.
const SHOWN_LENGTH: usize = 300;

pub struct Output<'a> {
    pub to: &'a mut dyn Write,
    pub as_json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Clean,
    Findings,
}

pub struct Report<'a> {
    output: Output<'a>,
    mask: Mask,
    is_empty: bool,
}

/// The call that something was found in.
#[derive(Clone)]
pub struct Place {
    pub line: u64,
    pub method: String,
    pub subject: String,
    pub is_preview: bool,
}

/// One thing that was found. Each command has its own enum of kinds.
#[derive(Debug)]
pub struct Note<Kind = &'static str> {
    /// Printed only in the JSON report.
    pub kind: Kind,
    /// The part of the reply in which `path` starts, such as `outputs`.
    pub part: &'static str,
    pub path: PropertyPath,
    pub message: String,
    /// The values to show, each with a label such as `given`.
    pub values: Vec<(&'static str, Property)>,
}

impl Place {
    pub fn of(call: &Call) -> Self {
        let (method, subject) = (call.method.to_owned(), call.subject().to_owned());
        Self { line: call.line, method, subject, is_preview: call.is_preview() }
    }
}

impl<Kind> Note<Kind> {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        let (path, values) = Default::default();
        Self { kind, part: "", path, message: message.into(), values }
    }

    pub fn at(self, part: &'static str, path: &PropertyPath) -> Self {
        Self { part, path: path.clone(), ..self }
    }

    pub fn with(mut self, label: &'static str, value: Property) -> Self {
        self.values.push((label, value));
        self
    }
}

impl<'a> Report<'a> {
    pub fn new(output: Output<'a>, mask: Mask) -> io::Result<Self> {
        if output.as_json {
            write!(output.to, "{{\"calls\":[")?;
        }
        Ok(Self { output, mask, is_empty: true })
    }

    /// Prints one call. The text report leaves out calls without notes.
    pub fn call(
        &mut self,
        place: &Place,
        result: &str,
        notes: &[Note<impl Display>],
    ) -> io::Result<()> {
        let text = if self.output.as_json {
            let mut call = self.place_as_json(place);
            call["result"] = result.into();
            call["notes"] = notes.iter().map(|note| self.note_as_json(note)).collect();
            format!("{}\n{call}", if self.is_empty { "" } else { "," })
        } else if notes.is_empty() {
            return Ok(());
        } else {
            let notes = notes.iter().map(|note| self.note(note).replace('\n', "\n    "));
            printable(&format!("{}\n  {}\n", self.place(place), notes.format("\n  ")))
        };
        self.is_empty = false;
        self.output.to.write_all(text.as_bytes())
    }

    /// Ends the text report with `text`, or the JSON report with the entries of `fields`.
    pub fn finish(self, text: &str, fields: &Json) -> io::Result<()> {
        let out = self.output.to;
        if self.output.as_json {
            let fields = fields.as_object().into_iter().flatten();
            let fields = fields.map(|(name, field)| format!(",\n{}:{field}", json!(name)));
            writeln!(out, "\n]{}}}", fields.format(""))?;
        } else {
            writeln!(out, "{}{}", if self.is_empty { "" } else { "\n" }, printable(text))?;
        }
        out.flush()
    }

    pub fn mask(&self, message: &str) -> String {
        printable(&self.mask.message(message))
    }

    pub fn place(&self, place: &Place) -> String {
        let subject = Urn(self.mask.rewriter.name(&place.subject).into_owned());
        let subject = match subject.token() {
            "" => subject.0.clone(),
            token => format!("{} ({token})", subject.name()),
        };
        let preview = if place.is_preview { " preview" } else { "" };
        format!("line {}: {}{preview} {subject}", place.line, place.method).trim_end().to_owned()
    }

    pub fn place_as_json(&self, place: &Place) -> Json {
        json!({
            "line": place.line,
            "method": place.method,
            "preview": place.is_preview,
            "subject": self.mask.rewriter.name(&place.subject),
        })
    }

    fn note(&self, note: &Note<impl Display>) -> String {
        let path = self.mask.rewriter.name(&note.path.to_string()).into_owned();
        let values = note.values.iter().map(|(label, value)| {
            let text =
                if value.is_null() { "nothing".into() } else { self.masked(value).to_string() };
            let cut = text.floor_char_boundary(SHOWN_LENGTH);
            format!("{label} {}{}", &text[..cut], if cut < text.len() { "…" } else { "" })
        });
        let parts = [
            [note.part, &path].join(" ").trim().to_owned(),
            self.mask.message(&note.message).trim().to_owned(),
            values.format(", ").to_string(),
        ];
        parts.iter().filter(|part| !part.is_empty()).join(": ")
    }

    fn note_as_json(&self, note: &Note<impl Display>) -> Json {
        let texts = [
            ("kind", note.kind.to_string()),
            ("part", note.part.to_owned()),
            ("path", self.mask.rewriter.name(&note.path.to_string()).into_owned()),
            ("message", self.mask.message(&note.message)),
        ];
        let texts = texts.into_iter().filter(|(_, text)| !text.is_empty());
        let texts = texts.map(|(name, text)| (name, Json::from(text)));
        texts.chain(note.values.iter().map(|(label, it)| (*label, self.masked(it)))).collect()
    }

    fn masked(&self, value: &Property) -> Json {
        let mut json = without_marks(value);
        self.mask.rewriter.json(&mut json);
        json
    }
}

fn without_marks(value: &Property) -> Json {
    match value {
        Property::Secret(_) => MASK.into(),
        Property::Unknown => "[unknown]".into(),
        Property::Array(items) => items.iter().map(without_marks).collect(),
        Property::Object(entries) => {
            let entries = entries.iter().filter(|(key, _)| !is_internal(key));
            Map::from_iter(entries.map(|(key, it)| (key.to_string(), without_marks(it)))).into()
        }
        scalar => json!(scalar),
    }
}

/// Replaces control characters, so that an untrusted trace cannot send terminal escape sequences.
fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && !['\n', '\t'].contains(&letter), "\u{fffd}")
}

/// "1 call" or "2 calls".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
