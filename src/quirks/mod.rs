//! Named workarounds for one provider's faults. docs/quirks.md describes them.

mod aws_tags;

use std::{borrow::Cow, env};

use self::aws_tags::AwsTags;
use crate::{
    cty::Value,
    provider::{Planned, Subject},
    settings,
};

/// The workarounds that one configured provider needs. The default is none.
#[derive(Debug, Default)]
pub struct Quirks {
    aws_tags: Option<AwsTags>,
}

impl Quirks {
    pub fn new(provider_type: &str, version: &str, provider_config: &Value) -> Self {
        if provider_type != "aws" || settings::switch(settings::NO_QUIRKS) == Some(true) {
            return Self::default();
        }
        let environment = env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        Self { aws_tags: AwsTags::new(version, provider_config, environment) }
    }

    /// Corrects a plan before anything is decided from it.
    pub fn amend_plan(
        &self,
        subject: &Subject,
        prior: &Value,
        config: &Value,
        planned: &mut Planned,
    ) {
        if let Some(tags) = self.aws_tags(subject).filter(|_| planned.legacy) {
            tags.amend_plan(prior, config, &mut planned.instance.state);
        }
    }

    /// The prior state to send with the apply call of `planned`, and nowhere else.
    pub fn prior_for_apply<'a>(
        &self,
        subject: &Subject,
        prior: &'a Value,
        planned: &Planned,
    ) -> Cow<'a, Value> {
        match self.aws_tags(subject).filter(|_| planned.legacy) {
            Some(_) => aws_tags::without_emptied(prior, &planned.instance.state),
            None => Cow::Borrowed(prior),
        }
    }

    /// Takes out of an imported object's config what only looks settable.
    pub fn amend_imported(&self, subject: &Subject, config: &mut Value) {
        if self.aws_tags(subject).is_some() {
            aws_tags::unset_merged(config);
        }
    }

    fn aws_tags(&self, subject: &Subject) -> Option<&AwsTags> {
        self.aws_tags.as_ref().filter(|_| aws_tags::is_tagged(&subject.schema.block))
    }
}
