//! The first pass: all that must be known before a call is sent.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value as Json;

use super::{Options, instances::Requests, tokens::Usage};
use crate::{
    package::Package,
    pulumi::is_internal,
    trace::{call::Call, reader::Source, secrets::Findings},
};

#[derive(Default)]
pub struct Survey {
    pub secrets: Findings,
    pub requests: Requests,
    /// By token, for the calls that pass the filters.
    pub usages: BTreeMap<String, Usage>,
    /// The names of all packages that are called.
    pub packages: BTreeSet<String>,
    /// The packages that Parameterize was given.
    pub pinned: Vec<Package>,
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
        if call.is_about_config() || call.subject().is_empty() || !options.selects_subject(call) {
            return;
        }
        let usage = self.usages.entry(call.token()).or_default();
        usage.is_function = call.method == "Invoke";
        let keys = |json: &Json| {
            let keys = json.as_object().into_iter().flat_map(|it| it.keys());
            Vec::from_iter(keys.filter(|key| !is_internal(key)).cloned())
        };
        let (request, response) = (call.request, call.response);
        let (inputs, state) = match call.method {
            "Create" => (&request["properties"], &Json::Null),
            "Check" => (&request["news"], &Json::Null),
            "Diff" | "Update" => (&request["news"], &request["olds"]),
            _ => (&request["args"], &request["properties"]),
        };
        usage.inputs.extend(keys(inputs));
        usage
            .outputs
            .extend([state, &response["properties"], &response["return"]].map(keys).concat());
    }
}

/// The package in a request to Parameterize.
pub fn pinned(request: &Json) -> Option<Package> {
    Package::from_value(&BASE64_STANDARD.decode(request["value"]["value"].as_str()?).ok()?).ok()
}
