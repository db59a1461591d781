//! How executables, paths and variables are spelled.

use std::{borrow::Cow, env::consts::EXE_SUFFIX};

pub fn executable_name(stem: &str) -> String {
    format!("{stem}{EXE_SUFFIX}")
}

/// Strips `.exe` on every system, since a name may have been stored on another.
pub fn without_exe(file_name: &str) -> &str {
    match file_name.rsplit_once('.') {
        Some((stem, extension)) if extension.eq_ignore_ascii_case("exe") => stem,
        _ => file_name,
    }
}

/// Whether an argument is a path of any system, rather than a provider's address.
pub fn is_path(argument: &str) -> bool {
    argument.starts_with(['.', '/'])
        || argument.contains('\\')
        || matches!(argument.as_bytes(), [drive, b':', b'/', ..] if drive.is_ascii_alphabetic())
}

/// `path` as it is stored for other machines: with `/`, which Windows reads too.
pub fn portable_path(path: &str) -> String {
    // In a verbatim path, Windows takes `/` for part of a name.
    if cfg!(windows) && !path.starts_with(r"\\?\") { path.replace('\\', "/") } else { path.into() }
}

/// The name of the folder for a host, whose port Windows does not allow after a colon.
pub fn host_folder(host: &str) -> Cow<'_, str> {
    if cfg!(windows) { host.replace(':', "%3A").into() } else { host.into() }
}

/// Undoes [`host_folder`].
pub fn folder_host(folder: &str) -> String {
    folder.replace("%3A", ":")
}

/// The form in which two names of environment variables are compared. Windows ignores case.
pub fn variable_name(name: &str) -> Cow<'_, str> {
    if cfg!(windows) { name.to_ascii_uppercase().into() } else { name.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_of_every_system_are_told_from_addresses() {
        for path in ["./a", "../a", "/a", r".\a", r"bin\a", r"C:\a", "c:/a", r"\\server\share\a"] {
            assert!(is_path(path), "{path}");
        }
        for address in ["random", "a/b", "c:8443/a/b", "example.com/a/b", ""] {
            assert!(!is_path(address), "{address}");
        }
    }

    #[test]
    fn only_the_extension_exe_is_stripped() {
        let names = ["a.exe", "a_v1.0.0.EXE", "a_v1.0.0", "exe", "a.exe.original"];
        assert_eq!(names.map(without_exe), ["a", "a_v1.0.0", "a_v1.0.0", "exe", "a.exe.original"]);
    }

    #[test]
    fn a_backslash_is_a_separator_only_on_windows() {
        assert_eq!(portable_path(r".\a\b"), if cfg!(windows) { "./a/b" } else { r".\a\b" });
        assert_eq!(portable_path(r"\\?\C:\a"), r"\\?\C:\a");
    }

    #[test]
    fn a_host_with_a_port_has_a_folder() {
        let root = tempfile::tempdir().unwrap();
        fs_err::create_dir(root.path().join(&*host_folder("example.com:8443"))).unwrap();
        let name = root.path().read_dir().unwrap().next().unwrap().unwrap().file_name();
        assert_eq!(folder_host(name.to_str().unwrap()), "example.com:8443");
    }
}
