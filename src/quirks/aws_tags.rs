//! Empty tag values on the AWS provider's legacy-SDK resources.
//!
//! The provider tags an object from `tags_all`, its own merge of `tags` and the default tags. When
//! a value is empty it plans that merge as unknown, and some versions then apply it as no tags at
//! all. So the merge is planned here. The SDK also overlooks a value in `tags_all` that becomes
//! empty, so [`without_emptied`] removes that key from the prior state.
//!
//! The provider also plans nothing when the merge itself becomes empty. Terraform's refresh hides
//! that, and Pulumi has none by default.

use std::borrow::Cow;

use semver::Version;

use crate::cty::{Block, Members, Text, Type, Value};

const OWN: &str = "tags";
const MERGED: &str = "tags_all";

/// The first release that reads default and ignored tags from the environment.
const READS_ENVIRONMENT: Version = Version::new(5, 62, 0);

/// The provider's settings that go into `tags_all`.
#[derive(Debug, Default)]
pub struct AwsTags {
    defaults: Members,
    ignored_keys: Vec<Text>,
    ignored_prefixes: Vec<Text>,
}

impl AwsTags {
    /// None while the settings hold an unknown.
    pub fn new(
        version: &str,
        config: &Value,
        environment: impl Iterator<Item = (String, String)>,
    ) -> Option<Self> {
        let (defaults, ignored) = (config.get("default_tags"), config.get("ignore_tags"));
        if !defaults.is_wholly_known() || !ignored.is_wholly_known() {
            return None;
        }
        // 0.0.0 stands for a binary that does not tell its version.
        let is_older = |version: Version| version.major > 0 && version < READS_ENVIRONMENT;
        let mut tags = match Version::parse(version).is_ok_and(is_older) {
            true => Self::default(),
            false => Self::from_environment(environment),
        };
        let listed = |name| ignored.at(0).get(name).elements().iter().filter_map(Value::as_str);
        tags.defaults.extend(entries(defaults.at(0).get(OWN)));
        tags.ignored_keys.extend(listed("keys").map(Text::from));
        tags.ignored_prefixes.extend(listed("key_prefixes").map(Text::from));
        Some(tags)
    }

    fn from_environment(environment: impl Iterator<Item = (String, String)>) -> Self {
        let mut tags = Self::default();
        for (name, value) in environment {
            let listed = value.split(',').map(str::trim).filter(|item| !item.is_empty());
            if let Some(key) = name.strip_prefix("TF_AWS_DEFAULT_TAGS_") {
                tags.defaults.insert(Value::nfc(key), Value::string(&value));
            } else if name == "TF_AWS_IGNORE_TAGS_KEYS" {
                tags.ignored_keys.extend(listed.map(Text::from));
            } else if name == "TF_AWS_IGNORE_TAGS_KEY_PREFIXES" {
                tags.ignored_prefixes.extend(listed.map(Text::from));
            }
        }
        tags
    }

    /// Plans `tags_all` where an empty value comes, stays or goes, and where the last tag goes.
    pub fn amend_plan(&self, prior: &Value, config: &Value, planned: &mut Value) {
        // Unwritten tags are planned as none, or as the old ones where they are computed.
        let own = Some(config.get(OWN)).filter(|tags| !tags.is_null()).unwrap_or(planned.get(OWN));
        if !own.is_wholly_known() {
            return;
        }
        // An S3 object can opt out of the default tags.
        let overridden = config.get("override_provider").at(0).get("default_tags").at(0);
        if !overridden.is_wholly_known() {
            return;
        }
        let mut merged = if overridden.is_null() { self.defaults.clone() } else { Members::new() };
        merged.extend(entries(own));
        merged.retain(|key, _| !self.ignores(key));

        let stored = prior.get(MERGED);
        let loses_last = merged.is_empty() && entries(stored).any(|(key, _)| !self.ignores(&key));
        let is_at_risk = loses_last || merged.values().chain(stored.children()).any(is_empty);
        if is_at_risk && let Some(planned) = planned.get_mut(MERGED) {
            *planned = Value::Map(merged);
        }
    }

    fn ignores(&self, key: &Text) -> bool {
        self.ignored_keys.contains(key)
            || self.ignored_prefixes.iter().any(|prefix| key.starts_with(&**prefix))
    }
}

pub fn is_tagged(resource: &Block) -> bool {
    let is_map = |name| resource.members.get(name).is_some_and(|it| matches!(it.ty, Type::Map(_)));
    is_map(OWN) && is_map(MERGED)
}

/// `prior` without the tags whose value becomes empty, so that the SDK takes them for new ones.
pub fn without_emptied<'a>(prior: &'a Value, planned: &Value) -> Cow<'a, Value> {
    let mut amended = Cow::Borrowed(prior);
    for (key, value) in entries(prior.get(MERGED)) {
        if !is_empty(&value)
            && is_empty(planned.get(MERGED).get(&key))
            && let Some(Value::Map(tags)) = amended.to_mut().get_mut(MERGED)
        {
            tags.remove(&key);
        }
    }
    amended
}

/// The schema lets config set `tags_all`, but the provider overwrites it.
pub fn unset_merged(config: &mut Value) {
    if let Some(merged) = config.get_mut(MERGED) {
        *merged = Value::Null;
    }
}

/// A tag with a null value is no tag.
fn entries(tags: &Value) -> impl Iterator<Item = (Text, Value)> {
    let entries = tags.as_map().into_iter().flatten().filter(|(_, value)| !value.is_null());
    entries.map(|(key, value)| (key.clone(), value.clone()))
}

fn is_empty(value: &Value) -> bool {
    value.as_str() == Some("")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn value(json: Json) -> Value {
        match json {
            Json::String(text) if text == "?" => Value::Unknown,
            Json::String(text) => Value::string(&text),
            Json::Array(items) => Value::List(items.into_iter().map(value).collect()),
            Json::Object(entries) => {
                Value::Map(entries.into_iter().map(|(key, it)| (key.into(), value(it))).collect())
            }
            _ => Value::Null,
        }
    }

    fn settings(version: &str, config: Json, environment: &[(&str, &str)]) -> Option<AwsTags> {
        let environment = environment.iter().map(|&(name, value)| (name.into(), value.into()));
        AwsTags::new(version, &value(config), environment)
    }

    /// The amended `tags_all` where the provider planned it as unknown.
    fn planned(tags: &AwsTags, prior: Json, config: Json) -> Value {
        let mut planned = value(json!({"tags": config["tags"], "tags_all": "?"}));
        tags.amend_plan(&value(json!({"tags_all": prior})), &value(config), &mut planned);
        planned.get(MERGED).clone()
    }

    #[test]
    fn the_merge_is_planned_only_around_empty_values() {
        let config = json!({
            "default_tags": [{"tags": {"d": "v"}}],
            "ignore_tags": [{"keys": ["skip"], "key_prefixes": ["k8s/"]}],
        });
        let tags = settings("5.21.0", config, &[]).unwrap();
        for (prior, own, expected) in [
            (json!(null), json!({"x": ""}), json!({"d": "v", "x": ""})),
            (json!({"d": "v"}), json!({"d": ""}), json!({"d": ""})),
            (json!({"x": ""}), json!(null), json!({"d": "v"})),
            (json!({"x": ""}), json!({"d": null}), json!({"d": "v"})),
            (json!({}), json!({"x": "", "skip": "a", "k8s/a": "b"}), json!({"d": "v", "x": ""})),
            (json!({}), json!({"skip": ""}), json!("?")),
            (json!({"x": "a"}), json!({"x": "b"}), json!("?")),
            (json!({}), json!({"x": "", "y": "?"}), json!("?")),
            (json!({"x": ""}), json!("?"), json!("?")),
        ] {
            assert_eq!(planned(&tags, prior, json!({"tags": own})), value(expected), "{own}");
        }
        let opted_out = json!({"tags": {"x": ""}, "override_provider": [{"default_tags": [{}]}]});
        assert_eq!(planned(&tags, json!(null), opted_out), value(json!({"x": ""})));
    }

    #[test]
    fn the_last_tag_goes_unless_it_is_ignored() {
        let tags = settings("6.46.0", json!({"ignore_tags": [{"keys": ["skip"]}]}), &[]).unwrap();
        assert_eq!(planned(&tags, json!({"d": "v"}), json!({})), value(json!({})));
        assert_eq!(planned(&tags, json!({"skip": "v"}), json!({})), Value::Unknown);
    }

    #[test]
    fn the_environment_counts_from_the_release_that_reads_it() {
        let environment = [
            ("TF_AWS_DEFAULT_TAGS_d", "hidden"),
            ("TF_AWS_DEFAULT_TAGS_e", "v"),
            ("TF_AWS_IGNORE_TAGS_KEYS", "a, b,"),
            ("TF_AWS_IGNORE_TAGS_KEY_PREFIXES", ""),
        ];
        for (version, expected) in [
            ("5.21.0", json!({"b": "v", "d": ""})),
            ("6.46.0", json!({"d": "", "e": "v"})),
            ("0.0.0", json!({"d": "", "e": "v"})),
        ] {
            let config = json!({"default_tags": [{"tags": {"d": ""}}]});
            let tags = settings(version, config, &environment).unwrap();
            assert_eq!(planned(&tags, json!(null), json!({"tags": {"b": "v"}})), value(expected));
        }
    }

    #[test]
    fn unknown_settings_leave_plans_alone() {
        assert!(settings("5.21.0", json!({"default_tags": [{"tags": "?"}]}), &[]).is_none());
    }

    #[test]
    fn only_emptied_tags_leave_the_prior_state() {
        let prior = value(json!({"tags_all": {"emptied": "a", "empty": "", "gone": "a"}}));
        let planned = value(json!({"tags_all": {"emptied": "", "empty": ""}}));
        let expected = value(json!({"tags_all": {"empty": "", "gone": "a"}}));
        assert_eq!(*without_emptied(&prior, &planned), expected);
    }
}
