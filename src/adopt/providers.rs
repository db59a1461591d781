//! Starts and configures a provider for each `provider` block that adopted objects belong to.

use std::sync::{Arc, Mutex};

use anyhow::{Result, anyhow, bail, ensure};
use itertools::Itertools;

use super::{
    config::{Config, Setting},
    names::{escaped, identifier},
    packages::Supply,
    stack::{Entry, Stack, default_provider_name, provider_token},
    state_file::ProviderBlock,
};
use crate::{
    bridge::{self, Bridge, Context, Notice},
    pulumi::{Properties, Urn},
    settings::Settings,
    terraform::Client,
};

/// The warnings of providers, each with the resource that it is about.
#[derive(Clone, Default)]
pub struct Warnings(Arc<Mutex<Vec<(String, String)>>>);

impl Warnings {
    pub fn context(&self, urn: Urn, subject: String) -> Context {
        let warnings = self.0.clone();
        let notify = move |_: &Urn, notice| {
            if let (Notice::Warning(text), Ok(mut warnings)) = (notice, warnings.lock()) {
                warnings.push((subject.clone(), text));
            }
        };
        Context::new(urn, Arc::new(notify))
    }

    /// Each text once, under the first resource that it is about.
    pub fn lines(&self) -> Vec<String> {
        let warnings = self.0.lock().map(|warnings| warnings.clone()).unwrap_or_default();
        let distinct = warnings.into_iter().unique_by(|(_, text)| text.clone());
        distinct.map(|(subject, text)| format!("{subject}: {text}")).collect()
    }
}

/// A provider as the stack will have it.
pub struct Provider {
    pub block: ProviderBlock,
    pub entry: Entry,
    pub is_in_stack: bool,
    /// What the config keys of an explicit provider start with, and its variable unless that is taken.
    pub stem: String,
    /// Those of an explicit provider that is new.
    pub settings: Vec<Setting>,
    /// Whether the package replaces in Terraform's order.
    pub deletes_first: bool,
}

/// Where a provider's settings come from.
pub struct Configurer<'a> {
    pub stack: &'a Stack,
    pub entries: &'a [Entry],
    pub config: &'a Config,
    pub prefix: Option<&'a str>,
    /// The aliased providers that need no settings.
    pub unconfigured: &'a [String],
    pub warnings: &'a Warnings,
}

pub fn bridge_for(supply: &Supply) -> Bridge {
    let settings = Settings::from_environment();
    let client = Client::new(bridge::label(&supply.package), supply.origin.clone(), &settings);
    Bridge::new(supply.package.clone(), Arc::new(client), settings)
}

impl Configurer<'_> {
    pub async fn configure(
        &self,
        block: &ProviderBlock,
        supply: &Supply,
        bridge: &Bridge,
    ) -> Result<Provider> {
        let package = &supply.package;
        let labels = self.prefix.into_iter().chain(block.labels.iter().map(String::as_str));
        let label = labels.map(escaped).join(".");
        let stem = identifier(&format!("{}.{label}", package.name));
        let name =
            if block.is_default() { default_provider_name(&supply.plugin, package) } else { label };
        let urn = self.stack.urn(&provider_token(package), &name);
        self.ensure_no_other_plugin(supply)?;
        let existing = self.entries.iter().find(|entry| entry.urn.0 == urn.0);

        let mut settings = Vec::new();
        let inputs = match existing {
            _ if block.is_default() => self.config.default_settings(&package.name),
            Some(entry) => entry.inputs.clone(),
            None => {
                settings = self.explicit_settings(block, &stem, bridge).await?;
                Properties::from_iter(settings.iter().map(|it| (it.name.clone(), it.value.clone())))
            }
        };
        let context = self.warnings.context(urn.clone(), format!("provider {block}"));
        let configure = async {
            let checked = bridge.check_config(&context, inputs).await?;
            bridge.configure(&context, checked.clone()).await.map(|()| checked)
        };
        let key =
            if block.is_default() { format!("{}:", package.name) } else { format!("{stem}_") };
        let checked = configure.await.map_err(|error| {
            anyhow!(
                "{error}\nA state does not hold the settings of the provider {block}. Give it those \
                 of its `provider` block, under Pulumi's names:\n  pulumi config set {key}NAME VALUE"
            )
        })?;
        let new = || Entry::provider(urn, checked, &supply.plugin, package);
        Ok(Provider {
            block: block.clone(),
            entry: existing.cloned().unwrap_or_else(new),
            is_in_stack: existing.is_some(),
            stem,
            settings,
            deletes_first: package.deletes_first,
        })
    }

    /// With no settings, an aliased provider would look for its objects where the default one does.
    async fn explicit_settings(
        &self,
        block: &ProviderBlock,
        stem: &str,
        bridge: &Bridge,
    ) -> Result<Vec<Setting>> {
        let (_, schema) = bridge.config_schema().await?;
        let settings = self.config.explicit_settings(stem, &schema);
        let is_excused = schema.fields.is_empty() || self.unconfigured.contains(&block.to_string());
        ensure!(
            is_excused || !settings.is_empty(),
            "the aliased provider {block} becomes an explicit one, and a state does not hold its \
             settings. Give it each setting of its `provider` block:\n  \
             pulumi config set {stem}_NAME VALUE\nNAME is one of {}. If it needs none, pass \
             --unconfigured {block}",
            schema.fields.iter().map(|field| &field.name).join(", ")
        );
        Ok(settings)
    }

    /// A package that the project file does not declare may still be in use, as a static provider is.
    fn ensure_no_other_plugin(&self, supply: &Supply) -> Result<()> {
        let token = provider_token(&supply.package);
        let is_foreign = |entry: &Entry| {
            let internal = entry.inputs.get("__internal").and_then(|it| it.as_object());
            entry.urn.token() == token
                && !internal.is_some_and(|it| it.contains_key("parameterization"))
        };
        if !supply.is_declared && self.entries.iter().any(is_foreign) {
            bail!(
                "the stack uses another package called {}. Add the provider under a name of its \
                 own first:\n  pulumi package add trestle -- {} --provider-name NAME",
                supply.package.name,
                supply.arguments.join(" ")
            );
        }
        Ok(())
    }
}

impl Provider {
    /// One line for the plan, with no value in it.
    pub fn describe(&self, config: &Config) -> String {
        let package = self.entry.urn.token().rsplit(':').next().unwrap_or_default();
        let keys = if self.block.is_default() {
            config.default_settings(package).keys().map(|key| format!("{package}:{key}")).join(", ")
        } else {
            self.settings.iter().map(|setting| &setting.key).join(", ")
        };
        match keys.as_str() {
            "" if self.is_in_stack => format!("{}: as it is in the stack", self.block),
            "" => format!("{}: no settings", self.block),
            keys => format!("{}: {keys}", self.block),
        }
    }
}
