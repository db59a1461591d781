//! In the place of a static provider: the calls that the original answers.

mod comparison;
mod description;
mod message;
mod original;
mod plugin;
mod secrets;
mod transport;

#[cfg(test)]
mod tests;

pub use self::description::{Description, describe_original};
