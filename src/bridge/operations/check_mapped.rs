//! Check in the place of a static provider. It gives the inputs that the original would store.

use crate::{
    bridge::{
        Autonaming, Error,
        shared::{
            mapped::{Completion, Rules, sample},
            marks::mark_inputs,
            resource::Resource,
            validation::Validation,
        },
    },
    cty::Text,
    pulumi::{Properties, Property},
    translate::DEFAULTS_KEY,
};

impl Resource<'_> {
    pub(super) async fn check_mapped(
        &self,
        rules: Rules<'_>,
        olds: &Properties,
        given: Properties,
        autonaming: &Autonaming,
    ) -> Result<Properties, Error> {
        let mut news = given.clone();
        self.copy_settings(rules, &mut news);
        if let Some(hook) = rules.table.hook {
            hook.before_check(&self.checking(), &mut news);
        }
        let completion = Completion {
            rules,
            is_legacy: self.ty.shape.is_static_legacy(),
            naming: Some((self.context.urn.name(), autonaming)),
        };
        let completed = completion.apply(&mut news, self.object(), olds);
        mark_inputs(&mut news, self.object());
        self.learn_assets(&news);
        let validation = self.validate_without_conflicts(&mut news, &completed.filled).await?;
        completed.result(&news)?;
        validation.result(self.replies())?;
        self.note_mapped(&given, &news);
        Ok(news)
    }

    /// Takes the original's answer to Check for the `given` inputs, as if it were Trestle's own.
    pub fn accept_checked(&self, given: &Properties, mut checked: Properties) -> Properties {
        mark_inputs(&mut checked, self.object());
        self.learn_assets(&checked);
        self.note_mapped(given, &checked);
        checked
    }

    /// Removes from checked inputs the defaults of a legacy SDK's schema. The original writes them
    /// there, and Trestle leaves them to the provider.
    pub fn drop_schema_defaults(&self, checked: &mut Properties) {
        if let Some(rules) = self.rules() {
            rules.drop_schema_defaults(checked, self.object());
        }
    }

    fn note_mapped(&self, given: &Properties, checked: &Properties) {
        let is_set = |inputs: &Properties, name| inputs.get(name).is_some_and(|it| !it.is_null());
        let is_autonamed = (self.randomly_named_fields())
            .any(|field| is_set(checked, &field.name) && !is_set(given, &field.name));
        self.note_checked(checked, is_autonamed);
    }

    fn copy_settings(&self, rules: Rules, news: &mut Properties) {
        let copied = rules.table.copy_settings.iter();
        for name in copied.filter(|name| !rules.own.skip_settings.contains(name)) {
            if let Some(field) = self.object().by_terraform_name(name)
                && field.member.is_settable()
                && !field.is_hidden()
                && news.get(&field.name).is_none_or(Property::is_null)
                && let Some(setting) = self.configured.settings.get(&field.name)
            {
                news.insert(field.name.clone(), setting.clone());
            }
        }
    }

    /// Takes out each of the `filled` inputs that another rules out, as `namePrefix` does `name`.
    /// No mapping shows such rules, so the provider is asked.
    pub(super) async fn validate_without_conflicts(
        &self,
        inputs: &mut Properties,
        filled: &[Text],
    ) -> Result<Validation, Error> {
        let validation = self.validate(inputs).await?;
        if filled.is_empty() {
            return Ok(validation);
        }
        // A provider sees no conflict with an unknown, and the original does.
        let mut known = inputs.clone();
        for (name, input) in known.iter_mut().filter(|(_, it)| *it.plain() == Property::Unknown) {
            self.object().by_name(name).into_iter().for_each(|it| *input = sample(&it.shape));
        }
        let mut conflicts = match known == *inputs {
            true => validation.conflict_count(),
            false => self.validate(&known).await?.conflict_count(),
        };
        if conflicts == 0 {
            return Ok(validation);
        }
        for name in filled {
            let mut trial = known.clone();
            trial.remove(name);
            let remaining = self.validate(&trial).await?.conflict_count();
            if remaining < conflicts {
                (known, conflicts) = (trial, remaining);
                unfill(inputs, name);
            }
        }
        self.validate(inputs).await
    }
}

fn unfill(inputs: &mut Properties, name: &str) {
    inputs.remove(name);
    if let Some(Property::Array(listed)) = inputs.get_mut(DEFAULTS_KEY) {
        listed.retain(|it| it.as_str() != Some(name));
    }
}
