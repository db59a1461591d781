//! State across provider upgrades and edits by hand.
