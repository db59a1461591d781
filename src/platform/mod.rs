//! All that differs between Linux, macOS and Windows. No other module names a system's own API,
//! which a test enforces.
//!
//! `unix` and `windows` define the same items. The other files build on them.

mod files;
mod names;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod tether;

pub use self::{files::*, names::*, system::*, tether::*};
