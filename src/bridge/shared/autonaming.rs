//! What the engine says about names.

/// How to name a resource that the program does not name.
pub enum Autonaming {
    /// After its name in the program, with a suffix drawn from this seed.
    Random(Vec<u8>),
    Propose(String),
    Enforce(String),
    Disable,
}
