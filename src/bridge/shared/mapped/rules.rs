//! What a table says about one resource type, one function or the provider's settings.

use super::{
    completion::Completion,
    spelling::write_document,
    walk::{Level, each_object, is_listed},
};
use crate::{
    bridge::Error,
    pulumi::Properties,
    quirks::{AutonameRule, Table, TypeRules},
    translate::{Field, Object},
};

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub table: &'a Table,
    pub own: &'a TypeRules,
    pub environment: &'a [(String, String)],
}

impl<'a> Rules<'a> {
    pub fn name_rule(self, field: &Field, path: &str) -> Option<&'a AutonameRule> {
        self.table.autoname(self.own, path, is_autonamed(field))
    }

    /// Whether the static provider fills the field in. A default of upstream's does not count.
    pub fn has_default(self, field: &Field, path: &str) -> bool {
        field.default().is_some()
            || self.own.defaults.contains_key(path)
            || self.name_rule(field, path).is_some()
    }

    pub fn is_document(self, field: &Field, level: &Level) -> bool {
        !self.own.json.is_empty() && self.own.json.contains(&level.path(field))
    }

    /// Completes settings or a function's arguments, which have neither names nor a past.
    pub fn complete(self, inputs: &mut Properties, object: &Object) -> Result<(), Error> {
        inputs.retain(|_, input| !input.is_null());
        let completion = Completion { rules: self, is_legacy: false, naming: None };
        completion.apply(inputs, object, &Properties::new()).result(inputs)
    }

    /// For inputs that no Check has seen.
    pub fn write_documents(self, inputs: &mut Properties, object: &Object) {
        each_object(inputs, object, &Properties::new(), &mut |entries, level| {
            for field in level.object.shown_fields().filter(|field| self.is_document(field, level))
            {
                entries.get_mut(&field.name).into_iter().for_each(write_document);
            }
        });
    }

    pub fn add_hidden_defaults(self, inputs: &mut Properties, object: &Object) {
        if self.own.hidden_defaults.is_empty() {
            return;
        }
        each_object(inputs, object, &Properties::new(), &mut |entries, level| {
            for field in level.object.shown_fields() {
                let Some(default) = self.own.hidden_defaults.get(&level.path(field)) else {
                    continue;
                };
                let entry = entries.entry(field.name.clone()).or_default();
                if entry.is_null() {
                    *entry = (&default.0).into();
                }
            }
        });
    }

    /// Removes what is listed as filled in, though only upstream's schema has a default for it.
    pub fn drop_schema_defaults(self, inputs: &mut Properties, object: &Object) {
        each_object(inputs, object, &Properties::new(), &mut |entries, level| {
            for field in level.object.shown_fields() {
                if is_listed(entries, &field.name) == Some(true)
                    && !self.has_default(field, &level.path(field))
                {
                    entries.remove(&field.name);
                }
            }
        });
    }
}

/// What the mapping says, whether or not a table has a rule.
pub fn is_autonamed(field: &Field) -> bool {
    field.default().is_some_and(|default| default.autonamed)
}
