//! Parses JSON text, with Trestle's limit on nesting in place of serde_json's.

use serde::Deserialize;

use super::{Fault, MAX_DEPTH, depth::too_deep};

/// The type beside a dynamic value takes two levels of JSON for each level of the value.
const MAX_JSON_DEPTH: usize = 2 * MAX_DEPTH + 8;

/// Reads JSON that may nest as deeply as a value may, which is past serde_json's own limit.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<T, Fault> {
    if nesting(text) > MAX_JSON_DEPTH {
        return Err(too_deep());
    }
    let mut reader = serde_json::Deserializer::from_slice(text);
    reader.disable_recursion_limit();
    // serde's own message may quote the text, which may be secret.
    T::deserialize(&mut reader).and_then(|parsed| reader.end().map(|()| parsed)).map_err(|error| {
        Fault::new(format!(
            "is not the expected JSON (line {}, column {})",
            error.line(),
            error.column()
        ))
    })
}

/// The greatest depth of the brackets in `text` that are outside strings.
fn nesting(text: &[u8]) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0usize, 0, false);
    let mut bytes = text.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => drop(bytes.next()),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

#[cfg(test)]
mod tests {
    use serde_json::Value as Json;

    use super::*;

    #[test]
    fn endless_nesting_is_refused_but_brackets_in_text_are_not() {
        let fault = parse::<Json>("[".repeat(100_000).as_bytes()).unwrap_err();
        assert_eq!(fault.problem, "nests deeper than the limit of 256 levels");
        let text = format!(r#""\"{}""#, "[".repeat(100_000));
        assert!(parse::<Json>(text.as_bytes()).is_ok());
    }
}
