//! Finds, verifies and caches provider binaries.
