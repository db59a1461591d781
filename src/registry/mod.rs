//! Finds, verifies and caches provider binaries.
//!
//! All I/O here is blocking. The user's CLI config lists the sources that a provider may come from.
//! The catalog queries them in order. The installer verifies the package and moves it into the
//! cache with one rename.

mod address;
mod archive;
mod cache;
mod catalog;
mod checksum;
mod config;
mod constraint;
mod credentials;
mod environment;
mod error;
mod export;
mod hcl;
mod http;
mod installer;
mod lock_file;
mod netrc;
mod platform;
mod platform_checksums;
mod proxy;
mod signature;
mod source;
pub mod text_file;

use std::path::{Path, PathBuf};

use semver::Version;

pub use self::address::Address;
pub use self::cache::{Cache, Entry};
pub use self::constraint::Constraint;
pub use self::error::Error;
pub use self::lock_file::{LockFile, Locked};
pub use self::platform::Platform;
use self::{environment::Environment, installer::Installer};

/// One version of one provider, as a package pins it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    pub address: Address,
    pub version: Version,
    /// `zh:` and `h1:` checksums, for every platform that the source knew. A package must match
    /// one of them. When there are none, only the source's own checks apply.
    pub checksums: Vec<String>,
}

/// A release that is ready to launch.
#[derive(Clone, Debug)]
pub struct Installed {
    pub release: Release,
    pub executable: PathBuf,
}

/// What the user should see while an install runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Sent a few times a second. A download starts with `done` at zero, again after a retry, and
    /// ends with `done` equal to `total`.
    Downloading {
        what: String,
        done: u64,
        total: Option<u64>,
    },
    Warning(String),
}

type Events<'a> = &'a dyn Fn(Event);

/// Installs the newest version that meets `constraint`, and returns the checksums to pin.
pub fn resolve(
    address: &Address,
    constraint: &Constraint,
    events: &dyn Fn(Event),
) -> Result<Installed, Error> {
    let installer = Installer::new(Environment::current(), events);
    installer
        .resolve(address, constraint)
        .map_err(|error| error.while_fetching(address, constraint))
}

/// Installs a pinned release. For a cached one this reads a few small files and nothing else.
pub fn install(release: &Release, events: &dyn Fn(Event)) -> Result<Installed, Error> {
    let installer = Installer::new(Environment::current(), events);
    installer
        .install(release)
        .map_err(|error| error.while_fetching(&release.address, &release.version))
}

/// Like [`resolve`], but downloads even if automatic plugin acquisition is disabled. For commands.
pub fn prefetch(
    address: &Address,
    constraint: &Constraint,
    events: &dyn Fn(Event),
) -> Result<Installed, Error> {
    let installer = Installer::new(Environment::current().allowing_downloads(), events);
    installer
        .resolve(address, constraint)
        .map_err(|error| error.while_fetching(address, constraint))
}

/// Like [`install`], but downloads even if automatic plugin acquisition is disabled. For commands.
pub fn prefetch_pinned(release: &Release, events: &dyn Fn(Event)) -> Result<Installed, Error> {
    let installer = Installer::new(Environment::current().allowing_downloads(), events);
    installer
        .install(release)
        .map_err(|error| error.while_fetching(&release.address, &release.version))
}

/// The newest version that the sources list and `constraint` allows. The cache is not consulted.
pub fn newest(
    address: &Address,
    constraint: &Constraint,
    events: &dyn Fn(Event),
) -> Result<Version, Error> {
    let installer = Installer::new(Environment::current().allowing_downloads(), events);
    installer
        .catalog(address, &installer.http())
        .choose(constraint, &[])
        .map_err(|error| error.while_fetching(address, constraint))
}

/// Downloads the builds of `release` for `platforms`, and returns its checksums with theirs added.
pub fn checksums_for(
    release: &Release,
    platforms: &[Platform],
    events: &dyn Fn(Event),
) -> Result<Vec<String>, Error> {
    let installer = Installer::new(Environment::current().allowing_downloads(), events);
    platform_checksums::extend(&installer, release, platforms)
        .map_err(|error| error.while_fetching(&release.address, &release.version))
}

/// Adds the newest version that meets `constraint` to the mirror in `folder`, and returns the
/// archives written.
pub fn mirror(
    address: &Address,
    constraint: &Constraint,
    platforms: &[Platform],
    folder: &Path,
    events: &dyn Fn(Event),
) -> Result<Vec<PathBuf>, Error> {
    let installer = Installer::new(Environment::current().allowing_downloads(), events);
    export::write(&installer, address, constraint, platforms, folder)
        .map_err(|error| error.while_fetching(address, constraint))
}

/// Streams any file to `path`, through the proxy and with the certificates that registries get.
pub fn download(url: &url::Url, path: &Path) -> Result<(), Error> {
    let (environment, credentials) = (Environment::current(), Default::default());
    http::Http::new(&environment, &credentials, &|_| {}).download(url, path, "")
}

/// The cache that [`install`] uses.
pub fn cache() -> Result<Cache, Error> {
    Cache::locate(&Environment::current())
}
