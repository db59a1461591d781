//! What the arguments of `package add` do to a project and to its stack.

use crate::support::*;

#[test]
fn filters_take_patterns_and_report_what_matches_nothing() {
    let (stack, random) = (Stack::new(), Package::upstream("random"));
    let typo = random.clone().include(&["random_pte"]);
    stack
        .try_add("trestle", &typo.args())
        .failed()
        .says("the nearest name is random_pet")
        .says("empty");
    stack.trestle(&[&["wrap", "--out=out"], &typo.args()[..]].concat()).failed().says("random_pet");
    assert!(!stack.exists("out") && !stack.exists("sdks"));

    let random = random.include(&["random_p*", "random_uiud"]).flag("--exclude", "*word");
    stack.add(&random).says("warning").says("the nearest name is random_uuid");
    let mut plugin = Plugin::launch(&stack, TRESTLE);
    plugin.parameterize(&random.args()).unwrap();
    let schema = plugin.schema();
    assert_eq!(
        Vec::from_iter(schema["resources"].as_object().unwrap().keys()),
        [&random.token("Pet")]
    );
}

#[test]
fn up_with_a_refresh_changes_over_to_a_wider_package() {
    let random = Package::upstream("random");
    let stack = Stack::with(&[&random.clone().include(&["random_pet"])]);
    let through_explicit = json!({"provider": "${explicit}"});
    let mut resources = json!({
        "explicit": {"type": "pulumi:providers:random"},
        "pet": {"type": "random:index:Pet"},
        "other": {"type": "random:index:Pet", "options": through_explicit},
    });
    stack.resources(resources.clone()).up();

    stack.add(&random.clone().include(&["random_pet", "random_uuid"]));
    resources["id"] = json!({"type": "random:index:Uuid"});
    resources["otherId"] = json!({"type": "random:index:Uuid", "options": through_explicit});
    let up = stack.resources(resources.clone()).pulumi(&["up", "--refresh"]).ok();
    up.changed(json!({"explicit": "update", "id": "create", "otherId": "create"}));
    stack.preview_is_empty();

    // Providers as an older Trestle or the Go bridge stored them.
    let file = stack.root("without.json");
    let mut export = stack.pulumi(&["stack", "export"]).ok().json();
    for resource in export["deployment"]["resources"].as_array_mut().unwrap() {
        for side in ["inputs", "outputs"] {
            resource.get_mut(side).and_then(Value::as_object_mut).map(|it| it.remove("__package"));
        }
    }
    stack.pulumi(&["stack", "import", "--file", &stack.write(&file, export.to_string())]).ok();
    stack.pulumi(&["up", "--expect-no-changes"]).ok().changed(json!({}));

    stack.add(&random);
    resources["order"] = json!({"type": "random:index:Shuffle", "properties": {"inputs": ["a"]}, "options": through_explicit});
    stack
        .resources(resources)
        .pulumi(&["up", "--refresh"])
        .failed()
        .says("once without `--refresh`");
    stack.up().changed(json!({"order": "create"}));
}

#[test]
fn up_with_a_refresh_changes_over_to_a_new_version() {
    let (stack, real) = (Stack::new(), Package::upstream("random").path);
    let release = |version: &str| {
        let script = format!("echo {version} >>{}; exec {real}", stack.path("launched"));
        Package::at(
            "random",
            &stack.script(&format!("terraform-provider-random_v{version}"), &script),
        )
    };
    stack.add(&release("1.0.0"));
    stack.resources(json!({
        "explicit": {"type": "pulumi:providers:random"},
        "pet": {"type": "random:index:Pet", "options": {"provider": "${explicit}"}},
    }));
    stack.up();
    stack.add(&release("2.0.0"));
    stack.pulumi(&["up", "--refresh"]).ok().changed(json!({"explicit": "update"}));
    stack.write("launched", "");
    stack.refresh_is_empty();
    assert_eq!(stack.read("launched").trim(), "2.0.0");
}
