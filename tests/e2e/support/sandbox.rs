//! A scratch folder, and an environment that keeps every tool inside it and off the network.

use std::collections::BTreeMap;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock, Mutex};

use fs_err as fs;
use tokio::net::TcpSocket;

use super::{GO_BRIDGE_VERSION, Package, ROOT, Run, TRESTLE, TRESTLE_VERSION, tool};

/// Commands run in the sandbox's `work` folder, which relative paths start from. Beside it are
/// `home`, `pulumi` (`PULUMI_HOME`), `backend` and `tmp`. Clones are the same sandbox.
#[derive(Clone)]
pub struct Sandbox(Arc<Scratch>);

struct Scratch {
    root: String,
    env: Mutex<BTreeMap<String, String>>,
}

impl Sandbox {
    pub fn new() -> Self {
        // Under the system's folder, because a socket's path must be short.
        let root = tempfile::Builder::new().prefix("e2e-").tempdir().unwrap();
        let root = fs::canonicalize(root.keep()).unwrap().display().to_string();
        for folder in ["work", "home", "pulumi", "backend", "tmp"] {
            fs::create_dir(format!("{root}/{folder}")).unwrap();
        }
        let env = Mutex::new(offline_environment(&root));
        Self(Arc::new(Scratch { root, env }))
    }

    /// Sets a variable for every later command.
    pub fn env(&self, name: &str, value: &str) -> &Self {
        self.0.env.lock().unwrap().insert(name.into(), value.into());
        self
    }

    pub fn unset(&self, name: &str) -> &Self {
        self.0.env.lock().unwrap().remove(name);
        self
    }

    /// Puts `folder` first on `PATH`.
    pub fn on_path(&self, folder: &str) -> &Self {
        let path = format!("{folder}:{}", self.0.env.lock().unwrap()["PATH"]);
        self.env("PATH", &path)
    }

    /// The absolute form of a path in the `work` folder.
    pub fn path(&self, path: &str) -> String {
        let work = Path::new(&self.0.root).join("work");
        work.join(path).display().to_string()
    }

    /// The absolute form of a path in the sandbox's root, such as `pulumi/plugins`.
    pub fn root(&self, path: &str) -> String {
        format!("{}/{path}", self.0.root)
    }

    /// Writes a file, with the folders above it, and returns its absolute path.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> String {
        let path = self.vacant(path);
        fs::write(&path, contents).unwrap();
        path
    }

    /// Writes an executable shell script and returns its absolute path.
    pub fn script(&self, path: &str, body: &str) -> String {
        // Another process writes it: a file that any thread here has open for writing can be
        // inherited by a fork, and then cannot be run.
        let path = self.vacant(path);
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#;
        self.run("sh", &["-c", write, &path, body]).ok();
        path
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        Path::new(&self.path(path)).exists()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&*self.0.env.lock().unwrap());
        command.current_dir(self.path(""));
        command
    }

    pub fn run(&self, program: &str, args: &[&str]) -> Run {
        Run::of(self.command(program).args(args))
    }

    pub fn trestle(&self, args: &[&str]) -> Run {
        self.run(TRESTLE, args)
    }

    /// Where Pulumi looks for a plugin's executable.
    pub fn plugin_path(&self, name: &str, version: &str) -> String {
        let folder = format!("pulumi/plugins/resource-{name}-v{version}");
        self.root(&format!("{folder}/pulumi-resource-{name}"))
    }

    /// Installs `binary` as a plugin, by a hard link where it can. Never write into the result.
    pub fn link_plugin(&self, binary: &str, name: &str, version: &str) -> String {
        let path = self.vacant(&self.plugin_path(name, version));
        if std::fs::hard_link(binary, &path).is_err() {
            self.run("cp", &[binary, &path]).ok();
        }
        path
    }

    /// Has the effect of `trestle install`, without its copy.
    pub fn link_trestle(&self) -> String {
        self.link_plugin(TRESTLE, "trestle", TRESTLE_VERSION)
    }

    /// `trestle wrap`, into the plugin folder of `package` at `version`.
    #[track_caller]
    pub fn wrap(&self, package: &Package, version: &str) -> Run {
        let plugin = self.plugin_path(&package.name, version);
        let (folder, _) = plugin.rsplit_once('/').unwrap();
        self.trestle(&[&["wrap", "--out", folder], &package.args()[..]].concat()).ok()
    }

    pub fn link_go_bridge(&self) -> String {
        let bridge = tool("bin/go-bridge");
        self.link_plugin(&bridge, "terraform-provider", GO_BRIDGE_VERSION)
    }

    /// `package` under a file name with no version, alone in its folder, as the Go bridge and
    /// OpenTofu's `dev_overrides` need it.
    pub fn unversioned(&self, package: &Package) -> Package {
        let name = &package.name;
        let path = self.root(&format!("providers/{name}/terraform-provider-{name}"));
        std::os::unix::fs::symlink(&package.path, self.vacant(&path)).unwrap();
        Package { path, ..package.clone() }
    }

    /// `package` at a path relative to the project, which is the same in every sandbox.
    pub fn in_project(&self, package: &Package) -> Package {
        let path = format!("./bin/terraform-provider-{}", package.name);
        std::os::unix::fs::symlink(&package.path, self.vacant(&path)).unwrap();
        Package { path, ..package.clone() }
    }

    /// The absolute form of `path`, with its folder made and any file there unlinked.
    fn vacant(&self, path: &str) -> String {
        let path = self.path(path);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::remove_file(&path).ok();
        path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("kept the sandbox {}", self.root);
        } else {
            fs::remove_dir_all(&self.root).ok();
        }
    }
}

/// A loopback URL that refuses every connection: its port is bound, and nothing listens.
pub fn dead_url() -> String {
    static SOCKET: LazyLock<TcpSocket> = LazyLock::new(|| {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        socket
    });
    format!("http://{}", SOCKET.local_addr().unwrap())
}

/// A loopback port for a server that cannot choose its own. A connection that is left in TIME_WAIT
/// on it keeps the system from giving it to another test, while the server can still bind it.
pub fn reserved_port() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let _closed_last = TcpStream::connect(address).unwrap();
    drop(listener.accept().unwrap());
    address.port()
}

/// One schema cache for all tests, so that aws is asked for its schema once per build of Trestle.
/// A test of the cache sets or unsets `TRESTLE_CACHE_DIR`.
static SHARED_CACHE: LazyLock<String> = LazyLock::new(|| {
    let caches = concat!(env!("CARGO_TARGET_TMPDIR"), "/schema-cache");
    let cache = format!("{caches}/{}", fs::metadata(TRESTLE).unwrap().mtime());
    if !Path::new(&cache).exists() {
        fs::remove_dir_all(caches).ok();
        fs::create_dir_all(&cache).unwrap();
    }
    cache
});

fn offline_environment(root: &str) -> BTreeMap<String, String> {
    let dead = &*dead_url();
    let settings = [
        ("PATH", &*format!("{ROOT}/.tools/bin:/usr/bin:/bin")),
        ("HOME", &format!("{root}/home")),
        ("TMPDIR", &format!("{root}/tmp")),
        ("USER", "test"),
        ("HTTP_PROXY", dead),
        ("HTTPS_PROXY", dead),
        ("NO_PROXY", "127.0.0.1,localhost"),
        ("PULUMI_HOME", &format!("{root}/pulumi")),
        ("PULUMI_BACKEND_URL", &format!("file://{root}/backend")),
        ("PULUMI_CONFIG_PASSPHRASE", "passphrase-of-the-tests"),
        ("PULUMI_API", dead),
        ("PULUMI_SKIP_UPDATE_CHECK", "true"),
        ("PULUMI_DISABLE_REGISTRY_RESOLVE", "true"),
        ("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true"),
        ("PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS", "true"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
        ("AWS_ENDPOINT_URL", dead),
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
        ("AWS_REGION", "us-east-1"),
        ("AWS_CONFIG_FILE", "/dev/null"),
        ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ("CHECKPOINT_DISABLE", "1"),
        ("TRESTLE_CACHE_DIR", &SHARED_CACHE),
        // Short-lived Go processes spend much of their time collecting garbage.
        ("GOGC", "400"),
    ];
    BTreeMap::from(settings.map(|(name, value)| (name.into(), value.into())))
}
