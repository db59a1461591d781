//! Files that are private, executable, replaced while in use, or read at an offset.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::system::{read_at, rename_over, temp_builder};

// Unix modes. On Windows a file has the access rights of its folder.
pub const EXECUTABLE: u32 = 0o755;
pub const PLAIN: u32 = 0o644;
pub const PRIVATE: u32 = 0o600;

/// Changes whenever a file is written or replaced. Times are seconds and nanoseconds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub(super) size: u64,
    pub(super) inode: u64,
    pub(super) modified: (i64, i64),
    pub(super) changed: (i64, i64),
}

pub fn temp_file_in(folder: &Path, mode: u32) -> io::Result<NamedTempFile> {
    temp_builder(mode).tempfile_in(folder)
}

/// Gives `file` the name `path`, in place of any file that has it, even one that is open or running.
pub fn persist(file: NamedTempFile, path: &Path) -> io::Result<File> {
    let (file, temporary) = file.keep()?;
    rename_over(&temporary, path).inspect_err(|_| drop(std::fs::remove_file(&temporary)))?;
    Ok(file)
}

/// Reads `file` from `offset` on. Any number of these may share a file, but on Windows they move
/// its own cursor.
pub fn read_from(file: &File, offset: u64) -> ReadFrom<'_> {
    ReadFrom { file, offset }
}

pub struct ReadFrom<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for ReadFrom<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = read_at(self.file, buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn write(path: &Path, text: &str) -> File {
        let mut file = temp_file_in(path.parent().unwrap(), PLAIN).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        persist(file, path).unwrap()
    }

    #[test]
    fn a_file_is_replaced_while_it_is_open_and_nothing_is_left_behind() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let old = write(&path, "old");
        let stamp = Stamp::of(&path).unwrap();
        drop(write(&path, "new"));
        assert_eq!(io::read_to_string(read_from(&old, 0)).unwrap(), "old");
        assert_eq!(fs_err::read_to_string(&path).unwrap(), "new");
        assert!(stamp != Stamp::of(&path).unwrap());
        drop(old);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_folder_is_not_replaced_by_a_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("folder");
        fs_err::create_dir(&path).unwrap();
        assert!(persist(temp_file_in(folder.path(), PLAIN).unwrap(), &path).is_err());
        assert!(path.is_dir());
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn readers_of_one_file_keep_their_own_places() {
        let folder = tempfile::tempdir().unwrap();
        let file = write(&folder.path().join("file"), "abcdef");
        let (mut first, mut byte) = (read_from(&file, 1), [0]);
        first.read_exact(&mut byte).unwrap();
        assert_eq!(io::read_to_string(read_from(&file, 4)).unwrap(), "ef");
        assert_eq!((&byte, &*io::read_to_string(first).unwrap()), (b"b", "cdef"));
        assert_eq!(io::read_to_string(read_from(&file, 9)).unwrap(), "");
    }
}
