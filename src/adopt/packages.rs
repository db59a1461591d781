//! Chooses the package of each provider in a state, and finds its binary.

use std::{
    collections::BTreeSet,
    path::{self, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{project::Project, stack::Plugin};
use crate::{
    loader::{self, Loaded, TRESTLE},
    package::{Arguments, FileName, Package, Source},
    platform,
    registry::{self, Address, Event, LockFile, Locked},
    terraform::Origin,
};

/// `--provider ADDRESS=VERSION`, or `ADDRESS=PATH`.
#[derive(Clone, Debug)]
pub struct Override {
    /// The end of a provider's full address.
    address: String,
    value: String,
}

/// Where the versions of a state's providers come from.
pub struct Versions<'a> {
    pub overrides: &'a [Override],
    /// The first that has a provider decides.
    pub lock_files: &'a [LockFile],
    /// The folder that an override's path starts from.
    pub typed_in: PathBuf,
}

/// The package that serves one provider of the state.
pub struct Supply {
    /// The provider's address in the state.
    pub source: String,
    pub package: Package,
    pub origin: Origin,
    pub plugin: Plugin,
    /// Those of `pulumi package add`.
    pub arguments: Vec<String>,
    pub is_declared: bool,
    /// The block to copy into the project's lock file.
    pub locked: Option<Locked>,
    /// The version that Terraform has locked, if the project has another.
    pub other_version: Option<String>,
}

impl FromStr for Override {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=').map(|(address, value)| (address.trim(), value.trim())) {
            Some((address, value)) if !address.is_empty() && !value.is_empty() => {
                Ok(Self { address: address.to_lowercase(), value: value.into() })
            }
            _ => Err("write ADDRESS=VERSION, such as hashicorp/random=3.9.0".into()),
        }
    }
}

impl Override {
    fn applies_to(&self, source: &str) -> bool {
        format!("/{source}").ends_with(&format!("/{}", self.address))
    }
}

impl Versions<'_> {
    pub fn ensure_overrides_apply(&self, sources: &BTreeSet<&str>) -> Result<()> {
        match self.overrides.iter().find(|it| !sources.iter().any(|source| it.applies_to(source))) {
            Some(Override { address, .. }) => bail!(
                "--provider {address} is none of the state's providers, which are {}",
                sources.iter().join(", ")
            ),
            None => Ok(()),
        }
    }

    /// A package that the project has already is kept. Others are downloaded, and not yet added.
    pub fn supply(
        &self,
        sources: &BTreeSet<&str>,
        project: &Project,
        events: &dyn Fn(Event),
    ) -> Result<Vec<Supply>> {
        let unknown = sources.iter().filter(|source| {
            declaration(project, source).is_none()
                && self.overridden(source).is_none()
                && self.locked(source).is_none()
        });
        let flags = unknown.map(|source| format!("\n  --provider {source}=VERSION")).join("");
        ensure!(
            flags.is_empty(),
            "a state does not record the versions of its providers, and no lock file beside it has \
             them. Pass --lock with the path of Terraform's .terraform.lock.hcl, or:{flags}"
        );
        let mut names = BTreeSet::from_iter(project.packages.iter().map(|it| it.name.clone()));
        let supply = |&source: &&str| {
            let supply = match declaration(project, source) {
                Some((plugin, arguments)) => self.declared(source, plugin, arguments, events),
                None => self.added(source, project, &mut names, events),
            };
            supply.with_context(|| format!("cannot get the provider {source}"))
        };
        sources.iter().map(supply).collect()
    }

    fn overridden(&self, source: &str) -> Option<&str> {
        self.overrides.iter().rfind(|it| it.applies_to(source)).map(|it| it.value.as_str())
    }

    fn locked(&self, source: &str) -> Option<&Locked> {
        let address = source.parse().ok()?;
        self.lock_files.iter().find_map(|file| file.get(&address))
    }

    fn declared(
        &self,
        source: &str,
        plugin: &Plugin,
        arguments: &[String],
        events: &dyn Fn(Event),
    ) -> Result<Supply> {
        let Loaded { package, origin } = loader::from_arguments(arguments, events)?;
        let wanted = match self.overridden(source) {
            Some(value) => Some(value.to_owned()).filter(|it| !platform::is_path(it)),
            None => self.locked(source).map(|it| it.release.version.to_string()),
        };
        Ok(Supply {
            source: source.into(),
            other_version: wanted.filter(|version| *version != package.version),
            package,
            origin,
            plugin: plugin.clone(),
            arguments: arguments.to_vec(),
            is_declared: true,
            locked: None,
        })
    }

    fn added(
        &self,
        source: &str,
        project: &Project,
        names: &mut BTreeSet<String>,
        events: &dyn Fn(Event),
    ) -> Result<Supply> {
        let address: Address = source.parse()?;
        let overridden = self.overridden(source);
        let locked = self.locked(source).filter(|locked| {
            overridden.is_none_or(|version| version == locked.release.version.to_string())
        });
        let mut arguments = match (overridden, locked) {
            (Some(path), _) if platform::is_path(path) => vec![self.path(path, project)?],
            (_, Some(locked)) => vec![source.into(), locked.release.version.to_string()],
            (version, None) => vec![source.into(), version.unwrap_or_default().into()],
        };
        if !names.insert(address.name().into()) {
            let name = format!("{}-{}", address.namespace(), address.name());
            ensure!(names.insert(name.clone()), "the project has other packages of its names");
            arguments.push(format!("--provider-name={name}"));
        }
        arguments.push("--delete-before-replace".into());
        let (package, executable) = loader::pin(&Arguments::parse(&arguments)?, |wanted| {
            Ok(match locked.filter(|locked| !locked.release.checksums.is_empty()) {
                Some(locked) => registry::prefetch_pinned(&locked.release, events)?,
                None => registry::prefetch(&wanted.address, &wanted.constraint, events)?,
            })
        })?;
        Ok(Supply {
            source: source.into(),
            package,
            origin: Origin::Executable(executable),
            plugin: Plugin::new(TRESTLE, env!("CARGO_PKG_VERSION").into(), None),
            arguments,
            is_declared: false,
            locked: locked.cloned(),
            other_version: None,
        })
    }

    /// A relative path stays so only if it holds from the program's folder, where plugins run.
    fn path(&self, typed: &str, project: &Project) -> Result<String> {
        if self.typed_in == project.program_folder && self.typed_in == project.folder {
            return Ok(typed.into());
        }
        Ok(self.typed_in.join(typed).to_string_lossy().into())
    }
}

/// The project's package of the provider. Both public registries count as its source.
fn declaration<'a>(project: &'a Project, source: &str) -> Option<&'a (Plugin, Vec<String>)> {
    let wanted: Address = source.parse().ok()?;
    project.packages.iter().filter_map(|it| it.served_by.as_ref()).find(|(_, arguments)| {
        Arguments::parse(arguments).is_ok_and(|arguments| match arguments.is_local() {
            true => {
                FileName::of(&arguments.source).is_some_and(|it| it.provider_type == wanted.name())
            }
            false => (arguments.source.parse::<Address>())
                .is_ok_and(|it| (it.namespace(), it.name()) == (wanted.namespace(), wanted.name())),
        })
    })
}

impl Supply {
    pub fn is_remote(&self) -> bool {
        matches!(self.package.source, Source::Remote { .. })
    }

    /// The package with only these resource types, for use from any folder.
    pub fn narrowed<'a>(&self, mut type_names: impl Iterator<Item = &'a str>) -> Result<Package> {
        let include = format!("--include={}", type_names.join(","));
        let arguments = Arguments::parse(&[&self.arguments[..], &[include]].concat())?;
        let mut source = self.package.source.clone();
        if let Source::Local { path, .. } = &mut source {
            *path = path::absolute(&path)?.to_string_lossy().into();
        }
        Ok(arguments.package(source, self.package.version.clone())?)
    }
}
