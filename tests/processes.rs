//! A real provider's life under Trestle, on every system: the handshake, one resource, and the end of
//! both processes. `scripts/test` and `scripts/cross` build the provider.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use fs_err as fs;
use serde_json::{Value, json};
use tempfile::TempDir;

#[path = "e2e/support/grpc.rs"]
mod grpc;
#[allow(dead_code, reason = "the end-to-end tests use the rest")]
#[path = "e2e/support/values.rs"]
mod values;

use values::rewrite;

const PATIENCE: Duration = Duration::from_secs(120);
const URN: &str = "urn:pulumi:test::test::fw:index/thing:Thing::web";

/// Trestle serving `terraform-provider-fw`, configured.
struct Plugin {
    folder: TempDir,
    process: Child,
    client: grpc::Client,
    _engine: TcpListener,
}

impl Plugin {
    /// With the provider given by its path.
    fn start() -> Self {
        let folder = scratch_folder();
        let provider = put_provider(folder.path());
        Self::serving(folder, json!([provider]))
    }

    fn serving(folder: TempDir, arguments: Value) -> Self {
        let engine = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut process = Command::new(env!("CARGO_BIN_EXE_trestle"))
            .arg(engine.local_addr().unwrap().to_string())
            .envs(["PULUMI_HOME", "TRESTLE_CACHE_DIR"].map(|name| (name, folder.path())))
            .current_dir(&folder)
            .env("TF_CLI_CONFIG_FILE", folder.path().join("config"))
            .env("TEST_PROVIDER_STORE", folder.path())
            .env("PULUMI_ACCESS_TOKEN", "withheld")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut port = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut port).unwrap();
        let client = grpc::Client::connect(&format!("http://127.0.0.1:{}", port.trim()));
        let plugin = Self { folder, process, client, _engine: engine };

        let package = plugin.call("Parameterize", json!({"args": {"args": arguments}}));
        assert_eq!(package["name"], "fw");
        plugin.call("Configure", json!({"args": {}}));
        plugin
    }

    #[track_caller]
    fn call(&self, method: &str, request: Value) -> Value {
        let service = grpc::PROTOS.get_service_by_name("pulumirpc.ResourceProvider").unwrap();
        let types = service.methods().find(|it| it.name() == method).unwrap();
        let path = format!("/{}/{method}", service.full_name());
        let replies = self.client.call(&path, grpc::encode(types.input(), &request)).unwrap();
        grpc::decode(types.output(), &replies[0])
    }

    fn check(&self, value: &str) -> Value {
        let news = json!({"name": "web", "value": value, "tags": {"Empty": ""}});
        self.call("Check", json!({"urn": URN, "news": news}))["inputs"].take()
    }

    /// The resource as the provider's cloud has it.
    fn object(&self) -> Option<Value> {
        let text = fs::read(self.folder.path().join("objects/fw_thing/web.json")).ok()?;
        Some(serde_json::from_slice(&text).unwrap())
    }

    /// What the provider logged when it started.
    fn provider_start(&self) -> Value {
        let calls = fs::read_to_string(self.folder.path().join("calls.jsonl")).unwrap();
        serde_json::from_str(calls.lines().next().unwrap()).unwrap()
    }

    fn is_provider_running(&self) -> bool {
        if cfg!(windows) {
            // A running binary cannot be written to.
            return fs::File::options().write(true).open(provider_in(self.folder.path())).is_err();
        }
        let pid = self.provider_start()["pid"].to_string();
        let state = Command::new("ps").args(["-o", "stat=", "-p", &pid]).output().unwrap().stdout;
        !matches!(state.trim_ascii(), [] | [b'Z', ..])
    }

    /// Checks that `end` ends both processes.
    #[track_caller]
    fn ends_with(mut self, end: impl FnOnce(&mut Child)) {
        self.check("value");
        assert!(self.is_provider_running());
        end(&mut self.process);
        let deadline = Instant::now() + PATIENCE;
        while self.process.try_wait().unwrap().is_none() || self.is_provider_running() {
            assert!(Instant::now() < deadline, "a process is still running");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for Plugin {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// Its CLI config has one source of providers, the folder `mirror`.
fn scratch_folder() -> TempDir {
    let folder = tempfile::Builder::new().prefix("a fôlder").tempdir().unwrap();
    let mirror = json!(folder.path().join("mirror"));
    let config = format!("provider_installation {{ filesystem_mirror {{ path = {mirror} }} }}");
    fs::write(folder.path().join("config"), config).unwrap();
    folder
}

fn put_provider(folder: &Path) -> PathBuf {
    let built = provider_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("target/test-providers"));
    let provider = provider_in(folder);
    // Windows needs a file of its own to tell whether it runs. On Linux, a file that one thread has
    // just written cannot be run while another thread forks.
    #[cfg(windows)]
    fs::copy(built, &provider).unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(built, &provider).unwrap();
    provider
}

fn provider_in(folder: &Path) -> PathBuf {
    folder.join(format!("terraform-provider-fw{EXE_SUFFIX}"))
}

#[test]
fn a_resource_is_created_updated_read_and_deleted() {
    let plugin = Plugin::start();
    let first = plugin.check("first");
    let created = plugin.call("Create", json!({"urn": URN, "properties": first}));
    assert_eq!(plugin.object().unwrap()["tags"], json!({"Empty": ""}));

    let second = plugin.check("second");
    let change = json!({
        "urn": URN, "id": "web", "olds": created["properties"], "oldInputs": first, "news": second
    });
    assert_eq!(plugin.call("Diff", change.clone())["diffs"], json!(["value"]));
    let outputs = plugin.call("Update", change)["properties"].take();
    assert_eq!(plugin.object().unwrap()["value"], "second");

    let resource = json!({"urn": URN, "id": "web", "properties": outputs});
    assert_eq!(plugin.call("Read", resource.clone())["properties"]["value"], "second");
    plugin.call("Delete", resource);
    assert_eq!(plugin.object(), None);

    let variables = plugin.provider_start()["env"].take();
    let has = |name: &str| variables.as_array().unwrap().contains(&name.into());
    assert!(has("PULUMI_HOME") && !has("PULUMI_ACCESS_TOKEN"));
    // The engine's death closes the plugin's input.
    plugin.ends_with(|process| drop(process.stdin.take()));
}

#[test]
fn the_provider_dies_when_trestle_is_killed() {
    Plugin::start().ends_with(|process| process.kill().unwrap());
}

#[test]
fn a_provider_is_installed_from_a_mirror_locked_and_run() {
    let folder = scratch_folder();
    let os = OS.replace("macos", "darwin");
    let arch = ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    let package = folder.path().join(format!("mirror/example.com/acme/fw/1.0.0/{os}_{arch}"));
    fs::create_dir_all(&package).unwrap();
    put_provider(&package);
    for file in ["Pulumi.yaml", ".terraform.lock.hcl"] {
        fs::write(folder.path().join(file), "").unwrap();
    }

    let plugin = Plugin::serving(folder, json!(["example.com/acme/fw", "~> 1.0"]));
    plugin.call("Create", json!({"urn": URN, "properties": plugin.check("first")}));
    assert_eq!(plugin.object().unwrap()["value"], "first");
    let locked = fs::read_to_string(plugin.folder.path().join(".terraform.lock.hcl")).unwrap();
    assert!(locked.contains("example.com/acme/fw") && locked.contains("h1:"), "{locked}");
}
