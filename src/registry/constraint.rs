//! Terraform's version constraints. They look like Cargo's, but a bare version is exact.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use semver::Version;

use super::error::{Error, Result, error};

/// Conditions that must all hold. The default has none, and allows any version but a prerelease.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraint {
    text: String,
    conditions: Vec<(Operator, Version)>,
}

/// In the order in which a lock file lists conditions on the same version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operator {
    Above,
    AtLeast,
    Equal,
    /// `~> 1.2.3`
    SameMinor,
    /// `~> 1.2`
    SameMajor,
    AtMost,
    Below,
    NotEqual,
}

impl Constraint {
    pub fn exactly(version: &Version) -> Self {
        Self { text: version.to_string(), conditions: vec![(Operator::Equal, version.clone())] }
    }

    /// Whether `version` meets every condition. A prerelease must also be named exactly.
    pub fn allows(&self, version: &Version) -> bool {
        (version.pre.is_empty() || self.exact().is_some()) && self.covers(version)
    }

    /// Whether `version` lies in the range, prerelease or not.
    pub fn covers(&self, version: &Version) -> bool {
        self.conditions.iter().all(|(operator, bound)| {
            let order = version.cmp_precedence(bound);
            match operator {
                Operator::Equal => order.is_eq(),
                Operator::NotEqual => order.is_ne(),
                Operator::Above => order.is_gt(),
                Operator::AtLeast => order.is_ge(),
                Operator::Below => order.is_lt(),
                Operator::AtMost => order.is_le(),
                Operator::SameMajor => order.is_ge() && version.major == bound.major,
                Operator::SameMinor => {
                    order.is_ge() && (version.major, version.minor) == (bound.major, bound.minor)
                }
            }
        })
    }

    /// The only version that can meet the constraint, if it names one.
    pub(super) fn exact(&self) -> Option<&Version> {
        self.conditions
            .iter()
            .find(|(operator, version)| *operator == Operator::Equal && self.covers(version))
            .map(|(_, version)| version)
    }

    /// The one spelling that OpenTofu accepts in a lock file.
    pub(super) fn canonical(&self) -> String {
        let sorted = self.conditions.iter().sorted_by_key(|(operator, bound)| (bound, *operator));
        let mut spelled = sorted.dedup().map(|(operator, bound)| match operator {
            Operator::Above => format!("> {bound}"),
            Operator::AtLeast => format!(">= {bound}"),
            Operator::Equal => bound.to_string(),
            Operator::SameMinor => format!("~> {bound}"),
            Operator::SameMajor => {
                let short = format!("{}.{}", bound.major, bound.minor);
                format!("~> {bound}").replacen(&format!("{short}.0"), &short, 1)
            }
            Operator::AtMost => format!("<= {bound}"),
            Operator::Below => format!("< {bound}"),
            Operator::NotEqual => format!("!= {bound}"),
        });
        spelled.join(", ")
    }
}

impl FromStr for Constraint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(Self::default());
        }
        let conditions = text
            .split(',')
            .map(|condition| parse_condition(condition.trim()))
            .collect::<std::result::Result<_, _>>()
            .map_err(|cause| {
                error!(
                    "{text:?} is not a version constraint: {cause}. \
                     Write a version such as 3.9.0, or a range such as \"~> 3.6\" or \">= 3, < 4\""
                )
            })?;
        Ok(Self { text: text.to_owned(), conditions })
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Reads a version as Terraform does: missing numbers are zero, so `0.2` is 0.2.0.
pub(super) fn parse_version(text: &str) -> Option<Version> {
    let (numbers, suffix) = split_numbers(text);
    let padding = ".0".repeat(3_usize.saturating_sub(numbers.split('.').count()));
    Version::parse(&format!("{numbers}{padding}{suffix}")).ok()
}

/// A version's dotted numbers, and its prerelease and build suffix.
fn split_numbers(text: &str) -> (&str, &str) {
    text.split_at(text.find(['-', '+']).unwrap_or(text.len()))
}

fn parse_condition(text: &str) -> std::result::Result<(Operator, Version), String> {
    let rest = text.trim_start_matches(['=', '!', '<', '>', '~', '^']);
    let symbol = &text[..text.len() - rest.len()];
    let rest = rest.trim_start();
    if rest.starts_with(['v', 'V']) {
        return Err("a version has no leading `v`".to_owned());
    }
    let version = parse_version(rest).ok_or_else(|| format!("{rest:?} is not a version"))?;
    let operator = match symbol {
        "" | "=" => Operator::Equal,
        "!=" => Operator::NotEqual,
        ">" => Operator::Above,
        ">=" => Operator::AtLeast,
        "<" => Operator::Below,
        "<=" => Operator::AtMost,
        "~>" if split_numbers(rest).0.split('.').count() == 3 => Operator::SameMinor,
        "~>" => Operator::SameMajor,
        _ => return Err(format!("`{symbol}` is not an operator")),
    };
    Ok((operator, version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_select_as_in_terraform() {
        let versions = "0.9.0 1.0.0 1.2.0 1.2.3 1.2.9 1.3.0-rc1 1.3.0 2.0.0";
        for (text, selected) in [
            ("", "0.9.0 1.0.0 1.2.0 1.2.3 1.2.9 1.3.0 2.0.0"),
            ("1.2.3", "1.2.3"),
            ("= 1.2", "1.2.0"),
            ("~> 1.2.3", "1.2.3 1.2.9"),
            ("~>1.2", "1.2.0 1.2.3 1.2.9 1.3.0"),
            ("~> 1", "1.0.0 1.2.0 1.2.3 1.2.9 1.3.0"),
            ("~> 0.1", "0.9.0"),
            (" > 1 , <= 1.3,!=1.2.3 ", "1.2.0 1.2.9 1.3.0"),
            (">= 1.3.0-rc1, < 2", "1.3.0"),
            ("1.3.0-rc1", "1.3.0-rc1"),
            ("1.2.3, 1.2.9", ""),
        ] {
            let constraint: Constraint = text.parse().unwrap();
            let allowed: Vec<_> = versions
                .split(' ')
                .filter(|version| constraint.allows(&version.parse().unwrap()))
                .collect();
            assert_eq!(allowed.join(" "), selected, "{text}");
        }
    }

    #[test]
    fn the_canonical_form_is_sorted_and_padded() {
        for (text, canonical) in [
            ("=3.9", "3.9.0"),
            ("~>3", "~> 3.0"),
            (
                "<4,!=3.6, ~>3.6,~>3.6.0,>=3.6, < 4.0",
                ">= 3.6.0, ~> 3.6.0, ~> 3.6, != 3.6.0, < 4.0.0",
            ),
        ] {
            assert_eq!(text.parse::<Constraint>().unwrap().canonical(), canonical);
        }
    }

    #[test]
    fn bad_constraints_name_the_cause() {
        for (text, cause) in [
            ("v3.9.0", "leading `v`"),
            ("^3.9", "`^` is not an operator"),
            ("=> 3", "`=>` is not an operator"),
            ("3.*", "\"3.*\" is not a version"),
            (">= 3 < 4", "\"3 < 4\" is not a version"),
            ("1.2.3.4", "is not a version"),
            ("3,", "\"\" is not a version"),
        ] {
            let message = text.parse::<Constraint>().unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
