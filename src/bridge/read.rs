//! Read, which serves refresh, import and `get`. No field of the request says which.

use std::time::Duration;

use super::{Error, Note, lock, outputs::mark, resource::Resource, timeouts::Limit};
use crate::{
    cty::{Text, Value},
    plan::{fill_absent_blocks, without_write_only},
    provider::Instance,
    pulumi::Properties,
    state,
    translate::{carry_secrets, mark_sensitive, refresh_inputs, to_terraform_lenient},
};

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
        self.context.learn(&inputs);
        let limit = self.limit_from_inputs("read", timeout, &inputs);
        if properties.is_empty() {
            self.import(id, limit).await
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
        let stored = self.open(outputs)?;
        let before = self.load(id, &stored).await?;
        let Some(after) = self.reread(&before, limit).await? else { return Ok(None) };

        let drifted = object.fields.iter().filter(|field| {
            before.state.get(&field.terraform_name) != after.state.get(&field.terraform_name)
        });
        let drifted: Vec<Text> = drifted.map(|field| field.name.clone()).collect();
        let mut inputs = old_inputs.clone();
        refresh_inputs(&mut inputs, &before.state, &after.state, object);
        let mut changed: Properties =
            inputs.extract_if(.., |name, input| old_inputs.get(name) != Some(input)).collect();
        mark(&mut changed, &old_inputs, object, &self.configured.secrets);
        carry_secrets(&mut changed, &stored.outputs, object);
        inputs.extend(changed);

        let mut outputs = self.view(after.state.clone(), &inputs);
        mark(&mut outputs, &old_inputs, object, &self.configured.secrets);
        carry_secrets(&mut outputs, &stored.outputs, object);
        self.store(&mut outputs, &after, stored.tainted)?;
        stored.keep_spelling(&mut outputs);
        lock(&self.bridge.notes).insert(&self.context.urn.0, Note::Refreshed(drifted));
        Ok(Some(Found { id: self.id(&after.state).unwrap_or_else(|| id.into()), outputs, inputs }))
    }

    /// Looks an object up by its ID and by what the program knows of it.
    async fn get(
        &self,
        id: &str,
        mut known: Properties,
        limit: Limit,
    ) -> Result<Option<Found>, Error> {
        mark_sensitive(&mut known, self.object());
        self.context.learn(&known);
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
        self.store(&mut outputs, &found, false)?;
        let id = self.id(&found.state).unwrap_or_else(|| id.into());
        Ok(Some(Found { id, outputs, inputs: known }))
    }

    /// The object as it is now, fit to be stored.
    pub(super) async fn reread(
        &self,
        current: &Instance,
        limit: Limit,
    ) -> Result<Option<Instance>, Error> {
        let mut sent = current.clone();
        self.impose(limit, &mut sent);
        let reply = self.within(limit, self.provider().read(self.subject(), &sent)).await;
        if let Some(answer) = reply.as_ref().ok().filter(|answer| !answer.diagnostics.is_empty()) {
            self.context.learn(&self.view_in_any_order(&answer.value.state, &Properties::new()));
        }
        let mut found = self.wording().accept(reply)?;
        if found.state.is_null() {
            return Ok(None);
        }
        limit.lift(&mut found.state, &current.state);
        found.state = fill_absent_blocks(self.block(), found.state);
        match self.make_storable(&mut found.state).as_slice() {
            [] => Ok(Some(found)),
            faults => Err(Error::Failed(self.wording().blame("read an invalid state", faults))),
        }
    }
}
