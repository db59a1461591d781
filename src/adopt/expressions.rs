//! Turns inputs into expressions: references where an output fits, and config for every secret.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;

use super::{
    config::Config,
    names::{Variables, identifier},
    program::{ConfigKind, ConfigUse, Expression},
    references::Output,
    yaml,
};
use crate::{
    cty::Text,
    pulumi::{DISTINCTIVE_LENGTH, Property},
};

/// Gives each secret input a key in the stack's config. No key that exists is given a new value.
pub struct SecretKeys<'a> {
    config: &'a Config,
    variables: Variables,
    is_yaml: bool,
    /// The key of each text that is too long to be in two inputs by chance.
    shared: HashMap<(ConfigKind, String), String>,
    pub used: BTreeMap<String, ConfigUse>,
    /// The values that are yet to be set.
    pub unset: BTreeMap<String, String>,
}

impl<'a> SecretKeys<'a> {
    pub fn new(config: &'a Config, variables: Variables, is_yaml: bool) -> Self {
        let (shared, used, unset) = Default::default();
        Self { config, variables, is_yaml, shared, used, unset }
    }

    /// What reads `text` from a key that is named after `place`.
    fn read(&mut self, place: &str, kind: ConfigKind, text: &str) -> Expression {
        if self.is_yaml && kind == ConfigKind::Text && yaml::host_would_parse(text) {
            let key = self.key(&format!("{place}.base64"), kind, &BASE64_STANDARD.encode(text));
            return Expression::FromBase64(Expression::Config(key).into());
        }
        Expression::Config(self.key(place, kind, text))
    }

    fn key(&mut self, place: &str, kind: ConfigKind, text: &str) -> String {
        if let Some(key) = self.shared.get(&(kind, text.to_owned())) {
            return key.clone();
        }
        let mut key = identifier(place);
        if !self.config.own(&key).is_some_and(|it| it.secret && it.value == text) {
            key = self.variables.claim(place);
            self.unset.insert(key.clone(), text.to_owned());
        }
        if text.len() >= DISTINCTIVE_LENGTH {
            self.shared.insert((kind, text.to_owned()), key.clone());
        }
        self.used.insert(key.clone(), ConfigUse { kind, is_secret: true });
        key
    }
}

/// Gives the output that a value under a name refers to, with its resource's variable.
type Find<'a> = dyn Fn(&str, &Property) -> Option<(Output, String)> + 'a;

/// Writes one input of one resource.
pub struct InputWriter<'a, 'b> {
    pub secrets: &'a mut SecretKeys<'b>,

    pub find: &'a Find<'a>,
    /// The instances that have been referred to.
    pub referred: BTreeSet<usize>,
}

impl InputWriter<'_, '_> {
    /// `place` is the resource's variable and the path to `value`, which ends in `name`.
    pub fn write(&mut self, place: &str, name: &str, value: &Property) -> Expression {
        if let Some((output, variable)) = (self.find)(name, value) {
            self.referred.insert(output.instance);
            let property = output.property.clone();
            let reference = Expression::Output { variable, property };
            let needs_mark = value.holds_secret() && !output.is_secret;
            return if needs_mark { Expression::Secret(reference.into()) } else { reference };
        }
        // The keys of a secret collection stay in the program, and each value is a secret of its own.
        let mut inner = |step: &str, name: &str, part: &Property| {
            let place = format!("{place}.{step}");
            match value.is_secret() {
                true => self.write(&place, name, &part.clone().into_secret()),
                false => self.write(&place, name, part),
            }
        };
        match (value.plain(), value.is_secret()) {
            (Property::Array(items), _) => {
                let items = items.iter().enumerate();
                Expression::List(items.map(|(i, it)| inner(&i.to_string(), name, it)).collect())
            }
            (Property::Object(entries), _) => {
                let entry = |(key, it): (&Text, _)| (key.clone(), inner(key, key, it));
                Expression::Object(entries.iter().map(entry).collect())
            }
            (Property::String(text), true) if !text.is_empty() => {
                self.secrets.read(place, ConfigKind::Text, text)
            }
            (Property::Number(it), true) => {
                self.secrets.read(place, ConfigKind::Number, &it.to_string())
            }
            (Property::Bool(it), true) => {
                self.secrets.read(place, ConfigKind::Bool, &it.to_string())
            }
            (Property::String(text), _) => Expression::Text(text.clone()),
            (Property::Number(number), _) => Expression::Number(*number),
            (Property::Bool(flag), _) => Expression::Bool(*flag),
            (Property::Null | Property::Unknown | Property::Secret(_), _) => Expression::Null,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    /// The keys that are used and the values that are to be set for a secret input `r.in`.
    fn keys(config: Json, is_yaml: bool, input: Json) -> Json {
        let config = Config::parse("p", config.to_string().as_bytes()).unwrap();
        let mut variables = Variables::default();
        config.own_keys().for_each(|key| variables.reserve(key));
        let mut secrets = SecretKeys::new(&config, variables, is_yaml);
        let mut writer =
            InputWriter { secrets: &mut secrets, find: &|_, _| None, referred: [].into() };
        let written = writer.write("r.in", "in", &Property::from(&input).into_secret());
        assert!(!format!("{written:?}").contains("hunter22"));
        json!([Vec::from_iter(secrets.used.keys()), secrets.unset])
    }

    #[test]
    fn each_secret_value_has_a_key_and_a_long_one_has_only_one() {
        assert_eq!(
            keys(json!({}), false, json!({"a": "hunter22", "b": ["hunter22", 7, 7]})),
            json!([["r_in_a", "r_in_b_1", "r_in_b_2"], {"r_in_a": "hunter22", "r_in_b_1": "7", "r_in_b_2": "7"}])
        );
    }

    #[test]
    fn a_key_that_exists_is_reused_or_left_alone() {
        let with = |value| json!({"p:r_in": {"value": value, "secret": true}});
        assert_eq!(keys(with("hunter22"), false, json!("hunter22")), json!([["r_in"], {}]));
        let other = keys(with("other"), false, json!("hunter22"));
        assert!(other[0][0].as_str().unwrap().starts_with("r_in_"), "{other}");
    }

    #[test]
    fn text_that_the_yaml_host_would_parse_is_stored_as_base64() {
        assert_eq!(keys(json!({}), true, json!("{}"))[1], json!({"r_in_base64": "e30="}));
        assert_eq!(keys(json!({}), false, json!("{}"))[1], json!({"r_in": "{}"}));
    }
}
