//! Writes files that another process may be reading or running.

use std::env;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

use crate::platform;
pub use crate::platform::{EXECUTABLE, PLAIN, PRIVATE};

/// Replaces `path` atomically with the output of `write`. A process that is running the old file
/// keeps running.
pub fn replace<E: Into<anyhow::Error>>(
    path: &Path,
    mode: u32,
    write: impl FnOnce(&mut std::fs::File) -> Result<(), E>,
) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs_err::create_dir_all(folder)?;
        let mut file = platform::temp_file_in(folder, mode)?;
        write(file.as_file_mut()).map_err(Into::into)?;
        Ok(platform::persist(file, path).map(drop)?)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_text(path: &Path, text: &str) -> Result<()> {
    replace(path, PLAIN, |file| file.write_all(text.as_bytes()))
}

pub fn copy_executable(from: &Path, to: &Path) -> Result<()> {
    let mut original = fs_err::File::open(from)?;
    replace(to, EXECUTABLE, |file| io::copy(original.file_mut(), file).map(drop))
}

/// Copies the running binary, unless `to` is that same file: `current_exe` fails once it is replaced.
pub fn copy_self(to: &Path) -> Result<()> {
    let own = fs_err::canonicalize(env::current_exe()?)?;
    if !to.is_symlink() && to.canonicalize().is_ok_and(|to| to == own) {
        return Ok(());
    }
    copy_executable(&own, to)
}

pub fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs_err::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// Whether anything has this name, a dangling link included.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
