//! No secret shows in the stack's file, in the CLI's output or in Trestle's log.

use crate::support::*;

/// Every secret has this in it, those that the test providers make too.
const MARKER: &str = "SECRET-";

fn hidden(place: &str, round: u8) -> Value {
    json!({"fn::secret": format!("{MARKER}{place}-{round}")})
}

/// A secret in every place that can hold one. The second round edits each and reorders the set.
fn program(round: u8) -> Value {
    let bare = |place: &str| format!("{MARKER}{place}-{round}");
    let mut program = json!({"resources": {}, "variables": {}, "outputs": {}});
    for provider in SDKS {
        let mut grants = vec![
            json!({"key": "a", "value": hidden("element", round)}),
            json!({"key": "b", "value": "open"}),
            json!({"key": "c", "secret": bare("sensitive-in-set")}),
        ];
        grants.rotate_left(round.into());
        let thing = json!({
            "value": hidden("top", round),
            "password": bare("sensitive"),
            "passwordWo": bare("write-only"), "passwordWoVersion": round,
            "login": {"key": "open", "value": hidden("nested", round), "secret": bare("sensitive-nested")},
            "rules": [{"key": "open"}, {"value": hidden("list", round)}],
            "grants": grants,
            "tags": {"open": "open", "closed": hidden("map", round)},
        });
        let settings = format!("{provider}Settings");
        let values = json!({
            "labels": ["open", hidden("set", round)],
            "tags": {"fn::secret": {bare("key"): "x"}},
            "text": format!("${{{settings}.token}}"),
            "strings": [format!("${{{settings}.generated}}"), format!("${{{provider}.token}}")],
        });
        let rewritten = json!({"caseless": hidden("respelled", round)});
        let kind = |name: &str| format!("{provider}:{name}");
        let additional = json!({"options": {"additionalSecretOutputs": ["chosen"]}});
        program = merged(
            &program,
            json!({
                "variables": {&settings: {"fn::invoke": {"function": format!("{provider}:index:getSettings")}}},
                "resources": {
                    provider: declared(&kind("Thing"), "web", thing),
                    format!("{provider}Values"): declared(&kind("Values"), "web", values),
                    format!("{provider}Rewritten"): declared(&kind("Normalising"), "web", rewritten),
                    format!("{provider}Chosen"): merged(&declared(&kind("Values"), "chosen", json!({})), additional),
                },
                "outputs": {&settings: format!("${{{settings}}}")},
            }),
        );
    }
    merged(
        &program,
        json!({"resources": {
            "fw": {"properties": {
                "anything": {"open": "open", "deep": [1, {"closed": hidden("dynamic", round)}]},
                "login": {"secretWo": bare("write-only-nested")},
            }},
            "secretId": declared("fw:SecretId", "web", json!({"value": round.to_string()})),
        }}),
    )
}

/// Runs a command and searches all that it leaves, whatever its outcome.
#[track_caller]
fn searched(stack: &Stack, args: &[&str]) -> Run {
    let run = stack.pulumi(args);
    let log = stack.read("trestle.log");
    let (relayed, own): (Vec<_>, Vec<_>) = log.lines().partition(|it| it.contains(" provider: "));
    // A provider can log what it reads before Trestle has seen it, and keys are not searched for.
    let unseen = ["drifted", "imported", "key"].map(|place| format!("{MARKER}{place}"));
    let relayed = unseen.iter().fold(relayed.join("\n"), |log, text| log.replace(text, ""));
    let places = [
        ("output", run.text()),
        ("stack file", stack.stack_file()),
        ("log", own.join("\n")),
        ("provider's log", relayed),
    ];
    for (place, text) in places {
        let leaks = Vec::from_iter(text.lines().filter(|it| it.to_uppercase().contains(MARKER)));
        assert!(leaks.is_empty(), "{args:?} left in the {place}: {leaks:#?}");
    }
    run
}

#[test]
fn no_secret_shows_in_a_whole_life() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    for provider in SDKS {
        let default_tags = json!({"tags": {"owner": format!("{MARKER}default-tag")}});
        stack.config(json!({
            format!("{provider}:token"): secret(format!("{MARKER}config")),
            format!("{provider}:defaultTags"): secret(default_tags),
        }));
    }
    stack.env("TF_LOG", "trace").env("TF_LOG_PATH", &stack.write("trestle.log", ""));
    stack.program(&program(1));
    searched(&stack, &["up", "--skip-preview=false"]).ok().says("open");
    let web = cloud.object("fw_thing", "web");
    assert_eq!(web["tags_all"]["owner"], format!("{MARKER}default-tag"));
    assert_eq!(web["password_wo"], format!("{MARKER}write-only-1"));

    for provider in SDKS {
        let kind = format!("{provider}_thing");
        let drifted = |place: &str| format!("{MARKER}drifted-{place}");
        cloud.drift(&kind, "web", json!({
            "value": drifted("top"),
            "password": drifted("sensitive"),
            "tags": {"closed": drifted("map")},
            "tags_all": {"closed": drifted("map"), "owner": drifted("default-tag")},
            "rules": [{"key": "open"}, {"value": drifted("list")}],
            "grants": [{"key": "a", "value": drifted("element")}, {"key": "d", "secret": drifted("new")}],
        }));
        let values = format!("{provider}_values");
        cloud.drift(&values, "web", json!({"labels": [drifted("set"), "open"]}));
        cloud.drift(&values, "chosen", json!({"chosen": drifted("additional")}));
        cloud.drift(
            &kind,
            "found",
            json!({
                "password": format!("{MARKER}imported"),
                "token": format!("{MARKER}imported-token"),
                "grants": [{"key": "a", "secret": format!("{MARKER}imported-in-set")}],
            }),
        );
    }
    searched(&stack, &["refresh", "--skip-preview=false"]).ok();

    stack.program(&program(2));
    let quoted = [
        "top-2",
        "sensitive-2",
        "write-only-2",
        "element-2",
        "config",
        "drifted-top",
        "token/web@1",
    ];
    let quoted = quoted.map(|it| format!("{MARKER}{it}")).join(", ");
    let on_things = |op: &str, fault: Value| {
        let rule =
            |provider| merged(&fault, json!({"on": op, "type": format!("{provider}_thing")}));
        cloud.faults(SDKS.map(rule).into());
    };
    on_things("update", json!({"error": format!("refused {quoted}"), "detail": quoted}));
    searched(&stack, &["up", "--continue-on-error"]).failed().says("refused [secret]");
    on_things("update", json!({"panic": format!("crashed {quoted}")}));
    searched(&stack, &["up"]).failed().says("crashed [secret]");
    on_things("update", json!({"warning": format!("beware {quoted}")}));
    searched(&stack, &["up", "--skip-preview=false"]).ok().says("beware [secret]");

    let [sdk, fw] = SDKS.map(|provider| token(provider, "Thing"));
    stack.write_import_file(&[(&sdk, "sdkFound", "found"), (&fw, "fwFound", "found")]);
    searched(&stack, &["import", "--file=import.json", "--protect=false", "--generate-code=false"])
        .ok();

    // The secrets are hidden, not lost. Only write-only values are never stored as outputs.
    let state = stack.state();
    for provider in SDKS {
        let outputs = &state[provider]["outputs"];
        assert_eq!(outputs["login"]["key"], "open");
        assert_eq!(outputs["login"]["value"], secret(format!("{MARKER}nested-2")));
        assert!(!outputs.to_string().contains("write-only"), "{outputs}");
        let found = &state[&format!("{provider}Found")];
        assert_eq!(found["inputs"]["password"], secret(format!("{MARKER}imported")));
    }
    searched(&stack, &["destroy"]).ok();
    let deleted =
        cloud.calls("delete").into_iter().find(|it| it["type"] == "fw_secret_id").unwrap();
    assert_eq!(deleted["prior_state"]["id"], format!("{MARKER}id/web"));

    let log = stack.read("trestle.log");
    let is_an_apply =
        |line: &&str| line.contains("ApplyResourceChange") && line.contains("duration=");
    assert!(log.lines().filter(is_an_apply).any(|line| line.contains("Thing::sdk")), "{log}");
}

#[test]
fn the_provider_does_not_inherit_the_keys_to_the_stack() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.env("PULUMI_ACCESS_TOKEN", "unused").env("CLOUD_TOKEN", "for the provider");
    stack.resources(json!({"web": declared("fw:Thing", "web", json!({}))})).up();
    let names = cloud.calls("start").pop().unwrap()["env"].take();
    let has = |name: &str| names.as_array().unwrap().contains(&name.into());
    assert!(has("CLOUD_TOKEN"));
    for name in ["PULUMI_CONFIG", "PULUMI_ACCESS_TOKEN", "PULUMI_CONFIG_PASSPHRASE"] {
        assert!(!has(name), "{name} is in {names}");
    }
}

#[test]
fn helm_values_stay_secret_when_the_provider_rewrites_them_as_json() {
    let (cluster, helm) = (Kubernetes::start(), Package::upstream("helm"));
    let stack = Stack::with(&[&helm]);
    stack.config(json!({"helm:kubernetes": secret(cluster.config())}));
    let template = json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "charted"}, "data": {"password": "{{ .Values.db.password }}"},
    });
    stack.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n");
    stack.write("chart/templates/map.yaml", template.to_string());
    let password = format!("{MARKER}helm<1");
    let values = format!("db:\n  password: {password}\n  port: 300\nwait: true\nspace: default\n");
    let program = |values: Value| {
        let inputs = json!({"chart": "./chart", "namespace": "default", "values": [values]});
        stack.resources(json!({"app": declared("helm:Release", "app", inputs)}))
    };
    stack.write("trestle.log", "");
    stack.trace("trace.jsonl");
    program(json!({"fn::secret": values}));
    searched(&stack, &["up"]).ok().without_warnings();
    searched(&stack, &["up", "--refresh", "--expect-no-changes"]).ok();
    let map = cluster.get("/api/v1/namespaces/default/configmaps/charted");
    assert_eq!(map["data"]["password"], password);
    let outputs = stack.state()["app"]["outputs"].clone();
    assert!(is_secret(&outputs["metadata"]["values"]), "{outputs}");
    let common = ["wait", "timeout", "namespace"].map(|name| &outputs[name]);
    assert_eq!(json!(common), json!([true, 300, "default"]));

    // The audit finds the leak in the same trace with the mark taken off.
    stack.trestle(&["trace", "audit", "trace.jsonl"]).omits("came back bare");
    let leaky = stack
        .read("trace.jsonl")
        .lines()
        .map(|line| {
            let mut call: Value = serde_json::from_str(line).unwrap();
            if let Some(metadata) = call.pointer_mut("/response/properties/metadata") {
                *metadata = reveal(metadata);
            }
            format!("{call}\n")
        })
        .collect::<String>();
    stack.write("leaky.jsonl", leaky);
    let audit = stack.trestle(&["trace", "audit", "leaky.jsonl"]).failed().omits(MARKER);
    audit.says("outputs metadata.values: a secret came back bare");
    stack.trestle(&["trace", "redact", "leaky.jsonl"]).ok().omits(MARKER);

    program(json!(values)).up().changed(json!({"app": "update"}));
    assert!(text(&stack.state()["app"]["outputs"]["metadata"]["values"]).contains(MARKER));
}

#[test]
fn a_secret_that_becomes_a_number_stays_secret() {
    // By a copy: the output `unix` is the number that a secret trigger spells.
    let time = Package::upstream("time");
    let plugin = Plugin::start(&Sandbox::new(), &time, json!({}));
    let inputs =
        json!({"rfc3339": "2001-09-09T01:46:40Z", "triggers": {"at": secret("1000000000")}});
    let moment = plugin.create(&time.token("Static"), "moment", inputs).outputs;
    assert_eq!((&moment["unix"], &moment["year"]), (&secret(1_000_000_000), &json!(2001)));

    // By an upgrade, which renames `oldLabel` and makes `size` a number. The new program sets neither.
    let cloud = TestCloud::within(&Sandbox::new());
    let [old, new] = [1, 2].map(|release| cloud.plugin(&cloud.release("fw", release)));
    let inputs = json!({"name": "web", "oldLabel": secret("hidden"), "size": secret("42")});
    let mut thing = old.create(&token("fw", "Versioned"), "web", inputs);
    let mut refreshed = thing.clone();
    new.refresh(&mut refreshed).unwrap();
    thing.ignore_changes = vec!["label".into(), "size".into()];
    new.up(&mut thing, json!({"name": "web"})).unwrap();
    for outputs in [refreshed.outputs, thing.outputs] {
        assert_eq!((&outputs["label"], &outputs["size"]), (&secret("hidden"), &secret(42)));
    }

    // By a move, which renames `text`. No input explains the mark, as with `additionalSecretOutputs`.
    let inputs = json!({"name": "box", "text": secret("77")});
    let mut source = new.create(&token("fw", "Source"), "box", inputs);
    cloud.drift("fw_source", "box", json!({"value": "77"}));
    source.inputs = json!({"name": "box"});
    source.urn = Resource::new(&token("fw", "Target"), "box").urn;
    source.ignore_changes = vec!["value".into()];
    new.up(&mut source, json!({"name": "box"})).unwrap();
    assert_eq!(source.outputs["value"], secret("77"));
}

#[test]
fn a_secret_is_masked_in_the_encodings_of_a_real_providers_errors() {
    let external = Package::upstream("external");
    let plugin = Plugin::start(&Sandbox::new(), &external, json!({}));
    let script = r#"
import base64, json, sys, urllib.parse as url
raw = sys.stdin.read()
text = json.loads(raw)["key"]
data = b"me:" + text.encode()
forms = [raw, json.dumps(text), url.quote(text), url.quote_plus(text), text.splitlines()[1],
         base64.b64encode(data).decode(), base64.urlsafe_b64encode(data).decode().rstrip("=")]
sys.exit("".join(f"<{form}>" for form in forms))
"#;
    let key = secret("a \"<é?>\"\nsecond line");
    let arguments = json!({"programs": ["python3", "-c", script], "query": {"key": key}});
    let error = plugin.invoke(&external.token("getExternal"), arguments).unwrap_err().message;
    let expected = r#"<{"key":"[secret]"}><"[secret]"><[secret]><[secret]><[secret]><bWU6[secret]><bWU6[secret]>"#;
    assert!(error.contains(expected), "{error}");

    // Go's `%q`.
    let time = Package::upstream("time");
    let plugin = Plugin::start(&Sandbox::new(), &time, json!({}));
    let moment = Resource::new(&time.token("Static"), "moment");
    let error =
        plugin.check(&moment, json!({"rfc3339": secret("hush\u{1}\"é\u{a0}")})).unwrap_err();
    assert!(error.message.contains("[secret]") && !error.message.contains("hush"), "{error:?}");
}

#[test]
fn taking_the_mark_off_an_input_takes_it_off_the_outputs() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let program = |mark: &dyn Fn(Value) -> Value| {
        let thing = json!({
            "value": mark(json!("top-level")), "size": mark(json!(4321)),
            "tags": {"off": mark(json!("in-a-map")), "on": hidden("kept", 1)},
            "grants": [{"key": "a", "value": mark(json!("in-a-set"))}],
        });
        let resources = SDKS.map(|it| (it, declared(&format!("{it}:Thing"), "web", thing.clone())));
        stack.resources(Value::from_iter(resources))
    };
    let places = ["/value", "/size", "/tags/off", "/tagsAll/off", "/grants/0/value", "/tagsAll/on"];
    let marks = |provider: &str| {
        let state = stack.state();
        places.map(|place| is_secret(state[provider]["outputs"].pointer(place).unwrap()))
    };
    program(&|value| json!({"fn::secret": value})).up();
    assert_eq!(SDKS.map(marks), [[true; 6]; 2]);

    program(&|value| value).up().changed(json!({"fw": "update", "sdk": "update"}));
    assert_eq!(SDKS.map(marks), [[false, false, false, false, false, true]; 2]);
    assert!(cloud.calls("update").is_empty());
    stack.preview_is_empty();
}
