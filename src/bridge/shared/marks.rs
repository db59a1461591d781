//! Decides which inputs and outputs are secret.

use super::{planning::Edit, resource::Resource};
use crate::{
    cty::Value,
    pulumi::{Properties, Property, Secrets},
    secrecy,
    translate::{Object, arrange, carry_secrets, mark_sensitive, to_pulumi, to_terraform_lenient},
};

impl Resource<'_> {
    /// The outputs of `state` with their secret marks, and with sets in the order of `inputs`.
    pub fn view(&self, mut state: Value, inputs: &Properties) -> Properties {
        arrange(&mut state, &to_terraform_lenient(inputs, self.object()));
        self.marked(&state, inputs)
    }

    /// Like [`Resource::view`], for callers to whom the order of sets does not matter.
    pub fn view_in_any_order(&self, state: &Value, inputs: &Properties) -> Properties {
        if inputs.values().any(Property::holds_secret) {
            self.view(state.clone().with_sorted_sets(), inputs)
        } else {
            self.marked(state, inputs)
        }
    }

    /// Like [`Resource::view`] for the new inputs of `edit`, with the marks that linger from
    /// `old_outputs`.
    pub fn view_after(&self, state: Value, edit: &Edit, old_outputs: &Properties) -> Properties {
        let mut outputs = self.view(state, &edit.news);
        mark_lingering(&mut outputs, old_outputs, &edit.old_inputs, &edit.news);
        outputs
    }

    /// Learns the secrets in a state that came with diagnostics, which may quote them.
    pub fn learn_answer(&self, state: &Value) {
        secrecy::learn(&self.marked(state, &Properties::new()));
    }

    fn marked(&self, state: &Value, inputs: &Properties) -> Properties {
        let mut outputs = to_pulumi(state, self.object());
        mark_outputs(&mut outputs, inputs, self.object(), &self.configured.secrets);
        self.bridge.show_assets(&mut outputs, inputs);
        outputs
    }
}

/// Marks and learns the inputs that the schema calls sensitive, which a program may send unmarked.
pub fn mark_inputs(inputs: &mut Properties, object: &Object) {
    mark_sensitive(inputs, object);
    secrecy::learn(inputs);
}

/// Marks what the schema calls sensitive, what stands where `inputs` has a secret, and every copy
/// of a secret from `inputs` or from the provider's config.
pub fn mark_outputs(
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

/// Marks the copies of what was secret in `old_outputs`, unless its input has lost the mark. This
/// follows a secret to the name and the type that an upgrade or a move gives it.
pub fn mark_lingering(
    outputs: &mut Properties,
    old_outputs: &Properties,
    old_inputs: &Properties,
    news: &Properties,
) {
    let lingering = Secrets::lingering(old_outputs, old_inputs, news);
    for (name, output) in outputs {
        // Marking what the stack already holds in the clear would only show as a change.
        if old_outputs.get(name) != Some(output) {
            lingering.mark_copies(output);
        }
    }
}
