//! Turns what a stack holds into the object as today's provider knows it.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Error, resource::Resource};
use crate::{
    cty::{Fault, Schema, Type, Value, Versioned, json},
    plan::without_write_only,
    provider::{Instance, MoveSource},
    pulumi::{Properties, is_internal},
    state::{Record, Stored},
    translate::{IdRule, keep_exact},
};

impl Resource<'_> {
    pub(super) fn open(&self, outputs: Properties) -> Result<Stored, Error> {
        let stored = Stored::open(outputs).map_err(|newer| Error::Failed(newer.to_string()))?;
        self.context.learn(&stored.outputs);
        Ok(stored)
    }

    /// `id` is the resource's ID in the stack.
    pub(super) async fn load(&self, id: &str, stored: &Stored) -> Result<Instance, Error> {
        for key in &stored.damaged {
            self.context.warn(format!(
                "`{key}` in this resource's state is damaged or does not fit its outputs, so the \
                 outputs are used alone. Run `pulumi refresh` to store the state afresh"
            ));
        }
        let mut instance = match &stored.record {
            Some(record) if record.type_name != self.subject().name => {
                self.moved(record, stored).await?
            }
            Some(record) if !stored.is_partial => Instance {
                state: self.upgraded(&record.state).await?,
                private: record.private.clone(),
                identity: self.identity(record.identity.as_ref()).await?,
            },
            _ => self.reconstructed(id, stored).await?,
        };
        if instance.state.as_map().is_none() || !instance.state.is_wholly_known() {
            return Err(Error::Failed(self.wording().blame("lost the state in loading it", &[])));
        }
        for misfit in stored.apply_edits(&mut instance.state, self.object()) {
            self.context.warn(format!(
                "an edit of this resource's stored outputs is passed over: {misfit}. Correct the \
                 edit, or run `pulumi refresh` to undo it"
            ));
        }
        if stored.is_edited() {
            // The edit may point at another object, and providers refuse an identity that changes.
            instance.identity = Value::Null;
        }
        instance.state = without_write_only(self.block(), instance.state);
        Ok(instance)
    }

    async fn reconstructed(&self, id: &str, stored: &Stored) -> Result<Instance, Error> {
        let (version, id) = (self.subject().schema.version, self.id_attribute(id));
        // Without the value, a plan could replace the object, and a read or a delete could miss it.
        let (state, private) = stored.reconstruct(self.object(), version, id).map_err(|misfits| {
            Error::Failed(format!(
                "an edit of its stored outputs does not fit: {}. Nothing was changed. Correct or \
                 undo the edit",
                misfits.iter().join("; ")
            ))
        })?;
        let state = self.upgraded(&state).await.map_err(|error| {
            Error::Failed(
                self.doubt_type(stored)
                    .map_or(error.to_string(), |doubt| format!("{error}\n{doubt}")),
            )
        })?;
        Ok(Instance { state, private, identity: Value::Null })
    }

    /// The resource's ID, if that is the text of its `id` attribute.
    pub(super) fn id_attribute<'a>(&self, id: &'a str) -> Option<&'a str> {
        let is_text = self.block().members.get("id").is_some_and(|id| id.ty == Type::String);
        // The last is what the Go bridge makes of a null.
        let is_real = !["", super::outputs::MISSING_ID, "{<nil>}"].contains(&id);
        (self.ty.shape.id == IdRule::Attribute && is_text && is_real).then_some(id)
    }

    /// Says why state that does not name its type may be another type's.
    pub(super) fn doubt_type(&self, stored: &Stored) -> Option<String> {
        let outputs = stored.outputs.iter().filter(|_| stored.record.is_none());
        let (foreign, _) = outputs.into_iter().find(|(name, output)| {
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
            self.wording().accept(self.provider().upgrade_state(self.subject(), sent).await)?;
        // The legacy SDK passes the numbers of every state through a double.
        let suspect = current.filter(|_| holds_large_number(&state));
        if let Some(exact) = suspect.and_then(|current| decoded(&current, schema)) {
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
            None => self
                .wording()
                .accept(self.provider().upgrade_identity(self.subject(), stored).await),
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
        self.wording().accept(reply).map_err(|error| {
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

fn decoded(stored: &Versioned, schema: &Schema) -> Option<Value> {
    json::decode(&json::parse(stored.json.as_bytes()).ok()?, &schema.block.ty).ok()
}

fn holds_large_number(value: &Value) -> bool {
    const LARGEST_EXACT: f64 = ((1_u64 << f64::MANTISSA_DIGITS) - 1) as f64;
    matches!(value.untyped(), Value::Number(number) if number.to_f64().abs() > LARGEST_EXACT)
        || value.children().any(holds_large_number)
}
