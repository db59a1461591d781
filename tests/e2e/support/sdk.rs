//! Generating SDKs with the current CLI's generators, and building them.

use std::os::unix::fs::symlink;
use std::process::Command;

use super::{Package, Plugin, ROOT, Run, Sandbox, tool};

impl Sandbox {
    /// Writes the package's schema to a file, and returns its path.
    #[track_caller]
    pub fn schema_file(&self, package: &Package) -> String {
        let schema = Plugin::unconfigured(self, package).schema();
        self.write(&self.root("schema.json"), schema.to_string())
    }

    #[track_caller]
    pub fn generate_sdk(&self, package: &Package, language: &str, folder: &str) -> Run {
        self.run(&tool("bin/generate-sdk"), &[language, &self.schema_file(package), folder]).ok()
    }

    /// Installs the SDKs in `folders` into `target`, where later commands find them.
    #[track_caller]
    pub fn install_python_sdks(&self, folders: &[String], target: &str) {
        let mut pip = self.command(&tool("current-python/bin/pip"));
        pip.args("install --no-index --no-deps --no-build-isolation --no-compile".split(' '));
        Run::of(pip.args(["--target", target]).args(folders)).ok();
        self.env("PYTHONPATH", target);
    }

    /// The command that compiles the SDK in `folder` with the settings that it was generated with.
    pub fn typescript_compiler(&self, folder: &str) -> Command {
        symlink(tool("node/node_modules"), self.path(&format!("{folder}/node_modules"))).unwrap();
        let mut node = Command::new("node");
        node.arg(tool("node/node_modules/typescript/bin/tsc")).current_dir(self.path(folder));
        node
    }

    /// The command that compiles `packages` of the Go SDKs in `folders`. The SDKs become one module
    /// with the requirements of the CLI's, so that Pulumi's own SDK is already built.
    pub fn go_compiler(&self, folders: &[&str], packages: &[&str]) -> Command {
        const MODULE: &str = "module github.com/pulumi/pulumi-terraform-provider/sdks/go";
        let requirements = self.read(&format!("{ROOT}/tests/tools/cli/go.mod"));
        self.write("go.mod", requirements.replacen("module trestle/tools/cli", MODULE, 1));
        self.write("go.sum", self.read(&format!("{ROOT}/tests/tools/cli/go.sum")));
        for folder in folders {
            // Go would skip a folder that is a module of its own, and succeed.
            fs_err::remove_file(self.path(&format!("{folder}/go.mod"))).unwrap();
        }
        let mut go = Command::new("go");
        go.arg("build").args(packages).current_dir(self.path("")).env("GOPROXY", "off");
        go
    }
}
