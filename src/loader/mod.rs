//! Turns arguments, a parameter value or a manifest into a provider to launch. All I/O is blocking.

mod checkout;
mod download;
mod installation;
mod local;
mod pins;
mod project;
mod reattach;
pub mod stand_in;

use std::io;
use std::path::PathBuf;

pub use self::download::{add_command, download_url};
pub use self::installation::{
    GO_BRIDGE, Installation, TRESTLE, executable_name, original_path, read_manifest,
};
use self::pins::Pins;
pub use self::project::{PackageEntry, Project, Requirement, scalar_text};
pub use self::stand_in::{Mode, StandIn};
use crate::package::{self, Arguments, Package, Source, UNKNOWN_VERSION};
use crate::registry::{self, Address, Event, Installed, Release};
use crate::terraform::Origin;

/// A package, and the provider that serves it.
pub struct Loaded {
    pub package: Package,
    pub origin: Origin,
}

/// Why a provider cannot be loaded, as a message for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Package(#[from] package::Error),
    #[error(transparent)]
    Registry(#[from] registry::Error),
    /// Files are opened through `fs_err`, so the message names the path.
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot use the manifest {}: {cause}", path.display())]
    StandIn { path: PathBuf, cause: stand_in::ManifestError },
    #[error("{0}")]
    Invalid(String),
}

/// Finds the provider that the arguments of `pulumi package add trestle` ask for, and pins it. The
/// project's lock file is obeyed, and not changed.
pub fn from_arguments(args: &[String], events: &dyn Fn(Event)) -> Result<Loaded, Error> {
    let arguments = Arguments::parse(args)?;
    let mut loaded = find(&arguments, events)?;
    let pages = arguments.checkout().and_then(|path| checkout::read(path, events));
    loaded.package.pages = pages.map(Into::into);
    Ok(loaded)
}

fn find(arguments: &Arguments, events: &dyn Fn(Event)) -> Result<Loaded, Error> {
    if !arguments.is_local() {
        let address = arguments.source.parse::<Address>()?.to_string();
        let source = Source::Remote { address, checksums: Vec::new() };
        if let Some(origin) = reattach::find(&source)? {
            let package = arguments.package(source, UNKNOWN_VERSION.to_owned())?;
            return Ok(Loaded { package, origin });
        }
    }
    let (package, executable) = pin(arguments, |wanted| match Project::current() {
        Some(project) => Pins::read(project, wanted, events)?.install(events),
        None => Ok(registry::resolve(&wanted.address, &wanted.constraint, events)?),
    })?;
    load(package, |_| Ok(executable))
}

/// Records in the project's lock file the `package` that [`from_arguments`] gave for `args`.
pub fn lock(args: &[String], package: &Package, events: &dyn Fn(Event)) -> Result<(), Error> {
    // A development override or a provider that is already running has no checksums, and no real version.
    if let Source::Remote { address, checksums } = &package.source
        && !checksums.is_empty()
        && let Some(project) = Project::current()
        && let Some(wanted) = Requirement::of(&Arguments::parse(args)?)?
    {
        let release = release(address, &package.version, checksums)?;
        // `from_arguments` has given the warnings about reading.
        Pins::read(project, wanted, &|_| ())?.record(release, events);
    }
    Ok(())
}

/// Finds the provider that an SDK or a stack has pinned.
pub fn from_value(value: &[u8], events: &dyn Fn(Event)) -> Result<Loaded, Error> {
    load(Package::from_value(value)?, |package| find_executable(package, events))
}

/// The package that `arguments` ask for and its binary, which `fetch` supplies unless it is local.
pub fn pin(
    arguments: &Arguments,
    fetch: impl FnOnce(Requirement) -> Result<Installed, Error>,
) -> Result<(Package, PathBuf), Error> {
    let Some(wanted) = Requirement::of(arguments)? else { return local::pin(arguments) };
    let Installed { release, executable } = fetch(wanted)?;
    let Release { address, version, checksums } = release;
    let source = Source::Remote { address: address.to_string(), checksums };
    Ok((arguments.package(source, version.to_string())?, executable))
}

/// Uses a running provider that the environment names for reattaching, or else calls `executable`.
fn load(
    package: Package,
    executable: impl FnOnce(&Package) -> Result<PathBuf, Error>,
) -> Result<Loaded, Error> {
    let origin = match reattach::find(&package.source)? {
        Some(running) => running,
        None => Origin::Executable(executable(&package)?),
    };
    Ok(Loaded { package, origin })
}

fn find_executable(package: &Package, events: &dyn Fn(Event)) -> Result<PathBuf, Error> {
    match &package.source {
        Source::Local { path, .. } => local::find(path.as_ref()),
        Source::Remote { address, checksums } => {
            let mut release = release(address, &package.version, checksums)?;
            // The lock file may cover more platforms, and the Go bridge's values have no checksums.
            if let Some(locked) = pins::locked_checksums(&release)? {
                release.checksums = locked;
            }
            Ok(registry::install(&release, events)?.executable)
        }
    }
}

fn release(address: &str, version: &str, checksums: &[String]) -> Result<Release, Error> {
    let invalid = |_| Error::Invalid(format!("{version:?} is not a version of {address}"));
    let version = version.parse().map_err(invalid)?;
    Ok(Release { address: address.parse()?, version, checksums: checksums.to_vec() })
}
