//! A JSON object that exists only as text.

use serde::Serialize;

pub struct Document {
    /// Lacks the closing brace.
    text: Vec<u8>,
}

impl Document {
    pub fn new() -> Self {
        Self { text: b"{".into() }
    }

    pub fn insert(&mut self, key: &str, value: &impl Serialize) {
        self.key(key);
        self.write(value);
    }

    pub fn append(&mut self, key: &str, inner: Self) {
        self.key(key);
        self.text.append(&mut inner.into_bytes());
    }

    /// Takes over the entries of another object. Neither may be empty.
    pub fn merge(&mut self, other: Self) {
        self.text.push(b',');
        self.text.extend_from_slice(&other.text[1..]);
    }

    /// An object that holds this one, in the same buffer.
    pub fn under(self, key: &str) -> Self {
        let mut text = self.into_bytes();
        text.splice(..1, Self::inside(key).text);
        Self { text }
    }

    /// An object that starts out under `key` in another, which [`Document::into_outer`] gives. That
    /// spares moving it.
    pub fn inside(key: &str) -> Self {
        let mut outer = Self::new();
        outer.key(key);
        outer.text.push(b'{');
        outer
    }

    pub fn into_outer(self) -> Self {
        Self { text: self.into_bytes() }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.text.push(b'}');
        self.text
    }

    fn key(&mut self, key: &str) {
        if !self.text.ends_with(b"{") {
            self.text.push(b',');
        }
        self.write(&key);
        self.text.push(b':');
    }

    /// Most of a large schema is long names, which serde_json would escape a byte at a time. A
    /// number must be a Rust number: only serde_json can write a `serde_json::Number`.
    fn write(&mut self, value: &impl Serialize) {
        sonic_rs::to_writer(&mut self.text, value).expect("every key is a string");
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::Document;

    /// Text is escaped in chunks, so each character is tried at every place in one.
    #[test]
    fn text_is_written_as_serde_json_writes_it() {
        for special in ('\0'..='\x7f').chain(['é', '\u{2028}', '😀']) {
            for (before, after) in (0..70).flat_map(|before| [(before, 0), (before, 40)]) {
                let text = format!("{}{special}{}", "a".repeat(before), "z".repeat(after));
                let mut document = Document::new();
                document.insert(&text, &text);
                let expected = serde_json::to_string(&BTreeMap::from([(&text, &text)])).unwrap();
                assert_eq!(String::from_utf8(document.into_bytes()).unwrap(), expected);
            }
        }
    }
}
