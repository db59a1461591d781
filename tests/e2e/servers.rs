//! Upstream providers against real servers.
