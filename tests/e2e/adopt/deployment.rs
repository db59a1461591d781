//! Terraform's side of an adoption, in a sandbox's `tofu` folder.

use std::collections::BTreeMap;

use crate::support::*;

pub const SMALL_PROVIDERS: [&str; 5] = ["local", "null", "random", "time", "tls"];

pub struct Deployment(Tofu);

impl Deployment {
    /// OpenTofu and Trestle both install from a mirror, so `init` writes a lock file.
    pub fn locked(sandbox: &Sandbox, providers: &[&str]) -> Self {
        let platform = match std::env::consts::ARCH {
            "x86_64" => "linux_amd64",
            _ => "linux_arm64",
        };
        for name in providers {
            let binary = Package::upstream(name).path;
            let (_, version) = binary.rsplit_once("_v").unwrap();
            let folder =
                format!("mirror/registry.opentofu.org/hashicorp/{name}/{version}/{platform}");
            fs_err::create_dir_all(sandbox.root(&folder)).unwrap();
            sandbox.run("cp", &[&binary, &sandbox.root(&folder)]).ok();
        }
        let mirror = sandbox.root("mirror");
        let settings =
            format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n");
        sandbox.env("TF_CLI_CONFIG_FILE", &sandbox.write("tofu/tofurc", settings));
        Self(Tofu { sandbox: sandbox.clone() })
    }

    /// With no lock file, which spares hashing a large provider.
    pub fn unlocked(sandbox: &Sandbox, packages: &[&Package]) -> Self {
        Self(Tofu::new(sandbox, packages))
    }

    pub fn path(&self, file: &str) -> String {
        self.0.sandbox.path(&format!("tofu/{file}"))
    }

    pub fn state_path(&self) -> String {
        self.path("terraform.tfstate")
    }

    pub fn write(&self, file: &str, contents: &str) -> &Self {
        self.0.sandbox.write(&self.path(file), contents);
        self
    }

    /// Copies a file from beside this one.
    pub fn copy(&self, from: &str, to: &str) -> &Self {
        self.write(to, &fs_err::read_to_string(format!("{ROOT}/tests/e2e/adopt/{from}")).unwrap())
    }

    #[track_caller]
    pub fn apply(&self) {
        let is_locked = self.0.sandbox.read("tofu/tofurc").contains("filesystem_mirror");
        self.tofu(&[if is_locked { "init" } else { "get" }]).ok();
        self.0.sandbox.env("TF_VAR_folder", &self.path(""));
        self.0.apply();
    }

    pub fn tofu(&self, args: &[&str]) -> Run {
        self.0.run(args)
    }

    /// The first instance of a resource in the state.
    #[track_caller]
    pub fn object(&self, type_name: &str, name: &str) -> Value {
        let state = self.0.state();
        let mut resources = state["resources"].as_array().unwrap().iter();
        resources.find(|it| it["type"] == type_name && it["name"] == name).unwrap()["instances"][0]
            .clone()
    }

    /// Adds `members` to the first instance of the first resource of a type.
    pub fn amend(&self, type_name: &str, members: Value) {
        let mut state = self.0.state();
        let mut resources = state["resources"].as_array_mut().unwrap().iter_mut();
        let object = &mut resources.find(|it| it["type"] == type_name).unwrap()["instances"][0];
        *object = merged(object, members);
        self.write("terraform.tfstate", &state.to_string());
    }

    /// The text files at the top of the folder.
    pub fn files(&self) -> BTreeMap<String, String> {
        let entries = fs_err::read_dir(self.path("")).unwrap().map(Result::unwrap);
        let text = |entry: fs_err::DirEntry| {
            Some((
                entry.file_name().into_string().ok()?,
                fs_err::read_to_string(entry.path()).ok()?,
            ))
        };
        entries.filter_map(text).collect()
    }
}
