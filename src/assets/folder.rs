//! The private folders that hold files for one call to a provider.
//!
//! The engine may kill a plugin, so no folder outlives its call, and a process removes those that
//! killed ones have left. A lock on a file in each folder tells which are in use.

use std::{
    env,
    fs::File,
    io::{self, Write},
    path::{MAIN_SEPARATOR, Path},
    sync::{Arc, Mutex, Once, PoisonError, Weak},
};

use tempfile::TempDir;

use super::Format;
use crate::{platform, pulumi::Asset};

const PREFIX: &str = "trestle-assets-";
const LOCK_FILE: &str = "lock";
const OWNER_ONLY: u32 = 0o700;

/// Removed when it is dropped.
pub struct Folder {
    /// Closed first: Windows does not remove an open file.
    _lock: File,
    folder: TempDir,
}

impl Folder {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

#[derive(Default)]
pub struct Folders(Mutex<Vec<Weak<Folder>>>);

impl Folders {
    pub fn create(&self) -> io::Result<Arc<Folder>> {
        static SWEEP: Once = Once::new();
        SWEEP.call_once(|| remove_abandoned(&env::temp_dir()));
        let folder = platform::temp_builder(OWNER_ONLY).prefix(PREFIX).tempdir()?;
        let mut lock = File::create(folder.path().join(LOCK_FILE))?;
        lock.lock()?;
        lock.write_all(b"locked")?;
        let folder = Arc::new(Folder { _lock: lock, folder });
        let mut open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|it| it.strong_count() > 0);
        open.push(Arc::downgrade(&folder));
        Ok(folder)
    }

    /// Removes the folders of the calls in flight, for a process that is about to end.
    pub fn remove_all(&self) {
        let open = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for folder in open.iter().filter_map(Weak::upgrade) {
            std::fs::remove_dir_all(folder.path()).ok();
        }
    }
}

/// Errors are ignored: a folder may be another user's, or another process may be removing it.
pub(super) fn remove_abandoned(parent: &Path) {
    let is_abandoned = |folder: &Path| {
        let lock = folder.join(LOCK_FILE);
        // An empty file has not been locked yet.
        lock.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
            && File::open(lock).is_ok_and(|file| file.try_lock().is_ok())
    };
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && is_abandoned(&entry.path()) {
            std::fs::remove_dir_all(entry.path()).ok();
        }
    }
}

/// `text` with a handle in place of each path of a file that was written for one of `handles`, if it
/// has any. A provider may keep a path in the cloud, so it can be from another call, another machine
/// or Pulumi's own bridge; and it may change the case.
pub fn with_handles(text: &str, handles: &[impl AsRef<str>]) -> Option<String> {
    let mut rest = text;
    let mut result = String::new();
    while let Some(start) = rest.find(Asset::HANDLE_PREFIX) {
        let (before, name) = rest.split_at(start);
        let handle = name.get(..Asset::HANDLE_LENGTH);
        let Some(handle) = handle.filter(|it| handles.iter().any(|known| known.as_ref() == *it))
        else {
            result += &rest[..start + Asset::HANDLE_PREFIX.len()];
            rest = &name[Asset::HANDLE_PREFIX.len()..];
            continue;
        };
        let after = &name[handle.len()..];
        let mut endings = [Format::TarGzip, Format::Tar, Format::Zip].into_iter();
        let past_name = endings.find_map(|it| after.strip_prefix(it.extension())).unwrap_or(after);
        let is_whole_path = result.is_empty()
            && past_name.is_empty()
            && platform::is_path(before)
            && before.ends_with(['/', '\\']);
        let (kept, next) = match without_own_folder(before) {
            Some(kept) => (kept, past_name),
            None if is_whole_path => ("", past_name),
            None => (before, after),
        };
        result.extend([kept, handle]);
        rest = next;
    }
    (!result.is_empty()).then(|| result + rest).filter(|result| result != text)
}

/// What comes before the path of one of this machine's folders, if `text` ends in one.
fn without_own_folder(text: &str) -> Option<&str> {
    let random = text.strip_suffix(MAIN_SEPARATOR)?;
    let stem = random.trim_end_matches(|it: char| it.is_ascii_alphanumeric());
    let own = env::temp_dir().join(PREFIX);
    let own = own.to_str()?;
    let (before, folder) = stem.split_at_checked(stem.len().checked_sub(own.len())?)?;
    folder.eq_ignore_ascii_case(own).then_some(before)
}
