//! Trestle in the place of static providers.

mod checks;
mod forwarding;
mod installing;
mod published;
mod switching;
mod tables;
