//! The folder that the providers in `tests/providers` have for a cloud. Their README describes it.

use fs_err as fs;
use serde_json::{Value, json};

use super::{Package, Plugin, Sandbox, Stack, merged};

/// The test providers that have the same resources, one on each of Terraform's SDKs.
pub const SDKS: [&str; 2] = ["sdk", "fw"];

pub struct TestCloud(Sandbox);

impl TestCloud {
    /// The cloud of every test provider that is started in `sandbox` from now on.
    pub fn within(sandbox: &Sandbox) -> Self {
        fs::create_dir_all(sandbox.root("store")).unwrap();
        sandbox.env("TEST_PROVIDER_STORE", &sandbox.root("store"));
        Self(sandbox.clone())
    }

    /// A new cloud, and a stack with these test providers added.
    #[track_caller]
    pub fn with_stack(providers: &[&str]) -> (Self, Stack) {
        let stack = Stack::new();
        providers.iter().for_each(|name| drop(stack.add(&Package::test(name))));
        (Self::within(&stack), stack)
    }

    /// A new cloud, and Trestle serving this test provider.
    #[track_caller]
    pub fn with_plugin(provider: &str) -> (Self, Plugin) {
        let cloud = Self::within(&Sandbox::new());
        let plugin = cloud.plugin(&Package::test(provider));
        (cloud, plugin)
    }

    #[track_caller]
    pub fn plugin(&self, package: &Package) -> Plugin {
        Plugin::start(&self.0, package, json!({}))
    }

    /// A copy of a test provider that is release 1 or 2, as version 1.0.0 or 2.0.0.
    #[track_caller]
    pub fn release(&self, provider: &str, release: u8) -> Package {
        let path = self.0.root(&format!("terraform-provider-{provider}_v{release}.0.0"));
        let copy = r#"test -e "$1" || { cp "$0" "$1" && printf "release-$2" >>"$1"; }"#;
        let original = Package::test(provider).path;
        self.0.run("sh", &["-c", copy, &original, &path, &release.to_string()]).ok();
        Package::at(provider, &path)
    }

    /// An object in Terraform's spelling, or null if there is none.
    pub fn object(&self, kind: &str, name: &str) -> Value {
        let json = fs::read(self.file(kind, name));
        json.map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap())
    }

    pub fn count(&self, kind: &str) -> usize {
        fs::read_dir(self.0.root(&format!("store/objects/{kind}"))).map_or(0, Iterator::count)
    }

    /// Every object, by `KIND/NAME`.
    pub fn objects(&self) -> Value {
        let entries = |folder| fs::read_dir(folder).unwrap().map(Result::unwrap);
        let mut objects = json!({});
        for kind in entries(self.0.root("store/objects").into()) {
            for file in entries(kind.path()) {
                let (kind, file) = (kind.file_name(), file.file_name());
                let (kind, file) = (kind.to_string_lossy(), file.to_string_lossy());
                let name = file.trim_end_matches(".json");
                objects[format!("{kind}/{name}")] = self.object(&kind, name);
            }
        }
        objects
    }

    /// Makes the objects that [`TestCloud::objects`] gave.
    pub fn restore(&self, objects: &Value) {
        for (key, object) in objects.as_object().unwrap() {
            let (kind, name) = key.split_once('/').unwrap();
            self.drift(kind, name, object.clone());
        }
    }

    /// Lays `patch` over an object behind Pulumi's back, or makes the object.
    pub fn drift(&self, kind: &str, name: &str, patch: Value) {
        self.0.write(&self.file(kind, name), merged(&self.object(kind, name), patch).to_string());
    }

    /// Replaces the rules by which the providers fail.
    pub fn faults(&self, rules: Value) {
        let draft = self.0.write(&self.0.root("store/faults.draft"), rules.to_string());
        fs::rename(draft, self.0.root("store/faults.json")).unwrap();
    }

    /// Ends all faults, and wakes the calls that they put to sleep.
    pub fn heal(&self) {
        fs::remove_file(self.0.root("store/faults.json")).unwrap();
    }

    /// The calls of this operation that have arrived so far.
    pub fn calls(&self, op: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.0.root("store/calls.jsonl")).unwrap_or_default();
        // The last line may be half written.
        let calls = log.lines().flat_map(serde_json::from_str::<Value>);
        calls.filter(|call| call["op"] == op).collect()
    }

    fn file(&self, kind: &str, name: &str) -> String {
        self.0.root(&format!("store/objects/{kind}/{name}.json"))
    }
}

/// A YAML program's entry for the test resource `kind`, such as `sdk:Thing`, called `name`.
pub fn declared(kind: &str, name: &str, properties: Value) -> Value {
    let properties = merged(&json!({"name": name}), properties);
    json!({"type": kind.replace(':', ":index:"), "properties": properties})
}

/// The token of a test provider's resource.
pub fn token(provider: &str, kind: &str) -> String {
    Package::test(provider).token(kind)
}
