//! The plugin whose place Trestle has taken. It starts when a call first needs it, and then gets
//! the Handshake and Configure that the engine sent earlier.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use tokio::sync::OnceCell;
use tonic::{Code, Status};

use super::{message::Call, plugin::Plugin, secrets, transport::Replies};
use crate::server::Log;

pub struct Original {
    executable: PathBuf,
    log: Log,
    handshake: OnceLock<Call>,
    plugin: OnceCell<Result<Plugin, Status>>,
    /// The latest. An attached plugin gets one for each deployment.
    configuration: Mutex<Option<Arc<Configuration>>>,
}

struct Configuration {
    call: Call,
    /// Set once the original has been sent the call.
    outcome: OnceCell<Result<(), Status>>,
}

impl Original {
    pub fn new(executable: PathBuf, log: Log) -> Self {
        let (handshake, plugin, configuration) = Default::default();
        Self { executable, log, handshake, plugin, configuration }
    }

    pub fn remember_handshake(&self, call: Call) {
        self.handshake.get_or_init(|| call);
    }

    pub fn remember_configuration(&self, call: Call) {
        let configuration = Arc::new(Configuration { call, outcome: OnceCell::new() });
        *self.configuration.lock().unwrap_or_else(PoisonError::into_inner) = Some(configuration);
    }

    /// Sends the original `call`, with its secrets guarded.
    pub async fn call(&self, call: &Call) -> Replies {
        if !matches!(call.method.name(), "CheckConfig" | "DiffConfig") {
            self.configure().await?;
        }
        self.send(call).await
    }

    /// Sends the remembered configuration, unless that has been done.
    pub async fn configure(&self) -> Result<(), Status> {
        let latest = self.configuration.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let Some(Configuration { call, outcome }) = latest.as_deref() else { return Ok(()) };
        outcome.get_or_init(|| async { self.send(call).await.map(drop) }).await.clone()
    }

    /// Passes on Cancel, if the original is running.
    pub async fn cancel(&self, call: &Call) {
        if let Some(Ok(plugin)) = self.plugin.get() {
            plugin.call(&call.method.path, call.request.encode()).await.ok();
        }
    }

    async fn send(&self, call: &Call) -> Replies {
        let request = secrets::unwrapped(call)?;
        let plugin = self.plugin.get_or_init(|| self.start()).await;
        let plugin = plugin.as_ref().map_err(Status::clone)?;
        let guard = |encoded| {
            let mut reply = call.method.reply(encoded)?;
            secrets::mark_reply(call, &mut reply).map(|()| reply.encode())
        };
        match plugin.call(&call.method.path, request.encode()).await {
            Ok(replies) => replies.into_iter().map(guard).collect(),
            Err(error) => Err(secrets::guarded_error(call, &error)?),
        }
    }

    async fn start(&self) -> Result<Plugin, Status> {
        let plugin = Plugin::start(&self.executable, self.log.clone()).await.map_err(|error| {
            Status::unknown(format!(
                "{error:#}\nThat is the original plugin, which Trestle needs here. `trestle status` \
                 says what it serves."
            ))
        })?;
        if let Some(Call { method, mut request }) = self.handshake.get().cloned() {
            request.set_text("engine_address", plugin.engine_address.clone());
            match plugin.call(&method.path, request.encode()).await {
                Err(error) if error.code() != Code::Unimplemented => return Err(error),
                _ => {}
            }
        }
        Ok(plugin)
    }
}
