//! Providers that are given by path.

use std::io::{self, BufRead, BufReader};
use std::path::{self, Path, PathBuf};

use super::Error;
use crate::package::{Arguments, FileName, Package, Source, UNKNOWN_VERSION};
use crate::platform::{self, HOW_TO_MAKE_EXECUTABLE, is_executable};

/// The package of the binary at the path in `arguments`, and where that binary is.
pub(super) fn pin(arguments: &Arguments) -> Result<(Package, PathBuf), Error> {
    let path = platform::portable_path(&arguments.source);
    if let Some(extra) = &arguments.version {
        return Err(Error::Invalid(format!(
            "{path} is a path, so it takes no version: remove {extra:?}. A binary that is named \
             terraform-provider-NAME_vVERSION gives its own"
        )));
    }
    let executable = find(path.as_ref())?;
    let Some(FileName { version, .. }) = FileName::of(&path) else {
        return Err(Error::Invalid(format!(
            "{path} is not a Terraform provider: its name is not terraform-provider-NAME. \
             If it is one, rename it or link to it"
        )));
    };
    let version = version.map_or_else(|| UNKNOWN_VERSION.to_owned(), |it| it.to_string());
    let source = Source::Local { path, fingerprint: Some(fingerprint(&executable)?) };
    Ok((arguments.package(source, version)?, executable))
}

/// The absolute path of the executable that `path` stands for.
pub(super) fn find(path: &Path) -> Result<PathBuf, Error> {
    let path = path::absolute(path)?;
    let found = if path.exists() { Some(path.clone()) } else { find_with_suffix(&path) };
    let cannot_run = |cause: &str| {
        Error::Invalid(format!("cannot run the provider at {}: {cause}", path.display()))
    };
    let found = found.ok_or_else(|| {
        cannot_run("there is no such file. A relative path starts from the program's folder")
    })?;
    if found.is_dir() {
        return Err(cannot_run("it is a folder. Give the path of the binary in it"));
    }
    if !is_executable(&found) {
        return Err(cannot_run(&format!(
            "it is not executable. Unpack it if it is an archive, or {HOW_TO_MAKE_EXECUTABLE}"
        )));
    }
    Ok(found)
}

/// The Go bridge lets `terraform-provider-x` stand for the first file of that name followed by `_`
/// or `.`, such as `terraform-provider-x_v1.2.3`, and stacks hold such paths.
fn find_with_suffix(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let siblings = path.parent()?.read_dir().ok()?.flatten();
    siblings
        .filter(|entry| {
            let sibling = entry.file_name();
            let rest = sibling.to_str().and_then(|sibling| sibling.strip_prefix(name));
            rest.is_some_and(|rest| rest.starts_with(['_', '.']))
        })
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        // A release's archive often lies beside the binary that came out of it.
        .min_by_key(|path| (!is_executable(path), path.clone()))
}

/// The size and CRC-32 of the binary, so the same binary gives the same SDK on every machine. It only
/// has to detect a rebuild, and a cryptographic hash would take seconds on a large provider.
pub(super) fn fingerprint(executable: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(1 << 20, fs_err::File::open(executable)?);
    let (mut hasher, mut size) = (crc32fast::Hasher::new(), 0);
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        size += length;
        reader.consume(length);
    }
    Ok(format!("{size:x}-{:08x}", hasher.finalize()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes an executable, under the name that it needs on this system.
    fn program(folder: &Path, stem: &str, contents: &str) -> PathBuf {
        let path = folder.join(platform::executable_name(stem));
        fs_err::write(&path, contents).unwrap();
        platform::set_mode(&path, platform::EXECUTABLE).unwrap();
        path
    }

    fn pinned(path: &Path, more: &[&str]) -> Result<(Package, PathBuf), Error> {
        let words = [&[path.to_str().unwrap()], more].concat();
        pin(&Arguments::parse(&words.into_iter().map(str::to_owned).collect::<Vec<_>>())?)
    }

    #[test]
    fn the_value_changes_with_the_binary_and_with_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let [first, again, rebuilt] = ["one", "one", "two"].map(|contents| {
            let path = program(folder.path(), "terraform-provider-x_v1.2.3", contents);
            pinned(&path, &[]).unwrap().0
        });
        assert_eq!((&*first.name, &*first.version), ("x", "1.2.3"));
        assert_eq!(first.to_value(), again.to_value());
        assert_ne!(first.to_value(), rebuilt.to_value());
        assert!(crate::loader::from_value(&first.to_value(), &|_| ()).is_ok());
    }

    #[test]
    fn a_path_may_leave_out_the_version() {
        let folder = tempfile::tempdir().unwrap();
        let release = program(folder.path(), "terraform-provider-x_v1.2.3", "");
        program(folder.path(), "terraform-provider-x-beta", "");
        fs_err::write(folder.path().join("terraform-provider-x_1.2.3_linux_amd64.zip"), "")
            .unwrap();
        let (package, found) = pinned(&folder.path().join("terraform-provider-x"), &[]).unwrap();
        assert_eq!((&*package.name, &*package.version, found), ("x", "0.0.0", release));
    }

    #[test]
    fn paths_that_are_no_providers_name_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        fs_err::write(folder.path().join("terraform-provider-plain"), "").unwrap();
        program(folder.path(), "tool", "");
        for (name, more, cause) in [
            ("terraform-provider-missing", &[][..], "no such file"),
            ("terraform-provider-plain", &[], "not executable"),
            (".", &[], "it is a folder"),
            ("tool", &[], "its name is not terraform-provider-NAME"),
            ("tool", &["1.0.0"], "takes no version"),
        ] {
            let error = pinned(&folder.path().join(name), more).unwrap_err().to_string();
            assert!(error.contains(cause), "{name}: {error}");
        }
    }
}
