//! Python programs, and their stacks, move between a static provider and Trestle under the real CLI.

use tempfile::TempDir;

use crate::go_bridge::recorded;
use crate::support::*;

/// The texts that the programs keep secret.
const SECRETS: [&str; 4] = ["marked-", "sensitive-", "SECRET-", "$2a$"];

#[derive(Clone, Copy, PartialEq)]
enum Provider {
    Random,
    Sdk,
}

struct Project {
    provider: Provider,
    stack: Stack,
    cloud: TestCloud,
    /// `TMPDIR`. The cloud puts an archive's path in lower case, and the original fails if that changes it.
    temporary: TempDir,
    /// Whether the program has the types that need the original.
    forwards: bool,
}

impl Project {
    fn new(provider: Provider) -> Self {
        let stack = Stack::within(&Sandbox::new());
        stack.write("Pulumi.yaml", "name: test\nruntime: python\n");
        stack.on_path(&tool("old-cli/bin")).on_path(&tool("python/bin"));
        let name = format!("{}-assets", stack.root("").rsplit('/').nth(1).unwrap().to_lowercase());
        let temporary = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempdir().unwrap();
        let cloud = TestCloud::within(stack.env("TMPDIR", temporary.path().to_str().unwrap()));
        let program = match provider {
            Provider::Random => {
                stack.env("PYTHONPATH", &tool("static/random-4.21.0/python"));
                "random_program.py"
            }
            Provider::Sdk => {
                stack.env("SDK_REGION", "north").write("site/index.html", "<p>");
                let existing =
                    json!({"name": "existing", "value": "{}", "zone": "Managed by Pulumi"});
                cloud.drift("sdk_thing", "existing", existing);
                "sdk_program.py"
            }
        };
        stack.write("__main__.py", stack.read(&format!("{ROOT}/tests/e2e/stand_ins/{program}")));
        Self { provider, cloud, stack, temporary, forwards: false }
    }

    fn original(&self) -> StandIn {
        match self.provider {
            Provider::Random => StandIn::random_original(),
            Provider::Sdk => StandIn::sdk_original(),
        }
    }

    #[track_caller]
    fn is_settled(&self) {
        quiet(self.stack.preview_is_empty());
    }

    /// Applies the program's edit, and looks at what it did.
    #[track_caller]
    fn edit(&self) {
        self.stack.env("EDITED", "true");
        let up = quiet(self.stack.pulumi(&["up", "--skip-preview=false"]).ok());
        match self.provider {
            Provider::Random => self.check_random_edit(up),
            Provider::Sdk => self.check_sdk_edit(up),
        }
        for secret in SECRETS {
            assert!(!self.stack.stack_file().contains(secret), "{secret} is stored in the clear");
        }
    }

    #[track_caller]
    fn check_random_edit(&self, up: Run) {
        up.changed(
            json!({"pet": "replace", "id": "replace", "bytes": "replace", "added": "create"}),
        );
        let state = self.stack.state();
        let pet = text(&state.outputs()["pet"]);
        assert_eq!(pet.split('-').count(), 3);
        assert!(text(&state["id"]["outputs"]["hex"]).starts_with(&pet));
        assert_eq!(state["pet"]["outputs"]["keepers"]["empty"], "");
        assert_eq!(state["added"]["outputs"]["result"], 5);
        assert!(is_secret(&state.outputs()["password"]));
    }

    #[track_caller]
    fn check_sdk_edit(&self, up: Run) {
        let mut expected = json!({
            "Autonamed": "update", "named": "replace", "text": "update", "defaulted": "update",
            "got": "read",
        });
        if self.forwards {
            expected["vault"] = "update".into();
        }
        assert_eq!(up.ops("named")[0], "delete-replaced");
        assert_eq!(up.diff("Autonamed")["tags.word"], "update");
        up.changed(expected);
        let thing = self.cloud.object("sdk_thing", &self.autoname());
        assert_eq!(thing["tags"], json!({"empty": "", "word": "second"}));
        let policy = r#"{"Statement":[{"Action":"a\u003cb\u0026c","Effect":"Allow","Limit":1.5}]}"#;
        let stored = ["value", "zone", "_region"].map(|key| &thing[key]);
        assert_eq!(stored, [policy, "Managed by Pulumi", "north"]);
        assert_eq!(self.cloud.object("sdk_thing", "fixed")["zone"], "second");
        let state = self.stack.state();
        assert_eq!([&state.outputs()["policy"], &state["got"]["outputs"]["policy"]], ["{}", "{}"]);
    }

    fn autoname(&self) -> String {
        let objects = self.cloud.objects();
        let mut names = objects.as_object().unwrap().keys();
        let name = names.find(|it| it.starts_with("sdk_thing/autonamed-")).unwrap();
        name.trim_start_matches("sdk_thing/").to_owned()
    }

    /// A refresh finds nothing but drift, and an update repairs that.
    #[track_caller]
    fn refresh(&self, by_trestle: bool) {
        self.refreshed(by_trestle).changed(json!({}));
        if self.provider == Provider::Sdk {
            let name = self.autoname();
            self.cloud.drift("sdk_thing", &name, json!({"tags": {"word": "drifted"}}));
            self.refreshed(by_trestle).changed(json!({"Autonamed": "update"}));
            self.stack.up().changed(json!({"Autonamed": "update", "got": "read"}));
            assert_eq!(self.cloud.object("sdk_thing", &name)["tags"]["word"], "second");
        }
    }

    /// The test cloud reads back an asset's path, and the original fails on any path but its own,
    /// even one that it made with another `TMPDIR`. So it refreshes no assets.
    #[track_caller]
    fn refreshed(&self, by_trestle: bool) -> Run {
        let mut args = vec!["refresh"];
        if self.provider == Provider::Sdk && !by_trestle {
            args.extend(["--exclude=**:Object::*", "--exclude=**:Function::*"]);
        }
        quiet(self.stack.pulumi(&args).ok())
    }

    #[track_caller]
    fn destroy(&self) {
        self.stack.destroy();
        assert!(self.stack.state().names().is_empty());
        if self.provider == Provider::Sdk {
            assert_eq!(self.cloud.objects(), json!({}));
        }
    }

    /// Whether Trestle was the last to store the resource that the edit changes.
    fn was_stored_by_trestle(&self) -> bool {
        let name = if self.provider == Provider::Sdk { "Autonamed" } else { "pet" };
        !self.stack.state()[name]["outputs"]["__trestle"].is_null()
    }
}

/// Asserts that `run` shows no secret, and that only the test's own Python host drew a warning.
#[track_caller]
fn quiet(run: Run) -> Run {
    let is_expected = |warning: &&str| warning.contains("pulumi-language-python from $PATH");
    assert!(run.warnings().iter().all(is_expected), "warnings came from {run}");
    SECRETS.iter().fold(run, |run, secret| run.omits(secret))
}

/// The stack that the original makes of the program, and its cloud.
fn recorded_stack(provider: Provider, name: &str) -> Value {
    recorded(&format!("stack-static-{name}"), || {
        let project = Project::new(provider);
        project.original().place_original(&project.stack);
        project.stack.up();
        let cloud = (provider == Provider::Sdk).then(|| project.cloud.objects());
        let stack = json!({"resources": project.stack.state().timeless_entries(), "cloud": cloud});
        // The cloud holds the paths at which the original left the assets.
        let temporary = project.temporary.path().to_str().unwrap();
        serde_json::from_str(&stack.to_string().replace(temporary, "/tmp")).unwrap()
    })
}

/// On a machine with no original. The default run stops after the preview.
fn take_over(provider: Provider, plugin: StandIn) {
    let written = recorded_stack(provider, &plugin.name);
    let project = Project::new(provider);
    if provider == Provider::Sdk {
        project.cloud.restore(&written["cloud"]);
    }
    let resources = written["resources"].clone();
    project.stack.edit_state(|state| state.0["deployment"]["resources"] = resources);
    plugin.install(&project.stack);
    project.is_settled();
    if cfg!(feature = "slow") {
        project.edit();
        project.is_settled();
        project.refresh(true);
        assert!(project.was_stored_by_trestle());
        project.destroy();
    }
}

#[test]
fn trestle_takes_over_the_recorded_random_stack() {
    take_over(Provider::Random, StandIn::random());
}

#[test]
fn trestle_takes_over_the_recorded_sdk_stack() {
    take_over(Provider::Sdk, StandIn::sdk());
}

#[cfg(feature = "rival")]
mod with_the_original {
    use super::*;

    /// One side creates, the other edits and refreshes, and the first destroys.
    fn there_and_back(provider: Provider, trestle_creates: bool) {
        let project = Project { forwards: true, ..Project::new(provider) };
        let (plugin, stack) = (project.original(), &project.stack);
        let serve = |by_trestle| match by_trestle {
            true => drop(plugin.install(stack)),
            false => drop(plugin.restore(stack)),
        };
        stack.env("FORWARDED", "true");
        plugin.place_original(stack);
        serve(trestle_creates);
        quiet(stack.pulumi(&["up", "--skip-preview=false"]).ok());
        assert_eq!(project.was_stored_by_trestle(), trestle_creates);

        serve(!trestle_creates);
        project.is_settled();
        project.edit();
        project.refresh(!trestle_creates);
        assert_eq!(project.was_stored_by_trestle(), !trestle_creates);

        serve(trestle_creates);
        project.is_settled();
        // For a `get`, the engine compares all outputs, and the two store different `__` keys.
        let restored = if provider == Provider::Sdk { json!({"got": "update"}) } else { json!({}) };
        project.refreshed(trestle_creates).changed(restored);
        project.destroy();
    }

    #[test]
    fn random_goes_from_the_original_to_trestle_and_back() {
        there_and_back(Provider::Random, false);
    }

    #[test]
    fn random_goes_from_trestle_to_the_original_and_back() {
        there_and_back(Provider::Random, true);
    }

    #[test]
    fn sdk_goes_from_the_original_to_trestle_and_back() {
        there_and_back(Provider::Sdk, false);
    }

    #[test]
    fn sdk_goes_from_trestle_to_the_original_and_back() {
        there_and_back(Provider::Sdk, true);
    }

    #[test]
    fn the_mappings_are_recorded() {
        for name in ["random", "sdk"] {
            let mapping = recorded(&format!("static-mapping-{name}"), || {
                let original = tool(&format!("bin/static-{name}"));
                Sandbox::new().run(&original, &["-get-provider-info"]).ok().json()
            });
            assert_eq!(mapping["name"], name);
        }
    }

    #[test]
    fn what_static_sdk_patches_is_forwarded() {
        let report = StandIn::sdk_original().try_install(&Sandbox::new()).ok();
        (report.says("Serves: 7 of 10 resource types and 2 of 3 functions"))
            .says("values:Values: a callback sets `chosen`")
            .says("versioned:Versioned: the schemas differ: only the original has `note`")
            .says("vault:Vault: the Terraform provider has no sdk_vault")
            .says("getVault:getVault: the Terraform provider has no sdk_vault");
    }
}
