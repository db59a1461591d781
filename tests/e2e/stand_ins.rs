//! Trestle in the place of static providers.

mod installing;
mod switching;
