//! Bearer tokens for registries and mirrors.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;

use super::Platform;
use super::address::canonical_host;
use super::archive::find_executable;
use super::environment::Environment;
use super::error::{Result, error};

#[derive(Default)]
pub(super) struct Credentials {
    /// By host. `None` records that the helper was asked and had nothing.
    tokens: RefCell<BTreeMap<String, Option<String>>>,
    pub helper: Option<Helper>,
}

/// The program that a `credentials_helper` block names.
pub(super) struct Helper {
    pub name: String,
    pub arguments: Vec<String>,
    /// The config folder, whose `plugins` holds the program.
    pub folder: PathBuf,
}

impl Credentials {
    pub fn add_from(&mut self, environment: &Environment) {
        for (host, token) in environment.with_prefix("TF_TOKEN_") {
            self.add(&host.replace("__", "-").replace('_', "."), token);
        }
    }

    /// Replaces any earlier token for the host.
    pub fn add(&mut self, host: &str, token: &str) {
        if let Some(host) = canonical_host(host) {
            let token = Some(token.trim().to_owned());
            self.tokens.get_mut().insert(host, token);
        }
    }

    pub fn token(&self, host: &str) -> Result<Option<String>> {
        let mut tokens = self.tokens.borrow_mut();
        if let Some(helper) = &self.helper
            && !tokens.contains_key(host)
        {
            tokens.insert(host.to_owned(), helper.ask(host)?);
        }
        Ok(tokens.get(host).cloned().flatten())
    }
}

/// How to supply a token for `host`, as the end of a sentence.
pub(super) fn where_to_put_token(host: &str) -> String {
    // A shell cannot set a variable with a colon in its name.
    if host.contains(':') {
        return format!("in a `credentials \"{host}\"` block of your CLI config");
    }
    let variable = host.replace('-', "__").replace('.', "_");
    format!("in TF_TOKEN_{variable} or in a `credentials \"{host}\"` block of your CLI config")
}

impl Helper {
    fn ask(&self, host: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Answer {
            token: Option<String>,
        }

        let name = format!("terraform-credentials-{}", self.name);
        let plugins = self.folder.join("plugins");
        let program = match find_executable(&plugins, &name)? {
            None => find_executable(&plugins.join(Platform::current().to_string()), &name)?,
            found => found,
        };
        let program = program.ok_or_else(|| {
            error!(
                "the credentials helper {name} is not in ~/.terraform.d/plugins. \
                 Install it, or remove the credentials_helper block from your CLI config"
            )
        })?;
        let output = Command::new(&program)
            .args(&self.arguments)
            .args(["get", host])
            .output()
            .map_err(|cause| error!("cannot run {}: {cause}", program.display()))?;
        if !output.status.success() {
            let stderr = String::from_utf8_lossy(&output.stderr);
            return Err(error!("{name} failed for {host}: {}", stderr.trim()));
        }
        // The parser's own message could quote the token.
        let answer: Answer = serde_json::from_slice(&output.stdout)
            .map_err(|_| error!("{name} did not print a JSON object for {host}"))?;
        Ok(answer.token)
    }
}
