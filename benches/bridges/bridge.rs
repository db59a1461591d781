//! Either bridge, installed in a sandbox and called as the engine calls it.

use base64::prelude::*;
use bytes::Bytes;

use crate::support::grpc::{Client, PROTOS, decode, encode};
use crate::support::*;

/// The fields of a Configure request by which the engine says that it takes secrets and resource
/// references, and sends old inputs. The Go bridge reads them; `proto/` leaves them out.
const ENGINE_FEATURES: [u8; 8] = [3 << 3, 1, 4 << 3, 1, 5 << 3, 1, 6 << 3, 1];

/// What the Go bridge calls the version of a local binary.
const PACKAGE_VERSION: &str = "0.0.0";

/// A plugin's name and version, and the binary to install under them.
#[derive(Clone)]
pub struct Bridge {
    name: &'static str,
    version: &'static str,
    binary: String,
    pub is_compact: bool,
}

impl Bridge {
    pub fn trestle(binary: &str) -> std::io::Result<Self> {
        let binary = fs_err::canonicalize(binary)?.display().to_string();
        Ok(Self { name: "trestle", version: TRESTLE_VERSION, binary, is_compact: false })
    }

    pub fn go() -> Self {
        let binary = tool("bin/go-bridge");
        Self { name: "terraform-provider", version: GO_BRIDGE_VERSION, binary, is_compact: false }
    }

    /// Installs the bridge in a new sandbox, to serve the whole of a provider.
    pub fn install(&self, provider: &str, cloud: Option<&Moto>) -> Installation {
        let sandbox = sandbox(cloud);
        sandbox.link_plugin(&self.binary, self.name, self.version);
        let package = sandbox.unversioned(&match provider {
            "raw" => {
                TestCloud::within(&sandbox);
                Package::test(provider)
            }
            _ => Package::upstream(provider),
        });
        let config = cloud.map_or(json!({}), |cloud| cloud.config(&package));
        Installation { bridge: self.clone(), sandbox, package, config }
    }
}

/// A test's sandbox, without the settings that only make tests quicker.
pub fn sandbox(cloud: Option<&Moto>) -> Sandbox {
    let sandbox = cloud.map_or_else(Sandbox::new, Moto::sandbox);
    sandbox.unset("GOGC").unset("TRESTLE_CACHE_DIR");
    sandbox
}

#[derive(Clone)]
pub struct Installation {
    bridge: Bridge,
    pub sandbox: Sandbox,
    pub package: Package,
    config: Value,
}

impl Installation {
    /// Empties Trestle's cache and the engine's.
    pub fn empty_caches(&self) {
        for cache in ["pulumi/trestle", "pulumi/schemas"] {
            fs_err::remove_dir_all(self.sandbox.root(cache)).ok();
        }
    }

    /// Starts the plugin and parameterizes it.
    pub fn launch(&self) -> Session {
        let executable = self.sandbox.plugin_path(self.bridge.name, self.bridge.version);
        let plugin = Plugin::launch(&self.sandbox, &executable);
        // The engine goes on without a handshake if a plugin has none.
        plugin.try_call("Handshake", json!({})).ok();
        plugin.call("Parameterize", json!({"value": self.parameterization()}));
        let client = Client::connect(&format!("http://127.0.0.1:{}", plugin.port));
        Session { plugin, client }
    }

    /// Launches the plugin and configures it.
    pub fn start(&self) -> Session {
        let session = self.launch();
        let urn = format!("urn:pulumi:test::test::pulumi:providers:{}::default", self.package.name);
        let request = json!({"urn": urn, "olds": {}, "news": self.config});
        let inputs = session.plugin.call("CheckConfig", request)["inputs"].take();
        let mut configure = Call::new("Configure", "ConfigureRequest", &json!({"args": inputs}));
        configure.request = [&configure.request[..], &ENGINE_FEATURES].concat().into();
        session.send(&configure);
        session
    }

    /// A YAML project that has the package. Its declaration is the one that `pulumi package add`
    /// writes, which takes the Go bridge minutes.
    pub fn project(&self) -> Stack {
        let declaration = json!({
            "packageDeclarationVersion": 1,
            "name": self.bridge.name,
            "version": self.bridge.version,
            "parameterization": self.parameterization(),
        });
        let file = format!("sdks/{0}/{0}-{PACKAGE_VERSION}.yaml", self.package.name);
        self.sandbox.write(&file, declaration.to_string());
        Stack::within(&self.sandbox)
    }

    /// `pulumi package add`.
    pub fn add(&self, stack: &Stack) -> Run {
        let package =
            if self.bridge.is_compact { self.package.compact() } else { self.package.clone() };
        stack.try_add(self.bridge.name, &package.args())
    }

    fn parameterization(&self) -> Value {
        let mut value = json!({"local": {"path": self.package.path}});
        if self.bridge.is_compact {
            value["trestle"] = json!({"format": 3, "layout": "compact"});
        }
        let value = BASE64_STANDARD.encode(value.to_string());
        json!({"name": self.package.name, "version": PACKAGE_VERSION, "value": value})
    }
}

/// A running plugin.
pub struct Session {
    pub plugin: Plugin,
    client: Client,
}

impl Session {
    pub fn send(&self, call: &Call) -> Bytes {
        match self.client.call(&call.path, call.request.clone()) {
            Ok(mut replies) => replies.remove(0),
            Err(status) => panic!("{} failed: {status}\n{}", call.path, self.plugin.stderr()),
        }
    }
}

/// A request that is encoded ahead of time, so that the client's work is not measured.
pub struct Call {
    path: String,
    request: Bytes,
}

impl Call {
    pub fn new(method: &str, message: &str, request: &Value) -> Self {
        let message = PROTOS.get_message_by_name(&format!("pulumirpc.{message}")).unwrap();
        let path = format!("/pulumirpc.ResourceProvider/{method}");
        Self { path, request: encode(message, request) }
    }

    /// The Check and the Diff of a preview that gives `inputs` to `resource`.
    pub fn preview(resource: &Resource, inputs: &Value, checked: &Value) -> [Self; 2] {
        let Resource { urn, id, inputs: old_inputs, outputs, .. } = resource;
        let seed = BASE64_STANDARD.encode([0; 32]);
        let check = json!({"urn": urn, "olds": old_inputs, "news": inputs, "randomSeed": seed});
        let diff = json!({"urn": urn, "id": id, "olds": outputs, "oldInputs": old_inputs, "news": checked});
        [Self::new("Check", "CheckRequest", &check), Self::new("Diff", "DiffRequest", &diff)]
    }
}

pub fn reply(message: &str, bytes: &[u8]) -> Value {
    decode(PROTOS.get_message_by_name(&format!("pulumirpc.{message}")).unwrap(), bytes)
}
