//! Provider functions, mappings, autonaming modes and reattaching.
