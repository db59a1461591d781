//! Check: names the resource if the program does not, marks its secrets, and validates it.

use super::{Error, Note, lock, resource::Resource};
use crate::{
    cty::{Kind, Value},
    provider::Reply,
    pulumi::{Properties, Property},
    translate::{mark_sensitive, unique_name},
};

const NAME: &str = "name";
/// Leaves an optional `name` unset, in languages whose SDKs drop a null.
const UNSET: &str = "(unset)";

/// How to name a resource that the program does not name.
pub enum Autonaming {
    /// After its name in the program, with a suffix drawn from this seed.
    Random(Vec<u8>),
    Propose(String),
    Enforce(String),
    Disable,
}

impl Resource<'_> {
    /// The inputs to store. `olds` are those that were checked last time.
    pub async fn check(
        &self,
        olds: &Properties,
        mut news: Properties,
        autonaming: &Autonaming,
    ) -> Result<Properties, Error> {
        let made_name = self.ty.shape.autonamed && self.name(olds, &mut news, autonaming);
        mark_sensitive(&mut news, self.object());
        self.context.learn(&news);
        let (mut config, mut reply) = self.validate(&news).await?;
        let may_drop_name = made_name && !matches!(autonaming, Autonaming::Enforce(_));
        if may_drop_name && !self.requires_name() && count_errors(&reply) > 0 {
            // The name may clash with another input, such as `namePrefix`.
            let mut nameless = news.clone();
            nameless.remove(NAME);
            let (other_config, other_reply) = self.validate(&nameless).await?;
            if count_errors(&other_reply) < count_errors(&reply) {
                (news, config, reply) = (nameless, other_config, other_reply);
            }
        }
        self.wording().verdict(&config, reply)?;
        lock(&self.bridge.notes).insert(&self.context.urn.0, Note::Checked { made_name });
        Ok(news)
    }

    /// Settles `name` in `news`, and says whether it now has one that the program did not give.
    fn name(&self, olds: &Properties, news: &mut Properties, autonaming: &Autonaming) -> bool {
        if let Some(given) = news.get(NAME) {
            if given.is_null() || given.as_str() == Some(UNSET) {
                news.remove(NAME);
            }
            return false;
        }
        let name = match (olds.get(NAME).filter(|old| !old.is_null()), autonaming) {
            (Some(old), _) => old.clone(),
            // Naming what has lived without a name would replace it.
            (None, _) if !olds.is_empty() && !self.requires_name() => return false,
            (None, Autonaming::Disable) => return false,
            (None, Autonaming::Propose(name) | Autonaming::Enforce(name)) => name.as_str().into(),
            (None, Autonaming::Random(seed)) => {
                Property::from(unique_name(self.context.urn.name(), seed).as_str())
            }
        };
        news.insert(NAME.into(), name);
        true
    }

    fn requires_name(&self) -> bool {
        self.block().members.get(NAME).is_some_and(|name| name.required)
    }

    async fn validate(&self, inputs: &Properties) -> Result<(Value, Reply<()>), Error> {
        let config = self.wording().config(self.block(), inputs)?;
        let reply = self.provider().validate(Kind::Resource, self.subject(), &config).await;
        Ok((config, reply))
    }
}

fn count_errors(reply: &Reply<()>) -> usize {
    reply.as_ref().map_or(usize::MAX, |answer| answer.errors().count())
}
