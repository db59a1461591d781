//! Paths into values, and problems that carry one.

use std::fmt;

use super::Text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// An object's member or a map's key.
    Key(Text),
    Index(usize),
}

impl From<&Text> for Step {
    fn from(key: &Text) -> Self {
        Self::Key(key.clone())
    }
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// A position in a value, in Terraform's spelling.
pub type Path = Vec<Step>;

/// Something wrong at a position in a value. The problem never quotes the value.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    pub path: Path,
    /// The rest of a sentence that starts with the property's name: "is not a list".
    pub problem: String,
}

impl Fault {
    pub fn new(problem: impl Into<String>) -> Self {
        Self { path: Path::new(), problem: problem.into() }
    }

    /// Puts `step` in front of the path.
    pub fn under(mut self, step: impl Into<Step>) -> Self {
        self.path.insert(0, step.into());
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_STEPS: usize = 12;
        f.write_str("the value")?;
        for (position, step) in self.path.iter().take(SHOWN_STEPS).enumerate() {
            match (position, step) {
                (0, Step::Key(key)) => write!(f, " of {key}")?,
                (_, Step::Key(key)) => write!(f, ".{key}")?,
                (_, Step::Index(index)) => write!(f, "[{index}]")?,
            }
        }
        write!(f, " {}", self.problem)
    }
}
