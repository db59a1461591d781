//! The file that makes a copy of Trestle the plugin of a static provider.

use std::collections::BTreeMap;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::package::Package;

/// What `trestle install --as` leaves beside the plugin's executable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub format: u64,
    /// The version of Trestle that wrote it.
    pub written_by: Version,
    pub name: String,
    /// The Pulumi package's version.
    pub version: Version,
    /// The Terraform provider that the package was built from.
    #[serde(with = "parameter_value")]
    pub provider: Package,
    /// The options that the install was given, with absolute paths.
    pub options: Vec<String>,
    pub mode: Mode,
    pub table: TableSource,
    /// The folder, beside the manifest, of the files that were saved.
    pub data: String,
    pub resources: Routes,
    pub functions: Routes,
    /// Harmless ways in which the package's settings differ from the provider's.
    pub setting_differences: Vec<String>,
}

/// How the work is shared with the original plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    /// Trestle serves all that is not forwarded.
    Serve,
    /// As `Serve`, but there is no table, so the original answers each Check.
    OriginalChecks,
    /// The original serves everything, and Trestle compares its own answers.
    Verify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TableSource {
    BuiltIn,
    /// The user's, which is among the saved files.
    File,
    None,
}

/// Who serves the resource types of a package, or its functions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Routes {
    /// How many Trestle serves.
    pub served: usize,
    /// The tokens of the others, each with the reason.
    pub forwarded: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error(
        "it has format {0}, and this Trestle reads formats up to {known}. Upgrade Trestle",
        known = Manifest::FORMAT
    )]
    Newer(u64),
    #[error("{0}. Repeat the install; `trestle status` gives the command")]
    Damaged(#[from] serde_json::Error),
}

impl Manifest {
    pub const FILE_NAME: &str = "trestle-stand-in.json";
    pub const FORMAT: u64 = 1;

    pub fn parse(text: &str) -> Result<Self, ManifestError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        match serde_json::from_str(text)? {
            Versioned { format } if format > Self::FORMAT => Err(ManifestError::Newer(format)),
            _ => Ok(serde_json::from_str(text)?),
        }
    }

    /// The command that repeats the install. Without its options it could turn a shadow into a switch.
    pub fn install_command(&self) -> String {
        let options = self.options.iter().map(|word| shlex::try_quote(word).unwrap_or(word.into()));
        let options = String::from_iter(options.map(|word| format!(" {word}")));
        format!("trestle install --as {} {}{options}", self.name, self.version)
    }
}

/// A package, spelt as SDKs and stacks spell it.
mod parameter_value {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
    use serde_json::Value as Json;

    use crate::package::Package;

    pub fn serialize<S: Serializer>(package: &Package, serializer: S) -> Result<S::Ok, S::Error> {
        let json: Json = serde_json::from_slice(&package.to_value()).map_err(ser::Error::custom)?;
        json.serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Package, D::Error> {
        let value = Json::deserialize(deserializer)?.to_string();
        Package::from_value(value.as_bytes())
            .map_err(|_| de::Error::custom("`provider` names no Terraform provider"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Users have stored this, so it must always open.
    const FORMAT_1: &str = r#"{
        "format": 1, "writtenBy": "0.2.0", "name": "x", "version": "4.0.0",
        "provider": {"providerName": "x", "remote": {"url": "a.b/c/d", "version": "3.0.0"},
            "trestle": {"checksums": ["zh:00"], "format": 1}},
        "options": ["--without-table", "--mapping", "/my files/x.json"],
        "mode": "originalChecks", "table": "none", "data": "trestle-data-00",
        "resources": {"served": 2, "forwarded": {"x:index/a:A": "it is patched"}},
        "functions": {"served": 0, "forwarded": {}}, "settingDifferences": []
    }"#;

    #[test]
    fn format_1_is_read_and_written_whole() {
        let manifest = Manifest::parse(FORMAT_1).unwrap();
        assert_eq!((manifest.mode, &*manifest.provider.version), (Mode::OriginalChecks, "3.0.0"));
        let command = "trestle install --as x 4.0.0 --without-table --mapping '/my files/x.json'";
        assert_eq!(manifest.install_command(), command);
        let stored: serde_json::Value = serde_json::from_str(FORMAT_1).unwrap();
        assert_eq!(serde_json::to_value(&manifest).unwrap(), stored);
    }

    #[test]
    fn other_files_are_refused() {
        for (text, cause) in [
            ("{", "Repeat the install"),
            (r#"{"format":2,"mode":7}"#, "Upgrade Trestle"),
            (&FORMAT_1.replace("originalChecks", "guess"), "unknown variant `guess`"),
            (&FORMAT_1.replace("remote", "far"), "names no Terraform provider"),
        ] {
            let error = Manifest::parse(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
