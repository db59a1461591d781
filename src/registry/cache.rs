//! The provider cache, which is shared with the Go bridge.
//!
//! In `HOST/NAMESPACE/TYPE/VERSION/`:
//!
//! | Name | Holds |
//! |---|---|
//! | `OS_ARCH/` | The package. It is added and removed by a rename, so it is never incomplete |
//! | `OS_ARCH.receipt.json` | Its checksums, so that a launch need not hash it |
//! | `OS_ARCH.lock` | Locked by whoever is changing the entry. Never deleted: two processes could then lock different files |
//! | `OS_ARCH.partial/` | The lock holder's scratch space. The next holder clears what is left |

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::archive::{files_under, find_executable, names_in};
use super::environment::Environment;
use super::error::{Result, error};
use super::{Address, Platform, checksum};
use crate::platform;

const RECEIPT_FORMAT: u32 = 1;

pub struct Cache {
    root: PathBuf,
}

/// The folder for one version of one provider, for this platform. It may be empty.
pub struct Entry {
    pub address: Address,
    pub version: Version,
    pub folder: PathBuf,
}

/// The result of checking an entry against the caller's checksums.
pub(super) enum Contents {
    Nothing,
    Usable(Cached),
    /// It has changed since it was installed, or matches none of the checksums.
    Unusable,
}

pub(super) struct Cached {
    pub executable: PathBuf,
    /// The checksums to pin. Empty if another tool cached the package.
    pub published: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Receipt {
    format: u32,
    executable: FileStamp,
    /// The checksums of the cached package.
    checksums: Vec<String>,
    /// The checksums that its source listed, for all platforms.
    published: Vec<String>,
}

#[derive(PartialEq, Eq, Deserialize, Serialize)]
struct FileStamp {
    size: u64,
    modified: i64,
}

/// An exclusive lock on an entry, held until it is dropped or the process ends.
pub(super) struct Lock<'a> {
    entry: &'a Entry,
    pub scratch: PathBuf,
    _file: fs_err::File,
}

impl Cache {
    pub(super) fn locate(environment: &Environment) -> Result<Self> {
        let root = (environment.path("PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR"))
            .or_else(|| Some(environment.path("PULUMI_HOME")?.join("dynamic_tf_plugins")))
            .ok_or_else(|| error!("there is no folder for the cache. Set PULUMI_HOME"))?;
        Ok(Self { root: std::path::absolute(root)? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every entry that has a folder, with or without a package, by address and then by version.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for host in names_in(&self.root)? {
            for namespace in names_in(&self.root.join(&host))? {
                for name in names_in(&self.root.join(&host).join(&namespace))? {
                    let host = platform::folder_host(&host);
                    if let Ok(address) = format!("{host}/{namespace}/{name}").parse() {
                        entries.extend(self.entries_of(&address)?);
                    }
                }
            }
        }
        Ok(entries)
    }

    pub(super) fn entries_of(&self, address: &Address) -> Result<Vec<Entry>> {
        let names = names_in(&address.folder_in(&self.root))?;
        let mut versions: Vec<Version> = names.iter().filter_map(|it| it.parse().ok()).collect();
        versions.sort();
        Ok(versions.iter().map(|it| self.entry(address, it)).collect())
    }

    pub(super) fn entry(&self, address: &Address, version: &Version) -> Entry {
        Entry {
            address: address.clone(),
            version: version.clone(),
            folder: unpacked_folder(&self.root, address, version),
        }
    }
}

/// Where a cache at `root` keeps a package for this platform.
pub(super) fn unpacked_folder(root: &Path, address: &Address, version: &Version) -> PathBuf {
    address.folder_in(root).join(version.to_string()).join(Platform::current().to_string())
}

impl Entry {
    pub fn has_package(&self) -> bool {
        self.folder.is_dir()
    }

    /// The bytes that the package takes.
    pub fn size(&self) -> Result<u64> {
        let files = files_under(&self.folder)?.into_iter();
        files.map(|name| Ok(fs_err::metadata(self.folder.join(name))?.len())).sum()
    }

    /// Deletes the package, once any install of it has ended.
    pub fn remove(&self) -> Result<()> {
        self.lock()?.clear()
    }

    /// Deletes what a killed install left, unless an install is running. Returns whether there was any.
    pub fn remove_abandoned_download(&self) -> Result<bool> {
        let scratch = self.sibling("partial");
        if !scratch.exists() {
            return Ok(false);
        }
        let file = self.lock_file()?;
        let is_abandoned = file.file().try_lock().is_ok();
        if is_abandoned {
            ignore_missing(fs_err::remove_dir_all(scratch))?;
        }
        Ok(is_abandoned)
    }

    /// Checks the package against `wanted`. It is hashed, and its receipt rewritten, only if the
    /// receipt is missing or the executable's size or date has changed.
    pub(super) fn inspect(&self, wanted: &[String]) -> Result<Contents> {
        let Some(executable) = find_executable(&self.folder, &self.address.file_prefix())? else {
            return Ok(Contents::Nothing);
        };
        let stamp = FileStamp::of(&executable)?;
        let receipt = match self.read_receipt() {
            Some(receipt) if receipt.executable == stamp => receipt,
            None if wanted.is_empty() => Receipt::new(stamp, Vec::new(), Vec::new()),
            old => {
                let contents = checksum::of_folder(&self.folder)?;
                let receipt = match old {
                    Some(old) if old.checksums.contains(&contents) => {
                        Receipt::new(stamp, old.checksums, old.published)
                    }
                    None if wanted.contains(&contents) => {
                        Receipt::new(stamp, vec![contents], Vec::new())
                    }
                    _ => return Ok(Contents::Unusable),
                };
                // A read-only cache still works, at the price of hashing again.
                self.write_receipt(&receipt).ok();
                receipt
            }
        };
        if !checksum::satisfies(&receipt.checksums, wanted) {
            return Ok(Contents::Unusable);
        }
        Ok(Contents::Usable(Cached { executable, published: receipt.published }))
    }

    /// Waits until no other thread or process is changing the entry.
    pub(super) fn lock(&self) -> Result<Lock<'_>> {
        let file = self.lock_file()?;
        file.lock()?;
        let scratch = self.sibling("partial");
        ignore_missing(fs_err::remove_dir_all(&scratch))?;
        fs_err::create_dir(&scratch)?;
        Ok(Lock { entry: self, scratch, _file: file })
    }

    fn lock_file(&self) -> Result<fs_err::File> {
        fs_err::create_dir_all(self.parent())
            .and_then(|()| fs_err::File::create(self.sibling("lock")))
            .map_err(|cause| {
                error!(
                    "the cache cannot be written to ({cause}). \
                     Name another folder in PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR"
                )
            })
    }

    fn read_receipt(&self) -> Option<Receipt> {
        let bytes = fs_err::read(self.sibling("receipt.json")).ok()?;
        let receipt: Receipt = serde_json::from_slice(&bytes).ok()?;
        (receipt.format == RECEIPT_FORMAT).then_some(receipt)
    }

    fn write_receipt(&self, receipt: &Receipt) -> io::Result<()> {
        write_json(&self.sibling("receipt.json"), receipt)
    }

    fn parent(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    fn sibling(&self, extension: &str) -> PathBuf {
        self.folder.with_extension(extension)
    }
}

impl Lock<'_> {
    /// Makes the verified package in `folder`, which lies in the scratch space, the entry's contents.
    pub fn commit(
        self,
        folder: &Path,
        executable: &Path,
        checksums: Vec<String>,
        published: Vec<String>,
    ) -> Result<Cached> {
        let receipt = Receipt::new(FileStamp::of(executable)?, checksums, published);
        self.clear()?;
        self.entry.write_receipt(&receipt)?;
        fs_err::rename(folder, &self.entry.folder)?;
        Ok(Cached {
            executable: (self.entry.folder).join(executable.file_name().unwrap_or_default()),
            published: receipt.published,
        })
    }

    fn clear(&self) -> Result<()> {
        ignore_missing(fs_err::rename(&self.entry.folder, self.scratch.join("old")))?;
        ignore_missing(fs_err::remove_file(self.entry.sibling("receipt.json")))
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Should this fail, the next holder of the lock tries again.
        fs_err::remove_dir_all(&self.scratch).ok();
    }
}

impl Receipt {
    fn new(executable: FileStamp, checksums: Vec<String>, published: Vec<String>) -> Self {
        Self { format: RECEIPT_FORMAT, executable, checksums, published }
    }
}

impl FileStamp {
    fn of(path: &Path) -> Result<Self> {
        let metadata = fs_err::metadata(path)?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self { size: metadata.len(), modified: modified.as_secs().cast_signed() })
    }
}

pub(super) fn write_json(path: &Path, content: &impl Serialize) -> io::Result<()> {
    write_atomically(path, &serde_json::to_vec_pretty(content)?)
}

pub(super) fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = platform::temp_file_in(path.parent().unwrap_or(path), platform::PLAIN)?;
    file.write_all(content)?;
    platform::persist(file, path).map(drop)
}

fn ignore_missing(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(()),
    }
}
