//! How a project's lock file decides which release a package gets.
//!
//! `pulumi package add` and `pulumi install` send the plugin the same request. They are told apart
//! by the project file: `install` asks for what it declares, and `package add` has yet to write it.

use semver::Version;

use super::{Error, Project, Requirement};
use crate::registry::{self, Constraint, Event, Installed, LockFile, Locked, Release};

/// A requirement, with what its project says about the same provider.
pub(super) struct Pins {
    project: Project,
    wanted: Requirement,
    declared: Vec<Requirement>,
    lock_file: Option<LockFile>,
}

#[derive(Debug, PartialEq, Eq)]
enum Status<'a> {
    /// The lock file has a version that the requirement allows.
    Locked(&'a Locked),
    /// It has such a version only for Terraform's registry, whose builds may differ.
    LockedForTerraform(&'a Version),
    Unlocked,
    /// The project has no lock file and nothing is being added, so it stays without one.
    NoLockFile,
    /// `package add` asks for a range that leaves the locked version out.
    Moving(&'a Locked),
    /// The project file and the lock file disagree.
    Contradicted(&'a Locked),
    /// Another package of the project has the provider's one block, at another version.
    HeldBy(&'a Requirement),
}

impl Pins {
    pub fn read(
        project: Project,
        wanted: Requirement,
        events: &dyn Fn(Event),
    ) -> Result<Self, Error> {
        // Pulumi has accepted the project file, so a stricter YAML parser must not stop the command.
        let declared = project.requirements().unwrap_or_else(|cause| {
            events(Event::Warning(format!("{cause}. The package is locked as if it were new")));
            Vec::new()
        });
        let lock_file = LockFile::read(&project.folder)?;
        Ok(Self { project, wanted, declared, lock_file })
    }

    /// Installs the locked release, or else the newest that the requirement allows.
    pub fn install(&self, events: &dyn Fn(Event)) -> Result<Installed, Error> {
        let Requirement { address, constraint, package_name } = &self.wanted;
        let constraint = match self.status() {
            Status::Locked(Locked { release, .. }) if !release.checksums.is_empty() => {
                return Ok(registry::install(release, events)?);
            }
            Status::Locked(locked) => &Constraint::exactly(&locked.release.version),
            Status::LockedForTerraform(version) => &Constraint::exactly(version),
            Status::Contradicted(locked) => {
                return Err(Error::Invalid(format!(
                    "{} locks {address} at {}, which the package {package_name} does not allow: it \
                     asks for {:?}. Run `trestle providers upgrade {address}` to move the lock",
                    LockFile::path_in(&self.project.folder).display(),
                    locked.release.version,
                    constraint.to_string()
                )));
            }
            Status::Unlocked | Status::NoLockFile | Status::Moving(_) | Status::HeldBy(_) => {
                constraint
            }
        };
        Ok(registry::resolve(address, constraint, events)?)
    }

    /// Writes the release that [`Self::install`] gave to the lock file.
    pub fn record(&self, release: Release, events: &dyn Fn(Event)) {
        let (address, version) = (&release.address, &release.version);
        let warn = |warning| events(Event::Warning(warning));
        match self.status() {
            Status::NoLockFile | Status::Contradicted(_) => return,
            Status::Locked(old) if self.is_declared() && old.release == release => return,
            Status::HeldBy(other) => {
                return warn(format!(
                    "{address} {version} is not locked: the lock file holds one version of a \
                     provider, and the package {} uses that one",
                    other.package_name
                ));
            }
            Status::LockedForTerraform(_) => warn(format!(
                "{address} takes its version, {version}, from the lock file's block for \
                 registry.terraform.io, but not its checksums, because the two registries' builds \
                 may differ. To keep those too, put that host in the package's address"
            )),
            Status::Moving(old) => warn(format!(
                "the lock file moves {address} from {} to {version}",
                old.release.version
            )),
            Status::Locked(_) | Status::Unlocked => {}
        }
        let locked = Locked { release, constraint: self.wanted.constraint.clone() };
        if let Err(cause) = LockFile::store(&self.project.folder, locked) {
            warn(format!("the lock file was not written: {cause}"));
        }
    }

    fn status(&self) -> Status<'_> {
        let Requirement { address, constraint, package_name } = &self.wanted;
        let Some(file) = &self.lock_file else {
            return if self.is_declared() { Status::NoLockFile } else { Status::Unlocked };
        };
        let Some(locked) = file.get(address) else {
            let version = file.terraforms_version(address, constraint);
            return version.map_or(Status::Unlocked, Status::LockedForTerraform);
        };
        let version = &locked.release.version;
        let holder = self.declared.iter().find(|other| {
            other.package_name != *package_name
                && other.address == *address
                && other.constraint.covers(version)
        });
        match holder {
            _ if constraint.covers(version) => Status::Locked(locked),
            Some(holder) => Status::HeldBy(holder),
            None if self.is_declared() => Status::Contradicted(locked),
            None => Status::Moving(locked),
        }
    }

    fn is_declared(&self) -> bool {
        self.declared.contains(&self.wanted)
    }
}

/// The checksums that the current project locks for the version in `release`, if it locks any.
pub(super) fn locked_checksums(release: &Release) -> Result<Option<Vec<String>>, Error> {
    let Some(project) = Project::current() else { return Ok(None) };
    let file = LockFile::read(&project.folder)?.unwrap_or_default();
    Ok(file
        .get(&release.address)
        .map(|locked| &locked.release)
        .filter(|locked| locked.version == release.version && !locked.checksums.is_empty())
        .map(|locked| locked.checksums.clone()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::package::Arguments;

    /// The status of `wanted` in a project that declares `declared` and has `locked` at 3.6.0.
    fn status(wanted: &str, declared: &[&str], locked: Option<&str>) -> String {
        let requirement = |line: &str| {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            Requirement::of(&Arguments::parse(&words).unwrap()).unwrap().unwrap()
        };
        let folder = tempfile::tempdir().unwrap();
        fs_err::write(folder.path().join("Pulumi.yaml"), "").unwrap();
        if let Some(address) = locked {
            let block = format!("provider {address:?} {{ version = \"3.6.0\" }}");
            fs_err::write(LockFile::path_in(folder.path()), block).unwrap();
        }
        let project = Project::around(folder.path()).unwrap();
        let mut pins = Pins::read(project, requirement(wanted), &|_| ()).unwrap();
        pins.declared = declared.iter().map(|line| requirement(line)).collect();
        format!("{:?}", pins.status()).split('(').next().unwrap().to_owned()
    }

    #[test]
    fn only_a_new_range_moves_a_locked_version() {
        let terraforms = Some("registry.terraform.io/hashicorp/x");
        for (wanted, declared, locked, expected) in [
            ("x ~>3.6", &[][..], None, "Unlocked"),
            ("x ~>3.6", &["x ~>3.6"], None, "NoLockFile"),
            ("x ~>3.6", &["x ~>3.6"], Some("y"), "Unlocked"),
            ("x ~>3.6", &["x ~>3.6"], Some("x"), "Locked"),
            ("x", &["x ~>3.6"], Some("x"), "Locked"),
            ("x 4", &["x ~>3.6"], Some("x"), "Moving"),
            ("x 4", &["x 4"], Some("x"), "Contradicted"),
            ("x 4 --name=new", &["x ~>3.6"], Some("x"), "HeldBy"),
            ("x 4", &["x 4", "x 3.6 --name=old"], Some("x"), "HeldBy"),
            ("x ~>3.6", &[], terraforms, "LockedForTerraform"),
            ("x 4", &[], terraforms, "Unlocked"),
        ] {
            assert_eq!(status(wanted, declared, locked), expected, "{wanted} in {declared:?}");
        }
    }
}
