//! Departures from the usual names and shapes of an object's fields, at any depth.

use std::collections::BTreeMap;

use super::{Scalar, shape::Facts};
use crate::cty::Text;

/// The overrides for one object, and through [`FieldOverride::inner`] for the objects below it.
#[derive(Debug, Default)]
pub(super) struct Overrides {
    /// Pulumi names that no field of this object may have.
    pub reserved: Vec<&'static str>,
    /// By Terraform name.
    pub fields: BTreeMap<Text, FieldOverride>,
    /// The Pulumi names of fields that a static provider has and upstream lacks.
    pub foreign: Vec<Text>,
}

#[derive(Debug, Default)]
pub(super) struct FieldOverride {
    /// The Pulumi name, in place of the one that the usual rules give.
    pub name: Option<String>,
    /// Whether Pulumi sees a list or a set as its one item.
    pub is_flat: Option<bool>,
    /// What Pulumi sees in place of the scalar that the field holds, directly or in collections.
    pub scalar: Option<Scalar>,
    pub is_secret: bool,
    /// No program can set it.
    pub is_output: bool,
    /// No program can set it or see it.
    pub is_hidden: bool,
    pub facts: Option<Box<Facts>>,
    /// For the object that the field holds, directly or as the element of its collections.
    pub inner: Overrides,
}

impl Overrides {
    pub const NONE: &Self = &FieldOverride::NONE.inner;

    /// Keeps `name` free. A field that Terraform calls that gets the Pulumi name `replacement`.
    pub fn reserve(&mut self, name: &'static str, replacement: String) {
        self.reserved.push(name);
        self.fields.entry(name.into()).or_default().name = Some(replacement);
    }

    pub fn is_empty(&self) -> bool {
        self.reserved.is_empty() && self.fields.is_empty() && self.foreign.is_empty()
    }

    pub fn of(&self, terraform_name: &str) -> &FieldOverride {
        self.fields.get(terraform_name).unwrap_or(FieldOverride::NONE)
    }

    /// The override for the field at a dotted path of Terraform names.
    pub fn at(&mut self, path: &str) -> &mut FieldOverride {
        match path.split_once('.') {
            Some((first, rest)) => self.at(first).inner.at(rest),
            None => self.fields.entry(path.into()).or_default(),
        }
    }
}

impl FieldOverride {
    pub const NONE: &Self = &Self {
        name: None,
        is_flat: None,
        scalar: None,
        is_secret: false,
        is_output: false,
        is_hidden: false,
        facts: None,
        inner: Overrides { reserved: Vec::new(), fields: BTreeMap::new(), foreign: Vec::new() },
    };
}
