//! The commands.

use std::process::ExitCode;

/// Runs the command in the process's arguments, or serves the engine if it was launched as a plugin.
pub fn run() -> ExitCode {
    ExitCode::FAILURE
}
