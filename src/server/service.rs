//! Pulumi's `ResourceProvider`: each method unpacks its request and hands it to the bridge.

use std::{
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status};
use tracing::Instrument;

use super::{
    Log, MAX_MESSAGE_SIZE, Server, Serving,
    messages::{self, read, write},
    proto::{
        self, diff_response::DiffChanges, parameterize_request::Parameters,
        resource_provider_server::ResourceProvider,
    },
    status,
};
use crate::{
    bridge::{Action, Bridge, Context, Error, Found, Page},
    loader,
    pulumi::{Properties, Urn},
};

/// The names under which converters ask for the mapping.
pub const MAPPING_KEYS: [&str; 2] = ["terraform", "tf"];
/// Cancel must answer soon, even if the provider does not.
pub const TIME_TO_STOP: Duration = Duration::from_secs(2);

type Reply<T> = Result<Response<T>, Status>;

pub struct Service {
    serving: Serving,
    log: Log,
}

impl Service {
    pub fn new(serving: Serving, log: Log) -> Self {
        Self { serving, log }
    }

    pub(super) fn into_server(self: Arc<Self>) -> Server {
        Server::from_arc(self)
            .max_decoding_message_size(MAX_MESSAGE_SIZE)
            .max_encoding_message_size(MAX_MESSAGE_SIZE)
    }

    /// The inputs to store, where an original plugin's Check has made `checked` of `given`.
    pub(super) async fn accept_checked(
        &self,
        urn: &Urn,
        given: &Properties,
        checked: Properties,
    ) -> Result<Properties, Error> {
        let (bridge, context) = (self.bridge().await?, self.context(&urn.0));
        Ok(bridge.resource(&context).await?.accept_checked(given, checked))
    }

    /// Takes note that an original plugin has checked the config.
    pub(super) async fn accept_checked_config(&self) -> Result<(), Error> {
        self.bridge().await.map(|bridge| bridge.accept_checked_config())
    }

    /// Checked `inputs` without the defaults that only an original plugin writes into them.
    pub async fn without_schema_defaults(
        &self,
        urn: &Urn,
        mut inputs: Properties,
    ) -> Result<Properties, Error> {
        let (bridge, context) = (self.bridge().await?, self.context(&urn.0));
        bridge.resource(&context).await?.drop_schema_defaults(&mut inputs);
        Ok(inputs)
    }

    pub async fn shut_down(&self) {
        if let Some(bridge) = self.serving.current().await {
            bridge.shut_down().await;
        }
        self.log.flush().await;
    }

    async fn bridge(&self) -> Result<Arc<Bridge>, Error> {
        self.serving.required(&self.log).await
    }

    /// The Terraform provider whose mapping there is, if `key` asks for that.
    async fn mapped_provider(&self, key: &str) -> Result<Option<String>, Error> {
        if MAPPING_KEYS.contains(&key) {
            self.serving.mapped_provider(&self.log).await
        } else {
            Ok(None)
        }
    }

    fn context(&self, urn: &str) -> Context {
        let log = self.log.clone();
        Context::new(Urn(urn.into()), Arc::new(move |urn, notice| log.notice(urn, notice)))
    }

    /// Runs one request, about the resource `urn` if that is not empty.
    async fn reply<T>(
        &self,
        method: &'static str,
        urn: &Urn,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Reply<T> {
        let traced = async {
            let started = Instant::now();
            let outcome = work.await;
            tracing::debug!(duration = ?started.elapsed(), ok = outcome.is_ok(), "answered");
            outcome
        };
        let outcome =
            traced.instrument(tracing::error_span!("request", %method, urn = %urn.0)).await;
        self.log.flush().await;
        outcome.map(Response::new).map_err(|error| status::of(error, &urn.label()))
    }

    async fn reply_without_urn<T>(
        &self,
        method: &'static str,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Reply<T> {
        self.reply(method, &Urn::default(), work).await
    }
}

#[tonic::async_trait]
impl ResourceProvider for Service {
    async fn handshake(
        &self,
        request: Request<proto::ProviderHandshakeRequest>,
    ) -> Reply<proto::ProviderHandshakeResponse> {
        let address = request.into_inner().engine_address;
        if !address.is_empty() {
            self.log.attach(address);
        }
        Ok(Response::new(proto::ProviderHandshakeResponse {
            accept_secrets: true,
            supports_autonaming_configuration: true,
        }))
    }

    async fn get_plugin_info(&self, _: Request<()>) -> Reply<proto::PluginInfo> {
        Ok(Response::new(proto::PluginInfo { version: self.serving.installation.version.clone() }))
    }

    async fn attach(&self, request: Request<proto::PluginAttach>) -> Reply<()> {
        self.log.attach(request.into_inner().address);
        Ok(Response::new(()))
    }

    async fn cancel(&self, _: Request<()>) -> Reply<()> {
        let cancel = async {
            if let Some(bridge) = self.serving.current().await {
                bridge.cancel().await;
            }
        };
        tokio::time::timeout(TIME_TO_STOP, cancel).await.ok();
        Ok(Response::new(()))
    }

    async fn parameterize(
        &self,
        request: Request<proto::ParameterizeRequest>,
    ) -> Reply<proto::ParameterizeResponse> {
        let (serving, log) = (&self.serving, &self.log);
        let work = async {
            match request.into_inner().parameters.unwrap_or(Parameters::Args(Default::default())) {
                Parameters::Args(given) => {
                    let bridge = serving.add(log, given.args).await?;
                    let package = bridge.package();
                    Ok((package.name.clone(), package.version.clone()))
                }
                Parameters::Value(pinned) => {
                    let value = pinned.value;
                    serving
                        .parameterize(log, move |events| loader::from_value(&value, events))
                        .await?;
                    Ok((pinned.name, pinned.version))
                }
            }
            .map(|(name, version)| proto::ParameterizeResponse { name, version })
        };
        self.reply_without_urn("Parameterize", work).await
    }

    async fn get_schema(
        &self,
        _: Request<proto::GetSchemaRequest>,
    ) -> Reply<proto::GetSchemaResponse> {
        let work = async {
            Ok(proto::GetSchemaResponse { schema: self.serving.schema(&self.log).await? })
        };
        self.reply_without_urn("GetSchema", work).await
    }

    async fn get_mapping(
        &self,
        request: Request<proto::GetMappingRequest>,
    ) -> Reply<proto::GetMappingResponse> {
        let proto::GetMappingRequest { key, provider: wanted } = request.into_inner();
        let work = async {
            let Some(provider) = self.mapped_provider(&key).await? else {
                return Ok(Default::default());
            };
            if !wanted.is_empty() && wanted != provider {
                return Err(Error::Failed(format!("this package maps {provider}, not {wanted}")));
            }
            Ok(proto::GetMappingResponse {
                provider,
                data: self.serving.mapping(&self.log).await?.into(),
            })
        };
        self.reply_without_urn("GetMapping", work).await
    }

    async fn get_mappings(
        &self,
        request: Request<proto::GetMappingsRequest>,
    ) -> Reply<proto::GetMappingsResponse> {
        let key = request.into_inner().key;
        let work = async {
            let providers = self.mapped_provider(&key).await?.into_iter().collect();
            Ok(proto::GetMappingsResponse { providers })
        };
        self.reply_without_urn("GetMappings", work).await
    }

    async fn check_config(
        &self,
        request: Request<proto::CheckRequest>,
    ) -> Reply<proto::CheckResponse> {
        let request = request.into_inner();
        let context = self.context(&request.urn);
        let work = async {
            let (bridge, olds) = (self.bridge().await?, read(request.olds)?);
            let news = read(request.news)?;
            let check = || bridge.check_config(&context, news.clone());
            let mut inputs = bridge.with_current_schemas(check).await?;
            if self.serving.is_parameterized() {
                let is_stand_in = self.serving.installation.stands_in_for_go_bridge();
                bridge.add_package_digest(&context.urn, &olds, &mut inputs, is_stand_in);
            }
            Ok(inputs)
        };
        self.reply("CheckConfig", &context.urn, async { messages::checked(work.await) }).await
    }

    /// Replacing a provider replaces all its resources, so only a static provider's table asks for it.
    async fn diff_config(
        &self,
        request: Request<proto::DiffRequest>,
    ) -> Reply<proto::DiffResponse> {
        let request = request.into_inner();
        let work = async {
            // The engine's own comparison uses `olds`, which stay as they are after "no change".
            let olds = read(request.olds.or(request.old_inputs))?;
            let (bridge, news) = (self.bridge().await?, read(request.news)?);
            if let replacement @ Some(_) = bridge.provider_replacement(&olds, &news) {
                return Ok(messages::difference(replacement));
            }
            let base_version = self.serving.parameterization(&bridge).map(|it| it.base_version);
            let is_same = bridge.is_config_equivalent(olds, news, base_version.as_deref()).await?;
            Ok(messages::changes(if is_same {
                DiffChanges::DiffNone
            } else {
                DiffChanges::DiffUnknown
            }))
        };
        self.reply("DiffConfig", &Urn(request.urn), work).await
    }

    async fn configure(
        &self,
        request: Request<proto::ConfigureRequest>,
    ) -> Reply<proto::ConfigureResponse> {
        let request = request.into_inner();
        let work = async {
            let inputs = match request.args {
                args @ Some(_) => read(args)?,
                None => messages::variables(&request.variables),
            };
            let (bridge, context) = (self.bridge().await?, self.context(""));
            bridge.with_current_schemas(|| bridge.configure(&context, inputs.clone())).await?;
            Ok(messages::configured())
        };
        self.reply_without_urn("Configure", work).await
    }

    async fn check(&self, request: Request<proto::CheckRequest>) -> Reply<proto::CheckResponse> {
        let request = request.into_inner();
        let (context, autonaming) = (self.context(&request.urn), messages::autonaming(&request));
        let work = async {
            let (bridge, olds, news) =
                (self.bridge().await?, read(request.olds)?, read(request.news)?);
            let check = || async {
                if self.serving.installation.stands_in_for_go_bridge() {
                    bridge.refuse_additions(&context, &news).await?;
                }
                match bridge.action(&context).await? {
                    Some(action) => action.check(news.clone()).await,
                    None => {
                        bridge
                            .resource(&context)
                            .await?
                            .check(&olds, news.clone(), &autonaming)
                            .await
                    }
                }
            };
            bridge.with_current_schemas(check).await
        };
        self.reply("Check", &context.urn, async { messages::checked(work.await) }).await
    }

    async fn diff(&self, request: Request<proto::DiffRequest>) -> Reply<proto::DiffResponse> {
        let request = request.into_inner();
        let context = self.context(&request.urn);
        let work = async {
            let values = [request.olds, request.old_inputs, request.news];
            let edit = messages::edit(request.id, values, request.ignore_changes)?;
            let bridge = self.bridge().await?;
            Ok(messages::difference(match bridge.action(&context).await? {
                Some(action) => action.diff(edit),
                None => bridge.resource(&context).await?.diff(edit).await?,
            }))
        };
        self.reply("Diff", &context.urn, work).await
    }

    async fn create(&self, request: Request<proto::CreateRequest>) -> Reply<proto::CreateResponse> {
        let request = request.into_inner();
        let context = self.context(&request.urn);
        let work = async {
            let (bridge, news) = (self.bridge().await?, read(request.properties)?);
            let mode = messages::mode(request.preview, request.timeout);
            let (id, outputs) = match bridge.action(&context).await? {
                Some(action) => (Action::ID.into(), action.run(news, mode).await?),
                None => bridge.resource(&context).await?.create(&news, mode).await?,
            };
            Ok(proto::CreateResponse { id, properties: write(&outputs) })
        };
        self.reply("Create", &context.urn, work).await
    }

    async fn read(&self, request: Request<proto::ReadRequest>) -> Reply<proto::ReadResponse> {
        let request = request.into_inner();
        let context = self.context(&request.urn);
        let work = async {
            let (properties, inputs) = (read(request.properties)?, read(request.inputs)?);
            if Action::left(&properties) {
                let (properties, inputs) = (write(&properties), write(&inputs));
                return Ok(proto::ReadResponse { id: request.id, properties, inputs });
            }
            let (bridge, timeout) = (self.bridge().await?, messages::timeout(request.timeout));
            if let Some(action) = bridge.action(&context).await? {
                return Err(action.cannot_be_read());
            }
            let find = || async {
                let resource = bridge.resource(&context).await?;
                resource.read(&request.id, properties.clone(), inputs.clone(), timeout).await
            };
            let found = bridge.with_current_schemas(find).await?;
            Ok(found.map_or_else(Default::default, |Found { id, outputs, inputs }| {
                proto::ReadResponse { id, properties: write(&outputs), inputs: write(&inputs) }
            }))
        };
        self.reply("Read", &context.urn, work).await
    }

    async fn update(&self, request: Request<proto::UpdateRequest>) -> Reply<proto::UpdateResponse> {
        let request = request.into_inner();
        let context = self.context(&request.urn);
        let work = async {
            let values = [request.olds, request.old_inputs, request.news];
            let edit = messages::edit(request.id, values, request.ignore_changes)?;
            let (bridge, mode) =
                (self.bridge().await?, messages::mode(request.preview, request.timeout));
            let outputs = match bridge.action(&context).await? {
                Some(action) => action.run(edit.news, mode).await?,
                None => bridge.resource(&context).await?.update(edit, mode).await?,
            };
            Ok(proto::UpdateResponse { properties: write(&outputs) })
        };
        self.reply("Update", &context.urn, work).await
    }

    async fn delete(&self, request: Request<proto::DeleteRequest>) -> Reply<()> {
        let request = request.into_inner();
        let context = self.context(&request.urn);
        let work = async {
            let (outputs, inputs) = (read(request.properties)?, read(request.old_inputs)?);
            if Action::left(&outputs) {
                return Ok(());
            }
            let (bridge, timeout) = (self.bridge().await?, messages::timeout(request.timeout));
            bridge.resource(&context).await?.delete(&request.id, outputs, &inputs, timeout).await
        };
        self.reply("Delete", &context.urn, work).await
    }

    type ListStream = UnboundedReceiverStream<Result<proto::ListResponse, Status>>;

    async fn list(&self, request: Request<proto::ListRequest>) -> Reply<Self::ListStream> {
        let request = request.into_inner();
        let (context, log) = (self.context(""), self.log.clone());
        let page = Page {
            limit: messages::bound(request.limit),
            size: messages::bound(request.page_size),
            token: request.continuation_token,
        };
        let work = async {
            let (bridge, query, token) =
                (self.bridge().await?, read(request.query)?, request.token);
            let (replies, stream) = mpsc::unbounded_channel();
            tokio::spawn(async move {
                let mut send = |entry| replies.send(Ok(messages::listed(entry))).is_ok();
                let outcome =
                    listing_status(&token, bridge.list(&context, &token, query, page, &mut send))
                        .await;
                log.flush().await;
                if let Err(status) = outcome {
                    replies.send(Err(status)).ok();
                }
            });
            Ok(stream.into())
        };
        self.reply_without_urn("List", work).await
    }

    async fn invoke(&self, request: Request<proto::InvokeRequest>) -> Reply<proto::InvokeResponse> {
        let proto::InvokeRequest { tok, args } = request.into_inner();
        let work = async {
            let (bridge, context, args) = (self.bridge().await?, self.context(""), read(args)?);
            bridge.with_current_schemas(|| bridge.invoke(&context, &tok, args.clone())).await
        };
        let work = async {
            let (result, failures) = messages::or_failures(work.await)?;
            Ok(proto::InvokeResponse { r#return: result, failures })
        };
        self.reply_without_urn("Invoke", work).await
    }

    async fn call(&self, request: Request<proto::CallRequest>) -> Reply<proto::CallResponse> {
        let token = request.into_inner().tok;
        let work = async {
            Ok(proto::CallResponse { r#return: write(&self.bridge().await?.call(&token)?) })
        };
        self.reply_without_urn("Call", work).await
    }

    async fn construct(
        &self,
        _: Request<proto::ConstructRequest>,
    ) -> Reply<proto::ConstructResponse> {
        Err(Status::unimplemented("a Terraform provider has no components"))
    }
}

/// A listing runs after its request has returned, so a panic in it must be caught here. Otherwise
/// the stream would end as if it were complete.
async fn listing_status(
    token: &str,
    listing: impl Future<Output = Result<(), Error>>,
) -> Result<(), Status> {
    match AssertUnwindSafe(listing).catch_unwind().await {
        Ok(outcome) => outcome.map_err(|error| status::of(error, token)),
        Err(panic) => Err(status::crash(&*panic)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_in_a_listing_ends_it_with_an_error() {
        let status = listing_status("a:index:B", async { panic!("boom") }).await.unwrap_err();
        assert_eq!(status.code(), tonic::Code::Internal);
        assert!(status.message().contains("boom"));
    }
}
