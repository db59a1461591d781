//! Tests against the real Pulumi CLI, upstream providers and OpenTofu. `scripts/test` runs them.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod go_bridge;
mod support;

mod actions;
mod adopt;
mod assets;
mod aws_stack;
mod bad_input;
mod cache;
mod compact;
mod explain;
mod extras;
mod failures;
mod framework_sets;
mod ignore_changes;
mod imports;
mod lifecycle;
mod limits;
mod manual;
mod oracle;
mod packages;
mod protocols;
mod provider_results;
mod pulumi_aws;
mod registry;
mod releases;
mod replacements;
mod schemas;
mod sdks;
mod secrets;
mod servers;
mod set_diffs;
mod shipping;
mod stand_ins;
mod surface;
mod switching;
mod tags;
mod timeouts;
mod traces;
mod undecodable;
mod unusual_providers;
mod upgrades;
mod wrapped;
