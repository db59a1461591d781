//! Bearer tokens for registries and mirrors.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;

use super::address::canonical_host;
use super::archive::names_in;
use super::constraint::parse_version;
use super::environment::Environment;
use super::error::{Result, error};
use super::{Event, Events, Platform};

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
    /// The plugin folders in which the program is looked for.
    pub folders: Vec<PathBuf>,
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

    pub fn token(&self, host: &str, events: Events) -> Result<Option<String>> {
        let mut tokens = self.tokens.borrow_mut();
        if let Some(helper) = &self.helper
            && !tokens.contains_key(host)
        {
            tokens.insert(host.to_owned(), helper.ask(host, events)?);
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
    fn ask(&self, host: &str, events: Events) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Answer {
            token: Option<String>,
        }

        let name = format!("terraform-credentials-{}", self.name);
        let Some(program) = self.newest_program(&name)? else {
            events(Event::Warning(format!(
                "the credentials helper {name} is not in Terraform's plugins folder, so {host} gets \
                 no token. Install it, or remove the credentials_helper block from your CLI config"
            )));
            return Ok(None);
        };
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

    /// The file called `name` or `name_vVERSION` with the highest version; of equals, the first.
    fn newest_program(&self, name: &str) -> Result<Option<PathBuf>> {
        let platform = Platform::current().to_string();
        let mut found = Vec::new();
        for folder in self.folders.iter().flat_map(|it| [it.clone(), it.join(&platform)]) {
            for file in names_in(&folder)? {
                if let Some(suffix) = file.strip_prefix(name)
                    && (suffix.is_empty() || suffix.starts_with(['_', '.']))
                    && folder.join(&file).is_file()
                {
                    let version = crate::platform::without_exe(suffix)
                        .strip_prefix("_v")
                        .and_then(|it| it.split('_').next());
                    found.push((version.and_then(parse_version), folder.join(&file)));
                }
            }
        }
        Ok(found.into_iter().min_by(|(a, _), (b, _)| b.cmp(a)).map(|(_, program)| program))
    }
}
