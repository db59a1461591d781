//! A static provider's own settings. Without a mapping, nothing here changes anything.

use super::Rules;
use crate::{
    bridge::{Bridge, Error, shared::marks::mark_inputs},
    pulumi::Properties,
    translate::Object,
};

impl Bridge {
    /// The decoded `inputs` with their defaults.
    pub fn settings_with_defaults(
        &self,
        inputs: &Properties,
        object: &Object,
    ) -> Result<Properties, Error> {
        let mut settings = inputs.clone();
        if let Some(rules) = self.rules_of_settings() {
            rules.complete(&mut settings, object)?;
            mark_inputs(&mut settings, object);
        }
        Ok(settings)
    }

    /// What the Terraform provider gets for these `settings`.
    pub fn settings_for_provider(&self, settings: &Properties, object: &Object) -> Properties {
        let mut sent = settings.clone();
        let Some(rules) = self.rules_of_settings() else { return sent };
        // No schema has told how to decode these.
        sent.retain(|name, setting| {
            !object.is_foreign(name) || !matches!(setting.as_str(), Some("false" | "[]" | "{}"))
        });
        rules.add_hidden_defaults(&mut sent, object);
        sent
    }

    fn rules_of_settings(&self) -> Option<Rules<'_>> {
        self.rules(|table| &table.settings)
    }
}
