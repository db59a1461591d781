//! The Markdown pages of a provider, by the folder and the name that its registry knows them by.

use std::collections::BTreeMap;

use crate::translate::Target;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Pages {
    /// The page about the provider itself has no folder.
    texts: BTreeMap<(Option<Folder>, String), String>,
}

/// The pages about one kind of member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Folder {
    Resources,
    DataSources,
    Ephemerals,
    Actions,
    Functions,
}

impl Pages {
    pub const INDEX: &str = "index";

    /// The page that a file holds: `vpc` for `vpc.md` and for `vpc.html.markdown`.
    pub fn name_of(file_name: &str) -> Option<&str> {
        let stem = file_name.strip_suffix(".md").or(file_name.strip_suffix(".markdown"))?;
        Some(stem.strip_suffix(".html").unwrap_or(stem))
    }

    /// A page that is there already stays.
    pub fn add(&mut self, folder: Option<Folder>, name: &str, text: String) {
        self.texts.entry((folder, name.to_owned())).or_insert(text);
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub(super) fn get(&self, folder: Folder, name: &str) -> Option<&str> {
        self.texts.get(&(Some(folder), name.to_owned())).map(String::as_str)
    }

    pub(super) fn index(&self) -> Option<&str> {
        self.texts.get(&(None, Self::INDEX.to_owned())).map(String::as_str)
    }
}

impl Folder {
    pub const ALL: [Self; 5] =
        [Self::Resources, Self::DataSources, Self::Ephemerals, Self::Actions, Self::Functions];

    pub fn of(target: Target) -> Self {
        match target {
            Target::Resource(_) => Self::Resources,
            Target::DataSource(_) => Self::DataSources,
            Target::Ephemeral(_) => Self::Ephemerals,
            Target::Action(_) => Self::Actions,
            Target::Function(_) => Self::Functions,
        }
    }

    /// What the folder is called: today, and then in the older layout.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Resources => &["resources", "r"],
            Self::DataSources => &["data-sources", "d"],
            Self::Ephemerals => &["ephemeral-resources"],
            Self::Actions => &["actions"],
            Self::Functions => &["functions"],
        }
    }

    /// What Terraform calls one such member.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Resources => "resource",
            Self::DataSources => "data source",
            Self::Ephemerals => "ephemeral resource",
            Self::Actions => "action",
            Self::Functions => "function",
        }
    }
}
