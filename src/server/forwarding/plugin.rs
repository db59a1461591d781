//! A Pulumi plugin as a child process, started as the engine starts one.

use std::{
    convert::Infallible,
    error::Error,
    net::Ipv4Addr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use prost::Message;
use tokio::{
    net::{TcpListener, TcpStream},
    process::Command,
    time::timeout,
};
use tonic::{Status, body::Body};

use super::{
    message::malformed,
    transport::{self, Replies},
};
use crate::{
    server::{Log, listener, proto::LogRequest},
    terraform::{Channel, Process, Scheme},
};

const TIME_TO_START: Duration = Duration::from_secs(120);
/// How long a plugin that has closed its connection may take to exit, and so to say why.
const TIME_TO_EXIT: Duration = Duration::from_secs(2);
/// `HealthCheckResponse { status: SERVING }`. A plugin exits if its engine answers anything else.
const HEALTHY: &[u8] = &[0x08, 0x01];

/// Dropping it kills the process, and so does the death of this one.
pub struct Plugin {
    /// Where the plugin finds what it takes for the engine.
    pub engine_address: String,
    executable: PathBuf,
    process: Process,
    channel: Channel,
}

impl Plugin {
    /// What the plugin logs goes through `log`, because it may quote the secrets that it is sent.
    pub async fn start(executable: &Path, log: Log) -> Result<Self> {
        let started = timeout(TIME_TO_START, Self::launch(executable, log)).await;
        let seconds = TIME_TO_START.as_secs();
        (started.with_context(|| format!("it printed no port in {seconds} seconds")).flatten())
            .with_context(|| format!("cannot start the plugin {}", executable.display()))
    }

    async fn launch(executable: &Path, log: Log) -> Result<Self> {
        let engine_address = play_engine(log).await.context("cannot listen on 127.0.0.1")?;
        let mut command = Command::new(executable);
        command.arg(&engine_address);
        let (process, first_line) = Process::spawn(command)?;
        let Ok(port) = first_line.await.trim().parse::<u16>() else {
            let exit = process.end(TIME_TO_EXIT).await;
            bail!("it printed no port ({}){}", exit.status(), exit.quoted_output());
        };
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        stream.set_nodelay(true)?;
        let channel = Channel::over(stream, Scheme::Http).await?;
        Ok(Self { engine_address, executable: executable.into(), process, channel })
    }

    pub async fn call(&self, path: &'static str, request: Bytes) -> Replies {
        match transport::call(&self.channel, path, request).await {
            Err(broken) if broken.source().is_some() => {
                let exit = self.process.end(TIME_TO_EXIT).await;
                Err(Status::unknown(format!(
                    "the plugin {} ended before it answered ({}){}",
                    self.executable.display(),
                    exit.status(),
                    exit.quoted_output()
                )))
            }
            answer => answer,
        }
    }

    /// Kills the process, and waits until it has gone.
    pub async fn end(&self) {
        self.process.end(Duration::ZERO).await;
    }
}

/// Serves what a bridged provider asks of the engine, and gives the address.
async fn play_engine(log: Log) -> Result<String> {
    let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = socket.local_addr()?.to_string();
    let engine = tower::service_fn(move |request: http::Request<Body>| {
        let (log, path) = (log.clone(), request.uri().path().to_owned());
        let reply = async move |encoded| match &*path {
            "/pulumirpc.Engine/Log" => {
                log.line(LogRequest::decode(encoded).map_err(malformed)?);
                Ok(vec![Bytes::new()])
            }
            "/grpc.health.v1.Health/Check" => Ok(vec![HEALTHY.into()]),
            _ => Err(Status::unimplemented(path)),
        };
        async { Ok::<_, Infallible>(transport::answer(request, reply).await) }
    });
    tokio::spawn(listener::serve(socket, engine));
    Ok(address)
}
