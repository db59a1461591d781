//! A provider's process, from its start to its exit status and last output.

use std::{
    io,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use tokio::{
    io::BufReader,
    process::{Child, ChildStderr, Command},
    sync::{mpsc, watch},
    time::timeout,
};

use super::output::{self, Tail};
use crate::platform;

/// How long a dead provider's stderr may stay open, held by a process that it started.
const STDERR_GRACE: Duration = Duration::from_millis(500);

/// Dropping it kills the process.
pub struct Process {
    kill: mpsc::Sender<()>,
    exit: watch::Receiver<Option<Exit>>,
}

#[derive(Clone, Default)]
pub struct Exit {
    status: Option<ExitStatus>,
    /// What the process last wrote to stderr.
    tail: String,
}

impl Process {
    /// The future gives the first line of stdout, or an empty string if there is none.
    pub fn spawn(mut command: Command) -> io::Result<(Self, impl Future<Output = String>)> {
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, tether) = platform::spawn_tethered(command.kill_on_drop(true))?;
        let (stdout, stderr) = (child.stdout.take().zip(child.stderr.take()))
            .ok_or_else(|| io::Error::other("its pipes are missing"))?;

        let (kill, kill_requests) = mpsc::channel(1);
        let (announce, exit) = watch::channel(None);
        tokio::spawn(async move {
            let exit = supervise(child, stderr, kill_requests).await;
            drop(tether);
            announce.send_replace(Some(exit));
        });

        let first_line = async move {
            let (mut stdout, mut line) = (BufReader::new(stdout), Vec::new());
            output::read_line(&mut stdout, &mut line).await;
            tokio::spawn(output::drain(stdout, output::log));
            String::from_utf8_lossy(&line).into_owned()
        };
        Ok((Self { kill, exit }, first_line))
    }

    pub async fn exited(&self) -> Exit {
        let mut exit = self.exit.clone();
        let announced = exit.wait_for(Option::is_some).await;
        announced.ok().and_then(|exit| exit.clone()).unwrap_or_default()
    }

    /// Gives the process `grace` to end by itself, and then kills it.
    pub async fn end(&self, grace: Duration) -> Exit {
        if timeout(grace, self.exited()).await.is_err() {
            // This fails only if the process has ended or has been told to.
            let _ = self.kill.try_send(());
        }
        self.exited().await
    }
}

async fn supervise(mut child: Child, stderr: ChildStderr, mut kill: mpsc::Receiver<()>) -> Exit {
    let mut tail = Tail::default();
    let status = {
        let mut drained = std::pin::pin!(output::drain(BufReader::new(stderr), |line| {
            output::log(line);
            tail.push(line);
        }));
        let mut ended = std::pin::pin!(async {
            tokio::select! {
                _ = child.wait() => {}
                _ = kill.recv() => drop(child.start_kill()),
            }
            child.wait().await.ok()
        });
        tokio::select! {
            () = &mut drained => ended.await,
            status = &mut ended => {
                let _ = timeout(STDERR_GRACE, drained).await;
                status
            }
        }
    };
    Exit { status, tail: tail.text() }
}

impl Exit {
    /// As in "exit status: 2" or "signal: 9 (SIGKILL)".
    pub fn status(&self) -> String {
        self.status.map_or_else(|| "status unknown".to_owned(), |status| status.to_string())
    }

    /// The end of stderr, to be appended to a sentence that has no full stop. Empty if there is none.
    pub fn quoted_output(&self) -> String {
        match self.tail.as_str() {
            "" => String::new(),
            tail => format!(". It wrote:\n\n{tail}"),
        }
    }
}
