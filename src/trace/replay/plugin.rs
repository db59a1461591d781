//! Trestle's own service, called in this process with messages in the form of a trace.

use std::sync::mpsc;

use anyhow::Result;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value as Json, json};
use tonic::{Request, Status};

use super::{
    providers::{Names, Provider},
    replies::Outcome,
};
use crate::{
    loader::Loaded,
    pulumi::Urn,
    server::{
        Log, Service, Serving,
        proto::{
            self,
            check_request::{AutonamingOptions, autonaming_options::Mode},
            resource_provider_server::ResourceProvider,
        },
        wire::Struct,
    },
    trace::call::{properties, texts},
};

pub struct Plugin {
    service: Service,
    log: mpsc::Receiver<String>,
}

/// The fields of a request, by their names in a trace.
struct Fields<'a>(&'a Json);

impl Plugin {
    /// `name` is the one under which the engine knew the plugin.
    pub fn new(provider: &Provider, names: &Names, name: Option<&str>) -> Result<Self> {
        let loaded = Loaded { package: provider.package.clone(), origin: provider.origin.clone() };
        let (sender, log) = mpsc::channel();
        let to_us = Log::without_engine(move |line| drop(sender.send(line)));
        let serving = Serving::only(loaded, names.original.clone(), name, &to_us)?;
        Ok(Self { service: Service::new(serving, to_us), log })
    }

    pub async fn call(&self, method: &str, request: &Json) -> Outcome {
        let mut reply =
            self.dispatch(method, Fields(request)).await.map_err(|it| it.message().to_owned())?;
        drop_defaults(&mut reply);
        Ok(reply)
    }

    /// Nothing if the type cannot be served, which the reply to its Check says too.
    pub async fn without_schema_defaults(&self, urn: &str, inputs: &Json) -> Option<Json> {
        let kept = self.service.without_schema_defaults(&Urn(urn.into()), properties(inputs)).await;
        Some(json!(kept.ok()?))
    }

    /// Takes what would have gone to the engine's log so far.
    pub fn take_log(&self) -> impl Iterator<Item = String> {
        self.log.try_iter()
    }

    pub async fn shut_down(&self) {
        self.service.shut_down().await;
    }

    async fn dispatch(&self, method: &str, fields: Fields<'_>) -> Result<Json, Status> {
        let service = &self.service;
        Ok(match method {
            "CheckConfig" => checked(service.check_config(fields.check()).await?.into_inner()),
            "Check" => checked(service.check(fields.check()).await?.into_inner()),
            "DiffConfig" => difference(&service.diff_config(fields.diff()).await?.into_inner()),
            "Diff" => difference(&service.diff(fields.diff()).await?.into_inner()),
            "Configure" => service.configure(fields.configure()).await.map(|_| json!({}))?,
            "Create" => {
                let reply = service.create(fields.create()).await?.into_inner();
                json!({"id": reply.id, "properties": struct_json(reply.properties)})
            }
            "Read" => {
                let proto::ReadResponse { id, properties, inputs } =
                    service.read(fields.read()).await?.into_inner();
                json!({"id": id, "properties": struct_json(properties), "inputs": struct_json(inputs)})
            }
            "Update" => {
                let reply = service.update(fields.update()).await?.into_inner();
                json!({"properties": struct_json(reply.properties)})
            }
            "Delete" => service.delete(fields.delete()).await.map(|_| json!({}))?,
            "Invoke" => {
                let reply = service.invoke(fields.invoke()).await?.into_inner();
                json!({"return": struct_json(reply.r#return), "failures": reasons(&reply.failures)})
            }
            other => return Err(Status::unimplemented(other)),
        })
    }
}

impl Fields<'_> {
    fn check(&self) -> Request<proto::CheckRequest> {
        let autonaming = self.0.get("autonaming").map(Fields).map(|options| AutonamingOptions {
            proposed_name: options.text("proposedName"),
            mode: Mode::from_str_name(&options.text("mode")).unwrap_or_default().into(),
        });
        Request::new(proto::CheckRequest {
            urn: self.text("urn"),
            olds: self.values("olds"),
            news: self.values("news"),
            random_seed: BASE64_STANDARD.decode(self.text("randomSeed")).unwrap_or_default().into(),
            autonaming,
            old_outputs: None,
        })
    }

    fn diff(&self) -> Request<proto::DiffRequest> {
        Request::new(proto::DiffRequest {
            id: self.text("id"),
            urn: self.text("urn"),
            olds: self.values("olds"),
            news: self.values("news"),
            ignore_changes: texts(&self.0["ignoreChanges"]).map(str::to_owned).collect(),
            old_inputs: self.values("oldInputs"),
        })
    }

    fn configure(&self) -> Request<proto::ConfigureRequest> {
        Request::new(proto::ConfigureRequest { args: self.values("args"), ..Default::default() })
    }

    fn create(&self) -> Request<proto::CreateRequest> {
        Request::new(proto::CreateRequest {
            urn: self.text("urn"),
            properties: self.values("properties"),
            timeout: self.timeout(),
            preview: self.0["preview"] == true,
        })
    }

    fn read(&self) -> Request<proto::ReadRequest> {
        Request::new(proto::ReadRequest {
            id: self.text("id"),
            urn: self.text("urn"),
            properties: self.values("properties"),
            inputs: self.values("inputs"),
            timeout: self.timeout(),
        })
    }

    fn update(&self) -> Request<proto::UpdateRequest> {
        let proto::DiffRequest { id, urn, olds, news, ignore_changes, old_inputs } =
            self.diff().into_inner();
        let (timeout, preview) = (self.timeout(), self.0["preview"] == true);
        let request = proto::UpdateRequest {
            id,
            urn,
            olds,
            news,
            timeout,
            ignore_changes,
            preview,
            old_inputs,
        };
        Request::new(request)
    }

    fn delete(&self) -> Request<proto::DeleteRequest> {
        let proto::ReadRequest { id, urn, properties, timeout, .. } = self.read().into_inner();
        let old_inputs = self.values("oldInputs");
        Request::new(proto::DeleteRequest { id, urn, properties, timeout, old_inputs })
    }

    fn invoke(&self) -> Request<proto::InvokeRequest> {
        Request::new(proto::InvokeRequest { tok: self.text("tok"), args: self.values("args") })
    }

    fn text(&self, name: &str) -> String {
        self.0[name].as_str().unwrap_or_default().to_owned()
    }

    fn timeout(&self) -> f64 {
        self.0["timeout"].as_f64().unwrap_or_default()
    }

    fn values(&self, name: &str) -> Option<Struct> {
        self.0.get(name).map(|json| Struct::from(&properties(json)))
    }
}

fn struct_json(values: Option<Struct>) -> Json {
    json!(values.and_then(|values| values.read().ok()))
}

fn reasons(failures: &[proto::CheckFailure]) -> Json {
    failures.iter().map(|failure| json!({"reason": failure.reason})).collect()
}

fn checked(reply: proto::CheckResponse) -> Json {
    json!({"inputs": struct_json(reply.inputs), "failures": reasons(&reply.failures)})
}

fn difference(reply: &proto::DiffResponse) -> Json {
    let entries = reply.detailed_diff.iter().map(|(path, entry)| {
        let kind = (entry.kind != 0).then(|| entry.kind().as_str_name());
        let mut entry = json!({"kind": kind, "inputDiff": entry.input_diff});
        drop_defaults(&mut entry);
        (path, entry)
    });
    json!({
        "changes": (reply.changes != 0).then(|| reply.changes().as_str_name()),
        "diffs": reply.diffs,
        "replaces": reply.replaces,
        "deleteBeforeReplace": reply.delete_before_replace,
        "detailedDiff": (!reply.detailed_diff.is_empty()).then(|| Json::from_iter(entries)),
        "hasDetailedDiff": reply.has_detailed_diff,
    })
}

/// Removes the fields that have their default value, as protobuf's JSON form does.
fn drop_defaults(message: &mut Json) {
    if let Json::Object(fields) = message {
        fields
            .retain(|_, field| ![json!(null), json!(false), json!(""), json!([])].contains(field));
    }
}
