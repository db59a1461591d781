//! Finds the JSON objects in a file, however they are laid out: one to a line, pretty-printed, or
//! in an array.

use std::{
    cell::Cell,
    fs::File,
    io::{self, BufRead, BufReader, Read},
    ops::Range,
    path::Path,
};

use anyhow::{Context, Error, Result, anyhow, bail};
use serde::Deserialize;
use serde_json::Value as Json;

use crate::platform::{self, ReadFrom};

use crate::cty::MAX_DEPTH;

/// Room for a request and a reply of 400 MiB each, which is the engine's limit.
const MAX_ENTRY_SIZE: usize = 800 << 20;
/// Each level of a value may have a secret's wrapper around it.
const MAX_NESTING: usize = 2 * MAX_DEPTH + 16;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// A trace or a recording that can be read any number of times.
pub struct Source {
    pub name: String,
    file: File,
    has_warned: Cell<bool>,
}

pub struct Entry {
    /// The line on which it starts.
    pub line: u64,
    /// Its bytes in the file.
    pub span: Range<u64>,
    pub is_pretty: bool,
    pub json: Json,
}

impl Source {
    /// `-` is standard input.
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            return Self::copy_of("standard input".to_owned(), io::stdin());
        }
        let (name, file) = (path.display().to_string(), fs_err::File::open(path)?);
        if !file.metadata()?.is_file() {
            return Self::copy_of(name, file);
        }
        Ok(Self { name, file: file.into(), has_warned: Cell::new(false) })
    }

    /// Copies a stream into an unnamed temporary file, which is gone when the process ends.
    pub(super) fn copy_of(name: String, mut stream: impl Read) -> Result<Self> {
        let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
        io::copy(&mut stream, &mut file).with_context(|| format!("cannot read {name}"))?;
        Ok(Self { name, file, has_warned: Cell::new(false) })
    }

    /// Reads from the start of the file.
    pub(super) fn entries(&self) -> Result<impl Iterator<Item = Result<Entry>>> {
        let input = BufReader::with_capacity(1 << 16, platform::read_from(&self.file, 0));
        let mut scanner = Scanner { source: self, input, line: 1, offset: 0 };
        Ok(std::iter::from_fn(move || scanner.next_entry().transpose()))
    }

    /// Copies the bytes in `span`, stopping at the end of the file.
    pub(super) fn copy(&self, span: Range<u64>, out: &mut impl io::Write) -> io::Result<()> {
        let mut bytes = platform::read_from(&self.file, span.start).take(span.end - span.start);
        io::copy(&mut bytes, out).map(drop)
    }

    /// An error about one line. `problem` completes the sentence "line 3 ...".
    pub(super) fn fault(&self, line: u64, problem: impl std::fmt::Display) -> Error {
        anyhow!("{}: line {line} {problem}", self.name)
    }
}

struct Scanner<'a> {
    source: &'a Source,
    input: BufReader<ReadFrom<'a>>,
    line: u64,
    offset: u64,
}

/// How far a scan has come within one object.
#[derive(Default)]
struct Progress {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    newlines: u64,
    previous: u8,
}

enum Stop {
    Closed,
    TooDeep,
    /// A new entry starts on the next line, so this one was cut short.
    NextEntry,
}

impl Scanner<'_> {
    fn next_entry(&mut self) -> Result<Option<Entry>> {
        if !self.skip_separators()? {
            return Ok(None);
        }
        let (line, start) = (self.line, self.offset);
        let (mut text, mut progress) = (Vec::new(), Progress::default());
        let stop = loop {
            let chunk = self.input.fill_buf()?;
            let (length, stop) = progress.advance(chunk);
            text.extend_from_slice(&chunk[..length]);
            self.input.consume(length);
            if text.len() > MAX_ENTRY_SIZE {
                let limit = MAX_ENTRY_SIZE >> 20;
                return Err(self
                    .source
                    .fault(line, format!("starts an entry of over {limit} MiB")));
            }
            if stop.is_some() || length == 0 {
                break stop;
            }
        };
        self.line += progress.newlines;
        self.offset += text.len() as u64;
        match stop {
            Some(Stop::TooDeep) => {
                let problem = format!("nests deeper than the limit of {MAX_DEPTH} levels");
                return Err(self.source.fault(self.line, problem));
            }
            Some(Stop::NextEntry) => {
                return Err(self.source.fault(line, "is cut short. Remove it, or complete it"));
            }
            Some(Stop::Closed) | None => {}
        }

        let mut parser = serde_json::Deserializer::from_slice(text.trim_ascii_end());
        parser.disable_recursion_limit();
        match Json::deserialize(&mut parser) {
            Ok(json) => {
                let (span, is_pretty) = (start..self.offset, progress.newlines > 0);
                Ok(Some(Entry { line, span, is_pretty, json }))
            }
            Err(error) if error.is_eof() && stop.is_none() => {
                if !self.source.has_warned.replace(true) {
                    let fault = self.source.fault(line, "starts an entry that is cut short");
                    eprintln!("warning: {fault}; it is left out");
                }
                Ok(None)
            }
            Err(error) => {
                let message = error.to_string();
                let cause = message.split(" at line ").next().unwrap_or_default();
                // The parser has moved on to the next line when it refuses a line break.
                let lines_in = error.line().saturating_sub(if error.column() == 0 { 2 } else { 1 });
                Err(self.source.fault(line + lines_in as u64, format!("is not JSON: {cause}")))
            }
        }
    }

    /// Moves to the next `{`, and says whether there is one.
    fn skip_separators(&mut self) -> Result<bool> {
        loop {
            match self.input.fill_buf()? {
                [] => return Ok(false),
                [b'{', ..] => return Ok(true),
                [b'\n', ..] => self.line += 1,
                [b' ' | b'\t' | b'\r' | b',' | b'[' | b']', ..] => {}
                // A Markdown code fence, as around an excerpt in a bug report.
                [b'`', ..] => {
                    self.offset += self.input.skip_until(b'\n')? as u64;
                    self.line += 1;
                    continue;
                }
                [byte, ..] if BYTE_ORDER_MARK.contains(byte) => {}
                [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                    bail!("{} is in UTF-16. Save it as UTF-8", self.source.name)
                }
                _ => {
                    let problem = "is not a JSON object, as each entry of a trace is";
                    return Err(self.source.fault(self.line, problem));
                }
            }
            self.input.consume(1);
            self.offset += 1;
        }
    }
}

impl Progress {
    /// How many bytes of `chunk` belong to the object, and the reason if it ends in this chunk.
    fn advance(&mut self, chunk: &[u8]) -> (usize, Option<Stop>) {
        for (position, &byte) in chunk.iter().enumerate() {
            let starts_line = std::mem::replace(&mut self.previous, byte) == b'\n';
            match byte {
                b'{' if starts_line && chunk[position..].starts_with(b"{\"method\":\"/") => {
                    return (position, Some(Stop::NextEntry));
                }
                b'\n' => self.newlines += 1,
                _ if self.is_escaped => self.is_escaped = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' => self.is_escaped = self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' if self.depth == MAX_NESTING => return (position, Some(Stop::TooDeep)),
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth == 1 => return (position + 1, Some(Stop::Closed)),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
        (chunk.len(), None)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: impl AsRef<[u8]>) -> Result<Vec<(u64, Json)>, String> {
        let source = Source::copy_of("t".into(), text.as_ref()).unwrap();
        let entries = source.entries().unwrap().map(|entry| entry.map(|it| (it.line, it.json)));
        entries.collect::<Result<_>>().map_err(|error| error.to_string())
    }

    #[test]
    fn every_layout_gives_the_same_entries() {
        let (a, b) = (json!({"a": "}\"{\\", "n": [{}]}), json!({"b": "é"}));
        for (text, second_line) in [
            (format!("{a}\n{b}\n"), 2),
            (format!("\u{feff}{a}\r\n\r\n\u{feff}{b}"), 3),
            (format!("[{a},{b}]"), 1),
            (format!("{a}\n```json\n{b}\n```"), 3),
            (format!("{a:#},\n{b:#}"), 7),
            (format!("{a:#}\n{b:#}").replace("  ", ""), 7),
        ] {
            assert_eq!(read(&text).unwrap(), [(1, a.clone()), (second_line, b.clone())], "{text}");
        }
    }

    #[test]
    fn a_last_entry_may_be_cut_anywhere() {
        let last = r#"{"a":"é\"","b":[-1.5e3,true,{"c":null}]}"#.as_bytes();
        for cut in 1..last.len() {
            for end in [&b""[..], b"\r\n"] {
                let text = [b"{}\n", &last[..cut], end].concat();
                assert_eq!(read(text), Ok(vec![(1, json!({}))]), "at byte {cut}");
            }
        }
    }

    #[test]
    fn anything_else_that_is_broken_is_named_by_its_line_and_not_quoted() {
        let deep = format!("{{}}\n{{\"a\":{}", "[".repeat(100_000));
        for (text, message) in [
            (&b"{}\n{\"a\":\"hunter2\n{\"method\":\"/x\"}"[..], "t: line 2 is cut short"),
            (b"{}\n{\"a\":\"hunter2\n{\"b\":1}\n", "t: line 2 is not JSON"),
            (b"{}\n{\n\"a\": 1,\n\"b\": hunter2\n}", "t: line 4 is not JSON: expected value"),
            (b"{}\n\nhunter2", "t: line 3 is not a JSON object"),
            (b"\xff\xfe{\0}\0", "t is in UTF-16"),
            (deep.as_bytes(), "t: line 2 nests deeper"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.starts_with(message) && !error.contains("hunter2"), "{error}");
        }
    }
}
