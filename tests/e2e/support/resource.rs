//! The calls that the engine makes for one resource, without the cost of the CLI.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Plugin, RpcError, merged, text};

/// What the engine stores about a resource. It belongs to no process, so it can go from one
/// [`Plugin`] to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resource {
    pub urn: String,
    /// Empty while the resource does not exist.
    pub id: String,
    pub inputs: Value,
    pub outputs: Value,
    /// Sent with Diff and Update. The engine's copying of old inputs is not imitated.
    #[serde(skip)]
    pub ignore_changes: Vec<String>,
}

impl Resource {
    /// A resource that does not exist yet. `Package::token` makes the token.
    pub fn new(token: &str, name: &str) -> Self {
        Self {
            urn: format!("urn:pulumi:test::test::{token}::{name}"),
            id: String::new(),
            inputs: json!({}),
            outputs: json!({}),
            ignore_changes: Vec::new(),
        }
    }

    fn forget(&mut self) {
        (self.id, self.inputs, self.outputs) = (String::new(), json!({}), json!({}));
    }
}

/// What Check and Diff decided.
#[derive(Clone, Debug)]
pub struct Step {
    /// `create`, `same`, `update` or `replace`; after a refresh also `delete`.
    pub op: &'static str,
    /// The detailed diff, spelt as `Run::diff` spells it: `{"tags.x": "add"}`.
    pub diff: Value,
    /// The checked inputs.
    pub inputs: Value,
    /// Diff's whole reply, or null where Diff was not called.
    pub reply: Value,
}

impl Plugin {
    /// Makes a resource exist with these inputs, and returns it.
    #[track_caller]
    pub fn create(&self, token: &str, name: &str, inputs: Value) -> Resource {
        let mut resource = Resource::new(token, name);
        self.up(&mut resource, inputs).unwrap();
        resource
    }

    /// The checked inputs. Failures become an error.
    pub fn check(&self, resource: &Resource, inputs: Value) -> Result<Value, RpcError> {
        use base64::prelude::*;
        let seed = BASE64_STANDARD.encode(rand::random::<[u8; 32]>());
        let request = json!({
            "urn": resource.urn, "olds": resource.inputs, "news": inputs, "randomSeed": seed,
        });
        self.checked("Check", request)
    }

    /// Diff alone, against inputs that are already checked.
    pub fn diff(&self, resource: &Resource, inputs: Value) -> Result<Step, RpcError> {
        let reply = self.try_call("Diff", change(resource, &inputs))?;
        let entries = reply["detailedDiff"].as_object().unwrap().iter();
        let kind = |entry: &Value| text(&entry["kind"]).to_lowercase().replace('_', "-");
        let kinds = Vec::from_iter(entries.map(|(path, entry)| (path.clone(), kind(entry))));
        let replaces = reply["replaces"] != json!([])
            || kinds.iter().any(|(_, kind)| kind.ends_with("replace"));
        let op = match reply["changes"].as_str().unwrap() {
            "DIFF_NONE" => "same",
            "DIFF_UNKNOWN" if inputs == resource.inputs => "same",
            _ if replaces => "replace",
            _ => "update",
        };
        let diff = Value::from_iter(kinds);
        Ok(Step { op, diff, inputs, reply })
    }

    /// Check, then Diff if the resource exists.
    pub fn preview(&self, resource: &Resource, inputs: Value) -> Result<Step, RpcError> {
        let inputs = self.check(resource, inputs)?;
        match resource.id.is_empty() {
            true => Ok(without_diff("create", inputs)),
            false => self.diff(resource, inputs),
        }
    }

    /// The outputs that a preview of `step` gives to the program.
    pub fn planned(&self, resource: &Resource, step: &Step) -> Result<Value, RpcError> {
        let (method, request) = match step.op {
            "same" => return Ok(resource.outputs.clone()),
            "update" => ("Update", change(resource, &step.inputs)),
            _ => ("Create", json!({"urn": resource.urn, "properties": step.inputs})),
        };
        let request = merged(&request, json!({"preview": true}));
        Ok(self.try_call(method, request)?["properties"].take())
    }

    /// Previews, then creates, updates or replaces. Partial state is stored before its error is
    /// returned.
    pub fn up(&self, resource: &mut Resource, inputs: Value) -> Result<Step, RpcError> {
        let step = self.preview(resource, inputs.clone())?;
        match step.op {
            "same" => resource.inputs = step.inputs.clone(),
            "create" => self.apply_create(resource, &step.inputs)?,
            "update" => self.apply_update(resource, &step.inputs)?,
            _ => {
                let (mut old, mut new) = (resource.clone(), resource.clone());
                new.forget();
                let inputs = self.check(&new, inputs)?;
                if step.reply["deleteBeforeReplace"] == true {
                    self.delete(resource)?;
                    self.apply_create(resource, &inputs)?;
                } else {
                    self.apply_create(resource, &inputs)?;
                    self.delete(&mut old)?;
                }
            }
        }
        Ok(step)
    }

    /// Read, then the engine's backwards Diff from the refreshed state to the old inputs. The kinds
    /// in the result are as the provider gave them, so a value that appeared is a `delete`.
    pub fn refresh(&self, resource: &mut Resource) -> Result<Step, RpcError> {
        let before = resource.inputs.clone();
        let request = json!({
            "urn": resource.urn, "id": resource.id,
            "properties": resource.outputs, "inputs": resource.inputs,
        });
        self.read(resource, request)?;
        match resource.id.is_empty() {
            true => Ok(without_diff("delete", before)),
            false => self.diff(resource, before),
        }
    }

    /// The Read of an import. The result's `id` is empty if there is no such resource.
    pub fn import(&self, token: &str, name: &str, id: &str) -> Result<Resource, RpcError> {
        let mut resource = Resource::new(token, name);
        let request = json!({"urn": resource.urn, "id": id, "properties": {}});
        self.read(&mut resource, request)?;
        Ok(resource)
    }

    pub fn delete(&self, resource: &mut Resource) -> Result<(), RpcError> {
        let request = json!({
            "urn": resource.urn, "id": resource.id,
            "properties": resource.outputs, "oldInputs": resource.inputs,
        });
        self.try_call("Delete", request)?;
        resource.forget();
        Ok(())
    }

    fn read(&self, resource: &mut Resource, request: Value) -> Result<(), RpcError> {
        let mut reply = self.try_call("Read", request)?;
        (resource.id, resource.outputs) = (text(&reply["id"]), reply["properties"].take());
        if resource.id.is_empty() {
            resource.forget();
        } else if let Some(inputs) = reply.get("inputs") {
            resource.inputs = inputs.clone();
        }
        Ok(())
    }

    fn apply_create(&self, resource: &mut Resource, inputs: &Value) -> Result<(), RpcError> {
        let result = self.try_call("Create", json!({"urn": resource.urn, "properties": inputs}));
        if let Some(state) = state_in(&result) {
            resource.id = text(&state["id"]);
            resource.inputs = inputs.clone();
            resource.outputs = state["properties"].clone();
        }
        result.map(drop)
    }

    fn apply_update(&self, resource: &mut Resource, inputs: &Value) -> Result<(), RpcError> {
        let result = self.try_call("Update", change(resource, inputs));
        if let Some(state) = state_in(&result) {
            resource.outputs = state["properties"].clone();
        }
        result.map(|_| resource.inputs = inputs.clone())
    }
}

/// The request of Diff and of Update.
fn change(resource: &Resource, inputs: &Value) -> Value {
    json!({
        "urn": resource.urn, "id": resource.id, "olds": resource.outputs,
        "oldInputs": resource.inputs, "news": inputs, "ignoreChanges": resource.ignore_changes,
    })
}

fn without_diff(op: &'static str, inputs: Value) -> Step {
    let (diff, reply) = (json!({}), Value::Null);
    Step { op, diff, inputs, reply }
}

fn state_in(result: &Result<Value, RpcError>) -> Option<&Value> {
    result.as_ref().map_or_else(|error| error.partial.as_ref(), Some)
}
