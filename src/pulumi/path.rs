//! Property paths, as the engine writes and reads them: `a.b[0]["k.x"]`.

use std::{fmt, str::FromStr};

use crate::cty::Text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Key(Text),
    Index(usize),
    /// `*`: every key or index.
    Any,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PropertyPath(pub Vec<Segment>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a property path; write it like `rules[0].port`, `rules[*].port` or `tags[\"a.b\"]`"
)]
pub struct InvalidPath(String);

impl PropertyPath {
    pub fn key(&self, key: &Text) -> Self {
        self.with(Segment::Key(key.clone()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.with(Segment::Index(index))
    }

    fn with(&self, segment: Segment) -> Self {
        Self([self.0.as_slice(), &[segment]].concat())
    }

    /// The top-level property.
    pub fn root(&self) -> Option<&Text> {
        match self.0.first() {
            Some(Segment::Key(key)) => Some(key),
            _ => None,
        }
    }

    /// Whether the engine's syntax can name this key. A final backslash would escape the closing
    /// quote, so a key that ends in one can only be written unquoted.
    pub fn can_name(key: &str) -> bool {
        !key.ends_with('\\') || !key.contains(['.', '['])
    }
}

impl fmt::Display for PropertyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |key: &str| {
            !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        for (position, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if is_plain(key) || key.ends_with('\\') => {
                    write!(f, "{}{key}", if position == 0 { "" } else { "." })?;
                }
                Segment::Key(key) => write!(f, "[\"{}\"]", key.replace('"', "\\\""))?,
                Segment::Index(index) => write!(f, "[{index}]")?,
                Segment::Any => f.write_str("[*]")?,
            }
        }
        Ok(())
    }
}

impl FromStr for PropertyPath {
    type Err = InvalidPath;

    fn from_str(text: &str) -> Result<Self, InvalidPath> {
        let mut segments = Vec::new();
        let mut rest = text;
        while segments.is_empty() || !rest.is_empty() {
            let (segment, after) =
                split_segment(rest, segments.is_empty()).ok_or_else(|| InvalidPath(text.into()))?;
            segments.push(segment);
            rest = after;
        }
        Ok(Self(segments))
    }
}

fn split_segment(text: &str, is_first: bool) -> Option<(Segment, &str)> {
    let text = if is_first { text } else { text.strip_prefix('.').unwrap_or(text) };
    let key = |key: &str| if key == "*" { Segment::Any } else { Segment::Key(key.into()) };
    if let Some(quoted) = text.strip_prefix("[\"") {
        let (end, _) = quoted.match_indices('"').find(|(at, _)| !quoted[..*at].ends_with('\\'))?;
        return Some((
            key(&quoted[..end].replace("\\\"", "\"")),
            quoted[end + 1..].strip_prefix(']')?,
        ));
    }
    if let Some(bracketed) = text.strip_prefix('[') {
        let (index, rest) = bracketed.split_once(']')?;
        return Some((
            if index == "*" { Segment::Any } else { Segment::Index(index.parse().ok()?) },
            rest,
        ));
    }
    let (bare, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    (!bare.is_empty()).then(|| (key(bare), rest))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::cty::testing::seeded;

    #[test]
    fn reads_every_spelling_that_the_engine_does() {
        for (written, plain) in [
            ("a.b[0]", "a.b[0]"),
            (r#"["a"].["b"]"#, "a.b"),
            ("a.*.b", "a[*].b"),
            ("a.k-x", r#"a["k-x"]"#),
        ] {
            assert_eq!(written.parse::<PropertyPath>().unwrap().to_string(), plain);
        }
        for broken in ["", ".a", "a.", "a[", "a[x]", "a[-1]", r#"a["b"#, r#"a["b"c]"#] {
            assert_eq!(broken.parse::<PropertyPath>(), Err(InvalidPath(broken.into())));
        }
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn any_key_that_can_be_named_is_read_back(key in r#"[a0."\[\]\\ é]{0,5}"#) {
            prop_assume!(PropertyPath::can_name(&key));
            let path = PropertyPath::default().key(&"tags".into()).key(&key.into()).index(3);
            prop_assert_eq!(path.to_string().parse(), Ok(path));
        }
    }
}
