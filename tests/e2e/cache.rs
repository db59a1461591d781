//! The schema cache always gives the right answer, and a provider's process never outlives or
//! swamps the plugin.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::thread;

use fs_err as fs;
use rustix::process::Signal;

use crate::support::*;

/// A sandbox whose cache is empty and its own.
struct Cold {
    sandbox: Sandbox,
    cloud: TestCloud,
}

impl Cold {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox.unset("TRESTLE_CACHE_DIR");
        Self { cloud: TestCloud::within(&sandbox), sandbox }
    }

    /// The schema that a new plugin process gives, and whether it had to start the provider.
    fn schema(&self, package: &Package) -> (Value, bool) {
        let starts = self.cloud.calls("start").len();
        let schema = Plugin::unconfigured(&self.sandbox, package).schema();
        (schema, self.cloud.calls("start").len() > starts)
    }

    fn folder(&self) -> String {
        self.sandbox.root("pulumi/trestle/schemas-v2")
    }

    #[track_caller]
    fn only_file(&self) -> PathBuf {
        let [file] = entries(&self.folder()).try_into().unwrap();
        file
    }
}

fn entries(folder: &str) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_damaged_cache_is_not_believed_and_is_repaired() {
    let (cold, fw) = (Cold::new(), Package::test("fw"));
    let (schema, was_started) = cold.schema(&fw);
    assert!(was_started && schema["resources"][fw.token("Thing")].is_object());
    assert_eq!(cold.schema(&fw), (schema.clone(), false));

    let whole = fs::read(cold.only_file()).unwrap();
    let mut altered = whole.clone();
    altered[whole.len() - 100] ^= 1;
    for damaged in [&[][..], &whole[..40], &whole[..whole.len() / 2], &altered] {
        fs::write(cold.only_file(), damaged).unwrap();
        assert_eq!(cold.schema(&fw), (schema.clone(), true));
        assert!(fs::read(cold.only_file()).unwrap() == whole);
    }
}

#[test]
fn a_provider_that_needs_its_schema_call_gets_it_beside_a_warm_cache() {
    let (cold, raw) = (Cold::new(), Package::test("raw"));
    cold.schema(&raw);
    assert!(!cold.schema(&raw).1);
    cold.cloud.plugin(&raw).create(&raw.token("NamesRule"), "a", json!({"name": "a"}));
    assert_eq!(cold.cloud.calls("schema").len(), 2);
}

#[test]
fn a_binary_that_is_overwritten_with_its_size_and_date_kept_is_asked_again() {
    let cold = Cold::new();
    let fw = cold.cloud.release("fw", 1);
    let has_new_name = || {
        let (schema, _) = cold.schema(&fw);
        schema["resources"][fw.token("Versioned")]["inputProperties"].get("label").is_some()
    };
    assert!(!has_new_name());

    let overwrite = r#"touch -r "$0" date && cp "$1" "$0" && touch -r date "$0""#;
    cold.sandbox.run("sh", &["-c", overwrite, &fw.path, &cold.cloud.release("fw", 2).path]).ok();
    assert!(has_new_name());
    cold.only_file();
}

fn declares_beta(schema: &Value, package: &Package) -> bool {
    schema["resources"][package.token("Anonymous")]["inputProperties"]["beta"].is_object()
}

#[test]
fn each_setting_of_a_feature_switch_has_its_own_cached_schema() {
    let (cold, sdk) = (Cold::new(), Package::test("sdk"));
    for is_first_time in [true, false] {
        for switch in ["", "1"] {
            cold.sandbox.env("TEST_PROVIDER_BETA", switch);
            let (schema, was_started) = cold.schema(&sdk);
            assert_eq!((declares_beta(&schema, &sdk), was_started), (switch == "1", is_first_time));
        }
    }
}

#[test]
fn a_schema_call_that_is_made_anyway_is_believed_over_the_cache() {
    let (cold, sdk) = (Cold::new(), Package::test("sdk"));
    cold.schema(&sdk);
    cold.sandbox.env("TEST_PROVIDER_EXTRA", "1");
    let made = cold.cloud.plugin(&sdk).create(&sdk.token("Anonymous"), "a", json!({"beta": "on"}));
    assert_eq!(cold.cloud.object("sdk_anonymous", &made.id)["beta"], "on");
    assert_eq!(cold.cloud.calls("schema").len(), 2);

    cold.sandbox.unset("TEST_PROVIDER_EXTRA");
    assert!(!declares_beta(&cold.schema(&sdk).0, &sdk));
}

#[test]
fn a_large_stale_schema_is_replaced_when_a_value_does_not_fit() {
    for provider in SDKS {
        let (cold, package) = (Cold::new(), Package::test(provider));
        cold.sandbox.env("TEST_PROVIDER_LARGE_SCHEMA", "1");
        let with_stale_cache = || {
            std::fs::remove_dir_all(cold.folder()).ok();
            cold.sandbox.unset("TEST_PROVIDER_EXTRA");
            cold.schema(&package);
            cold.sandbox.env("TEST_PROVIDER_EXTRA", "1");
            cold.cloud.plugin(&package)
        };
        let (token, kind) = (package.token("Anonymous"), format!("{provider}_anonymous"));
        let plugin = with_stale_cache();
        plugin.create(&package.token("Thing"), "fits", json!({"name": "fits"}));
        assert_eq!(cold.cloud.calls("schema").len(), 1);
        let mut plain = plugin.create(&token, "plain", json!({}));

        let mut beta = with_stale_cache().create(&token, "beta", json!({"beta": "on"}));
        assert_eq!(cold.cloud.object(&kind, &beta.id)["beta"], "on");
        assert!(declares_beta(&cold.schema(&package).0, &package));

        cold.cloud.drift(&kind, &beta.id, json!({"beta": "off"}));
        with_stale_cache().refresh(&mut beta).unwrap();
        assert_eq!(beta.outputs["beta"], "off");
        with_stale_cache().delete(&mut plain).unwrap();
        assert_eq!(cold.cloud.count(&kind), 1);
    }
}

#[test]
fn a_setting_goes_past_the_cache() {
    let (cold, sdk) = (Cold::new(), Package::test("sdk"));
    cold.schema(&sdk);
    let cached = fs::read(cold.only_file()).unwrap();
    cold.sandbox.env("TEST_PROVIDER_EXTRA", "1").env("TRESTLE_NO_SCHEMA_CACHE", "1");
    assert!(declares_beta(&cold.schema(&sdk).0, &sdk));
    assert!(fs::read(cold.only_file()).unwrap() == cached);
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_time() {
    let (cold, fw) = (Cold::new(), Package::test("fw"));
    let (schema, _) = cold.schema(&fw);
    let set_mode = |mode| fs::set_permissions(cold.folder(), Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    assert_eq!(cold.schema(&fw), (schema.clone(), false));
    fs::write(cold.only_file(), "damaged").unwrap();
    assert_eq!(cold.schema(&fw), (schema.clone(), true));
    set_mode(0o755);

    // Not even root can make a folder inside a file.
    cold.sandbox.env("TRESTLE_CACHE_DIR", &cold.sandbox.write("file", ""));
    assert_eq!(cold.schema(&fw), (schema, true));
    cold.cloud.plugin(&fw).create(&fw.token("Thing"), "a", json!({"name": "a"}));
}

#[test]
fn eight_processes_write_the_cache_at_once() {
    let (cold, fw) = (Cold::new(), Package::test("fw"));
    // None is answered until all have found the cache empty.
    cold.cloud.faults(json!([{"on": "schema", "sleep": 3600}]));
    let schemas = thread::scope(|scope| {
        let writers = [(); 8].map(|()| scope.spawn(|| cold.schema(&fw).0));
        eventually("all ask for the schema", || cold.cloud.calls("schema").len() == 8);
        cold.cloud.heal();
        writers.map(|writer| writer.join().unwrap())
    });
    cold.only_file();
    let (cached, was_started) = cold.schema(&fw);
    assert!(!was_started && cached["resources"][fw.token("Thing")].is_object());
    assert!(schemas.iter().all(|schema| *schema == cached));
}

fn provider_pid(cloud: &TestCloud, op: &str) -> String {
    eventually("the provider is called", || !cloud.calls(op).is_empty());
    cloud.calls(op)[0]["pid"].to_string()
}

/// An orphan that has ended may never be reaped, in a container.
fn is_running(sandbox: &Sandbox, pid: &str) -> bool {
    let state = sandbox.run("ps", &["-o", "stat=", "-p", pid]).stdout;
    !state.trim().is_empty() && !state.trim().starts_with('Z')
}

#[test]
fn the_provider_dies_with_a_killed_plugin() {
    let (cloud, plugin) = TestCloud::with_plugin("sdk");
    cloud.faults(json!([{"on": "create", "sleep": 3600, "ignore_stop": true}]));
    thread::scope(|scope| {
        let mut thing = Resource::new(&token("sdk", "Thing"), "a");
        let plugin = &plugin;
        let create = scope.spawn(move || plugin.up(&mut thing, json!({"name": "a"})));
        let provider = provider_pid(&cloud, "create");
        assert!(is_running(&plugin.sandbox, &provider));
        send_signal(plugin.pid(), Signal::KILL);
        eventually("the provider is gone", || !is_running(&plugin.sandbox, &provider));
        assert!(create.join().unwrap().is_err());
    });
    assert_eq!(entries(&plugin.sandbox.root("tmp")), [""; 0].map(PathBuf::from));
}

#[test]
fn the_provider_and_the_plugin_die_with_a_killed_cli() {
    let (cloud, stack) = TestCloud::with_stack(&["sdk"]);
    stack.resources(json!({"a": declared("sdk:Thing", "a", json!({}))}));
    cloud.faults(json!([{"on": "create", "sleep": 3600, "ignore_stop": true}]));
    let up = stack.spawn(&["up"]).until("it creates", || !cloud.calls("create").is_empty());
    let provider = provider_pid(&cloud, "create");
    let plugin = stack.run("ps", &["-o", "ppid=", "-p", &provider]).ok().stdout;
    up.kill();
    for pid in [&provider, plugin.trim()] {
        eventually("the process is gone", || !is_running(&stack, pid));
    }
}

#[test]
fn a_provider_starts_where_the_temporary_folder_is_too_long_for_a_socket() {
    let (cold, sdk) = (Cold::new(), Package::test("sdk"));
    let folder = cold.sandbox.root(&"long".repeat(30));
    fs::create_dir(&folder).unwrap();
    cold.sandbox.env("TMPDIR", &folder);
    cold.cloud.plugin(&sdk).create(&sdk.token("Anonymous"), "a", json!({}));
    assert_eq!(cold.cloud.count("sdk_anonymous"), 1);
}

#[test]
fn a_flood_is_neither_kept_nor_passed_on() {
    const FLOOD: usize = 24 << 20;
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    let (sandbox, pid) = (&plugin.sandbox, plugin.pid().to_string());
    let resident_bytes = || {
        let kibibytes = sandbox.run("ps", &["-o", "rss=", "-p", &pid]).ok().stdout;
        kibibytes.trim().parse::<usize>().unwrap() << 10
    };
    let create = |name: &str| {
        plugin.up(&mut Resource::new(&token("fw", "Thing"), name), json!({"name": name}))
    };
    create("quiet").unwrap();
    let before = resident_bytes();
    for (name, line_length) in [("lines", 1000), ("endless", FLOOD)] {
        cloud.faults(json!([{"on": "create", "flood": FLOOD, "line_length": line_length}]));
        create(name).unwrap();
        assert!(resident_bytes() < before + FLOOD / 2, "{name}");
    }
    assert_eq!((plugin.stderr(), plugin.take_log()), (String::new(), Vec::new()));

    cloud.faults(json!([{"on": "create", "flood": 1 << 20, "panic": "after the flood"}]));
    let message = create("last").unwrap_err().message;
    assert!(message.contains("panic: after the flood") && message.len() < 20_000, "{message}");
}
