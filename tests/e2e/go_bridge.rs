//! The recorded answers of Pulumi's Go bridge, in `tests/go-bridge-answers`.

use itertools::Itertools;

use crate::support::*;

/// The answer called `name`. Under `scripts/test --rival`, `ask` gets it from the live Go bridge
/// and the recording is written anew; otherwise `ask` is not called.
#[track_caller]
pub fn recorded(name: &str, ask: impl FnOnce() -> Value) -> Value {
    let file = format!("{ROOT}/tests/go-bridge-answers/{name}.json");
    if cfg!(feature = "rival") {
        let answer = laid_out(&ask(), 0);
        for local in [ROOT, "/e2e-", "127.0.0.1"] {
            assert!(!answer.contains(local), "{name} depends on this run, by {local}:\n{answer}");
        }
        // Another test may be reading it.
        let draft = format!("{file}.draft");
        fs_err::write(&draft, answer + "\n").unwrap();
        fs_err::rename(draft, &file).unwrap();
    }
    let answer = fs_err::read(&file).expect("scripts/test --rival records it");
    serde_json::from_slice(&answer).unwrap()
}

/// JSON with a line for each entry of the top two levels, so that it is small and diffs by line.
fn laid_out(value: &Value, depth: usize) -> String {
    let below = |value| laid_out(value, depth + 1);
    let (open, lines, close) = match value {
        Value::Array(items) if depth < 2 => ('[', items.iter().map(below).collect(), ']'),
        Value::Object(entries) if depth < 2 => {
            let lines = entries.iter().map(|(key, it)| format!("{}: {}", json!(key), below(it)));
            ('{', lines.collect(), '}')
        }
        _ => (' ', Vec::new(), ' '),
    };
    if lines.is_empty() {
        return value.to_string();
    }
    let indent = " ".repeat(depth);
    let lines = lines.iter().map(|line| format!("{indent} {line}")).join(",\n");
    format!("{open}\n{lines}\n{indent}{close}")
}

/// The Go bridge serving `package` in `sandbox`, configured with `config`.
#[track_caller]
pub fn start(sandbox: &Sandbox, package: &Package, config: Value) -> Plugin {
    let plugin = Plugin::go_bridge(sandbox, package);
    plugin.configure(config).unwrap();
    plugin
}
