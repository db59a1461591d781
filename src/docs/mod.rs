//! The descriptions of a package: the provider's own texts, the Markdown pages of its checkout, and
//! links to its registry.

mod entry;
mod markdown;
mod pages;
mod placement;
mod safety;
mod site;
mod spelling;
mod texts;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use self::{markdown::Page, spelling::Speller};
pub use self::{
    pages::{Folder, Pages},
    safety::safe_in_comments,
    site::Site,
};
use crate::translate::{Naming, Object, Target};

/// What is known of a provider beyond its schema.
#[derive(Clone, Debug, Default)]
pub struct Docs {
    pub site: Option<Site>,
    /// Without them, the provider's texts stay as they are.
    pub pages: Option<Arc<Pages>>,
}

/// Describes the members of one package.
pub struct Describer<'a> {
    docs: &'a Docs,
    /// The provider's name in Terraform programs.
    provider: &'a str,
    /// The provider's settings, which any page may mention.
    config: Arc<Object>,
}

pub struct Described {
    pub summary: String,
    /// The member's object, with the description of each field filled in.
    pub object: Arc<Object>,
}

impl<'a> Describer<'a> {
    pub fn new(docs: &'a Docs, naming: &'a Naming, config: Arc<Object>) -> Self {
        Self { docs, provider: naming.prefix(), config }
    }

    /// `summary` is the provider's own.
    pub fn provider(&self, summary: &str) -> Described {
        self.describe(Pages::index, summary, &self.config)
    }

    /// `summary` is the provider's own.
    pub fn member(&self, target: Target, summary: &str, object: &Arc<Object>) -> Described {
        let names = [self.page_name(target), target.terraform_name()];
        let folder = Folder::of(target);
        self.describe(|pages| names.iter().find_map(|it| pages.get(folder, it)), summary, object)
    }

    /// The address of the target's page in the provider's registry.
    pub fn link(&self, target: Target) -> Option<String> {
        Some(self.docs.site.as_ref()?.page(Folder::of(target), self.page_name(target)))
    }

    /// `summary`, and then what Terraform calls the target. `None` stands for the provider.
    pub fn with_terraform_name(&self, summary: &str, target: Option<Target>) -> String {
        let (kind, name, link) = match target {
            Some(target) => (Folder::of(target).noun(), target.terraform_name(), self.link(target)),
            None => ("provider", self.provider, self.docs.site.as_ref().map(Site::index)),
        };
        let summary = summary.trim_end();
        let gap = if summary.is_empty() { "" } else { "\n\n" };
        match link {
            Some(link) => format!("{summary}{gap}Terraform {kind}: [`{name}`]({link})"),
            None => format!("{summary}{gap}Terraform {kind}: `{name}`"),
        }
    }

    fn describe(
        &self,
        find: impl FnOnce(&'a Pages) -> Option<&'a str>,
        summary: &str,
        object: &Arc<Object>,
    ) -> Described {
        let Some(pages) = &self.docs.pages else {
            return Described { summary: summary.to_owned(), object: object.clone() };
        };
        let page = Page::parse(find(pages).unwrap_or_default());
        let speller = Speller::new(object, &self.config);
        let summary = if page.summary.is_empty() { summary } else { &page.summary };
        Described {
            summary: speller.respell(summary, &[object]),
            object: texts::filled(object, &page, &speller),
        }
    }

    /// `s3_bucket` for `aws_s3_bucket`.
    fn page_name<'t>(&self, target: Target<'t>) -> &'t str {
        let name = target.terraform_name();
        let rest = name.strip_prefix(self.provider).and_then(|rest| rest.strip_prefix('_'));
        rest.filter(|_| !matches!(target, Target::Function(_))).unwrap_or(name)
    }
}
