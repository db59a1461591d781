//! The calls that a stand-in leaves to the original.
//!
//! In the default run the original is another Trestle, which has a table of its own.

use std::thread;

use rustix::process::{Pid, Signal, test_kill_process};

use crate::support::*;

const THING: &str = "sdk:store/thing:Thing";
const PLAIN: &str = "sdk:index/plain:Plain";
const FORWARDS_THINGS: &str = r#"sdk_thing = { forward = "it is patched" }"#;
const LOWER_CASE_THINGS: &str = r#"sdk_thing.autoname.name = { max_length = 63, case = "lower" }"#;

/// `static-sdk` with no original, from a table that has only `rules` for its resources.
fn sdk_with(sandbox: &Sandbox, rules: &str) -> StandIn {
    let table = format!(
        "format = 1\npackage = \"sdk\"\nupstream = \"example/sdk\"\nautoname = {{ max_length = 255 }}\n\
         [releases]\n\"1.0.0\" = \"1.0.0\"\n[resources]\n{rules}\n"
    );
    untabled_sdk().table(&sandbox.write(&sandbox.root("table.toml"), table))
}

fn untabled_sdk() -> StandIn {
    StandIn::new("sdk", "1.0.0", &Package::test("sdk").path).mapping(&sdk_mapping())
}

fn sdk_mapping() -> String {
    format!("{ROOT}/tests/go-bridge-answers/static-mapping-sdk.json")
}

/// An original that logs each start of its own.
struct Original {
    script: String,
    starts: String,
}

impl Original {
    fn running(sandbox: &Sandbox, executable: &str) -> Self {
        let starts = sandbox.write(&sandbox.root("starts"), "");
        let body = format!("echo $$ >>'{starts}'\nexec '{executable}' \"$@\"");
        Self { script: sandbox.script(&sandbox.root("original"), &body), starts }
    }

    /// Another Trestle, which names things in lower case.
    fn trestle(sandbox: &Sandbox) -> Self {
        let plugin = sdk_with(sandbox, LOWER_CASE_THINGS);
        sandbox.env("PULUMI_HOME", &sandbox.root("other/pulumi"));
        plugin.install(sandbox);
        sandbox.env("PULUMI_HOME", &sandbox.root("pulumi"));
        let folder = sandbox.root("other/pulumi/plugins/resource-sdk-v1.0.0");
        Self::running(sandbox, &format!("{folder}/pulumi-resource-sdk"))
    }

    /// Installs `plugin` over this original.
    #[track_caller]
    fn replace_by(&self, sandbox: &Sandbox, plugin: StandIn) -> StandIn {
        let plugin = plugin.original(&self.script);
        plugin.install(sandbox);
        self.take_starts();
        plugin
    }

    /// The processes that have started since the last call.
    fn take_starts(&self) -> Vec<i32> {
        let starts = fs_err::read_to_string(&self.starts).unwrap();
        fs_err::write(&self.starts, "").unwrap();
        starts.lines().map(|pid| pid.parse().unwrap()).collect()
    }
}

#[track_caller]
fn start(sandbox: &Sandbox, installed: &StandIn) -> Plugin {
    let plugin = Plugin::launch(sandbox, &installed.executable(sandbox));
    plugin.call("Handshake", json!({}));
    plugin.configure(json!({"region": "north"})).unwrap();
    plugin
}

fn resource(token: &str, properties: Value) -> Value {
    json!({"type": token, "properties": properties, "options": {"version": "1.0.0"}})
}

fn hidden(text: &str) -> Value {
    json!({"fn::secret": text})
}

#[track_caller]
fn assert_says(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text}");
}

/// Through the CLI: `token` is forwarded, and has the members of `sdk_thing`.
fn forwards_with_a_secret(stack: &Stack, original: &Original, token: &str) {
    let cloud = TestCloud::within(stack);
    stack.env("SDK_REGION", "north");
    let served = resource(PLAIN, json!({"name": "served"}));
    stack.resources(json!({"served": served})).up();
    assert_eq!((original.take_starts().len(), cloud.count("sdk_plain")), (0, 1));

    let inputs =
        json!({"name": "kept", "zone": hidden("MARKER-zone"), "tags": {"a": hidden("MARKER-tag")}});
    stack.resources(json!({"served": served, "forwarded": resource(token, inputs)}));
    stack.up().omits("MARKER").without_warnings().changed(json!({"forwarded": "create"}));
    assert_eq!(original.take_starts().len(), 1);
    let object = cloud.object("sdk_thing", "kept");
    let stored = json!([object["zone"], object["tags"], object["_region"]]);
    assert_eq!(stored, json!(["MARKER-zone", {"a": "MARKER-tag"}, "north"]));
    let outputs = &stack.state()["forwarded"]["outputs"];
    assert_eq!(outputs["zone"], secret(json!("MARKER-zone")));
    for tags in ["tags", "tagsAll"] {
        assert_eq!(outputs[tags]["a"], secret(json!("MARKER-tag")));
    }

    stack.destroy().omits("MARKER");
    assert_eq!(cloud.count("sdk_thing"), 0);
}

#[test]
fn a_forwarded_type_starts_the_original_and_keeps_its_secrets() {
    let stack = Stack::within(&Sandbox::new());
    let original = Original::trestle(&stack);
    let any = json!({"$ref": "pulumi.json#/Any"});
    let declared = json!({"inputProperties": {"name": any, "zone": any, "tags": any}});
    let schema = json!({"name": "sdk", "resources": {THING: declared, PLAIN: declared}});
    let schema = stack.write("schema.json", schema.to_string());
    original.replace_by(&stack, sdk_with(&stack, FORWARDS_THINGS).schema(&schema));
    forwards_with_a_secret(&stack, &original, THING);
}

#[test]
fn without_an_original_a_forwarded_type_is_refused() {
    let sandbox = Sandbox::new();
    let cloud = TestCloud::within(&sandbox);
    let installed = sdk_with(&sandbox, FORWARDS_THINGS);
    installed.install(&sandbox);
    let plugin = start(&sandbox, &installed);
    let error = plugin.up(&mut Resource::new(THING, "a"), json!({})).unwrap_err().message;
    for part in [THING, "it is patched", "not installed", "trestle install --as sdk 1.0.0"] {
        assert_says(&error, part);
    }
    plugin.create(PLAIN, "b", json!({}));
    assert_eq!((cloud.count("sdk_thing"), cloud.count("sdk_plain")), (0, 1));
}

#[test]
fn cancel_and_shutdown_reach_the_original_and_its_partial_state_comes_back() {
    let sandbox = Sandbox::new();
    let (cloud, original) = (TestCloud::within(&sandbox), Original::trestle(&sandbox));
    let installed = original.replace_by(&sandbox, sdk_with(&sandbox, FORWARDS_THINGS));
    cloud.faults(json!([{"on": "create", "sleep": 600}]));
    let interrupted_by = |name: &str, interrupt: &dyn Fn(&Plugin)| {
        let plugin = start(&sandbox, &installed);
        let mut thing = Resource::new(THING, name);
        let inputs = json!({"name": name, "zone": secret(json!("MARKER"))});
        thread::scope(|scope| {
            let create = scope.spawn(|| plugin.up(&mut thing, inputs));
            eventually("it is half made", || {
                !cloud.object("sdk_thing", name).is_null() || create.is_finished()
            });
            interrupt(&plugin);
            create.join().unwrap().unwrap_err();
        });
        (plugin, thing)
    };

    let (_, thing) = interrupted_by("a", &|plugin| drop(plugin.call("Cancel", json!({}))));
    assert_eq!((&*thing.id, &thing.outputs["zone"]), ("a", &secret(json!("MARKER"))));

    original.take_starts();
    let stops = cloud.calls("stop").len();
    let _plugin = interrupted_by("b", &|plugin| send_signal(plugin.pid(), Signal::INT));
    assert!(cloud.calls("stop").len() > stops);
    let pid = Pid::from_raw(original.take_starts()[0]).unwrap();
    eventually("the original has ended", || test_kill_process(pid).is_err());
}

#[test]
fn an_original_that_cannot_start_fails_only_its_own_types() {
    let sandbox = Sandbox::new();
    TestCloud::within(&sandbox);
    let broken = sandbox.script("broken", "echo 'no licence' >&2; exit 3");
    let installed = sdk_with(&sandbox, FORWARDS_THINGS).original(&broken);
    installed.install(&sandbox);
    let plugin = start(&sandbox, &installed);
    let error = plugin.check(&Resource::new(THING, "a"), json!({})).unwrap_err().message;
    for part in ["pulumi-resource-sdk.original", "exit status: 3", "no licence"] {
        assert_says(&error, part);
    }
    plugin.create(PLAIN, "b", json!({}));
}

#[test]
fn without_a_table_the_original_checks_and_trestle_does_the_rest() {
    let sandbox = Sandbox::new();
    let (cloud, original) = (TestCloud::within(&sandbox), Original::trestle(&sandbox));
    let installed = original.replace_by(&sandbox, untabled_sdk().flag("--without-table"));
    let plugin = start(&sandbox, &installed);
    let mut thing = plugin.create(THING, "Upper", json!({"zone": secret(json!("MARKER"))}));
    assert!(thing.id.starts_with("upper-"), "{thing:?}");
    assert_eq!(thing.inputs["zone"], secret(json!("MARKER")));
    let pid = |op| cloud.calls(op)[0]["pid"].clone();
    assert_ne!(pid("validate"), pid("create"));

    // Trestle knows who gave the name, so only a replacement that keeps it deletes first.
    let step = plugin.up(&mut thing, json!({"zone": "b"})).unwrap();
    assert_eq!((step.op, &step.reply["deleteBeforeReplace"]), ("replace", &json!(false)));
    let mut named = plugin.create(THING, "named", json!({"name": "fixed"}));
    let step = plugin.up(&mut named, json!({"name": "fixed", "zone": "b"})).unwrap();
    assert_eq!((step.op, &step.reply["deleteBeforeReplace"]), ("replace", &json!(true)));
    assert_says(&plugin.check(&named, json!({"size": "many"})).unwrap_err().message, "size");
}

#[test]
fn a_shadow_reports_by_path_and_only_the_original_acts() {
    let sandbox = Sandbox::new();
    let (cloud, original) = (TestCloud::within(&sandbox), Original::trestle(&sandbox));
    let rules = r#"sdk_thing = { delete_first = true, defaults = { password = "MARKER" } }"#;
    let installed = original.replace_by(&sandbox, sdk_with(&sandbox, rules).flag("--verify"));
    let plugin = start(&sandbox, &installed);
    let mut plain = plugin.create(PLAIN, "same", json!({"listBlocks": [{"key": "a"}]}));
    assert_eq!(plugin.up(&mut plain, json!({})).unwrap().op, "update");
    assert_eq!(plugin.take_warnings(), [""; 0]);

    let mut thing = plugin.create(THING, "Upper", json!({}));
    let [warning] = &plugin.take_warnings()[..] else { panic!("expected one warning") };
    let suffix = thing.id.strip_prefix("upper-").unwrap();
    let name = format!(r#"name: the original has "upper-{suffix}", Trestle has "Upper-{suffix}""#);
    assert_says(warning, &name);
    assert_says(warning, "password: the original has nothing, Trestle has [secret]");

    let step = plugin.up(&mut thing, json!({"zone": "b"})).unwrap();
    assert_eq!(step.reply["deleteBeforeReplace"], false);
    let verdicts =
        "the original would replace it, creating first; Trestle would replace it, deleting first";
    assert_says(&plugin.take_warnings().join("\n"), verdicts);
    let changes = ["create", "update", "delete"].map(|op| cloud.calls(op)).concat();
    assert_eq!(changes.len(), 5);
    assert!(changes.iter().all(|call| call["pid"] == changes[0]["pid"]));
}

#[test]
fn a_shadow_that_fails_changes_nothing() {
    let sandbox = Sandbox::new();
    let (cloud, original) = (TestCloud::within(&sandbox), Original::trestle(&sandbox));
    let real = Package::test("sdk").path;
    let provider = sandbox.script("terraform-provider-sdk", &format!("exec '{real}'"));
    let shadow = StandIn::new("sdk", "1.0.0", &provider).mapping(&sdk_mapping()).flag("--verify");
    let installed = original.replace_by(&sandbox, shadow);
    sandbox.script("terraform-provider-sdk", "exit 3");

    let plugin = start(&sandbox, &installed);
    assert_says(plugin.take_warnings().last().unwrap(), "cannot verify the rest of this run");
    let mut thing = plugin.create(THING, "a", json!({"name": "a"}));
    assert_eq!(plugin.up(&mut thing, json!({"name": "a", "size": 2})).unwrap().op, "update");
    assert_eq!(cloud.object("sdk_thing", "a")["size"], 2);
    assert_eq!(plugin.take_warnings(), [""; 0]);
}

#[cfg(feature = "rival")]
mod with_the_original {
    use super::*;

    const VAULT: &str = "sdk:store/vault:Vault";

    fn project() -> (Stack, TestCloud) {
        let stack = Stack::within(&Sandbox::new());
        stack.env("SDK_REGION", "north");
        let cloud = TestCloud::within(&stack);
        (stack, cloud)
    }

    /// `static-sdk` with no table.
    fn untabled(flag: &str) -> StandIn {
        let plugin = StandIn::new("sdk", "1.0.0", &Package::test("sdk").path);
        plugin.original(&tool("bin/static-sdk")).flag(flag)
    }

    fn program(word: &str) -> Value {
        let thing = json!({
            "policy": r#"{"a":1}"#, "tags": {"empty": "", "word": word},
            "grant": [{"key": "b"}, {"key": word, "value": hidden("MARKER-grant")}],
            "password": "MARKER-sensitive",
        });
        json!({
            "Upper": resource(THING, thing),
            "named": resource(THING, json!({"name": "fixed", "zone": word})),
            "defaulted": resource("sdk:index/defaulted:Defaulted", json!({"listBlocks": [{"key": word}]})),
            "values": resource("sdk:index/values:Values", json!({"labels": [word]})),
        })
    }

    /// The original's Check of a vault fails if it is sent a secret.
    #[test]
    fn a_patched_type_goes_to_the_original_with_a_secret() {
        let (stack, _) = project();
        let original = Original::running(&stack, &tool("bin/static-sdk"));
        original.replace_by(&stack, StandIn::sdk_original());
        forwards_with_a_secret(&stack, &original, VAULT);
    }

    #[test]
    fn a_patched_function_goes_to_the_original_and_a_failure_quotes_no_secret() {
        let (stack, _) = project();
        let installed = StandIn::sdk_original();
        installed.install(&stack);
        let plugin = start(&stack, &installed);
        let (name, value) = (secret(json!("MARKER-name")), json!("x"));
        plugin.create(VAULT, "a", json!({"name": name, "value": value}));
        let error = plugin.up(&mut Resource::new(VAULT, "b"), json!({"name": name})).unwrap_err();
        assert_says(&error.message, "already exists");
        assert_says(&error.message, "[secret]");
        assert!(!format!("{error:?} {:?}", plugin.take_log()).contains("MARKER"));

        let found = plugin.invoke("sdk:store/getVault:getVault", json!({"name": name}));
        assert_eq!(found.unwrap()["value"], secret(value));
    }

    #[test]
    fn without_a_table_the_original_checks() {
        let (stack, cloud) = project();
        let installed = untabled("--without-table");
        installed.install(&stack);
        stack
            .config(json!({"sdk:region": "north"}))
            .resources(program("first"))
            .up()
            .omits("MARKER")
            .without_warnings();
        let state = stack.state();
        assert!(text(&state["Upper"]["id"]).starts_with("upper-"));
        assert!(!state["Upper"]["outputs"][RECORD_KEY].is_null());
        assert_eq!(state["values"]["outputs"]["chosen"], "north");

        let up = stack.resources(program("second")).up().omits("MARKER").without_warnings();
        assert_eq!(up.ops("named")[0], "delete-replaced");
        assert_eq!(cloud.object("sdk_thing", "fixed")["zone"], "second");
        assert!(!stack.stack_file().contains("MARKER"));
        stack.preview_is_empty();
        installed.restore(&stack);
        stack.preview_is_empty();
    }

    #[test]
    fn a_shadow_with_the_right_table_agrees_and_one_with_none_does_not() {
        let (stack, _) = project();
        let installed = StandIn::sdk_original().flag("--verify");
        installed.install(&stack);
        stack.config(json!({"sdk:region": "north"}));
        for word in ["first", "second"] {
            let up = stack.resources(program(word)).pulumi(&["up", "--skip-preview=false"]).ok();
            up.says("Trestle is verifying").omits("MARKER").without_warnings();
        }
        stack.refresh_is_empty().without_warnings();
        stack.preview_is_empty().without_warnings();
        let stored = stack.stack_file();
        assert!(!stored.contains(RECORD_KEY) && !stored.contains("MARKER"));

        untabled("--verify").install(&stack);
        (stack.preview_is_empty().omits("MARKER"))
            .says(r#"chosen: the original has "north", Trestle has nothing"#);
        installed.restore(&stack);
        stack.preview_is_empty().omits("Trestle");
    }

    #[test]
    fn a_shadow_agrees_with_the_twin_of_pulumi_random() {
        let (stack, _) = project();
        StandIn::random_original().flag("--verify").install(&stack);
        for length in [8, 9] {
            let random = |kind: &str| {
                let properties =
                    json!({"length": length, "keepers": {"a": hidden("MARKER"), "b": ""}});
                let token = format!("random:index/random{kind}:Random{kind}");
                json!({"type": token, "properties": properties, "options": {"version": "4.21.0"}})
            };
            stack.resources(json!({"pet": random("Pet"), "password": random("Password")}));
            stack.up().says("Trestle is verifying").omits("MARKER").without_warnings();
        }
        stack.preview_is_empty().without_warnings();
        let stored = stack.stack_file();
        assert!(!stored.contains(RECORD_KEY) && !stored.contains("MARKER"));
    }
}
