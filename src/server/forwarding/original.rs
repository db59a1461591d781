//! The plugin whose place Trestle has taken. It starts when a call first needs it, and then gets
//! the Handshake and Configure that the engine sent earlier.

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex, OnceLock, PoisonError,
        atomic::{AtomicUsize, Ordering},
    },
};

use bytes::Bytes;
use tokio::{
    sync::{OnceCell, RwLock},
    time::timeout,
};
use tonic::{Code, Status};

use super::{
    message::{Call, Message},
    plugin::Plugin,
    secrets,
    transport::Replies,
};
use crate::{
    loader::{Mode, StandIn},
    server::{Log, proto::ConfigureResponse, service::TIME_TO_STOP},
};

pub struct Original {
    stand_in: Arc<StandIn>,
    executable: Option<PathBuf>,
    log: Log,
    handshake: OnceLock<Call>,
    plugin: OnceCell<Result<Plugin, Status>>,
    /// The latest. An attached plugin gets one for each deployment.
    configuration: Mutex<Option<Arc<Configuration>>>,
    cancellations: AtomicUsize,
    /// Each call in flight holds it for reading.
    calls: RwLock<()>,
}

struct Configuration {
    call: Call,
    /// Set once the original has been sent the call.
    outcome: OnceCell<Result<(), Status>>,
}

impl Original {
    pub fn new(stand_in: Arc<StandIn>, log: Log) -> Self {
        let (handshake, plugin, configuration, cancellations, calls) = Default::default();
        let executable = stand_in.original();
        Self { stand_in, executable, log, handshake, plugin, configuration, cancellations, calls }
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
        let _in_flight = self.calls.read().await;
        let cancellations = self.cancellations.load(Ordering::Relaxed);
        self.plugin(call).await?;
        if !matches!(call.method.name(), "CheckConfig" | "DiffConfig") {
            self.configure().await?;
        }
        // A Cancel that came while the original was starting has not reached it.
        if self.cancellations.load(Ordering::Relaxed) != cancellations {
            return Err(Status::unknown("cancelled before the original plugin was called"));
        }
        self.send(call).await
    }

    /// Sends the remembered configuration, unless that has been done.
    pub async fn configure(&self) -> Result<(), Status> {
        let latest = self.configuration.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let Some(Configuration { call, outcome }) = latest.as_deref() else { return Ok(()) };
        let configure = || async {
            let reply = call.method.only_reply(&self.send(call).await?)?;
            // The engine sends Trestle previews, which such a plugin would carry out.
            match reply.typed()? {
                ConfigureResponse { supports_preview: true, .. } => Ok(()),
                _ => Err(Status::unknown(format!(
                    "the original plugin cannot preview a change, so Trestle cannot forward to it. \
                     Run `trestle install --restore {}`",
                    self.stand_in.name()
                ))),
            }
        };
        outcome.get_or_init(configure).await.clone()
    }

    /// Passes on Cancel, if the original is running.
    pub async fn cancel(&self) {
        self.cancellations.fetch_add(1, Ordering::Relaxed);
        if let Some(Ok(plugin)) = self.plugin.get() {
            let cancel = plugin.call("/pulumirpc.ResourceProvider/Cancel", Bytes::new());
            timeout(TIME_TO_STOP, cancel).await.ok();
        }
    }

    /// Cancels the calls in flight, waits for their results, and ends the process.
    pub async fn shut_down(&self) {
        self.cancel().await;
        let _idle = self.calls.write().await;
        if let Some(Ok(plugin)) = self.plugin.get() {
            plugin.end().await;
        }
    }

    async fn send(&self, call: &Call) -> Replies {
        let request = secrets::unwrapped(call)?;
        let mark = |reply: &mut Message| {
            secrets::mark_reply(call, reply)?;
            // Under `--verify`, the stack must get what it would get without Trestle.
            match self.stand_in.mode() {
                Mode::Verify => Ok(()),
                Mode::Serve | Mode::OriginalChecks => secrets::mark_copies(call, reply),
            }
        };
        let guard = |encoded| {
            let mut reply = call.method.reply(encoded)?;
            mark(&mut reply).map(|()| reply.encode())
        };
        match self.plugin(call).await?.call(&call.method.path, request.encode()).await {
            Ok(replies) => replies.into_iter().map(guard).collect(),
            Err(error) => Err(secrets::guarded_error(&error, mark)?),
        }
    }

    /// The running plugin, which `call` needs.
    async fn plugin(&self, call: &Call) -> Result<&Plugin, Status> {
        let Some(executable) = &self.executable else {
            let subject = Some(call.token()).filter(|token| !token.is_empty());
            let subject = subject.as_deref().unwrap_or(call.method.name());
            return Err(Status::unknown(self.stand_in.cannot_forward(subject)));
        };
        let start = || async {
            let plugin = Plugin::start(executable, self.log.clone()).await.map_err(|error| {
                Status::unknown(format!(
                    "{error:#}\nThat is the original plugin, which Trestle needs here. `trestle \
                     status` says what it serves."
                ))
            })?;
            self.greet(&plugin).await.map(|()| plugin)
        };
        self.plugin.get_or_init(start).await.as_ref().map_err(Status::clone)
    }

    async fn greet(&self, plugin: &Plugin) -> Result<(), Status> {
        let Some(Call { method, mut request }) = self.handshake.get().cloned() else {
            return Ok(());
        };
        request.set_text("engine_address", plugin.engine_address.clone());
        match plugin.call(&method.path, request.encode()).await {
            Err(error) if error.code() != Code::Unimplemented => Err(error),
            _ => Ok(()),
        }
    }
}
