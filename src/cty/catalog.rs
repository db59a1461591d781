//! Everything that a provider declares.

use super::{Fault, Function, Schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Resource,
    DataSource,
    Ephemeral,
    /// The query with which a resource type is listed.
    List,
    /// What identifies a resource type's objects. `required` and `optional` are meant for import.
    Identity,
    Action,
}

/// A provider's schemas. Each call decodes its schema again, so keep the result.
pub trait Catalog: Send + Sync {
    /// The schema of the provider's own config.
    fn provider(&self) -> Result<Schema, Fault>;

    /// Sorted.
    fn names(&self, kind: Kind) -> Vec<&str>;

    fn schema(&self, kind: Kind, name: &str) -> Result<Option<Schema>, Fault>;

    /// Sorted.
    fn function_names(&self) -> Vec<&str>;

    fn function(&self, name: &str) -> Result<Option<Function>, Fault>;
}
