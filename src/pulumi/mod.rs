//! Pulumi's values, secrets, URNs and property paths.

mod asset;
mod escape;
mod path;
mod property;
mod secrets;
mod urn;

#[cfg(test)]
pub mod testing;

#[cfg(test)]
pub use asset::testing as test_assets;
pub use asset::{Asset, Contents, equal_by_handles};
pub use escape::{ESCAPE_SUFFIX, escape_key, escape_string, unescape_key, unescape_string};
pub use path::{PropertyPath, Segment};
pub use property::{Properties, Property, SIGNATURE_KEY, is_internal};
pub use secrets::{
    DISTINCTIVE_LENGTH, MASK, Match, Relation, Secrets, TextIndex, is_commonplace,
    names_credential, passwords_in, replace_matches, unmarked_inputs,
};
pub use urn::Urn;
