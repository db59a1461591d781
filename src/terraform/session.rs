//! Gets a provider's process and its schemas, each once and only when it is needed.

use std::{
    path::PathBuf,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::Instant,
};

use bytes::Bytes;
use itertools::Itertools;
use prost::Message;
use tokio::sync::OnceCell;

use super::{
    cache::Slot,
    catalog::{Comparison, Schemas},
    connection::Connection,
    grpc::Sink,
    method::Method,
    origin::Origin,
    recording::{Player, Recorder},
    wire,
};
use crate::provider::{Diagnostic, Failure, Severity};

/// Keeps a failure too, so that nothing is tried twice.
type Once<T> = OnceCell<Result<T, Failure>>;

pub struct Session {
    label: String,
    origin: Origin,
    /// Present if the origin is a recording.
    player: Option<Player>,
    /// Without one, the schemas are not cached.
    pub cache_dir: Option<PathBuf>,
    pub recorder: Option<Arc<Recorder>>,
    /// Made once, so that it stays the slot of the binary that runs, even if that is replaced.
    slot: OnceLock<Option<Slot>>,
    connection: Once<Connection>,
    schemas: Once<Arc<Schemas>>,
    /// Set by the process's schema call. It holds the answer if that differs from `schemas`.
    corrected: Once<Option<Arc<Schemas>>>,
    /// The process is going to be used, so asking it for a small schema costs nothing.
    is_warm: AtomicBool,
}

impl Session {
    pub fn new(label: String, origin: Origin) -> Self {
        let player = match &origin {
            Origin::Recording(playback) => Some(Player::new(playback.clone())),
            Origin::Executable(_) | Origin::Reattach(_) => None,
        };
        Self {
            label,
            origin,
            player,
            cache_dir: None,
            recorder: None,
            slot: OnceLock::new(),
            connection: Once::new(),
            schemas: Once::new(),
            corrected: Once::new(),
            is_warm: AtomicBool::new(false),
        }
    }

    pub async fn schemas(&self) -> Result<&Arc<Schemas>, Failure> {
        once(&self.schemas, || async { Ok(self.recorded(self.load_schemas().await?)) }).await
    }

    pub async fn warm_up(&self) {
        if self.player.is_none() {
            self.is_warm.store(true, Ordering::Relaxed);
            // The cache is read while the process starts. A failure is kept for the first call.
            drop(tokio::join!(biased; self.connection(), self.prime()));
        }
    }

    /// The running process's own schemas, if they differ from the cached ones.
    pub async fn corrected_schemas(&self) -> Option<Arc<Schemas>> {
        self.running()?;
        self.check_cached_schemas().await.ok()?.clone()
    }

    pub async fn call<R: Message + Default>(
        &self,
        method: Method,
        request: impl Message,
    ) -> Result<R, Failure> {
        let mut response = None;
        self.stream(method, request, &mut |message| response.replace(message).is_none()).await?;
        self.decode(method, response)
    }

    /// Makes a call that takes arguments. These are the calls that are recorded and replayed.
    pub async fn stream(
        &self,
        method: Method,
        request: impl Message,
        each: Sink<'_>,
    ) -> Result<(), Failure> {
        let request = into_bytes(request);
        if let Some(player) = &self.player {
            return player.exchange(method, &request, each);
        }
        self.prime().await?;
        let Some(recorder) = &self.recorder else {
            return self.exchange(method, request, each).await;
        };
        let mut responses = Vec::new();
        let mut copy = |message: Bytes| {
            responses.push(message.clone());
            each(message)
        };
        let outcome = self.exchange(method, request.clone(), &mut copy).await;
        recorder.call(method, &request, &responses, outcome.as_ref().err());
        outcome
    }

    pub fn is_played_back(&self) -> bool {
        self.player.is_some()
    }

    pub async fn stop(&self) {
        if self.running().is_none() {
            return;
        }
        let refusal = match self.ask(Method::StopProvider).await {
            Ok(wire::stop_provider::Response { error }) => error,
            Err(failure) => failure.to_string(),
        };
        if !refusal.is_empty() {
            tracing::warn!("{} did not stop: {refusal}", self.label);
        }
    }

    pub async fn shut_down(&self) {
        if let Some(connection) = self.running() {
            connection.close().await;
        }
    }

    fn running(&self) -> Option<&Connection> {
        self.connection.get()?.as_ref().ok()
    }

    async fn connection(&self) -> Result<&Connection, Failure> {
        once(&self.connection, || async {
            match &self.origin {
                Origin::Executable(path) => Connection::launch(&self.label, path).await,
                Origin::Reattach(running) => Connection::attach(&self.label, running).await,
                Origin::Recording(_) => Err(self.broken("is a recording, and has no process")),
            }
        })
        .await
    }

    /// Gives the process its schema call, if it needs one before other calls.
    async fn prime(&self) -> Result<(), Failure> {
        if self.schemas().await?.need_schema_call() {
            self.check_cached_schemas().await?;
        }
        Ok(())
    }

    /// Gives the process's own schemas if they differ from those in use, and updates the cache.
    async fn check_cached_schemas(&self) -> Result<&Option<Arc<Schemas>>, Failure> {
        let in_use = self.schemas().await?;
        once(&self.corrected, || async {
            let declared = self.fetch_schemas().await?;
            let comparison = in_use.compare(&declared);
            if comparison == Comparison::Identical {
                return Ok(None);
            }
            let declared = self.cached(declared);
            Ok((comparison == Comparison::Different).then(|| self.recorded(declared)))
        })
        .await
    }

    async fn load_schemas(&self) -> Result<Schemas, Failure> {
        if let Some(recorded) = self.player.as_ref().and_then(Player::schemas) {
            return Ok(recorded);
        }
        if let Some(cached) = self.slot().and_then(Slot::load)
            && !(self.is_warm.load(Ordering::Relaxed) && cached.need_schema_call())
        {
            return Ok(cached);
        }
        let declared = self.fetch_schemas().await?;
        drop(self.corrected.set(Ok(None)));
        Ok(self.cached(declared))
    }

    /// Stores the schemas, and serves them from the file, where they take no memory.
    fn cached(&self, declared: Schemas) -> Schemas {
        self.slot().and_then(|slot| slot.store(&declared)).unwrap_or(declared)
    }

    /// Adds the schemas to the recording, if there is one: the names now, and each on its first use.
    fn recorded(&self, mut schemas: Schemas) -> Arc<Schemas> {
        if let Some(recorder) = self.recorder.clone() {
            recorder.catalog(&schemas);
            schemas.observer =
                Some(Box::new(move |section, name, body| recorder.schema(section, name, body)));
        }
        Arc::new(schemas)
    }

    fn slot(&self) -> Option<&Slot> {
        let find = || match &self.origin {
            Origin::Executable(path) => Slot::new(self.cache_dir.as_ref()?, path),
            Origin::Reattach(_) | Origin::Recording(_) => None,
        };
        self.slot.get_or_init(find).as_ref()
    }

    async fn fetch_schemas(&self) -> Result<Schemas, Failure> {
        let mut declared: wire::get_provider_schema::Response =
            self.ask(Method::GetProviderSchema).await?;
        let errors = (declared.diagnostics.drain(..).map(Diagnostic::from))
            .filter(|diagnostic| diagnostic.severity == Severity::Error)
            .map(|error| format!("\n{}: {}", error.summary, error.detail))
            .join("");
        if !errors.is_empty() {
            return Err(self.broken(&format!("cannot give its schema:{errors}")));
        }
        let identities = match self.ask(Method::GetResourceIdentitySchemas).await {
            Err(Failure::Unimplemented(_)) => Default::default(),
            other => other?,
        };
        Ok(Schemas::declared(self.connection().await?.protocol(), declared, identities))
    }

    /// Makes a call that takes no arguments, and is not recorded.
    async fn ask<R: Message + Default>(&self, method: Method) -> Result<R, Failure> {
        let mut response = None;
        let mut keep = |message| response.replace(message).is_none();
        self.exchange(method, Bytes::new(), &mut keep).await?;
        self.decode(method, response)
    }

    fn decode<R: Message + Default>(
        &self,
        method: Method,
        response: Option<Bytes>,
    ) -> Result<R, Failure> {
        let name = method.name();
        let response = response.ok_or_else(|| self.broken(&format!("did not answer {name}")))?;
        R::decode(response)
            .map_err(|error| self.broken(&format!("gave a malformed answer to {name}: {error}")))
    }

    /// Every call to a process passes through here.
    async fn exchange(
        &self,
        method: Method,
        request: Bytes,
        each: Sink<'_>,
    ) -> Result<(), Failure> {
        let connection = self.connection().await?;
        let started = Instant::now();
        let outcome = connection.exchange(method, request, each).await;
        tracing::debug!(
            method = %method.name(),
            duration = ?started.elapsed(),
            answered = outcome.is_ok(),
            "called {}", self.label
        );
        outcome
    }

    fn broken(&self, problem: &str) -> Failure {
        Failure::Broken(format!("the provider {} {problem}", self.label))
    }
}

async fn once<T, F: Future<Output = Result<T, Failure>>>(
    cell: &Once<T>,
    make: impl FnOnce() -> F,
) -> Result<&T, Failure> {
    cell.get_or_init(make).await.as_ref().map_err(Failure::clone)
}

/// Consumes the message, so that a large value is not held twice while the provider works.
fn into_bytes(request: impl Message) -> Bytes {
    request.encode_to_vec().into()
}
