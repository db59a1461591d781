//! Reads the files that users edit.

use std::io;
use std::path::Path;

use super::error::{Result, error};

/// The text of a UTF-8 file, without its byte order mark. `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<String>> {
    let bytes = match fs_err::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes?,
    };
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, ..] | [_, 0, ..]) {
        return Err(error!("{} is in UTF-16. Save it as UTF-8", path.display()));
    }
    Ok(Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()))
}
