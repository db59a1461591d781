//! The kinds of fault that an audit reports. docs/traces.md describes them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    BareSecret,
    DiffAfterApply,
    ExcessDiff,
    Failed,
    LostInput,
    NullElement,
    Unfinished,
}

/// The `kind` in a JSON report.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BareSecret => "bare-secret",
            Self::DiffAfterApply => "diff-after-apply",
            Self::ExcessDiff => "excess-diff",
            Self::Failed => "failed",
            Self::LostInput => "lost-input",
            Self::NullElement => "null-element",
            Self::Unfinished => "unfinished",
        })
    }
}
