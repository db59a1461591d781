//! Standing in for a static provider: its mapping gives the names, and its table the rest.

mod completion;
mod resource;
mod rules;
mod settings;
mod spelling;
mod walk;

use std::sync::Arc;

pub use self::{
    completion::{Completion, sample},
    rules::Rules,
    walk::each_object,
};
use crate::{
    bridge::{Bridge, Error},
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

    /// The rules for the entry of the table that `own` picks.
    pub fn rules(&self, own: impl FnOnce(&Table) -> &TypeRules) -> Option<Rules<'_>> {
        let table = self.table()?;
        Some(Rules { table, own: own(table), environment: &self.settings.environment })
    }

    pub(in crate::bridge) fn mapped_naming(&self) -> Option<Naming> {
        let Original { mapping, table } = self.original.as_ref()?;
        Some(Naming::mapped(&self.package.name, mapping.clone(), table.clone()))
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
