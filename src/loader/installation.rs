//! Which plugin this process is. One binary serves as Trestle, as a wrapped provider, and in
//! the place of the Go bridge or of a static provider, and its file name and folder decide which.

use std::env;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use semver::Version;

use super::{Error, Loaded, StandIn, find_executable, load, local};
use crate::package::Manifest;
use crate::platform;
use crate::registry::{Event, text_file};

/// Our own name as a plugin.
pub const TRESTLE: &str = "trestle";
/// The Go bridge's name as a plugin.
pub const GO_BRIDGE: &str = "terraform-provider";

const EXECUTABLE_PREFIX: &str = "pulumi-resource-";

/// The plugin that this process runs as. SDKs and stacks pin its name and version.
#[derive(Clone, Debug)]
pub struct Installation {
    pub name: String,
    pub version: String,
    folder: PathBuf,
    manifest: Option<Manifest>,
    stand_in: Option<Arc<StandIn>>,
}

impl Installation {
    pub fn current() -> Result<Self, Error> {
        // Prefer the path in argv[0], since a plugin may be a symlink to Trestle. The resolved path
        // is needed for a wrapped plugin that is linked into `PATH`: its manifest is beside the target.
        let launched = env::args_os().next().map(PathBuf::from).unwrap_or_default();
        let real = Self::at(&fs_err::canonicalize(env::current_exe()?)?)?;
        if launched.components().count() < 2 {
            return Ok(real);
        }
        let launched = Self::at(&path::absolute(launched)?)?;
        let is_link_to_wrapped = !real.takes_parameters() && real.name == launched.name;
        Ok(if is_link_to_wrapped && launched.takes_parameters() { real } else { launched })
    }

    fn at(executable: &Path) -> Result<Self, Error> {
        let folder = executable.parent().unwrap_or(executable).to_owned();
        let name = platform::without_exe(file_name(executable))
            .strip_prefix(EXECUTABLE_PREFIX)
            .unwrap_or(TRESTLE);
        let (manifest, stand_in) = match name {
            TRESTLE | GO_BRIDGE => (None, None),
            _ => (
                read_manifest(&folder)?.filter(|manifest| manifest.package.name == name),
                StandIn::read(&folder)?.filter(|stand_in| stand_in.name() == name).map(Arc::new),
            ),
        };
        let version = match (&stand_in, Self::version_of_folder(&folder, name), &manifest) {
            (Some(stand_in), ..) => stand_in.version().to_string(),
            (None, Some(version), _) => version.to_string(),
            (None, None, Some(manifest)) => manifest.package.version.clone(),
            (None, None, None) => env!("CARGO_PKG_VERSION").to_owned(),
        };
        Ok(Self { name: name.to_owned(), version, folder, manifest, stand_in })
    }

    /// The version of plugin `name` that the engine looks for in `folder`.
    pub fn version_of_folder(folder: &Path, name: &str) -> Option<Version> {
        file_name(folder).strip_prefix(&format!("resource-{name}-v"))?.parse().ok()
    }

    pub fn download_url(&self) -> Option<String> {
        super::download_url(&self.name, &self.version)
    }

    pub fn stands_in_for_go_bridge(&self) -> bool {
        self.name == GO_BRIDGE
    }

    /// Whether `trestle wrap` made this plugin.
    pub fn is_wrapped(&self) -> bool {
        self.manifest.is_some()
    }

    /// The static provider whose place this plugin has taken, if any.
    pub fn stand_in(&self) -> Option<&Arc<StandIn>> {
        self.stand_in.as_ref()
    }

    /// Whether the engine names the provider to serve. If not, a manifest does.
    pub fn takes_parameters(&self) -> bool {
        !self.is_wrapped() && self.stand_in.is_none()
    }

    /// The provider of a wrapped plugin.
    pub fn wrapped(&self, events: &dyn Fn(Event)) -> Result<Option<Loaded>, Error> {
        let Some(manifest) = &self.manifest else { return Ok(None) };
        let loaded = load(manifest.package.clone(), |package| {
            if manifest.bundled {
                local::find(&self.folder.join(manifest.bundle_name()))
            } else {
                find_executable(package, events)
            }
        });
        loaded.map(Some)
    }
}

/// The file that the engine runs for plugin `name`.
pub fn executable_name(name: &str) -> String {
    platform::executable_name(&format!("{EXECUTABLE_PREFIX}{name}"))
}

/// Where the plugin at `executable` is kept while Trestle has its place.
pub fn original_path(executable: &Path) -> PathBuf {
    executable.with_added_extension("original")
}

/// The wrap manifest in `folder`, if there is one.
pub fn read_manifest(folder: &Path) -> Result<Option<Manifest>, Error> {
    let path = folder.join(Manifest::FILE_NAME);
    let Some(text) = text_file::read_if_present(&path)? else { return Ok(None) };
    Manifest::parse(&text).map(Some).map_err(|cause| {
        Error::Invalid(format!("cannot use the manifest {}: {cause}", path.display()))
    })
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");

    #[test]
    fn the_path_gives_the_name_and_the_version() {
        for (path, name, version) in [
            ("/usr/bin/trestle", "trestle", OWN_VERSION),
            ("/p/resource-trestle-v7.0.0/pulumi-resource-trestle", "trestle", "7.0.0"),
            ("/p/resource-other-v7.0.0/pulumi-resource-trestle", "trestle", OWN_VERSION),
            (
                "/p/resource-terraform-provider-v1.1.4-rc.1/pulumi-resource-terraform-provider",
                "terraform-provider",
                "1.1.4-rc.1",
            ),
        ] {
            let found = Installation::at(path.as_ref()).unwrap();
            assert_eq!((&*found.name, &*found.version), (name, version));
            assert_eq!(found.stands_in_for_go_bridge(), name == GO_BRIDGE);
        }
    }

    #[test]
    fn a_manifest_applies_only_to_the_plugin_that_it_names() {
        let folder = tempfile::tempdir().unwrap();
        let manifest = r#"{"format":1,"bundled":false,"package":{"remote":{"url":"a.b/c/d","version":"2.0.0"}}}"#;
        fs_err::write(folder.path().join("trestle.json"), manifest).unwrap();
        let at = |name| Installation::at(&folder.path().join(name)).unwrap();
        assert!(at("pulumi-resource-d").is_wrapped());
        assert_eq!(at("pulumi-resource-d").version, "2.0.0");
        assert!(!at("pulumi-resource-e").is_wrapped() && !at("trestle").is_wrapped());
    }
}
