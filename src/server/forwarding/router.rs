//! Decides who answers each of the engine's calls: Trestle, the original, or both.

use std::sync::Arc;

use tonic::{Status, body::Body};

use super::{
    message::{Call, Method},
    original::Original,
    own::Own,
    shadow::Shadow,
    transport::{self, Replies},
};
use crate::{
    loader::{Mode, StandIn},
    server::{Log, Service, Serving, status},
};

pub struct Router {
    stand_in: Arc<StandIn>,
    own: Own,
    original: Original,
    /// Present under `--verify`.
    shadow: Option<Shadow>,
    log: Log,
}

impl Router {
    pub fn new(stand_in: Arc<StandIn>, serving: Serving, log: Log) -> Self {
        let is_shadow = stand_in.mode() == Mode::Verify;
        // A shadow's own warnings would be about steps that it does not take.
        let own_log = if is_shadow { Log::silent() } else { log.clone() };
        let own = Own::new(Service::new(serving, own_log).into());
        Self {
            shadow: is_shadow.then(|| Shadow::new(own.clone(), log.clone())),
            original: Original::new(stand_in.clone(), log.clone()),
            stand_in,
            own,
            log,
        }
    }

    pub async fn respond(&self, request: http::Request<Body>) -> http::Response<Body> {
        let Some(method) = Method::at(request.uri().path()) else {
            return Status::unimplemented("").into_http();
        };
        let reply = |encoded| async move {
            let replies = self.answer(&Call::decode(method, encoded)?).await;
            self.log.flush().await;
            replies
        };
        transport::answer(request, reply).await
    }

    pub async fn shut_down(&self) {
        tokio::join!(self.own.service.shut_down(), self.original.shut_down());
        self.log.flush().await;
    }

    async fn answer(&self, call: &Call) -> Replies {
        match call.method.name() {
            "Handshake" => {
                self.attach(call.request.text("engine_address"));
                self.original.remember_handshake(call.clone());
                self.own.call(call).await
            }
            "Attach" => {
                self.attach(call.request.text("address"));
                self.own.call(call).await
            }
            "GetPluginInfo" | "Parameterize" => self.own.call(call).await,
            "Cancel" => tokio::join!(self.own.call(call), self.original.cancel()).0,
            "Configure" => {
                self.original.remember_configuration(call.clone());
                match &self.shadow {
                    Some(shadow) => shadow.configure(call, self.original.configure()).await,
                    None => self.own.call(call).await,
                }
            }
            _ if self.stand_in.forwarding_reason(&call.token()).is_some() => {
                self.original.call(call).await
            }
            _ => self.serve(call).await,
        }
    }

    /// Answers a call that is about no forwarded type.
    async fn serve(&self, call: &Call) -> Replies {
        if let Some(shadow) = &self.shadow {
            return shadow.watch(call, self.original.call(call)).await;
        }
        match (self.stand_in.mode(), call.method.name()) {
            (Mode::OriginalChecks, "Check" | "CheckConfig") => self.check_with_original(call).await,
            (Mode::OriginalChecks, "DiffConfig") => self.original.call(call).await,
            _ => self.own.call(call).await,
        }
    }

    /// The original makes the inputs, and Trestle learns them for the calls that follow.
    async fn check_with_original(&self, call: &Call) -> Replies {
        let replies = self.original.call(call).await?;
        let mut reply = call.method.only_reply(&replies)?;
        match call.method.name() {
            _ if !reply.failures().is_empty() => {}
            "Check" => self.own.accept_checked(call, &mut reply).await?,
            _ => self.own.service.accept_checked_config().await.map_err(|it| status::of(it, ""))?,
        }
        Ok(vec![reply.encode()])
    }

    /// The service attaches only its own log, which under `--verify` is not this one.
    fn attach(&self, engine_address: String) {
        if self.shadow.is_some() && !engine_address.is_empty() {
            self.log.attach(engine_address);
        }
    }
}
