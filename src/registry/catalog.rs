//! All the sources that one provider may come from, asked in order and no further than needed.

use std::cell::OnceCell;

use semver::Version;

use super::config::{Config, Place};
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
    places: Vec<Place>,
    /// What the first so many places have answered.
    offers: Vec<Offer<'a>>,
    /// Whether a place was passed over because downloads are turned off.
    held_back: bool,
}

struct Offer<'a> {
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
        let mut places = config.places(address, environment);
        let allowed = places.len();
        if environment.is_true(NO_DOWNLOADS) {
            places.retain(|place| matches!(place, Place::FilesystemMirror(_)));
        }
        Self {
            address,
            config,
            environment,
            http,
            events,
            held_back: places.len() < allowed,
            places,
            offers: Vec::new(),
        }
    }

    /// The newest version that meets `constraint`, among the sources' and those `at_hand`.
    ///
    /// A source that fails ends the search, as a later one must not stand in for it. What was
    /// found before is then used, with a warning.
    pub fn choose(&mut self, constraint: &Constraint, at_hand: &[Version]) -> Result<Version> {
        if let Some(version) = constraint.exact() {
            return Ok(version.clone());
        }
        let failure = (0..self.places.len()).find_map(|index| self.offer(index).err());
        let candidates = self.offered().chain(at_hand);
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
        for index in 0..self.places.len() {
            let offer = self.offer(index)?;
            if offer.versions.contains(version)
                && let Some(package) = offer.source.package(version, platform)?
            {
                return Ok(package);
            }
        }
        if self.held_back || !self.offered().any(|offered| offered == version) {
            return Err(self.no_such_version());
        }
        Err(error!(
            "version {version} has no build for {platform} in {}. Choose another version, \
             or build the provider and give the path of its binary",
            self.sources()
        ))
    }

    /// Places are asked in order, so `index` is at most one past those that have answered.
    fn offer(&mut self, index: usize) -> Result<&Offer<'a>> {
        if index == self.offers.len() {
            let source = self.open(&self.places[index])?;
            let versions = source.versions()?;
            self.offers.push(Offer { source, versions });
        }
        Ok(&self.offers[index])
    }

    fn open(&self, place: &Place) -> Result<Box<dyn Source + 'a>> {
        let (address, http) = (self.address, self.http);
        Ok(match place.clone() {
            Place::FilesystemMirror(root) => Box::new(FilesystemMirror { root, address }),
            Place::NetworkMirror(base) => Box::new(NetworkMirror { base, address, http }),
            Place::Registry => Box::new(Registry {
                address,
                base: (self.config.registry_urls.get(address.host()).cloned())
                    .map_or_else(OnceCell::new, OnceCell::from),
                http,
                environment: self.environment,
                events: self.events,
            }),
            Place::OciMirror => {
                return Err(error!(
                    "the CLI config sends it to an oci_mirror, which Trestle cannot read. \
                     Copy it to a folder with `tofu providers mirror`, and list that folder \
                     first as a filesystem_mirror"
                ));
            }
        })
    }

    fn offered(&self) -> impl Iterator<Item = &Version> {
        self.offers.iter().flat_map(|offer| &offer.versions)
    }

    fn sources(&self) -> String {
        let names = self.offers.iter().map(|offer| offer.source.to_string());
        names.collect::<Vec<_>>().join(" or ")
    }

    fn no_such_version(&self) -> Error {
        let mut offered: Vec<_> = self.offered().collect();
        offered.sort_by(|a, b| b.cmp(a));
        offered.dedup();
        if let Some(other) = self.mirrored_for_terraform().filter(|_| offered.is_empty()) {
            return error!(
                "a mirror has it only under Terraform's host name. Ask for {other} instead"
            );
        }
        if self.held_back {
            return error!(
                "no matching version is in the cache, and {NO_DOWNLOADS} forbids a download. \
                 Get it with `trestle providers fetch`, or unset the variable"
            );
        }
        if let Some(installation) = &self.config.installation
            && self.places.is_empty()
        {
            return error!(
                "no method in the provider_installation block of {} covers it. \
                 Add it to an `include`, or add a `direct {{}}` method",
                installation.file.display()
            );
        }
        if offered.is_empty() {
            return error!(
                "it was not found in {}. Check the spelling of its namespace and type; \
                 a private provider may stay hidden until you give a token",
                self.sources()
            );
        }
        let newest = offered.iter().take(VERSIONS_SHOWN).map(ToString::to_string);
        error!(
            "no matching version is in {}. The newest there: {}. Ask for one of those",
            self.sources(),
            newest.collect::<Vec<_>>().join(", ")
        )
    }

    /// A mirror made by Terraform files `hashicorp/random` under another host than we assume.
    fn mirrored_for_terraform(&self) -> Option<Address> {
        let other = self.address.as_terraform_names_it()?;
        let places = self.config.places(&other, self.environment);
        let has_it = |place: &Place| match place {
            Place::FilesystemMirror(root) => other.folder_in(root).is_dir(),
            Place::NetworkMirror(base) if !self.held_back => {
                let mirror = NetworkMirror { base: base.clone(), address: &other, http: self.http };
                mirror.versions().is_ok_and(|versions| !versions.is_empty())
            }
            _ => false,
        };
        places.iter().any(has_it).then_some(other)
    }
}
