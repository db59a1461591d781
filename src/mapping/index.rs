//! The stored index: one line of JSON with the table of tokens, then a [`Description`] for each.

use std::{
    fmt,
    io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom},
    sync::{Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};

use super::{Description, Error, index};
use crate::cty::{Text, json};

pub(super) const FORMAT: u64 = 1;

/// An open index. Only its table of tokens is in memory.
pub struct Mapping {
    header: Header,
    /// Where the descriptions start.
    body: u64,
    source: Mutex<Box<dyn Source>>,
}

trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub format: u64,
    pub name: Text,
    pub version: Text,
    pub upstream_version: Option<Text>,
    pub settings: Span,
    /// Sorted by token.
    pub entries: Vec<Entry>,
}

/// The one member that every format has.
#[derive(Deserialize)]
struct Format {
    format: u64,
}

/// The offset of a description from the end of the header, and its length.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Span(pub u64, pub u64);

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub token: Text,
    pub kind: EntryKind,
    /// The type's name in the mapping, which may be made up.
    pub name: Text,
    /// Present if the name is known to be made up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) upstream: Option<Text>,
    pub(super) at: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum EntryKind {
    Resource,
    DataSource,
    /// A function that the Terraform provider defines. Its description is empty.
    Function,
}

impl Entry {
    /// The Terraform provider's name for the type, as far as the mapping shows it.
    pub fn upstream_name(&self) -> &str {
        self.upstream.as_ref().unwrap_or(&self.name)
    }
}

impl Mapping {
    /// Opens what [`index`] made.
    pub fn open(mut source: impl Read + Seek + Send + 'static) -> Result<Self, Error> {
        let mut line = Vec::new();
        BufReader::new(&mut source).read_until(b'\n', &mut line)?;
        let header = match serde_json::from_slice::<Header>(&line) {
            Ok(header) if header.format == FORMAT => header,
            _ => {
                return Err(match serde_json::from_slice(&line) {
                    Ok(Format { format }) if format > FORMAT => Error::Newer(format),
                    _ => Error::Damaged("it has no table of tokens".into()),
                });
            }
        };
        Ok(Self { header, body: line.len() as u64, source: Mutex::new(Box::new(source)) })
    }

    /// Indexes a payload in memory.
    pub fn parse(payload: &[u8]) -> Result<Self, Error> {
        Self::open(Cursor::new(index(payload)?))
    }

    /// The provider's name in Terraform programs.
    pub fn name(&self) -> &str {
        &self.header.name
    }

    /// The version of the Pulumi package.
    pub fn version(&self) -> &str {
        &self.header.version
    }

    /// The version of the Terraform provider. Most mappings do not give it.
    pub fn upstream_version(&self) -> Option<&str> {
        self.header.upstream_version.as_deref()
    }

    /// Sorted by token.
    pub fn entries(&self) -> &[Entry] {
        &self.header.entries
    }

    pub fn entry(&self, token: &str) -> Option<&Entry> {
        let found = self.entries().binary_search_by(|entry| (*entry.token).cmp(token));
        found.ok().map(|position| &self.entries()[position])
    }

    /// Each call reads the description again, so keep what is made of it.
    pub fn describe(&self, entry: &Entry) -> Result<Description, Error> {
        self.read(entry.at)
    }

    /// The description of the provider's own config.
    pub fn settings(&self) -> Result<Description, Error> {
        self.read(self.header.settings)
    }

    fn read(&self, Span(offset, length): Span) -> Result<Description, Error> {
        let mut text = Vec::new();
        let mut source = self.source.lock().unwrap_or_else(PoisonError::into_inner);
        source.seek(SeekFrom::Start(self.body.saturating_add(offset)))?;
        (&mut **source).take(length).read_to_end(&mut text)?;
        json::parse(&text).map_err(|fault| Error::Damaged(format!("a type {}", fault.problem)))
    }
}

impl fmt::Debug for Mapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mapping({} {})", self.name(), self.version())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}
