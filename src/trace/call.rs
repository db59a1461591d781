//! Reads an entry of a trace as a gRPC call.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value as Json;

use super::reader::{Entry, Source};
use crate::{
    pulumi::{Properties, Property, Urn},
    terraform::Line,
};

const PROVIDER: &str = "/pulumirpc.ResourceProvider/";
const MONITOR: &str = "/pulumirpc.ResourceMonitor/";

/// The fields of a reply that hold properties, and what a report calls them.
pub const PARTS: [(&str, &str); 3] =
    [("inputs", "inputs"), ("properties", "outputs"), ("return", "result")];

/// One call, as the engine logs it.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub line: u64,
    pub service: Service,
    /// Without the service's name, for a provider and for the monitor.
    pub method: &'a str,
    pub request: &'a Json,
    /// Null if the call failed or is still under way.
    pub response: &'a Json,
    entry: &'a Json,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Provider,
    /// The resource monitor: the engine's service that programs call.
    Monitor,
    Other,
}

impl<'a> Call<'a> {
    pub fn of(entry: &'a Entry, source: &Source) -> Result<Self> {
        let Entry { line, json, .. } = entry;
        let Some(path) = json["method"].as_str() else {
            let problem = if Line::is_one(json) {
                "is part of a recording, where a trace is needed. A recording goes after --recording"
            } else {
                "has no `method`, so it is not from a PULUMI_DEBUG_GRPC trace"
            };
            return Err(source.fault(*line, problem));
        };
        let (service, method) = match (path.strip_prefix(PROVIDER), path.strip_prefix(MONITOR)) {
            (Some(method), _) => (Service::Provider, method),
            (_, Some(method)) => (Service::Monitor, method),
            _ => (Service::Other, path),
        };
        let (request, response) = (&json["request"], &json["response"]);
        if service == Service::Provider && !request.is_object() && !request.is_null() {
            return Err(source.fault(*line, "has a `request` that is not an object"));
        }
        Ok(Self { line: *line, service, method, request, response, entry: json })
    }

    /// A Configure call with `request`, for a trace that lacks the one that came before this call.
    pub fn configure(self, request: &'a Json) -> Self {
        Self { method: "Configure", request, response: &Json::Null, ..self }
    }

    /// Newer engines log each call twice, and the first line has no outcome.
    pub fn is_under_way(&self) -> bool {
        self.entry["progress"] == "request_started"
    }

    pub fn is_finished_provider_call(&self) -> bool {
        self.service == Service::Provider && !self.is_under_way()
    }

    /// Whether it is a program's request to the engine. Those name the provider instance to use.
    pub fn names_its_provider(&self) -> bool {
        self.service == Service::Monitor
            && matches!(self.method, "RegisterResource" | "ReadResource" | "Invoke")
            && !self.is_under_way()
    }

    pub fn is_preview(&self) -> bool {
        self.request["preview"] == true
    }

    /// Whether it creates, updates or deletes something real.
    pub fn applies(&self) -> bool {
        matches!(self.method, "Create" | "Update" | "Delete") && !self.is_preview()
    }

    /// Whether the response is the plugin's description of itself, which holds no user data.
    pub fn describes_package(&self) -> bool {
        matches!(self.method, "GetMapping" | "GetMappings" | "GetPluginInfo" | "GetSchema")
    }

    pub fn is_about_config(&self) -> bool {
        matches!(self.method, "CheckConfig" | "CheckConfig2" | "DiffConfig" | "Configure")
    }

    /// The text of a field of the request; empty if there is none.
    pub fn text(&self, field: &str) -> &'a str {
        self.request[field].as_str().unwrap_or_default()
    }

    pub fn properties(&self, field: &str) -> Properties {
        properties(&self.request[field])
    }

    /// The URN, or for a function the token.
    pub fn subject(&self) -> &'a str {
        let fields = ["urn", "tok", "token"].into_iter().map(|field| self.text(field));
        fields.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
    }

    /// The type of the resource or provider, or the function.
    pub fn token(&self) -> String {
        match self.text("urn") {
            "" => self.subject().to_owned(),
            urn => Urn(urn.to_owned()).token().to_owned(),
        }
    }

    pub fn package(&self) -> Option<String> {
        let token = self.token();
        let rest = token.strip_prefix("pulumi:providers:").unwrap_or(&token);
        rest.split([':', '/']).next().filter(|name| !name.is_empty()).map(str::to_owned)
    }

    /// The plugin's name, which for a parameterized package is not the package's.
    pub fn plugin(&self) -> Option<&'a str> {
        self.entry["metadata"]["name"].as_str()
    }

    /// The message of a failed call, without its status code.
    pub fn error(&self) -> Option<&'a str> {
        let error = self.entry["errors"][0].as_str()?;
        Some(error.split_once(" desc = ").map_or(error, |(_, description)| description))
    }

    /// Whether the status is UNIMPLEMENTED, which is how a provider declines an optional method.
    pub fn is_unimplemented(&self) -> bool {
        // A trace has the status only as Go prints it: `rpc error: code = CODE desc = MESSAGE`.
        let error = self.entry["errors"][0].as_str().unwrap_or_default();
        let status = error.split_once(" desc = ").map_or(error, |(status, _)| status);
        status.split_once("code = ").is_some_and(|(_, code)| code.starts_with("Unimplemented"))
    }

    pub fn duration(&self) -> Option<Duration> {
        self.entry["duration"].as_u64().map(Duration::from_nanos)
    }
}

pub fn properties(json: &Json) -> Properties {
    Property::from(json).into_object()
}

/// The strings in an array.
pub fn texts(json: &Json) -> impl Iterator<Item = &str> {
    json.as_array().into_iter().flatten().filter_map(Json::as_str)
}

/// Why a reply to Check or Invoke refuses its arguments.
pub fn failures(response: &Json) -> Vec<&str> {
    let failures = response["failures"].as_array().into_iter().flatten();
    failures.map(|failure| failure["reason"].as_str().unwrap_or_default()).collect()
}
