//! What the fuzz targets and the micro-benchmarks reach. Not a stable API.

pub mod bench;
pub mod fuzz;
pub mod redaction;
