//! `install --as`, `--restore` and `status`, with no Pulumi CLI.
//!
//! The original here is a script that starts a wrapped provider, which has a mapping and a schema
//! as a static provider does.

use base64::{Engine, prelude::BASE64_STANDARD};
use fs_err as fs;

use crate::support::*;

const VERSION: &str = "3.9.0";
const PET: &str = "random:index/pet:Pet";
const TABLE: &str = r#"
format = 1
package = "random"
upstream = "hashicorp/random"
releases = { "3.9.0" = "3.9.0" }
resources.random_shuffle.forward = "it is patched"
"#;

struct Home {
    sandbox: Sandbox,
    /// The plugin that the original starts.
    wrapped: String,
}

impl Home {
    /// A Pulumi home with the original, and `table.toml`.
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let wrapped = sandbox.path("wrapped/pulumi-resource-random");
        let package = json!({
            "local": {"path": Package::upstream("random").path},
            "providerName": "random",
            "trestle": {"format": 1, "version": VERSION},
        });
        let manifest = json!({"format": 1, "bundled": false, "package": package});
        sandbox.write("wrapped/trestle.json", manifest.to_string());
        std::os::unix::fs::symlink(TRESTLE, &wrapped).unwrap();
        sandbox.write("table.toml", TABLE);
        let home = Self { sandbox, wrapped };
        home.add_original(VERSION, "first");
        home
    }

    fn add_original(&self, version: &str, build: &str) {
        let body = format!("exec '{}' \"$@\" # {build}", self.wrapped);
        self.sandbox.script(&self.sandbox.plugin_path("random", version), &body);
    }

    fn plugin(&self) -> String {
        self.sandbox.plugin_path("random", VERSION)
    }

    /// A path in the plugin's folder.
    fn file(&self, name: &str) -> String {
        self.plugin().replace("pulumi-resource-random", name)
    }

    fn files(&self) -> Vec<String> {
        let names = fs::read_dir(self.file("")).unwrap().map(|it| it.unwrap().file_name());
        let mut names = Vec::from_iter(names.map(|name| name.into_string().unwrap()));
        names.sort();
        names
    }

    #[track_caller]
    fn holds_only_the_original(&self, build: &str) {
        assert_eq!(self.files(), ["pulumi-resource-random"]);
        assert!(self.sandbox.read(&self.plugin()).ends_with(&format!("# {build}\n")));
    }

    fn trestle(&self, words: &str) -> Run {
        self.sandbox.trestle(&Vec::from_iter(words.split_whitespace()))
    }

    /// `install --as random`, on the upstream provider.
    fn install(&self, words: &str) -> Run {
        let provider = Package::upstream("random").path;
        let start = ["install", "--as", "random", "--provider", &provider];
        self.sandbox.trestle(&Vec::from_iter(start.into_iter().chain(words.split_whitespace())))
    }

    fn mapping_of(&self, executable: &str) -> Value {
        let plugin = Plugin::launch(&self.sandbox, executable);
        let reply = plugin.call("GetMapping", json!({"key": "terraform"}));
        assert_eq!(reply["provider"], "random");
        serde_json::from_slice(&BASE64_STANDARD.decode(text(&reply["data"])).unwrap()).unwrap()
    }

    /// Saves the original's mapping, after `edit`, as `mapping.json`.
    fn save_mapping(&self, edit: impl FnOnce(&mut Value)) {
        let mut mapping = self.mapping_of(&self.wrapped);
        edit(&mut mapping);
        self.sandbox.write("mapping.json", mapping.to_string());
    }
}

#[test]
fn a_stand_in_describes_itself_as_the_original_did_and_can_be_undone() {
    let home = Home::new();
    let cached = home.sandbox.write(&home.sandbox.root("pulumi/schemas/random-3.9.0.json"), "");
    let installed = home.install("--table table.toml").ok().stdout;
    let report = format!(
        "random 3.9.0: Trestle serves it
  Terraform provider: {}
  Table: yours, as it was at the install
  Serves: 9 of 10 resource types and 0 of 2 functions
  Forwards to the original:
    random:index/shuffle:Shuffle: it is patched
",
        Package::upstream("random").path
    );
    assert!(installed.starts_with(&report), "{installed}");
    assert!(!home.sandbox.exists(&cached));
    home.trestle("status --check").ok().says(&report);

    let [original, mut plugin] =
        [&home.wrapped, &home.plugin()].map(|it| Plugin::launch(&home.sandbox, it));
    assert_eq!(plugin.call("GetPluginInfo", json!({}))["version"], VERSION);
    assert_eq!(plugin.schema(), original.schema());
    assert_eq!(plugin.call("GetMappings", json!({"key": "tf"}))["providers"], json!(["random"]));
    assert_eq!(home.mapping_of(&home.plugin()), home.mapping_of(&home.wrapped));
    assert!(plugin.parameterize(&["a/b"]).unwrap_err().message.contains("takes no parameters"));

    home.sandbox.write(&cached, "");
    home.trestle("install --restore random").ok().says("Restored random 3.9.0");
    home.holds_only_the_original("first");
    assert!(!home.sandbox.exists(&cached));
    home.trestle("install --restore random").ok().says("Nothing to restore");
    home.trestle("status --check").failed().says("Trestle serves no plugin");
}

#[test]
fn repeats_and_changes_of_mode_keep_the_original_and_leave_nothing_behind() {
    let home = Home::new();
    home.install("--verify").ok().says("the original serves it").says("Would serve: 10 of 10");
    home.install("--without-table").ok().says("the original checks the inputs");
    home.sandbox.write(&home.file(".tmpAbC123"), "half a copy");
    home.sandbox.write(&home.file("trestle-stand-in.json"), "{");
    home.trestle("status --check").failed().says("is damaged").says("3.9.0 --without-table");
    // The stand-in runs every command too, even the one that replaces its own file.
    let provider = Package::upstream("random").path;
    let args = ["install", "--as", "random", "--table", "table.toml", "--provider", &provider];
    home.sandbox.run(&home.plugin(), &args).ok().says("Serves: 9 of 10");
    assert_eq!(home.files().len(), 4, "{:?}", home.files());
    home.trestle("install --restore random v3.9.0").ok();
    home.holds_only_the_original("first");
}

#[test]
fn status_notices_each_way_in_which_the_original_comes_back() {
    let home = Home::new();
    home.add_original("3.0.0", "older");
    let both = home.install("--table table.toml").failed();
    both.says("cannot stand in for random 3.0.0").says("random 3.9.0: Trestle serves it");
    home.trestle("status --check").ok().says("random 3.0.0: the original serves it");

    home.add_original("3.10.0", "newer");
    let upgraded = home.trestle("status --check").failed().says("an upgrade of the SDK");
    upgraded.says("`trestle install --as random 3.10.0`");

    let displaced = "Trestle no longer serves random 3.9.0";
    home.add_original(VERSION, "copied over");
    home.trestle("status").ok().says(displaced);
    home.install("3.9.0 --table table.toml").ok();
    home.trestle("status").ok().omits(displaced);
    assert!(home.sandbox.read(&home.file("pulumi-resource-random.original")).contains("copied"));

    fs::remove_dir_all(home.file("")).unwrap();
    home.add_original(VERSION, "reinstalled");
    home.trestle("status random").ok().says(displaced);
    home.trestle("install --restore random").ok().says("was already back");
    home.holds_only_the_original("reinstalled");
}

#[test]
fn the_commands_that_status_gives_keep_a_shadow_a_shadow() {
    let home = Home::new();
    home.sandbox.write("my table.toml", TABLE);
    let shadow = StandIn::new("random", VERSION, &Package::upstream("random").path);
    shadow.table("my table.toml").flag("--verify").install(&home.sandbox);
    home.add_original(VERSION, "copied over");
    let status = home.trestle("status").ok().stdout;
    let command = status.split('`').nth(1).unwrap().replacen("trestle", r#"cd /; "$0""#, 1);
    let repeated = home.sandbox.run("sh", &["-c", &command, TRESTLE]).ok();
    repeated.says("Would serve: 9 of 10").says("Table: yours");

    // As `pulumi plugin rm` does, after an upgrade.
    fs::remove_dir_all(home.file("")).unwrap();
    home.add_original("3.10.0", "newer");
    let status = home.trestle("status --check").failed().says("3.9.0: the plugin was removed");
    status.says("`trestle install --as random 3.10.0 --verify`");
    home.trestle("install --restore random").ok();
    home.trestle("status").ok().says("Trestle serves no plugin");
}

#[test]
fn status_notices_what_a_stand_in_has_lost() {
    let home = Home::new();
    let upstream = format!("exec '{}' \"$@\"", Package::upstream("random").path);
    let provider = home.sandbox.script("terraform-provider-random", &upstream);
    home.trestle("install --as random --verify --provider ./terraform-provider-random").ok();
    let warns = |cause: &str| drop(home.trestle("status --check").failed().says(cause));
    home.sandbox.script(&provider, "another build");
    warns("has changed since its schemas were compared");
    fs::remove_file(&provider).unwrap();
    warns("there is no such file");
    fs::remove_file(home.file("pulumi-resource-random.original")).unwrap();
    warns("the original has gone. Run `pulumi plugin install resource random 3.9.0 --reinstall`");
    let data = home.files().into_iter().find(|it| it.starts_with("trestle-data-")).unwrap();
    fs::remove_dir_all(home.file(&data)).unwrap();
    warns("mapping.index");
}

#[test]
fn status_lists_every_kind_of_plugin_that_trestle_serves() {
    let sandbox = Sandbox::new();
    sandbox.link_trestle();
    sandbox.wrap(&Package::upstream("time"), "0.14.0");
    sandbox.write(&sandbox.plugin_path("time", "1.0.0"), "a static provider");
    sandbox.write(&sandbox.plugin_path("aws", "7.0.0"), "a static provider");
    sandbox.trestle(&["install", "--as-go-bridge", "1.1.4"]).ok();
    let expected = [
        "terraform-provider 1.1.4: Trestle serves it, in the place of the Go bridge".into(),
        format!("time 0.14.0: Trestle serves all of {}, wrapped", Package::upstream("time").path),
        "time 1.0.0: the original serves it".into(),
        format!("trestle {TRESTLE_VERSION}: Trestle's own plugin"),
    ];
    let status = sandbox.trestle(&["status", "--check"]).ok().stdout;
    assert_eq!(Vec::from_iter(status.lines()), expected);
    sandbox.trestle(&["install", "--as", "time", "0.14.0"]).failed().says("`trestle wrap` made it");

    sandbox.write(&sandbox.plugin_path("terraform-provider", "1.2.0"), "the Go bridge");
    sandbox.write("bin/pulumi-resource-time", "");
    let status = sandbox.on_path(&sandbox.path("bin")).trestle(&["status", "--check"]).failed();
    status.says("`trestle install --as-go-bridge 1.2.0`").says("because it is on PATH");
    sandbox.env("PULUMI_IGNORE_AMBIENT_PLUGINS", "true").trestle(&["status"]).ok().omits("on PATH");
}

#[test]
fn with_a_mapping_alone_what_differs_is_refused_and_the_rest_is_served() {
    let home = Home::new();
    home.save_mapping(|mapping| {
        let string = json!({"type": 4, "optional": true});
        let linked_in = &mut mapping["provider"];
        linked_in["schema"]["tuning"] = string.clone();
        linked_in["resources"]["random_id"]["extra"] = string;
        linked_in["resources"]["random_new"] = json!({});
        mapping["resources"]["random_new"] = json!({"tok": "random:index/new:New"});
        let computed = json!({"seed": {"default": {"isFunc": true}}});
        mapping["resources"]["random_integer"]["fields"] = computed;
        mapping["resources"]["random_uuid"]["fields"] = json!({"keepers": {"default": {}}});
    });
    home.sandbox
        .write("mapping.json", format!("\u{feff}{}\r\n", home.sandbox.read("mapping.json")));
    fs::remove_dir_all(home.file("")).unwrap();
    home.install("3.9.0 --mapping mapping.json --verify").failed().says("need the original");
    (home.install("3.9.0 --mapping mapping.json --table table.toml").ok())
        .says("with no original")
        .says("Serves: 6 of 11 resource types")
        .says("id:Id: the schemas differ: only the original has `extra`")
        .says("integer:Integer: the original computes a default for `seed`")
        .says("uuid:Uuid: the original computes a default for `keepers`")
        .says("new:New: the Terraform provider has no random_new")
        .says("In the provider's settings, only the original has `tuning`");

    let plugin = Plugin::launch(&home.sandbox, &home.plugin());
    plugin.configure(json!({})).unwrap();
    let pet = plugin.create(PET, "pet", json!({"length": 3}));
    assert_eq!(pet.id.split('-').count(), 3);
    assert!(plugin.schema()["resources"][PET].is_object());

    home.trestle("install --restore random").ok().says("Removed Trestle as random 3.9.0");
    assert!(!home.sandbox.exists(&home.file("")));
}

#[test]
fn what_a_package_has_beside_its_terraform_provider_is_not_served() {
    let sandbox = Sandbox::new();
    let schema = json!({
        "name": "random",
        "resources": {"random:index:Component": {}, "random:index:InTheSdk": {"isOverlay": true}},
        "functions": {"pulumi:providers:random/terraformConfig": {}},
    });
    let plugin = StandIn::random().schema(&sandbox.write("schema.json", schema.to_string()));
    (plugin.try_install(&sandbox).ok())
        .says("Serves: 10 of 11 resource types\n")
        .says("random:index:Component: it does not come from the Terraform provider");
    assert_eq!(Plugin::launch(&sandbox, &plugin.executable(&sandbox)).schema(), schema);
}

#[test]
fn with_no_package_schema_one_is_made_in_the_names_of_the_mapping() {
    let (sandbox, plugin) = (Sandbox::new(), StandIn::sdk());
    plugin.install(&sandbox);
    let schema = Plugin::launch(&sandbox, &plugin.executable(&sandbox)).schema();
    let thing = &schema["resources"]["sdk:store/thing:Thing"];
    let inputs = &thing["inputProperties"];
    assert_eq!([&inputs["logins"]["type"], &inputs["grant"]["type"]], ["array", "array"]);
    assert!(inputs["timeouts"].is_null() && thing["requiredInputs"].is_null(), "{thing}");
    let results = &schema["functions"]["sdk:store/getThing:getThing"]["outputs"]["properties"];
    assert_eq!(results["policy"]["type"], "string");
    assert!(schema["resources"]["sdk:store/vault:Vault"].is_null());
}

#[test]
fn a_refused_install_names_the_cause_and_changes_nothing() {
    let home = Home::new();
    home.save_mapping(|_| ());
    let (mapping, write) = (home.sandbox.read("mapping.json"), |a, b| home.sandbox.write(a, b));
    write("other-release.json", mapping.replace(VERSION, "3.8.0"));
    write("other-package.json", mapping.replace("random:", "chance:"));
    write("tls-schema.json", r#"{"name": "tls"}"#.into());
    write("cut.json", mapping[..99].into());
    write("other.toml", TABLE.replace(r#""random""#, r#""tls""#));
    write("old.toml", TABLE.replace(VERSION, "3.8.0"));
    write("typo.toml", TABLE.replace("forward", "foreward"));
    for (words, cause) in [
        ("", "no reviewed table for this release (it has one for 4."),
        ("9.9.9 --verify", "pulumi plugin install resource random 9.9.9"),
        ("3.9", "a full version"),
        ("--table absent.toml", "there is no file absent.toml"),
        ("--table other.toml", "is a table for tls"),
        ("--table old.toml", "does not list 3.9.0"),
        ("--table typo.toml", "foreward"),
        ("--verify --provider-version 1.0.0", "takes no version"),
        ("--verify --mapping mapping.json", "<VERSION>"),
        ("3.9.0 --verify --mapping other-release.json", "is of release 3.8.0"),
        ("3.9.0 --verify --mapping other-package.json", "is of the package chance"),
        ("3.9.0 --verify --mapping mapping.json --schema tls-schema.json", "is of the package tls"),
        ("3.9.0 --verify --mapping cut.json", "the mapping"),
        ("3.9.0 --verify --mapping mapping.json --schema cut.json", "schema cannot be read"),
    ] {
        home.install(words).failed().says(cause);
    }
    home.sandbox.write(&home.sandbox.plugin_path("chance", VERSION), "a static provider");
    let wrong =
        format!("install --as random --verify --provider {}", Package::upstream("time").path);
    for (words, cause) in [
        (&*wrong, "could serve none of its types"),
        ("install --as random --verify", "version of hashicorp/random that it was built from"),
        (
            "install --as chance 3.9.0 --verify --mapping other-package.json",
            "--provider hashicorp/",
        ),
        ("install --as absent", "no version of the absent plugin"),
        ("install --as ../random", "pulumi plugin ls"),
        ("install --as terraform-provider", "--as-go-bridge"),
        ("install --verify", "--as <NAME>"),
        ("install --restore random --verify", "--verify"),
        ("install --as-go-bridge --verify", "--verify"),
        ("install 3.9.0", "--as <NAME>"),
        ("install --as random --restore random", "cannot be used with"),
    ] {
        home.trestle(words).failed().says(cause);
    }
    home.holds_only_the_original("first");

    home.sandbox.script(&home.plugin(), "echo out of order >&2; exit 3 # broken");
    home.install("--verify").failed().says("out of order");
    home.holds_only_the_original("broken");
    home.trestle("status").ok().says("Trestle serves no plugin");
}

#[test]
fn settings_of_another_type_stop_the_install() {
    let sandbox = Sandbox::new();
    let mapping = json!({
        "provider": {
            "schema": {"region": {"type": 1, "optional": true}},
            "resources": {"sdk_anonymous": {
                "value": {"type": 4, "optional": true},
                "zone": {"type": 4, "optional": true},
            }},
        },
        "resources": {"sdk_anonymous": {"tok": "sdk:index/a:A"}},
    });
    let plugin = StandIn::new("sdk", "1.0.0", &Package::test("sdk").path)
        .table(&format!("{ROOT}/tests/tables/sdk.toml"))
        .mapping(&sandbox.write("mapping.json", mapping.to_string()));
    plugin.try_install(&sandbox).failed().says("its settings").says("`region` has another type");
    assert!(!sandbox.exists(&plugin.executable(&sandbox)));
}

#[test]
fn a_folder_that_a_newer_trestle_made_is_left_alone() {
    let home = Home::new();
    home.install("--verify").ok();
    let (path, files) = (home.file("trestle-stand-in.json"), home.files());
    let manifest: Value = serde_json::from_str(&home.sandbox.read(&path)).unwrap();
    home.sandbox.write(&path, merged(&manifest, json!({"writtenBy": "0.0.1"})).to_string());
    home.trestle("status").ok().says("It runs Trestle 0.0.1");

    home.sandbox.write(&path, merged(&manifest, json!({"format": 2})).to_string());
    home.install("--verify").failed().says("Upgrade Trestle");
    home.trestle("install --restore random").failed().says("Upgrade Trestle");
    home.trestle("status --check").failed().says("Upgrade Trestle");
    assert_eq!(home.files(), files);
}

/// The limit on the size of a file kills the install in the middle of its largest write.
#[test]
fn an_install_that_is_killed_can_be_repeated_or_undone() {
    let home = Home::new();
    let provider = Package::upstream("random").path;
    let install_until_killed = || {
        let limited = r#"ulimit -c 0; ulimit -f 2048; exec "$0" install --as random --verify "$@""#;
        let run = home.sandbox.run("sh", &["-c", limited, TRESTLE, "--provider", &provider]);
        assert_eq!(run.status.code(), None, "{run}");
        assert!(home.sandbox.read(&home.plugin()).ends_with("# first\n"));
        home.trestle("status --check").failed().says("its install did not finish");
    };
    install_until_killed();
    home.trestle("install --restore random").ok();
    home.holds_only_the_original("first");

    install_until_killed();
    home.install("--verify").ok();
    home.trestle("status --check").ok();
    assert_eq!(home.files().len(), 4, "{:?}", home.files());
}
