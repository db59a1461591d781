//! A mistake gives one clear message and changes nothing.

use crate::support::*;

/// The YAML host would catch these itself, so the program is untyped Python.
#[test]
fn a_mistake_in_a_resource_is_named_once() {
    let random = Package::upstream("random");
    let stack = Stack::on_old_cli();
    stack.wrap(&random, "3.9.0");
    let program = |kind: &str, properties: Value| json!({"port": {"type": random.token(kind), "properties": properties}});
    stack.python_resources(program("Integer", json!({"min": 1, "max": 9}))).up();
    let before = stack.state()["port"].clone();

    let mistakes = [
        ("Integer", json!({"min": 1, "max": 9, "keeprs": {"a": "b"}}), ["keeprs", "keepers"]),
        ("Integer", json!({"min": 1, "max": [9]}), ["max", "number"]),
        ("Integer", json!({"min": 1, "max": 9, "keepers": {"a": {}}}), ["keepers.a", "string"]),
        ("Integer", json!({"min": 1}), ["max", "required"]),
        ("Intger", json!({"min": 1, "max": 9}), ["Intger", "Integer"]),
    ];
    for (kind, properties, words) in mistakes {
        let up = stack.python_resources(program(kind, properties)).up_fails();
        let errors =
            Vec::from_iter(up.errors().into_iter().filter(|it| !it.contains("update failed")));
        assert_eq!(errors.len(), 1, "in {up}");
        assert!(words.iter().all(|word| errors[0].contains(word)), "expected {words:?} from {up}");
        up.changed(json!({}));
    }
    assert_eq!(stack.state()["port"], before);
}

#[test]
fn a_source_that_is_no_working_provider_is_refused_with_the_cause() {
    let stack = Stack::new();
    let project = stack.read("Pulumi.yaml");
    let exits = "echo 'the licence file is unreadable' >&2; exit 3";
    let sources = [
        (stack.path("terraform-provider-absent"), "no such file"),
        (stack.write("terraform-provider-text", "notes"), "not executable"),
        (stack.script("terraform-provider-other", "echo Good morning"), "Good morning"),
        (stack.script("terraform-provider-exits", exits), "the licence file is unreadable"),
    ];
    for (path, cause) in sources {
        let add = stack.try_add("trestle", &[&path]).failed().says(&path);
        assert_eq!(add.text().matches(cause).count(), 1, "expected {cause:?} once from {add}");
    }
    assert_eq!(stack.read("Pulumi.yaml"), project);
    assert!(!stack.exists("sdks"));
}

#[test]
fn a_recording_that_cannot_be_written_is_one_warning() {
    let sandbox = Sandbox::new();
    let cloud = TestCloud::within(&sandbox);
    let mut paths = vec![sandbox.path("no/such/folder")];
    if cfg!(target_os = "linux") {
        // It can be opened, and then refuses every write as a full disk does.
        paths.push("/dev/full".into());
    }
    for (made_before, path) in paths.iter().enumerate() {
        sandbox.env("TRESTLE_RECORD", path);
        let plugin = cloud.plugin(&Package::test("sdk"));
        plugin.create(&token("sdk", "Anonymous"), "a", json!({}));
        assert_eq!(cloud.count("sdk_anonymous"), made_before + 1);
        let [warning] = plugin.take_warnings().try_into().unwrap();
        assert!(warning.contains(&format!("cannot record to {path}")), "{warning}");
    }
}
