//! Trestle in the place of a static provider.

use super::{Package, ROOT, Run, Sandbox, tool};

/// One release of a static provider, and the options of `trestle install --as` for it.
#[derive(Clone, Debug)]
pub struct StandIn {
    pub name: String,
    pub version: String,
    original: Option<String>,
    options: Vec<String>,
}

impl StandIn {
    /// `upstream` is the path of the Terraform provider's binary.
    pub fn new(name: &str, version: &str, upstream: &str) -> Self {
        let options = vec!["--provider".into(), upstream.into()];
        Self { name: name.into(), version: version.into(), original: None, options }
    }

    /// pulumi-random from its recorded mapping, with no original.
    pub fn random() -> Self {
        Self::bare_random().mapping(&recorded_mapping("random"))
    }

    /// The test provider `static-sdk` from its recorded mapping, with no original.
    pub fn sdk() -> Self {
        Self::bare_sdk().mapping(&recorded_mapping("sdk"))
    }

    /// The twin of pulumi-random, which needs `scripts/test --rival`.
    pub fn random_original() -> Self {
        Self::bare_random().original(&tool("bin/static-random"))
    }

    /// `static-sdk` itself, which needs `scripts/test --rival`.
    pub fn sdk_original() -> Self {
        Self::bare_sdk().original(&tool("bin/static-sdk"))
    }

    fn bare_random() -> Self {
        Self::new("random", "4.21.0", &Package::upstream("random").path)
    }

    fn bare_sdk() -> Self {
        Self::new("sdk", "1.0.0", &Package::test("sdk").path)
            .table(&format!("{ROOT}/tests/tables/sdk.toml"))
    }

    pub fn mapping(self, path: &str) -> Self {
        self.option("--mapping", path)
    }

    pub fn schema(self, path: &str) -> Self {
        self.option("--schema", path)
    }

    pub fn table(self, path: &str) -> Self {
        self.option("--table", path)
    }

    /// Replaces any earlier value.
    fn option(mut self, flag: &str, value: &str) -> Self {
        if let Some(position) = self.options.iter().position(|it| it == flag) {
            self.options.drain(position..position + 2);
        }
        self.flag(flag).flag(value)
    }

    pub fn flag(mut self, flag: &str) -> Self {
        self.options.push(flag.into());
        self
    }

    /// The plugin to put in the folder before Trestle takes its place.
    pub fn original(self, executable: &str) -> Self {
        Self { original: Some(executable.into()), ..self }
    }

    /// Installs the original as Pulumi would, over whatever is there.
    #[track_caller]
    pub fn place_original(&self, sandbox: &Sandbox) -> String {
        let original = self.original.as_ref().expect("no original was given");
        sandbox.link_plugin(original, &self.name, &self.version)
    }

    /// Runs `trestle install --as`, which must succeed, and gives what it printed.
    #[track_caller]
    pub fn install(&self, sandbox: &Sandbox) -> String {
        self.try_install(sandbox).ok().stdout
    }

    pub fn try_install(&self, sandbox: &Sandbox) -> Run {
        if self.original.is_some() && !sandbox.exists(&self.executable(sandbox)) {
            self.place_original(sandbox);
        }
        let mut args = vec!["install", "--as", &self.name, &self.version];
        args.extend(self.options.iter().map(String::as_str));
        sandbox.trestle(&args)
    }

    #[track_caller]
    pub fn restore(&self, sandbox: &Sandbox) -> Run {
        sandbox.trestle(&["install", "--restore", &self.name, &self.version]).ok()
    }

    /// The file that Pulumi runs.
    pub fn executable(&self, sandbox: &Sandbox) -> String {
        sandbox.plugin_path(&self.name, &self.version)
    }
}

fn recorded_mapping(name: &str) -> String {
    format!("{ROOT}/tests/go-bridge-answers/static-mapping-{name}.json")
}
