//! Files and folders that live for moments, and what a killed process leaves of them.

use std::{env, fs, io, os::unix::fs::PermissionsExt, path::Path, time::Duration};

use tempfile::TempDir;

const SOCKET_FOLDER: &str = "trestle-socket-";
/// A socket's path has room for 103 bytes, of which our folder and go-plugin's name take 40.
const MAX_PARENT_LENGTH: usize = 60;
/// Well past the time that a provider is given to start.
const LIFETIME: Duration = Duration::from_secs(5 * 60);

/// A private folder for a provider's socket. It is needed only until the connection stands.
pub fn socket_folder() -> io::Result<TempDir> {
    let make_in = |parent: &Path| {
        clear_abandoned(parent, SOCKET_FOLDER);
        tempfile::Builder::new()
            .prefix(SOCKET_FOLDER)
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)
    };
    let preferred = std::path::absolute(env::temp_dir()).ok();
    match preferred.filter(|parent| parent.as_os_str().len() <= MAX_PARENT_LENGTH) {
        Some(parent) => make_in(&parent),
        None => make_in(Path::new("/tmp")),
    }
}

/// Removes, as far as it may, the old entries of `folder` whose names begin with `prefix`.
pub fn clear_abandoned(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
            && age().is_some_and(|age| age > LIFETIME)
        {
            let path = entry.path();
            drop(fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use itertools::Itertools;

    use super::*;

    #[test]
    fn only_old_entries_of_ours_are_cleared() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::create_dir_all(at("ours-folder/inner")).unwrap();
        for name in ["ours-file", "ours-new", "theirs"] {
            fs::write(at(name), "").unwrap();
        }
        for name in ["ours-folder", "ours-file", "theirs"] {
            let long_ago = SystemTime::now() - 2 * LIFETIME;
            fs::File::open(at(name)).unwrap().set_modified(long_ago).unwrap();
        }
        clear_abandoned(folder.path(), "ours-");
        let left = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(left.sorted().collect_vec(), ["ours-new", "theirs"]);
    }
}
