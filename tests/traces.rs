//! `trestle trace` with no provider at hand: the five defining cases, replayed from their
//! recordings, and the command line. docs/traces.md says how to record the cases again.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::io::Write;
use std::process::{Command, Stdio};

use fs_err as fs;
use serde_json::{Value, json};

fn files(case: &str) -> [String; 2] {
    let folder = format!("{}/tests/recordings/{case}", env!("CARGO_MANIFEST_DIR"));
    ["trace", "recording"].map(|file| format!("{folder}/{file}.jsonl"))
}

/// Runs `trestle trace`, which must end with `code`, and returns its stdout followed by its stderr.
#[track_caller]
fn trace(code: i32, args: &[&str], input: &str) -> String {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_trestle"));
    command.arg("trace").args(args).env_clear().env("HOME", home.path()).current_dir(&home);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // The command may exit without reading its input.
    child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{args:?}: {text}");
    text
}

/// The calls of a trace that has been replayed with no differences.
struct Replayed(Vec<Value>);

impl Replayed {
    #[track_caller]
    fn of(case: &str, findings: &[&str]) -> Self {
        let [file, recording] = files(case);
        let report = trace(0, &["replay", &file, "--recording", &recording], "");
        assert!(report.ends_with(" the same, 0 different, 0 skipped\n"), "{report}");

        let audit = trace((!findings.is_empty()).into(), &["audit", &file, "--json"], "");
        let audit: Value = serde_json::from_str(&audit).unwrap();
        let calls = audit["calls"].as_array().unwrap().iter();
        let notes = calls.flat_map(|call| call["notes"].as_array().unwrap());
        assert_eq!(Vec::from_iter(notes.map(|note| &note["kind"])), findings);

        let text = fs::read_to_string(file).unwrap();
        Self(text.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    /// What each call of `method` has at `pointer`.
    fn each(&self, method: &str, pointer: &str) -> Value {
        let method = format!("/pulumirpc.ResourceProvider/{method}");
        let calls = self.0.iter().filter(|call| call["method"] == method);
        calls.map(|call| call.pointer(pointer).cloned().unwrap_or_default()).collect()
    }

    /// The paths in each Diff's reply.
    fn diffs(&self) -> Value {
        let paths = |entries: &Value| {
            Value::from_iter(entries.as_object().into_iter().flat_map(|it| it.keys().cloned()))
        };
        assert_eq!(
            self.each("Diff", "/response/changes").as_array().unwrap().last().unwrap(),
            "DIFF_NONE"
        );
        self.each("Diff", "/response/detailedDiff").as_array().unwrap().iter().map(paths).collect()
    }
}

#[test]
fn an_empty_tag_is_a_value() {
    let case = Replayed::of("empty-tag", &[]);
    assert_eq!(case.each("Create", "/response/properties/tags"), json!([{"a": "", "b": "x"}]));
    assert_eq!(
        case.each("Update", "/response/properties/tagsAll"),
        json!([{"a": "", "b": "", "c": ""}])
    );
    assert_eq!(case.diffs(), json!([["tags.b", "tags.c"], []]));
}

#[test]
fn an_imported_object_of_nulls_is_an_empty_object() {
    let case = Replayed::of("imported-empty-object", &[]);
    assert_eq!(case.each("Read", "/response/properties/targetFailovers"), json!([[{}]]));
    assert_eq!(case.diffs(), json!([[]]));
}

#[test]
fn one_added_grant_is_one_line_and_a_reorder_is_none() {
    let case = Replayed::of("added-grant", &[]);
    assert_eq!(case.diffs(), json!([["accessControlPolicy.grants[0]"], []]));
}

#[test]
fn computed_values_in_lists_inside_sets_are_kept() {
    let case = Replayed::of("computed-in-sets", &[]);
    assert!(case.each("Create", "/response/properties/sets/0/lists/0/id")[0].is_string());
    assert_eq!(case.diffs(), json!([[]]));
}

#[test]
fn defaults_in_sets_apply_once_and_a_multiplied_element_is_refused() {
    let case = Replayed::of("defaults-in-sets", &["failed"]);
    let roles =
        [0, 1, 2].map(|at| case.each("Update", &format!("/response/properties/members/{at}/role")));
    assert_eq!(json!(roles), json!([["MEMBER"], ["MEMBER"], ["OWNER"]]));
    assert_eq!(case.diffs(), json!([["members[0]"], []]));
    assert!(case.each("Create", "/errors/0")[1].as_str().unwrap().contains("but 4"));
}

#[test]
fn a_replay_fails_if_the_provider_is_asked_for_something_else_or_for_less() {
    let [file, recording] = files("empty-tag");
    let whole = fs::read_to_string(file).unwrap();
    let replay = |text: &str| trace(1, &["replay", "-", "--recording", &recording], text);
    let report = replay(&whole.replace(r#""c":"""#, r#""c":"x""#));
    assert!(
        report.contains("the nearest recorded request differs at config.value.tags.c"),
        "{report}"
    );

    let until_update = whole.lines().take_while(|line| !line.contains("ResourceProvider/Update"));
    let report = replay(&Vec::from_iter(until_update).join("\n"));
    assert!(report.contains("a change to aws_s3_bucket that Trestle did not ask for"), "{report}");
}

#[test]
fn a_last_line_that_is_cut_short_is_a_warning() {
    let [file, recording] = files("computed-in-sets");
    let cut =
        fs::read_to_string(file).unwrap().replace('\n', "\r\n") + r#"{"method":"/pulumirpc.Res"#;
    let warning = format!(
        "warning: standard input: line {} starts an entry that is cut short",
        cut.lines().count()
    );
    for args in [&["audit", "-"][..], &["redact", "-"], &["replay", "-", "--recording", &recording]]
    {
        assert_eq!(trace(0, args, &cut).matches(&warning).count(), 1, "{args:?}");
    }
}

#[test]
fn what_cannot_run_says_why() {
    let [file, recording] = files("computed-in-sets");
    let [other, _] = files("empty-tag");
    let newer = r#"{"recording":3}"#;
    for (args, input, cause) in [
        (&["audit", "missing.jsonl"][..], "", "missing.jsonl"),
        (&["audit", "-"], "", "holds no calls to a provider"),
        (&["audit", "-"], "{\"method\":\"x\"}\nUpdating (dev):", "line 2 is not a JSON object"),
        (&["audit", "-"], "{\"version\":3}", "line 1 has no `method`"),
        (&["audit", &recording], "", "line 1 is part of a recording"),
        (&["replay", &file], "", "--provider"),
        (&["replay", &file, "--provider", "./terraform-provider-fw"], "", "no such file"),
        (&["replay", &file, "--recording", &file], "", "line 1 is not part of a recording"),
        (&["replay", &file, "--recording", "-"], newer, "has the recording format 3"),
        (&["replay", &other, "--recording", &recording], "", "has calls to aws, and none to fw"),
        (&["replay", "-", "--recording", &recording, "--update"], "", "--update needs a file"),
        (&["redact", &file, &recording], "", "several files need --out"),
        (&["redact", &file, &other, "--out", "shared"], "", "need names, and different ones"),
    ] {
        let error = trace(2, args, input);
        assert!(error.contains(cause), "{args:?}: {error}");
    }
}
