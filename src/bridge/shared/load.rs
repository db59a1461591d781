//! Turns what a stack holds into the object as today's provider knows it.

use std::borrow::Cow;

use itertools::Itertools;

use super::{resource::Resource, timeouts::Limit};
use crate::{
    bridge::Error,
    cty::{Fault, Schema, Value, Versioned, json},
    plan::without_write_only,
    provider::{Instance, MoveSource},
    pulumi::is_internal,
    state::{Record, Stored},
    translate::keep_exact,
};

impl Resource<'_> {
    /// Like [`Resource::load`], and reads the object after a move or an upgrade to another schema
    /// version. Those may leave attributes for a read to fill in.
    pub async fn load_complete(&self, id: &str, stored: &Stored) -> Result<Instance, Error> {
        let loaded = self.load(id, stored).await?;
        if !self.is_moved(stored) && stored.version() == self.subject().schema.version {
            return Ok(loaded);
        }
        // Only a refresh can tell the engine that an object is gone.
        Ok(self.reread(&loaded, Limit::None).await?.unwrap_or(loaded))
    }

    /// `id` is the resource's ID in the stack.
    pub async fn load(&self, id: &str, stored: &Stored) -> Result<Instance, Error> {
        for key in &stored.damaged {
            self.context.warn(format!(
                "`{key}` in this resource's state is damaged or does not fit its outputs, so the \
                 outputs are used alone. Run `pulumi refresh` to store the state afresh"
            ));
        }
        if stored.is_partial {
            self.context.warn(
                "this resource's outputs were edited after Trestle 0.1.0 stored them, so its \
                 identity and its exact state are lost, and the outputs are used alone. Run `pulumi \
                 refresh` to restore both"
                    .into(),
            );
        }
        let mut instance = match &stored.record {
            // A static provider reads the state behind an alias as the new type's own.
            Some(record)
                if self.is_moved(stored) && self.rules().is_some() && !stored.is_partial =>
            {
                Instance {
                    state: self.upgraded(&record.state).await?,
                    private: record.private.clone(),
                    identity: Value::Null,
                }
            }
            Some(record) if self.is_moved(stored) => self.moved(record, stored).await?,
            Some(record) if !stored.is_partial => Instance {
                state: self.upgraded(&record.state).await?,
                private: record.private.clone(),
                identity: self.identity(record.identity.as_ref()).await?,
            },
            _ => self.reconstructed(id, stored).await?,
        };
        if instance.state.as_map().is_none() || !instance.state.is_wholly_known() {
            return Err(Error::Failed(
                self.wording().violation("returned no usable state from its upgrade", &[]),
            ));
        }
        if stored.is_edited() {
            self.apply_edits(stored, &mut instance);
        }
        instance.state = without_write_only(self.block(), instance.state);
        Ok(instance)
    }

    /// Whether the state was stored for another resource type.
    pub fn is_moved(&self, stored: &Stored) -> bool {
        stored.record.as_ref().is_some_and(|record| record.type_name != self.subject().name)
    }

    fn apply_edits(&self, stored: &Stored, instance: &mut Instance) {
        let before = instance.state.clone();
        for skipped in stored.apply_edits(&mut instance.state, self.object()) {
            self.context.warn(format!(
                "an edit of this resource's stored outputs is ignored: {skipped}. Correct the edit, \
                 or run `pulumi refresh` to undo it"
            ));
        }
        // Providers refuse an identity that changes, so the old one must not go with another object.
        if is_another_object(&before, &instance.state, &instance.identity) {
            instance.identity = Value::Null;
        }
    }

    async fn reconstructed(&self, id: &str, stored: &Stored) -> Result<Instance, Error> {
        let (version, id) = (self.subject().schema.version, self.id_attribute(id));
        // Without the value, a plan could replace the object, and a read or a delete could miss it.
        let (mut state, private) = stored.reconstruct(self.object(), version, id).map_err(|misfits| {
            Error::Failed(format!(
                "an edit of its stored outputs does not fit: {}. Nothing was changed. Correct or \
                 undo the edit",
                misfits.iter().join("; ")
            ))
        })?;
        if let Some(rules) = self.rules() {
            rules.table.repair(rules.own, self.block(), &mut state);
        }
        let mut state = self.upgraded(&state).await.map_err(|error| {
            Error::Failed(
                self.foreign_output_advice(stored)
                    .map_or(error.to_string(), |advice| format!("{error}\n{advice}")),
            )
        })?;
        self.settle_original_state(&mut state);
        Ok(Instance { state, private, identity: Value::Null })
    }

    /// For state with no record, which may be of another type: a message if an output suggests so.
    pub fn foreign_output_advice(&self, stored: &Stored) -> Option<String> {
        // A static provider's state often has outputs that only an earlier release had.
        if stored.record.is_some() || self.ty.shape.origin.is_some() {
            return None;
        }
        let (foreign, _) = stored.outputs.iter().find(|(name, output)| {
            !output.is_null() && !is_internal(name) && self.object().by_name(name).is_none()
        })?;
        Some(format!(
            "the state has an output `{foreign}`, which this resource type lacks, and does not say \
             which type it was written for. Nothing was changed. Run `pulumi refresh` first, which \
             records the type, then try again"
        ))
    }

    async fn upgraded(&self, stored: &Versioned) -> Result<Value, Error> {
        let schema = &self.subject().schema;
        let current = self.at_current_version(stored, schema, "state")?;
        let sent = current.as_deref().unwrap_or(stored);
        let mut state =
            self.replies().value(self.provider().upgrade_state(self.subject(), sent).await)?;
        // The legacy SDK passes the numbers of every state through a double.
        if holds_large_number(&state)
            && let Some(exact) = current.and_then(|current| decoded(&current, schema))
        {
            keep_exact(&mut state, &exact);
        }
        Ok(state)
    }

    async fn identity(&self, stored: Option<&Versioned>) -> Result<Value, Error> {
        let Some((stored, schema)) = stored.zip(self.subject().identity.as_ref()) else {
            return Ok(Value::Null);
        };
        match self.at_current_version(stored, schema, "identity")? {
            // The next read supplies an identity that is missing.
            Some(current) => Ok(decoded(&current, schema).unwrap_or_default()),
            None => {
                self.replies().value(self.provider().upgrade_identity(self.subject(), stored).await)
            }
        }
    }

    /// The JSON without the members that `schema` lacks, or nothing if it is of an older version.
    fn at_current_version<'a>(
        &self,
        stored: &'a Versioned,
        schema: &Schema,
        what: &str,
    ) -> Result<Option<Cow<'a, Versioned>>, Error> {
        if stored.version > schema.version {
            return Err(Error::Failed(format!(
                "its {what} was written by a newer provider: it has schema version {}, and {} knows \
                 versions up to {}. Nothing was changed. Go back to the newer provider",
                stored.version,
                self.bridge.label(),
                schema.version
            )));
        }
        if stored.version < schema.version {
            return Ok(None);
        }
        let unreadable = |fault: Fault| Error::Failed(format!("cannot read its {what}: {fault}"));
        stored.without_unknown_members(&schema.block.ty).map(Some).map_err(unreadable)
    }

    async fn moved(&self, record: &Record, stored: &Stored) -> Result<Instance, Error> {
        if stored.is_partial {
            return Err(Error::Failed(format!(
                "its stored outputs were edited, and can be read only under their own type, {}. \
                 Nothing was changed. Run `pulumi refresh` under that type first, or undo the edit",
                record.type_name
            )));
        }
        let source = MoveSource {
            provider_address: &record.provider,
            type_name: &record.type_name,
            state: &record.state,
            private: &record.private,
            identity: record.identity.as_ref(),
        };
        let reply = self.provider().move_state(self.subject(), source).await;
        self.replies().value(reply).map_err(|error| {
            Error::Failed(format!(
                "the provider {} cannot move this resource from the type {} to {}: {error}\n\
                 Nothing was changed. Remove the alias to replace the resource, or import it under \
                 the new type",
                self.bridge.label(),
                record.type_name,
                self.subject().name
            ))
        })
    }
}

/// Whether an edit changed the ID, or removed a value that the identity holds.
fn is_another_object(before: &Value, after: &Value, identity: &Value) -> bool {
    fn holds(state: &Value, wanted: &Value) -> bool {
        state.untyped() == wanted || state.children().any(|child| holds(child, wanted))
    }
    let is_removed = |part: &Value| {
        let mut members = before.as_map().into_iter().flatten();
        !part.is_null()
            && members.any(|(name, old)| holds(old, part) && !holds(after.get(name), part))
    };
    before.get("id") != after.get("id") || identity.children().any(is_removed)
}

fn decoded(stored: &Versioned, schema: &Schema) -> Option<Value> {
    json::decode(&json::parse(stored.json.as_bytes()).ok()?, &schema.block.ty).ok()
}

fn holds_large_number(value: &Value) -> bool {
    const LARGEST_EXACT: f64 = ((1_u64 << f64::MANTISSA_DIGITS) - 1) as f64;
    matches!(value.untyped(), Value::Number(number) if number.to_f64().abs() > LARGEST_EXACT)
        || value.children().any(holds_large_number)
}
