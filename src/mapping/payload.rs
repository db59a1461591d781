//! Makes the index from the JSON that GetMapping returns.

use std::{borrow::Cow, collections::BTreeMap};

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{
    Description, Entry, EntryKind, Error,
    description::without_nulls,
    index::{FORMAT, Header, Span},
};
use crate::cty::{Text, json};

/// The suffix under which a static provider lists a type again, to keep an old token for it.
const COPY_SUFFIX: &str = "_legacy";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(borrow)]
    provider: Option<Schemas<'a>>,
    #[serde(default)]
    name: Text,
    #[serde(default)]
    version: Text,
    tf_provider_version: Option<Text>,
    #[serde(borrow)]
    config: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "without_nulls")]
    resources: BTreeMap<Text, Member<'a>>,
    #[serde(borrow, default, deserialize_with = "without_nulls")]
    data_sources: BTreeMap<Text, Member<'a>>,
    #[serde(borrow, default, deserialize_with = "without_nulls")]
    functions: BTreeMap<Text, Member<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Schemas<'a> {
    #[serde(borrow)]
    schema: Option<&'a RawValue>,
    #[serde(borrow)]
    resources: BTreeMap<Text, &'a RawValue>,
    #[serde(borrow)]
    data_sources: BTreeMap<Text, &'a RawValue>,
}

#[derive(Deserialize)]
struct Member<'a> {
    #[serde(default)]
    tok: Text,
    /// The type behind a made-up name. Only a payload that is inferred from a trace has this.
    upstream: Option<Text>,
    #[serde(borrow)]
    fields: Option<&'a RawValue>,
}

/// A whole reply to GetMapping, alone or as a line of a trace has it.
#[derive(Deserialize)]
struct Reply {
    data: Option<String>,
    response: Option<Box<Reply>>,
}

/// A [`Description`] in the payload's own words.
#[derive(Serialize)]
struct Verbatim<'a> {
    schema: Option<&'a RawValue>,
    fields: Option<&'a RawValue>,
}

/// The payload in a file as a user saved it: alone or inside a whole reply, perhaps after a BOM.
pub fn payload(saved: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    if saved.starts_with(&[0xff, 0xfe]) || saved.starts_with(&[0xfe, 0xff]) {
        return Err(Error::Invalid("is saved as UTF-16, and must be UTF-8".into()));
    }
    let text = saved.strip_prefix("\u{feff}".as_bytes()).unwrap_or(saved);
    let Some(data) = json::parse(text).ok().and_then(Reply::into_data) else {
        return Ok(text.into());
    };
    let decoded = BASE64_STANDARD.decode(data).map(Cow::Owned);
    decoded.map_err(|_| Error::Invalid("has `data` that is not base64".into()))
}

/// The bytes that [`super::Mapping::open`] reads. Every type is checked now, so that none fails later.
pub fn index(saved: &[u8]) -> Result<Vec<u8>, Error> {
    let text = payload(saved)?;
    let payload: Payload = json::parse(&text).map_err(|fault| Error::Invalid(fault.problem))?;
    let schemas = payload.provider.unwrap_or_default();
    let mut body = Vec::new();
    let settings = Verbatim { schema: schemas.schema, fields: payload.config };
    let settings = settings.append_to(&mut body, "the provider's config")?;
    let mut entries = Vec::new();
    for (kind, members, schemas) in [
        (EntryKind::Resource, &payload.resources, &schemas.resources),
        (EntryKind::DataSource, &payload.data_sources, &schemas.data_sources),
        (EntryKind::Function, &payload.functions, &BTreeMap::new()),
    ] {
        let schema_text = |name: &str| schemas.get(name).map(|schema| schema.get());
        for (name, member) in members.iter().filter(|(_, member)| !member.tok.is_empty()) {
            let stem = name.strip_suffix(COPY_SUFFIX).filter(|stem| members.contains_key(*stem));
            let copied = stem.filter(|stem| schema_text(stem) == schema_text(name));
            let upstream = member.upstream.clone().or(copied.map(Text::from));
            let description =
                Verbatim { schema: schemas.get(name).copied(), fields: member.fields };
            let at = description.append_to(&mut body, &format!("`{name}`"))?;
            entries.push(Entry {
                token: member.tok.clone(),
                kind,
                name: name.clone(),
                upstream,
                at,
            });
        }
    }
    entries.sort_by(|a, b| a.token.cmp(&b.token));
    if let Some((a, b)) = entries.iter().tuple_windows().find(|(a, b)| a.token == b.token) {
        let problem = format!("gives `{}` and `{}` the same token, `{}`", a.name, b.name, a.token);
        return Err(Error::Invalid(problem));
    }
    if entries.is_empty() {
        return Err(Error::Invalid("names no tokens".into()));
    }
    let header = Header {
        format: FORMAT,
        name: payload.name,
        version: payload.version,
        upstream_version: payload.tf_provider_version.filter(|version| !version.is_empty()),
        settings,
        entries,
    };
    Ok([serde_json::to_vec(&header).unwrap_or_default(), body].join(&b'\n'))
}

impl Reply {
    fn into_data(self) -> Option<String> {
        self.data.or_else(|| self.response?.data)
    }
}

impl Verbatim<'_> {
    fn append_to(&self, body: &mut Vec<u8>, what: &str) -> Result<Span, Error> {
        let text = serde_json::to_vec(self).unwrap_or_default();
        json::parse::<Description>(&text)
            .map_err(|_| Error::Invalid(format!("describes {what} in an unknown form")))?;
        let span = Span(body.len() as u64, text.len() as u64);
        body.extend(text);
        Ok(span)
    }
}
