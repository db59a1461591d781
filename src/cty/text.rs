//! Text as Terraform holds it.

use std::{borrow::Cow, iter};

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Text that is cheap to clone: names, keys and string values.
pub type Text = smol_str::SmolStr;

/// Unicode's normal form C, which Terraform gives every string and key.
pub fn nfc(text: &str) -> Text {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect() }
}

/// A Go string may hold any bytes. Terraform's state has one U+FFFD for each byte that is not
/// UTF-8, where [`String::from_utf8_lossy`] would put one for a run of up to three.
pub fn from_go_string(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let parts = bytes.utf8_chunks().flat_map(|chunk| {
            iter::once(chunk.valid()).chain(iter::repeat_n("\u{fffd}", chunk.invalid().len()))
        });
        parts.collect()
    })
}
