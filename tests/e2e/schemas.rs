//! Package schemas, held against the Go bridge's.
