//! The text that replaces a secret: a keyed hash, which is stable on one machine and cannot be used
//! to test a guess on another.

use std::{
    io::{self, Read, Write},
    path::Path,
};

use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::{
    pulumi::{DISTINCTIVE_LENGTH, Relation, TextIndex},
    trace::{
        rewrite::{Rewriter, from_base64},
        secrets::{Findings, is_number},
    },
};

const PREFIX: &str = "redacted";
/// Gives a stand-in 20 characters, so that it is valid base64, which some fields require.
const DIGITS: usize = 12;
const KEY_FILE: &str = "redaction-key";

pub struct StandIns {
    key: [u8; 32],
}

impl StandIns {
    /// Uses the key in `folder`, and makes it the first time.
    pub fn keyed_in(folder: &Path) -> io::Result<Self> {
        let path = folder.join(KEY_FILE);
        if !path.exists() {
            fs_err::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&Self::random()?.key)?;
            // If another process has written a key in the meantime, use that one.
            drop(file.persist_noclobber(&path));
        }
        Self::read(fs_err::File::open(path)?)
    }

    pub fn random() -> io::Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key)?;
        Ok(Self { key })
    }

    fn read(mut source: impl Read) -> io::Result<Self> {
        let mut key = [0; 32];
        source.read_exact(&mut key).map(|()| Self { key })
    }

    /// The stand-in for `secret`. A number gets a number with as many digits, and text that is
    /// already a stand-in is returned unchanged.
    pub fn of(&self, secret: &str) -> String {
        let digest = Sha256::new().chain_update(self.key).chain_update(secret).finalize();
        if is_number(secret) {
            let scramble = |(letter, random): (char, &u8)| match letter {
                '0'..='9' => char::from(b'1' + random % 9),
                other => other,
            };
            return secret.chars().zip(digest.iter().cycle()).map(scramble).collect();
        }
        if is_stand_in(secret) {
            return secret.to_owned();
        }
        format!("{PREFIX}{}", hex::encode(&digest[..DIGITS / 2]))
    }

    /// Replaces the secrets of `found`. Where one secret holds another, so do their stand-ins, and a
    /// replay marks the same copies as the recorded run did.
    pub fn rewriter(&self, found: &Findings) -> Rewriter {
        let mut distinctive = TextIndex::default();
        for (text, _) in found.replaceable() {
            if text.len() >= DISTINCTIVE_LENGTH && !is_number(text) {
                *distinctive.entry(text) = ();
            }
        }
        let mut rewriter =
            Rewriter::of_secrets(found.replaceable(), |text| self.with_inner(text, &distinctive));
        for (text, _) in found.replaceable() {
            if let Some(stand_in) = self.with_parts(text) {
                rewriter.replace_whole_value(text, stand_in);
            }
        }
        rewriter
    }

    /// The stand-in for `secret`, followed by those for the `others` that it holds.
    fn with_inner(&self, secret: &str, others: &TextIndex<()>) -> String {
        if is_number(secret) || is_stand_in(secret) {
            return self.of(secret);
        }
        // Without its first or its last character, the secret does not match itself.
        let (second, last) =
            (secret.ceil_char_boundary(1), secret.floor_char_boundary(secret.len() - 1));
        let shortened = [&secret[second..], &secret[..last]];
        let inner = shortened.into_iter().flat_map(|text| others.find(text, &|_, _| true));
        let inner = inner.filter(|found| found.range.len() == found.text.len());
        self.of(secret) + &inner.map(|found| self.of(found.text)).sorted().dedup().join("")
    }

    /// For a secret with parts, such as a YAML document: a JSON array of its stand-in and theirs.
    fn with_parts(&self, secret: &str) -> Option<String> {
        // The stand-in for a number or for base64 must keep that form.
        if is_number(secret) || is_stand_in(secret) || from_base64(secret).is_some() {
            return None;
        }
        let mut found = Findings::default();
        found.secrets.learn_text(secret);
        let parts = found.replaceable().filter(|(_, relation)| *relation == Relation::Part);
        let mut stand_ins = Vec::from_iter(parts.map(|(part, _)| self.of(part)));
        if stand_ins.is_empty() {
            return None;
        }
        stand_ins.push(self.of(secret));
        // The order of the parts' texts is a clue to them.
        stand_ins.sort();
        serde_json::to_string(&stand_ins).ok()
    }
}

/// Whether `text` is one stand-in, or several in a row.
fn is_stand_in(text: &str) -> bool {
    let is_digits = |digits: &str| digits.len() == DIGITS && hex::decode(digits).is_ok();
    text.strip_prefix(PREFIX).is_some_and(|rest| rest.split(PREFIX).all(is_digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stand_ins_last_as_long_as_their_key() {
        let (home, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let of = |folder: &Path, secret: &str| StandIns::keyed_in(folder).unwrap().of(secret);
        let first = of(home.path(), "hunter2");
        assert_eq!(of(home.path(), "hunter2"), first);
        assert_ne!(of(home.path(), "hunter3"), first);
        assert_ne!(of(other.path(), "hunter2"), first);
        assert_eq!(of(other.path(), &first), first);

        let number = of(home.path(), "-1000.05");
        assert!(is_number(&number) && number.len() == 8 && number != "-1000.05", "{number}");
    }
}
