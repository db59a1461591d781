//! Import, by an ID or by an identity.

use serde_json::{Map, Value as Json};

use super::import_inputs::{Adoption, import_inputs};
use crate::{
    bridge::{
        Error, Found,
        shared::{
            mapped::each_object, marks::mark_outputs, outputs::History, resource::Resource,
            timeouts::Limit,
        },
    },
    cty::{Block, Kind, Members, Value},
    provider::ImportKey,
    pulumi::{Properties, Property},
    translate::{DEFAULTS_KEY, Object, to_pulumi, to_terraform},
};

impl Resource<'_> {
    pub async fn import(&self, id: &str, limit: Limit) -> Result<Option<Found>, Error> {
        let (subject, wording) = (self.subject(), self.wording());
        let identity = self.identity_in(id).await?;
        let key = identity.as_ref().map_or(ImportKey::Id(id), ImportKey::Identity);
        let imported = self.replies().value(self.provider().import(subject, key).await)?;
        let instance = match imported.as_slice() {
            [] => None,
            [only] if only.state.is_null() => None,
            [only] => self.reread(only, limit).await?,
            several => {
                return Err(Error::Failed(format!(
                    "the ID stands for {} objects; import each by an ID of its own",
                    several.len()
                )));
            }
        };
        let Some(mut instance) = instance else { return Ok(None) };

        let adoption = import_inputs(self.provider(), subject, &instance, &Members::new()).await;
        let Adoption { mut config, defaults } =
            adoption.map_err(|failure| Error::Failed(wording.failure(failure)))?;
        // Settings that exist only in the provider start at their defaults, as after a create.
        // Another read keeps those, and overwrites any that the remote object has a value for.
        if let Value::Map(state) = &mut instance.state
            && !defaults.is_empty()
        {
            state.extend(defaults);
            let Some(settled) = self.reread(&instance, limit).await? else { return Ok(None) };
            instance = settled;
        }
        self.configured.quirks.amend_imported(subject, &mut config);
        drop_absent_blocks(self.block(), &mut config);
        let mut inputs = to_pulumi(&config, self.object());
        self.pin_defaulted(&mut inputs, &instance.state).await?;
        mark_outputs(&mut inputs, &Properties::new(), self.object(), &self.configured.secrets);
        if let Some(hook) = self.rules().and_then(|rules| rules.table.hook) {
            hook.after_import(&self.checking(), &mut inputs, &mut instance.state);
        }
        let mut outputs = self.view(instance.state.clone(), &inputs);
        self.store(&mut outputs, &instance, &History::default())?;
        let id = self.id(&instance.state).unwrap_or_else(|| id.into());
        Ok(Some(Found { id, outputs, inputs }))
    }

    /// Writes out each input that a static provider's Check would otherwise fill with another value
    /// than the object has.
    async fn pin_defaulted(&self, inputs: &mut Properties, state: &Value) -> Result<(), Error> {
        let Some(rules) = self.rules() else { return Ok(()) };
        let (actual, mut pinned) = (to_pulumi(state, self.object()), Vec::new());
        each_object(inputs, self.object(), &actual, &mut |entries, level| {
            for field in level.object.shown_fields().filter(|field| field.member.is_settable()) {
                let path = level.path(field);
                if (rules.has_default(field, &path)
                    || rules.own.hidden_defaults.contains_key(&path))
                    && !entries.contains_key(&field.name)
                    && let Some(value) = level.olds.get(&field.name)
                {
                    entries.insert(field.name.clone(), value.clone());
                    pinned.extend(level.is_top().then(|| field.name.clone()));
                }
            }
            if self.ty.shape.is_static_legacy() {
                entries.insert(DEFAULTS_KEY.into(), Property::Array(Vec::new()));
            }
        });
        if pinned.is_empty() {
            return Ok(());
        }
        match self.validate_without_conflicts(inputs, &pinned).await {
            // What the provider cannot read back is for the user to add.
            Ok(_) | Err(Error::Rejected(_)) => Ok(()),
            Err(other) => Err(other),
        }
    }

    /// The identity that `id` spells, if the type has identities and `id` looks like JSON.
    async fn identity_in(&self, id: &str) -> Result<Option<Value>, Error> {
        let Some(schema) = &self.subject().identity else { return Ok(None) };
        if !id.trim_start().starts_with('{') {
            return Ok(None);
        }
        let naming = &self.bridge.declared().await?.naming;
        let object = naming.object(Kind::Identity, &self.subject().name, &schema.block);
        parse_identity(id, &object).map(Some).map_err(|problem| {
            let members = object.fields.iter().map(|field| {
                let need = if field.member.required { "required" } else { "optional" };
                format!("`{}` ({need})", field.terraform_name)
            });
            Error::Failed(format!(
                "the import ID is no identity of this resource type: {problem}. An identity is a \
                 JSON object with {}",
                members.collect::<Vec<_>>().join(", ")
            ))
        })
    }
}

/// Members may have Terraform's names, as its documentation gives them, or Pulumi's.
fn parse_identity(text: &str, object: &Object) -> Result<Value, String> {
    let members: Map<String, Json> =
        serde_json::from_str(text).map_err(|error| format!("it is not valid JSON ({error})"))?;
    let property = |(key, member): (&String, &Json)| {
        let field = object.by_terraform_name(key);
        let name = field.map_or_else(|| key.as_str().into(), |field| field.name.clone());
        match member {
            // As text, a number stays exact.
            Json::Number(number) => (name, number.as_str().into()),
            other => (name, Property::from(other)),
        }
    };
    let identity = to_terraform(&members.iter().map(property).collect(), object)
        .map_err(|misfits| Error::from(misfits).to_string())?;
    let mut required = object.fields.iter().filter(|field| field.member.required);
    match required.find(|field| identity.get(&field.terraform_name).is_null()) {
        Some(missing) => Err(format!("`{}` is missing", missing.terraform_name)),
        None => Ok(identity),
    }
}

/// A config has every block, if only as an empty collection. A program leaves those out.
pub(super) fn drop_absent_blocks(block: &Block, object: &mut Value) {
    for (name, member) in &block.members {
        let Some((nested, value)) = member.nested.as_ref().zip(object.get_mut(name)) else {
            continue;
        };
        if *value == member.absent_value() {
            *value = Value::Null;
        }
        nested.objects_mut(value).into_iter().for_each(|it| drop_absent_blocks(&nested.block, it));
    }
}
