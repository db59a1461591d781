//! Decides which inputs and outputs are secret.

use super::resource::Resource;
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

    /// Like [`Resource::view`]. Text that was secret in `old_outputs` also stays secret, unless the
    /// inputs now have it without a mark.
    pub fn view_after(
        &self,
        state: Value,
        inputs: &Properties,
        old_outputs: &Properties,
    ) -> Properties {
        let mut outputs = self.view(state, inputs);
        let mut earlier = Secrets::default();
        earlier.learn(old_outputs);
        inputs.values().for_each(|input| earlier.unlearn_bare(input));
        outputs.values_mut().for_each(|output| earlier.mark_copies(output));
        outputs
    }

    /// Learns the secrets in a state that came with diagnostics, which may quote them.
    pub fn learn_answer(&self, state: &Value) {
        secrecy::learn(&self.marked(state, &Properties::new()));
    }

    fn marked(&self, state: &Value, inputs: &Properties) -> Properties {
        let mut outputs = to_pulumi(state, self.object());
        mark_outputs(&mut outputs, inputs, self.object(), &self.configured.secrets);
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
