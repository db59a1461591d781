//! A stack as `pulumi stack export --show-secrets` gives it, and the entries to add to it.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use crate::{
    cty::{Text, json},
    package::Package,
    pulumi::{Properties, Property, SIGNATURE_KEY, Urn},
};

const ROOT_TYPE: &str = "pulumi:pulumi:Stack";

/// The plugin that serves a package.
#[derive(Clone, Debug)]
pub struct Plugin {
    pub name: String,
    pub version: String,
    /// The one that the package's SDK names.
    pub download_url: Option<String>,
}

impl Plugin {
    /// `server` is the URL in the project file, which outranks the one that the plugin gives.
    pub fn new(name: &str, version: String, server: Option<String>) -> Self {
        let download_url = server.or_else(|| crate::loader::download_url(name, &version));
        Self { name: name.into(), version, download_url }
    }
}

pub struct Stack {
    pub name: String,
    project: String,
    export: Json,
}

/// A resource in a stack.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub urn: Urn,
    pub id: String,
    pub inputs: Properties,
    pub outputs: Properties,
    /// `URN::ID`. A provider has none.
    pub provider: Option<String>,
    pub dependencies: Vec<String>,
    pub property_dependencies: BTreeMap<Text, Vec<String>>,
}

impl Stack {
    pub fn parse(project: &str, name: &str, export: &[u8]) -> Result<Self> {
        // The cause could quote a secret.
        let export = json::parse::<Json>(export).ok().filter(Json::is_object);
        let export =
            export.ok_or_else(|| anyhow!("cannot read the output of `pulumi stack export`"))?;
        Ok(Self { name: name.into(), project: project.into(), export })
    }

    pub fn urn(&self, token: &str, name: &str) -> Urn {
        Urn(format!("urn:pulumi:{}::{}::{token}::{name}", self.name, self.project))
    }

    fn listed(&self, key: &str) -> &[Json] {
        self.export["deployment"][key].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn has_pending_operations(&self) -> bool {
        !self.listed("pending_operations").is_empty()
    }

    /// Whether the export says how to encrypt secrets. That of a stack with no update may not.
    pub fn can_encrypt(&self) -> bool {
        self.export["deployment"]["secrets_providers"].is_object()
    }

    pub fn is_empty(&self) -> bool {
        self.listed("resources").is_empty()
    }

    pub fn has_same_resources(&self, other: &Self) -> bool {
        self.listed("resources") == other.listed("resources")
    }

    /// The resources that the stack manages, providers included. Their dependencies are left out.
    pub fn entries(&self) -> Vec<Entry> {
        let resources = self.listed("resources").iter();
        let managed = resources.filter(|it| it["custom"] == true && it["delete"] != true);
        let entry = |resource: &Json| Entry {
            urn: Urn(resource["urn"].as_str().unwrap_or_default().into()),
            id: resource["id"].as_str().unwrap_or_default().into(),
            inputs: imported(&resource["inputs"]).into_object(),
            outputs: imported(&resource["outputs"]).into_object(),
            ..Entry::default()
        };
        managed.map(entry).collect()
    }

    /// The input of `pulumi stack import`, with `entries` after the stack's own resources.
    pub fn with(mut self, entries: &[Entry]) -> Result<Vec<u8>> {
        let root = self.urn(ROOT_TYPE, &format!("{}-{}", self.project, self.name)).0;
        let mut resources = match self.export["deployment"]["resources"].take() {
            Json::Array(resources) => resources,
            _ => Vec::new(),
        };
        if resources.iter().all(|resource| resource["urn"] != *root) {
            resources.push(json!({"urn": root, "custom": false, "type": ROOT_TYPE}));
        }
        resources.extend(entries.iter().map(|entry| entry.exported(&root)));
        self.export["deployment"]["resources"] = resources.into();
        Ok(serde_json::to_vec(&self.export)?)
    }
}

impl Entry {
    /// A provider, as the engine stores it after checking `settings`.
    pub fn provider(
        urn: Urn,
        mut settings: Properties,
        plugin: &Plugin,
        package: &Package,
    ) -> Self {
        settings.insert("version".into(), package.version.as_str().into());
        let outputs = settings.clone();
        let mut internal = json!({
            "name": plugin.name,
            "version": plugin.version,
            "parameterization": BASE64_STANDARD.encode(package.to_value()),
        });
        if let Some(url) = &plugin.download_url {
            internal["pluginDownloadURL"] = url.as_str().into();
        }
        settings.insert("__internal".into(), Property::from(&internal));
        let id = hex::encode(&Sha256::digest(&urn.0)[..16]);
        Self { urn, id, inputs: settings, outputs, ..Self::default() }
    }

    /// How a resource names this provider.
    pub fn reference(&self) -> String {
        format!("{}::{}", self.urn.0, self.id)
    }

    fn exported(&self, root: &str) -> Json {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Resource<'a> {
            urn: &'a str,
            custom: bool,
            id: &'a str,
            r#type: &'a str,
            inputs: Json,
            outputs: Json,
            parent: Option<&'a str>,
            provider: Option<&'a str>,
            dependencies: &'a [String],
            property_dependencies: &'a BTreeMap<Text, Vec<String>>,
        }
        let is_default_provider =
            self.provider.is_none() && self.urn.name().starts_with("default_");
        json!(Resource {
            urn: &self.urn.0,
            custom: true,
            id: &self.id,
            r#type: self.urn.token(),
            inputs: exported_object(&self.inputs),
            outputs: exported_object(&self.outputs),
            parent: (!is_default_provider).then_some(root),
            provider: self.provider.as_deref(),
            dependencies: &self.dependencies,
            property_dependencies: &self.property_dependencies,
        })
    }
}

pub fn provider_token(package: &Package) -> String {
    format!("pulumi:providers:{}", package.name)
}

/// The engine's name for a package's default provider.
pub fn default_provider_name(plugin: &Plugin, package: &Package) -> String {
    let (version, build) = package.version.split_once('+').unwrap_or((&package.version, ""));
    let (release, prerelease) = version.split_once('-').unwrap_or((version, ""));
    let parts = [release, prerelease, build].into_iter().filter(|part| !part.is_empty());
    let parts = parts.map(|part| part.replace('.', "_"));
    let url = plugin.download_url.as_deref().map(qualified_name);
    parts.chain(url).fold("default".into(), |name, part| format!("{name}_{part}"))
}

/// The engine keeps single slashes, and puts `_` for each other byte that a name cannot hold.
fn qualified_name(text: &str) -> String {
    let allowed = |byte: u8| match byte {
        b'.' | b'-' => char::from(byte),
        _ if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '_',
    };
    let segments = text.split('/').filter(|segment| !segment.is_empty());
    Vec::from_iter(segments.map(|it| String::from_iter(it.bytes().map(allowed)))).join("/")
}

fn exported_object(properties: &Properties) -> Json {
    properties.iter().map(|(key, it)| (key.as_str(), exported(it))).collect()
}

/// An export holds a secret as JSON text, which `pulumi stack import` encrypts.
fn exported(property: &Property) -> Json {
    match property {
        Property::Secret(_) => json!({
            SIGNATURE_KEY: Property::SECRET_SIGNATURE,
            "plaintext": property.clone().revealed().to_go_json(),
        }),
        Property::Array(items) => items.iter().map(exported).collect(),
        Property::Object(entries) => exported_object(entries),
        scalar => json!(scalar),
    }
}

fn imported(value: &Json) -> Property {
    match value {
        Json::Object(_) if value[SIGNATURE_KEY] == Property::SECRET_SIGNATURE => {
            let text = value["plaintext"].as_str().unwrap_or_default();
            imported(&json::parse(text.as_bytes()).unwrap_or_default()).into_secret()
        }
        Json::Object(entries) => {
            Property::Object(entries.iter().map(|(key, it)| (key.into(), imported(it))).collect())
        }
        Json::Array(items) => Property::Array(items.iter().map(imported).collect()),
        scalar => scalar.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_entries_are_read_back_with_their_secrets_under_one_root() {
        let secret = Property::from(&json!({"a": [1.5, "<"]})).into_secret();
        let mut export = br#"{"version":3,"deployment":{}}"#.to_vec();
        for name in ["a", "b"] {
            let stack = Stack::parse("p", "s", &export).unwrap();
            let outputs = [("x".into(), Property::Array(vec![secret.clone()]))].into();
            let entry = Entry { urn: stack.urn("x:index/a:A", name), outputs, ..Entry::default() };
            export = stack.with(&[entry]).unwrap();
        }
        let stack = Stack::parse("p", "s", &export).unwrap();
        assert_eq!(stack.listed("resources").len(), 3);
        assert_eq!(stack.entries()[1].urn.0, "urn:pulumi:s::p::x:index/a:A::b");
        assert_eq!(stack.entries()[1].outputs["x"].items(), [secret]);
    }

    #[test]
    fn a_default_provider_is_named_after_its_version_and_its_url() {
        for (version, url, name) in [
            ("3.9.0", None, "default_3_9_0"),
            ("1.0.0-rc-a.1+b", None, "default_1_0_0_rc-a_1_b"),
            ("3.9.0", Some("https://a.b:1/c-d/é/"), "default_3_9_0_https_/a.b_1/c-d/__"),
        ] {
            let value = json!({"remote": {"url": "a.b/c/d", "version": version}}).to_string();
            let package = Package::from_value(value.as_bytes()).unwrap();
            let plugin = Plugin::new("plugin", "1.0.0".into(), url.map(str::to_owned));
            assert_eq!(default_provider_name(&plugin, &package), name);
        }
    }
}
