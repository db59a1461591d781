//! Keeps what depends on the system in `src/platform`. `scripts/cross` builds for the other systems.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::path::Path;

const SIGNS: [&str; 11] = [
    "os::unix",
    "os::windows",
    "signal::unix",
    "signal::windows",
    "UnixStream",
    "UnixListener",
    "rustix::",
    "uzers::",
    "\"/dev/",
    "\"/tmp",
    "\"/bin/",
];

/// The signs in `source`, up to its module of tests.
fn signs(source: &str) -> Vec<&'static str> {
    let (code, _tests) = source.split_once("\nmod tests {").unwrap_or((source, ""));
    SIGNS.into_iter().filter(|sign| code.contains(sign)).collect()
}

#[test]
fn only_the_platform_module_names_a_system() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: &Path| fs_err::read_to_string(path).unwrap();
    assert!(signs(&read(&src.join("platform/unix.rs"))).contains(&"os::unix"));

    let is_exempt = |name: &str| ["platform", "tests", "tests.rs"].contains(&name);
    let entries = walkdir::WalkDir::new(&src).into_iter();
    let entries = entries.filter_entry(|it| !it.file_name().to_str().is_some_and(is_exempt));
    let found: Vec<_> = (entries.map(|entry| entry.unwrap().into_path()))
        .filter(|path| path.extension().is_some_and(|it| it == "rs"))
        .map(|path| (signs(&read(&path)), path))
        .filter(|(signs, _)| !signs.is_empty())
        .collect();
    assert_eq!(found, []);
}
