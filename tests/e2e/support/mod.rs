//! What the tests share. Start a test file with `use crate::support::*;`.
//!
//! | To | Use |
//! |---|---|
//! | Run the Pulumi CLI on a program | [`Stack`], whose commands give a [`Run`] |
//! | Call one plugin process, far cheaper than the CLI | [`Plugin`] and [`Resource`] |
//! | Run `trestle` or anything else, off the network | [`Sandbox`] |
//! | Name a Terraform provider | [`Package`] |
//! | Put Trestle in the place of a static provider | [`StandIn`] |
//! | Have a cloud | [`Moto`], [`JsonStore`], [`TestCloud`] |
//! | Have a real server | [`Postgres`], [`Kubernetes`] |
//! | Ask OpenTofu | [`Tofu`] |
//!
//! ```
//! let stack = Stack::with(&[&Package::upstream("random")]);
//! stack.resources(json!({"pet": {"type": "random:index:Pet", "properties": {"length": 2}}}));
//! stack.up().changed(json!({"pet": "create"}));
//! stack.preview_is_empty();
//! assert_eq!(stack.state()["pet"]["outputs"]["length"], 2);
//!
//! let (moto, aws) = (Moto::start(), Package::upstream("aws").include(&["aws_vpc"]));
//! let plugin = moto.plugin(&aws, json!({}));
//! let mut vpc = plugin.create(&aws.token("Vpc"), "vpc", json!({"cidrBlock": "10.0.0.0/16"}));
//! let step = plugin.up(&mut vpc, json!({"cidrBlock": "10.1.0.0/16"})).unwrap();
//! assert_eq!(step.diff, json!({"cidrBlock": "update-replace"}));
//! ```
//!
//! Paths are `String`s, so that they go straight into arguments and programs. A test that fails
//! keeps its sandbox and prints where it is.

pub mod aws;
mod engine;
mod events;
pub mod grpc;
mod json_store;
mod kubernetes;
mod layouts;
mod moto;
mod package;
mod plugin;
mod postgres;
mod pulumi_aws;
mod record;
mod resource;
mod run;
mod sandbox;
mod sdk;
mod stack;
mod stand_in;
mod state;
mod test_cloud;
mod tofu;
mod tools;
mod values;

pub use serde_json::{Value, json};

pub use self::{
    json_store::*, kubernetes::*, moto::*, package::*, plugin::*, postgres::*, pulumi_aws::*,
    record::*, resource::*, run::*, sandbox::*, stack::*, stand_in::*, state::*, test_cloud::*,
    tofu::*, tools::*, values::*,
};
