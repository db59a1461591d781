//! A stack's config, and the provider settings in it.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use serde::Deserialize;

use super::program::{ConfigKind, ConfigUse};
use crate::{
    cty::Text,
    pulumi::{Properties, Property},
    translate::{Object, Shape},
};

pub struct Config {
    project: String,
    /// By `NAMESPACE:KEY`.
    entries: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
pub struct Entry {
    /// JSON, if the value is a list or an object.
    #[serde(default)]
    pub value: String,
    pub secret: bool,
}

/// One setting of an explicit provider.
pub struct Setting {
    pub name: Text,
    pub key: String,
    pub usage: ConfigUse,
    pub value: Property,
}

impl Config {
    /// Reads the output of `pulumi config --json --show-secrets`.
    pub fn parse(project: &str, json: &[u8]) -> Result<Self> {
        // The cause could quote a secret.
        let entries = serde_json::from_slice(json)
            .map_err(|_| anyhow!("cannot read the output of `pulumi config --json`"))?;
        Ok(Self { project: project.into(), entries })
    }

    /// An entry in the project's own namespace.
    pub fn own(&self, key: &str) -> Option<&Entry> {
        self.entries.get(&format!("{}:{key}", self.project))
    }

    pub fn own_keys(&self) -> impl Iterator<Item = &str> {
        self.namespace(&self.project).map(|(key, _)| key)
    }

    /// What the engine gives the default provider of `package`.
    pub fn default_settings(&self, package: &str) -> Properties {
        self.namespace(package).map(|(key, entry)| (key.into(), entry.property())).collect()
    }

    /// The settings of an explicit provider, which have the keys `STEM_NAME`.
    pub fn explicit_settings(&self, stem: &str, schema: &Object) -> Vec<Setting> {
        let settings = schema.fields.iter().filter_map(|field| {
            let key = format!("{stem}_{}", field.name);
            let entry = self.own(&key)?;
            let kind = match field.shape {
                Shape::String => ConfigKind::Text,
                Shape::Number => ConfigKind::Number,
                Shape::Bool => ConfigKind::Bool,
                _ => ConfigKind::Json,
            };
            let usage = ConfigUse { kind, is_secret: entry.secret };
            Some(Setting { name: field.name.clone(), key, usage, value: entry.property() })
        });
        settings.collect()
    }

    fn namespace<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a str, &'a Entry)> {
        let entries = self.entries.iter();
        entries.filter_map(move |(key, it)| Some((key.strip_prefix(name)?.strip_prefix(':')?, it)))
    }
}

impl Entry {
    pub fn property(&self) -> Property {
        let text = Property::from(self.value.as_str());
        if self.secret { text.into_secret() } else { text }
    }
}
