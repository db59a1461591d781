//! Departures from the usual names of an object's fields, at any depth.

use std::collections::BTreeMap;

use crate::cty::Text;

/// The overrides for one object, and through [`FieldOverride::inner`] for the objects below it.
#[derive(Debug, Default)]
pub(super) struct Overrides {
    /// Pulumi names that no field of this object may have.
    pub reserved: Vec<&'static str>,
    /// By Terraform name.
    pub fields: BTreeMap<Text, FieldOverride>,
}

#[derive(Debug, Default)]
pub(super) struct FieldOverride {
    /// The Pulumi name, in place of the one that the usual rules give.
    pub name: Option<String>,
    /// For the object that the field holds, directly or as the element of its collections.
    pub inner: Overrides,
}

impl Overrides {
    pub const NONE: &Self = &Self { reserved: Vec::new(), fields: BTreeMap::new() };

    /// Keeps `name` free. A field that Terraform calls that gets the Pulumi name `replacement`.
    pub fn reserve(&mut self, name: &'static str, replacement: String) {
        self.reserved.push(name);
        self.fields.entry(name.into()).or_default().name = Some(replacement);
    }

    pub fn is_empty(&self) -> bool {
        self.reserved.is_empty() && self.fields.is_empty()
    }

    pub fn name_of(&self, terraform_name: &str) -> Option<&str> {
        self.fields.get(terraform_name)?.name.as_deref()
    }

    pub fn inside(&self, terraform_name: &str) -> &Self {
        self.fields.get(terraform_name).map_or(Self::NONE, |field| &field.inner)
    }
}
