//! Providers that are not built or used in the usual way run as they do under OpenTofu.

use crate::support::*;

#[test]
fn a_provider_on_pythons_tf_framework_lives_a_whole_life() {
    let sandbox = Sandbox::new();
    let python = tool("python-tf/bin/python");
    let start = format!("exec '{python}' '{ROOT}/tests/providers/python/notes.py'");
    let notes = Package::at("notes", &sandbox.script("terraform-provider-notes", &start));
    let note = |file: &str, text: &str| json!({"path": sandbox.path(file), "text": text});

    let module = json!({"resource": {"notes_note": {"a": note("theirs", "one")}}});
    Tofu::new(&sandbox, &[&notes]).module(&module).apply();
    assert_eq!(sandbox.read("theirs"), "one");

    let plugin = Plugin::start(&sandbox, &notes, json!({}));
    let mut resource = plugin.create(&notes.token("Note"), "a", note("ours", "one"));
    assert_eq!(sandbox.read("ours"), "one");
    assert_eq!(plugin.refresh(&mut resource).unwrap().op, "same");
    assert_eq!(plugin.up(&mut resource, note("ours", "two")).unwrap().op, "update");
    assert_eq!(sandbox.read("ours"), "two");
    plugin.delete(&mut resource).unwrap();
    assert!(!sandbox.exists("ours"));
}

#[test]
fn a_provider_can_run_a_program_that_starts_providers() {
    let (sandbox, external) = (Sandbox::new(), Package::upstream("external"));
    let tofu = Tofu::new(&sandbox, &[&external, &Package::upstream("random")]);
    let pet = json!({"resource": {"random_pet": {"a": {}}}});
    sandbox.write("inner/main.tf.json", pet.to_string());
    let plan = format!(
        r#"TF_CLI_CONFIG_FILE='{}' TF_CLI_ARGS= '{}' -chdir='{}' plan -detailed-exitcode >&2
        echo "{{\"exit\": \"$?\"}}""#,
        sandbox.path("tofu/tofurc"),
        tool("tofu/bin/tofu"),
        sandbox.path("inner"),
    );
    let program = [sandbox.script("plan", &plan)];
    let planned_a_change = json!({"exit": "2"});

    tofu.module(&json!({"data": {"external": {"a": {"program": program}}}})).apply();
    let theirs = &tofu.state()["resources"][0]["instances"][0]["attributes"];
    assert_eq!(theirs["result"], planned_a_change);

    let plugin = Plugin::start(&sandbox, &external, json!({}));
    let ours = plugin.invoke(&external.token("getExternal"), json!({"programs": program}));
    assert_eq!(ours.unwrap()["result"], planned_a_change);
}
