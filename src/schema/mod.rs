//! The Pulumi package schema and the mapping payload.
