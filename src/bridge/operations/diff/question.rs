//! The engine sends Diff for several purposes, and no field of the request says which.

use crate::{
    bridge::shared::{
        memory::{Digest, Note},
        planning::Edit,
    },
    cty::Text,
    state::Stored,
};

#[derive(Debug, PartialEq, Eq)]
pub enum Question {
    /// What do the program's checked inputs change?
    Edit { is_autonamed: bool },
    /// What did the refresh just before change? With the properties that Read found changed.
    Drift(Vec<Text>),
    /// Must this resource be replaced along with one that it depends on? The engine asks before it
    /// deletes that one, with no Check: it sends the stored inputs, some of them made unknown.
    Dependent,
    /// The resource's create failed, so it is replaced whatever its inputs are.
    Tainted { is_autonamed: bool },
}

impl Question {
    /// `note` is what the last Check or Read of this resource left.
    pub fn of(note: Option<Note>, stored: &Stored, edit: &Edit) -> Self {
        let news = Digest::of(&edit.news);
        let checked = match note {
            // After a refresh the engine diffs backwards, from the new inputs to the old ones.
            Some(Note::Refreshed { inputs_before, inputs_after, drifted })
                if inputs_before == news && inputs_after == Digest::of(&edit.old_inputs) =>
            {
                return Self::Drift(drifted);
            }
            Some(Note::Checked { inputs, is_autonamed }) if inputs == news => Some(is_autonamed),
            _ => None,
        };
        match checked {
            _ if stored.tainted => Self::Tainted { is_autonamed: checked == Some(true) },
            Some(is_autonamed) => Self::Edit { is_autonamed },
            None => Self::Dependent,
        }
    }
}
