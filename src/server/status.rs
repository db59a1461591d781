//! The one place that makes a gRPC status.

use std::any::Any;

use prost::Message;
use tonic::{Code, Status};

use super::{messages::write, proto::ErrorResourceInitFailed, wire};
use crate::bridge::{Error, scrub};

#[allow(clippy::all)]
mod rpc {
    include!(concat!(env!("OUT_DIR"), "/google.rpc.rs"));
}

/// A status travels in a header, and the engine drops the connection over one that is too long.
const MAX_MESSAGE_LENGTH: usize = 64 << 10;
const PARTIAL_STATE: &str = "type.googleapis.com/pulumirpc.ErrorResourceInitFailed";

/// `subject` names what the request was about, if anything.
pub fn of(error: Error, subject: &str) -> Status {
    let message =
        cut(if subject.is_empty() { error.to_string() } else { format!("{subject}: {error}") });
    let Error::Partial { id, outputs, reasons } = error else { return Status::unknown(message) };
    let reasons = reasons.into_iter().map(cut).collect();
    let partial = ErrorResourceInitFailed { id, properties: write(&outputs), reasons };
    let detail = rpc::status::Detail {
        type_url: PARTIAL_STATE.into(),
        value: partial.encode_to_vec().into(),
    };
    let status =
        rpc::Status { code: Code::Unknown.into(), message: message.clone(), details: vec![detail] };
    Status::with_details(Code::Unknown, message, status.encode_to_vec().into())
}

fn cut(mut message: String) -> String {
    message.truncate(message.floor_char_boundary(MAX_MESSAGE_LENGTH));
    message
}

pub fn crash(panic: &dyn Any) -> Status {
    let formatted = panic.downcast_ref().map(String::as_str);
    let cause = scrub(formatted.or(panic.downcast_ref().copied()).unwrap_or("a panic"));
    Status::internal(format!("Trestle crashed in this request ({cause}). Please report this"))
}

impl From<wire::Error> for Error {
    fn from(error: wire::Error) -> Self {
        Self::Rejected(vec![error.to_string()])
    }
}
