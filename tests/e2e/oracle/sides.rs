//! Runs one round of every walk under OpenTofu and under Trestle, each with a cloud of its own.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::edits::Walk;
use super::shape::{Shape, camel_case, items};
use crate::support::*;

/// What became of one resource in one round.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Outcome {
    /// `create`, `same`, `update`, `replace`, `delete` or `error`.
    pub action: String,
    /// The last request of each kind, such as `plan update` and `update`.
    pub requests: BTreeMap<String, Value>,
    /// The stored Terraform state, or null.
    pub state: Value,
    /// The stored private bytes in base64, or null.
    pub private: Value,
    pub is_tainted: bool,
    /// The provider's own object, or null.
    pub cloud: Value,
}

impl Outcome {
    /// The same with every set sorted.
    pub fn sorted(&self, shape: &Shape) -> Self {
        let mut requests = self.requests.clone();
        for field in requests.values_mut().flat_map(|it| it.as_object_mut().unwrap()) {
            if field.0 == "config" || field.0.ends_with("_state") {
                *field.1 = shape.sorted(field.1);
            }
        }
        let (state, cloud) = (shape.sorted(&self.state), shape.sorted(&self.cloud));
        Self { requests, state, cloud, ..self.clone() }
    }
}

/// A test provider's store, in a sandbox of its own.
struct Cloud {
    sandbox: Sandbox,
    store: TestCloud,
}

impl Cloud {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        Self { store: TestCloud::within(&sandbox), sandbox }
    }

    fn object(&self, walk: &Walk) -> Value {
        let mut object = self.store.object(&walk.type_name, &walk.name);
        // This value depends on the clock, so it differs between the two runs.
        object.as_object_mut().map(|members| members.remove("_timeout"));
        object
    }

    fn put(&self, walk: &Walk, object: &Value) {
        let file = format!("store/objects/{}/{}.json", walk.type_name, walk.name);
        let file = self.sandbox.write(&self.sandbox.root(&file), object.to_string());
        if object.is_null() {
            fs_err::remove_file(file).unwrap();
        }
    }

    /// Empties the log and returns the last plan and apply of each kind, by resource name.
    fn take_requests(&self) -> BTreeMap<String, BTreeMap<String, Value>> {
        let mut requests = BTreeMap::<_, BTreeMap<_, _>>::new();
        let log = self.sandbox.root("store/calls.jsonl");
        for line in self.sandbox.read(&log).lines() {
            let mut call: Value = serde_json::from_str(line).unwrap();
            let kind = match call["op"].as_str().unwrap() {
                "plan" if call["prior_state"].is_null() => "plan create",
                "plan" if call["config"].is_null() => "plan delete",
                "plan" => "plan update",
                op @ ("create" | "update" | "delete") => op,
                _ => continue,
            }
            .to_owned();
            // This OpenTofu does not know of identities.
            let is_left_out = |it: &str| it == "pid" || it == "call" || it.ends_with("_identity");
            call.as_object_mut().unwrap().retain(|field, _| !is_left_out(field));
            requests.entry(text(&call["name"])).or_default().insert(kind, call);
        }
        self.sandbox.write(&log, "");
        requests
    }
}

pub struct UnderTofu {
    tofu: Tofu,
    cloud: Cloud,
    provider: String,
}

impl UnderTofu {
    pub fn new(package: &Package) -> Self {
        let cloud = Cloud::new();
        Self { tofu: Tofu::new(&cloud.sandbox, &[package]), cloud, provider: package.name.clone() }
    }

    /// The shape of each resource type.
    pub fn shapes(&self) -> BTreeMap<String, Shape> {
        self.tofu.module(&json!({"provider": {&self.provider: {}}}));
        let schemas = self.tofu.run(&["providers", "schema", "-json"]).ok().json();
        let resources = schemas["provider_schemas"][self.address()]["resource_schemas"].as_object();
        let resources = resources.unwrap().iter();
        resources.map(|(name, schema)| (name.clone(), Shape::of_block(&schema["block"]))).collect()
    }

    pub fn round(&self, walks: &[Walk], round: usize) -> Vec<Outcome> {
        let mut module = json!({"provider": {&self.provider: {}}});
        for walk in walks.iter().filter(|walk| !walk.configs[round].is_null()) {
            module["resource"][&walk.type_name][&walk.name] =
                walk.shape.for_tofu(&walk.configs[round]);
        }
        self.tofu.module(&module);
        let actions = self.apply(walks);
        let (mut requests, state) = (self.cloud.take_requests(), self.tofu.state());
        let outcome = |walk: &Walk| {
            let entry = items(&state["resources"]).iter().find(|it| it["name"] == walk.name);
            let instance = entry.map_or(&Value::Null, |entry| &entry["instances"][0]);
            Outcome {
                action: actions.get(&walk.name).cloned().unwrap_or("same".into()),
                requests: requests.remove(&walk.name).unwrap_or_default(),
                state: instance["attributes"].clone(),
                private: instance["private"].clone(),
                is_tainted: instance["status"] == "tainted",
                cloud: self.cloud.object(walk),
            }
        };
        walks.iter().map(outcome).collect()
    }

    /// The action for each resource that has one. One refused plan stops all the others, so those
    /// are applied in a second run.
    fn apply(&self, walks: &[Walk]) -> BTreeMap<String, String> {
        let mut actions = BTreeMap::new();
        let mut args =
            ["apply", "-auto-approve", "-refresh=false", "-json"].map(String::from).to_vec();
        loop {
            let run = self.tofu.run(&args.iter().map(String::as_str).collect_vec());
            assert!(!run.text().contains("panic:"), "the provider crashed in {run}");
            let mut has_applied = run.status.success();
            for line in run.stdout.lines() {
                let event: Value = serde_json::from_str(line).unwrap();
                has_applied |= event["type"] == "apply_start";
                if event["type"] == "planned_change" {
                    let change = &event["change"];
                    let name = text(&change["resource"]["resource_name"]);
                    actions.insert(name, text(&change["action"]));
                } else if event["@level"] == "error" {
                    let Some(walk) = walks.iter().find(|walk| line.contains(&walk.name)) else {
                        panic!("OpenTofu failed for no resource: {event:#}");
                    };
                    actions.insert(walk.name.clone(), "error".into());
                    args.push(format!("-exclude={}.{}", walk.type_name, walk.name));
                }
            }
            if has_applied {
                return actions;
            }
            assert!(run.stdout.contains(r#""@level":"error""#), "{run}");
        }
    }

    /// Puts these resources where Trestle left them, so that both start the next round alike.
    pub fn adopt(&self, outcomes: &[(&Walk, Outcome)]) {
        let mut state = self.tofu.state();
        let resources = state["resources"].as_array_mut().unwrap();
        for (walk, outcome) in outcomes {
            resources.retain(|entry| entry["name"] != walk.name);
            self.cloud.put(walk, &outcome.cloud);
            if outcome.state.is_null() {
                continue;
            }
            resources.push(json!({
                "mode": "managed", "type": walk.type_name, "name": walk.name,
                "provider": format!("provider[{:?}]", self.address()),
                "instances": [{"schema_version": 0, "attributes": outcome.state,
                    "private": outcome.private, "status": outcome.is_tainted.then_some("tainted")}],
            }));
        }
        self.cloud.sandbox.write("tofu/terraform.tfstate", state.to_string());
    }

    fn address(&self) -> String {
        format!("registry.opentofu.org/hashicorp/{}", self.provider)
    }
}

/// What is observed under Trestle only.
#[derive(Debug, Default)]
pub struct Remarks {
    /// Its warnings and its error.
    pub messages: String,
    /// The action in a preview of the same program afterwards.
    pub next_action: String,
}

pub struct UnderTrestle {
    package: Package,
    cloud: Cloud,
    resources: BTreeMap<String, Resource>,
}

impl UnderTrestle {
    pub fn new(package: &Package) -> Self {
        Self { package: package.clone(), cloud: Cloud::new(), resources: BTreeMap::new() }
    }

    /// Each round has a new process, as each `pulumi up` has.
    pub fn round(&mut self, walks: &[Walk], round: usize) -> Vec<(Outcome, Remarks)> {
        let plugin = self.cloud.store.plugin(&self.package);
        let run = |walk: &Walk| {
            let suffix = walk.type_name.strip_prefix(&self.package.name).unwrap();
            let token = self.package.token(&camel_case(suffix));
            let resource = self.resources.entry(walk.name.clone());
            let resource = resource.or_insert_with(|| Resource::new(&token, &walk.name));
            let inputs = walk.shape.for_pulumi(&walk.configs[round]);
            let result = match inputs {
                Value::Null if resource.id.is_empty() => Ok("same"),
                Value::Null => plugin.delete(resource).map(|()| "delete"),
                _ => plugin.up(resource, inputs.clone()).map(|step| step.op),
            };
            let mut messages = plugin.take_warnings();
            messages.extend(result.as_ref().err().map(|error| error.message.clone()));
            let mut record = stored_record(&resource.outputs);
            let outcome = Outcome {
                action: result.unwrap_or("error").into(),
                requests: self.cloud.take_requests().remove(&walk.name).unwrap_or_default(),
                state: record["state"].take(),
                private: record["private"].take(),
                is_tainted: resource.outputs["__tainted"] == true,
                cloud: self.cloud.object(walk),
            };
            let next_action = match &*outcome.action {
                "same" | "delete" | "error" => "same",
                _ => plugin.preview(resource, inputs).map_or("error", |step| step.op),
            };
            plugin.take_log();
            self.cloud.take_requests();
            (outcome, Remarks { messages: messages.join("\n"), next_action: next_action.into() })
        };
        walks.iter().map(run).collect()
    }
}
