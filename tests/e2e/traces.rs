//! Auditing, replaying and redacting traces.
