//! The same edits under OpenTofu and under Trestle.
