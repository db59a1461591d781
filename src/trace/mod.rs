//! Audits, replays and redacts the traces that Pulumi writes under `PULUMI_DEBUG_GRPC`.
//!
//! Each command reads its file twice and holds one entry at a time: first to find the secrets,
//! because one may appear unmarked before it appears marked, and then to do its work.

mod audit;
mod call;
mod reader;
mod redact;
mod replay;
mod report;
mod rewrite;
mod secrets;
mod values;

#[cfg(test)]
mod testing;

pub use self::{
    audit::audit,
    reader::Source,
    redact::Redactor,
    replay::{Answers, METHODS, Options, replay},
    report::{Output, Verdict},
};
