//! What Pulumi calls each part of a provider. Wherever the Go bridge has a name, this is that name.
//!
//! [`Naming`] makes every token and every shape, so no other module knows how names are formed.

mod action;
mod autoname;
mod casing;
mod function;
mod inflector;
mod inside;
mod mapped;
mod overrides;
mod reserved;
mod services;
mod shape;
mod tokens;

pub use action::TRIGGERS;
pub use autoname::*;
pub use casing::{capitalized, pascal_case, python_name, snake_case};
pub use function::FunctionShape;
pub use inflector::singular;
pub use mapped::{Patch, Patches};
pub use reserved::{IdRule, NAME_ATTRIBUTE, Origin, ResourceShape};
pub use shape::{Field, Object, Scalar, Shape};
pub use tokens::{Naming, Target, TypeScope, split_token};
