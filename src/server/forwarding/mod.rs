//! In the place of a static provider: the calls that the original answers.

mod comparison;
mod description;
mod message;
mod original;
mod own;
mod plugin;
mod router;
mod secrets;
mod shadow;
mod transport;

#[cfg(test)]
mod tests;

pub use self::{
    description::{Description, describe_original},
    router::Router,
};
