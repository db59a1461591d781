//! Create.

use super::{Error, Mode, apply::Outcome, outputs::MISSING_ID, resource::Resource};
use crate::pulumi::Properties;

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
        let mut outputs = self.view(instance.state.clone(), news);
        self.store(&mut outputs, &instance, !errors.is_empty())?;
        if errors.is_empty() {
            Ok((id, outputs))
        } else {
            Err(Error::Partial { id, outputs, reasons: errors })
        }
    }
}
