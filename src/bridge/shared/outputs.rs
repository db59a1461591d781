//! Completes what a stack holds for an object: our keys beside the outputs, and an ID.

use std::sync::Arc;

use super::{context::Context, resource::Resource};
use crate::{
    bridge::Error,
    cty::{Fault, Schema, Text, Type, Value, Versioned, json},
    provider::Instance,
    pulumi::{ESCAPE_SUFFIX, Properties},
    state::{self, Record, Stored},
    translate::{IdRule, Loss, Object, losses},
};

/// The ID of a resource that has none to show.
pub const MISSING_ID: &str = "missing ID";

/// What a stack entry keeps through updates and refreshes. An imported object has the default.
#[derive(Default)]
pub struct History {
    pub tainted: bool,
    /// See [`Record::generation`].
    pub generation: Option<Text>,
}

impl History {
    pub fn of(stored: &Stored) -> Self {
        Self { tainted: stored.tainted, generation: stored.generation() }
    }
}

impl Resource<'_> {
    /// Adds our keys to `outputs`, which show `instance`. Its sets are in Terraform's order.
    pub fn store(
        &self,
        outputs: &mut Properties,
        instance: &Instance,
        history: &History,
    ) -> Result<(), Error> {
        warn_of_losses(self.context, &instance.state, &self.ty.shape.object);
        let record = self.record(instance, history);
        let is_legacy = self.ty.shape.is_static_legacy();
        let store = if is_legacy { state::store_for_legacy_sdk } else { state::store };
        record.and_then(|record| store(outputs, record, history.tainted)).map_err(|fault| {
            let what = "returned a state that cannot be stored";
            Error::Failed(self.wording().violation(what, &[fault]))
        })
    }

    fn record(&self, instance: &Instance, history: &History) -> Result<Record, Fault> {
        let versioned = |value, schema: &Schema| -> Result<_, Fault> {
            Ok(Versioned { version: schema.version, json: json::encode(value, &schema.block.ty)? })
        };
        // An identity that is not wholly known is left out, and the next read supplies it.
        let identity = match &self.subject().identity {
            Some(schema) if !instance.identity.is_null() => {
                versioned(&instance.identity, schema).ok()
            }
            _ => None,
        };
        Ok(Record {
            provider: self.bridge.package.address(),
            type_name: self.subject().name.clone(),
            state: versioned(&instance.state, &self.subject().schema)?,
            private: instance.private.clone(),
            identity,
            generation: history.generation.clone(),
        })
    }

    /// The ID that `state` gives. IDs are never secret, so a sensitive `id` gives none. A
    /// static provider's recipe is followed whatever it takes, because stacks already hold its IDs.
    pub fn id(&self, state: &Value) -> Option<String> {
        if let Some(rules) = self.rules().filter(|rules| rules.own.has_id_recipe()) {
            return rules.table.id(rules.own, state);
        }
        let is_sensitive = self.block().members.get("id").is_some_and(|id| id.sensitive);
        match state.get("id") {
            _ if self.ty.shape.id == IdRule::Missing || is_sensitive => None,
            Value::String(text) if !text.is_empty() => Some(text.to_string()),
            Value::Number(number) => Some(number.to_string()),
            Value::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }

    /// The resource's ID, if that is the text of its `id` attribute.
    pub fn id_attribute<'a>(&self, id: &'a str) -> Option<&'a str> {
        let is_text = self.block().members.get("id").is_some_and(|id| id.ty == Type::String);
        // The last is the Go bridge's ID for a null `id`.
        let is_real = !["", MISSING_ID, "{<nil>}"].contains(&id);
        let is_made = self.rules().is_some_and(|rules| rules.own.has_id_recipe());
        (self.ty.shape.id == IdRule::Attribute && !is_made && is_text && is_real).then_some(id)
    }
}

pub fn warn_of_losses(context: &Context, state: &Value, object: &Arc<Object>) {
    for (path, loss) in losses(state, object) {
        context.warn(match loss {
            Loss::Precision => format!(
                "`{path}` is a number that a double cannot hold, so the output is the nearest one. \
                 The provider keeps getting the exact number"
            ),
            Loss::ExtraItems => format!(
                "`{path}` allows one item, but the provider returned more, so the output is the \
                 first. The provider keeps getting them all"
            ),
            Loss::Marker => format!(
                "`{path}` holds text that Pulumi reserves as a marker, so the output has it with \
                 the suffix `{ESCAPE_SUFFIX}`. The provider keeps getting the exact text"
            ),
        });
    }
}
