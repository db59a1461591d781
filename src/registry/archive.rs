//! The files of a provider package: unpacking, copying and packing them, within limits.

use std::io::{self, BufReader, BufWriter, Read};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::error::{Result, error};
use crate::platform::{self, EXECUTABLE, PLAIN};

const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const MAX_FILES: usize = 10_000;

/// The modification time of every installed file: 2000-01-01. Tar files and image layers preserve
/// whole seconds, and any later write changes it, which is how the cache detects edits.
const INSTALLED_AT: Duration = Duration::from_secs(946_684_800);

/// Unpacks `archive` into `folder`, which must not exist.
pub(super) fn unpack(archive: &Path, folder: &Path) -> Result<()> {
    unpack_within(archive, folder, MAX_UNPACKED_BYTES)
}

fn unpack_within(archive: &Path, folder: &Path, limit: u64) -> Result<()> {
    let unreadable = |cause| error!("it is not a valid zip archive ({cause})");
    let too_large = || error!("it unpacks to more than the limit of {} MiB", limit >> 20);
    let file = BufReader::new(fs_err::File::open(archive)?);
    let mut zip = ZipArchive::new(file).map_err(unreadable)?;
    if zip.len() > MAX_FILES {
        return Err(error!("it holds more than the limit of {MAX_FILES} files"));
    }
    fs_err::create_dir(folder)?;
    let mut remaining = limit;
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(unreadable)?;
        let name = entry.name().map_err(unreadable)?.into_owned();
        let stays_inside = (Path::new(&name).components())
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if !stays_inside || entry.is_symlink() {
            return Err(error!(
                "its entry {name:?} is a link or lies outside the package's folder"
            ));
        }
        if entry.is_dir() {
            continue;
        }
        if entry.size() > remaining {
            return Err(too_large());
        }
        // An entry can declare a false size, so the bytes written are counted too.
        let mode = entry.unix_mode().unwrap_or(0);
        let size = write_file(&folder.join(name), &mut entry.take(remaining + 1), mode)?;
        remaining = remaining.checked_sub(size).ok_or_else(too_large)?;
    }
    Ok(())
}

/// The names of the entries of `archive` as it spells them, folders included, sorted as text.
pub(super) fn entry_names(archive: &Path) -> Result<Vec<String>> {
    let unreadable = |cause| error!("it is not a valid zip archive ({cause})");
    let mut zip =
        ZipArchive::new(BufReader::new(fs_err::File::open(archive)?)).map_err(unreadable)?;
    let mut names = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index(index).map_err(unreadable)?;
        names.push(entry.name().map_err(unreadable)?.into_owned());
    }
    names.sort();
    Ok(names)
}

/// Copies an unpacked package into `folder`, which must not exist. Links become files.
pub(super) fn copy(package: &Path, folder: &Path) -> Result<()> {
    fs_err::create_dir(folder)?;
    for name in files_under(package)? {
        let (mut file, path) = fs_err::File::open(package.join(&name))?.into_parts();
        let mode = platform::mode(&path)?;
        write_file(&folder.join(name), &mut file, mode)?;
    }
    Ok(())
}

/// Packs `folder` as a new archive.
pub(super) fn pack(folder: &Path, archive: &Path) -> Result<()> {
    let unwritable = |cause| error!("cannot write {}: {cause}", archive.display());
    let mut zip = ZipWriter::new(BufWriter::new(fs_err::File::create(archive)?));
    for name in files_under(folder)? {
        let mut file = fs_err::File::open(folder.join(&name))?;
        let mode = platform::mode(file.path())?;
        let options = SimpleFileOptions::default().unix_permissions(mode);
        zip.start_file(name, options).map_err(unwritable)?;
        io::copy(&mut file, &mut zip)?;
    }
    io::Write::flush(&mut zip.finish().map_err(unwritable)?)?;
    Ok(())
}

/// Creates a file with mode 755 if `mode` has any executable bit, and 644 otherwise.
fn write_file(path: &Path, content: &mut impl Read, mode: u32) -> io::Result<u64> {
    if let Some(parent) = path.parent() {
        fs_err::create_dir_all(parent)?;
    }
    let mut writer = BufWriter::with_capacity(256 << 10, fs_err::File::create_new(path)?);
    let size = io::copy(content, &mut writer)?;
    let file = writer.into_inner()?;
    platform::set_mode(path, if mode & 0o111 == 0 { PLAIN } else { EXECUTABLE })?;
    (file.file()).set_modified(SystemTime::UNIX_EPOCH + INSTALLED_AT)?;
    file.sync_all()?;
    Ok(size)
}

/// The first file in `folder` that is named `prefix`, alone or followed by `_` or `.`.
pub(super) fn find_executable(folder: &Path, prefix: &str) -> Result<Option<PathBuf>> {
    Ok(names_in(folder)?
        .into_iter()
        .filter(|name| {
            let rest = name.strip_prefix(prefix);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
        })
        .map(|name| folder.join(name))
        .find(|path| path.is_file()))
}

/// The sorted names in `folder`; none if there is no such folder.
pub(super) fn names_in(folder: &Path) -> Result<Vec<String>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let entries = match fs_err::read_dir(folder) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names = entries
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect::<Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// The relative paths of all files under `folder`, sorted as text. Links are followed.
pub(super) fn files_under(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    let mut pending = names_in(folder)?;
    while let Some(path) = pending.pop() {
        if fs_err::metadata(folder.join(&path))?.is_dir() {
            let names = names_in(&folder.join(&path))?;
            pending.extend(names.iter().map(|name| format!("{path}/{name}")));
        } else {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    type Builder = ZipWriter<fs_err::File>;

    /// Unpacks what `build` writes, with room for 1 MiB, and returns every file that then exists.
    fn unpacked(build: impl FnOnce(&mut Builder)) -> (Result<()>, Vec<String>) {
        let scratch = tempfile::tempdir().unwrap();
        let archive = scratch.path().join("a.zip");
        let mut zip = ZipWriter::new(fs_err::File::create(&archive).unwrap());
        build(&mut zip);
        zip.finish().unwrap();
        let result = unpack_within(&archive, &scratch.path().join("out"), 1 << 20);
        (result, files_under(scratch.path()).unwrap())
    }

    fn add(zip: &mut Builder, name: &str, size: usize) {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&vec![0; size]).unwrap();
    }

    #[test]
    fn nested_files_are_unpacked() {
        let (result, files) = unpacked(|zip| {
            zip.add_directory("docs", SimpleFileOptions::default()).unwrap();
            add(zip, "docs/a", 1);
            add(zip, "./docs.txt", 1);
        });
        result.unwrap();
        assert_eq!(files, ["a.zip", "out/docs.txt", "out/docs/a"]);
    }

    #[test]
    fn nothing_is_written_outside_the_folder() {
        let link = |zip: &mut Builder| {
            zip.add_symlink("up", "..", SimpleFileOptions::default()).unwrap();
            add(zip, "up/escaped", 1);
        };
        for (result, files) in [
            unpacked(|zip| add(zip, "../escaped", 1)),
            unpacked(|zip| add(zip, "a/../../escaped", 1)),
            unpacked(link),
        ] {
            assert!(result.unwrap_err().to_string().contains("outside"));
            assert_eq!(files, ["a.zip"]);
        }
    }

    #[test]
    fn the_size_limit_covers_all_files_together() {
        let (result, files) = unpacked(|zip| {
            add(zip, "a", 600 << 10);
            add(zip, "b", 600 << 10);
        });
        assert!(result.unwrap_err().to_string().contains("limit of 1 MiB"));
        assert_eq!(files, ["a.zip", "out/a"]);
    }
}
