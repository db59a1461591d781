//! Each of a provider's operations as a request and its response.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use prost::Message;

use super::{
    method::Method,
    origin::Origin,
    recording::Recorder,
    salvage,
    session::Session,
    unknown_types::{self, Guesses},
    wire::{self, CAPABILITIES, NULL, answer, decode, encode, encode_identity, raw_state},
};
use crate::{
    cty::{Catalog, Fault, Function, Kind, Schema, Step, Value},
    provider::{
        Answer, Applied, Diagnostic, Failure, ImportKey, Instance, Lease, ListQuery, Listed,
        MoveSource, Planned, Provider, Reply, Severity, Subject, Versioned,
    },
    settings::Settings,
};

/// The version that providers are told. Some put it in their user agent, or gate features on it.
const TERRAFORM_VERSION: &str = "1.13.0";

/// One provider instance.
///
/// Use it from a thread that lives as long as the provider should: on Linux the process is killed
/// when the thread that started it ends.
pub struct Client {
    session: Session,
}

impl Client {
    /// `label` names the provider and its version in messages. Nothing is started or read yet.
    pub fn new(label: impl Into<String>, origin: Origin, settings: &Settings) -> Self {
        let mut session = Session::new(label.into(), origin);
        session.cache_dir.clone_from(&settings.schema_cache);
        Self { session }
    }

    /// Adds the schemas that are used, and every call from now on, to a recording.
    pub fn record(&mut self, recorder: Arc<Recorder>) {
        self.session.recorder = Some(recorder);
    }

    /// Pulumi has no `provider_meta`, but a provider that declares one expects a value.
    async fn provider_meta(&self) -> Result<Option<wire::DynamicValue>, Failure> {
        Ok(if self.session.schemas().await?.traits.has_provider_meta { NULL } else { None })
    }

    async fn validate_once(&self, kind: Kind, subject: &Subject, config: &Value) -> Reply<()> {
        let type_name = subject.name.clone();
        let config = encode(config, &subject.schema.block.ty)?;
        let session = &self.session;
        // The five responses have one layout.
        let response: wire::validate_resource_config::Response = match kind {
            Kind::Resource => {
                use wire::validate_resource_config::Request;
                let request = Request { type_name, config, client_capabilities: CAPABILITIES };
                session.call(Method::ValidateResourceConfig, request).await?
            }
            Kind::DataSource => {
                let request = wire::validate_data_resource_config::Request { type_name, config };
                session.call(Method::ValidateDataResourceConfig, request).await?
            }
            Kind::Ephemeral => {
                use wire::validate_ephemeral_resource_config::Request;
                let request = Request { type_name, config };
                session.call(Method::ValidateEphemeralResourceConfig, request).await?
            }
            Kind::List => {
                use wire::validate_list_resource_config::Request;
                let request =
                    Request { type_name, config, include_resource_object: NULL, limit: NULL };
                session.call(Method::ValidateListResourceConfig, request).await?
            }
            Kind::Action => {
                let request =
                    wire::validate_action_config::Request { action_type: type_name, config };
                session.call(Method::ValidateActionConfig, request).await?
            }
            Kind::Identity => return Err(Failure::Unimplemented("the validation of identities")),
        };
        answer(response.diagnostics, Ok(()))
    }

    async fn plan_once(
        &self,
        subject: &Subject,
        prior: &Instance,
        proposed: &Value,
        config: &Value,
    ) -> Reply<Planned> {
        let wire::plan_resource_change::Response {
            planned_state,
            requires_replace,
            planned_private,
            diagnostics,
            legacy_type_system: legacy,
            planned_identity,
        } = self.plan_change(subject, prior, proposed, config).await?;
        let replace_paths = requires_replace.into_iter().map(wire::path).collect();
        let instance = wire::instance(subject, planned_state, &planned_private, planned_identity);
        answer(diagnostics, instance.map(|instance| Planned { instance, replace_paths, legacy }))
    }

    async fn plan_change(
        &self,
        subject: &Subject,
        prior: &Instance,
        proposed: &Value,
        config: &Value,
    ) -> Result<wire::plan_resource_change::Response, Failure> {
        let ty = &subject.schema.block.ty;
        let request = wire::plan_resource_change::Request {
            type_name: subject.name.clone(),
            prior_state: encode(&prior.state, ty)?,
            proposed_new_state: encode(proposed, ty)?,
            config: encode(config, ty)?,
            prior_private: prior.private.clone(),
            provider_meta: self.provider_meta().await?,
            client_capabilities: CAPABILITIES,
            prior_identity: encode_identity(subject, &prior.identity)?,
        };
        self.session.call(Method::PlanResourceChange, request).await
    }
}

#[async_trait]
impl Provider for Client {
    async fn catalog(&self) -> Result<Arc<dyn Catalog>, Failure> {
        Ok(self.session.schemas().await?.clone())
    }

    async fn corrected_catalog(&self) -> Option<Arc<dyn Catalog>> {
        Some(self.session.corrected_schemas().await?)
    }

    async fn warm_up(&self) {
        self.session.warm_up().await;
    }

    async fn validate_config(&self, schema: &Schema, config: &Value) -> Reply<()> {
        use wire::validate_provider_config::{Request, Response};
        let request = Request { config: encode(config, &schema.block.ty)? };
        let response: Response = self.session.call(Method::ValidateProviderConfig, request).await?;
        answer(response.diagnostics, Ok(()))
    }

    async fn configure(&self, schema: &Schema, config: &Value) -> Reply<()> {
        use wire::configure_provider::{Request, Response};
        let request = Request {
            terraform_version: TERRAFORM_VERSION.to_owned(),
            config: encode(config, &schema.block.ty)?,
            client_capabilities: CAPABILITIES,
        };
        let response: Response = self.session.call(Method::ConfigureProvider, request).await?;
        answer(response.diagnostics, Ok(()))
    }

    async fn validate(&self, kind: Kind, subject: &Subject, config: &Value) -> Reply<()> {
        let ask = |guesses: Guesses| async move {
            self.validate_once(kind, subject, &guesses.applied_to(config)).await
        };
        let Answer { diagnostics, .. } = unknown_types::search(config, ask).await?;
        Ok(Answer { value: (), diagnostics })
    }

    async fn upgrade_state(&self, subject: &Subject, state: &Versioned) -> Reply<Value> {
        use wire::upgrade_resource_state::{Request, Response};
        let request = Request {
            type_name: subject.name.clone(),
            version: state.version,
            raw_state: raw_state(&state.json),
        };
        let response: Response = self.session.call(Method::UpgradeResourceState, request).await?;
        answer(response.diagnostics, decode(response.upgraded_state, &subject.schema.block.ty))
    }

    async fn upgrade_identity(&self, subject: &Subject, identity: &Versioned) -> Reply<Value> {
        use wire::upgrade_resource_identity::{Request, Response};
        let request = Request {
            type_name: subject.name.clone(),
            version: identity.version,
            raw_identity: raw_state(&identity.json),
        };
        let response: Response =
            self.session.call(Method::UpgradeResourceIdentity, request).await?;
        answer(response.diagnostics, wire::decode_identity(subject, response.upgraded_identity))
    }

    async fn move_state(&self, subject: &Subject, source: MoveSource<'_>) -> Reply<Instance> {
        use wire::move_resource_state::{Request, Response};
        let request = Request {
            source_provider_address: source.provider_address.to_owned(),
            source_type_name: source.type_name.to_owned(),
            source_schema_version: source.state.version,
            source_state: raw_state(&source.state.json),
            target_type_name: subject.name.clone(),
            source_private: source.private.clone(),
            source_identity: source.identity.and_then(|identity| raw_state(&identity.json)),
            source_identity_schema_version: source.identity.map_or(0, |identity| identity.version),
        };
        let Response { target_state, diagnostics, target_private, target_identity } =
            self.session.call(Method::MoveResourceState, request).await?;
        answer(diagnostics, wire::instance(subject, target_state, &target_private, target_identity))
    }

    async fn read(&self, subject: &Subject, current: &Instance) -> Reply<Instance> {
        use wire::read_resource::{Request, Response};
        let request = Request {
            type_name: subject.name.clone(),
            current_state: encode(&current.state, &subject.schema.block.ty)?,
            private: current.private.clone(),
            provider_meta: self.provider_meta().await?,
            client_capabilities: CAPABILITIES,
            current_identity: encode_identity(subject, &current.identity)?,
        };
        let Response { new_state, diagnostics, private, new_identity } =
            self.session.call(Method::ReadResource, request).await?;
        let mut diagnostics = diagnostics.into_iter().map(Diagnostic::from).collect();
        let identity =
            salvage::identity(subject, new_identity, &current.identity, &mut diagnostics);
        let instance = wire::instance(subject, new_state, &private, None);
        answer(diagnostics, instance.map(|instance| Instance { identity, ..instance }))
    }

    async fn plan(
        &self,
        subject: &Subject,
        prior: &Instance,
        proposed: &Value,
        config: &Value,
    ) -> Reply<Planned> {
        let ask = |guesses: Guesses| async move {
            let [proposed, config] = [proposed, config].map(|value| guesses.applied_to(value));
            self.plan_once(subject, prior, &proposed, &config).await
        };
        let Answer { value: (mut planned, guesses), diagnostics } =
            unknown_types::search(config, ask).await?;
        guesses.remove_from(&mut planned.instance.state, config);
        Ok(Answer { value: planned, diagnostics })
    }

    async fn plan_delete(&self, subject: &Subject, prior: &Instance) -> Reply<Bytes> {
        if !self.session.schemas().await?.traits.plans_deletes {
            return Ok(Answer { value: prior.private.clone(), diagnostics: Vec::new() });
        }
        let response = self.plan_change(subject, prior, &Value::Null, &Value::Null).await?;
        let private = decode(response.planned_state, &subject.schema.block.ty).and_then(|state| {
            let kept = || Fault::new("is planned to remain after its deletion");
            state.is_null().then_some(response.planned_private).ok_or_else(kept)
        });
        answer(response.diagnostics, private)
    }

    async fn apply(
        &self,
        subject: &Subject,
        prior: &Value,
        planned: &Instance,
        config: &Value,
    ) -> Reply<Applied> {
        use wire::apply_resource_change::{Request, Response};
        let ty = &subject.schema.block.ty;
        let request = Request {
            type_name: subject.name.clone(),
            prior_state: encode(prior, ty)?,
            planned_state: encode(&planned.state, ty)?,
            config: encode(config, ty)?,
            planned_private: planned.private.clone(),
            provider_meta: self.provider_meta().await?,
            planned_identity: encode_identity(subject, &planned.identity)?,
        };
        let Response { new_state, private, diagnostics, legacy_type_system: legacy, new_identity } =
            self.session.call(Method::ApplyResourceChange, request).await?;
        let mut diagnostics = diagnostics.into_iter().map(Diagnostic::from).collect();
        let state = salvage::state(&subject.schema.block, new_state, &mut diagnostics);
        let identity =
            salvage::identity(subject, new_identity, &planned.identity, &mut diagnostics);
        let private = Bytes::copy_from_slice(&private);
        let instance = state.map(|state| Instance { state, private, identity });
        answer(diagnostics, instance.map(|instance| Applied { instance, legacy }))
    }

    async fn import(&self, subject: &Subject, key: ImportKey<'_>) -> Reply<Vec<Instance>> {
        use wire::import_resource_state::{Request, Response};
        let (id, identity) = match key {
            ImportKey::Id(id) => (id.to_owned(), None),
            ImportKey::Identity(identity) => (String::new(), encode_identity(subject, identity)?),
        };
        let type_name = subject.name.clone();
        let request = Request { type_name, id, client_capabilities: CAPABILITIES, identity };
        let response: Response = self.session.call(Method::ImportResourceState, request).await?;

        let (wanted, others): (Vec<_>, Vec<_>) = (response.imported_resources.into_iter())
            .partition(|object| object.type_name == subject.name);
        let instances = wanted
            .into_iter()
            .map(|object| wire::instance(subject, object.state, &object.private, object.identity));
        let mut answer = answer(response.diagnostics, instances.collect())?;
        answer.diagnostics.extend(others.into_iter().map(|object| Diagnostic {
            severity: Severity::Warning,
            summary: format!("The provider also found a {}", object.type_name),
            detail: "It is not part of this resource. Import it separately.".to_owned(),
            path: Vec::new(),
        }));
        Ok(answer)
    }

    async fn list(
        &self,
        subject: &Subject,
        query: ListQuery<'_>,
        found: &mut (dyn FnMut(Listed) -> bool + Send),
    ) -> Reply<()> {
        let request = wire::list_resource::Request {
            type_name: subject.name.clone(),
            config: encode(query.config, &query.schema.block.ty)?,
            limit: query.limit,
        };
        let mut diagnostics = Vec::new();
        let mut take = |message: Bytes| {
            let event = wire::list_resource::Event::decode(message)
                .map_err(|_| Fault::new("is not well-formed protobuf"))?;
            diagnostics.extend(event.diagnostic);
            let listed = Listed {
                display_name: event.display_name,
                identity: wire::decode_identity(subject, event.identity)?,
            };
            // An event without an object only carries diagnostics.
            Ok(listed.identity.is_null() || found(listed))
        };
        let mut outcome = Ok(true);
        let mut each = |message| {
            outcome = take(message);
            outcome == Ok(true)
        };
        self.session.stream(Method::ListResource, request, &mut each).await?;
        answer(diagnostics, outcome.map(drop))
    }

    async fn read_data(&self, subject: &Subject, config: &Value) -> Reply<Value> {
        use wire::read_data_source::{Request, Response};
        let ty = &subject.schema.block.ty;
        let request = Request {
            type_name: subject.name.clone(),
            config: encode(config, ty)?,
            provider_meta: self.provider_meta().await?,
            client_capabilities: CAPABILITIES,
        };
        let response: Response = self.session.call(Method::ReadDataSource, request).await?;
        answer(response.diagnostics, decode(response.state, ty))
    }

    async fn open_ephemeral(&self, subject: &Subject, config: &Value) -> Reply<(Value, Lease)> {
        use wire::open_ephemeral_resource::{Request, Response};
        let ty = &subject.schema.block.ty;
        let request = Request {
            type_name: subject.name.clone(),
            config: encode(config, ty)?,
            client_capabilities: CAPABILITIES,
        };
        let response: Response = self.session.call(Method::OpenEphemeralResource, request).await?;
        let lease = wire::lease(&response.private, response.renew_at);
        answer(response.diagnostics, decode(response.result, ty).map(|result| (result, lease)))
    }

    async fn renew_ephemeral(&self, subject: &Subject, lease: &Lease) -> Reply<Lease> {
        use wire::renew_ephemeral_resource::{Request, Response};
        let request = Request { type_name: subject.name.clone(), private: lease.private.clone() };
        let response: Response = self.session.call(Method::RenewEphemeralResource, request).await?;
        answer(response.diagnostics, Ok(wire::lease(&response.private, response.renew_at)))
    }

    async fn close_ephemeral(&self, subject: &Subject, lease: &Lease) -> Reply<()> {
        use wire::close_ephemeral_resource::{Request, Response};
        let request = Request { type_name: subject.name.clone(), private: lease.private.clone() };
        let response: Response = self.session.call(Method::CloseEphemeralResource, request).await?;
        answer(response.diagnostics, Ok(()))
    }

    async fn call(&self, name: &str, function: &Function, arguments: &[Value]) -> Reply<Value> {
        use wire::call_function::{Request, Response};
        let mut request = Request { name: name.to_owned(), arguments: Vec::new() };
        for (index, argument) in arguments.iter().enumerate() {
            let surplus = || Failure::Request(Fault::new("is one argument too many").under(index));
            let parameter = function.parameters.get(index).or(function.variadic.as_ref());
            request.arguments.extend(encode(argument, &parameter.ok_or_else(surplus)?.ty)?);
        }
        let response: Response = self.session.call(Method::CallFunction, request).await?;
        let Some(error) = response.error else {
            return answer(Vec::<Diagnostic>::new(), decode(response.result, &function.returns));
        };
        let argument = error.function_argument.and_then(|index| index.try_into().ok());
        let diagnostic = Diagnostic {
            severity: Severity::Error,
            summary: error.text,
            detail: String::new(),
            path: argument.map(Step::Index).into_iter().collect(),
        };
        Ok(Answer { value: Value::Null, diagnostics: vec![diagnostic] })
    }

    async fn plan_action(&self, subject: &Subject, config: &Value) -> Reply<()> {
        use wire::plan_action::{Request, Response};
        let ask = |guesses: Guesses| async move {
            let request = Request {
                action_type: subject.name.clone(),
                config: encode(&guesses.applied_to(config), &subject.schema.block.ty)?,
                client_capabilities: CAPABILITIES,
            };
            let response: Response = self.session.call(Method::PlanAction, request).await?;
            answer(response.diagnostics, Ok(()))
        };
        let Answer { diagnostics, .. } = unknown_types::search(config, ask).await?;
        Ok(Answer { value: (), diagnostics })
    }

    async fn invoke_action(
        &self,
        subject: &Subject,
        config: &Value,
        progress: &mut (dyn FnMut(String) + Send),
    ) -> Reply<()> {
        use wire::invoke_action::{Event, Request, event::Type};
        let request = Request {
            action_type: subject.name.clone(),
            config: encode(config, &subject.schema.block.ty)?,
            client_capabilities: CAPABILITIES,
        };
        // After a Stop, HashiCorp's server ends the stream with no last event.
        let mut verdict = vec![wire::Diagnostic {
            severity: wire::diagnostic::Severity::Error.into(),
            summary: "the action was interrupted, and may have done part of its work".into(),
            ..Default::default()
        }];
        let mut each = |message: Bytes| {
            match Event::decode(message).map(|event| event.r#type) {
                Ok(Some(Type::Progress(event))) => progress(event.message),
                Ok(Some(Type::Completed(event))) => verdict = event.diagnostics,
                Ok(None) | Err(_) => {}
            }
            true
        };
        self.session.stream(Method::InvokeAction, request, &mut each).await?;
        answer(verdict, Ok(()))
    }

    fn is_played_back(&self) -> bool {
        self.session.is_played_back()
    }

    async fn stop(&self) {
        self.session.stop().await;
    }

    async fn shut_down(&self) {
        self.session.shut_down().await;
    }
}
