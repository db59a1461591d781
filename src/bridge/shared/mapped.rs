//! Standing in for a static provider: its mapping gives the names, and its table the rest.

use std::sync::Arc;

use super::resource::Resource;
use crate::{
    bridge::{Bridge, Error},
    cty::{Members, Type, Value},
    mapping::{self, Entry, EntryKind, Mapping},
    quirks::{Table, TypeRules},
    translate::{Naming, Patch, Patches},
};

/// What is known of the static provider.
pub struct Original {
    mapping: Arc<Mapping>,
    table: Arc<Table>,
}

impl Bridge {
    /// Makes the bridge serve a static provider's package. Its own package must be the upstream
    /// provider, under the static one's name.
    pub fn with_mapping(self, mapping: Arc<Mapping>, table: Arc<Table>) -> Self {
        Self { original: Some(Original { mapping, table }), ..self }
    }

    /// Present exactly if the bridge stands in for a static provider.
    pub fn table(&self) -> Option<&Table> {
        Some(&self.original.as_ref()?.table)
    }

    pub(in crate::bridge) fn mapped_naming(&self) -> Option<Naming> {
        let Original { mapping, table } = self.original.as_ref()?;
        Some(Naming::mapped(&self.package.name, mapping.clone(), table.clone()))
    }
}

impl Resource<'_> {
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

impl Patches for Table {
    fn of_type(&self, entry: &Entry) -> Patch<'_> {
        patch(match entry.kind {
            EntryKind::Resource => self.resource(&entry.name),
            EntryKind::DataSource | EntryKind::Function => self.function(&entry.name),
        })
    }

    fn of_settings(&self) -> Patch<'_> {
        patch(&self.settings)
    }
}

fn patch(rules: &TypeRules) -> Patch<'_> {
    Patch {
        upstream: rules.upstream.as_deref(),
        renamed: rules.rename.iter().map(|(old, new)| (&**old, &**new)).collect(),
        omitted: &rules.omit,
    }
}

impl From<mapping::Error> for Error {
    fn from(error: mapping::Error) -> Self {
        Self::Failed(error.to_string())
    }
}
