//! `scripts/review-pulumi-aws`, on two small checkouts in the layout of pulumi-aws.

use crate::support::*;

const REVIEWED: &str = r#"package provider

var resources = map[string]*tfbridge.ResourceInfo{
	"aws_a": {Tok: awsResource(aMod, "A")},
	"aws_b": {
		Fields: map[string]*tfbridge.SchemaInfo{
			"name": tfbridge.AutoName("name", 64, "-"), // A brace in a comment: }
		},
	},
	"aws_c": computeID("name"),
}

var runtimes = []schema.EnumValueSpec{
	{Name: "Old", Value: "old"},
}

func applyTags() { merge("}") }
"#;

fn patch(hunk: &str, added: &str) -> String {
    format!(
        "Subject: A patch\n\ndiff --git a/x.go b/x.go\n--- a/x.go\n+++ b/x.go\n@@ {hunk} @@\n+{added}\n"
    )
}

fn checkout(sandbox: &Sandbox, name: &str, code: &str, types: &[&str], patches: &[(&str, String)]) {
    sandbox.write(&format!("{name}/provider/resources.go"), code);
    sandbox.write(&format!("{name}/provider/resources_test.go"), name);
    let types =
        types.iter().map(|it| (format!("aws_{it}"), json!({"current": format!("aws:{it}")})));
    let metadata = json!({"auto-aliasing": {"resources": Value::from_iter(types)}});
    let folder = format!("{name}/provider/cmd/pulumi-resource-aws");
    sandbox.write(&format!("{folder}/bridge-metadata.json"), metadata.to_string());
    for (file, contents) in patches {
        sandbox.write(&format!("{name}/patches/{file}.patch"), contents);
    }
}

fn review(sandbox: &Sandbox, old: &str, new: &str) -> Run {
    sandbox
        .run(&tool("python/bin/python"), &[&format!("{ROOT}/scripts/review-pulumi-aws"), old, new])
}

#[test]
fn the_review_lists_what_a_mapping_hides_and_nothing_else() {
    let sandbox = Sandbox::new();
    let patches = [("0001-Kept", patch("-1 +1", "kept")), ("0002-Dropped", patch("-1 +1", "old"))];
    checkout(&sandbox, "old", REVIEWED, &["a", "b", "c"], &patches);

    let same = REVIEWED.replace(": computeID", ":    computeID").replace("A brace", "One");
    let same = same.replace(r#"Value: "old""#, r#"Value: "new""#);
    let same = same.replace(r#""A")}"#, r#""Renamed")}"#).replace('\n', "\r\n");
    checkout(&sandbox, "same", &format!("\u{feff}{same}"), &["a", "b", "c"], &patches);
    assert_eq!(review(&sandbox, "old", "same").ok().stdout.matches("No change.").count(), 4);

    let new = REVIEWED.replace("64", "32").replace("merge(", "mergeAll(");
    let new = new.replace(r#""A")}"#, r#""A"), UnheardOfCallback: call}"#);
    let patches = [("0001-Added", patch("-1 +1", "new")), ("0002-Kept", patch("-9 +9", "kept"))];
    checkout(&sandbox, "new", &new, &["a", "b", "d"], &patches);
    sandbox.write("new/upstream/version/VERSION", "6.47.0\n");
    let run = review(&sandbox, "old", "new").ok().says("-> 6.47.0");
    let run = run.says(r#"+"name": tfbridge.AutoName("name", 32, "-"),"#);
    let is_entry =
        |line: &&str| ["new:", "gone:", "changed:"].iter().any(|it| line.starts_with(it));
    let expected = [
        "new: resource aws_d (aws:d)",
        "gone: resource aws_c (aws:c)",
        "new: aws_a",
        "changed: aws_b",
        "changed: provider/resources.go",
        "new: Added",
        "gone: Dropped",
    ];
    assert_eq!(Vec::from_iter(run.stdout.lines().filter(is_entry)), expected);

    review(&sandbox, "old", "new/provider").failed().says("give a checkout of pulumi-aws");
}
