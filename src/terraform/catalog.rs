//! A provider's schemas, kept as the bytes that it sent.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    sync::Arc,
};

use bytes::Bytes;
use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use super::{method::Protocol, schema, wire};
use crate::cty::{Catalog, Fault, Function, Kind, Schema};

/// A provider with fewer bytes of schema always gets its schema call, even if it says that the call
/// is optional. The call is cheap, and Framework 1.4.0 says so wrongly.
const LARGE_SCHEMA: usize = 1_000_000;

pub struct Schemas {
    pub traits: Traits,
    sections: BTreeMap<Section, BTreeMap<String, Body>>,
    /// Of all bodies, in bytes.
    size: usize,
    pub observer: Option<Observer>,
}

/// Is called with the section, the name and the bytes of each schema that is decoded.
pub type Observer = Box<dyn Fn(Section, &str, &[u8]) + Send + Sync>;

/// A provider's protocol and capabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Traits {
    pub protocol: Protocol,
    pub plans_deletes: bool,
    pub schema_call_is_optional: bool,
    pub has_provider_meta: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Section {
    /// Has one entry, whose name is empty.
    Provider,
    Resource,
    DataSource,
    Ephemeral,
    List,
    Identity,
    Function,
    Action,
}

/// How two sets of schemas of one binary compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Comparison {
    Identical,
    /// They differ only in descriptions, or in the order of their members.
    Equivalent,
    Different,
}

/// One encoded schema.
pub enum Body {
    /// In memory.
    Held(Bytes),
    /// In a file of the cache.
    Stored { file: Arc<File>, offset: u64, length: usize },
    /// Missing from a recording, because the recorded run did not use it.
    Unrecorded,
}

impl Schemas {
    pub fn declared(
        protocol: Protocol,
        declared: wire::get_provider_schema::Response,
        identities: wire::get_resource_identity_schemas::Response,
    ) -> Self {
        let capabilities = declared.server_capabilities.unwrap_or_default();
        let traits = Traits {
            protocol,
            plans_deletes: capabilities.plan_destroy,
            schema_call_is_optional: capabilities.get_provider_schema_optional,
            has_provider_meta: !declared.provider_meta.is_empty(),
        };
        let actions = declared.action_schemas.into_iter().map(|(name, it)| (name, it.schema));
        let sections = [
            (Section::Provider, BTreeMap::from([(String::new(), declared.provider)])),
            (Section::Resource, declared.resource_schemas),
            (Section::DataSource, declared.data_source_schemas),
            (Section::Ephemeral, declared.ephemeral_resource_schemas),
            (Section::List, declared.list_resource_schemas),
            (Section::Identity, identities.identity_schemas),
            (Section::Function, declared.functions),
            (Section::Action, actions.collect()),
        ];
        let mut schemas = Self::empty(traits);
        for (section, entries) in sections {
            for (name, bytes) in entries {
                schemas.insert(section, name, Body::Held(bytes));
            }
        }
        schemas
    }

    pub fn empty(traits: Traits) -> Self {
        Self { traits, sections: BTreeMap::new(), size: 0, observer: None }
    }

    pub fn insert(&mut self, section: Section, name: String, body: Body) {
        self.size += body.length();
        self.sections.entry(section).or_default().insert(name, body);
    }

    pub fn entries(&self) -> impl Iterator<Item = (Section, &str, &Body)> {
        self.sections.iter().flat_map(|(section, entries)| {
            entries.iter().map(|(name, body)| (*section, name.as_str(), body))
        })
    }

    /// Whether each process must be asked for its schemas, even if they are cached.
    pub fn need_schema_call(&self) -> bool {
        !self.traits.schema_call_is_optional || self.size < LARGE_SCHEMA
    }

    pub fn compare(&self, other: &Self) -> Comparison {
        let compare_entries = |pair: EitherOrBoth<(Section, &str, &Body)>| {
            let ((section, name, ours), (other_section, other_name, theirs)) = pair.both()?;
            if (section, name) != (other_section, other_name) {
                return None;
            }
            let (ours, theirs) = (ours.read().ok()?, theirs.read().ok()?);
            if ours == theirs {
                return Some(Comparison::Identical);
            }
            let [ours, theirs] = [ours, theirs].map(|bytes| self.decode(section, bytes).ok());
            let (ours, theirs) = ours.zip(theirs)?;
            (ours.version == theirs.version && ours.block.has_rules_of(&theirs.block))
                .then_some(Comparison::Equivalent)
        };
        let pairs = self.entries().zip_longest(other.entries());
        let comparisons = pairs.map(|pair| compare_entries(pair).unwrap_or(Comparison::Different));
        comparisons.max().unwrap_or(Comparison::Identical)
    }

    fn decode(&self, section: Section, bytes: Bytes) -> Result<Schema, Fault> {
        match section {
            Section::Identity => schema::decode_identity(bytes),
            Section::Function => Err(Fault::new("is a function")),
            _ => schema::decode(bytes, self.traits.protocol),
        }
    }

    fn names_in(&self, section: Section) -> Vec<&str> {
        let entries = self.sections.get(&section);
        entries.into_iter().flat_map(BTreeMap::keys).map(String::as_str).collect()
    }

    fn bytes(&self, section: Section, name: &str) -> Result<Option<Bytes>, Fault> {
        let body = self.sections.get(&section).and_then(|entries| entries.get(name));
        let Some(body) = body else { return Ok(None) };
        let bytes = body.read().map_err(|error| match body {
            Body::Unrecorded => Fault::new("has a schema that is not in the recording"),
            _ => Fault::new(format!(
                "has a schema that the cache no longer holds ({error}); try again"
            )),
        })?;
        if let Some(observer) = &self.observer {
            observer(section, name, &bytes);
        }
        Ok(Some(bytes))
    }
}

impl Catalog for Schemas {
    fn provider(&self) -> Result<Schema, Fault> {
        self.decode(Section::Provider, self.bytes(Section::Provider, "")?.unwrap_or_default())
    }

    fn names(&self, kind: Kind) -> Vec<&str> {
        self.names_in(kind.into())
    }

    fn schema(&self, kind: Kind, name: &str) -> Result<Option<Schema>, Fault> {
        self.bytes(kind.into(), name)?.map(|bytes| self.decode(kind.into(), bytes)).transpose()
    }

    fn function_names(&self) -> Vec<&str> {
        self.names_in(Section::Function)
    }

    fn function(&self, name: &str) -> Result<Option<Function>, Fault> {
        self.bytes(Section::Function, name)?.map(schema::decode_function).transpose()
    }
}

impl From<Kind> for Section {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Resource => Self::Resource,
            Kind::DataSource => Self::DataSource,
            Kind::Ephemeral => Self::Ephemeral,
            Kind::List => Self::List,
            Kind::Identity => Self::Identity,
            Kind::Action => Self::Action,
        }
    }
}

impl Body {
    pub fn length(&self) -> usize {
        match self {
            Self::Held(bytes) => bytes.len(),
            Self::Stored { length, .. } => *length,
            Self::Unrecorded => 0,
        }
    }

    pub fn read(&self) -> io::Result<Bytes> {
        match self {
            Self::Held(bytes) => Ok(bytes.clone()),
            Self::Stored { file, offset, length } => {
                let mut bytes = vec![0; *length];
                crate::platform::read_from(file, *offset).read_exact(&mut bytes)?;
                Ok(bytes.into())
            }
            Self::Unrecorded => Err(io::ErrorKind::NotFound.into()),
        }
    }
}
