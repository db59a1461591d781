//! Create.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Error, Mode, apply::Outcome, limits, outputs::MISSING_ID, resource::Resource};
use crate::{provider::Instance, pulumi::Properties};

impl Resource<'_> {
    /// The new resource's ID, which is empty in a preview, and its outputs.
    pub async fn create(
        &self,
        news: &Properties,
        mode: Mode,
    ) -> Result<(String, Properties), Error> {
        let secrets = self.context.learn(news);
        let plan = match self.kept_plan(None, news) {
            Some(plan) => plan,
            None => self.plan_create(news).await?,
        };
        let Mode::Apply(timeout) = mode else {
            return Ok((String::new(), self.view(plan.planned.instance.state, news)));
        };
        let Outcome { instance, errors } =
            self.apply(plan, self.limit("create", timeout), news).await?;

        let id = self.id(&instance.state);
        if id.as_ref().is_some_and(|id| secrets.are_in(id) || self.configured.secrets.are_in(id)) {
            self.context.warn(
                "the provider put a secret into this resource's ID, and Pulumi stores IDs in the \
                 clear. Use a value that is not secret for what identifies the resource"
                    .into(),
            );
        }
        let id = id.unwrap_or_else(|| MISSING_ID.into());
        if !errors.is_empty() {
            let outputs = self.half_made(instance, news)?;
            return Err(Error::Partial { id, outputs, reasons: errors });
        }
        let mut outputs = self.view(instance.state.clone(), news);
        self.store(&mut outputs, &instance, false)?;
        Ok((id, outputs))
    }

    /// The outputs of a tainted object. If they are too large to go with an error, the largest are
    /// left out: it matters more that the stack knows of the object.
    fn half_made(&self, mut instance: Instance, news: &Properties) -> Result<Properties, Error> {
        let whole = self.view(instance.state.clone(), news);
        let mut largest_first = (self.object().fields.iter())
            .sorted_by_cached_key(|field| Reverse(whole.get(&field.name).map(limits::size)));
        loop {
            let mut outputs = self.view(instance.state.clone(), news);
            self.store(&mut outputs, &instance, true)?;
            let Some(field) = largest_first.next().filter(|_| !limits::fits_in_an_error(&outputs))
            else {
                return Ok(outputs);
            };
            if let Some(member) = instance.state.get_mut(&field.terraform_name) {
                *member = field.member.absent_value();
            }
            self.context.warn(format!(
                "`{}` is too large to be stored with an error, and is left out. `pulumi refresh` \
                 reads it again",
                field.name
            ));
        }
    }
}
