//! The private folders that hold files for one call to a provider.
//!
//! The engine may kill a plugin, so no folder outlives its call, and a process removes those that
//! killed ones have left. A lock on a file in each folder tells which are in use.

use std::{
    env,
    fs::File,
    io::{self, Write},
    path::Path,
    sync::{Arc, Mutex, Once, PoisonError, Weak},
};

use tempfile::TempDir;

use crate::platform;

pub(super) const PREFIX: &str = "trestle-assets-";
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
