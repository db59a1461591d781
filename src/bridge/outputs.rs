//! Turns an object into what a stack holds: outputs with their secret marks, our keys, and an ID.

use std::sync::Arc;

use super::{Context, Error, resource::Resource};
use crate::{
    cty::{Fault, Schema, Value, Versioned, json},
    provider::Instance,
    pulumi::{MASK, Properties, Property, Secrets},
    state::{self, Record, Unshown},
    translate::{
        IdRule, Loss, Object, arrange, carry_secrets, losses, mark_sensitive, to_pulumi,
        to_terraform_lenient,
    },
};

/// The ID of a resource that has none to show.
pub(super) const MISSING_ID: &str = "missing ID";

impl Resource<'_> {
    /// The outputs of `state`, with sets in the order of `inputs`.
    pub(super) fn view(&self, mut state: Value, inputs: &Properties) -> Properties {
        arrange(&mut state, &to_terraform_lenient(inputs, self.object()));
        self.marked(&state, inputs)
    }

    /// Like [`Resource::view`], but for the order of sets.
    pub(super) fn view_in_any_order(&self, state: &Value, inputs: &Properties) -> Properties {
        if inputs.values().any(Property::holds_secret) {
            self.view(state.clone().with_sorted_sets(), inputs)
        } else {
            self.marked(state, inputs)
        }
    }

    /// Like [`Resource::view`]; and what was secret in `old_outputs` stays so wherever it is still
    /// found, unless the inputs now have it bare.
    pub(super) fn view_after(
        &self,
        state: Value,
        inputs: &Properties,
        old_outputs: &Properties,
    ) -> Properties {
        let mut outputs = self.view(state, inputs);
        let mut lingering = Secrets::default();
        lingering.learn(old_outputs);
        inputs.values().for_each(|input| lingering.unlearn_bare(input));
        outputs.values_mut().for_each(|output| lingering.mark_copies(output));
        outputs
    }

    fn marked(&self, state: &Value, inputs: &Properties) -> Properties {
        let mut outputs = to_pulumi(state, self.object());
        mark(&mut outputs, inputs, self.object(), &self.configured.secrets);
        outputs
    }

    /// Adds our keys to `outputs`, which show `instance`. Its sets are in Terraform's order.
    pub(super) fn store(
        &self,
        outputs: &mut Properties,
        instance: &Instance,
        tainted: bool,
    ) -> Result<(), Error> {
        warn_of_losses(self.context, &instance.state, &self.ty.shape.object);
        let versioned = |value, schema: &Schema| -> Result<_, Fault> {
            Ok(Versioned { version: schema.version, json: json::encode(value, &schema.block.ty)? })
        };
        let mut store = || {
            let identity =
                self.subject().identity.as_ref().filter(|_| !instance.identity.is_null());
            let record = Record {
                provider: self.bridge.package.address(),
                type_name: self.subject().name.clone(),
                state: versioned(&instance.state, &self.subject().schema)?,
                private: instance.private.clone(),
                // An identity that is not wholly known is none, and the next read supplies it.
                identity: identity.and_then(|schema| versioned(&instance.identity, schema).ok()),
            };
            let unshown = Unshown::of(&instance.state, outputs, self.object())?;
            state::store(outputs, record, unshown, tainted)
        };
        store().map_err(|fault| {
            Error::Failed(self.wording().blame("returned a state that cannot be stored", &[fault]))
        })
    }

    /// The ID that `state` gives. IDs are never secret, so a sensitive `id` gives none.
    pub(super) fn id(&self, state: &Value) -> Option<String> {
        let is_sensitive = self.block().members.get("id").is_some_and(|id| id.sensitive);
        match state.get("id") {
            _ if self.ty.shape.id == IdRule::Missing || is_sensitive => None,
            Value::String(text) if !text.is_empty() => Some(text.to_string()),
            Value::Number(number) => Some(number.to_string()),
            Value::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }
}

/// Marks what the schema calls sensitive, what stands where `inputs` has a secret, and every copy
/// of a secret from `inputs` or from the provider's config.
pub(super) fn mark(
    outputs: &mut Properties,
    inputs: &Properties,
    object: &Object,
    config: &Secrets,
) {
    carry_secrets(outputs, inputs, object);
    mark_sensitive(outputs, object);
    let mut given = Secrets::default();
    given.learn(inputs);
    for output in outputs.values_mut() {
        given.mark_copies(output);
        config.mark_copies(output);
    }
}

pub(super) fn warn_of_losses(context: &Context, state: &Value, object: &Arc<Object>) {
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
        });
    }
}

/// A value as a message may show it: without its secrets, and cut short if it is long.
pub(super) fn display(property: &Property) -> String {
    const SHOWN_LENGTH: usize = 1000;
    fn mask(property: &mut Property) {
        match property {
            Property::Secret(_) => *property = MASK.into(),
            Property::Unknown => *property = "[unknown]".into(),
            other => other.children_mut().for_each(mask),
        }
    }
    let mut shown = property.clone();
    mask(&mut shown);
    let text = serde_json::to_string(&shown).unwrap_or_default();
    match text.floor_char_boundary(SHOWN_LENGTH) {
        end if end < text.len() => format!("{}...", &text[..end]),
        _ => text,
    }
}
