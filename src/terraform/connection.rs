//! A live provider: starting it, calling it, and reporting its exit when a call fails.

use std::{
    error::Error,
    fs, io,
    path::Path,
    time::{Duration, Instant},
};

use bytes::Bytes;
use prost::Message;
use tokio::{net::TcpStream, time::timeout};
use tonic::{Code, Status};

use super::{
    environment,
    grpc::{Channel, Scheme, Sink, Stream},
    handshake::{Address, Handshake, Reattach},
    method::{Method, Protocol},
    output,
    process::{Exit, Process},
    tls::Identity,
    wire,
};
use crate::{platform, provider::Failure};

const START_LIMIT: Duration = Duration::from_secs(60);
/// How long to wait for a provider that is expected to exit.
const GRACE: Duration = Duration::from_secs(2);

pub struct Connection {
    label: String,
    protocol: Protocol,
    channel: Channel,
    /// Absent if someone else started the provider.
    process: Option<Process>,
}

impl Connection {
    pub async fn launch(label: &str, executable: &Path) -> Result<Self, Failure> {
        let started = Instant::now();
        let (process, protocol, channel) = start(executable).await.map_err(|cause| {
            let path = executable.display();
            Failure::Broken(format!("cannot start the provider {label} ({path}): {cause}"))
        })?;
        let duration = started.elapsed();
        tracing::debug!(protocol = u8::from(protocol), ?duration, "started {label}");
        tokio::spawn(drain_printing(channel.clone()));
        Ok(Self { label: label.to_owned(), protocol, channel, process: Some(process) })
    }

    pub async fn attach(label: &str, running: &Reattach) -> Result<Self, Failure> {
        let failed = |cause: String| {
            Failure::Broken(format!("cannot attach to the running provider {label}: {cause}"))
        };
        let handshake = running.handshake().map_err(failed)?;
        let channel = connect(&handshake, None).await.map_err(|cause| failed(cause.to_string()))?;
        tokio::spawn(drain_printing(channel.clone()));
        Ok(Self { label: label.to_owned(), protocol: handshake.protocol, channel, process: None })
    }

    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    pub async fn exchange(
        &self,
        method: Method,
        request: Bytes,
        each: Sink<'_>,
    ) -> Result<(), Failure> {
        let call = self.channel.call(method.path(self.protocol), request, each);
        let Some(process) = &self.process else {
            return call.await.map_err(|status| self.refused(method, &status));
        };
        // The exit is watched too, because a child of the provider can keep the connection open.
        let status = tokio::select! {
            biased;
            outcome = call => match outcome {
                Ok(()) => return Ok(()),
                Err(status) => status,
            },
            exit = process.exited() => return Err(self.died(method, &exit)),
        };
        // A status that the provider sent has no source. A broken connection's does.
        if status.source().is_some()
            && let Ok(exit) = timeout(GRACE, process.exited()).await
        {
            return Err(self.died(method, &exit));
        }
        Err(self.refused(method, &status))
    }

    pub async fn close(&self) {
        let Some(process) = &self.process else { return };
        let channel = self.channel.clone();
        // The provider exits before it answers, so the call is not awaited.
        tokio::spawn(async move {
            channel.call("/plugin.GRPCController/Shutdown", Bytes::new(), &mut |_| true).await
        });
        process.end(GRACE).await;
    }

    fn died(&self, method: Method, exit: &Exit) -> Failure {
        Failure::Broken(format!(
            "the provider {} exited ({}) before it answered {}{}",
            self.label,
            exit.status(),
            method.name(),
            exit.quoted_output()
        ))
    }

    fn refused(&self, method: Method, status: &Status) -> Failure {
        match status.code() {
            Code::Unimplemented => Failure::Unimplemented(method.name()),
            code => Failure::Broken(format!(
                "the provider {} failed in {} with the gRPC status {code:?}: {}",
                self.label,
                method.name(),
                status.message()
            )),
        }
    }
}

async fn start(executable: &Path) -> io::Result<(Process, Protocol, Channel)> {
    let identity = Identity::generate()?;
    // A bare file name would be looked for on PATH.
    let executable = std::path::absolute(executable)?;
    let command = environment::command(&executable, &identity.certificate_pem());
    let (process, first_line) = Process::spawn(command)?;

    let handshake_and_connect = async {
        let line = tokio::select! {
            biased;
            line = first_line => line,
            _ = process.exited() => String::new(),
        };
        if line.is_empty() {
            let status = process.end(GRACE).await.status();
            return Err(format!(
                "it exited ({status}) without a handshake, so it is broken or not a Terraform \
                 provider"
            ));
        }
        let handshake = Handshake::parse(&line)?;
        let channel = connect(&handshake, Some(&identity)).await;
        let channel = channel.map_err(|cause| format!("cannot connect to it: {cause}"))?;
        remove_socket(&handshake.address);
        Ok((handshake.protocol, channel))
    };
    let cause = match timeout(START_LIMIT, handshake_and_connect).await {
        Ok(Ok((protocol, channel))) => return Ok((process, protocol, channel)),
        Ok(Err(cause)) => cause,
        Err(_) => format!("it was not ready within {} seconds", START_LIMIT.as_secs()),
    };
    let exit = process.end(Duration::from_millis(200)).await;
    Err(io::Error::other(format!("{cause}{}", exit.quoted_output())))
}

async fn connect(handshake: &Handshake, identity: Option<&Identity>) -> io::Result<Channel> {
    let stream: Box<dyn Stream> = match &handshake.address {
        Address::Unix(path) => Box::new(platform::connect_socket(path).await?),
        Address::Tcp(address) => {
            let stream = TcpStream::connect(address).await?;
            stream.set_nodelay(true)?;
            Box::new(stream)
        }
    };
    match identity.zip(handshake.certificate.as_ref()) {
        Some((identity, certificate)) => {
            Channel::over(identity.connect(stream, certificate).await?, Scheme::Https).await
        }
        None => Channel::over(stream, Scheme::Http).await,
    }
}

/// The connection no longer needs the file, and a provider that is killed would leave it behind.
fn remove_socket(address: &Address) {
    if let Address::Unix(path) = address {
        drop(fs::remove_file(path));
    }
}

/// Reads the stream that carries what a provider prints after its handshake. If nobody reads it, the
/// provider blocks.
async fn drain_printing(channel: Channel) {
    let mut log = |message: Bytes| {
        if output::is_logged() {
            let printed = wire::StdioData::decode(message).unwrap_or_default().data;
            String::from_utf8_lossy(&printed).lines().for_each(output::log);
        }
        true
    };
    drop(channel.call("/plugin.GRPCStdio/StreamStdio", Bytes::new(), &mut log).await);
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_program_that_is_no_provider_is_named_as_such() {
        for (program, cause) in [
            ("/usr/bin/false", "it exited (exit status: 1) without a handshake"),
            ("/usr/bin/yes", "it printed \"y\" in place of a handshake"),
            ("/usr/bin/no-such-provider", "No such file"),
        ] {
            let failure = Connection::launch("x 1.0.0", program.as_ref()).await.err().unwrap();
            let message = failure.to_string();
            assert!(message.starts_with("cannot start the provider x 1.0.0 (/usr/bin/"));
            assert!(message.contains(cause), "{message}");
        }
    }
}
