//! Runs any unmodified Terraform provider under the Pulumi engine.

mod adopt;
mod assets;
mod bridge;
mod cli;
mod cty;
mod diff;
mod docs;
mod ignore;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
mod loader;
mod mapping;
mod package;
mod plan;
mod platform;
mod provider;
mod pulumi;
mod quirks;
mod registry;
mod schema;
mod secrecy;
mod server;
mod settings;
mod state;
mod terraform;
mod trace;
mod translate;

pub use cli::run;
