//! One file for each thing that the engine can ask.

pub mod action;
pub mod additions;
pub mod adopt;
mod check;
mod check_mapped;
pub mod config;
mod create;
mod delete;
mod describe;
pub mod diff;
pub mod ephemeral;
mod function;
mod import;
mod import_inputs;
mod invoke;
pub mod list;
pub mod read;
mod update;
