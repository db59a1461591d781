//! Fetching providers from registries and mirrors.
