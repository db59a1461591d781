//! Moving a stack between the Go bridge and Trestle.

mod arguments;
mod downloads;
mod recorded_stacks;
mod resources;
mod set_diffs;

use std::collections::BTreeSet;

use crate::shipping::cache_random;
use crate::support::*;

/// Who answered the engine, and under which plugin name.
type Server = (&'static str, &'static str);

const GO_BRIDGE: Server = ("the Go bridge", "terraform-provider");
const STAND_IN: Server = ("Trestle", "terraform-provider");
const ITSELF: Server = ("Trestle", "trestle");

const PASSWORD: &str = "a-password-that-stays-secret";
const TYPES: [(&str, [&str; 2]); 2] =
    [("sdk", ["sdk_thing", "sdk_anonymous"]), ("fw", ["fw_thing", "fw_keyless"])];

/// Runs `commands`, and asserts that `server` and nothing else served them.
#[track_caller]
fn served_by(server: Server, stack: &Stack, commands: impl FnOnce()) {
    stack.write("trace.jsonl", "");
    stack.trace("trace.jsonl");
    commands();
    let trace = stack.read("trace.jsonl");
    let calls = trace.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    // The Go bridge does not implement the first call that a plugin gets.
    let servers: BTreeSet<_> = calls
        .filter(|call| call["method"] == "/pulumirpc.ResourceProvider/Handshake")
        .filter(|call| call["progress"] == "response_completed")
        .map(|call| {
            let binary = if call["errors"].is_null() { "Trestle" } else { "the Go bridge" };
            (binary, text(&call["metadata"]["name"]))
        })
        .collect();
    assert_eq!(servers, BTreeSet::from([(server.0, server.1.to_owned())]));
}

/// What a program sees of `outputs`, but for the order of sets, on which the bridges differ.
fn as_seen(outputs: &Value) -> Value {
    rewrite(&visible(outputs), &|mut node| {
        if let Value::Array(items) = &mut node {
            items.sort_by_cached_key(Value::to_string);
        }
        node
    })
}

fn stand_in(stack: &Stack) {
    stack.trestle(&["install", "--as-go-bridge"]).ok();
}

fn restore(stack: &Stack) {
    stack.trestle(&["install", "--restore-go-bridge"]).ok().says("Restored");
}

/// A stack of three packages: one from the provider cache, one on each Terraform SDK.
struct Project {
    stack: Stack,
    cloud: TestCloud,
    local: [Package; 2],
}

impl Project {
    fn without_packages() -> Self {
        let stack = Stack::new();
        let cloud = TestCloud::within(&stack);
        cache_random(&stack, &stack.root("pulumi/dynamic_tf_plugins"));
        stack.config(json!({"sdk:region": "north", "sdk:retries": 2, "sdk:zones": ["a", "b"]}));
        let local =
            TYPES.map(|(name, types)| stack.in_project(&Package::test(name).include(&types)));
        let project = Self { stack, cloud, local };
        project.write_program("first");
        project
    }

    fn served_by_go_bridge() -> Self {
        let project = Self::without_packages();
        project.stack.link_go_bridge();
        project.add_packages("terraform-provider");
        project
    }

    fn add_packages(&self, plugin: &str) {
        self.stack.try_add(plugin, &["hashicorp/random", "3.9.0"]).ok();
        for package in &self.local {
            self.stack.try_add(plugin, &package.args()).ok();
        }
    }

    fn write_program(&self, value: &str) {
        let password = json!({"fn::secret": PASSWORD});
        let thing = json!({
            "value": value,
            "password": "${password.result}",
            "tags": {"empty": "", "pet": "${pet.id}"},
            "login": {"key": "admin", "secret": password},
            "grants": [{"key": "z", "value": "1"}, {"key": "a"}],
        });
        let explicit = json!({"provider": "${south}"});
        self.stack.resources(json!({
            "pet": {"type": "random:index:Pet"},
            "password": {"type": "random:index:Password", "properties": {"length": 24}},
            "bytesWithoutId": {"type": "random:index:Bytes", "properties": {"length": 8}},
            "renamedId": {"type": "sdk:index:Anonymous", "properties": {"value": value}},
            "autonamed": {"type": "sdk:index:Thing", "properties": thing},
            "south": {"type": "pulumi:providers:fw", "properties": {
                "region": "south",
                "insecure": false,
                "token": password,
                "defaultTags": {"tags": {"team": "core"}},
                "endpoints": [{"url": "one", "password": password}, {"url": "two"}],
            }},
            "private": {"type": "fw:index:Thing", "properties": thing, "options": explicit},
            "missingId": {
                "type": "fw:index:Keyless",
                "properties": {"name": "keyless", "zone": "a", "value": value},
                "options": explicit,
            },
        }));
    }

    /// Sets `value`, which updates four resources in place.
    #[track_caller]
    fn update(&self, value: &str) {
        self.write_program(value);
        let creates = self.cloud.calls("create").len();
        let edited = ["autonamed", "missingId", "private", "renamedId"];
        self.stack.up().changed(Value::from_iter(edited.map(|name| (name, "update"))));
        assert_eq!(self.cloud.object("fw_keyless", "keyless")["value"], value);
        assert_eq!(self.cloud.calls("create").len(), creates);
    }

    #[track_caller]
    fn destroy(&self) {
        self.stack.destroy();
        assert_eq!(TYPES.map(|(_, types)| types.map(|it| self.cloud.count(it))), [[0; 2]; 2]);
    }

    /// The ID, the inputs and the visible outputs of each resource, with their secret marks.
    fn view(&self) -> Value {
        let state = self.stack.state();
        Value::from_iter(state.names().into_iter().map(|name| {
            let entry = &state[name];
            (name, json!([entry["id"], entry["inputs"], as_seen(&entry["outputs"])]))
        }))
    }
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn trestle_stands_in_for_the_go_bridge_and_steps_back() {
    let project = Project::served_by_go_bridge();
    let stack = &project.stack;
    served_by(GO_BRIDGE, stack, || drop(stack.up()));
    let created = project.view();

    stand_in(stack);
    served_by(STAND_IN, stack, || {
        stack.preview_is_empty().without_warnings();
        stack.refresh_is_empty().without_warnings();
        assert_eq!(project.view(), created);
        project.update("second");
    });
    for secret in [PASSWORD, "SECRET-"] {
        assert!(!stack.stack_file().contains(secret), "{secret} is stored in the clear");
    }

    restore(stack);
    served_by(GO_BRIDGE, stack, || {
        stack.preview_is_empty();
        project.update("third");
    });

    stand_in(stack);
    served_by(STAND_IN, stack, || {
        stack.preview_is_empty();
        project.destroy();
    });
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn one_unchanged_up_completes_the_switch_to_trestle_packages() {
    let project = Project::served_by_go_bridge();
    let stack = &project.stack;
    served_by(GO_BRIDGE, stack, || drop(stack.up()));

    project.add_packages("trestle");
    served_by(ITSELF, stack, || drop(stack.pulumi(&["up", "--expect-no-changes"]).ok()));

    stack.pulumi(&["plugin", "rm", "resource", "terraform-provider", "--yes"]).ok();
    served_by(ITSELF, stack, || {
        project.update("second");
        stack.refresh_is_empty();
        project.destroy();
    });
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_go_bridge_takes_over_a_stack_that_trestle_made() {
    let project = Project::without_packages();
    let stack = &project.stack;
    stack.link_go_bridge();
    project.add_packages("trestle");
    served_by(ITSELF, stack, || drop(stack.up()));

    project.add_packages("terraform-provider");
    // A YAML program's explicit provider has the plugin's version among its inputs.
    served_by(GO_BRIDGE, stack, || drop(stack.up().changed(json!({"south": "update"}))));

    stack.pulumi(&["plugin", "rm", "resource", "trestle", "--yes"]).ok();
    served_by(GO_BRIDGE, stack, || {
        project.update("second");
        stack.refresh_is_empty();
        project.destroy();
    });
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_aws_stack_goes_to_trestle_and_back() {
    let (moto, stack, package) = (Moto::start(), Stack::new(), aws::package());
    stack.add_with_go_bridge(&package);
    moto.aim(&stack, &package);
    let retag = |team: &str| {
        let edit = json!({"resources": {"bucket": {"properties": {"tags": {"team": team}}}}});
        stack.program(&merged(&aws::program(), edit));
        stack.up().changed(json!({"bucket": "update"}));
        let tags = moto.ask("s3", "get_bucket_tagging", json!({"Bucket": "stack-data"}));
        assert_eq!(tag_map(&tags["TagSet"]), json!({"team": team}));
    };
    stack.program(&aws::program());
    served_by(GO_BRIDGE, &stack, || drop(stack.up()));

    stand_in(&stack);
    served_by(STAND_IN, &stack, || {
        stack.preview_is_empty();
        stack.refresh_is_empty();
        retag("trestle");
    });

    // The refresh has rewritten every resource, so this `up` previews all that Trestle stores.
    restore(&stack);
    served_by(GO_BRIDGE, &stack, || retag("go"));

    stand_in(&stack);
    served_by(STAND_IN, &stack, || drop(stack.destroy()));
    assert_eq!(moto.ask("s3", "list_buckets", json!({}))["Buckets"], json!([]));
    assert_eq!(moto.ask("iam", "list_roles", json!({}))["Roles"], json!([]));
}
