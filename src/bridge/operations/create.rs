//! Create.

use std::{
    cmp::Reverse,
    hash::{BuildHasher, RandomState},
};

use bytes::Bytes;
use itertools::Itertools;

use crate::{
    bridge::{
        Error,
        shared::{
            apply::{NoObject, Outcome},
            limits,
            memory::{Digest, Live, Note},
            outputs::{History, MISSING_ID},
            resource::Resource,
            sameness::names_an_object,
            timeouts::Mode,
        },
    },
    cty::Text,
    provider::Instance,
    pulumi::{Properties, Secrets},
};

const IF_IT_EXISTS: &str = "\
If the cause is that the object exists already: import it, or, if this step replaces it, set the \
resource option `deleteBeforeReplace`";

impl Resource<'_> {
    /// The new resource's ID, which is empty in a preview, and its outputs.
    pub async fn create(
        &self,
        news: &Properties,
        mode: Mode,
    ) -> Result<(String, Properties), Error> {
        self.learn_assets(news);
        let plan = match self.kept_plan(None, news) {
            Some(plan) => plan,
            None => self.plan_create(news).await?,
        };
        let Mode::Apply(timeout) = mode else {
            return Ok((String::new(), self.view(plan.planned.instance.state, news)));
        };
        let may_exist = !self.was_autonamed(news) && names_an_object(self.subject(), &plan.config);
        let Outcome { instance, errors } =
            match self.apply(plan, self.limit("create", timeout)).await {
                Err(NoObject::Refused(reasons)) if may_exist => {
                    return Err(Error::Failed(format!("{reasons}\n{IF_IT_EXISTS}")));
                }
                applied => applied?,
            };

        let id = self.id(&instance.state).inspect(|id| self.warn_of_secret_in_id(id, news));
        let id = id.unwrap_or_else(|| MISSING_ID.into());
        let history = History { tainted: !errors.is_empty(), generation: Some(new_generation()) };
        if history.tainted {
            let outputs = self.outputs_for_an_error(instance, news, &history)?;
            return Err(Error::Partial { id, outputs, reasons: errors });
        }
        let mut outputs = self.view(instance.state.clone(), news);
        self.store(&mut outputs, &instance, &history)?;
        self.remember_live(Live {
            id: id.clone(),
            generation: history.generation,
            instance,
            inputs: news.clone(),
            ignore_changes: Vec::new(),
        });
        Ok((id, outputs))
    }

    fn was_autonamed(&self, news: &Properties) -> bool {
        let note = self.memory().notes.take(self.urn());
        matches!(note, Some(Note::Checked { inputs, is_autonamed: true }) if inputs == Digest::of(news))
    }

    fn warn_of_secret_in_id(&self, id: &str, news: &Properties) {
        let mut given = Secrets::default();
        given.learn(news);
        if given.are_in(id) || self.configured.secrets.are_in(id) {
            self.context.warn(
                "the provider put a secret into this resource's ID, and Pulumi stores IDs in the \
                 clear. Use a value that is not secret for what identifies the resource"
                    .into(),
            );
        }
    }

    /// The outputs of a half-made object. If they are too large to go with an error, the largest
    /// are left out, so that the stack still records the object.
    fn outputs_for_an_error(
        &self,
        mut instance: Instance,
        news: &Properties,
        history: &History,
    ) -> Result<Properties, Error> {
        let warn = |what: &str| {
            self.context.warn(format!(
                "{what} is too large to be stored with an error, and is left out. `pulumi refresh` \
                 reads the object again"
            ));
        };
        if !limits::private_fits_in_an_error(&instance.private) {
            instance.private = Bytes::new();
            warn("the provider's private state");
        }
        let mut outputs = self.view(instance.state.clone(), news);
        let mut largest_first = (self.object().fields.iter())
            .sorted_by_cached_key(|it| Reverse(outputs.get(&it.name).map(limits::encoded_size)));
        loop {
            self.store(&mut outputs, &instance, history)?;
            if limits::fits_in_an_error(&outputs) {
                return Ok(outputs);
            }
            let Some(field) = largest_first.next() else { return Ok(outputs) };
            if let Some(member) = instance.state.get_mut(&field.terraform_name) {
                *member = field.member.absent_value();
            }
            warn(&format!("`{}`", field.name));
            outputs = self.view(instance.state.clone(), news);
        }
    }
}

fn new_generation() -> Text {
    // Each `RandomState` has random keys of its own.
    format!("{:016x}", RandomState::new().hash_one(())).into()
}
