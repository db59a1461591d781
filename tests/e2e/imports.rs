//! Imported state is faithful, and imported inputs validate.
