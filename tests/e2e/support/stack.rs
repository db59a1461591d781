//! One Pulumi project with one stack, driven through the real CLI.

use std::ops::Deref;
use std::process::Stdio;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{Package, Run, Running, Sandbox, State, is_secret, merged, reveal, tool};

const STACK_FILE: &str = "backend/.pulumi/stacks/test/test.json";

/// The stack `test` of the project `test`, in the `work` folder of the [`Sandbox`] that it
/// dereferences to. Commands that are named here assert their success; [`Stack::pulumi`] does not.
pub struct Stack {
    sandbox: Sandbox,
    cli: String,
    commands: AtomicUsize,
}

impl Stack {
    /// A YAML project under the current CLI, with Trestle installed and `packages` added.
    #[track_caller]
    pub fn with(packages: &[&Package]) -> Self {
        let stack = Self::new();
        for package in packages {
            stack.add(package);
        }
        stack
    }

    /// A YAML project under the current CLI, with Trestle installed.
    pub fn new() -> Self {
        let stack = Self::within(&Sandbox::new());
        stack.link_trestle();
        stack
    }

    /// A YAML project under the current CLI, with no plugin installed.
    pub fn within(sandbox: &Sandbox) -> Self {
        // `stack init` derives a key from the passphrase, which is slow on purpose.
        static FRESH: LazyLock<[(&str, String); 3]> = LazyLock::new(|| {
            let stack = Stack::project(&Sandbox::new(), tool("bin/pulumi"), "yaml");
            stack.pulumi(&["stack", "init", "test"]).ok();
            ["work/Pulumi.test.yaml", "backend/.pulumi/meta.yaml", STACK_FILE]
                .map(|file| (file, stack.read(&stack.root(file))))
        });
        tool("bin/pulumi-language-yaml");
        for (file, contents) in &*FRESH {
            sandbox.write(&sandbox.root(file), contents);
        }
        Self::project(sandbox, tool("bin/pulumi"), "yaml")
    }

    /// A Python project under CLI 3.125, with no plugin installed. Its program is `__main__.py`.
    pub fn on_old_cli() -> Self {
        let stack = Self::project(&Sandbox::new(), tool("old-cli/bin/pulumi"), "python");
        stack.on_path(&tool("old-cli/bin"));
        stack.on_path(&tool("python/bin"));
        stack.pulumi(&["stack", "init", "test"]).ok();
        stack
    }

    fn project(sandbox: &Sandbox, cli: String, runtime: &str) -> Self {
        sandbox.write("Pulumi.yaml", format!("name: test\nruntime: {runtime}\n"));
        sandbox.env("PULUMI_STACK", "test");
        // Unlocks `--event-log`, so that one run gives both what users see and the steps.
        sandbox.env("PULUMI_DEBUG_COMMANDS", "true");
        Self { sandbox: sandbox.clone(), cli, commands: AtomicUsize::new(0) }
    }

    /// `pulumi package add trestle`.
    #[track_caller]
    pub fn add(&self, package: &Package) -> Run {
        self.try_add("trestle", &package.args()).ok()
    }

    /// Installs the Go bridge and adds `package` through it.
    #[track_caller]
    pub fn add_with_go_bridge(&self, package: &Package) -> Run {
        self.link_go_bridge();
        let package = self.unversioned(package);
        self.try_add("terraform-provider", &package.args()).ok()
    }

    pub fn try_add(&self, plugin: &str, args: &[&str]) -> Run {
        self.pulumi(&[&["package", "add", plugin, "--"], args].concat())
    }

    /// Writes the YAML program: an object of `resources`, `variables`, `outputs` and `config`.
    pub fn program(&self, program: &Value) -> &Self {
        self.write("Main.yaml", format!("{program:#}"));
        self
    }

    /// Writes a program that has only resources.
    pub fn resources(&self, resources: Value) -> &Self {
        self.program(&json!({"resources": resources}))
    }

    /// Writes a Python program that registers `resources`, spelt as for [`Stack::resources`] but
    /// with whole tokens and no references. Unlike YAML it checks nothing, so mistakes reach Trestle.
    pub fn python_resources(&self, resources: Value) -> &Self {
        self.write("resources.json", resources.to_string());
        let program = [
            "import json, pathlib, pulumi",
            "for name, it in json.loads(pathlib.Path('resources.json').read_text()).items():",
            "    pulumi.CustomResource(it['type'], name, it['properties'])",
        ];
        self.write("__main__.py", program.join("\n"));
        self
    }

    /// Sets stack config, such as `{"aws:region": "x", "token": secret("y")}`. A value that is no
    /// string is set as JSON text.
    #[track_caller]
    pub fn config(&self, values: Value) -> &Self {
        let mut args = vec!["config".to_owned(), "set-all".to_owned()];
        for (key, value) in values.as_object().unwrap() {
            let flag = if is_secret(value) { "secret" } else { "plaintext" };
            args.push(match reveal(value) {
                Value::String(text) => format!("--{flag}={key}={text}"),
                other => format!("--{flag}={key}={other}"),
            });
        }
        self.pulumi(&Vec::from_iter(args.iter().map(String::as_str))).ok();
        self
    }

    /// Has later commands append their gRPC calls to a file, and returns its path.
    pub fn trace(&self, file: &str) -> String {
        let path = self.path(file);
        self.env("PULUMI_DEBUG_GRPC", &path);
        path
    }

    #[track_caller]
    pub fn up(&self) -> Run {
        self.pulumi(&["up"]).ok()
    }

    #[track_caller]
    pub fn up_fails(&self) -> Run {
        self.pulumi(&["up"]).failed()
    }

    #[track_caller]
    pub fn preview(&self) -> Run {
        self.pulumi(&["preview"]).ok()
    }

    #[track_caller]
    pub fn preview_fails(&self) -> Run {
        self.pulumi(&["preview"]).failed()
    }

    #[track_caller]
    pub fn preview_is_empty(&self) -> Run {
        self.pulumi(&["preview", "--expect-no-changes"]).ok()
    }

    #[track_caller]
    pub fn refresh(&self) -> Run {
        self.pulumi(&["refresh"]).ok()
    }

    #[track_caller]
    pub fn refresh_is_empty(&self) -> Run {
        self.pulumi(&["refresh", "--expect-no-changes"]).ok()
    }

    #[track_caller]
    pub fn destroy(&self) -> Run {
        self.pulumi(&["destroy"]).ok()
    }

    /// `pulumi import` of `(token, name, id)` triples, unprotected. The generated program is left
    /// in `imported.yaml`.
    #[track_caller]
    pub fn import(&self, resources: &[(&str, &str, &str)]) -> Run {
        self.write_import_file(resources);
        let flags = ["--file=import.json", "--out=imported.yaml", "--protect=false"];
        self.pulumi(&[&["import"], &flags[..]].concat()).ok()
    }

    /// Writes `import.json` for `(token, name, id)` triples.
    pub fn write_import_file(&self, resources: &[(&str, &str, &str)]) {
        let entry = |&(token, name, id)| {
            merged(&self.provider_of(token), json!({"type": token, "name": name, "id": id}))
        };
        let entries = Vec::from_iter(resources.iter().map(entry));
        self.write("import.json", json!({"resources": entries}).to_string());
    }

    /// `pulumi import` does not read a project's packages, so its file repeats what `package add`
    /// declared. A wrapped provider needs nothing.
    fn provider_of(&self, token: &str) -> Value {
        let (package, _) = token.split_once(':').unwrap();
        let Ok(mut files) = std::fs::read_dir(self.path(&format!("sdks/{package}"))) else {
            return json!({});
        };
        let declaration = fs_err::read_to_string(files.next().unwrap().unwrap().path()).unwrap();
        let field = |key: &str| declaration.lines().find_map(|line| line.strip_prefix(key));
        json!({
            "version": field("    version: "),
            "parameterization": {
                "pluginName": field("name: "),
                "pluginVersion": field("version: "),
                "value": field("    value: "),
            },
        })
    }

    /// Runs any command. Those that change or preview the stack get `--diff`, and where it applies
    /// `--yes --skip-preview`; pass `--skip-preview=false` to have both phases.
    pub fn pulumi(&self, args: &[&str]) -> Run {
        self.spawn(args).wait()
    }

    /// Starts what [`Stack::pulumi`] runs.
    pub fn spawn(&self, args: &[&str]) -> Running {
        let (verb, rest) = args.split_first().unwrap();
        let mut command = self.command(&self.cli);
        command.args(["--non-interactive", "--color=never", verb]);
        let changes = matches!(*verb, "up" | "refresh" | "destroy" | "import");
        if changes && !rest.contains(&"--preview-only") {
            command.args(["--yes", "--skip-preview"]);
        }
        let number = self.commands.fetch_add(1, Ordering::Relaxed);
        let event_log = (changes || *verb == "preview")
            .then(|| self.root(&format!("events-{number}-{verb}.jsonl")));
        if let Some(log) = &event_log {
            command.args(["--diff", "--event-log", log]);
        }
        let mut running = Running::start(command.args(rest).stdin(Stdio::null()));
        running.event_log = event_log;
        running
    }

    /// The stored state, decrypted. It costs a CLI run, so keep the result.
    #[track_caller]
    pub fn state(&self) -> State {
        State::from_export(&self.pulumi(&["stack", "export", "--show-secrets"]).ok().json())
    }

    /// Changes the stored state as a user would: export, edit, import.
    #[track_caller]
    pub fn edit_state(&self, edit: impl FnOnce(&mut State)) -> &Self {
        let mut state = self.state();
        edit(&mut state);
        let file = self.write(&self.root("edited.json"), state.to_export().to_string());
        self.pulumi(&["stack", "import", "--file", &file]).ok();
        self
    }

    /// The stack's file in the backend, as it is on disk.
    pub fn stack_file(&self) -> String {
        self.read(&self.root(STACK_FILE))
    }
}

impl Deref for Stack {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}
