//! `--include` and `--exclude`: which of a provider's names a package keeps.

use std::collections::BTreeSet;

use wildmatch::WildMatch;

use super::{Error, Package};
use crate::cty::{Catalog, Kind};

impl Package {
    /// Whether `--include` and `--exclude` leave this resource, data source or function in.
    pub fn exposes(&self, terraform_name: &str) -> bool {
        let any_matches = |patterns: &BTreeSet<String>| {
            patterns.iter().any(|pattern| matches(pattern, terraform_name))
        };
        (self.includes.is_empty() || any_matches(&self.includes)) && !any_matches(&self.excludes)
    }

    pub fn has_filters(&self) -> bool {
        !self.includes.is_empty() || !self.excludes.is_empty()
    }

    /// Returns a warning for each pattern that matches none of the provider's names, and fails
    /// if the filters leave no name in.
    pub fn check_filters(&self, catalog: &dyn Catalog) -> Result<Vec<String>, Error> {
        let kinds = [Kind::Resource, Kind::DataSource, Kind::Ephemeral, Kind::Action].into_iter();
        let names = kinds.flat_map(|kind| catalog.names(kind)).chain(catalog.function_names());
        self.check_against(&names.collect::<Vec<_>>())
    }

    fn check_against(&self, names: &[&str]) -> Result<Vec<String>, Error> {
        let includes = self.includes.iter().map(|pattern| ("--include", pattern));
        let excludes = self.excludes.iter().map(|pattern| ("--exclude", pattern));
        let mut problems: Vec<_> = includes
            .chain(excludes)
            .filter(|(_, pattern)| !names.iter().any(|name| matches(pattern, name)))
            .map(|(flag, pattern)| {
                let hint = nearest(pattern, names).map(|it| format!("; the nearest name is {it}"));
                format!(
                    "{flag} {pattern} matches nothing in the provider{}",
                    hint.unwrap_or_default()
                )
            })
            .collect();
        if names.is_empty() || names.iter().any(|name| self.exposes(name)) {
            return Ok(problems);
        }
        problems.push(format!(
            "--include and --exclude leave the package {} empty. They take Terraform's names, such \
             as {}, in which `*` stands for any text",
            self.name, names[0]
        ));
        Err(Error(problems.join(". ")))
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    if pattern.contains(['*', '?']) {
        WildMatch::new(pattern).matches(name)
    } else {
        pattern == name
    }
}

/// The name with the fewest edits from `pattern`. What a final `*` would match costs nothing.
fn nearest<'a>(pattern: &str, names: &[&'a str]) -> Option<&'a str> {
    let literal = pattern.replace('*', "").to_lowercase();
    let distance = |name: &str| {
        let start = name.get(..literal.len()).unwrap_or(name);
        let compared = if pattern.ends_with('*') { start } else { name };
        (strsim::osa_distance(&literal, compared), name.len())
    };
    names.iter().copied().min_by_key(|name| distance(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 4] = ["x_s3_bucket", "x_s3_bucket_policy", "x_sqs", "x_vpc"];

    fn package(filters: &str) -> Package {
        let value = format!(r#"{{"local":{{"path":"./terraform-provider-x"}},{filters}}}"#);
        Package::from_value(value.as_bytes()).unwrap()
    }

    #[test]
    fn names_and_patterns_choose_what_is_exposed() {
        for (filters, exposed) in [
            (r#""includes":null"#, [true; 4]),
            (r#""includes":["x_s3_bucket"]"#, [true, false, false, false]),
            (r#""excludes":["x_s3_bucket"]"#, [false, true, true, true]),
            (
                r#""includes":["x_s3_*","x_v?c"],"excludes":["*_policy"]"#,
                [true, false, false, true],
            ),
        ] {
            let package = package(filters);
            assert_eq!(NAMES.map(|name| package.exposes(name)), exposed, "{filters}");
            assert_eq!(package.check_against(&NAMES).unwrap(), [""; 0]);
        }
    }

    #[test]
    fn a_pattern_that_matches_nothing_is_a_warning_with_the_nearest_name() {
        let package = package(r#""includes":["x_vpc","x_3s_*"],"excludes":["x_SQS"]"#);
        assert_eq!(
            package.check_against(&NAMES).unwrap(),
            [
                "--include x_3s_* matches nothing in the provider; the nearest name is x_s3_bucket",
                "--exclude x_SQS matches nothing in the provider; the nearest name is x_sqs",
            ]
        );
    }

    #[test]
    fn an_empty_package_is_an_error() {
        for (filters, cause) in [
            (r#""includes":["x_vcp"]"#, "the nearest name is x_vpc"),
            (r#""includes":["x_s3_*"],"excludes":["*bucket*"]"#, "leave the package x empty"),
        ] {
            let error = package(filters).check_against(&NAMES).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
