//! Decides, type by type, what Trestle serves and what goes to the original.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::comparison::{self, Difference, child_path};
use super::sources::{Declaration, PackageSchema};
use crate::cty::{Catalog, Kind, Text};
use crate::loader::Mode;
use crate::loader::stand_in::Routes;
use crate::mapping::{Description, Entry, EntryKind, Fallback, FieldInfo, Mapping};
use crate::quirks::{Table, TypeRules};

/// How many differences one reason names.
const DIFFERENCES_NAMED: usize = 3;

/// A static provider's mapping, beside the Terraform provider that is to serve it.
pub struct Survey<'a> {
    pub mapping: &'a Mapping,
    pub table: &'a Table,
    pub upstream: &'a dyn Catalog,
    pub mode: Mode,
}

/// How the settings of the two differ.
pub struct SettingFindings {
    /// Settings that one side lacks. A stack that leaves them unset is not affected.
    pub harmless: Vec<String>,
    /// What could configure the two differently, and so affects every type.
    pub serious: Vec<String>,
}

impl Survey<'_> {
    /// The routes of the resource types, and of the functions.
    pub fn routes(&self, declared: PackageSchema) -> Result<[Routes; 2]> {
        let [mut resources, mut functions] = [Routes::default(), Routes::default()];
        for entry in self.mapping.entries() {
            let is_resource = matches!(entry.kind, EntryKind::Resource);
            let routes = if is_resource { &mut resources } else { &mut functions };
            let reason = self.forwarding_reason(entry);
            match reason
                .with_context(|| format!("cannot compare the schemas of {}", entry.token))?
            {
                Some(reason) => drop(routes.forwarded.insert(entry.token.to_string(), reason)),
                None => routes.served += 1,
            }
        }
        resources.forwarded.extend(self.unmapped(declared.resources));
        functions.forwarded.extend(self.unmapped(declared.functions));
        Ok([resources, functions])
    }

    pub fn settings(&self) -> Result<SettingFindings> {
        let (original, rules) = (self.mapping.settings()?, &self.table.settings);
        let upstream = self.upstream.provider()?.block;
        let is_required = |path: &str| upstream.members.get(path).is_some_and(|it| it.required);
        let (harmless, serious): (Vec<_>, Vec<_>) =
            comparison::differences(&original.schema, &upstream, rules, &[]).into_iter().partition(
                |Difference { path, kind }| match kind {
                    comparison::Kind::OnlyInOriginal => true,
                    comparison::Kind::OnlyUpstream => !is_required(path),
                    comparison::Kind::Type | comparison::Kind::Rules => false,
                },
            );
        let mut serious = Vec::from_iter(serious.iter().map(Difference::to_string));
        if self.mode != Mode::OriginalChecks {
            serious.extend(self.unexplained_default(&original, rules));
        }
        let harmless = harmless.iter().map(Difference::to_string).collect();
        Ok(SettingFindings { harmless, serious })
    }

    fn forwarding_reason(&self, entry: &Entry) -> Result<Option<String>> {
        let (kind, rules) = match entry.kind {
            EntryKind::Resource => (Some(Kind::Resource), self.table.resource(&entry.name)),
            EntryKind::DataSource => (Some(Kind::DataSource), self.table.function(&entry.name)),
            EntryKind::Function => (None, self.table.function(&entry.name)),
        };
        if rules.forward.is_some() {
            return Ok(rules.forward.clone());
        }
        let name = rules.upstream.as_deref().unwrap_or(entry.upstream_name());
        let missing = || format!("the Terraform provider has no {name}");
        let Some(kind) = kind else {
            return Ok(self.upstream.function(name)?.is_none().then(missing));
        };
        let Some(upstream) = self.upstream.schema(kind, name)? else { return Ok(Some(missing())) };
        let original = self.mapping.describe(entry)?;
        let found =
            comparison::differences(&original.schema, &upstream.block, rules, &self.table.patched);
        if !found.is_empty() {
            return Ok(Some(format!("the schemas differ: {}", summary(&found))));
        }
        let is_checked_by_original = kind == Kind::Resource && self.mode == Mode::OriginalChecks;
        Ok(self.unexplained_default(&original, rules).filter(|_| !is_checked_by_original))
    }

    /// A default that the original computes in code, which only a table can describe.
    fn unexplained_default(&self, original: &Description, rules: &TypeRules) -> Option<String> {
        let mut computed = Vec::new();
        computed_defaults("", &original.fields, &mut computed);
        let (path, _) = computed.into_iter().find(|(path, is_autonamed)| {
            !self.table.explains_default(rules, path, *is_autonamed)
        })?;
        Some(format!("the original computes a default for `{path}`, and no table says how"))
    }

    /// What the package has beside its Terraform provider. Overlays run in the SDK, and
    /// `terraformConfig` is a method that Trestle has too.
    fn unmapped(
        &self,
        declared: BTreeMap<String, Declaration>,
    ) -> impl Iterator<Item = (String, String)> {
        let tokens = declared.into_iter().filter(|(_, it)| !it.is_overlay).map(|(token, _)| token);
        tokens
            .filter(|token| self.mapping.entry(token).is_none())
            .filter(|token| !token.ends_with("/terraformConfig"))
            .map(|token| (token, "it does not come from the Terraform provider".to_owned()))
    }
}

/// Adds the path of each default that is computed, and whether it is an autoname.
fn computed_defaults(
    parent: &str,
    fields: &BTreeMap<Text, FieldInfo>,
    found: &mut Vec<(String, bool)>,
) {
    for (name, field) in fields {
        let path = child_path(parent, name);
        computed_defaults(&path, field.inner(), found);
        if let Some(default) = field.default.as_ref().filter(|default| is_computed(default)) {
            found.push((path, default.autonamed));
        }
    }
}

/// A default that says nothing is copied from a setting, which the mapping does not name.
fn is_computed(default: &Fallback) -> bool {
    default.is_func || (default.value.is_none() && default.env_vars.is_empty())
}

fn summary(differences: &[Difference]) -> String {
    let named = differences.iter().take(DIFFERENCES_NAMED).join(", ");
    match differences.len().saturating_sub(DIFFERENCES_NAMED) {
        0 => named,
        more => format!("{named}, and {more} more"),
    }
}
