//! Operating systems and processors, by Go's names.

use std::env::consts;
use std::fmt;
use std::str::FromStr;

use super::error::{Error, Result, error};

/// A target such as `linux_amd64`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Platform {
    pub(super) os: String,
    pub(super) arch: String,
}

impl Platform {
    pub fn current() -> Self {
        let os = match consts::OS {
            "macos" => "darwin",
            same => same,
        };
        let arch = match consts::ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            "x86" => "386",
            same => same,
        };
        Self { os: os.to_owned(), arch: arch.to_owned() }
    }
}

impl FromStr for Platform {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_name = |part: &str| {
            !part.is_empty() && part.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9'))
        };
        match text.split_once('_') {
            Some((os, arch)) if is_name(os) && is_name(arch) => {
                Ok(Self { os: os.to_owned(), arch: arch.to_owned() })
            }
            _ => Err(error!(
                "{text:?} is not a platform. Write OS_ARCH, such as linux_amd64 or darwin_arm64"
            )),
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.os, self.arch)
    }
}
