//! Finds the secrets in a trace or a recording.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::Value as Json;
use url::Url;

use super::{
    call::{Call, texts},
    rewrite::{Rewriter, from_base64, is_json},
};
use crate::{
    cty::json,
    pulumi::{DISTINCTIVE_LENGTH, MASK, Property, SIGNATURE_KEY, is_internal},
    terraform::Line,
    translate::snake_case,
};

/// Shorter numbers are everywhere, as counts, versions and indexes.
const NUMBER_LENGTH: usize = 4;
/// A line of a key may be quoted alone.
const LINE_LENGTH: usize = 32;

#[derive(Default)]
pub struct Findings {
    pub texts: BTreeSet<String>,
    /// Whether a secret was a boolean or a short number. Those are too common to replace.
    pub has_commonplace: bool,
}

impl Findings {
    pub fn search_call(&mut self, call: &Call) {
        self.search(call.request);
        // A package schema has properties called `password`, but no secret values.
        if call.method != "GetSchema" {
            self.search(call.response);
        }
        let is_provider = call.text("type").starts_with("pulumi:providers:");
        if call.is_about_config() || is_provider {
            self.search_config(call.request);
            self.search_config(call.response);
        }
        // The engine sends the stack's config to the language host.
        let config = &call.request["config"];
        self.search_config(config);
        texts(&call.request["configSecretKeys"]).for_each(|key| self.add(&config[key]));
    }

    pub fn search_recorded(&mut self, line: &Line) {
        line.secret.iter().for_each(|secret| self.add(secret));
        let Some(call) = &line.call else { return };
        if call.configures() {
            self.search_config(&call.request);
        }
        let messages = call.responses.iter().chain([&call.request]);
        let fields = messages.filter_map(Json::as_object).flatten();
        for (_, private) in fields.filter(|(name, _)| name.to_lowercase().ends_with("private")) {
            self.add_private(private);
        }
    }

    /// Adds the value of a provider's setting, if its name or its form says that it is a credential.
    pub fn search_setting(&mut self, name: &str, value: &Json) {
        match value {
            Json::String(_) | Json::Array(_) if names_credential(name) => {
                let was_commonplace = self.has_commonplace;
                self.add(value);
                // A boolean here is a switch, such as `skipCredentials`, and needs no warning.
                self.has_commonplace = was_commonplace;
            }
            Json::String(text) => match parsed(text) {
                Some(json) => self.search_config(&json),
                None => {
                    let url = Url::parse(text).ok();
                    url.as_ref().and_then(Url::password).inspect(|it| self.add_text(it));
                }
            },
            other => self.search_config(other),
        }
    }

    /// Replaces each secret by [`MASK`].
    pub fn into_mask(self) -> Result<Rewriter> {
        Rewriter::new(self.texts.into_iter().map(|text| (text, MASK.to_owned())))
    }

    fn search_config(&mut self, config: &Json) {
        match config {
            Json::Array(items) => items.iter().for_each(|item| self.search_setting("", item)),
            Json::Object(entries) => {
                entries.iter().for_each(|(name, value)| self.search_setting(name, value));
            }
            _ => {}
        }
    }

    /// Adds what is under a secret's mark.
    fn search(&mut self, json: &Json) {
        match json {
            Json::Object(_) if is_marked(json) => self.add(&json["value"]),
            Json::Object(entries) => {
                for (key, entry) in entries {
                    if is_internal(key) { self.search_stored(entry) } else { self.search(entry) }
                }
            }
            Json::Array(items) => items.iter().for_each(|item| self.search(item)),
            // Config travels as JSON text.
            Json::String(text) if text.contains(SIGNATURE_KEY) => {
                parsed(text).inspect(|json| self.search(json));
            }
            _ => {}
        }
    }

    /// Searches a bridge's `__` key. Only its private bytes are new; the rest repeats the outputs.
    fn search_stored(&mut self, stored: &Json) {
        let stored = if is_marked(stored) { &stored["value"] } else { stored };
        if let Some(stored) = stored.as_str().and_then(parsed) {
            self.add_private(&stored["private"]);
            self.add_private(&stored["private_state"]);
        }
    }

    /// Private bytes, in base64. The SDKs keep JSON there, whose structure they need back.
    fn add_private(&mut self, private: &Json) {
        match private {
            Json::Array(items) => items.iter().for_each(|item| self.add_private(item)),
            Json::Object(entries) => entries.values().for_each(|entry| self.add_private(entry)),
            Json::String(text) => {
                let decoded = from_base64(text);
                match decoded.and_then(|it| json::parse::<Json>(it.as_bytes()).ok()) {
                    Some(inner) => self.add_private(&inner),
                    None if text.len() >= DISTINCTIVE_LENGTH => self.add_text(text),
                    None => {}
                }
            }
            _ => {}
        }
    }

    fn add(&mut self, secret: &Json) {
        match secret {
            Json::Null => {}
            Json::Bool(_) => self.has_commonplace = true,
            Json::Number(number) => self.add_text(number.as_str()),
            Json::String(text) => match parsed(text) {
                // Only the leaves are replaced, so that the document stays valid JSON.
                Some(document) => self.add(&document),
                None => self.add_text(text),
            },
            Json::Array(items) => items.iter().for_each(|item| self.add(item)),
            Json::Object(entries) => (entries.iter())
                .filter(|(key, _)| *key != SIGNATURE_KEY && *key != "__defaults")
                .for_each(|(_, entry)| self.add(entry)),
        }
    }

    fn add_text(&mut self, text: &str) {
        if !text.contains(char::is_alphanumeric) || Property::from_wire_string(text).holds_unknown()
        {
            return;
        }
        if ["true", "false", "null"].contains(&text)
            || (is_number(text) && text.len() < NUMBER_LENGTH)
        {
            self.has_commonplace = true;
        } else if !self.texts.contains(text) {
            let lines = text.lines().map(str::trim);
            let telling = lines.filter(|it| it.len() >= LINE_LENGTH && !it.starts_with("-----"));
            self.texts.extend(telling.chain([text]).map(str::to_owned));
        }
    }
}

pub fn is_number(text: &str) -> bool {
    text.parse::<serde_json::Number>().is_ok() && !text.contains(['e', 'E'])
}

fn is_marked(json: &Json) -> bool {
    json[SIGNATURE_KEY] == Property::SECRET_SIGNATURE
}

fn parsed(text: &str) -> Option<Json> {
    is_json(text).then(|| json::parse(text.as_bytes()).ok()).flatten()
}

/// Whether a setting called `name`, in any spelling, holds a credential.
fn names_credential(name: &str) -> bool {
    const CREDENTIALS: [&str; 14] = [
        "apikey",
        "assertion",
        "auth",
        "authorization",
        "credential",
        "credentials",
        "jwt",
        "key",
        "pass",
        "passphrase",
        "password",
        "pat",
        "secret",
        "token",
    ];
    /// Last words of settings that only describe a credential, such as `tokenUrl`.
    const ABOUT: [&str; 9] =
        ["endpoint", "file", "files", "method", "mode", "name", "path", "type", "url"];
    let name = name.rsplit(':').next().unwrap_or(name);
    let name =
        if name.contains(char::is_lowercase) { snake_case(name) } else { name.to_lowercase() };
    let mut words = name.split(['_', '-']);
    words.clone().any(|word| CREDENTIALS.contains(&word))
        && words.next_back().is_some_and(|last| !ABOUT.contains(&last))
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use serde_json::json;

    use super::*;
    use crate::pulumi::testing::secret;

    #[test]
    fn credentials_are_known_by_name_and_by_form() {
        let mut found = Findings::default();
        found.search_config(&json!({
            "aws:config:secretKey": "one",
            "headers": json!({"Authorization": "two", "X-API-Key": "three", "Accept": "no"}).to_string(),
            "env": [{"AWS_SESSION_TOKEN": "four"}],
            "uri": "postgres://me:five@db/app",
            "skipCredentialsValidation": "true",
            "tokenUrl": "no",
            "endpoints": [{"secretsmanager": "no"}],
        }));
        assert_eq!(Vec::from_iter(found.texts), ["five", "four", "one", "three", "two"]);
        assert!(!found.has_commonplace);
    }

    #[test]
    fn marks_and_private_bytes_are_searched_to_their_leaves() {
        let encode = |json: Json| BASE64_STANDARD.encode(json.to_string());
        let private = encode(json!({"schema_version": "1", "key": encode(json!("private"))}));
        let mut found = Findings::default();
        found.search(&json!({
            "a": secret(json!({"b": ["deep", 12345, 1, "", Property::UNKNOWN_TEXT]})),
            "config": json!([secret(json!("encoded"))]).to_string(),
            "document": secret(json!(r#"{"field": "leaf"}"#)),
            "__meta": secret(json!(json!({"private_state": private, "other": "plain"}).to_string())),
        }));
        assert_eq!(Vec::from_iter(found.texts), ["12345", "deep", "encoded", "leaf", "private"]);
        assert!(found.has_commonplace);
    }
}
