//! The one error type of the module.

use std::{fmt, io};

use super::Address;

/// A failure, worded for the user: what was wanted, the cause and the way out.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(super) String);

pub(super) type Result<T> = std::result::Result<T, Error>;

/// Makes an [`Error`] from a format string.
macro_rules! error {
    ($($message:tt)*) => { $crate::registry::Error(format!($($message)*)) };
}
pub(super) use error;

impl Error {
    pub(super) fn while_fetching(self, address: &Address, version: &dyn fmt::Display) -> Self {
        let wanted = format!("{address} {version}");
        error!("cannot get provider {}: {self}", wanted.trim_end())
    }
}

/// Files are opened through `fs_err`, so the message already names the path.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}
