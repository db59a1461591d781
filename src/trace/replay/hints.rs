//! What the file after `--mapping` says about a static provider's names.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use foldhash::HashMap;
use serde_json::Value as Json;

use crate::{
    cty::json,
    mapping,
    translate::{Field, Object, singular, snake_case},
};

#[derive(Default)]
pub struct Hints {
    /// The Terraform name of each token.
    types: HashMap<String, String>,
    /// The Terraform names that a property's name stands for somewhere in the provider.
    properties: HashMap<String, Vec<String>>,
    /// The file, if it is a whole mapping, with the provider's schemas.
    payload: Option<Json>,
}

impl Hints {
    /// Reads a GetMapping payload, a whole reply to GetMapping, or `bridge-metadata.json`.
    pub fn read(path: &Path) -> Result<Self> {
        let hints = Self::parse(&fs_err::read(path)?);
        hints.with_context(|| format!("cannot use {} as a mapping", path.display()))
    }

    pub fn parse(saved: &[u8]) -> Result<Self> {
        let text = mapping::payload(saved)?;
        let json: Json = json::parse(&text).map_err(|it| anyhow!("it {}", it.problem))?;
        let mut hints = Self::default();
        // The oldest part goes first, as it may be stale.
        let renames = &json["renames"];
        for (token, name) in entries(&renames["resources"]).chain(entries(&renames["functions"])) {
            hints.types.extend(name.as_str().map(|name| (token.clone(), name.to_owned())));
        }
        for (property, name) in entries(&renames["renamedProperties"]).flat_map(|it| entries(it.1))
        {
            name.as_str().inspect(|name| hints.add_property(property, name));
        }
        let aliases = &json["auto-aliasing"];
        let sections = [
            &aliases["resources"],
            &aliases["datasources"],
            &json["resources"],
            &json["dataSources"],
        ];
        for (name, entry) in sections.into_iter().flat_map(entries) {
            let past = entry["past"].as_array().into_iter().flatten().map(|alias| &alias["name"]);
            let tokens = past.chain([&entry["current"], &entry["tok"]]).filter_map(Json::as_str);
            hints.types.extend(tokens.map(|token| (token.to_owned(), name.clone())));
            hints.add_fields(&entry["fields"]);
        }
        hints.add_fields(&json["config"]);
        ensure!(
            !hints.types.is_empty(),
            "it names no tokens. Give the output of `pulumi package get-mapping terraform NAME`, \
             or a provider's bridge-metadata.json"
        );
        hints.payload = json["provider"].is_object().then_some(json);
        Ok(hints)
    }

    /// The whole mapping, if the file is one of `package`.
    pub fn payload_of(&self, package: &str) -> Option<&Json> {
        let is_its = self.types.keys().any(|token| token.split(':').next() == Some(package));
        self.payload.as_ref().filter(|_| is_its)
    }

    pub fn type_name(&self, token: &str) -> Option<&str> {
        self.types.get(token).map(String::as_str)
    }

    /// The field that a static provider calls `key`. Its plurals may differ from ours.
    pub fn field<'o>(&self, object: &'o Object, key: &str) -> Option<&'o Field> {
        object.by_name(key).or_else(|| {
            let spelt = snake_case(key);
            let guesses = [spelt.clone(), singular(&spelt)];
            let mut names = self.properties.get(key).into_iter().flatten().chain(&guesses);
            names.find_map(|name| object.by_terraform_name(name))
        })
    }

    fn add_fields(&mut self, fields: &Json) {
        for (name, field) in entries(fields) {
            field["name"].as_str().inspect(|property| self.add_property(property, name));
            for level in std::iter::successors(Some(field), |it| it.get("element")) {
                self.add_fields(&level["fields"]);
            }
        }
    }

    fn add_property(&mut self, property: &str, name: &str) {
        let names = self.properties.entry(property.to_owned()).or_default();
        if !names.iter().any(|known| known == name) {
            names.push(name.to_owned());
        }
    }
}

fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> {
    json.as_object().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use serde_json::json;

    use super::*;

    #[test]
    fn all_forms_give_the_same_names() {
        let fields = json!({"rule": {"element": {"fields": {"lambda": {"name": "fn"}}}}});
        let payload = json!({"resources": {"x_db": {"tok": "x:rds/a:A", "fields": fields}}});
        let renames = json!({"renamedProperties": {"x:rds/ARule:ARule": {"fn": "lambda"}}});
        let history = json!({"current": "x:rds/b:B", "past": [{"name": "x:rds/a:A"}]});
        for form in [
            json!({"provider": "x", "data": BASE64_STANDARD.encode(payload.to_string())}),
            json!({"auto-aliasing": {"resources": {"x_db": history}}, "renames": renames}),
            payload,
        ] {
            let hints = Hints::parse(form.to_string().as_bytes()).unwrap();
            assert_eq!(hints.type_name("x:rds/a:A"), Some("x_db"), "{form}");
            assert_eq!(hints.properties["fn"], ["lambda"], "{form}");
        }
        assert!(Hints::parse(b"{}").is_err_and(|it| it.to_string().contains("names no tokens")));
    }
}
