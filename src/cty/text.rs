//! Text as Terraform holds it.

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Text that is cheap to clone: names, keys and string values.
pub type Text = smol_str::SmolStr;

/// Unicode's normal form C, which Terraform gives every string and key.
pub fn nfc(text: &str) -> Text {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}
