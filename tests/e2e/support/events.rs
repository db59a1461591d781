//! What the engine did or would do in one command, from its events and its `--diff` text.

use serde_json::{Value, json};

use super::Run;
use super::state::name_of;

impl Run {
    /// What happens to each resource that is not the same, such as `{"pet": "replace"}`. The stack
    /// itself and default providers are left out.
    pub fn changes(&self) -> Value {
        let mut changes = serde_json::Map::new();
        for step in self.steps().filter(|step| !is_implicit(step)) {
            match step["op"].as_str().unwrap() {
                "same" | "refresh" | "create-replacement" | "delete-replaced" => None,
                op => changes.insert(name_of(step).into(), op.into()),
            };
        }
        changes.into()
    }

    /// Asserts [`Run::changes`].
    #[track_caller]
    pub fn changed(self, expected: Value) -> Self {
        assert_eq!(self.changes(), expected, "in {self}");
        self
    }

    /// The last event of a resource's main step: `op`, `diffs`, `keys`, and `old` and `new` with
    /// their `inputs` and `outputs`. Secrets are masked.
    #[track_caller]
    pub fn step(&self, name: &str) -> &Value {
        let main = |step: &&Value| name_of(step) == name && step["op"] != "delete-replaced";
        match self.steps().filter(main).last() {
            Some(step) => step,
            None => panic!("no step for {name} in {self}"),
        }
    }

    /// A resource's operations in the order in which they started.
    pub fn ops(&self, name: &str) -> Vec<&str> {
        let steps = self.payloads("resourcePreEvent").map(|it| &it["metadata"]);
        let steps = steps.filter(|step| name_of(step) == name);
        steps.map(|step| step["op"].as_str().unwrap()).collect()
    }

    /// A resource's detailed diff, such as `{"tags.x": "add", "length": "update-replace"}`.
    pub fn diff(&self, name: &str) -> Value {
        let steps = self.steps().filter(|step| name_of(step) == name);
        let entries = steps.filter_map(|step| step["detailedDiff"].as_object());
        entries.last().map_or(json!({}), |entries| {
            let kinds = entries.iter();
            Value::from_iter(kinds.map(|(path, entry)| (path.clone(), entry["diffKind"].clone())))
        })
    }

    /// The lines marked `+`, `-` or `~` that the CLI first drew under a resource, with runs of
    /// spaces made one.
    #[track_caller]
    pub fn drawn(&self, name: &str) -> Vec<String> {
        let urn = format!("::{name}]");
        let mut lines = self.stdout.lines().map(str::trim);
        let found = lines.any(|line| line.starts_with("[urn=") && line.ends_with(&urn));
        assert!(found, "{name} is not drawn in {self}");
        let is_heading = |line: &str| line.ends_with(')') && line.contains(": (");
        lines
            .take_while(|line| !is_heading(line) && !line.starts_with("--outputs"))
            .take_while(|line| *line != "Resources:")
            .filter(|line| line.starts_with(['+', '-', '~']))
            .map(|line| Vec::from_iter(line.split_whitespace()).join(" "))
            .collect()
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.diagnostics("warning")
    }

    pub fn errors(&self) -> Vec<&str> {
        self.diagnostics("error")
    }

    /// The errors about one resource, joined. There must be some.
    #[track_caller]
    pub fn error_of(&self, name: &str) -> String {
        let errors = self.payloads("diagnosticEvent").filter(|it| it["severity"] == "error");
        let errors = errors.filter(|it| it["urn"].is_string() && name_of(it) == name);
        let text = String::from_iter(errors.filter_map(|it| it["message"].as_str()));
        assert!(!text.is_empty(), "no error about {name} came from {self}");
        text
    }

    #[track_caller]
    pub fn without_warnings(self) -> Self {
        assert!(self.warnings().is_empty(), "warnings came from {self}");
        self
    }

    fn diagnostics(&self, severity: &str) -> Vec<&str> {
        let events = self.payloads("diagnosticEvent");
        let events = events.filter(|event| event["severity"] == severity);
        events.filter_map(|it| it["message"].as_str()).collect()
    }

    /// Each step as it started and again as it ended, which is when a refresh knows its operation.
    fn steps(&self) -> impl Iterator<Item = &Value> {
        assert!(!self.events.is_empty(), "no events came from {self}");
        let events = self.events.iter();
        let steps =
            events.filter_map(|it| it.get("resourcePreEvent").or(it.get("resOutputsEvent")));
        steps.map(|step| &step["metadata"])
    }

    fn payloads(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        assert!(!self.events.is_empty(), "no events came from {self}");
        self.events.iter().filter_map(move |event| event.get(kind))
    }
}

fn is_implicit(step: &Value) -> bool {
    let token = step["type"].as_str().unwrap();
    token == "pulumi:pulumi:Stack"
        || token.starts_with("pulumi:providers:") && name_of(step).starts_with("default")
}
