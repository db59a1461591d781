//! Finds texts that are escaped or in base64. The searched text is decoded, so it does not matter
//! which characters an encoder chose to escape, or what it encoded along with them.

use std::ops::Range;

use base64::{
    Engine, alphabet,
    engine::{GeneralPurpose, general_purpose::NO_PAD},
};
use itertools::Itertools;

use super::index::{Accept, Match, TextIndex};

/// How many encodings may lie on top of each other.
const MAX_LAYERS: usize = 4;
/// How many different escapings may be among them. Each order of them costs a pass.
const MAX_ESCAPINGS: usize = 2;
/// A shorter text turns up by chance when words are decoded as base64.
const MIN_BASE64_BYTES: usize = 4;
const BASE64: GeneralPurpose =
    GeneralPurpose::new(&alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Escaping {
    /// JSON, Go's `%q`, and the string literals of most languages.
    Backslash,
    Url,
    /// As in a URL, with `+` for a space.
    Form,
    Xml,
}

/// An escape sequence: its length in bytes, and the character that it stands for, if any.
type Escape = (usize, Option<char>);

/// A text without its escapes.
struct Unescaped {
    text: String,
    /// The end of each escape, as an offset in `text` and in the original.
    anchors: Vec<(usize, usize)>,
}

impl<V> TextIndex<V> {
    /// Like [`TextIndex::find`], but also finds encoded texts, and in no particular order. `accept`
    /// is given the decoded text; the ranges returned are those of `haystack`.
    pub fn find_encoded(&self, haystack: &str, accept: Accept<V>) -> Vec<Match<'_, V>> {
        if self.is_empty() {
            Vec::new()
        } else {
            self.find_under(haystack, accept, &[], MAX_LAYERS)
        }
    }

    fn find_under(
        &self,
        haystack: &str,
        accept: Accept<V>,
        undone: &[Escaping],
        layers: usize,
    ) -> Vec<Match<'_, V>> {
        let mut matches = self.find(haystack, accept);
        let Some(layers) = layers.checked_sub(1) else { return matches };
        for escaping in [Escaping::Backslash, Escaping::Url, Escaping::Form, Escaping::Xml] {
            if haystack.contains(escaping.sign())
                && (undone.len() < MAX_ESCAPINGS || undone.contains(&escaping))
                && let Some(plain) = Unescaped::of(haystack, |rest| escaping.read(rest))
            {
                let undone = Vec::from_iter(undone.iter().copied().chain([escaping]).unique());
                for found in self.find_under(&plain.text, accept, &undone, layers) {
                    let range = plain.origin(found.range.start)..plain.origin(found.range.end);
                    matches.push(Match { range, ..found });
                }
            }
        }

        // Base64 may be wrapped into lines.
        let line_break = |rest: &str| rest.starts_with(['\r', '\n']).then_some((1, None));
        let joined =
            if haystack.contains('\n') { Unescaped::of(haystack, line_break) } else { None };
        let text = joined.as_ref().map_or(haystack, |joined| &joined.text);
        let origin = |offset| joined.as_ref().map_or(offset, |joined| joined.origin(offset));
        for_each_base64_text(text, |decoded, encoding_of| {
            for found in self.find_under(decoded, accept, undone, layers) {
                if found.range.len() >= MIN_BASE64_BYTES {
                    let Range { start, end } = encoding_of(found.range.clone());
                    matches.push(Match { range: origin(start)..origin(end - 1) + 1, ..found });
                }
            }
        });
        matches
    }
}

/// Calls `each` with every text that a part of `text` decodes to, in the standard alphabet or the
/// one for URLs, and with a function that gives the groups of four characters that encode a range.
fn for_each_base64_text(
    text: &str,
    mut each: impl FnMut(&str, &dyn Fn(Range<usize>) -> Range<usize>),
) {
    let standard = Vec::from_iter(text.bytes().map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    }));
    let mut next_start = 0;
    for run in standard.split(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte)) {
        let (run_start, run_end) = (next_start, next_start + run.len());
        next_start = run_end + 1;
        let padding = standard[run_end..].iter().take(2).take_while(|it| **it == b'=').count();
        // The encoding may start anywhere in the run, as it does after `token/`.
        for skipped in (0..4).filter(|skipped| run.len() > skipped + MIN_BASE64_BYTES + 1) {
            let encoded = &run[skipped..];
            let whole_bytes = &encoded[..encoded.len() - usize::from(encoded.len() % 4 == 1)];
            let bytes = BASE64.decode(whole_bytes).unwrap_or_default();
            let (start, mut offset) = (run_start + skipped, 0);
            for chunk in bytes.utf8_chunks() {
                if chunk.valid().len() >= MIN_BASE64_BYTES {
                    each(chunk.valid(), &|range| {
                        let end = start + (offset + range.end).div_ceil(3) * 4;
                        start + (offset + range.start) / 3 * 4..end.min(run_end + padding)
                    });
                }
                offset += chunk.valid().len() + chunk.invalid().len();
            }
        }
    }
}

impl Unescaped {
    /// `read` gives the escape at the start of a text. `None` if `original` has no escapes.
    fn of(original: &str, read: impl Fn(&str) -> Option<Escape>) -> Option<Self> {
        let (mut text, mut anchors) = (String::with_capacity(original.len()), Vec::new());
        let mut rest = original;
        while let Some(first) = rest.chars().next() {
            let escape = if first.is_alphanumeric() { None } else { read(rest) };
            let (length, letter) = escape.unwrap_or((first.len_utf8(), Some(first)));
            text.extend(letter);
            rest = &rest[length..];
            if escape.is_some() {
                anchors.push((text.len(), original.len() - rest.len()));
            }
        }
        (!anchors.is_empty()).then_some(Self { text, anchors })
    }

    /// The offset in the original that corresponds to `offset`.
    fn origin(&self, offset: usize) -> usize {
        let passed = &self.anchors[..self.anchors.partition_point(|(at, _)| *at <= offset)];
        passed.last().map_or(offset, |(at, original)| original + (offset - at))
    }
}

impl Escaping {
    /// A character without which a text needs no decoding of this kind.
    fn sign(self) -> char {
        match self {
            Self::Backslash => '\\',
            Self::Url => '%',
            Self::Form => '+',
            Self::Xml => '&',
        }
    }

    fn read(self, text: &str) -> Option<Escape> {
        let (length, letter) = match self {
            Self::Backslash => read_backslash(text)?,
            Self::Form if text.starts_with('+') => (1, ' '),
            Self::Url | Self::Form => read_utf8(text, "%")?,
            Self::Xml => read_entity(text)?,
        };
        Some((length, Some(letter)))
    }
}

fn read_backslash(text: &str) -> Option<(usize, char)> {
    let letter = match text.strip_prefix('\\')?.chars().next()? {
        'x' => return read_utf8(text, "\\x"),
        'U' => return Some((10, char::from_u32(read_hex(text, "\\U", 8)?)?)),
        'u' => {
            let units = (0..2).map_while(|index| read_hex(text.get(6 * index..)?, "\\u", 4));
            let letter = char::decode_utf16(units.map(|unit| unit as u16)).next()?.ok()?;
            return Some((6 * letter.len_utf16(), letter));
        }
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        literal @ ('\\' | '"' | '\'' | '/') => literal,
        _ => return None,
    };
    Some((2, letter))
}

/// A character whose bytes are each written as `prefix` and two hexadecimal digits.
fn read_utf8(text: &str, prefix: &str) -> Option<(usize, char)> {
    let width = prefix.len() + 2;
    let bytes = (0..4).map_while(|index| read_hex(text.get(width * index..)?, prefix, 2));
    let bytes = Vec::from_iter(bytes.map(|byte| byte as u8));
    let letter = bytes.utf8_chunks().next()?.valid().chars().next()?;
    Some((width * letter.len_utf8(), letter))
}

fn read_hex(text: &str, prefix: &str, digits: usize) -> Option<u32> {
    u32::from_str_radix(text.strip_prefix(prefix)?.get(..digits)?, 16).ok()
}

fn read_entity(text: &str) -> Option<(usize, char)> {
    const LONGEST: usize = "&#x10ffff;".len();
    let (name, _) = text[..text.floor_char_boundary(LONGEST)].strip_prefix('&')?.split_once(';')?;
    let letter = match name {
        "amp" => '&',
        "apos" => '\'',
        "gt" => '>',
        "lt" => '<',
        "quot" => '"',
        _ => char::from_u32(match name.strip_prefix("#x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok()?,
            None => name.strip_prefix('#')?.parse().ok()?,
        })?,
    };
    Some((name.len() + 2, letter))
}
