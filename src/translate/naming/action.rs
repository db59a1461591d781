//! The inputs of an action.

use std::sync::Arc;

use super::{Naming, Object, casing::camel_case, overrides::Overrides};
use crate::cty::Block;

/// The input that Trestle adds to every action. A change of it runs the action again.
pub const TRIGGERS: &str = "triggers";

impl Naming {
    /// The action's own settings, none of which is called [`TRIGGERS`].
    pub fn action(&self, block: &Block) -> Arc<Object> {
        let mut overrides = Overrides::default();
        overrides.reserve(TRIGGERS, camel_case(&format!("{}_{TRIGGERS}", self.package())));
        Object::new(block, &overrides)
    }
}
