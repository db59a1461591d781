//! Read, which serves refresh, import and `get`. No field of the request says which.

use std::time::Duration;

use crate::{
    bridge::{
        Error,
        shared::{
            assets::{given_in, keep_inline_handles},
            marks::{mark_inputs, mark_lingering, mark_outputs},
            memory::{Digest, Note},
            outputs::History,
            resource::Resource,
            timeouts::Limit,
        },
    },
    cty::{Text, Value},
    plan::{fill_absent_blocks, without_write_only},
    provider::Instance,
    pulumi::Properties,
    state::{self, Stored},
    translate::{carry_secrets, refresh_inputs, to_terraform_lenient},
};

/// From the legacy SDK's error for a type that cannot be imported.
const NO_IMPORTER: &str = "doesn't support import";

/// A resource that exists.
pub struct Found {
    pub id: String,
    pub outputs: Properties,
    pub inputs: Properties,
}

impl Resource<'_> {
    /// Nothing, if the resource is gone.
    pub async fn read(
        &self,
        id: &str,
        properties: Properties,
        inputs: Properties,
        timeout: Option<Duration>,
    ) -> Result<Option<Found>, Error> {
        let limit = self.limit_from_inputs("read", timeout, &inputs);
        if properties.is_empty() {
            match self.import(id, limit).await {
                // A static provider then reads by the ID alone.
                Err(Error::Failed(reason))
                    if self.ty.shape.is_static_legacy() && reason.contains(NO_IMPORTER) =>
                {
                    self.get(id, properties, limit).await
                }
                imported => imported,
            }
        } else if !state::is_stored(&properties) && (inputs.is_empty() || properties == inputs) {
            self.get(id, properties, limit).await
        } else {
            self.refresh(id, properties, inputs, limit).await
        }
    }

    async fn refresh(
        &self,
        id: &str,
        outputs: Properties,
        old_inputs: Properties,
        limit: Limit,
    ) -> Result<Option<Found>, Error> {
        let object = self.object();
        let stored = Stored::open(outputs)?;
        let before = self.load(id, &stored).await?;
        let Some(mut after) = self.reread(&before, limit).await? else { return Ok(None) };
        keep_inline_handles(&mut after.state, &before.state, &given_in(&old_inputs, object));

        let drifted = object.fields.iter().filter(|field| {
            before.state.get(&field.terraform_name) != after.state.get(&field.terraform_name)
        });
        let drifted: Vec<Text> = drifted.map(|field| field.name.clone()).collect();
        let mut inputs = old_inputs.clone();
        refresh_inputs(&mut inputs, &before.state, &after.state, object);
        let mut changed: Properties =
            inputs.extract_if(.., |name, input| old_inputs.get(name) != Some(input)).collect();
        mark_outputs(&mut changed, &old_inputs, object, &self.configured.secrets);
        carry_secrets(&mut changed, &stored.outputs, object);
        inputs.extend(changed);

        let mut outputs = self.view(after.state.clone(), &inputs);
        mark_outputs(&mut outputs, &old_inputs, object, &self.configured.secrets);
        carry_secrets(&mut outputs, &stored.outputs, object);
        mark_lingering(&mut outputs, &stored.outputs, &old_inputs, &inputs);
        self.store(&mut outputs, &after, &History::of(&stored))?;
        stored.keep_spelling(&mut outputs);
        let [inputs_before, inputs_after] = [&old_inputs, &inputs].map(Digest::of);
        let note = Note::Refreshed { inputs_before, inputs_after, drifted };
        self.memory().notes.insert(self.urn(), note);
        Ok(Some(Found { id: self.id(&after.state).unwrap_or_else(|| id.into()), outputs, inputs }))
    }

    /// Looks an object up by its ID and by what the program knows of it.
    async fn get(
        &self,
        id: &str,
        mut known: Properties,
        limit: Limit,
    ) -> Result<Option<Found>, Error> {
        if let Some(rules) = self.rules() {
            rules.write_documents(&mut known, self.object());
        }
        mark_inputs(&mut known, self.object());
        self.learn_assets(&known);
        let mut state = to_terraform_lenient(&known, self.object());
        state.forget_unknowns();
        if let Some((member, id)) = state.get_mut("id").zip(self.id_attribute(id)) {
            *member = Value::string(id);
        }
        let state = without_write_only(self.block(), fill_absent_blocks(self.block(), state))
            .with_sorted_sets();
        let guess = Instance { state, ..Instance::default() };
        let Some(found) = self.reread(&guess, limit).await? else { return Ok(None) };
        let mut outputs = self.view(found.state.clone(), &known);
        self.store(&mut outputs, &found, &History::default())?;
        let id = self.id(&found.state).unwrap_or_else(|| id.into());
        Ok(Some(Found { id, outputs, inputs: known }))
    }
}
