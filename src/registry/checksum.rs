//! Terraform's two package checksums: `zh:` of an archive, and `h1:` of the files in it.

use std::io::{self, BufRead, BufReader};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::archive::{entry_names, files_under};
use super::error::Result;

pub(super) const OF_ARCHIVE: &str = "zh:";
pub(super) const OF_CONTENTS: &str = "h1:";

pub(super) fn of_archive(path: &Path) -> Result<String> {
    Ok(format!("{OF_ARCHIVE}{}", sha256(path)?))
}

pub(super) fn of_folder(folder: &Path) -> Result<String> {
    of_entries(&files_under(folder)?, folder)
}

/// The `h1:` that Terraform computes from `archive` itself, if it is not that of `unpacked`. It
/// differs because it counts folder entries as empty files, and takes names such as `./a` as written.
pub(super) fn of_archive_entries(archive: &Path, unpacked: &Path) -> Result<Option<String>> {
    let names = entry_names(archive)?;
    if names == files_under(unpacked)? {
        return Ok(None);
    }
    of_entries(&names, unpacked).map(Some)
}

fn of_entries(names: &[String], folder: &Path) -> Result<String> {
    let mut listing = Sha256::new();
    for name in names {
        let is_folder = name.ends_with('/');
        let digest =
            if is_folder { hex::encode(Sha256::digest([])) } else { sha256(&folder.join(name))? };
        listing.update(format!("{digest}  {name}\n"));
    }
    let digest = BASE64_STANDARD.encode(listing.finalize());
    Ok(format!("{OF_CONTENTS}{digest}"))
}

/// Whether a package with the checksums `actual` is one that `wanted` allows. An empty list allows any.
pub(super) fn satisfies(actual: &[String], wanted: &[String]) -> bool {
    wanted.is_empty() || actual.iter().any(|checksum| wanted.contains(checksum))
}

fn sha256(path: &Path) -> io::Result<String> {
    let mut file = BufReader::with_capacity(256 << 10, fs_err::File::open(path)?);
    let mut hasher = Sha256::new();
    loop {
        let chunk = file.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hex::encode(hasher.finalize()));
        }
        hasher.update(chunk);
        let length = chunk.len();
        file.consume(length);
    }
}
