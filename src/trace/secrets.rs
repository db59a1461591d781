//! Finds the secrets in a trace or a recording. What follows from a secret's text (its lines, its
//! values, its encodings) is decided by [`Secrets`], as it is in a live run.

use serde_json::Value as Json;

use super::{
    call::{Call, texts},
    rewrite::{Rewriter, from_base64, is_json},
};
use crate::{
    cty::json,
    pulumi::{
        DISTINCTIVE_LENGTH, MASK, Property, Relation, SIGNATURE_KEY, Secrets, is_commonplace,
        is_internal, names_credential, passwords_in,
    },
    terraform::{Line, UNKNOWN_IN_RECORDING},
};

/// The fields that hold a provider's settings, in a call about them. Other fields, such as
/// `additionalSecretOutputs`, hold the names of settings.
const SETTINGS_FIELDS: [&str; 7] =
    ["args", "inputs", "news", "object", "oldInputs", "olds", "variables"];

#[derive(Default)]
pub struct Findings {
    pub secrets: Secrets,
    /// Whether a secret was a boolean or a short number. Those are too common to replace in values.
    pub has_commonplace: bool,
}

/// Hides the secrets of a trace in a report.
pub struct Mask {
    secrets: Secrets,
    pub rewriter: Rewriter,
}

impl Mask {
    pub fn message(&self, message: &str) -> String {
        Secrets::scrub([&self.secrets], message)
    }
}

impl Findings {
    pub fn search_call(&mut self, call: &Call) {
        self.search(call.request);
        // A package schema has examples of connection strings, but no secrets.
        if !call.describes_package() {
            self.search(call.response);
        }
        if call.is_about_config() || call.text("type").starts_with("pulumi:providers:") {
            for field in SETTINGS_FIELDS {
                self.search_settings(&call.request[field]);
                self.search_settings(&call.response[field]);
            }
        }
        // The engine sends the stack's config to the language host.
        let config = &call.request["config"];
        self.search_settings(config);
        texts(&call.request["configSecretKeys"]).for_each(|key| self.add(&config[key]));
    }

    pub fn search_recorded(&mut self, line: &Line) {
        line.secret.iter().for_each(|secret| self.add(secret));
        let Some(call) = &line.call else { return };
        for message in call.responses.iter().chain([&call.request]) {
            self.search(message);
            if call.configures() {
                self.search_settings(message);
            }
            let fields = message.as_object().into_iter().flatten();
            for (_, private) in fields.filter(|(name, _)| name.to_lowercase().ends_with("private"))
            {
                self.add_private(private);
            }
        }
    }

    /// Adds the value of a provider's setting, if its name or its form says that it is a credential.
    pub fn search_setting(&mut self, name: &str, value: &Json) {
        match value {
            _ if names_credential(name) => self.add_credential(value),
            Json::String(text) => match parsed(text) {
                Some(json) => self.search_settings(&json),
                None => self.add_passwords_in(text),
            },
            other => self.search_settings(other),
        }
    }

    /// Adds a value that is secret as a whole.
    pub fn add(&mut self, secret: &Json) {
        match secret {
            Json::Null => {}
            Json::Bool(_) => self.has_commonplace = true,
            Json::Number(number) => self.add_text(number.as_str()),
            Json::String(text) => self.add_text(text),
            Json::Object(_) if is_marked(secret) => self.add(&secret["value"]),
            collection => values(collection).for_each(|value| match value {
                Json::Number(number) if is_commonplace(number.as_str()) => {
                    self.has_commonplace = true;
                }
                other => self.add(other),
            }),
        }
    }

    /// The texts to replace in values. A value must get the same stand-in wherever it stands, or
    /// the calls would not replay, so no rule here may depend on the key before it.
    pub fn replaceable(&self) -> impl Iterator<Item = (&str, Relation)> {
        self.secrets.texts().filter(|(text, relation)| {
            // A JSON document must stay valid, so only its values are replaced.
            *relation != Relation::CommonLine
                && text.contains(char::is_alphanumeric)
                && !is_commonplace(text)
                && !is_json(text)
        })
    }

    pub fn into_mask(self) -> Mask {
        let rewriter = Rewriter::of_secrets(self.replaceable(), |_| MASK.to_owned());
        Mask { secrets: self.secrets, rewriter }
    }

    fn search_settings(&mut self, settings: &Json) {
        match settings {
            Json::Array(items) => items.iter().for_each(|item| self.search_setting("", item)),
            Json::Object(entries) => {
                entries.iter().for_each(|(name, value)| self.search_setting(name, value));
            }
            _ => {}
        }
    }

    /// Adds what is under a secret's mark, and the passwords in connection strings.
    fn search(&mut self, json: &Json) {
        match json {
            Json::Object(_) if is_marked(json) => self.add(json),
            Json::Object(entries) => {
                for (key, entry) in entries {
                    if is_internal(key) { self.search_stored(entry) } else { self.search(entry) }
                }
            }
            Json::Array(items) => items.iter().for_each(|item| self.search(item)),
            // Config travels as JSON text.
            Json::String(text) => match parsed(text) {
                Some(json) => self.search(&json),
                None => self.add_passwords_in(text),
            },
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
        let Json::String(text) = private else {
            return values(private).for_each(|value| self.add_private(value));
        };
        match from_base64(text).and_then(|it| json::parse::<Json>(it.as_bytes()).ok()) {
            Some(inner) => self.add_private(&inner),
            None if text.len() >= DISTINCTIVE_LENGTH => self.add_text(text),
            None => {}
        }
    }

    /// A boolean or a short number here is an option, such as `skipCredentials`, and no secret.
    fn add_credential(&mut self, value: &Json) {
        match value {
            Json::String(text) if !is_commonplace(text) => self.add_text(text),
            Json::Number(number) if !is_commonplace(number.as_str()) => self.add(value),
            other => values(other).for_each(|value| self.add_credential(value)),
        }
    }

    fn add_passwords_in(&mut self, text: &str) {
        for password in passwords_in(text) {
            // A provider's message may have been scrubbed already.
            if !is_commonplace(&password) && !password.starts_with(MASK) {
                self.add_text(&password);
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        if !Property::from_wire_string(text).holds_unknown() && text != UNKNOWN_IN_RECORDING {
            self.has_commonplace |= is_commonplace(text);
            match parsed(text) {
                // Secret config can have marks inside its JSON text.
                Some(json) if text.contains(SIGNATURE_KEY) => self.add(&json),
                _ => self.secrets.learn_text(text),
            }
        }
    }
}

pub fn is_number(text: &str) -> bool {
    text.parse::<serde_json::Number>().is_ok() && !text.contains(['e', 'E'])
}

fn is_marked(json: &Json) -> bool {
    json[SIGNATURE_KEY] == Property::SECRET_SIGNATURE
}

/// The items of an array, or the values of an object without the engine's own entries.
fn values(json: &Json) -> impl Iterator<Item = &Json> {
    let entries = json.as_object().into_iter().flatten();
    let own = entries.filter(|(key, _)| *key != SIGNATURE_KEY && *key != "__defaults");
    json.as_array().into_iter().flatten().chain(own.map(|(_, value)| value))
}

fn parsed(text: &str) -> Option<Json> {
    is_json(text).then(|| json::parse(text.as_bytes()).ok()).flatten()
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use serde_json::json;

    use super::*;
    use crate::pulumi::testing::secret;

    fn replaceable(found: &Findings) -> Vec<&str> {
        found.replaceable().map(|(text, _)| text).collect()
    }

    #[test]
    fn credentials_are_known_by_name_and_by_form() {
        let mut found = Findings::default();
        found.search_settings(&json!({
            "aws:config:secretKey": "a",
            "headers": json!({"Authorization": "b", "X-API-Key": "c", "Accept": "no"}).to_string(),
            "env": [{"AWS_SESSION_TOKEN": "d"}],
            "uri": "postgres://me:e@db/app",
            "apiKeys": {"live": "f"},
            "passwd": 54321,
            "skipCredentialsValidation": "true",
            "tokenUrl": "no",
            "endpoints": [{"secretsmanager": "no"}],
        }));
        assert_eq!(replaceable(&found), ["54321", "a", "b", "c", "d", "e", "f"]);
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
        assert_eq!(replaceable(&found), ["12345", "deep", "encoded", "leaf", "private"]);
        assert!(found.has_commonplace);
    }
}
