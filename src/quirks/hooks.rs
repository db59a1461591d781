//! Code for what a static provider does that a table cannot say. A table names its hook.

use super::pulumi_aws::PulumiAws;
use crate::{
    cty::{Block, Value},
    pulumi::Properties,
};

/// The resource whose inputs a hook gets.
pub struct Checking<'a> {
    /// As the mapping spells it.
    pub type_name: &'a str,
    /// The upstream schema.
    pub block: &'a Block,
    /// Whether the type is built on the legacy SDK.
    pub is_legacy: bool,
    /// The provider's settings, decoded and with their defaults. Empty before Configure.
    pub settings: &'a Properties,
}

/// Properties have Pulumi's names, and may hold secrets and unknowns.
pub trait Hook: Sync {
    /// Runs first in Check, and what it writes is stored.
    fn before_check(&self, checking: &Checking, inputs: &mut Properties);

    /// Runs on a copy of the checked inputs, whenever they become the provider's config.
    fn before_provider(&self, checking: &Checking, inputs: &mut Properties);

    /// Runs on an imported object's state, and on the inputs that were taken from it.
    fn after_import(&self, checking: &Checking, inputs: &mut Properties, state: &mut Value);
}

const HOOKS: &[(&str, &dyn Hook)] =
    &[("aws-6-early", &PulumiAws::Early6), ("aws-6", &PulumiAws::Late6), ("aws-7", &PulumiAws::V7)];

pub fn named(name: &str) -> Option<&'static dyn Hook> {
    HOOKS.iter().find(|(known, _)| *known == name).map(|(_, hook)| *hook)
}
