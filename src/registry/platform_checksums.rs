//! Extends a release's checksums to more platforms, without accepting a release that has changed.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::error::{Result, error};
use super::installer::{Installer, stage};
use super::{Platform, Release, checksum};

/// The checksums of `release`, with those of its builds for `platforms`.
pub(super) fn extend(
    installer: &Installer,
    release: &Release,
    platforms: &[Platform],
) -> Result<Vec<String>> {
    let Release { address, version, checksums: pinned } = release;
    let http = installer.http();
    let mut catalog = installer.catalog(address, &http);
    // Every checksum that the sources gave, for any platform.
    let mut confirmed = BTreeSet::new();
    let mut fetch = |platform: &Platform| -> Result<Vec<String>> {
        let package = catalog.find(version, platform)?;
        let (scratch, what) = (tempfile::tempdir()?, format!("{address} {version} for {platform}"));
        let checksums = stage(address, &package, scratch.path(), &http, &what)?.checksums;
        confirmed.extend(package.published.into_iter().flatten().chain(checksums.clone()));
        Ok(checksums)
    };
    let builds: Vec<_> = platforms.iter().map(&mut fetch).try_collect()?;

    // Checksums do not name their platforms. A build that matches none is a new platform's only if
    // every pinned checksum belongs to some other build.
    let mut named = platforms.iter().zip(&builds);
    if let Some((platform, _)) = named.find(|(_, build)| !checksum::satisfies(build, pinned)) {
        if !platforms.contains(&Platform::current()) {
            fetch(&Platform::current()).ok();
        }
        if let Some(unconfirmed) = pinned.iter().find(|it| !confirmed.contains(*it)) {
            return Err(error!(
                "the build for {platform} matches no locked checksum, and no build has the locked \
                 {unconfirmed}. If that belongs to another platform, name that one in --platform \
                 too. Otherwise the release has changed: if you trust it, delete the provider's \
                 block from the lock file and run this again"
            ));
        }
    }
    Ok(builds.into_iter().flatten().chain(pinned.clone()).sorted().dedup().collect())
}
