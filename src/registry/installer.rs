//! Installs a provider from the first of: a development override, the cache, Terraform's plugin
//! cache, the sources.

use std::path::{Path, PathBuf};

use semver::Version;

use super::cache::{Cache, Cached, Contents, Entry, unpacked_folder};
use super::catalog::Catalog;
use super::config::Config;
use super::environment::Environment;
use super::error::{Result, error};
use super::http::Http;
use super::source::{Location, Package};
use super::{Address, Constraint, Event, Events, Installed, Platform, Release, archive, checksum};

pub(super) struct Installer<'a> {
    environment: Environment,
    config: Config,
    events: Events<'a>,
}

/// A package that has been fetched into a scratch folder and has passed every check.
pub(super) struct Staged {
    pub archive: Option<PathBuf>,
    pub folder: PathBuf,
    pub executable: PathBuf,
    pub checksums: Vec<String>,
}

impl<'a> Installer<'a> {
    pub fn new(environment: Environment, events: Events<'a>) -> Self {
        Self { config: Config::load(&environment, events), environment, events }
    }

    pub fn http(&self) -> Http<'_> {
        Http::new(&self.environment, &self.config.credentials, self.events)
    }

    pub fn catalog<'b>(&'b self, address: &'b Address, http: &'b Http<'b>) -> Catalog<'b> {
        Catalog::new(address, &self.config, &self.environment, http, self.events)
    }

    pub fn resolve(&self, address: &Address, constraint: &Constraint) -> Result<Installed> {
        let installed = |version, checksums, executable| Installed {
            release: Release { address: address.clone(), version, checksums },
            executable,
        };
        if let Some(executable) = self.dev_override(address)? {
            let version = constraint.exact().cloned();
            let version = version.unwrap_or(Version::new(0, 0, 0));
            return Ok(installed(version, Vec::new(), executable));
        }
        let cache = Cache::locate(&self.environment)?;
        let entries = cache.entries_of(address)?.into_iter().filter(Entry::has_package);
        let cached_versions: Vec<_> = entries.map(|entry| entry.version).collect();
        let http = self.http();
        let mut catalog = self.catalog(address, &http);
        let version = catalog.choose(constraint, &cached_versions)?;
        let entry = cache.entry(address, &version);

        // A copy that another tool cached has no published checksums to pin, so it is used only
        // if no source has the version.
        let has_published_checksums = |cached: &Cached| !cached.published.is_empty();
        let fallback = match self.usable_cached(&entry, &[])? {
            Some(cached) if has_published_checksums(&cached) => {
                return Ok(installed(version, cached.published, cached.executable));
            }
            other => other,
        };
        let cached = match catalog.find(&version, &Platform::current()) {
            Ok(package) => {
                self.install_package(&entry, &[], has_published_checksums, package, &http)?
            }
            Err(failure) => {
                let fallback = match fallback {
                    None => self.copy_from_plugin_cache(&entry, &[], &http)?,
                    cached => cached,
                };
                let Some(cached) = fallback else {
                    return Err(failure);
                };
                self.warn(format!(
                    "using the copy of {address} {version} that another tool cached, \
                     and pinning no checksums, because no source confirms it: {failure}"
                ));
                cached
            }
        };
        Ok(installed(version, cached.published, cached.executable))
    }

    pub fn install(&self, release: &Release) -> Result<Installed> {
        let executable = match self.dev_override(&release.address)? {
            Some(executable) => executable,
            None => self.install_pinned(release)?.executable,
        };
        Ok(Installed { release: release.clone(), executable })
    }

    fn install_pinned(&self, release: &Release) -> Result<Cached> {
        let pinned = &release.checksums;
        let entry = Cache::locate(&self.environment)?.entry(&release.address, &release.version);
        if let Some(cached) = self.usable_cached(&entry, pinned)? {
            return Ok(cached);
        }
        let http = self.http();
        if let Some(cached) = self.copy_from_plugin_cache(&entry, pinned, &http)? {
            return Ok(cached);
        }
        let mut catalog = self.catalog(&release.address, &http);
        let package = catalog.find(&release.version, &Platform::current())?;
        self.install_package(&entry, pinned, |_| true, package, &http)
    }

    fn dev_override(&self, address: &Address) -> Result<Option<PathBuf>> {
        let Some(folder) = self.config.dev_override(address) else {
            return Ok(None);
        };
        let prefix = address.file_prefix();
        let executable = archive::find_executable(folder, &prefix)?.ok_or_else(|| {
            error!(
                "dev_overrides in the CLI config points to {}, which holds no {prefix}. \
                 Build the provider there, or remove the override",
                folder.display()
            )
        })?;
        self.warn(format!(
            "dev_overrides in the CLI config replaces {address} with {}; \
             its version and checksums are not checked",
            executable.display()
        ));
        Ok(Some(std::path::absolute(executable)?))
    }

    fn usable_cached(&self, entry: &Entry, pinned: &[String]) -> Result<Option<Cached>> {
        match entry.inspect(pinned)? {
            Contents::Usable(cached) => {
                if let Some(failure) = &self.config.failure {
                    self.warn(format!("using the cached provider without a CLI config: {failure}"));
                }
                return Ok(Some(cached));
            }
            Contents::Nothing => {}
            Contents::Unusable => self.warn(format!(
                "the cached copy in {} matches none of the checksums known for it, \
                 so it is being fetched again",
                entry.folder.display()
            )),
        }
        Ok(None)
    }

    /// Copies from Terraform's plugin cache. Its writes are not atomic, so as in Terraform an entry
    /// counts only if it matches a pinned checksum, or the user has waived that.
    fn copy_from_plugin_cache(
        &self,
        entry: &Entry,
        pinned: &[String],
        http: &Http,
    ) -> Result<Option<Cached>> {
        let Some(root) = &self.config.plugin_cache else {
            return Ok(None);
        };
        let folder = unpacked_folder(root, &entry.address, &entry.version);
        let is_trusted = folder.is_dir()
            && match pinned {
                [] => self.config.trusts_plugin_cache,
                _ => pinned.contains(&checksum::of_folder(&folder)?),
            };
        if !is_trusted {
            return Ok(None);
        }
        let package =
            Package { location: Location::Folder(folder), expected: Vec::new(), published: None };
        self.install_package(entry, pinned, |_| true, package, http).map(Some)
    }

    /// Installs `package`, unless another process has meanwhile cached one that `is_acceptable`.
    fn install_package(
        &self,
        entry: &Entry,
        pinned: &[String],
        is_acceptable: impl Fn(&Cached) -> bool,
        package: Package,
        http: &Http,
    ) -> Result<Cached> {
        let lock = entry.lock()?;
        if let Contents::Usable(cached) = entry.inspect(pinned)?
            && is_acceptable(&cached)
        {
            return Ok(cached);
        }
        let what = format!("{} {}", entry.address, entry.version);
        let staged = stage(&entry.address, &package, &lock.scratch, http, &what)?;
        check_pins(&staged, pinned, &package.location)?;
        let published = (package.published).map(|all| [all, staged.checksums.clone()].concat());
        let mut published = published.unwrap_or_default();
        published.sort();
        published.dedup();
        lock.commit(&staged.folder, &staged.executable, staged.checksums, published)
    }

    fn warn(&self, warning: String) {
        (self.events)(Event::Warning(warning));
    }
}

/// Fetches and unpacks `package` in `scratch`, and verifies it against its source's checksums.
pub(super) fn stage(
    address: &Address,
    package: &Package,
    scratch: &Path,
    http: &Http,
    what: &str,
) -> Result<Staged> {
    let Package { location, expected, .. } = package;
    let check = |actual: &[String]| {
        if checksum::satisfies(actual, expected) {
            return Ok(());
        }
        Err(error!(
            "{location} has the checksum {}, but its source lists {}. It was damaged or altered, \
             so nothing was installed. Try again, and tell the source's operator if it persists",
            actual.join(" and "),
            expected.join(" and ")
        ))
    };
    let not_installable = |cause| error!("{location} cannot be installed: {cause}");

    let folder = scratch.join("package");
    let archive = match location {
        Location::Download(url) => {
            let path = scratch.join("package.zip");
            http.download(url, &path, what)?;
            Some(path)
        }
        Location::Archive(path) => Some(path.clone()),
        Location::Folder(path) => {
            archive::copy(path, &folder)?;
            None
        }
    };
    let mut checksums = Vec::new();
    if let Some(archive) = &archive {
        checksums.push(checksum::of_archive(archive)?);
        // If only `zh:` checksums are expected, verify the archive before unpacking it.
        if !(expected.iter()).any(|it| it.starts_with(checksum::OF_CONTENTS)) {
            check(&checksums)?;
        }
        archive::unpack(archive, &folder).map_err(not_installable)?;
        checksums.extend(checksum::of_archive_entries(archive, &folder)?);
    }
    checksums.insert(0, checksum::of_folder(&folder)?);
    check(&checksums)?;

    let prefix = address.file_prefix();
    let executable = archive::find_executable(&folder, &prefix)?
        .ok_or_else(|| not_installable(error!("it has no file named {prefix} at its top level")))?;
    crate::platform::set_mode(&executable, crate::platform::EXECUTABLE)?;
    Ok(Staged { archive, folder, executable, checksums })
}

fn check_pins(staged: &Staged, pinned: &[String], location: &Location) -> Result<()> {
    if checksum::satisfies(&staged.checksums, pinned) {
        return Ok(());
    }
    let hint = match staged.archive {
        Some(_) => "",
        None => " (`zh:` checksums can confirm only a mirror of zip archives)",
    };
    Err(error!(
        "{location} has the checksum {}, which is not among those pinned{hint}, so nothing was \
         installed. If it was pinned from a mirror with no build for {}, run `trestle providers \
         lock`. Otherwise the release has changed: if you trust it, delete its block from \
         .terraform.lock.hcl and run `pulumi package add` again",
        staged.checksums.join(" and "),
        Platform::current()
    ))
}

#[cfg(test)]
mod tests;
