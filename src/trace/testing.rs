//! A compact notation for traces in tests.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::Source;

pub const URN: &str = "urn:pulumi:dev::app::x:index/thing:Thing::web";

/// A finished call to a provider. A string in place of the response is an error.
pub fn call(method: &str, mut request: Json, response: Json) -> Json {
    if ["Check", "Diff", "Create", "Read", "Update", "Delete"].contains(&method) {
        request.as_object_mut().unwrap().entry("urn").or_insert(URN.into());
    }
    let method = format!("/pulumirpc.ResourceProvider/{method}");
    match response {
        Json::String(error) => json!({"method": method, "request": request, "errors": [error]}),
        response => json!({"method": method, "request": request, "response": response}),
    }
}

pub fn source(entries: &[Json]) -> Source {
    Source::copy_of("trace".into(), entries.iter().join("\n").as_bytes()).unwrap()
}
