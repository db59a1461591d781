//! The `__` keys that go beside a resource's outputs: ours, and the Go bridge's.
//! docs/state.md describes them.

mod delta;
mod fingerprint;
mod format_1;
mod format_2;
mod guess;
mod meta;
mod record;
mod written;

#[cfg(test)]
mod static_tests;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bytes::Bytes;
use serde::Serialize;
use serde_json::{Map, Value as Json};

pub use self::{fingerprint::differing_outputs, record::Record, written::NewerFormat};
use self::{
    format_1::Format1,
    meta::Meta,
    record::Opened,
    written::{Unreadable, Written},
};
use crate::{
    cty::{Fault, Text, Value, Versioned, json},
    pulumi::{Properties, Property, is_internal},
    translate::{Field, Misfit, Object, keep_exact, to_terraform, to_value},
};

const RECORD_KEY: &str = "__trestle";
/// Marks a resource whose create failed.
pub const TAINT_KEY: &str = "__tainted";
const META_KEY: &str = "__meta";
const DELTA_KEY: &str = "__pulumi_raw_state_delta";
const KEYS: [&str; 4] = [RECORD_KEY, TAINT_KEY, META_KEY, DELTA_KEY];

/// Adds to `outputs` all that is needed to get `record` back, and what the Go bridge needs.
pub fn store(outputs: &mut Properties, record: Record, tainted: bool) -> Result<(), Fault> {
    store_with(outputs, record, tainted, Meta::write)
}

/// Like [`store`], with what a static provider needs for a type on the legacy SDK.
pub fn store_for_legacy_sdk(
    outputs: &mut Properties,
    record: Record,
    tainted: bool,
) -> Result<(), Fault> {
    store_with(outputs, record, tainted, Meta::write_for_legacy_sdk)
}

fn store_with(
    outputs: &mut Properties,
    record: Record,
    tainted: bool,
    write_meta: fn(&Meta) -> Option<Property>,
) -> Result<(), Fault> {
    let meta = Meta { version: record.state.version, private: record.private.clone() };
    let written = Format1::new(record, outputs).map_err(|_| Fault::new("is not JSON"))?;
    outputs.insert(RECORD_KEY.into(), secret_json(&written));
    outputs.extend(write_meta(&meta).map(|meta| (META_KEY.into(), meta)));
    outputs.extend(tainted.then(|| (TAINT_KEY.into(), Property::Bool(true))));
    Ok(())
}

/// Whether a bridge wrote these properties, as opposed to a program.
pub fn is_stored(properties: &Properties) -> bool {
    KEYS.iter().any(|key| properties.contains_key(*key))
}

/// The key and the value of the record for the outputs `after`, which are those `before` with their
/// text passed through `rewrite`. An unreadable record cannot be rewritten, so it is replaced by a
/// stub that fails in the same way.
pub fn rewritten(
    mut before: Properties,
    mut after: Properties,
    rewrite: &dyn Fn(&str) -> String,
) -> Option<(Text, Property)> {
    let [record, ..] = take_keys(&mut before);
    take_keys(&mut after);
    let record = match Written::read(&record?) {
        Ok(written) => secret_json(&written.rewritten([&before, &after], rewrite)),
        Err(Unreadable::Newer(newer)) => secret_json(&newer),
        Err(Unreadable::Damaged) => secret_json(&()),
    };
    Some((RECORD_KEY.into(), record))
}

fn take_keys(outputs: &mut Properties) -> [Option<Property>; 4] {
    KEYS.map(|key| outputs.remove(key).filter(|value| !value.is_null()))
}

fn secret_json(value: &impl Serialize) -> Property {
    Property::from(serde_json::to_string(value).unwrap_or_default().as_str()).into_secret()
}

/// A resource as a stack holds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    /// Without the keys of this module.
    pub outputs: Properties,
    pub tainted: bool,
    /// Absent if the Go bridge wrote the outputs, or if it is damaged.
    pub record: Option<Record>,
    /// Whether the record has format 2, and an edit of the outputs has made most of it unreadable.
    pub is_partial: bool,
    /// The keys that could not be used.
    pub damaged: Vec<&'static str>,
    /// The record as the stack holds it.
    written: Option<Property>,
    /// The outputs that were changed, added or removed after the record was written.
    edited: BTreeSet<Text>,
    meta: Meta,
    /// The state that the Go bridge's delta gives.
    recovered: Option<Map<String, Json>>,
}

impl Stored {
    pub fn open(mut outputs: Properties) -> Result<Self, NewerFormat> {
        let [record, taint, meta, delta] = take_keys(&mut outputs);
        let tainted = taint.is_some_and(|taint| *taint.plain() != Property::Bool(false));
        let mut stored = Self { outputs, tainted, ..Self::default() };
        let open = |record| Written::read(record)?.open(&stored.outputs);
        match record.as_ref().map(open) {
            Some(Ok(Opened { record, is_partial, edited })) => {
                stored = Self { record: Some(record), is_partial, edited, ..stored };
            }
            Some(Err(Unreadable::Newer(newer))) => return Err(newer),
            Some(Err(Unreadable::Damaged)) => stored.damaged.push(RECORD_KEY),
            None => {}
        }
        if stored.whole_record().is_some() {
            stored.written = record;
            return Ok(stored);
        }
        match meta.as_ref().map(Meta::read) {
            Some(Some(meta)) => stored.meta = meta,
            Some(None) => stored.damaged.push(META_KEY),
            None => {}
        }
        if let Some(delta) = delta {
            stored.recovered = delta::recover(delta, &stored.outputs);
            stored.damaged.extend(stored.recovered.is_none().then_some(DELTA_KEY));
        }
        Ok(stored)
    }

    pub fn whole_record(&self) -> Option<&Record> {
        if self.is_partial { None } else { self.record.as_ref() }
    }

    /// See [`Record::generation`].
    pub fn generation(&self) -> Option<Text> {
        self.record.as_ref()?.generation.clone()
    }

    /// Puts this record's text into the new `outputs`, if their record has the same content. Another
    /// release may have written it in other bytes, and the engine would show the change as drift.
    pub fn keep_spelling(&self, outputs: &mut Properties) {
        let Some(written) = &self.written else { return };
        let mut kept = outputs.clone();
        kept.insert(RECORD_KEY.into(), written.clone().into_secret());
        let unedited = |outputs: &Properties| {
            Self::open(outputs.clone()).ok().filter(|it| !it.is_edited())?.record
        };
        if kept != *outputs && unedited(&kept).is_some_and(|it| unedited(outputs) == Some(it)) {
            *outputs = kept;
        }
    }

    /// The version of the schema that the state was written under.
    pub fn version(&self) -> i64 {
        self.record.as_ref().map_or(self.meta.version, |record| record.state.version)
    }

    /// The state and private bytes that the outputs and the other keys imply, where there is no
    /// whole record. `object` is of the schema's `current` version, and `id` is the resource's ID,
    /// if that is the value of its `id` attribute.
    pub fn reconstruct(
        &self,
        object: &Object,
        current: i64,
        id: Option<&str>,
    ) -> Result<(Versioned, Bytes), Vec<Misfit>> {
        let version = self.version();
        let mut state =
            self.recovered.clone().unwrap_or_else(|| guess::state(&self.outputs, object));
        // A delta has the names of the schema that a static provider has patched.
        for field in object.fields.iter().filter(|it| it.terraform_name != it.mapped_name()) {
            let renamed = state.remove(field.mapped_name());
            state.extend(renamed.map(|value| (field.terraform_name.to_string(), value)));
        }
        if let Some(partial) = &self.record {
            let exact: Map<_, _> = json::parse(partial.state.json.as_bytes()).unwrap_or_default();
            if version == current {
                let is_guessed = |field: &&Field| !exact.contains_key(&*field.terraform_name);
                self.check_outputs(object.fields.iter().filter(is_guessed))?;
            }
            state.extend(exact);
        }
        if let Some(id) = id
            && state.get("id").is_none_or(Json::is_null)
        {
            state.insert("id".into(), id.into());
        }
        Ok((
            Versioned { version, json: Json::Object(state).to_string() },
            self.meta.private.clone(),
        ))
    }

    fn check_outputs<'a>(
        &self,
        fields: impl Iterator<Item = &'a Field>,
    ) -> Result<(), Vec<Misfit>> {
        let misfits = |field: &Field| {
            to_value(&field.name, self.outputs.get(&field.name)?, &field.shape).err()
        };
        let misfits = Vec::from_iter(fields.filter_map(misfits).flatten());
        if misfits.is_empty() { Ok(()) } else { Err(misfits) }
    }

    pub fn is_edited(&self) -> bool {
        self.is_partial || !self.edited.is_empty()
    }

    /// Puts the outputs that were edited by hand into `state`, and returns the edits that it cannot.
    pub fn apply_edits(&self, state: &mut Value, object: &Object) -> Vec<SkippedEdit> {
        let mut skipped = Vec::new();
        for name in self.edited.iter().filter(|name| !is_internal(name)) {
            let Some(field) = object.by_name(name) else {
                skipped.push(SkippedEdit::NoSuchProperty(name.clone()));
                continue;
            };
            let output = self.outputs.get(name).map(|output| (name.clone(), output.clone()));
            let mut edit = match to_terraform(&Properties::from_iter(output), object) {
                Ok(shown) => shown.get(&field.terraform_name).clone(),
                Err(misfits) => {
                    skipped.extend(misfits.into_iter().map(SkippedEdit::Misfit));
                    continue;
                }
            };
            if let Some(member) = state.get_mut(&field.terraform_name) {
                edit.forget_unknowns();
                keep_exact(&mut edit, member);
                *member = edit.with_sorted_sets();
            }
        }
        skipped
    }
}

/// Why an edit of a stored output has no effect.
#[derive(Debug, thiserror::Error)]
pub enum SkippedEdit {
    /// The name is misspelt, or an upgrade or a move has renamed or dropped the property.
    #[error("`{0}` is not a property of this type in this version of the provider")]
    NoSuchProperty(Text),
    #[error("{0}")]
    Misfit(Misfit),
}
