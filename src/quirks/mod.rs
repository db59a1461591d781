//! What Trestle knows of single providers: workarounds for their faults (docs/quirks.md), and the
//! tables with which it stands in for static ones (docs/tables.md).

mod asset_inputs;
mod aws_tags;
mod hooks;
mod natural_keys;
mod pulumi_aws;
mod table;
mod tables;

use std::borrow::Cow;

pub use self::asset_inputs::asset_input;
use self::aws_tags::AwsTags;
pub use self::{
    hooks::Checking,
    table::{AutonameRule, NameRequest, Table, TypeRules},
};
use crate::{
    cty::Value,
    provider::{Planned, Subject},
    settings::Settings,
};

/// The workarounds that one configured provider needs. The default is none.
#[derive(Debug, Default)]
pub struct Quirks {
    is_enabled: bool,
    aws_tags: Option<AwsTags>,
}

impl Quirks {
    pub fn new(provider_type: &str, version: &str, config: &Value, settings: &Settings) -> Self {
        if settings.no_quirks {
            return Self::default();
        }
        let aws_tags = match provider_type {
            "aws" => AwsTags::new(version, config, settings.environment.iter().cloned()),
            _ => None,
        };
        Self { is_enabled: true, aws_tags }
    }

    /// The attributes that say which object a resource of this type is, if the type is listed.
    pub fn natural_key(&self, subject: &Subject) -> Option<&'static [&'static str]> {
        if self.is_enabled { natural_keys::of(&subject.name) } else { None }
    }

    /// Corrects a plan before anything is decided from it.
    pub fn amend_plan(
        &self,
        subject: &Subject,
        prior: &Value,
        config: &Value,
        planned: &mut Planned,
    ) {
        if let Some(tags) = self.aws_tags(subject)
            && planned.legacy
        {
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
        if self.aws_tags(subject).is_some() && planned.legacy {
            aws_tags::without_emptied(prior, &planned.instance.state)
        } else {
            Cow::Borrowed(prior)
        }
    }

    /// Removes from an imported object's config the members that the provider would overwrite.
    pub fn amend_imported(&self, subject: &Subject, config: &mut Value) {
        if self.aws_tags(subject).is_some() {
            aws_tags::unset_merged(config);
        }
    }

    fn aws_tags(&self, subject: &Subject) -> Option<&AwsTags> {
        if aws_tags::is_tagged(&subject.schema.block) { self.aws_tags.as_ref() } else { None }
    }
}
