//! The gRPC service that the engine talks to, and the life of the process that serves it.

mod forwarding;
mod listener;
mod log;
mod messages;
mod recording;
mod service;
mod serving;
mod status;
mod tracing;
pub mod wire;

#[allow(clippy::all)]
pub mod proto {
    include!(concat!(env!("OUT_DIR"), "/pulumirpc.rs"));
}

use std::{
    future,
    io::{self, Write},
    net::Ipv4Addr,
    process::ExitCode,
    sync::Arc,
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use tokio::{net::TcpListener, sync::oneshot, time::timeout};

use self::forwarding::Router;
pub use self::forwarding::{Description, describe_original};
pub use self::{log::Log, service::Service, serving::Serving};
use crate::{loader::Installation, platform};

type Server = proto::resource_provider_server::ResourceProviderServer<Service>;

/// The engine's own limit.
const MAX_MESSAGE_SIZE: usize = 400 << 20;
/// The time for shutting down after a signal. The engine kills the plugin five seconds after it.
const TIME_AFTER_SIGNAL: Duration = Duration::from_secs(4);
/// The time for shutting down after the engine has died.
const TIME_AFTER_ENGINE: Duration = Duration::from_millis(1500);

/// Serves until the engine ends us or dies. With no address, an engine attaches later.
pub fn serve(engine_address: Option<String>) -> ExitCode {
    // One thread is enough, because requests spend their time waiting for the provider.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.context("cannot start").and_then(|runtime| {
        let outcome = runtime.block_on(run(engine_address));
        // A download in progress must not keep the process alive.
        runtime.shutdown_background();
        outcome
    });
    outcome.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(engine_address: Option<String>) -> Result<()> {
    let is_launched_by_engine = engine_address.is_some();
    let log = Log::start(engine_address);
    tracing::follow_tf_log(&log);
    let serving = Serving::new(Installation::current()?);
    let Some(stand_in) = serving.installation.stand_in().cloned() else {
        let service = Arc::new(Service::new(serving, log));
        let server = service.clone().into_server();
        return listen(server, service.shut_down(), is_launched_by_engine).await;
    };
    let router = Arc::new(Router::new(stand_in, serving, log));
    let shared = router.clone();
    let server = tower::service_fn(move |request| {
        let router = shared.clone();
        async move { Ok(router.respond(request).await) }
    });
    listen(server, router.shut_down(), is_launched_by_engine).await
}

/// Prints the port, serves on it until the process must end, and then runs `shut_down`.
async fn listen(
    server: impl listener::Handler,
    shut_down: impl Future<Output = ()>,
    is_launched_by_engine: bool,
) -> Result<()> {
    let interruption = platform::interruption()?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await;
    let listener = listener.context("cannot listen on 127.0.0.1")?;
    writeln!(io::stdout(), "{}", listener.local_addr()?.port())?;

    let time_left = tokio::select! {
        ended = listener::serve(listener, server) => {
            ended?;
            TIME_AFTER_SIGNAL
        }
        () = interruption => TIME_AFTER_SIGNAL,
        () = engine_death(), if is_launched_by_engine => TIME_AFTER_ENGINE,
    };
    // A provider that has not exited by then is killed when this process exits.
    timeout(time_left, shut_down).await.ok();
    Ok(())
}

/// Waits for stdin to close, which is the only sign that the engine has died.
async fn engine_death() {
    if !platform::is_stdin_a_pipe() {
        return future::pending().await;
    }
    let (alive, death) = oneshot::channel::<()>();
    thread::spawn(move || {
        io::copy(&mut io::stdin(), &mut io::sink()).ok();
        drop(alive);
    });
    death.await.ok();
}
