//! Turns arguments, a parameter value or a manifest into a provider to launch. All I/O is blocking.

mod installation;
mod local;
mod reattach;

use std::io;
use std::path::PathBuf;

pub use self::installation::{GO_BRIDGE, Installation, TRESTLE, executable_name, read_manifest};
use crate::package::{self, Arguments, Package, Source, UNKNOWN_VERSION};
use crate::registry::{self, Address, Constraint, Event, Installed, Release};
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
    #[error("{0}")]
    Invalid(String),
}

/// Finds the provider that the arguments of `pulumi package add trestle` ask for, and pins it.
pub fn from_arguments(args: &[String], events: &dyn Fn(Event)) -> Result<Loaded, Error> {
    let arguments = Arguments::parse(args)?;
    if !arguments.is_local() {
        let address = arguments.source.parse::<Address>()?.to_string();
        let source = Source::Remote { address, checksums: Vec::new() };
        if let Some(origin) = reattach::find(&source)? {
            let package = arguments.package(source, UNKNOWN_VERSION.to_owned())?;
            return Ok(Loaded { package, origin });
        }
    }
    let (package, executable) =
        pin(&arguments, |address, constraint| registry::resolve(address, constraint, events))?;
    load(package, |_| Ok(executable))
}

/// Finds the provider that an SDK or a stack has pinned.
pub fn from_value(value: &[u8], events: &dyn Fn(Event)) -> Result<Loaded, Error> {
    load(Package::from_value(value)?, |package| find_executable(package, events))
}

/// The package that `arguments` ask for and its binary, which `fetch` supplies unless it is local.
pub fn pin(
    arguments: &Arguments,
    fetch: impl FnOnce(&Address, &Constraint) -> Result<Installed, registry::Error>,
) -> Result<(Package, PathBuf), Error> {
    if arguments.is_local() {
        return local::pin(arguments);
    }
    let constraint = arguments.version.as_deref().unwrap_or_default().parse()?;
    let Installed { release, executable } = fetch(&arguments.source.parse()?, &constraint)?;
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
            let version = package.version.parse().map_err(|_| {
                Error::Invalid(format!("{:?} is not a version of {address}", package.version))
            })?;
            let release =
                Release { address: address.parse()?, version, checksums: checksums.clone() };
            Ok(registry::install(&release, events)?.executable)
        }
    }
}
