//! The `__` keys that go beside a resource's outputs: ours, and the Go bridge's.
//! docs/state.md describes them.

mod delta;
mod fingerprint;
mod guess;
mod meta;
mod record;

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use bytes::Bytes;
use serde_json::Value as Json;

pub use self::{
    fingerprint::differing_outputs,
    record::{NewerFormat, Record},
};
use self::{
    fingerprint::{Fingerprints, fingerprints},
    meta::Meta,
    record::Unreadable,
};
use crate::{
    cty::{Fault, Text, Value, Versioned},
    pulumi::{Properties, Property},
    translate::{Misfit, Object, keep_exact, to_terraform},
};

const RECORD_KEY: &str = "__trestle";
/// Marks a resource whose create failed.
pub const TAINT_KEY: &str = "__tainted";
const META_KEY: &str = "__meta";
const DELTA_KEY: &str = "__pulumi_raw_state_delta";

/// Adds to `outputs` all that is needed to get `record` back, and what the Go bridge needs.
pub fn store(outputs: &mut Properties, record: Record, tainted: bool) -> Result<(), Fault> {
    let meta = Meta { version: record.state.version, private: record.private.clone() };
    let text = record.write(fingerprints(outputs))?;
    outputs.insert(RECORD_KEY.into(), Property::from(text.as_str()).into_secret());
    outputs.extend(meta.write().map(|meta| (META_KEY.into(), meta)));
    outputs.extend(tainted.then(|| (TAINT_KEY.into(), Property::Bool(true))));
    Ok(())
}

/// Whether a bridge wrote these properties, as opposed to a program.
pub fn is_stored(properties: &Properties) -> bool {
    [RECORD_KEY, TAINT_KEY, META_KEY, DELTA_KEY].iter().any(|key| properties.contains_key(*key))
}

/// A resource as a stack holds it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    /// Without the keys of this module.
    pub outputs: Properties,
    pub tainted: bool,
    /// Absent if the Go bridge wrote the outputs, or if it is damaged.
    pub record: Option<Record>,
    /// The keys that could not be used.
    pub damaged: Vec<&'static str>,
    /// The outputs that were changed, added or removed after the record was written.
    edited: BTreeSet<Text>,
    meta: Meta,
    /// The state that the Go bridge's delta gives.
    recovered: Option<Json>,
}

impl Stored {
    pub fn open(mut outputs: Properties) -> Result<Self, NewerFormat> {
        let [record, taint, meta, delta] = [RECORD_KEY, TAINT_KEY, META_KEY, DELTA_KEY]
            .map(|key| outputs.remove(key).filter(|value| !value.is_null()));
        let tainted = taint.is_some_and(|taint| *taint.plain() != Property::Bool(false));
        let mut stored = Self { outputs, tainted, ..Self::default() };
        match record.as_ref().map(Record::read) {
            Some(Ok((record, written))) => return Ok(stored.with_record(record, &written)),
            Some(Err(Unreadable::Newer(newer))) => return Err(newer),
            Some(Err(Unreadable::Damaged)) => stored.damaged.push(RECORD_KEY),
            None => {}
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

    fn with_record(self, record: Record, written: &Fingerprints) -> Self {
        let found = fingerprints(&self.outputs);
        let keys = written.keys().chain(found.keys());
        let edited = keys.filter(|key| written.get(*key) != found.get(*key)).cloned().collect();
        Self { record: Some(record), edited, ..self }
    }

    /// The key and the value that store `record` beside `outputs`, where both are this state's with
    /// some of their text replaced. An output that was edited by hand still counts as edited.
    pub fn restated(
        &self,
        record: Record,
        outputs: &Properties,
    ) -> Result<(Text, Property), Fault> {
        let mut written = fingerprints(outputs);
        self.edited.iter().for_each(|name| *written.entry(name.clone()).or_default() ^= 1);
        Ok((RECORD_KEY.into(), Property::from(record.write(written)?.as_str()).into_secret()))
    }

    /// The version of the schema that the state was written under.
    pub fn version(&self) -> i64 {
        self.record.as_ref().map_or(self.meta.version, |record| record.state.version)
    }

    /// The state and private bytes that the other keys and the outputs imply, where there is no
    /// record. `id` is the resource's ID, if that is the value of its `id` attribute.
    pub fn reconstruct(&self, object: &Object, id: Option<&str>) -> (Versioned, Bytes) {
        let mut state =
            self.recovered.clone().unwrap_or_else(|| guess::state(&self.outputs, object));
        if let (Json::Object(members), Some(id)) = (&mut state, id)
            && members.get("id").is_none_or(Json::is_null)
        {
            members.insert("id".into(), id.into());
        }
        let state = Versioned { version: self.meta.version, json: state.to_string() };
        (state, self.meta.private.clone())
    }

    pub fn is_edited(&self) -> bool {
        !self.edited.is_empty()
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
                    *member = edit.normalized();
                }
                (Ok(_), None) => {}
                (Err(found), _) => misfits.extend(found),
            }
        }
        misfits
    }
}
