//! The calls in which a provider may read the assets in inputs.

use std::{borrow::Cow, sync::Arc};

use super::{
    assets::{Given, Loan, given_in, show_assets},
    resource::Resource,
};
use crate::{
    bridge::{Bridge, Context, Error},
    cty::{Kind, Value},
    provider::{Answer, Applied, Diagnostic, Instance, Planned, Reply},
    pulumi::Properties,
    translate::Object,
};

impl Bridge {
    /// Runs a function with paths in the place of the assets in `args`, which `object` describes.
    pub async fn with_assets<F: Future<Output = Result<Properties, Error>>>(
        &self,
        context: &Context,
        object: &Object,
        args: Properties,
        function: impl FnOnce(Properties) -> F,
    ) -> Result<Properties, Error> {
        let (given, replies) = (given_in(&args, object), self.replies(context, object));
        if given.is_empty() {
            return function(args).await;
        }
        replies.value_or_rejection::<()>(refused(self.undeclared(&given)))?;
        let loan = self.lend(given).await;
        replies.value_or_rejection::<()>(refused(loan.errors(|_| false)))?;
        let mut filled = args.clone();
        loan.fill_arguments(&mut filled, object);
        let mut result = function(filled).await?;
        loan.take_back_result(&mut result);
        self.show_assets(&mut result, &args);
        Ok(result)
    }

    /// A static provider's outputs hold assets. Trestle's own packages declare strings, and keep
    /// the handles.
    pub fn show_assets(&self, outputs: &mut Properties, inputs: &Properties) {
        if self.table().is_some() {
            show_assets(outputs, inputs);
        }
    }

    /// In Trestle's own packages, every string takes an asset.
    fn undeclared(&self, given: &[Given]) -> Vec<Diagnostic> {
        let in_static_package = given.iter().filter(|_| self.table().is_some());
        in_static_package.filter_map(Given::undeclared).collect()
    }

    /// A recording has handles in the place of paths, so it replays without the files.
    async fn lend(&self, given: Arc<[Given]>) -> Loan {
        if self.provider.is_played_back() && !given.iter().any(|it| it.form.is_inline()) {
            return Loan::of_handles(given);
        }
        self.assets.lend(given).await
    }
}

impl Resource<'_> {
    /// Notes where the contents of the assets in `inputs` are, for this and later requests.
    pub fn learn_assets(&self, inputs: &Properties) {
        self.bridge.assets.learn(self.urn(), given_in(inputs, self.object()));
    }

    /// An asset that cannot be written is left to the plan, which knows whether it is needed.
    pub async fn call_validate(&self, config: &Value) -> Reply<()> {
        let undeclared = self.bridge.undeclared(&self.bridge.assets.latest(self.urn()));
        if !undeclared.is_empty() {
            return refused(undeclared);
        }
        let loan = self.lend_assets().await;
        let (subject, config) = (self.subject(), loan.filled(config));
        let mut answer = self.provider().validate(Kind::Resource, subject, &config).await?;
        if answer.has_errors() {
            answer.diagnostics.extend(loan.errors(|_| false));
        }
        Ok(answer)
    }

    pub async fn call_plan(
        &self,
        prior: &Instance,
        proposed: &Value,
        config: &Value,
    ) -> Reply<Planned> {
        let loan = self.lend_assets().await;
        // Under `ignoreChanges` the inputs keep an asset whose file may be long gone.
        let errors = loan.errors(|it| it.is_in(&prior.state) || !it.is_in(config));
        if !errors.is_empty() {
            return refused(errors);
        }
        let sent = [&prior.state, config];
        let [state, proposed] =
            [&prior.state, proposed].map(|it| loan.filled_with_copies(it, self.block()));
        let (prior, config) = (with_state(&loan, prior, state), loan.filled(config));
        let mut answer = self.provider().plan(self.subject(), &prior, &proposed, &config).await?;
        take_back(&loan, &mut answer.value.instance, &sent);
        Ok(answer)
    }

    pub async fn call_apply(
        &self,
        loan: &Loan,
        prior: &Value,
        planned: &Instance,
        config: &Value,
    ) -> Reply<Applied> {
        // A handle in the place of a path fails if it is read. As contents it would be stored.
        let errors =
            loan.errors(|it| (it.is_in(prior) && !it.form.is_inline()) || !it.is_in(config));
        if !errors.is_empty() {
            return refused(errors);
        }
        let sent = [prior, config];
        let (prior, planned, config) =
            (loan.filled(prior), filled(loan, planned), loan.filled(config));
        let mut answer = self.provider().apply(self.subject(), &prior, &planned, &config).await?;
        take_back(loan, &mut answer.value.instance, &sent);
        Ok(answer)
    }

    pub async fn call_read(&self, current: &Instance) -> Reply<Instance> {
        let loan = self.lend_assets().await;
        let mut answer = self.provider().read(self.subject(), &filled(&loan, current)).await?;
        take_back(&loan, &mut answer.value, &[&current.state]);
        Ok(answer)
    }

    pub async fn lend_assets(&self) -> Loan {
        self.bridge.lend(self.bridge.assets.latest(self.urn())).await
    }
}

fn filled<'a>(loan: &Loan, instance: &'a Instance) -> Cow<'a, Instance> {
    with_state(loan, instance, loan.filled(&instance.state))
}

/// `state` is the instance's own, filled.
fn with_state<'a>(loan: &Loan, instance: &'a Instance, state: Cow<Value>) -> Cow<'a, Instance> {
    match state {
        Cow::Borrowed(_) => Cow::Borrowed(instance),
        Cow::Owned(state) => Cow::Owned(Instance {
            state,
            private: instance.private.clone(),
            identity: loan.filled(&instance.identity).into_owned(),
        }),
    }
}

fn take_back(loan: &Loan, instance: &mut Instance, sent: &[&Value]) {
    loan.take_back(&mut instance.state, sent);
    loan.take_back(&mut instance.identity, sent);
}

fn refused<T: Default>(diagnostics: Vec<Diagnostic>) -> Reply<T> {
    Ok(Answer { value: T::default(), diagnostics })
}
