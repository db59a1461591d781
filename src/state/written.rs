//! A stored record of any format.

use serde::{Deserialize, Serialize};

use super::{format_1::Format1, format_2::Format2, record::Opened};
use crate::{
    cty::json,
    pulumi::{Properties, Property},
};

const LATEST_FORMAT: u64 = 2;

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Written {
    Format1(Format1),
    Format2(Format2),
}

/// The one member that every format has.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[error(
    "its state has format {format}, and this Trestle reads formats up to {LATEST_FORMAT}. Nothing \
     was changed. Upgrade Trestle"
)]
pub struct NewerFormat {
    format: u64,
}

pub(super) enum Unreadable {
    Newer(NewerFormat),
    Damaged,
}

impl Written {
    pub fn read(stored: &Property) -> Result<Self, Unreadable> {
        let text = stored.as_str().ok_or(Unreadable::Damaged)?.as_bytes();
        let written = match json::parse(text) {
            Ok(NewerFormat { format: 1 }) => json::parse(text).map(Self::Format1),
            Ok(NewerFormat { format: 2 }) => json::parse(text).map(Self::Format2),
            Ok(newer) if newer.format > LATEST_FORMAT => return Err(Unreadable::Newer(newer)),
            _ => return Err(Unreadable::Damaged),
        };
        written.map_err(|_| Unreadable::Damaged)
    }

    pub fn open(&self, outputs: &Properties) -> Result<Opened, Unreadable> {
        let opened = match self {
            Self::Format1(written) => written.open(outputs),
            Self::Format2(written) => written.open(outputs),
        };
        opened.filter(|it| it.record.state.json.starts_with('{')).ok_or(Unreadable::Damaged)
    }

    /// The record for the outputs `after`, which are those `before` with their text passed through
    /// `rewrite`. Nothing, if it is damaged.
    pub fn rewritten(
        self,
        [before, after]: [&Properties; 2],
        rewrite: &dyn Fn(&str) -> String,
    ) -> Option<Self> {
        let Opened { record, is_partial, edited } = self.open(before).ok()?;
        Some(match self {
            Self::Format2(written) if is_partial => {
                Self::Format2(written.rewritten(after, &edited, rewrite)?)
            }
            _ => Self::Format1(Format1::new(record, after).ok()?.rewritten(&edited, rewrite)?),
        })
    }
}
