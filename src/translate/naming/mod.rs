//! What Pulumi calls each part of a provider.

mod shape;

pub use shape::{Field, Object, Shape};
