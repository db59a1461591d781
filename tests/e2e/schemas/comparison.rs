//! What two package schemas disagree on, descriptions aside.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use serde::Deserialize;
use serde_json::Value;

/// The part of a schema that decides what a program can say.
#[derive(Deserialize)]
pub struct Schema {
    pub name: String,
    meta: Value,
    language: BTreeMap<String, BTreeMap<String, Value>>,
    config: Definition,
    provider: Definition,
    #[serde(default)]
    pub resources: BTreeMap<String, Definition>,
    #[serde(default)]
    pub functions: BTreeMap<String, Definition>,
    #[serde(default)]
    types: BTreeMap<String, Definition>,
}

/// A resource, a function, an object type or the config.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Definition {
    #[serde(alias = "variables")]
    properties: BTreeMap<String, Property>,
    #[serde(alias = "defaults")]
    required: Vec<String>,
    input_properties: BTreeMap<String, Property>,
    required_inputs: Vec<String>,
    state_inputs: Option<Box<Definition>>,
    inputs: Option<Box<Definition>>,
    outputs: Option<Box<Definition>>,
    methods: BTreeMap<String, String>,
    language: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct Property {
    r#type: String,
    #[serde(rename = "$ref")]
    reference: String,
    #[serde(alias = "additionalProperties")]
    items: Option<Box<Property>>,
    secret: bool,
}

impl Schema {
    pub fn parse(text: &str) -> Self {
        serde_json::from_str(text).unwrap()
    }

    /// A line for everything in `theirs` that is not the same here. A resource or a property that
    /// only we have is a difference too; a function or a type that only we have is not.
    pub fn differences(&self, theirs: &Self) -> Vec<String> {
        assert_eq!((&self.name, &self.meta), (&theirs.name, &theirs.meta));
        assert_eq!(self.resources.keys().collect_vec(), theirs.resources.keys().collect_vec());
        let mut pairs = vec![
            ("config", Some(&self.config), &theirs.config),
            ("provider", Some(&self.provider), &theirs.provider),
        ];
        for (ours, theirs) in [
            (&self.resources, &theirs.resources),
            (&self.functions, &theirs.functions),
            (&self.types, &theirs.types),
        ] {
            pairs.extend(theirs.iter().map(|(token, it)| (last_part(token), ours.get(token), it)));
        }
        let mut lines = compare(self.options(), theirs.options());
        for (name, ours, theirs) in pairs {
            match ours {
                None => lines.push(format!("{name} is missing")),
                Some(ours) if ours == theirs => {}
                Some(ours) => lines.extend(compare(ours.facts(name), theirs.facts(name))),
            }
        }
        lines
    }

    fn options(&self) -> Facts {
        let options = self.language.iter().flat_map(|(language, options)| {
            options.iter().map(move |(key, value)| (format!("{language}.{key}"), value))
        });
        let is_text = |key: &str| key.ends_with("readme") || key.ends_with("Description");
        let options = options.filter(|(key, value)| !is_text(key) && *value != "");
        options.map(|(key, value)| (key, value.to_string())).collect()
    }
}

/// What is said at each path.
type Facts = BTreeMap<String, String>;

impl Definition {
    fn facts(&self, path: &str) -> Facts {
        let mut facts = Facts::new();
        for (path, properties, required) in [
            (path.to_owned(), &self.properties, &self.required),
            (format!("{path}.inputs"), &self.input_properties, &self.required_inputs),
        ] {
            for (name, property) in properties {
                let required = if required.contains(name) { "required " } else { "" };
                facts.insert(format!("{path}.{name}"), format!("{required}{}", property.spelt()));
            }
        }
        for (part, inner) in
            [("state", &self.state_inputs), ("inputs", &self.inputs), ("outputs", &self.outputs)]
        {
            facts.extend(inner.iter().flat_map(|inner| inner.facts(&format!("{path}.{part}"))));
        }
        facts.insert(format!("{path} methods"), format!("{:?}", self.methods));
        facts.insert(format!("{path} language"), self.language.values().join(" "));
        facts
    }
}

impl Property {
    fn spelt(&self) -> String {
        let secret = if self.secret { "secret " } else { "" };
        match (&self.items, &*self.reference) {
            (Some(items), _) => format!("{secret}{}<{}>", self.r#type, items.spelt()),
            (None, "") => format!("{secret}{}", self.r#type),
            (None, reference) => {
                format!("{secret}{}", reference.split(':').nth(1).unwrap_or(reference))
            }
        }
    }
}

fn compare(ours: Facts, theirs: Facts) -> Vec<String> {
    let pairs = theirs.into_iter().merge_join_by(ours, |a, b| a.0.cmp(&b.0));
    let lines = pairs.filter_map(|pair| match pair {
        EitherOrBoth::Both((_, theirs), (_, ours)) if ours == theirs => None,
        EitherOrBoth::Both((path, theirs), (_, ours)) => {
            Some(format!("{path}: {theirs} => {ours}"))
        }
        EitherOrBoth::Left((path, theirs)) => Some(format!("{path}: {theirs} => nothing")),
        EitherOrBoth::Right((path, ours)) => Some(format!("{path}: nothing => {ours}")),
    });
    lines.collect()
}

fn last_part(token: &str) -> &str {
    token.rsplit(':').next().unwrap()
}
