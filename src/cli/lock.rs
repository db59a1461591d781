//! The `trestle providers` commands that work on a project's lock file.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::loader::Project;
use crate::registry::{self, Address, Constraint, Event, LockFile, Locked, Platform, Release};

type Events<'a> = &'a dyn Fn(Event);

/// The lock file of the current project, which need not exist yet.
pub struct ProjectLock {
    folder: PathBuf,
    file: LockFile,
    /// The range of each provider: the project file's, or else the lock file's.
    constraints: BTreeMap<Address, Constraint>,
}

impl ProjectLock {
    /// Opens the lock file for work on the provider `only`, or on all.
    pub fn open(only: Option<&Address>) -> Result<Self> {
        let project = Project::current().context(
            "there is no Pulumi.yaml in this folder or above it. Run this in a Pulumi project",
        )?;
        let file = LockFile::read(&project.folder)?.unwrap_or_default();
        let locked = file.providers().map(|it| (it.release.address.clone(), it.constraint.clone()));
        let mut constraints: BTreeMap<_, _> = locked.collect();
        // Where several packages have one provider, the one that uses the locked version comes last
        // and so decides.
        let mut requirements = project.requirements()?;
        requirements.sort_by_key(|wanted| {
            file.get(&wanted.address)
                .is_some_and(|it| wanted.constraint.covers(&it.release.version))
        });
        constraints.extend(requirements.into_iter().map(|it| (it.address, it.constraint)));
        constraints.retain(|address, _| only.is_none_or(|only| only == address));
        ensure!(
            !constraints.is_empty(),
            "the project in {} has no package of {}. Add one with `pulumi package add trestle`",
            project.folder.display(),
            only.map_or_else(|| "a registry's provider".to_owned(), Address::to_string)
        );
        Ok(Self { folder: project.folder, file, constraints })
    }

    /// Fills the cache with the locked releases, and prints the path of each binary.
    pub fn fetch(&self, events: Events, out: &mut impl Write) -> Result<()> {
        ensure!(
            self.file.providers().next().is_some(),
            "no provider is locked in {}. Run `trestle providers lock`, or name a provider",
            LockFile::path_in(&self.folder).display()
        );
        for Locked { release, .. } in self.file.providers() {
            let installed = registry::prefetch_pinned(release, events)?;
            writeln!(out, "{}", installed.executable.display())?;
        }
        Ok(())
    }

    /// Moves each provider to the newest version in its range.
    pub fn upgrade(&self, events: Events, out: &mut impl Write) -> Result<()> {
        let mut moved_any = false;
        for (address, constraint) in &self.constraints {
            let version = registry::newest(address, constraint, events)?;
            let release = match self.file.get(address).map(|it| &it.release) {
                // The checksums stay, so that a release that was changed is still refused.
                Some(old) if old.version == version => {
                    self.store(old.clone(), constraint)?;
                    writeln!(out, "{address} stays at {version}")?;
                    continue;
                }
                _ => fetch_newest(address, &Constraint::exactly(&version), events)?,
            };
            self.store(release, constraint)?;
            match self.file.get(address) {
                Some(old) => writeln!(out, "{address} {} -> {version}", old.release.version)?,
                None => writeln!(out, "Locked {address} {version}")?,
            }
            moved_any = true;
        }
        if moved_any {
            writeln!(out, "To make the SDKs match: pulumi install")?;
        }
        Ok(())
    }

    /// Locks the providers that have no block yet, and adds the checksums of `platforms` to all.
    pub fn lock(&self, platforms: &[Platform], events: Events, out: &mut impl Write) -> Result<()> {
        for (address, constraint) in &self.constraints {
            let Locked { release, constraint } = match self.file.get(address) {
                Some(locked) => locked.clone(),
                None => Locked {
                    release: fetch_newest(address, &self.first_range(address, constraint), events)?,
                    constraint: constraint.clone(),
                },
            };
            let checksums = registry::checksums_for(&release, platforms, events)?;
            let report = format!("Locked {address} {}", release.version);
            self.store(Release { checksums, ..release }, &constraint)?;
            writeln!(out, "{report}")?;
        }
        Ok(())
    }

    /// The range for a provider that has no block: Terraform's locked version, if `wanted` allows it.
    fn first_range(&self, address: &Address, wanted: &Constraint) -> Constraint {
        match self.file.terraforms_version(address, wanted) {
            Some(version) => Constraint::exactly(version),
            None => wanted.clone(),
        }
    }

    fn store(&self, release: Release, constraint: &Constraint) -> Result<()> {
        Ok(LockFile::store(&self.folder, Locked { release, constraint: constraint.clone() })?)
    }
}

fn fetch_newest(address: &Address, constraint: &Constraint, events: Events) -> Result<Release> {
    let release = registry::prefetch(address, constraint, events)?.release;
    ensure!(
        !release.checksums.is_empty(),
        "{address} cannot be locked, because no registry or mirror supplied it. Remove any \
         dev_overrides for it from the CLI config, and check that a source has it"
    );
    Ok(release)
}
