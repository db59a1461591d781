//! Delete. The resource is gone only if the provider says so, and the delete of a replaced object
//! must leave its replacement whole.

use std::time::Duration;

use crate::{
    bridge::{
        Error,
        shared::{
            apply::Outcome, memory::Live, planning::Plan, resource::Resource,
            sameness::is_one_object, timeouts::Limit,
        },
    },
    cty::Value,
    ignore::Ignored,
    plan::Action,
    provider::Instance,
    pulumi::Properties,
    state::Stored,
};

const NEXT_TIME: &str = "To avoid this, set the resource option `deleteBeforeReplace`";

impl Resource<'_> {
    pub async fn delete(
        &self,
        id: &str,
        outputs: Properties,
        inputs: &Properties,
        timeout: Option<Duration>,
    ) -> Result<(), Error> {
        let stored = Stored::open(outputs)?;
        let load = || async {
            let resource = self.bridge.resource(self.context).await?;
            Ok((resource.load_complete(id, &stored).await?, resource))
        };
        let (old, resource) = self.bridge.with_current_schemas(load).await?;
        let limit = resource.limit_from_inputs("delete", timeout, inputs);
        let live = self.memory().live.get(self.urn()).cloned();
        match live {
            Some(live) if live.id != id || live.generation != stored.generation() => {
                resource.delete_replaced(old, &live, limit).await
            }
            _ => {
                self.memory().live.remove(self.urn());
                resource.delete_object(old, limit).await
            }
        }
    }

    async fn delete_object(&self, mut prior: Instance, limit: Limit) -> Result<(), Error> {
        let (provider, subject, replies) = (self.provider(), self.subject(), self.replies());
        prior.private = replies.value(provider.plan_delete(subject, &prior).await)?;
        self.set_timeout(limit, &mut prior);

        self.ensure_not_cancelled()?;
        let planned =
            Instance { state: Value::Null, private: prior.private, identity: prior.identity };
        let call = provider.apply(subject, &prior.state, &planned, &Value::Null);
        let applied = replies.value(self.within(limit, call).await)?;
        if applied.instance.state.is_null() {
            Ok(())
        } else {
            let what = "still has the object after deleting it";
            Err(Error::Failed(self.wording().violation(what, &[])))
        }
    }

    /// The engine has created `live` first, and that create may have overwritten `old`.
    async fn delete_replaced(&self, old: Instance, live: &Live, limit: Limit) -> Result<(), Error> {
        if is_one_object(self.block(), &old, &live.instance) {
            let reason =
                "the replacement is the same object as the original, so nothing is deleted";
            self.context.inform(reason.into());
            return Ok(());
        }
        let read_limit = self.limit_from_inputs("read", None, &live.inputs);
        let before = self.reread(&live.instance, read_limit).await.ok().flatten();
        self.delete_object(old, limit).await?;
        self.ensure_intact(live, before, read_limit).await.map_err(|error| {
            Error::Failed(format!(
                "deleting the original may have removed or changed its replacement: {error}\n\
                 Run `pulumi up --refresh` to restore it. {NEXT_TIME}"
            ))
        })
    }

    /// Makes `live` again if it is gone, or is no longer as it was `before` and as the program says.
    async fn ensure_intact(
        &self,
        live: &Live,
        before: Option<Instance>,
        read_limit: Limit,
    ) -> Result<(), Error> {
        let (plan, damage) = match self.reread(&live.instance, read_limit).await? {
            None => (self.plan_create(&live.inputs).await?, "removed"),
            Some(after) if before.is_some_and(|it| it.state == after.state) => return Ok(()),
            Some(after) => {
                let ignored = Ignored::new(&live.ignore_changes, self.object());
                let plan = self.plan_from(after, &live.inputs, &live.inputs, &ignored).await?;
                match plan.action {
                    Action::Same => return Ok(()),
                    Action::Update => (plan, "changed"),
                    // A create has overwritten the object once, so it can again.
                    Action::Replace => (self.plan_create(&live.inputs).await?, "changed"),
                }
            }
        };
        self.restore(live, plan, read_limit).await?;
        self.context.warn(format!(
            "deleting the original also {damage} its replacement, which was made again. {NEXT_TIME}"
        ));
        Ok(())
    }

    /// Delete cannot change what the stack records for `live`, so that must find the new object.
    async fn restore(&self, live: &Live, plan: Plan, read_limit: Limit) -> Result<(), Error> {
        let is_create = plan.prior.state.is_null();
        let Outcome { instance, errors } = self.apply(plan, Limit::None).await?;
        if !errors.is_empty() {
            return Err(Error::Failed(errors.join("\n")));
        }
        if !is_create || self.id(&instance.state) == self.id(&live.instance.state) {
            return Ok(());
        }
        let recorded = self.reread(&live.instance, read_limit).await?;
        let ignored = Ignored::new(&live.ignore_changes, self.object());
        if let Some(found) = recorded
            && self.plan_from(found, &live.inputs, &live.inputs, &ignored).await?.action
                == Action::Same
        {
            return Ok(());
        }
        self.delete_object(instance, Limit::None).await?;
        Err(Error::Failed("it cannot be made again under the ID that the stack records".into()))
    }
}
