//! The `__` keys that go beside a resource's outputs: ours, and the Go bridge's.
//! docs/state.md describes them.

mod delta;
mod fingerprint;
mod guess;
mod meta;
mod packing;
mod record;
mod unshown;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bytes::Bytes;
use serde::Serialize;
use serde_json::{Map, Value as Json};

pub use self::{
    fingerprint::differing_outputs,
    record::{NewerFormat, Record},
    unshown::Unshown,
};
use self::{
    meta::Meta,
    record::{Opened, Unreadable, Written},
};
use crate::{
    cty::{Fault, Text, Value, Versioned, json},
    pulumi::{Properties, Property},
    translate::{Misfit, Object, keep_exact, to_terraform},
};

const RECORD_KEY: &str = "__trestle";
/// Marks a resource whose create failed.
pub const TAINT_KEY: &str = "__tainted";
const META_KEY: &str = "__meta";
const DELTA_KEY: &str = "__pulumi_raw_state_delta";
const KEYS: [&str; 4] = [RECORD_KEY, TAINT_KEY, META_KEY, DELTA_KEY];

/// Adds to `outputs` all that is needed to get `record` back, and what the Go bridge needs.
pub fn store(
    outputs: &mut Properties,
    record: Record,
    unshown: Unshown,
    tainted: bool,
) -> Result<(), Fault> {
    let meta = Meta { version: record.state.version, private: record.private.clone() };
    let written = Written::new(record, unshown, outputs).map_err(|_| Fault::new("is not JSON"))?;
    outputs.insert(RECORD_KEY.into(), secret_json(&written));
    outputs.extend(meta.write().map(|meta| (META_KEY.into(), meta)));
    outputs.extend(tainted.then(|| (TAINT_KEY.into(), Property::Bool(true))));
    Ok(())
}

/// Whether a bridge wrote these properties, as opposed to a program.
pub fn is_stored(properties: &Properties) -> bool {
    KEYS.iter().any(|key| properties.contains_key(*key))
}

/// The key and the value of the record that goes with the outputs `after`, which are those `before`
/// with some text replaced as `rewrite` does it. Of a record that cannot be read, and so cannot be
/// rewritten, no more is left than makes it unreadable in the same way.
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
    /// Whether an edit of the outputs has left the record only the members that they did not show.
    pub is_partial: bool,
    /// The keys that could not be used.
    pub damaged: Vec<&'static str>,
    /// The record as the stack holds it.
    written: Option<Property>,
    /// The outputs that no longer show the record's members.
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
        let open = |record| Written::read(record)?.open(&stored.outputs).ok_or(Unreadable::Damaged);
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
        self.record.as_ref().filter(|_| !self.is_partial)
    }

    /// Puts this record into the new `outputs`, if it says all that theirs says. Another release
    /// may spell the same record otherwise, and the engine would show that as drift.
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
        if let Some(partial) = &self.record {
            let unshown: Map<_, _> = json::parse(partial.state.json.as_bytes()).unwrap_or_default();
            if version == current {
                unshown::check_others(&unshown, &self.outputs, object)?;
            }
            state.extend(unshown);
        }
        if let Some(id) = id.filter(|_| state.get("id").is_none_or(Json::is_null)) {
            state.insert("id".into(), id.into());
        }
        Ok((
            Versioned { version, json: Json::Object(state).to_string() },
            self.meta.private.clone(),
        ))
    }

    pub fn is_edited(&self) -> bool {
        self.is_partial || !self.edited.is_empty()
    }

    /// Puts the outputs that were edited by hand into `state`. Those that do not fit the schema are
    /// passed over, and returned.
    pub fn apply_edits(&self, state: &mut Value, object: &Object) -> Vec<Misfit> {
        let mut misfits = Vec::new();
        for field in self.edited.iter().filter_map(|name| object.by_name(name)) {
            let output = self.outputs.get_key_value(&field.name);
            let alone = output.map(|(name, it)| (name.clone(), it.clone())).into_iter().collect();
            match (to_terraform(&alone, object), state.get_mut(&field.terraform_name)) {
                (Ok(shown), Some(member)) => {
                    let mut edit = shown.get(&field.terraform_name).clone();
                    edit.forget_unknowns();
                    keep_exact(&mut edit, member);
                    *member = edit.with_sorted_sets();
                }
                (Ok(_), None) => {}
                (Err(found), _) => misfits.extend(found),
            }
        }
        misfits
    }
}
