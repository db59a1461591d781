//! How a static provider names a resource that the program does not name.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::Error as _};

use crate::translate::Naming;

const HEX_DIGITS: &str = "0123456789abcdef";

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AutonameRule {
    /// In bytes, before `prefix_after` and `suffix` are added. 0 is no limit.
    max_length: usize,
    separator: String,
    #[serde(deserialize_with = "random_length")]
    random_length: usize,
    /// The random characters. If it is set, a proposed name may hold no others.
    charset: String,
    case: Option<Case>,
    replace: BTreeMap<String, String>,
    prefix: String,
    prefix_after: String,
    suffix: String,
    /// The boolean input without which there is no suffix.
    pub suffix_if: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Case {
    Lower,
    Upper,
}

/// What a name is made from.
#[derive(Clone, Copy)]
pub enum NameRequest<'a> {
    /// The resource's name in the program, and the engine's seed.
    Random(&'a str, &'a [u8]),
    /// The name that the stack's `pulumi:autonaming` proposes.
    Proposed(&'a str),
}

impl Default for AutonameRule {
    fn default() -> Self {
        Self {
            max_length: 255,
            separator: "-".into(),
            random_length: 7,
            charset: String::new(),
            case: None,
            replace: BTreeMap::new(),
            prefix: String::new(),
            prefix_after: String::new(),
            suffix: String::new(),
            suffix_if: None,
        }
    }
}

impl AutonameRule {
    pub fn is_random(&self) -> bool {
        self.random_length > 0
    }

    /// The name, or why there is none. `has_suffix` is the value of [`Self::suffix_if`].
    pub fn name(&self, request: NameRequest, has_suffix: bool) -> Result<String, String> {
        let mut name = match request {
            NameRequest::Random(name, _) if self.random_length == 0 => self.stem(name),
            NameRequest::Random(name, seed) => {
                let charset = if self.charset.is_empty() { HEX_DIGITS } else { &self.charset };
                let random = Naming::random_characters(seed, charset, self.random_length);
                self.within_limit(self.stem(name) + &self.separator + &random)?
            }
            NameRequest::Proposed(name) => self.in_charset(self.within_limit(self.stem(name))?)?,
        };
        if !name.starts_with(&self.prefix_after) {
            name.insert_str(0, &self.prefix_after);
        }
        if has_suffix || self.suffix_if.is_none() {
            name += &self.suffix;
        }
        Ok(name)
    }

    fn stem(&self, name: &str) -> String {
        let name = self.replace.iter().fold(name.to_owned(), |it, (from, to)| it.replace(from, to));
        // Go changes each letter alone, and into one letter.
        let cased: String = match self.case {
            Some(Case::Lower) => name.chars().filter_map(|it| it.to_lowercase().next()).collect(),
            Some(Case::Upper) => (name.chars())
                .flat_map(|it| {
                    if it.to_uppercase().len() == 1 { it.to_uppercase().next() } else { Some(it) }
                })
                .collect(),
            None => name,
        };
        format!("{}{cased}", self.prefix)
    }

    fn within_limit(&self, name: String) -> Result<String, String> {
        match self.max_length {
            limit if limit == 0 || name.len() <= limit => Ok(name),
            limit => Err(format!("`{name}` is longer than {limit} bytes")),
        }
    }

    fn in_charset(&self, mut name: String) -> Result<String, String> {
        if self.charset.is_empty() {
            return Ok(name);
        }
        for separator in ['-', '_'].into_iter().filter(|it| !self.charset.contains(*it)) {
            name = name.replace(separator, &self.separator);
        }
        match name.chars().find(|it| !self.charset.contains(*it)) {
            Some(other) => Err(format!("`{name}` holds `{other}`, which the name may not")),
            None => Ok(name),
        }
    }
}

fn random_length<'de, D: Deserializer<'de>>(from: D) -> Result<usize, D::Error> {
    match usize::deserialize(from)? {
        length @ ..=Naming::MOST_RANDOM_CHARACTERS => Ok(length),
        _ => Err(D::Error::custom(format!("the limit is {}", Naming::MOST_RANDOM_CHARACTERS))),
    }
}
