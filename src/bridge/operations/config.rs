//! The provider's own config.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering},
};

use crate::{
    bridge::{
        Bridge, Context, Difference, Error, lock,
        shared::{
            assets::refuse_in_settings,
            marks::mark_inputs,
            replies::Replies,
            resource::Configured,
            validation::{Validation, config_of},
        },
    },
    cty::{Schema, Value},
    diff::{Entry, Kind},
    pulumi::{Properties, Property, PropertyPath, Secrets, Urn, is_internal},
    quirks::Quirks,
    schema::config_method_token,
    translate::{
        Object, Shape, decode_config, encode_config, snake_case, to_property, to_terraform,
    },
};

const FROM_THE_STACK: &str = "\
This config came from the stack's state, where the last `pulumi up` left it, and not from the \
program. To renew it, correct the stack's config or the provider's inputs, then run `pulumi up` or \
add `--run-program` to this command.";

/// The provider input that holds [`crate::package::Package::digest`].
const PACKAGE_KEY: &str = "__package";

impl Bridge {
    /// The inputs to store for the provider.
    pub async fn check_config(
        &self,
        context: &Context,
        mut inputs: Properties,
    ) -> Result<Properties, Error> {
        let (schema, object) = self.config_schema_and_launch().await?;
        let engine_keys = decode(&mut inputs, &object);
        refuse_in_settings(&inputs)?;
        let replies = self.replies(context, &object);
        let settings = self.settings_with_defaults(&inputs, &object)?;
        let sent = self.settings_for_provider(&settings, &object);
        let config = config_of(replies.wording, &schema.block, &sent)?;
        self.validate_config(replies, &schema, &config).await?;
        self.accept_checked_config();
        if self.table().is_some_and(|table| table.store_default_settings) {
            inputs = settings;
        }
        encode_config(&mut inputs, &object);
        inputs.extend(engine_keys);
        Ok(inputs)
    }

    /// Notes that the config in the next Configure comes from the program, and was found valid.
    pub fn accept_checked_config(&self) {
        self.config_was_checked.store(true, Ordering::Relaxed);
    }

    /// The change from `olds` to `news`, if a static provider is replaced over it.
    pub fn provider_replacement(&self, olds: &Properties, news: &Properties) -> Option<Difference> {
        let replacing = &self.table()?.replace_provider_on;
        let value = |inputs: &Properties, name| inputs.get(name).cloned().map(Property::revealed);
        let mut entries = BTreeMap::new();
        for name in olds.keys().chain(news.keys()).filter(|name| !is_internal(name)) {
            let kind = match (value(olds, name), value(news, name)) {
                (old, new) if old == new => continue,
                (None, _) => Kind::Add,
                (_, None) => Kind::Delete,
                _ => Kind::Update,
            };
            // Old CLIs did not store every setting, so a new one may be no change at all.
            let replaces = kind != Kind::Add && replacing.contains(&snake_case(name));
            entries.insert(
                PropertyPath::default().key(name),
                Entry { kind, replaces, input_diff: true },
            );
        }
        let replaces = entries.values().any(|entry| entry.replaces);
        replaces.then_some(Difference { entries, deletes_first: false })
    }

    /// Makes a change of the package a change of the provider's checked `inputs`.
    ///
    /// The engine hides the parameter value from DiffConfig. Without an update, `up --refresh`
    /// would run the program on the provider that the refresh started, which has the old value.
    ///
    /// Gaining or losing the key is an update too. The engine hides that of a default provider, and
    /// shows that of an explicit one. So an explicit provider gets the key only when it is created,
    /// and not under the Go bridge's name, where going back must show no change.
    pub fn add_package_digest(
        &self,
        urn: &Urn,
        olds: &Properties,
        inputs: &mut Properties,
        is_stand_in: bool,
    ) {
        let is_default = urn.name() == "default" || urn.name().starts_with("default_");
        if is_default || olds.contains_key(PACKAGE_KEY) || (olds.is_empty() && !is_stand_in) {
            inputs.insert(PACKAGE_KEY.into(), Property::String(self.package.digest().into()));
        }
    }

    /// Whether two configs that are written differently mean the same.
    ///
    /// YAML programs give a provider `base_version`, the plugin's own, where others give the
    /// package's. A change to it comes from a switch of plugins, and says nothing of the provider.
    pub async fn is_config_equivalent(
        &self,
        olds: Properties,
        news: Properties,
        base_version: Option<&str>,
    ) -> Result<bool, Error> {
        // The engine may have removed the secret marks from both. Equal values can then still
        // differ in their marks, so the engine must compare them itself.
        let [olds, news] = [olds, news].map(|inputs| Property::Object(inputs).revealed());
        if olds == news {
            return Ok(false);
        }
        let (_, object) = self.config_schema().await?;
        let [olds, news] = [olds, news].map(Property::into_object);
        let has_base_version = (news.get("version").and_then(Property::as_str))
            .is_some_and(|it| Some(it) == base_version && it != self.package.version);
        let [old, new] = [olds, news].map(|mut inputs| {
            let mut engine_keys = decode(&mut inputs, &object);
            if has_base_version {
                engine_keys.remove("version");
            }
            let config = to_terraform(&inputs, &object).ok().filter(Value::is_wholly_known)?;
            Some((config.with_sorted_sets(), engine_keys))
        });
        Ok(old.is_some() && old == new)
    }

    pub async fn configure(&self, context: &Context, mut inputs: Properties) -> Result<(), Error> {
        let (schema, object) = self.config_schema_and_launch().await?;
        decode(&mut inputs, &object);
        let replies = self.replies(context, &object);
        let is_unchecked = !self.config_was_checked.load(Ordering::Relaxed);
        let is_from_the_stack = is_unchecked && !self.gave_schema.load(Ordering::Relaxed);
        let configure = async {
            let settings = self.settings_with_defaults(&inputs, &object)?;
            let sent = self.settings_for_provider(&settings, &object);
            let config = config_of(replies.wording, &schema.block, &sent)?;
            if is_unchecked {
                self.validate_config(replies, &schema, &config).await?;
            }
            replies
                .value_or_rejection(self.provider.configure(&schema, &config).await)
                .map(|()| (settings, config))
        };
        let (settings, config) = configure.await.map_err(|error| {
            let problem = format!("cannot configure the provider {}: {error}", self.label());
            match error {
                Error::Rejected(_) if is_from_the_stack => {
                    Error::Failed(format!("{problem}\n{FROM_THE_STACK}"))
                }
                Error::Rejected(_) => Error::Failed(problem),
                other => other,
            }
        })?;
        let provider_type = self.package.source.provider_type();
        let quirks = Quirks::new(provider_type, &self.package.version, &config, &self.settings);
        let mut secrets = Secrets::default();
        secrets.learn_settings(&settings);
        // An attached plugin serves one deployment after another, and each starts with Configure.
        lock(&self.memory).live.clear();
        *lock(&self.configured) = Arc::new(Configured { config, settings, secrets, quirks });
        Ok(())
    }

    /// Serves the provider's one method, which gives its config as Terraform spells it.
    pub fn call(&self, token: &str) -> Result<Properties, Error> {
        let method = config_method_token(&self.package.name);
        if token != method {
            return Err(Error::Failed(format!("there is no method `{token}`, only `{method}`")));
        }
        let configured = self.configured();
        let (Some(config), true) =
            (configured.config.as_map(), configured.config.is_wholly_known())
        else {
            let provider = self.label();
            return Err(Error::Failed(format!(
                "the config of the provider {provider} is not known yet"
            )));
        };
        let secret = |value| to_property(value, &Shape::Dynamic).into_secret();
        let result = config.iter().map(|(name, value)| (name.clone(), secret(value))).collect();
        Ok([("result".into(), Property::Object(result))].into())
    }

    async fn validate_config(
        &self,
        replies: Replies<'_>,
        schema: &Schema,
        config: &Value,
    ) -> Result<(), Error> {
        let reply = self.provider.validate_config(schema, config).await;
        Validation::new(replies.wording, config, reply)?.result(replies)
    }

    /// Also starts the provider, which the caller needs next.
    async fn config_schema_and_launch(&self) -> Result<(Schema, Arc<Object>), Error> {
        tokio::join!(biased; self.provider.warm_up(), self.config_schema()).1
    }

    pub async fn config_schema(&self) -> Result<(Schema, Arc<Object>), Error> {
        let declared = self.declared().await?;
        let schema = declared.catalog.provider().map_err(|fault| self.invalid_schema(fault))?;
        let object = declared.naming.settings(&schema.block)?;
        Ok((schema, object))
    }
}

/// Leaves the provider's settings in `inputs`, decoded and marked, and returns the engine's keys.
fn decode(inputs: &mut Properties, object: &Object) -> Properties {
    inputs.remove("__internal");
    // Old CLIs send the package's name beside its parameter.
    let has_package_name =
        inputs.contains_key("parameterization") || object.by_name("name").is_none();
    let keys = ["version", "pluginDownloadURL", "parameterization", PACKAGE_KEY].into_iter();
    let keys = keys.chain(has_package_name.then_some("name"));
    let engine_keys = keys.filter_map(|key| inputs.remove_entry(key)).collect();
    decode_config(inputs, object);
    mark_inputs(inputs, object);
    engine_keys
}
