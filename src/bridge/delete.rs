//! Delete. The resource is gone only if the provider says so.

use std::time::Duration;

use super::{Error, resource::Resource};
use crate::{cty::Value, provider::Instance, pulumi::Properties};

impl Resource<'_> {
    pub async fn delete(
        &self,
        id: &str,
        outputs: Properties,
        inputs: &Properties,
        timeout: Option<Duration>,
    ) -> Result<(), Error> {
        let (provider, subject, wording) = (self.provider(), self.subject(), self.wording());
        self.context.learn(inputs);
        let mut prior = self.load(id, &self.open(outputs)?).await?;
        prior.private = wording.accept(provider.plan_delete(subject, &prior).await)?;
        let limit = self.limit_from_inputs("delete", timeout, inputs);
        self.impose(limit, &mut prior);

        self.ensure_not_cancelled()?;
        let planned =
            Instance { state: Value::Null, private: prior.private, identity: prior.identity };
        let call = provider.apply(subject, &prior.state, &planned, &Value::Null);
        let applied = wording.accept(self.within(limit, call).await)?;
        if applied.instance.state.is_null() {
            Ok(())
        } else {
            Err(Error::Failed(wording.blame("still has the object after deleting it", &[])))
        }
    }
}
