//! Terraform's types, values, schemas and paths, and their two encodings.

mod catalog;
mod depth;
mod dynamic;
pub mod json;
mod json_text;
pub mod msgpack;
mod number;
mod order;
pub mod pairing;
mod path;
mod schema;
mod text;
mod types;
mod value;
mod versioned;

#[cfg(test)]
pub mod testing;

pub use catalog::{Catalog, Kind};
pub use depth::{MAX_DEPTH, descend};
pub use number::Number;
pub use path::{Fault, Path, Step};
pub use schema::{Block, Function, Member, Nested, Nesting, Parameter, Schema};
pub use text::{Text, from_go_string};
pub use types::Type;
pub use value::{Members, Value};
pub use versioned::Versioned;
