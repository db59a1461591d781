//! A JSON object that is serialized entry by entry, so that no tree of it is held in memory.

use serde::Serialize;

pub struct Document {
    /// The JSON so far, without the closing brace.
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

    /// `{key: self}`. It reuses the buffer, so wrap the largest part this way and append the others.
    pub fn under(self, key: &str) -> Self {
        let mut outer = Self::new();
        outer.key(key);
        let mut text = self.into_bytes();
        text.splice(..0, outer.text);
        Self { text }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.text.push(b'}');
        self.text
    }

    fn key(&mut self, key: &str) {
        if self.text.len() > 1 {
            self.text.push(b',');
        }
        self.write(&key);
        self.text.push(b':');
    }

    fn write(&mut self, value: &impl Serialize) {
        serde_json::to_writer(&mut self.text, value).expect("every key is a string");
    }
}
