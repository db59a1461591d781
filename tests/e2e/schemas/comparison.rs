//! What two package schemas disagree on, descriptions aside.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// The part of a schema that decides what a program can say.
#[derive(Deserialize)]
pub struct Schema {
    name: String,
    meta: Value,
    language: BTreeMap<String, BTreeMap<String, Value>>,
    config: Definition,
    provider: Definition,
    #[serde(default)]
    resources: BTreeMap<String, Definition>,
    #[serde(default)]
    functions: BTreeMap<String, Definition>,
    #[serde(default)]
    types: BTreeMap<String, Definition>,
}

/// A resource, a function, an object type or the config.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
struct Definition {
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
    /// Leaves out actions, which only Trestle has.
    pub fn parse(text: &str) -> Self {
        let mut schema: Self = serde_json::from_str(text).unwrap();
        schema
            .resources
            .retain(|token, it| !token.ends_with("Action") || it.state_inputs.is_some());
        schema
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

    /// The facts of the package and of [`Schema::shared_definitions`], without those of types.
    pub fn shared_facts(&self) -> Facts {
        let mut facts = self.package_facts();
        facts.extend(self.shared_definitions().flat_map(|(token, it)| it.facts(token)));
        facts
    }

    /// A short digest for each group of [`Schema::shared_definitions`], which covers the types that
    /// they use. Each line in `allowed`, spelt as [`Schema::differences`] spells it, is undone first.
    pub fn digests(&self, allowed: &[&str]) -> Value {
        let allowed = allowed.iter().map(|line| {
            let (path, change) = line.split_once(": ").unwrap();
            (path, change.split_once(" => ").unwrap())
        });
        let mut digester = Digester {
            types: self
                .types
                .iter()
                .map(|(token, it)| (middle_part(token), (&**token, it)))
                .collect(),
            allowed: allowed.collect(),
            of_types: BTreeMap::new(),
        };
        let mut groups = BTreeMap::from([("package", format!("{:?}", self.package_facts()))]);
        for (token, definition) in self.shared_definitions() {
            let digest = digester.digest(token, definition);
            groups.entry(first_word(last_part(token))).or_default().push_str(&digest);
        }
        groups.into_iter().map(|(group, digests)| (group, short_digest(&digests))).collect()
    }

    /// The kinds that both bridges offer: the provider, its config, resources and data sources.
    fn shared_definitions(&self) -> impl Iterator<Item = (&str, &Definition)> {
        let is_shared = |token: &str| token.contains(":get") || token.ends_with("/terraformConfig");
        let functions = self.functions.iter().filter(move |(token, _)| is_shared(token));
        let tokens = self.resources.iter().chain(functions).map(|(token, it)| (&**token, it));
        [("config", &self.config), ("provider", &self.provider)].into_iter().chain(tokens)
    }

    fn package_facts(&self) -> Facts {
        let mut facts = self.options();
        facts.extend([("name".into(), self.name.clone()), ("meta".into(), self.meta.to_string())]);
        facts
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
pub type Facts = BTreeMap<String, String>;

struct Digester<'a> {
    /// Each type's token and definition, by its name in a fact.
    types: BTreeMap<&'a str, (&'a str, &'a Definition)>,
    /// The Go bridge's fact and ours, by path.
    allowed: BTreeMap<&'a str, (&'a str, &'a str)>,
    of_types: BTreeMap<&'a str, String>,
}

impl Digester<'_> {
    fn digest(&mut self, token: &str, definition: &Definition) -> String {
        let mut text = token.to_owned();
        for (path, fact) in definition.facts(last_part(token)) {
            let fact = match self.allowed.get(&*path) {
                Some(&(theirs, ours)) if ours == fact => theirs,
                _ => &fact,
            };
            let innermost = fact.trim_end_matches('>').rsplit([' ', '<']).next().unwrap();
            text.extend(["\n", &path, ": ", fact, &self.digest_of_type(innermost)]);
        }
        short_digest(&text)
    }

    /// Empty if `name` is no object type.
    fn digest_of_type(&mut self, name: &str) -> String {
        let Some((&name, &(token, definition))) = self.types.get_key_value(name) else {
            return String::new();
        };
        if !self.of_types.contains_key(name) {
            let digest = self.digest(token, definition);
            self.of_types.insert(name, digest);
        }
        self.of_types[name].clone()
    }
}

fn short_digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

/// `S3` for both `S3Bucket` and `getS3Object`.
fn first_word(name: &str) -> &str {
    let name = name.trim_start_matches("get");
    let end = name.match_indices(char::is_uppercase).map(|(at, _)| at).find(|at| *at > 0);
    &name[..end.unwrap_or(name.len())]
}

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
            (None, reference) => format!("{secret}{}", middle_part(reference)),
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

fn middle_part(token: &str) -> &str {
    token.split(':').nth(1).unwrap_or(token)
}

fn last_part(token: &str) -> &str {
    token.rsplit(':').next().unwrap()
}

#[test]
fn a_digest_covers_the_types_that_a_resource_uses() {
    let digests = |port: Value, allowed: &[&str]| {
        let list_of = |token| {
            let items = json!({"$ref": format!("#/types/{token}")});
            json!({"properties": {"inner": {"type": "array", "items": items}}})
        };
        let schema = json!({
            "name": "p", "meta": {}, "language": {}, "config": {}, "provider": {},
            "resources": {"p:index/webAcl:WebAcl": list_of("p:index/Rule:Rule")},
            "types": {
                "p:index/Rule:Rule": list_of("p:index/Match:Match"),
                "p:index/Match:Match": {"properties": {"port": port}},
            },
        });
        Schema::parse(&schema.to_string()).digests(allowed)
    };
    let (number, string) = (json!({"type": "number"}), json!({"type": "string"}));
    let original = digests(number, &[]);
    assert_ne!(digests(string.clone(), &[])["Web"], original["Web"]);
    assert_ne!(digests(json!({"type": "number", "secret": true}), &[])["Web"], original["Web"]);
    assert_eq!(digests(string, &["Match.port: number => string"]), original);
}
