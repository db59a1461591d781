//! Keeps each provider binary's schemas on disk.
//!
//! A file is one line of JSON that lists the schemas, their bytes one after another, and a CRC-32
//! of all that. It is renamed into place and never modified, so once it has been checked, an
//! open file can serve the schemas one at a time. Whatever goes wrong here only costs a schema call.

use std::{
    env,
    ffi::OsString,
    fs::{self, File},
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::catalog::{Body, Comparison, Schemas, Section, Traits};
use crate::platform::{self, Stamp};

/// Its name includes the version of the format.
const FOLDER: &str = "schemas-v2";
/// How a file's name begins while it is being written.
const PARTIAL: &str = "partial-";
/// A partial file of this age was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(5 * 60);
/// A variable with one of these in its name may switch the schema, as `ARM_FIVEPOINTZERO_BETA` does.
const SWITCH_WORDS: [&str; 3] = ["BETA", "EXPERIMENT", "FEATURE"];
const BUFFER_SIZE: usize = 64 * 1024;
const MAX_HEADER_SIZE: u64 = 16 * 1024 * 1024;

/// The cache file of one binary under one setting of the switches. A new binary at the same path
/// replaces the file.
pub struct Slot {
    folder: PathBuf,
    file: PathBuf,
    /// Hashing the binary would cost most of what the cache saves.
    stamp: Stamp,
}

#[derive(Serialize, Deserialize)]
struct Header {
    stamp: Stamp,
    traits: Traits,
    #[serde(default)]
    varies: bool,
    /// Each with its length in bytes.
    entries: Vec<(Section, String, u32)>,
}

struct Cached {
    schemas: Schemas,
    /// The binary has been seen to declare different schemas, so these may be wrong.
    varies: bool,
}

impl Slot {
    /// A script has no slot, because it can stay the same while what it runs changes.
    pub fn new(cache_dir: &Path, executable: &Path) -> Option<Self> {
        let executable = executable.canonicalize().ok().filter(|it| it.is_file())?;
        if platform::is_script(&executable).ok()? {
            return None;
        }
        let stamp = Stamp::of(&executable).ok()?;
        let folder = cache_dir.join(FOLDER);
        let mut key = executable.into_os_string();
        key.extend(switches(env::vars_os()));
        let digest = Sha256::digest(key.as_encoded_bytes());
        Some(Self { file: folder.join(hex::encode(&digest[..16])), folder, stamp })
    }

    /// Gives nothing if the provider has to be asked.
    pub fn load(&self) -> Option<Schemas> {
        let file = self.file.display();
        match self.read() {
            Ok(Cached { schemas, varies: false }) => {
                tracing::debug!(%file, "read the schemas from the cache");
                return Some(schemas);
            }
            Ok(_) => tracing::debug!(%file, "the schemas depend on the environment"),
            Err(error) => tracing::debug!(%file, "the schemas are not cached: {error}"),
        }
        None
    }

    /// Brings the file up to date with what the provider has just declared. Gives the same schemas,
    /// served from the file.
    pub fn store(&self, declared: &Schemas) -> Option<Schemas> {
        let varies = match self.read().map(|cached| (cached.schemas.compare(declared), cached)) {
            Ok((Comparison::Identical, cached)) => return Some(cached.schemas),
            Ok((Comparison::Equivalent, cached)) => cached.varies,
            Ok((Comparison::Different, _)) => true,
            Err(_) => false,
        };
        let file = self.file.display();
        (self.write(declared, varies).and_then(|written| self.read_from(written)))
            .inspect_err(|error| tracing::info!(%file, "cannot cache the schemas: {error}"))
            .ok()
            .map(|cached| cached.schemas)
    }

    fn read(&self) -> io::Result<Cached> {
        self.read_from(File::open(&self.file)?)
    }

    fn read_from(&self, mut file: File) -> io::Result<Cached> {
        file.rewind()?;
        let file = Arc::new(file);
        let mut reader = BufReader::with_capacity(BUFFER_SIZE, &*file);
        let mut line = Vec::new();
        reader.by_ref().take(MAX_HEADER_SIZE).read_until(b'\n', &mut line)?;
        let header: Header = serde_json::from_slice(&line)?;
        if header.stamp != self.stamp {
            return Err(io::Error::other("the binary has changed"));
        }

        let mut schemas = Schemas::empty(header.traits);
        let mut offset = line.len() as u64;
        for (section, name, length) in header.entries {
            let body = Body::Stored { file: file.clone(), offset, length: length as usize };
            schemas.insert(section, name, body);
            offset += u64::from(length);
        }

        let mut summed = Summed::new(io::sink());
        summed.write_all(&line)?;
        io::copy(&mut reader.by_ref().take(offset - line.len() as u64), &mut summed)?;
        let mut checksum = [0; 4];
        reader.read_exact(&mut checksum)?;
        if checksum != summed.checksum() {
            return Err(io::Error::other("the file is damaged"));
        }
        Ok(Cached { schemas, varies: header.varies })
    }

    /// Returns the open file, because another process may replace the one at its path at once.
    fn write(&self, schemas: &Schemas, varies: bool) -> io::Result<File> {
        let entries = schemas.entries().map(|(section, name, body)| {
            Ok((section, name.to_owned(), body.length().try_into().map_err(io::Error::other)?))
        });
        let entries = entries.collect::<io::Result<_>>()?;
        let header = Header { stamp: self.stamp.clone(), traits: schemas.traits, varies, entries };

        fs::create_dir_all(&self.folder)?;
        remove_abandoned_files(&self.folder);
        let partial =
            platform::temp_builder(platform::PLAIN).prefix(PARTIAL).tempfile_in(&self.folder)?;
        let mut writer = Summed::new(BufWriter::with_capacity(BUFFER_SIZE, partial));
        serde_json::to_writer(&mut writer, &header)?;
        writer.write_all(b"\n")?;
        for (_, _, body) in schemas.entries() {
            writer.write_all(&body.read()?)?;
        }
        writer.write_all(&writer.checksum())?;
        platform::persist(writer.inner.into_inner()?, &self.file)
    }
}

/// The variables that look like switches of a provider's features, each as `\0NAME=VALUE`.
fn switches(variables: impl Iterator<Item = (OsString, OsString)>) -> Vec<OsString> {
    let is_switch = |name: &str| {
        !name.starts_with("PULUMI_") && SWITCH_WORDS.iter().any(|word| name.contains(word))
    };
    let switches = variables.filter(|(name, _)| name.to_str().is_some_and(is_switch)).sorted();
    switches
        .map(|(name, value)| ["\0".into(), name, "=".into(), value].into_iter().collect())
        .collect()
}

fn remove_abandoned_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().as_encoded_bytes().starts_with(PARTIAL.as_bytes())
            && age().is_some_and(|age| age > ABANDONED_AFTER)
        {
            drop(fs::remove_file(entry.path()));
        }
    }
}

/// A writer that keeps the CRC-32 of what has passed.
struct Summed<W> {
    inner: W,
    hasher: crc32fast::Hasher,
}

impl<W> Summed<W> {
    fn new(inner: W) -> Self {
        Self { inner, hasher: crc32fast::Hasher::new() }
    }

    fn checksum(&self) -> [u8; 4] {
        self.hasher.clone().finalize().to_le_bytes()
    }
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.inner.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;

    use super::*;
    use crate::terraform::method::Protocol;

    fn sample() -> Schemas {
        let mut schemas = Schemas::empty(Traits {
            protocol: Protocol::Six,
            plans_deletes: true,
            schema_call_is_optional: false,
            has_provider_meta: true,
        });
        schemas.insert(Section::Provider, String::new(), Body::Held(Bytes::new()));
        schemas.insert(Section::Resource, "x_a".into(), Body::Held("one\ntwo".into()));
        schemas.insert(Section::DataSource, "x_a".into(), Body::Held("three".into()));
        schemas
    }

    fn contents(schemas: &Schemas) -> (Traits, Vec<(Section, &str, Bytes)>) {
        let entries = schemas.entries().map(|(at, name, body)| (at, name, body.read().unwrap()));
        (schemas.traits, entries.collect())
    }

    fn slot(folder: &Path, binary: &str) -> Option<Slot> {
        fs::write(folder.join("provider"), binary).unwrap();
        Slot::new(folder, &folder.join("provider"))
    }

    #[test]
    fn a_file_that_is_cut_or_altered_anywhere_is_not_used() {
        let folder = tempfile::tempdir().unwrap();
        let slot = slot(folder.path(), "binary").unwrap();
        assert_eq!(contents(&slot.store(&sample()).unwrap()), contents(&sample()));
        let whole = fs::read(&slot.file).unwrap();
        for position in 0..whole.len() {
            let mut altered = whole.clone();
            altered[position] ^= 1;
            for damaged in [&whole[..position], &altered] {
                fs::write(&slot.file, damaged).unwrap();
                assert!(slot.load().is_none(), "at byte {position}");
            }
        }
    }

    #[test]
    fn a_new_binary_takes_the_slot_over_while_readers_keep_what_they_opened() {
        let folder = tempfile::tempdir().unwrap();
        let opened = slot(folder.path(), "binary").unwrap().store(&sample()).unwrap();
        let next = slot(folder.path(), "next binary").unwrap();
        assert!(next.load().is_none());
        next.store(&Schemas::empty(opened.traits)).unwrap();
        assert_eq!(contents(&opened), contents(&sample()));
        drop(opened);
        assert_eq!(fs::read_dir(&next.folder).unwrap().count(), 1);
    }

    #[test]
    fn a_binary_that_has_declared_two_schemas_is_always_asked() {
        let folder = tempfile::tempdir().unwrap();
        let first = slot(folder.path(), "binary").unwrap();
        let mut other = sample();
        other.insert(Section::Resource, "x_b".into(), Body::Held("four".into()));
        for (declared, is_cached) in
            [(&sample(), true), (&sample(), true), (&other, false), (&other, false)]
        {
            assert_eq!(contents(&first.store(declared).unwrap()), contents(declared));
            assert_eq!(first.load().is_some(), is_cached);
        }
        let next = slot(folder.path(), "next binary").unwrap();
        next.store(&sample()).unwrap();
        assert!(next.load().is_some());
    }

    #[test]
    fn a_write_removes_only_the_old_partial_files() {
        let folder = tempfile::tempdir().unwrap();
        let slot = slot(folder.path(), "binary").unwrap();
        fs::create_dir(&slot.folder).unwrap();
        let long_ago = std::time::SystemTime::now() - 2 * ABANDONED_AFTER;
        for name in ["partial-old", "whole"] {
            File::create(slot.folder.join(name)).unwrap().set_modified(long_ago).unwrap();
        }
        File::create(slot.folder.join("partial-new")).unwrap();
        slot.store(&sample()).unwrap();
        let left = ["partial-old", "whole", "partial-new"].map(|it| slot.folder.join(it).exists());
        assert_eq!(left, [false, true, true]);
    }

    #[test]
    fn a_script_is_not_cached() {
        let folder = tempfile::tempdir().unwrap();
        // Windows goes by the name, and the other systems by the first line.
        let script = folder.path().join("provider.cmd");
        fs::write(&script, "#!/bin/sh\nexec other").unwrap();
        assert!(Slot::new(folder.path(), &script).is_none());
    }
}
