//! The sources that one provider may come from. They are queried in order, and only when needed.

use std::cell::OnceCell;

use semver::Version;

use super::config::{Config, SourceSpec};
use super::environment::{Environment, NO_DOWNLOADS};
use super::error::{Error, Result, error};
use super::http::Http;
use super::source::{FilesystemMirror, NetworkMirror, Package, Registry, Source};
use super::{Address, Constraint, Event, Events, Platform};

const VERSIONS_SHOWN: usize = 5;

pub(super) struct Catalog<'a> {
    address: &'a Address,
    config: &'a Config,
    environment: &'a Environment,
    http: &'a Http<'a>,
    events: Events<'a>,
    specs: Vec<SourceSpec>,
    /// The sources queried so far. `queried[i]` belongs to `specs[i]`.
    queried: Vec<QueriedSource<'a>>,
    /// Whether a source was left out because downloads are disabled.
    skipped_remote_sources: bool,
}

struct QueriedSource<'a> {
    source: Box<dyn Source + 'a>,
    versions: Vec<Version>,
}

impl<'a> Catalog<'a> {
    pub fn new(
        address: &'a Address,
        config: &'a Config,
        environment: &'a Environment,
        http: &'a Http<'a>,
        events: Events<'a>,
    ) -> Self {
        let mut specs = config.sources(address, environment);
        let allowed = specs.len();
        if environment.is_true(NO_DOWNLOADS) {
            specs.retain(|spec| matches!(spec, SourceSpec::FilesystemMirror(_)));
        }
        Self {
            address,
            config,
            environment,
            http,
            events,
            skipped_remote_sources: specs.len() < allowed,
            specs,
            queried: Vec::new(),
        }
    }

    /// The newest version that meets `constraint`, from the sources or `cached_versions`.
    ///
    /// A source that fails ends the search, so that an outage never changes which source is used.
    /// The versions found up to then are used, with a warning.
    pub fn choose(
        &mut self,
        constraint: &Constraint,
        cached_versions: &[Version],
    ) -> Result<Version> {
        if let Some(version) = constraint.exact() {
            return Ok(version.clone());
        }
        let failure = (self.config.failure.clone())
            .or_else(|| (0..self.specs.len()).find_map(|index| self.query(index).err()));
        let candidates = self.listed_versions().chain(cached_versions);
        let newest = candidates.filter(|it| constraint.allows(it)).max().cloned();
        match (newest, failure) {
            (Some(version), None) => Ok(version),
            (Some(version), Some(failure)) => {
                (self.events)(Event::Warning(format!(
                    "using {} {version} without a full check for newer versions: {failure}",
                    self.address
                )));
                Ok(version)
            }
            (None, Some(failure)) => Err(failure),
            (None, None) => Err(self.no_such_version()),
        }
    }

    /// The package from the first source that has it.
    pub fn find(&mut self, version: &Version, platform: &Platform) -> Result<Package> {
        if let Some(failure) = &self.config.failure {
            return Err(failure.clone());
        }
        for index in 0..self.specs.len() {
            let queried = self.query(index)?;
            if queried.versions.contains(version)
                && let Some(package) = queried.source.package(version, platform)?
            {
                return Ok(package);
            }
        }
        if self.skipped_remote_sources || !self.listed_versions().any(|listed| listed == version) {
            return Err(self.no_such_version());
        }
        Err(error!(
            "version {version} has no build for {platform} in {}. Choose another version, \
             or build the provider and give the path of its binary",
            self.source_names()
        ))
    }

    /// Queries source `index` on first use. All earlier sources must have been queried.
    fn query(&mut self, index: usize) -> Result<&QueriedSource<'a>> {
        if index == self.queried.len() {
            let source = self.open(&self.specs[index])?;
            let versions = source.versions()?;
            self.queried.push(QueriedSource { source, versions });
        }
        Ok(&self.queried[index])
    }

    fn open(&self, spec: &SourceSpec) -> Result<Box<dyn Source + 'a>> {
        let (address, http) = (self.address, self.http);
        Ok(match spec.clone() {
            SourceSpec::FilesystemMirror(root) => Box::new(FilesystemMirror { root, address }),
            SourceSpec::NetworkMirror(base) => Box::new(NetworkMirror { base, address, http }),
            SourceSpec::Registry => Box::new(Registry {
                address,
                configured_base: self.config.registry_urls.get(address.host()).map(String::as_str),
                base: OnceCell::new(),
                http,
                environment: self.environment,
                events: self.events,
            }),
            SourceSpec::OciMirror => {
                return Err(error!(
                    "the CLI config sends it to an oci_mirror, which Trestle cannot read. \
                     Copy it to a folder with `tofu providers mirror`, and list that folder \
                     first as a filesystem_mirror"
                ));
            }
        })
    }

    fn listed_versions(&self) -> impl Iterator<Item = &Version> {
        self.queried.iter().flat_map(|queried| &queried.versions)
    }

    fn source_names(&self) -> String {
        let names = self.queried.iter().map(|queried| queried.source.to_string());
        names.collect::<Vec<_>>().join(" or ")
    }

    fn no_such_version(&self) -> Error {
        let mut listed: Vec<_> = self.listed_versions().collect();
        listed.sort_by(|a, b| b.cmp(a));
        listed.dedup();
        if listed.is_empty()
            && let Some(other) = self.mirrored_for_terraform()
        {
            return error!(
                "a mirror has it only under Terraform's host name. Ask for {other} instead"
            );
        }
        if self.skipped_remote_sources {
            return error!(
                "no matching version is in the cache, and {NO_DOWNLOADS} forbids a download. \
                 Get it with `trestle providers fetch`, or unset the variable"
            );
        }
        if let Some(installation) = &self.config.installation
            && self.specs.is_empty()
        {
            return error!(
                "no method in the provider_installation block of {} covers it. \
                 Add it to an `include`, or add a `direct {{}}` method",
                installation.file.display()
            );
        }
        if listed.is_empty() {
            return error!(
                "it was not found in {}. Check the spelling of its namespace and type; \
                 a private provider may stay hidden until you give a token",
                self.source_names()
            );
        }
        let newest = listed.iter().take(VERSIONS_SHOWN).map(ToString::to_string);
        error!(
            "no matching version is in {}. The newest there: {}. Ask for one of those",
            self.source_names(),
            newest.collect::<Vec<_>>().join(", ")
        )
    }

    /// The provider's address in Terraform's registry, if a mirror has it under that address.
    fn mirrored_for_terraform(&self) -> Option<Address> {
        let other = self.address.in_terraform_registry()?;
        let specs = self.config.sources(&other, self.environment);
        let has_it = |spec: &SourceSpec| match spec {
            SourceSpec::FilesystemMirror(root) => {
                FilesystemMirror { root: root.clone(), address: &other }.has_provider()
            }
            SourceSpec::NetworkMirror(base) if !self.skipped_remote_sources => {
                let mirror = NetworkMirror { base: base.clone(), address: &other, http: self.http };
                mirror.versions().is_ok_and(|versions| !versions.is_empty())
            }
            _ => false,
        };
        specs.iter().any(has_it).then_some(other)
    }
}
