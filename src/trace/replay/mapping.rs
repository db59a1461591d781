//! What a statically bridged provider says about its own names.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use foldhash::HashMap;
use serde_json::Value as Json;

use crate::cty::json;

#[derive(Default)]
pub struct Mapping {
    /// The Terraform name of each token.
    types: HashMap<String, String>,
    /// The Terraform names that a property's name stands for somewhere in the provider.
    properties: HashMap<String, Vec<String>>,
}

impl Mapping {
    /// Reads a GetMapping payload, a whole reply to GetMapping, or `bridge-metadata.json`.
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs_err::read_to_string(path)?;
        let mapping = Self::parse(text.trim_start_matches('\u{feff}').as_bytes());
        mapping.with_context(|| format!("cannot use {} as a mapping", path.display()))
    }

    pub fn parse(text: &[u8]) -> Result<Self> {
        let json: Json = json::parse(text).map_err(|it| anyhow::anyhow!("it {}", it.problem))?;
        if let Some(payload) = json["data"].as_str().or(json["response"]["data"].as_str()) {
            return Self::parse(&BASE64_STANDARD.decode(payload)?);
        }
        let mut mapping = Self::default();
        // The oldest part goes first, as it may be stale.
        let renames = &json["renames"];
        for (token, name) in entries(&renames["resources"]).chain(entries(&renames["functions"])) {
            mapping.types.extend(name.as_str().map(|name| (token.clone(), name.to_owned())));
        }
        for (property, name) in entries(&renames["renamedProperties"]).flat_map(|it| entries(it.1))
        {
            name.as_str().inspect(|name| mapping.add_property(property, name));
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
            mapping.types.extend(tokens.map(|token| (token.to_owned(), name.clone())));
            mapping.add_fields(&entry["fields"]);
        }
        mapping.add_fields(&json["config"]);
        ensure!(
            !mapping.types.is_empty(),
            "it names no tokens. Give the output of `pulumi package get-mapping terraform NAME`, \
             or a provider's bridge-metadata.json"
        );
        Ok(mapping)
    }

    pub fn type_name(&self, token: &str) -> Option<&str> {
        self.types.get(token).map(String::as_str)
    }

    pub fn terraform_names(&self, property: &str) -> &[String] {
        self.properties.get(property).map_or(&[], Vec::as_slice)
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
            let mapping = Mapping::parse(form.to_string().as_bytes()).unwrap();
            assert_eq!(mapping.type_name("x:rds/a:A"), Some("x_db"), "{form}");
            assert_eq!(mapping.terraform_names("fn"), ["lambda"], "{form}");
        }
        assert!(Mapping::parse(b"{}").is_err_and(|it| it.to_string().contains("names no tokens")));
    }
}
