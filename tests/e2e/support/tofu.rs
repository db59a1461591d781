//! OpenTofu on the same provider binaries, as the oracle.

use serde_json::Value;

use super::{Package, Run, Sandbox, tool};

/// A root module in the sandbox's `tofu` folder. It needs no `init` and no `required_providers`.
pub struct Tofu {
    pub sandbox: Sandbox,
}

impl Tofu {
    pub fn new(sandbox: &Sandbox, packages: &[&Package]) -> Self {
        let overrides = String::from_iter(packages.iter().map(|package| {
            let path = sandbox.unversioned(package).path;
            let (folder, _) = path.rsplit_once('/').unwrap();
            format!("    \"hashicorp/{}\" = {folder:?}\n", package.name)
        }));
        let settings =
            format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n");
        sandbox.write("tofu/tofurc", settings);
        Self { sandbox: sandbox.clone() }
    }

    /// Writes `main.tf.json`.
    pub fn module(&self, module: &Value) -> &Self {
        self.sandbox.write("tofu/main.tf.json", format!("{module:#}"));
        self
    }

    /// Applies with no refresh, as `pulumi up` does.
    #[track_caller]
    pub fn apply(&self) -> Run {
        self.run(&["apply", "-auto-approve", "-refresh=false"]).ok()
    }

    /// The JSON form of a plan made with no refresh. `run(&["apply", "plan"])` applies it.
    #[track_caller]
    pub fn plan(&self) -> Value {
        self.run(&["plan", "-refresh=false", "-out=plan"]).ok();
        self.run(&["show", "-json", "plan"]).ok().json()
    }

    /// The state file.
    #[track_caller]
    pub fn state(&self) -> Value {
        serde_json::from_str(&self.sandbox.read("tofu/terraform.tfstate")).unwrap()
    }

    pub fn run(&self, args: &[&str]) -> Run {
        let mut command = self.sandbox.command(&tool("tofu/bin/tofu"));
        command.current_dir(self.sandbox.path("tofu")).args(args);
        command.env("TF_CLI_CONFIG_FILE", self.sandbox.path("tofu/tofurc"));
        // Unless told otherwise, a provider writes a trace of every call, which OpenTofu discards.
        for log in ["", "_PROTO", "_FRAMEWORK", "_HELPER_SCHEMA", "_MUX"] {
            command.env(format!("TF_LOG_SDK{log}"), "off");
        }
        Run::of(command.env("TF_CLI_ARGS", "-no-color").env("TF_INPUT", "0"))
    }
}
