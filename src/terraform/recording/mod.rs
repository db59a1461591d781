//! A provider's side of a run, written down so that it can stand in for the provider later.
//!
//! A recording is a file of JSON lines, to which every plugin process of a run appends.
//! docs/traces.md describes it.

mod line;
mod player;
mod readable;
mod recorder;
mod sensitive;

pub use self::{
    line::Line,
    player::{Playback, Player, Recording},
    readable::UNKNOWN as UNKNOWN_IN_RECORDING,
    recorder::Recorder,
    sensitive::SensitiveValues,
};
