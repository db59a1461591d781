//! A command that is running, and what it left when it ended.

use std::io::{Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs::File, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

/// Far more than any step needs, so that only a hang reaches it.
pub const PATIENCE: Duration = Duration::from_secs(480);

/// Waits until `ready` holds. `what` completes "gave up waiting until".
#[track_caller]
pub fn eventually(what: &str, mut ready: impl FnMut() -> bool) {
    let start = Instant::now();
    while !ready() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Signals a process that the test started, directly or not.
pub fn send_signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

/// A finished command. Its assertions chain, and print the whole output when they fail.
pub struct Run {
    command: String,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    /// The engine's events, for the Pulumi commands that have them.
    pub events: Vec<Value>,
}

impl Run {
    /// Runs `command` to its end, with no input.
    pub fn of(command: &mut Command) -> Self {
        Running::start(command.stdin(Stdio::null())).wait()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.status.success(), "expected success from {self}");
        self
    }

    /// The command ended by itself with an error, and not by a panic.
    #[track_caller]
    pub fn failed(self) -> Self {
        let refused = self.status.code().is_some_and(|code| code != 0);
        assert!(refused, "expected an error from {self}");
        self.omits("panicked at")
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "expected {text:?} from {self}");
        self
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        assert!(!self.text().contains(text), "{text:?} came from {self}");
        self
    }

    /// Standard output, then standard error.
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("expected JSON ({error}) from {self}"),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({}):\n{}", self.command, self.status, self.text())
    }
}

/// A started command, killed if it is dropped. It writes to files, so nothing waits on a pipe that
/// an orphan holds open.
pub struct Running {
    command: String,
    child: Child,
    stdout: File,
    stderr: File,
    pub(super) event_log: Option<String>,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let line = Vec::from_iter(words.map(|word| word.to_string_lossy())).join(" ");
        let child = command
            .stdout(stdout.try_clone().unwrap())
            .stderr(stderr.try_clone().unwrap())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start `{line}`: {error}"));
        Self { command: line, child, stdout, stderr, event_log: None }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Ctrl-C.
    pub fn interrupt(&self) {
        send_signal(self.pid(), Signal::INT);
    }

    /// SIGKILL.
    pub fn kill(mut self) -> Run {
        self.child.kill().unwrap();
        self.wait()
    }

    /// Waits until `ready` holds, and fails at once if the command ends first.
    #[track_caller]
    pub fn until(mut self, what: &str, mut ready: impl FnMut() -> bool) -> Self {
        eventually(what, || ready() || self.has_ended());
        assert!(ready(), "waited until {what}, but got {}", self.wait());
        self
    }

    pub fn wait(mut self) -> Run {
        eventually(&format!("`{}` ends", self.command), || self.has_ended());
        let log = self.event_log.as_ref().map(std::fs::read_to_string);
        let log = log.and_then(Result::ok).unwrap_or_default();
        Run {
            command: self.command.clone(),
            status: self.child.wait().unwrap(),
            stdout: contents(&mut self.stdout),
            stderr: contents(&mut self.stderr),
            // A killed CLI leaves its last event cut short.
            events: log.lines().flat_map(serde_json::from_str).collect(),
        }
    }

    fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

fn contents(file: &mut File) -> String {
    let mut bytes = Vec::new();
    file.rewind().unwrap();
    file.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
