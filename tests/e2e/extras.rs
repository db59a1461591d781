//! Moves, identities, listing and ephemeral resources.
