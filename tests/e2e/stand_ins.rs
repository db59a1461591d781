//! Trestle in the place of static providers.

mod forwarding;
mod installing;
mod switching;
