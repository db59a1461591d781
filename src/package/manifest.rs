//! The file that makes a copy of Trestle the plugin of one provider.

use serde_json::{Value as Json, json};

use super::{Error, Package, check_format};

const FORMAT: u64 = 1;

/// What `trestle wrap` leaves beside the plugin's executable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    pub package: Package,
    /// Whether the provider lies beside the manifest, under [`Self::bundle_name`].
    pub bundled: bool,
}

impl Manifest {
    pub const FILE_NAME: &str = "trestle.json";

    pub fn parse(text: &str) -> Result<Self, Error> {
        let json: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| Error(format!("it is not JSON: {cause}")))?;
        let wrong = |key: &str, kind: &str| Error(format!("`{key}` is {}, not {kind}", json[key]));
        let format = json["format"].as_u64().ok_or_else(|| wrong("format", "a whole number"))?;
        check_format("it", format, FORMAT)?;
        let bundled = json["bundled"].as_bool().ok_or_else(|| wrong("bundled", "true or false"))?;
        Ok(Self { package: Package::from_json(json["package"].clone())?, bundled })
    }

    pub fn to_text(&self) -> String {
        let package = self.package.to_json();
        format!("{:#}\n", json!({ "format": FORMAT, "package": package, "bundled": self.bundled }))
    }

    /// The name of a bundled provider. No release is called this, so it cannot replace a user's file.
    pub fn bundle_name(&self) -> String {
        crate::platform::executable_name(&format!(
            "terraform-provider-{}.bundled",
            self.package.name
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_survives_an_editor() {
        let value = br#"{"remote":{"url":"a.b/c/d","version":"1.0.0"},"includes":["d_e"]}"#;
        let manifest = Manifest { package: Package::from_value(value).unwrap(), bundled: true };
        let saved = format!("\u{feff}{}", manifest.to_text().replace('\n', "\r\n"));
        assert_eq!(Manifest::parse(&saved).unwrap(), manifest);
    }

    #[test]
    fn other_files_are_refused() {
        for (text, cause) in [
            ("{", "not JSON"),
            ("[]", "`format` is null"),
            (r#"{"format":"1"}"#, r#"`format` is "1", not a whole number"#),
            (r#"{"format":2}"#, "Upgrade Trestle"),
            (r#"{"format":1,"bundled":"true"}"#, "not true or false"),
        ] {
            let error = Manifest::parse(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
