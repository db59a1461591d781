//! A provider whose cloud is a map in memory, and which fails as a test tells it to.
//!
//! | Type | Members | Stored under |
//! |---|---|---|
//! | `acme_thing` | `name` and `zone` replace; `value`; `password`, which no read sees | Its name, which must be free, or else a generated ID |
//! | `acme_note` | `path` and `zone` replace; `value` | Its path, over whatever is there. The ID is made from the zone |
//! | `acme_slot` | As `acme_note` | The same, with a generated ID that a read must match |

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use async_trait::async_trait;
use bytes::Bytes;
use serde_json::json;

use crate::{
    cty::{Catalog, Fault, Function, Kind, Schema, Value, json, testing::block},
    provider::*,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Script {
    /// The next validation gets no answer.
    ValidationBreaks,
    /// A plan that has a name is refused.
    RefusesNames,
    /// An apply makes its change and returns an error.
    AppliesWithError,
    /// An apply changes nothing, and returns the plan with an error, as the legacy SDK does.
    RefusesLikeLegacySdk,
    /// A delete changes nothing, and returns the object.
    KeepsDeleted,
}

#[derive(Default)]
pub struct Cloud {
    pub objects: BTreeMap<String, Value>,
    pub script: Option<Script>,
    /// `create`, `update`, `delete` and `read`, in order.
    pub calls: Vec<&'static str>,
    serial: usize,
}

#[derive(Clone, Default)]
pub struct Scripted(Arc<Mutex<Cloud>>);

impl Scripted {
    pub fn cloud(&self) -> MutexGuard<'_, Cloud> {
        self.0.lock().unwrap()
    }
}

fn key(state: &Value) -> String {
    let mut keys = ["path", "name", "id"].into_iter().filter_map(|name| state.get(name).as_str());
    keys.next().unwrap().into()
}

fn answer<T>(value: T, error: Option<&str>) -> Reply<T> {
    let diagnostics = error.map(|summary| Diagnostic {
        severity: Severity::Error,
        summary: summary.into(),
        detail: String::new(),
        path: Vec::new(),
    });
    Ok(Answer { value, diagnostics: diagnostics.into_iter().collect() })
}

fn instance(state: Value) -> Instance {
    Instance { state, ..Instance::default() }
}

fn unscripted<T>() -> Reply<T> {
    Err(Failure::Unimplemented("this method"))
}

impl Catalog for Scripted {
    fn provider(&self) -> Result<Schema, Fault> {
        Ok(Schema { version: 0, block: block(json!({})) })
    }

    fn names(&self, kind: Kind) -> Vec<&str> {
        if kind == Kind::Resource { vec!["acme_note", "acme_slot", "acme_thing"] } else { vec![] }
    }

    fn schema(&self, kind: Kind, name: &str) -> Result<Option<Schema>, Fault> {
        let mut members = json!({"id computed": "string", "zone": "string", "value": "string"});
        let own: &[_] =
            if name == "acme_thing" { &["name", "password"] } else { &["path required"] };
        own.iter().for_each(|member| members[member] = "string".into());
        Ok((kind == Kind::Resource).then(|| Schema { version: 0, block: block(members) }))
    }

    fn function_names(&self) -> Vec<&str> {
        Vec::new()
    }

    fn function(&self, _: &str) -> Result<Option<Function>, Fault> {
        Ok(None)
    }
}

#[async_trait]
impl Provider for Scripted {
    async fn catalog(&self) -> Result<Arc<dyn Catalog>, Failure> {
        Ok(Arc::new(self.clone()))
    }

    async fn validate(&self, _: Kind, _: &Subject, _: &Value) -> Reply<()> {
        match self.cloud().script.take_if(|it| *it == Script::ValidationBreaks) {
            Some(_) => Err(Failure::Broken("connection reset".into())),
            None => answer((), None),
        }
    }

    async fn upgrade_state(&self, subject: &Subject, state: &Versioned) -> Reply<Value> {
        let json = json::parse(state.json.as_bytes()).unwrap();
        answer(json::decode(&json, &subject.schema.block.ty).unwrap(), None)
    }

    async fn read(&self, subject: &Subject, current: &Instance) -> Reply<Instance> {
        let mut cloud = self.cloud();
        cloud.calls.push("read");
        let mut found = cloud.objects.get(&key(&current.state)).cloned().unwrap_or_default();
        if subject.name == "acme_slot" && found.get("id") != current.state.get("id") {
            found = Value::Null;
        }
        if let Some(password) = found.get_mut("password") {
            password.clone_from(current.state.get("password"));
        }
        answer(instance(found), None)
    }

    async fn plan(
        &self,
        subject: &Subject,
        prior: &Instance,
        proposed: &Value,
        _: &Value,
    ) -> Reply<Planned> {
        let script = self.cloud().script;
        let mut planned = proposed.clone();
        if prior.state.is_null() {
            *planned.get_mut("id").unwrap() = Value::Unknown;
        }
        let replacing = ["name", "path", "zone"].into_iter();
        let replacing = replacing.filter(|name| subject.schema.block.members.contains_key(*name));
        let is_refused =
            script == Some(Script::RefusesNames) && proposed.get("name").as_str().is_some();
        let planned = Planned {
            instance: instance(planned),
            replace_paths: replacing.map(|name| vec![name.into()]).collect(),
            legacy: script == Some(Script::RefusesLikeLegacySdk),
        };
        answer(planned, is_refused.then_some("invalid name"))
    }

    async fn plan_delete(&self, _: &Subject, prior: &Instance) -> Reply<Bytes> {
        answer(prior.private.clone(), None)
    }

    async fn apply(
        &self,
        subject: &Subject,
        prior: &Value,
        planned: &Instance,
        _: &Value,
    ) -> Reply<Applied> {
        let applied =
            |state, error| answer(Applied { instance: instance(state), legacy: false }, error);
        let (mut cloud, mut state) = (self.cloud(), planned.state.clone());
        match cloud.script {
            Some(Script::RefusesLikeLegacySdk) => return applied(state, Some("refused")),
            Some(Script::KeepsDeleted) => return applied(prior.clone(), None),
            _ => {}
        }
        if state.is_null() {
            cloud.calls.push("delete");
            cloud.objects.remove(&key(prior));
            return applied(state, None);
        }
        if prior.is_null() {
            cloud.serial += 1;
            let id = match &*subject.name {
                "acme_note" => format!("hash{}", state.get("zone").as_str().unwrap_or_default()),
                _ => format!("id{}", cloud.serial),
            };
            *state.get_mut("id").unwrap() = Value::string(&id);
            if subject.name == "acme_thing" && cloud.objects.contains_key(&key(&state)) {
                return applied(Value::Null, Some("already exists"));
            }
        }
        cloud.calls.push(if prior.is_null() { "create" } else { "update" });
        cloud.objects.insert(key(&state), state.clone());
        applied(state, (cloud.script == Some(Script::AppliesWithError)).then_some("quota exceeded"))
    }

    async fn warm_up(&self) {}

    async fn stop(&self) {}

    async fn shut_down(&self) {}

    async fn validate_config(&self, _: &Schema, _: &Value) -> Reply<()> {
        unscripted()
    }

    async fn configure(&self, _: &Schema, _: &Value) -> Reply<()> {
        unscripted()
    }

    async fn upgrade_identity(&self, _: &Subject, _: &Versioned) -> Reply<Value> {
        unscripted()
    }

    async fn move_state(&self, _: &Subject, _: MoveSource<'_>) -> Reply<Instance> {
        unscripted()
    }

    async fn import(&self, _: &Subject, _: ImportKey<'_>) -> Reply<Vec<Instance>> {
        unscripted()
    }

    async fn list(
        &self,
        _: &Subject,
        _: ListQuery<'_>,
        _: &mut (dyn FnMut(Listed) -> bool + Send),
    ) -> Reply<()> {
        unscripted()
    }

    async fn read_data(&self, _: &Subject, _: &Value) -> Reply<Value> {
        unscripted()
    }

    async fn open_ephemeral(&self, _: &Subject, _: &Value) -> Reply<(Value, Lease)> {
        unscripted()
    }

    async fn renew_ephemeral(&self, _: &Subject, _: &Lease) -> Reply<Lease> {
        unscripted()
    }

    async fn close_ephemeral(&self, _: &Subject, _: &Lease) -> Reply<()> {
        unscripted()
    }

    async fn plan_action(&self, _: &Subject, _: &Value) -> Reply<()> {
        unscripted()
    }

    async fn invoke_action(
        &self,
        _: &Subject,
        _: &Value,
        _: &mut (dyn FnMut(String) + Send),
    ) -> Reply<()> {
        unscripted()
    }

    async fn call(&self, _: &str, _: &Function, _: &[Value]) -> Reply<Value> {
        unscripted()
    }
}
