//! Terraform's types, values, schemas and paths, and their two encodings.

mod catalog;
pub mod json;
pub mod msgpack;
mod number;
mod order;
pub mod pairing;
mod path;
mod schema;
mod types;
mod value;
mod versioned;

#[cfg(test)]
pub mod testing;

pub use catalog::{Catalog, Kind};
pub use number::Number;
pub use path::{Fault, Path, Step};
pub use schema::{Block, Function, Member, Nested, Nesting, Parameter, Schema};
pub use types::Type;
pub use value::{Members, Value};
pub use versioned::Versioned;

/// Text that is cheap to clone: names, keys and string values. Short text needs no allocation.
pub type Text = smol_str::SmolStr;

/// How deeply a value may nest, on either side of the bridge.
pub const MAX_DEPTH: usize = 256;

/// The depth inside one more level of nesting.
pub fn descend(depth: usize) -> Result<usize, Fault> {
    if depth < MAX_DEPTH {
        Ok(depth + 1)
    } else {
        Err(Fault::new(format!("nests deeper than the limit of {MAX_DEPTH} levels")))
    }
}
