//! What the user asks for.

use std::path::PathBuf;

use super::{address::Address, packages::Override, state_file::StateFile};

/// Its paths are absolute. The flags of `trestle adopt` describe the members.
pub struct Request {
    pub state: StateFile,
    /// The folder of the state file, where Terraform is likely to have run.
    pub terraform_folder: Option<PathBuf>,
    pub lock_file: Option<PathBuf>,
    pub overrides: Vec<Override>,
    pub targets: Vec<Address>,
    pub prefix: Option<String>,
    pub unconfigured: Vec<String>,
    pub keeps_defaults: bool,
    pub out: Option<PathBuf>,
    pub stack: Option<String>,
}
