//! The limit on nesting, which keeps every recursive walk within the stack.

use super::Fault;

/// How deeply a value may nest, on either side of the bridge.
pub const MAX_DEPTH: usize = 256;

/// The depth inside one more level of nesting.
pub fn descend(depth: usize) -> Result<usize, Fault> {
    if depth < MAX_DEPTH { Ok(depth + 1) } else { Err(too_deep()) }
}

pub fn too_deep() -> Fault {
    Fault::new(format!("nests deeper than the limit of {MAX_DEPTH} levels"))
}
