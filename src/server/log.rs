//! The engine's log, through which the user sees warnings and progress.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use http::uri::PathAndQuery;
use indicatif::HumanBytes;
use tokio::sync::{mpsc, oneshot};
use tonic::{
    Request,
    client::Grpc,
    transport::{Channel, Endpoint},
};
use tonic_prost::ProstCodec;

use super::proto::{LogRequest, LogSeverity};
use crate::{bridge::Notice, pulumi::Urn, registry::Event, secrecy::scrub};

/// With more lines than this still to send, progress and log lines are dropped.
const MAX_BACKLOG: usize = 1000;

/// Sends lines in order, in the background. [`Log::flush`] waits for them.
#[derive(Clone)]
pub struct Log {
    queue: mpsc::UnboundedSender<Item>,
    backlog: Arc<AtomicUsize>,
}

enum Item {
    Line(LogRequest),
    Attach(String),
    Flush(oneshot::Sender<()>),
}

impl Log {
    /// While there is no engine, lines go to standard error.
    pub fn start(engine_address: Option<String>) -> Self {
        // `eprintln` would panic if standard error is closed.
        let log = Self::without_engine(|line| drop(writeln!(io::stderr(), "{line}")));
        engine_address.into_iter().for_each(|address| log.attach(address));
        log
    }

    /// Until an engine is attached, lines go to `fallback`.
    pub fn without_engine(fallback: impl Fn(String) + Send + 'static) -> Self {
        let (queue, items) = mpsc::unbounded_channel();
        let log = Self { queue, backlog: Arc::default() };
        tokio::spawn(deliver(items, fallback, log.backlog.clone()));
        log
    }

    /// Drops every line, even after an engine is attached.
    pub fn silent() -> Self {
        Self { queue: mpsc::unbounded_channel().0, backlog: Arc::default() }
    }

    pub fn attach(&self, engine_address: String) {
        self.queue.send(Item::Attach(engine_address)).ok();
    }

    pub fn notice(&self, urn: &Urn, notice: Notice) {
        let (severity, message) = match notice {
            Notice::Info(message) => (LogSeverity::Info, message),
            Notice::Warning(message) => (LogSeverity::Warning, message),
        };
        self.line(LogRequest {
            severity: severity.into(),
            message,
            urn: urn.0.clone(),
            ephemeral: false,
        });
    }

    pub fn event(&self, event: Event) {
        match event {
            Event::Warning(message) => self.notice(&Urn::default(), Notice::Warning(message)),
            Event::Downloading { what, done, total } => {
                let of_total = total.map(|total| format!(" of {}", HumanBytes(total)));
                let of_total = of_total.unwrap_or_default();
                self.optional_line(
                    format!("Downloading {what}: {}{of_total}", HumanBytes(done)),
                    true,
                );
            }
        }
    }

    /// Sends a line that may be dropped under load. An `ephemeral` one is shown only until the next.
    pub fn optional_line(&self, message: String, ephemeral: bool) {
        if self.backlog.load(Ordering::Relaxed) < MAX_BACKLOG {
            let severity = LogSeverity::Info.into();
            self.line(LogRequest { severity, message, urn: String::new(), ephemeral });
        }
    }

    /// Waits for the lines so far. The engine may end before it sees one that comes after a reply.
    pub async fn flush(&self) {
        if self.backlog.load(Ordering::Relaxed) > 0 {
            let (flushed, done) = oneshot::channel();
            self.queue.send(Item::Flush(flushed)).ok();
            done.await.ok();
        }
    }

    pub fn line(&self, mut line: LogRequest) {
        line.message = scrub(&line.message);
        self.backlog.fetch_add(1, Ordering::Relaxed);
        self.queue.send(Item::Line(line)).ok();
    }
}

async fn deliver(
    mut items: mpsc::UnboundedReceiver<Item>,
    fallback: impl Fn(String),
    backlog: Arc<AtomicUsize>,
) {
    let mut engine = None;
    while let Some(item) = items.recv().await {
        match item {
            Item::Attach(address) => engine = connect(address),
            Item::Flush(flushed) => drop(flushed),
            Item::Line(line) => {
                if send(engine.as_mut(), line.clone()).await.is_none() {
                    fallback(line.message);
                }
                backlog.fetch_sub(1, Ordering::Relaxed);
            }
        }
    }
}

fn connect(address: String) -> Option<Grpc<Channel>> {
    Some(Grpc::new(Endpoint::from_shared(format!("http://{address}")).ok()?.connect_lazy()))
}

async fn send(engine: Option<&mut Grpc<Channel>>, line: LogRequest) -> Option<()> {
    let engine = engine?;
    engine.ready().await.ok()?;
    let path = PathAndQuery::from_static("/pulumirpc.Engine/Log");
    let reply = engine.unary::<_, (), _>(Request::new(line), path, ProstCodec::default()).await;
    reply.ok().map(drop)
}
