//! The environment variables of one install.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::{platform::variable_name, settings};

pub(super) const NO_DOWNLOADS: &str = "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION";

/// A copy of the environment, in which an empty variable counts as unset.
#[derive(Clone, Default)]
pub(super) struct Environment(BTreeMap<String, String>);

impl Environment {
    /// `PULUMI_HOME` is given its default if it is not set.
    pub fn current() -> Self {
        let pulumi_home = settings::pulumi_home().map(|it| ("PULUMI_HOME".into(), it.into()));
        std::env::vars_os()
            .chain(pulumi_home)
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    pub fn allowing_downloads(mut self) -> Self {
        self.0.remove(NO_DOWNLOADS);
        self
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(&*variable_name(name)).map(String::as_str)
    }

    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from)
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.get(name)?.trim().parse().ok()
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"))
    }

    /// The variables whose names start with `prefix`, by the rest of their names.
    pub fn with_prefix<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0
            .iter()
            .filter_map(move |(name, value)| Some((name.strip_prefix(prefix)?, value.as_str())))
    }

    /// Replaces `$NAME` and `${NAME}` as a shell would.
    pub fn expand(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let braced = piece.strip_prefix('{').and_then(|it| it.split_once('}'));
            let (name, rest) = braced.unwrap_or_else(|| {
                let end = piece.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
                piece.split_at(end.unwrap_or(piece.len()))
            });
            expanded.extend([self.get(name).unwrap_or_default(), rest]);
        }
        expanded
    }
}

impl<Name: Into<String>, Value: Into<String>> FromIterator<(Name, Value)> for Environment {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(variables: I) -> Self {
        Self(
            variables
                .into_iter()
                .map(|(name, value)| (variable_name(&name.into()).into_owned(), value.into()))
                .filter(|(_, value): &(String, String)| !value.is_empty())
                .collect(),
        )
    }
}
