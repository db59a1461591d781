//! What a package schema says about the package itself.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::document::Document;
use crate::docs::Docs;

#[derive(Clone, Debug)]
pub struct Header {
    pub name: String,
    pub version: String,
    pub publisher: Option<String>,
    pub repository: Option<String>,
    pub docs: Docs,
    /// Absent where the package is a plugin of its own.
    pub parameterization: Option<Parameterization>,
    /// For a resource type, the attribute that is declared to take an asset as well as a string.
    pub asset_input: fn(&str) -> Option<&'static str>,
}

/// The plugin that SDKs ask the engine for, and the value that they have it pass to Parameterize.
#[derive(Clone, Debug)]
pub struct Parameterization {
    pub base_name: String,
    pub base_version: String,
    pub base_download_url: Option<String>,
    pub value: Vec<u8>,
}

impl Header {
    pub(super) fn write(&self, schema: &mut Document) {
        schema.insert("name", &self.name);
        schema.insert("version", &self.version);
        schema.insert("description", &format!("The {} Terraform provider, for Pulumi.", self.name));
        for (key, text) in [("publisher", &self.publisher), ("repository", &self.repository)] {
            if let Some(text) = text {
                schema.insert(key, text);
            }
        }
        schema.insert("meta", &json!({"moduleFormat": "(.*)(?:/[^/]*)"}));
        schema.insert("language", &self.generator_options());
        if let Some(Parameterization { base_name, base_version, base_download_url, value }) =
            &self.parameterization
        {
            if let Some(url) = base_download_url {
                schema.insert("pluginDownloadURL", url);
            }
            let parameterization = json!({
                "baseProvider": {"name": base_name, "version": base_version},
                "parameter": BASE64_STANDARD.encode(value),
            });
            schema.insert("parameterization", &parameterization);
        } else {
            // Without this, old CLIs refuse the token of the provider's method.
            schema.insert("allowedPackageNames", &["pulumi"]);
        }
    }

    /// With these, generated SDKs have the import paths and signatures of the Go bridge's.
    fn generator_options(&self) -> serde_json::Value {
        let name = &self.name;
        let major = match self.version.split('.').next() {
            None | Some("0" | "1") => String::new(),
            Some(major) => format!("/v{major}"),
        };
        json!({
            "csharp": {
                "compatibility": "tfbridge20",
                "liftSingleValueMethodReturns": true,
                "respectSchemaVersion": true,
            },
            "go": {
                "generateExtraInputTypes": true,
                "importBasePath": format!(
                    "github.com/pulumi/pulumi-terraform-provider/sdks/go/{name}{major}/{name}"
                ),
                "liftSingleValueMethodReturns": true,
                "respectSchemaVersion": true,
                "rootPackageName": name,
            },
            "java": {},
            "nodejs": {
                "compatibility": "tfbridge20",
                "disableUnionOutputTypes": true,
                "liftSingleValueMethodReturns": true,
                "respectSchemaVersion": true,
            },
            "python": {
                "compatibility": "tfbridge20",
                "pyproject": {"enabled": true},
                "respectSchemaVersion": true,
            },
        })
    }
}
