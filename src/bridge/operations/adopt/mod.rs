//! Makes a stack's resource of an object in a Terraform state. Nothing is imported or applied.

mod fewest;

use bytes::Bytes;

use super::import::drop_absent_blocks;
use crate::{
    bridge::{
        Autonaming, Bridge, Edit, Error,
        shared::{
            marks::mark_outputs,
            outputs::{History, MISSING_ID},
            resource::Resource,
        },
    },
    cty::{Path, Text, Versioned},
    provider::Instance,
    pulumi::{Properties, Property, Secrets, Segment},
    state::{self, Record, Stored},
    translate::{Target, property_path, to_pulumi},
};

/// An object as a Terraform state holds it.
pub struct Foreign {
    pub state: Versioned,
    pub private: Bytes,
    pub identity: Option<Versioned>,
    /// What Terraform has marked as sensitive.
    pub sensitive: Vec<Path>,
    pub tainted: bool,
}

/// A foreign object as today's provider knows it.
pub struct Upgraded {
    instance: Instance,
    pub id: String,
    /// With their secret marks, and without the keys of `state`.
    pub outputs: Properties,
}

/// What the rest of a deployment says about one object's inputs.
pub struct Surroundings<'a> {
    /// Their copies are secret too.
    pub secrets: &'a Secrets,
    /// Whether a text identifies one of the object's dependencies.
    pub names_a_dependency: &'a dyn Fn(&str) -> bool,
    /// The user's value for a write-only input, which no state holds.
    pub write_only: &'a dyn Fn(&str) -> Option<String>,
    /// Whether to keep the inputs that the provider would fill in.
    pub keeps_defaults: bool,
}

pub struct Adopted {
    pub inputs: Properties,
    pub outputs: Properties,
    /// A write-only input that needs a value from the user. If there is one, the rest is not usable.
    pub missing: Option<Text>,
    /// What a preview will show in place of "no change".
    pub objection: Option<String>,
}

impl Bridge {
    /// The token of the resource type that Terraform calls `type_name`.
    pub async fn resource_token(&self, type_name: &str) -> Result<String, Error> {
        let token = self.declared().await?.naming.token(Target::Resource(type_name));
        token.map(str::to_owned).ok_or_else(|| {
            Error::Failed(format!(
                "the provider {} has no resource type {type_name}. Check its version, and any \
                 `--include` or `--exclude` of its package",
                self.label()
            ))
        })
    }
}

impl Resource<'_> {
    pub async fn upgrade_foreign(&self, foreign: &Foreign) -> Result<Upgraded, Error> {
        let record = Record {
            provider: self.bridge.package.address(),
            type_name: self.subject().name.clone(),
            state: foreign.state.clone(),
            private: foreign.private.clone(),
            identity: foreign.identity.clone(),
            generation: None,
        };
        let mut keys = Properties::new();
        state::store(&mut keys, record, false).map_err(|fault| Error::Failed(fault.to_string()))?;
        let instance = self.load_complete("", &Stored::open(keys)?).await?;
        let mut outputs = self.view(instance.state.clone(), &Properties::new());
        self.mark_paths(&mut outputs, &foreign.sensitive);
        let id = self.id(&instance.state).unwrap_or_else(|| MISSING_ID.into());
        Ok(Upgraded { instance, id, outputs })
    }

    pub async fn adopt(
        &self,
        foreign: &Foreign,
        upgraded: &Upgraded,
        surroundings: &Surroundings<'_>,
    ) -> Result<Adopted, Error> {
        let Upgraded { instance, id, .. } = upgraded;
        let found = self.fewest_inputs(instance, surroundings).await;
        let (mut config, missing) =
            found.map_err(|failure| Error::Failed(self.wording().failure(failure)))?;
        drop_absent_blocks(self.block(), &mut config);
        let mark = |properties: &mut Properties| {
            self.mark_paths(properties, &foreign.sensitive);
            properties.values_mut().for_each(|it| surroundings.secrets.mark_copies(it));
        };
        let mut inputs = to_pulumi(&config, self.object());
        mark_outputs(&mut inputs, &Properties::new(), self.object(), &self.configured.secrets);
        mark(&mut inputs);
        let mut view = self.view(instance.state.clone(), &inputs);
        mark(&mut view);
        let stored = |tainted| {
            let mut outputs = view.clone();
            let history = History { tainted, ..History::default() };
            self.store(&mut outputs, instance, &history).map(|()| outputs)
        };
        let objection = self.objection(id, &inputs, stored(false)?).await?;
        Ok(Adopted { inputs, outputs: stored(foreign.tainted)?, missing, objection })
    }

    /// Asks what a preview asks.
    async fn objection(
        &self,
        id: &str,
        inputs: &Properties,
        old_outputs: Properties,
    ) -> Result<Option<String>, Error> {
        let preview = async {
            let news = self.check(inputs, inputs.clone(), &Autonaming::Random(vec![0; 32])).await?;
            let old_inputs = inputs.clone();
            self.diff(Edit { id: id.into(), old_outputs, old_inputs, news, ..Edit::default() })
                .await
        };
        let entries = match preview.await {
            Ok(None) => return Ok(None),
            Ok(Some(difference)) => difference.entries,
            Err(Error::Rejected(reasons)) => {
                return Ok(Some(format!("an error: {}", reasons.join("; "))));
            }
            Err(other) => return Err(other),
        };
        let replaces = entries.values().any(|entry| entry.replaces);
        let step = if replaces { "a replacement" } else { "an update" };
        let paths = Vec::from_iter(entries.keys().map(|path| format!("`{path}`")));
        Ok(Some(format!("{step}, for {}", paths.join(", "))))
    }

    fn mark_paths(&self, properties: &mut Properties, paths: &[Path]) {
        for path in paths {
            match property_path(self.object(), path).0.as_slice() {
                [Segment::Key(name), rest @ ..] => {
                    properties.get_mut(name).into_iter().for_each(|it| hide_at(it, rest));
                }
                _ => properties.values_mut().for_each(Property::hide),
            }
        }
    }
}

/// A path that does not fit the value hides all that it has reached.
fn hide_at(property: &mut Property, path: &[Segment]) {
    let (part, rest) = match (&mut *property, path) {
        (Property::Object(entries), [Segment::Key(key), rest @ ..]) => (entries.get_mut(key), rest),
        (Property::Array(items), [Segment::Index(index), rest @ ..]) => {
            (items.get_mut(*index), rest)
        }
        _ => return property.hide(),
    };
    part.into_iter().for_each(|part| hide_at(part, rest));
}
