//! Escapes for text that Pulumi's protocol would take for one of its markers.
//!
//! The protocol has no escapes of its own. A string that equals a marker for "unknown", or a map with
//! the signature key, would make the engine refuse a whole result. So such text gets a suffix on its
//! way to Pulumi, and loses it on its way back. Text that already looks escaped gets one more.

use super::property::{SIGNATURE_KEY, UNKNOWNS};
use crate::cty::Text;

pub const ESCAPE_SUFFIX: &str = "(literal)";

pub fn escape_string(text: &Text) -> Text {
    escape(text, &UNKNOWNS)
}

pub fn unescape_string(text: &Text) -> Text {
    unescape(text, &UNKNOWNS)
}

pub fn escape_key(key: &Text) -> Text {
    escape(key, &[SIGNATURE_KEY])
}

pub fn unescape_key(key: &Text) -> Text {
    unescape(key, &[SIGNATURE_KEY])
}

fn escape(text: &Text, markers: &[&str]) -> Text {
    if is_reserved(text, markers) { [text, ESCAPE_SUFFIX].concat().into() } else { text.clone() }
}

fn unescape(text: &Text, markers: &[&str]) -> Text {
    match text.strip_suffix(ESCAPE_SUFFIX) {
        Some(rest) if is_reserved(rest, markers) => rest.into(),
        _ => text.clone(),
    }
}

fn is_reserved(text: &str, markers: &[&str]) -> bool {
    markers.contains(&text.trim_end_matches(ESCAPE_SUFFIX))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pulumi::Property;

    #[test]
    fn no_escaped_string_is_a_marker_and_each_comes_back() {
        for marker in UNKNOWNS {
            for suffixes in 0..3 {
                let text = Text::from(marker.to_owned() + &ESCAPE_SUFFIX.repeat(suffixes));
                let escaped = escape_string(&text);
                assert_eq!(Property::from_wire_string(&escaped), Property::String(escaped.clone()));
                assert_eq!(unescape_string(&escaped), text);
            }
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        for text in ["", "a(literal)", ESCAPE_SUFFIX, SIGNATURE_KEY].map(Text::from) {
            assert_eq!([escape_string(&text), unescape_string(&text)], [text.clone(), text]);
        }
    }
}
