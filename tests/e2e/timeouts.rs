//! `customTimeouts` and `timeouts` blocks.
