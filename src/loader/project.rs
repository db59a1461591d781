//! The Pulumi project around the current folder, and the registry providers that it declares.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use semver::Version;
use yaml_rust2::{Yaml, YamlLoader};

use super::{Error, GO_BRIDGE, TRESTLE};
use crate::package::Arguments;
use crate::registry::{Address, Constraint, text_file};

const FILE_NAMES: [&str; 4] = ["Pulumi.yaml", "Pulumi.yml", "Pulumi.json", "PulumiPlugin.yaml"];

pub struct Project {
    /// Holds the project file and the lock file.
    pub folder: PathBuf,
    pub file: PathBuf,
}

/// A package whose provider comes from a registry or a mirror.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirement {
    pub package_name: String,
    pub address: Address,
    pub constraint: Constraint,
}

impl Project {
    /// The nearest project in or above the current folder.
    pub fn current() -> Option<Self> {
        Self::around(&env::current_dir().ok()?)
    }

    pub(super) fn around(start: &Path) -> Option<Self> {
        start.ancestors().find_map(|folder| {
            let file = FILE_NAMES.iter().map(|it| folder.join(it)).find(|it| it.is_file())?;
            Some(Self { folder: folder.to_owned(), file })
        })
    }

    /// The requirements in the project file's `packages`.
    pub fn requirements(&self) -> Result<Vec<Requirement>, Error> {
        Ok(self.packages()?.iter().filter_map(Requirement::declared).collect())
    }

    /// The versions of Trestle that the project file names; none if it cannot be read.
    pub fn pinned_versions(&self) -> BTreeSet<Version> {
        (self.packages().iter().flatten())
            .filter_map(PackageEntry::of)
            .filter(|entry| entry.plugin == TRESTLE)
            .filter_map(|entry| entry.plugin_version?.trim_start_matches('v').parse().ok())
            .collect()
    }

    fn packages(&self) -> Result<Vec<Yaml>, Error> {
        let text = text_file::read_if_present(&self.file)?.unwrap_or_default();
        let documents = YamlLoader::load_from_str(&text).map_err(|cause| {
            Error::Invalid(format!("{} is not valid YAML: {cause}", self.file.display()))
        })?;
        let packages = documents.first().and_then(|project| project["packages"].as_hash());
        Ok(packages.into_iter().flatten().map(|(_, package)| package.clone()).collect())
    }
}

impl Requirement {
    /// `None` for a provider that is given by path.
    pub(super) fn of(arguments: &Arguments) -> Result<Option<Self>, Error> {
        if arguments.is_local() {
            return Ok(None);
        }
        let address: Address = arguments.source.parse()?;
        Ok(Some(Self {
            package_name: arguments.name().unwrap_or(address.name()).to_owned(),
            constraint: arguments.version.as_deref().unwrap_or_default().parse()?,
            address,
        }))
    }

    /// `None` also for another plugin's package, and for invalid parameters, which are reported when
    /// Pulumi installs that package.
    fn declared(package: &Yaml) -> Option<Self> {
        Self::of(&Arguments::parse(&PackageEntry::of(package)?.arguments).ok()?).ok()?
    }
}

/// An entry of a project file's `packages` whose plugin runs Terraform providers.
pub struct PackageEntry {
    pub plugin: &'static str,
    pub plugin_version: Option<String>,
    pub download_url: Option<String>,
    pub arguments: Vec<String>,
}

impl PackageEntry {
    /// `None` for another plugin's package.
    pub fn of(package: &Yaml) -> Option<Self> {
        let source = package["source"].as_str()?;
        let (source, plugin_version) = match source.split_once('@') {
            Some((source, version)) => (source, Some(version.to_owned())),
            None => (source, scalar_text(&package["version"])),
        };
        let plugin = [TRESTLE, GO_BRIDGE].into_iter().find(|name| source.ends_with(name))?;
        let arguments = package["parameters"].as_vec()?.iter().map(scalar_text);
        let download_url = scalar_text(&package["pluginDownloadURL"]);
        Some(Self {
            plugin,
            plugin_version,
            download_url,
            arguments: arguments.collect::<Option<_>>()?,
        })
    }
}

/// A string or a number of a project file, as text.
pub fn scalar_text(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_registry_providers_of_this_plugin_are_requirements() {
        let folder = tempfile::tempdir().unwrap();
        let text = "\u{feff}packages:\r
  a: {source: trestle, version: 0.1.0, parameters: [acme/a, 3.10, --include, a_b]}\r
  old: {source: terraform-provider@1.1.4, parameters: [b, '~> 2', --provider-name=old]}\r
  local: {source: trestle, parameters: [./terraform-provider-c]}\r
  other: {source: terraform-module, parameters: [acme/vpc/aws, 1.0.0]}\r
  short: aws@7.0.0\r
";
        fs_err::write(folder.path().join("Pulumi.yaml"), text).unwrap();
        let project = Project::around(&folder.path().join("src/deep")).unwrap();
        assert_eq!(project.pinned_versions(), [Version::new(0, 1, 0)].into());
        let found = project.requirements().unwrap().into_iter();
        let found = found.map(|it| format!("{} {} {}", it.package_name, it.address, it.constraint));
        assert_eq!(
            found.collect::<Vec<_>>(),
            ["a registry.opentofu.org/acme/a 3.10", "old registry.opentofu.org/hashicorp/b ~> 2"]
        );
    }
}
