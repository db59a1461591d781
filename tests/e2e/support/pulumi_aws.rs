//! Trestle in the place of pulumi-aws, on a mapping that `scripts/tools` made from the published SDK.

use serde_json::Value;

use super::{Moto, Package, Plugin, Sandbox, StandIn, merged, tool};

#[derive(Clone)]
pub struct PulumiAws {
    pub version: &'static str,
    pub upstream: Package,
}

impl PulumiAws {
    #[track_caller]
    pub fn release(version: &'static str) -> Self {
        let upstream = match version {
            "7.31.0" => "6.46.0",
            "6.83.0" => "5.100.0",
            "6.45.0" => "5.58.0",
            "6.6.0" => "5.21.0",
            _ => panic!("scripts/tools has no pulumi-aws {version}"),
        };
        Self { version, upstream: Package::release("aws", upstream) }
    }

    /// The path of the release's `mapping.json`, or of its SDK in `python`.
    #[track_caller]
    pub fn file(&self, name: &str) -> String {
        tool(&format!("static/aws-{}/{name}", self.version))
    }

    pub fn stand_in(&self) -> StandIn {
        StandIn::new("aws", self.version, &self.upstream.path).mapping(&self.file("mapping.json"))
    }

    /// Starts the installed stand-in against `moto`, with `extra` added to its config.
    #[track_caller]
    pub fn start(&self, sandbox: &Sandbox, moto: &Moto, extra: Value) -> Plugin {
        let plugin = Plugin::launch(sandbox, &sandbox.plugin_path("aws", self.version));
        plugin.configure(merged(&moto.config(&self.upstream), extra)).unwrap();
        plugin
    }
}
