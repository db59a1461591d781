use super::*;
use crate::{
    pulumi::testing::secret,
    trace::testing::{URN, call, source},
};

fn output(entries: &[Json], as_json: bool) -> (Verdict, String) {
    let mut printed = Vec::new();
    let verdict = audit(&source(entries), Output { to: &mut printed, as_json }).unwrap();
    (verdict, String::from_utf8(printed).unwrap())
}

/// The kind and the path of each finding.
fn found(entries: &[Json]) -> Vec<String> {
    let (verdict, printed) = output(entries, true);
    let report: Json = serde_json::from_str(&printed).unwrap();
    let calls = report["calls"].as_array().unwrap().iter();
    let notes = calls.flat_map(|call| call["notes"].as_array().unwrap());
    let found =
        Vec::from_iter(notes.map(|note| {
            [&note["kind"], &note["path"]].into_iter().filter_map(Json::as_str).join(" ")
        }));
    assert_eq!(verdict == Verdict::Clean, found.is_empty());
    found
}

fn create(inputs: Json, outputs: Json) -> Json {
    call("Create", json!({"properties": inputs}), json!({"id": "1", "properties": outputs}))
}

fn diff(old_inputs: Json, olds: Json, news: Json, mut reply: Json) -> Json {
    reply["changes"] = "DIFF_SOME".into();
    call("Diff", json!({"oldInputs": old_inputs, "olds": olds, "news": news}), reply)
}

#[test]
fn inputs_that_are_missing_from_the_outputs() {
    let inputs = json!({
        "tags": {"a": "", "b": "x"}, "empty": [], "words": ["", "a"], "rules": [{"a": 1, "b": {}}],
    });
    let outputs = json!({"tags": {"b": "X"}, "words": ["a"], "rules": [{"a": 1}]});
    assert_eq!(
        found(&[create(inputs, outputs)]),
        ["lost-input empty", "lost-input rules[0].b", "lost-input tags.a", "lost-input words"]
    );
    let inputs = json!({
        "__defaults": ["acl"], "acl": "private", "passwordWo": secret(json!("x")), "none": null,
        "set": [{"a": 1}, {"b": 2}, {"b": 2}],
    });
    assert_eq!(found(&[create(inputs, json!({"set": [{"b": 2, "c": 3}, {"a": 1}]}))]), [""; 0]);
}

#[test]
fn null_elements_that_the_program_did_not_write() {
    let reply = json!({"properties": {"a": {"b": [null]}, "c": [{}]}, "inputs": {"d": [1, null]}});
    let import = call("Read", json!({"properties": {}}), reply);
    assert_eq!(found(&[import]), ["null-element d", "null-element a.b"]);
    assert_eq!(found(&[create(json!({"a": [null]}), json!({"a": [null]}))]), [""; 0]);
}

#[test]
fn diffs_that_mark_more_than_changed() {
    let update = || json!({"kind": "UPDATE"});
    let detailed = |entries| json!({"detailedDiff": entries});
    let shifted = detailed(json!({"s[0]": update(), "s[1]": update(), "s[2]": {}}));
    for (old_inputs, olds, news, reply, is_excessive) in [
        ("bc", "bc", "abc", shifted.clone(), true),
        ("bc", "bc", "abc", detailed(json!({"s": update()})), true),
        ("bc", "bc", "abc", json!({"diffs": ["s"]}), true),
        ("bc", "bc", "abc", detailed(json!({"s[0]": {}})), false),
        ("bc", "bc", "bca", json!({"diffs": ["s"]}), false),
        // A set that comes back sorted, a list that is reordered, and drift.
        ("cb", "bc", "cba", shifted.clone(), true),
        ("bc", "bc", "cba", shifted.clone(), false),
        ("abc", "xy", "abc", shifted.clone(), false),
    ] {
        let [old_inputs, olds, news] =
            [old_inputs, olds, news].map(|it| json!({"s": Vec::from_iter(it.chars())}));
        let trace = [diff(old_inputs, olds, news, reply)];
        assert_eq!(found(&trace) == ["excess-diff s"], is_excessive, "{}", trace[0]);
    }
}

#[test]
fn the_true_delta_is_printed() {
    let stored = |key: &str| json!({"key": key, "uid": "computed"});
    let [a, b, c] = ["a", "b", "c"].map(|key| json!({"key": key}));
    let entries =
        json!({"s[0].key": {"kind": "UPDATE"}, "s[1].key": {"kind": "UPDATE"}, "s[2]": {}});
    let trace = [diff(
        json!({"s": [b, a]}),
        json!({"s": [stored("a"), stored("b")]}),
        json!({"s": [b, a, c]}),
        json!({"detailedDiff": entries}),
    )];
    assert_eq!(
        output(&trace, false).1,
        "line 1: Diff web (x:index/thing:Thing)\n  \
         diff s: marks 3 elements, but 1 changed: added [{\"key\":\"c\"}], removed []\n\n\
         1 finding in 1 call\n"
    );
}

#[test]
fn a_diff_after_an_apply_unless_something_else_changed() {
    let (state, drifted) = (json!({"a": 1}), json!({"a": 2}));
    let again = |olds: &Json| diff(json!({}), olds.clone(), state.clone(), json!({"diffs": ["a"]}));
    let made = || create(state.clone(), state.clone());
    let config = call("DiffConfig", json!({"olds": {}, "news": {"tags": "x"}}), json!({}));
    assert_eq!(found(&[made(), again(&state)]), ["diff-after-apply"]);
    assert_eq!(found(&[made(), again(&drifted)]), [""; 0]);
    assert_eq!(found(&[made(), config, again(&state)]), [""; 0]);
}

#[test]
fn bare_secrets_are_found_and_never_shown() {
    let hidden = |text: &str| secret(json!(text));
    let inputs =
        json!({"tags": {"a": hidden("hunter-1"), "b": hidden("ab")}, "key": hidden("hunter-2")});
    let outputs = json!({
        "tags": {"a": hidden("hunter-1"), "b": "ab"}, "key": "hunter-2", "other": "ab",
        "tagsAll": {"a": "hunter-1", "default": "x-hunter-3"},
    });
    let trace = [
        create(json!({"early": "hunter-1"}), json!({})),
        call("Configure", json!({"args": {"tag": hidden("hunter-3")}}), json!({})),
        create(inputs.clone(), outputs),
        call("Create", json!({"properties": inputs}), json!("code = Unknown desc = bad hunter-2")),
    ];
    let bare = ["tags.b", "tagsAll.a", "tagsAll.default"].map(|path| format!("bare-secret {path}"));
    assert_eq!(found(&trace)[1..4], bare);
    assert_eq!(found(&trace)[4..], ["failed", "bare-secret"]);
    for as_json in [false, true] {
        let (_, printed) = output(&trace, as_json);
        assert!(
            printed.contains("failed: bad [secret]") && !printed.contains("hunter"),
            "{printed}"
        );
    }
}

#[test]
fn a_rewritten_document_and_a_number_are_bare_secrets() {
    let inputs = json!({
        "values": secret(json!(["db:\n  password: hunter22\n  port: 5432\ntls: true\n"])),
        "pin": secret(json!("8642")),
    });
    let mut outputs = inputs.clone();
    outputs["metadata"] = json!({
        "values": r#"{"db":{"password":"hunter22","port":5432},"tls":true}"#,
        "pin": 8642, "port": 5432, "tls": true,
    });
    assert_eq!(
        found(&[create(inputs, outputs)]),
        ["bare-secret metadata.pin", "bare-secret metadata.values"]
    );
}

#[test]
fn a_secret_whose_mark_was_taken_off_is_no_finding() {
    let outputs = json!({"a": "hunter22", "arn": "arn/hunter22"});
    let request = json!({
        "oldInputs": {"a": secret(json!("hunter22"))}, "news": {"a": "hunter22"},
        "olds": {"a": secret(outputs["a"].clone()), "arn": secret(outputs["arn"].clone())},
    });
    assert_eq!(found(&[call("Update", request, json!({"properties": outputs}))]), [""; 0]);
}

#[test]
fn failed_unfinished_and_slow_calls() {
    let logged = |method, progress: &str, seconds: u64| {
        let mut entry = call(method, json!({}), json!({}));
        (entry["progress"], entry["duration"]) =
            (progress.into(), (seconds * 1_000_000_000).into());
        entry
    };
    let trace = [
        call("DiffConfig", json!({}), json!("rpc error: code = Unimplemented desc = no")),
        call("Check", json!({}), json!({"failures": [{"reason": "too long"}]})),
        logged("Read", "request_started", 0),
        logged("Read", "response_completed", 2),
        logged("Diff", "response_completed", 7),
        logged("Delete", "request_started", 0),
        json!({"method": "/pulumirpc.Engine/Log", "errors": ["not a provider's"]}),
    ];
    assert_eq!(found(&trace), ["failed", "unfinished"]);
    let report: Json = serde_json::from_str(&output(&trace, true).1).unwrap();
    let slowest =
        json!({"line": 5, "method": "Diff", "preview": false, "subject": URN, "seconds": 7.0});
    assert_eq!((&report["slowest"][0], &report["slowest"][1]["line"]), (&slowest, &json!(4)));
}
