//! What a static provider's rules mean for one resource. Without a mapping, they mean nothing.

use std::borrow::Cow;

use super::{Rules, rules::is_autonamed, walk::is_listed};
use crate::{
    bridge::shared::resource::Resource,
    cty::{Members, Path, Type, Value},
    pulumi::Properties,
    quirks::Checking,
    translate::{Field, Object, Shape},
};

impl Resource<'_> {
    /// Present exactly if the bridge stands in for a static provider.
    pub fn rules(&self) -> Option<Rules<'_>> {
        let origin = self.ty.shape.origin.as_ref()?;
        self.bridge.rules(|table| table.resource(&origin.name))
    }

    /// The resource as a hook sees it.
    pub fn checking(&self) -> Checking<'_> {
        let origin = self.ty.shape.origin.as_ref();
        Checking {
            type_name: origin.map_or(&self.subject().name, |origin| &origin.name),
            block: self.block(),
            is_legacy: self.ty.shape.is_static_legacy(),
            settings: &self.configured.settings,
        }
    }

    /// The inputs that make the provider's config, which may differ from those that are stored.
    pub fn for_provider<'a>(&self, inputs: &'a Properties) -> Cow<'a, Properties> {
        let mut sent = Cow::Borrowed(inputs);
        let has_effect = |it: &Rules| it.table.hook.is_some() || !it.own.hidden_defaults.is_empty();
        let Some(rules) = self.rules().filter(has_effect) else { return sent };
        rules.add_hidden_defaults(sent.to_mut(), self.object());
        if let Some(hook) = rules.table.hook {
            hook.before_provider(&self.checking(), sent.to_mut());
        }
        sent
    }

    /// The top-level inputs that get a new random name in a replacement, unless the program gives one.
    pub fn randomly_named_fields(&self) -> impl Iterator<Item = &Field> {
        let is_random = |field: &&Field| {
            self.rules().is_some_and(|rules| {
                let rule = rules.name_rule(field, field.mapped_name());
                rule.map_or(is_autonamed(field), |rule| rule.is_random())
            })
        };
        self.object().shown_fields().filter(is_random).chain(self.ty.shape.autonamed_field())
    }

    /// Whether the static provider would delete the old object before it creates one with `news`.
    pub fn original_deletes_first(&self, news: &Properties) -> bool {
        let is_given = |field: &Field| {
            news.contains_key(&field.name) && is_listed(news, &field.name) == Some(false)
        };
        self.rules().is_some_and(|rules| rules.own.delete_first)
            || self.object().shown_fields().any(|field| is_autonamed(field) && is_given(field))
    }

    /// The top-level members with a change that only the mapping says is a replacement.
    pub fn forced_replacements(&self, prior: &Value, planned: &Value) -> Vec<Path> {
        let differs = |field: &&Field| {
            let [old, new] = [prior, planned].map(|state| {
                let mut found = Vec::new();
                collect_forcing(field, state.get(&field.terraform_name), &mut found);
                found
            });
            old != new
        };
        let fields = self.object().fields.iter().filter(|_| self.ty.shape.origin.is_some());
        fields.filter(differs).map(|field| vec![(&field.terraform_name).into()]).collect()
    }

    /// Takes out of the original's state what would plan a change that the original never shows.
    pub fn settle_original_state(&self, state: &mut Value) {
        if !self.ty.shape.is_static_legacy() {
            return;
        }
        for field in &self.object().fields {
            let Some(value) = state.get_mut(&field.terraform_name) else { continue };
            // The legacy SDK plans a computed collection that is null as unknown.
            let is_missing = field.member.computed && value.is_null();
            *value = match &field.member.ty {
                // The original keeps the `customTimeouts` of its last call there.
                _ if field.is_hidden() && field.terraform_name == "timeouts" => Value::Null,
                Type::Map(_) if is_missing => Value::Map(Members::new()),
                Type::List(_) if is_missing => Value::List(Vec::new()),
                Type::Set(_) if is_missing => Value::Set(Vec::new()),
                _ => continue,
            };
        }
    }
}

/// Adds the values at and below `field` that the mapping marks `forceNew`, but for zero values.
fn collect_forcing<'a>(field: &Field, value: &'a Value, found: &mut Vec<&'a Value>) {
    fn in_object<'a>(object: &Object, value: &'a Value, found: &mut Vec<&'a Value>) {
        object
            .fields
            .iter()
            .for_each(|it| collect_forcing(it, value.get(&it.terraform_name), found));
    }
    fn within<'a>(shape: &Shape, value: &'a Value, found: &mut Vec<&'a Value>) {
        match shape {
            _ if value.is_null() => {}
            Shape::Object(object) => in_object(object, value, found),
            Shape::One { object, .. } => in_object(object, value.at(0), found),
            _ => value.children().for_each(|child| within(shape.element_at(0), child, found)),
        }
    }
    if field.force_new() != Some(true) {
        within(&field.shape, value, found);
    } else if !value.is_zero() {
        found.push(value);
    }
}
