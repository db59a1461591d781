//! `.terraform.lock.hcl`: one version and its checksums for each provider, in the format that
//! Terraform and OpenTofu read and write.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use semver::Version;

use super::cache::write_atomically;
use super::error::{Result, error};
use super::hcl::{self, Value};
use super::{Address, Constraint, Release, text_file};

const HEADER: &str = "\
# The provider versions and checksums of this project. Keep this file in version control.
# `pulumi package add` and `trestle providers` rewrite it, and do not keep comments.
";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LockFile {
    providers: BTreeMap<Address, Locked>,
}

/// One `provider` block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locked {
    pub release: Release,
    /// The range from which the version was chosen.
    pub constraint: Constraint,
}

impl LockFile {
    pub fn path_in(folder: &Path) -> PathBuf {
        folder.join(".terraform.lock.hcl")
    }

    /// The lock file in `folder`, if there is one.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        Self::read_file(&Self::path_in(folder))
    }

    pub fn read_file(path: &Path) -> Result<Option<Self>> {
        let Some(text) = text_file::read_if_present(path)? else { return Ok(None) };
        Self::parse(&text).map(Some).map_err(|cause| {
            error!(
                "in the lock file {}: {cause}. Correct it, or restore it from version control",
                path.display()
            )
        })
    }

    /// Adds `locked` to the lock file in `folder`, in place of any block for the same provider.
    /// The file is created if it is missing, and is not touched if it has that block already.
    pub fn store(folder: &Path, locked: Locked) -> Result<()> {
        // Pulumi installs packages concurrently, each in its own process. Where the file system
        // cannot lock a folder, the write is still atomic.
        let guard = crate::platform::folder_lock(folder)?;
        guard.lock().ok();
        let mut file = Self::read(folder)?.unwrap_or_default();
        let before = file.to_string();
        file.providers.insert(locked.release.address.clone(), locked);
        let after = file.to_string();
        if after != before {
            write_atomically(&Self::path_in(folder), after.as_bytes())?;
        }
        Ok(())
    }

    pub fn get(&self, address: &Address) -> Option<&Locked> {
        self.providers.get(address)
    }

    /// The version that is locked for the same name in Terraform's registry, if `wanted` allows it.
    /// That block's checksums do not carry over, since the two registries' builds may differ.
    pub fn terraforms_version(&self, address: &Address, wanted: &Constraint) -> Option<&Version> {
        let version = &self.get(&address.in_terraform_registry()?)?.release.version;
        wanted.covers(version).then_some(version)
    }

    /// The blocks, by address.
    pub fn providers(&self) -> impl Iterator<Item = &Locked> {
        self.providers.values()
    }

    fn parse(text: &str) -> Result<Self> {
        let mut providers = BTreeMap::new();
        for (kind, labelled) in hcl::parse(text)? {
            if kind != "provider" {
                return Err(error!("expected a `provider` block, and found `{kind}`"));
            }
            for (address, block) in labelled.entries() {
                let locked = Locked::parse(address.parse()?, block)
                    .map_err(|cause| error!("in the block of {address}: {cause}"))?;
                if providers.insert(locked.release.address.clone(), locked).is_some() {
                    return Err(error!("{address} has two blocks"));
                }
            }
        }
        Ok(Self { providers })
    }
}

impl Locked {
    fn parse(address: Address, block: &Value) -> Result<Self> {
        // A misspelt or repeated `hashes` would otherwise change what is verified, unnoticed.
        let keys = || block.entries().map(|(key, _)| key);
        if let Some(key) = keys().find(|key| !["version", "constraints", "hashes"].contains(key)) {
            return Err(error!("`{key}` is not one of `version`, `constraints` and `hashes`"));
        }
        if let Some(key) = keys().duplicates().next() {
            return Err(error!("`{key}` is set twice"));
        }
        let text = |key| block.get(key).and_then(Value::text);
        let version = text("version").ok_or_else(|| error!("`version` is missing"))?;
        let version = Version::parse(version)
            .map_err(|_| error!("{version:?} is not a full version, such as 3.9.0"))?;
        let checksums = block.strings("hashes")?.into_iter().sorted().dedup();
        Ok(Self {
            release: Release {
                address,
                version,
                checksums: checksums.map(str::to_owned).collect(),
            },
            constraint: text("constraints").unwrap_or_default().parse()?,
        })
    }
}

/// The layout is OpenTofu's, so that a file that both tools write has small diffs.
impl fmt::Display for LockFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(HEADER)?;
        for Locked { release, constraint } in self.providers() {
            let Release { address, version, checksums } = release;
            writeln!(f, "\nprovider \"{address}\" {{")?;
            match constraint.canonical().as_str() {
                "" => writeln!(f, "  version = \"{version}\"")?,
                range => writeln!(f, "  version     = \"{version}\"\n  constraints = \"{range}\"")?,
            }
            // A mirror may list any text as a checksum.
            let checksums = checksums.iter().filter(|it| is_checksum(it)).sorted().dedup();
            let lines = checksums.map(|it| format!("    \"{it}\",\n")).join("");
            if !lines.is_empty() {
                writeln!(f, "  hashes = [\n{lines}  ]")?;
            }
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}

/// Whether `text` is `SCHEME:DIGEST`, and needs no escapes in HCL.
fn is_checksum(text: &str) -> bool {
    let is_word = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "+/=-_".contains(c))
    };
    text.split_once(':').is_some_and(|(scheme, digest)| is_word(scheme) && is_word(digest))
}

#[cfg(test)]
mod tests {
    use super::*;

    const BLOCKS: &str = r#"
provider "example.com/acme/widget" {
  version = "1.0.0-rc1"
}

provider "registry.opentofu.org/hashicorp/random" {
  version     = "3.9.0"
  constraints = ">= 3.0.0, ~> 3.6"
  hashes = [
    "h1:a+b/c=",
    "zh:00",
  ]
}
"#;

    fn locked(name: &str, checksum: &str) -> Locked {
        let (address, version) = (name.parse().unwrap(), Version::new(1, 0, 0));
        let release = Release { address, version, checksums: vec![checksum.to_owned()] };
        Locked { release, constraint: Constraint::default() }
    }

    #[test]
    fn a_file_is_written_back_as_opentofu_lays_it_out() {
        for saved in [BLOCKS.to_owned(), format!("\u{feff}{}", BLOCKS.replace('\n', "\r\n"))] {
            assert_eq!(LockFile::parse(&saved).unwrap().to_string(), format!("{HEADER}{BLOCKS}"));
        }
    }

    #[test]
    fn mistakes_name_the_cause() {
        for (text, cause) in [
            (BLOCKS.repeat(2), "widget has two blocks"),
            (BLOCKS.replace("hashes", "hashs"), "random: `hashs` is not one of"),
            (BLOCKS.replace("constraints", "version"), "`version` is set twice"),
            (BLOCKS.replace("3.9.0", "3.9"), "\"3.9\" is not a full version"),
            (BLOCKS.replace("provider", "module"), "found `module`"),
            (format!("<<<<<<< HEAD{BLOCKS}"), "line 1"),
            ("provider \"a/b\" {}".to_owned(), "`version` is missing"),
        ] {
            let message = LockFile::parse(&text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn a_mirrors_text_cannot_add_to_the_file() {
        let folder = tempfile::tempdir().unwrap();
        LockFile::store(folder.path(), locked("a", "h1:\"]}\nprovider \"b\" {")).unwrap();
        let file = LockFile::read(folder.path()).unwrap().unwrap();
        assert_eq!(file.providers().map(|it| it.release.checksums.len()).collect_vec(), [0]);
    }

    #[test]
    fn concurrent_writers_lose_no_block() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        std::thread::scope(|scope| {
            for name in ["a", "b", "c", "d", "e", "f"] {
                scope.spawn(move || LockFile::store(folder, locked(name, "zh:00")).unwrap());
            }
        });
        assert_eq!(LockFile::read(folder).unwrap().unwrap().providers().count(), 6);
    }
}
