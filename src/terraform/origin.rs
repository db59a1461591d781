//! Where a provider's answers come from.

use std::path::PathBuf;

use super::{handshake::Reattach, recording::Playback};

#[derive(Clone, Debug)]
pub enum Origin {
    /// A binary, started when it is first needed.
    Executable(PathBuf),
    /// A process that someone else started, and that is left running.
    Reattach(Reattach),
    /// What a provider answered in an earlier run. No process is started.
    Recording(Playback),
}
