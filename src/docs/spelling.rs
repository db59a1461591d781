//! Respells the names of properties in a text as Pulumi does.

use foldhash::HashMap;

use super::{
    entry::{is_in_name, path_in},
    placement::all_fields,
};
use crate::translate::Object;

/// The rest of a sentence with one of these lists values, which may be spelt like properties.
#[rustfmt::skip]
const BEFORE_VALUES: &[&str] = &[
    "valid value", "possible value", "allowed value", "accepted value", "supported value",
    "valid option", "valid type", "values are", "values:", "values include",
];

/// A value comes right after each of these.
const BEFORE_A_VALUE: &[&str] = &["` is ", " set to "];

pub struct Speller<'a> {
    /// Pulumi's name for each in the member, unless its blocks disagree.
    names: HashMap<&'a str, Option<&'a str>>,
    config: &'a Object,
}

impl<'a> Speller<'a> {
    pub fn new(member: &'a Object, config: &'a Object) -> Self {
        let mut names = HashMap::default();
        for field in all_fields(member) {
            let name = names.entry(&*field.terraform_name).or_insert(Some(&*field.name));
            *name = name.filter(|name| *name == &*field.name);
        }
        Self { names, config }
    }

    /// Names are looked for in `scopes` first, then in the whole member and the provider's settings.
    pub fn respell(&self, text: &str, scopes: &[&Object]) -> String {
        let mut result = String::with_capacity(text.len());
        let (mut lists_values, mut is_value) = (false, false);
        for (position, piece) in text.split('`').enumerate() {
            if position > 0 {
                result.push('`');
            }
            if position % 2 == 0 {
                result.extend(
                    piece.split_inclusive(char::is_whitespace).map(|it| self.word(it, scopes)),
                );
                let sentence = piece.rsplit(". ").next().unwrap_or(piece);
                let lower = sentence.to_lowercase();
                lists_values = (lists_values && sentence.len() == piece.len())
                    || BEFORE_VALUES.iter().any(|it| lower.contains(it));
                is_value = BEFORE_A_VALUE.iter().any(|it| format!("`{piece}").ends_with(it));
            } else if lists_values || is_value {
                result += piece;
            } else {
                // A span may go on, as in `force_destroy = true`.
                let (path, rest) = piece.split_at(piece.find([' ', '=']).unwrap_or(piece.len()));
                let is_name = rest.is_empty() || rest.trim_start().starts_with('=');
                let respelt = self.path(path, scopes).filter(|_| is_name);
                result.extend([respelt.as_deref().unwrap_or(path), rest]);
            }
        }
        result
    }

    /// Outside code, only a word with an underscore is surely a name.
    fn word(&self, word: &str, scopes: &[&Object]) -> String {
        let bare =
            word.trim_end().trim_start_matches('(').trim_end_matches(['.', ',', ':', ';', ')']);
        match bare.contains('_').then(|| self.path(bare, scopes)).flatten() {
            Some(respelt) => word.replacen(bare, &respelt, 1),
            None => word.to_owned(),
        }
    }

    /// `None` unless the text is a path of known names.
    fn path(&self, text: &str, scopes: &[&Object]) -> Option<String> {
        // Every resource has Pulumi's `id`, also where Terraform's has another name.
        let mut names = path_in(text).filter(|_| text != "id")?.into_iter();
        let (mut result, mut rest) = (String::new(), text);
        let mut inner = None;
        names.try_for_each(|name| {
            let mut nearest = inner.iter().chain(scopes);
            let field = nearest.find_map(|it: &&Object| it.by_terraform_name(name));
            inner = field.and_then(|it| it.shape.object_inside()).map(|it| &**it);
            let respelt = field.map(|it| &*it.name).or_else(|| self.anywhere(name))?;
            let (before, after) = rest.split_once(name)?;
            result.extend([before, respelt]);
            rest = after;
            Some(())
        })?;
        Some(result + rest).filter(|_| text.starts_with(is_in_name))
    }

    fn anywhere(&self, name: &str) -> Option<&'a str> {
        match self.names.get(name) {
            Some(respelt) => *respelt,
            None if name.contains('_') => self.config.by_terraform_name(name).map(|it| &*it.name),
            None => None,
        }
    }
}
