//! Implements `Provider` over a child process that speaks plugin protocol 5 or 6.
//!
//! `client` turns values into messages, `session` decides when a process and its schemas are
//! needed, and below that every call is a [`method::Method`] with bytes in and bytes out.

mod cache;
mod catalog;
mod client;
mod connection;
mod environment;
mod grpc;
mod handshake;
mod method;
mod origin;
mod output;
mod process;
mod recording;
mod salvage;
mod schema;
mod session;
mod tls;
mod unknown_types;
mod wire;

pub use self::{
    client::Client,
    grpc::{Channel, Scheme, Transport, Verbatim},
    handshake::Reattach,
    origin::Origin,
    process::Process,
    recording::{Line, Playback, Recorder, Recording, SensitiveValues, UNKNOWN_IN_RECORDING},
};
