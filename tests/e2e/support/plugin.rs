//! One plugin process, called over gRPC as the engine calls it.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use prost::Message;
use prost_reflect::prost_types::Any;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tonic::Status;

use super::engine::Engine;
use super::grpc::{Client, PROTOS, decode, encode};
use super::{Package, Sandbox};

const SERVICE: &str = "pulumirpc.ResourceProvider";

/// Requests and replies are protobuf JSON, as in a `PULUMI_DEBUG_GRPC` trace, except that replies
/// spell out default values. Calls block, and threads may share a plugin.
pub struct Plugin {
    pub sandbox: Sandbox,
    #[allow(dead_code, reason = "the benchmark reads it")]
    pub port: u16,
    /// The package's name, once it is parameterized.
    package: String,
    process: Child,
    stderr: NamedTempFile,
    client: Client,
    engine: Engine,
}

/// A failed call.
#[derive(Debug)]
pub struct RpcError {
    pub message: String,
    /// The partial state that came with it: `id`, `properties`, `reasons` and `inputs`.
    pub partial: Option<Value>,
}

impl Plugin {
    /// Trestle serving `package`, configured with `config`.
    #[track_caller]
    pub fn start(sandbox: &Sandbox, package: &Package, config: Value) -> Self {
        let plugin = Self::unconfigured(sandbox, package);
        plugin.configure(config).unwrap();
        plugin
    }

    /// Trestle serving `package`.
    #[track_caller]
    pub fn unconfigured(sandbox: &Sandbox, package: &Package) -> Self {
        let mut plugin = Self::launch(sandbox, super::TRESTLE);
        plugin.call("Handshake", json!({}));
        plugin.parameterize(&package.args()).unwrap();
        plugin
    }

    /// The Go bridge serving `package`, not yet configured.
    #[track_caller]
    pub fn go_bridge(sandbox: &Sandbox, package: &Package) -> Self {
        let mut plugin = Self::launch(sandbox, &super::tool("bin/go-bridge"));
        let package = sandbox.unversioned(package);
        plugin.parameterize(&package.args()).unwrap();
        plugin
    }

    /// Starts any plugin executable and connects, without a call.
    #[track_caller]
    pub fn launch(sandbox: &Sandbox, executable: &str) -> Self {
        let engine = Engine::start();
        let stderr = NamedTempFile::with_prefix_in("plugin-stderr", sandbox.root("")).unwrap();
        let mut command = sandbox.command(executable);
        command.arg(&engine.address).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(stderr.reopen().unwrap()).spawn().unwrap();
        let mut line = String::new();
        let mut stdout = BufReader::new(process.stdout.as_mut().unwrap());
        stdout.read_line(&mut line).unwrap();
        let Ok(port) = line.trim().parse() else {
            let stderr = fs_err::read_to_string(stderr.path()).unwrap();
            panic!("{executable} printed {line:?} in place of its port:\n{stderr}");
        };
        Self {
            sandbox: sandbox.clone(),
            port,
            package: String::new(),
            process,
            stderr,
            client: Client::connect(&format!("http://127.0.0.1:{port}")),
            engine,
        }
    }

    pub fn parameterize(&mut self, args: &[&str]) -> Result<Value, RpcError> {
        let reply = self.try_call("Parameterize", json!({"args": {"args": args}}))?;
        self.package = super::text(&reply["name"]);
        Ok(reply)
    }

    /// CheckConfig, then Configure with what it returned.
    pub fn configure(&self, config: Value) -> Result<(), RpcError> {
        let urn = format!("urn:pulumi:test::test::pulumi:providers:{}::default", self.package);
        let inputs =
            self.checked("CheckConfig", json!({"urn": urn, "olds": {}, "news": config}))?;
        self.try_call("Configure", json!({"args": inputs})).map(drop)
    }

    /// The package schema.
    #[track_caller]
    pub fn schema(&self) -> Value {
        serde_json::from_str(self.call("GetSchema", json!({}))["schema"].as_str().unwrap()).unwrap()
    }

    /// The result of the function with this token.
    pub fn invoke(&self, token: &str, args: Value) -> Result<Value, RpcError> {
        let reply = self.try_call("Invoke", json!({"tok": token, "args": args}))?;
        Ok(without_failures(reply)?["return"].take())
    }

    /// Calls a method of `ResourceProvider` that must succeed.
    #[track_caller]
    pub fn call(&self, method: &str, request: Value) -> Value {
        match self.try_call(method, request) {
            Ok(reply) => reply,
            Err(error) => panic!("{method} failed: {error:#?}\n{}", self.stderr()),
        }
    }

    #[track_caller]
    pub fn try_call(&self, method: &str, request: Value) -> Result<Value, RpcError> {
        Ok(self.stream(method, request)?.remove(0))
    }

    /// Every reply of a method.
    #[track_caller]
    pub fn stream(&self, method: &str, request: Value) -> Result<Vec<Value>, RpcError> {
        let service = PROTOS.get_service_by_name(SERVICE).unwrap();
        let Some(types) = service.methods().find(|it| it.name() == method) else {
            panic!("{SERVICE} has no method {method} in proto/");
        };
        let request = encode(types.input(), &request);
        let replies = self.client.call(&format!("/{SERVICE}/{method}"), request)?;
        Ok(replies.iter().map(|it| decode(types.output(), it)).collect())
    }

    /// The inputs that Check or CheckConfig returns. Its failures become an error.
    pub(super) fn checked(&self, method: &str, request: Value) -> Result<Value, RpcError> {
        Ok(without_failures(self.try_call(method, request)?)?["inputs"].take())
    }

    /// Takes what was sent to the engine's log so far: `severity`, `message`, `urn`, `ephemeral`.
    pub fn take_log(&self) -> Vec<Value> {
        std::mem::take(&mut self.engine.log.lock().unwrap())
    }

    /// Takes the log and returns the messages of its warnings.
    pub fn take_warnings(&self) -> Vec<String> {
        let log = self.take_log();
        let warnings = log.iter().filter(|entry| entry["severity"] == "WARNING");
        warnings.map(|it| super::text(&it["message"])).collect()
    }

    pub fn stderr(&self) -> String {
        fs_err::read_to_string(self.stderr.path()).unwrap()
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }
}

impl Drop for Plugin {
    /// Kills the plugin's process group, as an old CLI does.
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Ok(None) = self.process.try_wait() {
            kill_process_group(Pid::from_child(&self.process), Signal::KILL).ok();
            self.process.wait().ok();
        }
    }
}

fn without_failures(reply: Value) -> Result<Value, RpcError> {
    let failures = reply["failures"].as_array().unwrap();
    let reasons = Vec::from_iter(failures.iter().map(|it| super::text(&it["reason"])));
    match reasons.is_empty() {
        true => Ok(reply),
        false => Err(Status::invalid_argument(reasons.join("\n")).into()),
    }
}

/// The part of `google.rpc.Status` that a gRPC status does not already give.
#[derive(Message)]
struct StatusDetails {
    #[prost(message, repeated, tag = "3")]
    details: Vec<Any>,
}

impl From<Status> for RpcError {
    fn from(status: Status) -> Self {
        const PARTIAL: &str = "pulumirpc.ErrorResourceInitFailed";
        let details = StatusDetails::decode(status.details()).unwrap().details;
        let partial = details.iter().find(|it| it.type_url.ends_with(PARTIAL));
        let message = PROTOS.get_message_by_name(PARTIAL).unwrap();
        Self {
            message: status.message().into(),
            partial: partial.map(|detail| decode(message, &detail.value)),
        }
    }
}
