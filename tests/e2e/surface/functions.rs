//! The functions that a provider defines, and `terraformConfig`.

use crate::go_bridge::{self, recorded};
use crate::support::*;

#[test]
fn functions_give_what_opentofu_gets() {
    let (sandbox, fw) = (Sandbox::new(), Package::test("fw"));
    let mixed = json!({"kept_as_is": [1, "two", {"": true}], "empty": {}});
    let calls = [
        ("upper", json!({"text": "é"}), r#"upper("é")"#.to_owned()),
        ("join", json!({"separator": "-", "parts": ["a", ""]}), r#"join("-", "a", "")"#.into()),
        ("join", json!({"separator": "-"}), r#"join("-")"#.into()),
        ("orDefault", json!({"text": ""}), r#"or_default("")"#.into()),
        ("echo", json!({"value": mixed}), format!("echo({mixed})")),
        ("splitPair", json!({"text": "a=b"}), r#"split_pair("a=b")"#.into()),
    ];
    let tofu = Tofu::new(&sandbox, &[&fw]);
    let expressions = Vec::from_iter(calls.iter().map(|call| format!("provider::fw::{}", call.2)));
    let module = format!(
        "terraform {{\n required_providers {{\n fw = {{}}\n }}\n}}\n\
         output \"all\" {{\n value = [{}]\n}}\n",
        expressions.join(", ")
    );
    sandbox.write("tofu/main.tf", module);
    tofu.apply();
    let answers = tofu.state()["outputs"]["all"]["value"].take();

    let plugin = Plugin::start(&sandbox, &fw, json!({}));
    for (position, (name, arguments, _)) in calls.into_iter().enumerate() {
        let answer = &answers[position];
        let expected = match name {
            "splitPair" => {
                json!({"pairKey": answer["pair_key"], "pairValue": answer["pair_value"]})
            }
            _ => json!({"result": answer}),
        };
        assert_eq!(plugin.invoke(&fw.token(name), arguments).unwrap(), expected, "{name}");
    }
    // OpenTofu sends a null argument in a form that the Framework cannot read.
    let defaulted = plugin.invoke(&fw.token("orDefault"), json!({})).unwrap();
    assert_eq!(defaulted, json!({"result": "default"}));
}

#[test]
fn a_function_keeps_secrets_and_explains_its_failures() {
    let fw = Package::test("fw");
    let plugin = Plugin::start(&Sandbox::new(), &fw, json!({}));
    let upper = plugin.invoke(&fw.token("upper"), json!({"text": secret("hush")})).unwrap();
    assert_eq!(upper, json!({"result": secret("HUSH")}));
    for (name, arguments, cause) in [
        ("fail", json!({"message": "out of cheese"}), "out of cheese"),
        ("splitPair", json!({"text": secret("hush-hush")}), "`text`: "),
        ("upper", json!({}), "`text` is required"),
        ("upper", json!({"text": ["a"]}), "`text` must be a string"),
        ("upper", json!({"text": "a", "txet": "b"}), "`txet` is not an argument"),
        ("join", json!({"separator": "", "parts": "a"}), "`parts` must be an array"),
    ] {
        let message = plugin.invoke(&fw.token(name), arguments).unwrap_err().message;
        assert!(message.contains(cause), "{name}: {message}");
        assert!(!message.contains("hush"), "{message}");
    }
}

#[test]
fn terraform_config_is_the_go_bridges() {
    let config = json!({
        "token": "hush",
        "retries": "3",
        "defaultTags": r#"{"tags": {"costCentre": ""}}"#,
        "endpoints": [{"url": "a"}],
    });
    let sdk = Package::test("sdk");
    let result_from = |plugin: Plugin| {
        let request = json!({"tok": "pulumi:providers:sdk/terraformConfig", "args": {}});
        plugin.call("Call", request)["return"]["result"].take()
    };
    let theirs = recorded("terraform-config", || {
        reveal(&result_from(go_bridge::start(&Sandbox::new(), &sdk, config.clone())))
    });
    let ours = result_from(Plugin::start(&Sandbox::new(), &sdk, config));
    assert_eq!(reveal(&ours), theirs);
    assert_eq!(ours["default_tags"], secret(json!([{"tags": {"costCentre": ""}}])));
    assert!(ours.as_object().unwrap().values().all(is_secret), "{ours}");
}
