//! Reads, audits, replays and redacts traces of the engine's calls.
