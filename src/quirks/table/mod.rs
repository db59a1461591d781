//! What a static provider does that its mapping does not show. docs/tables.md gives the format.

mod autoname;
mod old_state;

#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, mem};

use semver::Version;
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::Value as Json;

pub use self::autoname::{AutonameRule, NameRequest};
use self::old_state::OldState;
use super::{
    hooks::{self, Hook},
    tables,
};
use crate::cty::{Block, Value, Versioned};

const FORMAT: i64 = 1;
const ID_SEPARATOR: &str = ",";

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("{}", .0.to_string().trim_end())]
    Malformed(#[from] toml::de::Error),
    #[error("it does not say which format it has; start it with `format = {FORMAT}`")]
    NoFormat,
    #[error("it has format {0}, and this Trestle reads format {FORMAT}; upgrade Trestle")]
    OtherFormat(i64),
}

/// The rules for some releases of one package. Names are Terraform's, as the mapping spells them.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    format: i64,
    pub package: String,
    /// The source of the Terraform provider that the package is built from.
    pub upstream: String,
    /// The upstream version of each reviewed release.
    #[serde(deserialize_with = "releases")]
    releases: BTreeMap<Version, String>,
    /// A built-in part, whose entries count for the types that have none here.
    #[serde(default, deserialize_with = "part")]
    extends: Part,
    /// For the fields that the mapping calls autonamed, and that have no rule of their own.
    autoname: Option<AutonameRule>,
    /// The provider's settings that Check copies to the inputs of the same name.
    #[serde(default)]
    pub copy_settings: Vec<String>,
    /// Whether CheckConfig stores the settings' defaults. It does unless every type is built on
    /// the legacy SDK.
    #[serde(default)]
    pub store_default_settings: bool,
    /// The settings whose change replaces the provider, and with it all its resources.
    #[serde(default)]
    pub replace_provider_on: Vec<String>,
    /// The paths, in any type, of fields whose flags or limits a patch changes.
    #[serde(default)]
    pub patched: Vec<String>,
    #[serde(default, deserialize_with = "hook")]
    pub hook: Option<&'static dyn Hook>,
    id_separator: Option<String>,
    /// The ID of a resource whose recipe gives nothing.
    id_fallback: Option<String>,
    /// For every resource type, beside its own.
    #[serde(default)]
    old_state: OldState,
    #[serde(default)]
    pub settings: TypeRules,
    #[serde(default)]
    pub resources: BTreeMap<String, TypeRules>,
    #[serde(default)]
    pub functions: BTreeMap<String, TypeRules>,
    #[serde(skip)]
    no_rules: TypeRules,
}

/// Entries that several tables share.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Part {
    resources: BTreeMap<String, TypeRules>,
    functions: BTreeMap<String, TypeRules>,
}

/// The rules for one resource type, one function, or the provider's settings. A path is dotted,
/// and passes through lists, sets and blocks.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TypeRules {
    /// Why only the original can serve the type.
    pub forward: Option<String>,
    /// The upstream type, where the mapping's name is made up.
    pub upstream: Option<String>,
    /// Fields that only the original has.
    pub drop: Vec<String>,
    /// The paths of fields that only upstream has.
    pub omit: Vec<String>,
    /// Upstream's names for the fields that a patch renames.
    pub rename: BTreeMap<String, String>,
    /// The paths of fields whose flags or limits a patch changes.
    pub patched: Vec<String>,
    /// The paths of strings that also take an object or an array, as JSON text.
    pub json: Vec<String>,
    /// By path.
    autoname: BTreeMap<String, AutonameRule>,
    /// By path: what Check puts into the inputs.
    pub defaults: BTreeMap<String, Constant>,
    /// By path: what the provider gets, and the inputs never hold.
    pub hidden_defaults: BTreeMap<String, Constant>,
    /// Exceptions to [`Table::copy_settings`].
    pub skip_settings: Vec<String>,
    pub delete_first: bool,
    /// The paths of the attributes that, joined, are the ID.
    id: Option<Vec<String>>,
    id_separator: Option<String>,
    old_state: OldState,
}

/// A value that is written in a table.
#[derive(Debug)]
pub struct Constant(pub Json);

impl Table {
    pub fn parse(text: &str) -> Result<Self, TableError> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<i64>,
        }
        let text = text.trim_start_matches('\u{feff}');
        let table = toml::from_str::<Self>(text);
        // A later format may have other keys, so its number is the cause to report.
        let format = match &table {
            Ok(table) => Some(table.format),
            Err(_) => toml::from_str::<Header>(text)?.format,
        };
        match format {
            Some(FORMAT) => Ok(table?.extended()),
            Some(other) => Err(TableError::OtherFormat(other)),
            None => Err(TableError::NoFormat),
        }
    }

    fn extended(mut self) -> Self {
        let Part { resources, functions } = mem::take(&mut self.extends);
        self.resources = resources.into_iter().chain(self.resources).collect();
        self.functions = functions.into_iter().chain(self.functions).collect();
        self
    }

    /// Trestle's own table for a release, if that was reviewed.
    pub fn built_in(package: &str, release: &str) -> Result<Option<Self>, TableError> {
        for text in tables::of(package) {
            let table = Self::parse(text)?;
            if table.upstream_version(release).is_some() {
                return Ok(Some(table));
            }
        }
        Ok(None)
    }

    /// The releases that Trestle has a table for, oldest first.
    pub fn reviewed_releases(package: &str) -> Vec<String> {
        let tables = tables::of(package).filter_map(|text| Self::parse(text).ok());
        let mut releases: Vec<_> = tables.flat_map(|table| table.releases.into_keys()).collect();
        releases.sort();
        releases.iter().map(Version::to_string).collect()
    }

    /// A table with no rules.
    pub fn unreviewed(package: &str) -> Self {
        Self { package: package.into(), ..Self::default() }
    }

    pub fn upstream_version(&self, release: &str) -> Option<&str> {
        self.releases.get(&Version::parse(release).ok()?).map(String::as_str)
    }

    pub fn resource(&self, mapped_name: &str) -> &TypeRules {
        self.resources.get(mapped_name).unwrap_or(&self.no_rules)
    }

    pub fn function(&self, mapped_name: &str) -> &TypeRules {
        self.functions.get(mapped_name).unwrap_or(&self.no_rules)
    }

    /// How the field at `path` is named. `is_autonamed` is what the mapping says of it.
    pub fn autoname<'a>(
        &'a self,
        rules: &'a TypeRules,
        path: &str,
        is_autonamed: bool,
    ) -> Option<&'a AutonameRule> {
        rules.autoname.get(path).or(self.autoname.as_ref().filter(|_| is_autonamed))
    }

    /// Whether the table says what a default is, of which the mapping says only that code gives it.
    pub fn explains_default(&self, rules: &TypeRules, path: &str, is_autonamed: bool) -> bool {
        self.autoname(rules, path, is_autonamed).is_some()
            || rules.defaults.contains_key(path)
            || self.copy_settings.iter().any(|setting| setting == path)
    }

    /// Repairs state that the original wrote, before the provider upgrades it to `block`.
    pub fn repair(&self, rules: &TypeRules, block: &Block, state: &mut Versioned) {
        rules.old_state.repair(block, state);
        self.old_state.repair(block, state);
    }

    /// The ID that the type's recipe makes of `state`, if it has a recipe and that gives one.
    pub fn id(&self, rules: &TypeRules, state: &Value) -> Option<String> {
        let separator = rules.id_separator.as_ref().or(self.id_separator.as_ref());
        let parts = rules.id.as_ref()?.iter().filter_map(|path| text_at(state, path));
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        match parts.as_slice() {
            [] => self.id_fallback.clone(),
            _ => Some(parts.join(separator.map_or(ID_SEPARATOR, String::as_str))),
        }
    }
}

impl TypeRules {
    pub fn has_id_recipe(&self) -> bool {
        self.id.is_some()
    }
}

impl<'de> Deserialize<'de> for Constant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(deserializer)? {
            toml::Value::Datetime(_) => Err(D::Error::custom("a date must be in quotes")),
            // This is how TOML reads a dotted key that lacks its quotes.
            toml::Value::Table(entries) if !entries.is_empty() => Err(D::Error::custom(
                "a default cannot be a table; write each field's path in quotes, as \"block.field\"",
            )),
            value => serde_json::to_value(value).map(Self).map_err(D::Error::custom),
        }
    }
}

/// Of a list or set on the way, the first element counts.
fn text_at<'a>(state: &'a Value, path: &str) -> Option<&'a str> {
    let member = |value: &'a Value, name| value.elements().first().unwrap_or(value).get(name);
    path.split('.').fold(state, member).as_str()
}

fn part<'de, D: Deserializer<'de>>(from: D) -> Result<Part, D::Error> {
    let name = String::deserialize(from)?;
    let text = tables::PARTS.iter().find_map(|(known, text)| (*known == name).then_some(text));
    let text = text.ok_or_else(|| D::Error::custom(format!("Trestle has no part `{name}`")))?;
    toml::from_str(text).map_err(D::Error::custom)
}

fn releases<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<Version, String>, D::Error> {
    let releases = BTreeMap::<Version, Version>::deserialize(from).map_err(|error| {
        let cause = error.to_string();
        D::Error::custom(format!("{}; write each as \"1.2.3\" = \"4.5.6\"", cause.trim_end()))
    })?;
    Ok(releases.into_iter().map(|(release, upstream)| (release, upstream.to_string())).collect())
}

fn hook<'de, D: Deserializer<'de>>(from: D) -> Result<Option<&'static dyn Hook>, D::Error> {
    let name = String::deserialize(from)?;
    let hook = hooks::named(&name);
    hook.map(Some).ok_or_else(|| D::Error::custom(format!("Trestle has no hook `{name}`")))
}
