//! Makes a gRPC status of Trestle's own errors.

use std::any::Any;

use prost::Message;
use tonic::{Code, Status};

use super::{
    messages::{sendable, write},
    proto::ErrorResourceInitFailed,
};
use crate::bridge::Error;

#[allow(clippy::all)]
pub mod rpc {
    include!(concat!(env!("OUT_DIR"), "/google.rpc.rs"));
}

pub const PARTIAL_STATE: &str = "type.googleapis.com/pulumirpc.ErrorResourceInitFailed";

/// `subject` names what the request was about, if anything.
pub fn of(error: Error, subject: &str) -> Status {
    let text = if subject.is_empty() { error.to_string() } else { format!("{subject}: {error}") };
    let message = sendable([text]).concat();
    let Error::Partial { id, outputs, reasons } = error else { return Status::unknown(message) };
    let (properties, reasons) = (write(&outputs), sendable(reasons));
    let partial = ErrorResourceInitFailed { id, properties, reasons, inputs: None };
    let detail = rpc::status::Detail {
        type_url: PARTIAL_STATE.into(),
        value: partial.encode_to_vec().into(),
    };
    let status =
        rpc::Status { code: Code::Unknown.into(), message: message.clone(), details: vec![detail] };
    Status::with_details(Code::Unknown, message, status.encode_to_vec().into())
}

pub fn crash(panic: &dyn Any) -> Status {
    let formatted = panic.downcast_ref().map(String::as_str);
    let cause = formatted.or(panic.downcast_ref().copied()).unwrap_or("a panic");
    let text = format!("Trestle crashed in this request ({cause}). Please report this");
    Status::internal(sendable([text]).concat())
}
