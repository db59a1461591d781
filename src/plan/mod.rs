//! Terraform core's side of planning: what to propose, whether the provider's answers are valid,
//! and which action follows. docs/opentofu.md lists where the rules differ from OpenTofu's.

mod absent_blocks;
mod action;
mod applied;
mod compare;
mod propose;
mod unstable;
mod validity;
mod verdict;
mod write_only;

#[cfg(test)]
mod properties;

pub use absent_blocks::fill_absent_blocks;
pub use action::{Action, action, replace_paths};
pub use applied::check_applied;
pub use propose::propose;
pub use validity::Rigor;
pub use verdict::{Probe, Verdict, check_plan};
pub use write_only::{first_write_only, without_write_only};
