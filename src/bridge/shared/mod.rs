//! What several operations use. Nothing here imports from an operation.

pub mod apply;
pub mod assets;
pub mod autonaming;
pub mod calls;
pub mod cancellation;
pub mod context;
pub mod limits;
pub mod load;
pub mod mapped;
pub mod marks;
pub mod memory;
pub mod outputs;
pub mod planning;
pub mod recent;
pub mod replies;
pub mod reread;
pub mod resource;
pub mod sameness;
pub mod stale_schemas;
pub mod timeouts;
pub mod validation;
pub mod wording;
