//! Brings the objects of a Terraform state into a Pulumi stack and its program.
//! docs/terraform.md describes the result.
//!
//! `survey` works out a plan and writes nothing; `commit` carries it out. With `conversion`,
//! `packages`, `project`, `providers` and `pulumi_cli`, they are the only files that do I/O.

mod address;
mod assembly;
mod commit;
mod config;
mod conversion;
mod expressions;
mod graph;
mod names;
mod packages;
mod pcl;
mod plan;
mod program;
mod project;
mod providers;
mod pulumi_cli;
mod references;
mod release;
mod remarks;
mod request;
mod selection;
mod stack;
mod state_file;
mod survey;
pub mod yaml;
mod yaml_file;

pub use self::{
    address::Address,
    commit::commit,
    packages::Override,
    plan::Event,
    program::{Declaration, Expression},
    project::Project,
    request::Request,
    state_file::StateFile,
    survey::survey,
};
