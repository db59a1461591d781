//! The first pass: all that must be known before a call is sent.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value as Json;

use super::{
    Options,
    instances::Requests,
    usage::{Seen, Usage},
};
use crate::{
    package::Package,
    pulumi::Property,
    trace::{call::Call, reader::Source, secrets::Findings},
};

#[derive(Default)]
pub struct Survey {
    pub secrets: Findings,
    pub requests: Requests,
    pub shown: Shown,
    /// The names of all packages that are called.
    pub packages: BTreeSet<String>,
    /// The packages that Parameterize was given.
    pub pinned: Vec<Package>,
}

/// What the trace shows of its providers.
#[derive(Default)]
pub struct Shown {
    /// By token, for the calls that pass the filters.
    pub usages: BTreeMap<String, Usage>,
    /// By package, the last `version` among its settings.
    pub releases: BTreeMap<String, String>,
    /// By package, which is empty where a call names none.
    settings: BTreeMap<String, Seen>,
}

impl Survey {
    pub fn of(trace: &Source, options: &Options) -> Result<Self> {
        let mut survey = Self::default();
        for (key, value) in &options.config {
            survey.secrets.search_setting(key, &value.as_str().into());
        }
        for entry in trace.entries()? {
            let entry = entry?;
            let call = Call::of(&entry, trace)?;
            survey.secrets.search_call(&call);
            if call.names_its_provider() {
                survey.requests.add(&call);
            } else if call.is_finished_provider_call() {
                survey.add(&call, options);
            }
        }
        Ok(survey)
    }

    fn add(&mut self, call: &Call, options: &Options) {
        self.packages.extend(call.package());
        self.pinned.extend(pinned(call.request).filter(|it| !self.pinned.contains(it)));
        if call.is_about_config() {
            self.shown.add_settings(call);
        } else if !call.subject().is_empty() && options.selects_subject(call) {
            self.shown.usages.entry(call.token()).or_default().add(call);
        }
    }
}

impl Shown {
    pub fn usages_of(&self, package: &str) -> Vec<(&String, &Usage)> {
        self.usages.iter().filter(|(token, _)| token.split(':').next() == Some(package)).collect()
    }

    pub fn settings_of(&self, package: &str) -> Vec<&Seen> {
        [package, ""].iter().filter_map(|name| self.settings.get(*name)).collect()
    }

    fn add_settings(&mut self, call: &Call) {
        let package = call.package().or(call.plugin().map(str::to_owned)).unwrap_or_default();
        let settings = call.properties(if call.method == "Configure" { "args" } else { "news" });
        if let Some(release) = settings.get("version").and_then(Property::as_str) {
            self.releases.insert(package.clone(), release.to_owned());
        }
        self.settings.entry(package).or_default().add_settings(settings);
    }
}

/// The package in a request to Parameterize.
pub fn pinned(request: &Json) -> Option<Package> {
    Package::from_value(&BASE64_STANDARD.decode(request["value"]["value"].as_str()?).ok()?).ok()
}
