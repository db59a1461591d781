//! Actions: `local_command` and `aws_sns_publish` on protocol 5, and `fw_announce` on protocol 6.

use std::thread;

use crate::{assets::text_asset, support::*};

const ANNOUNCE: &str = "fw:index/announceAction:AnnounceAction";

/// A program whose one action runs `script` in the project's folder.
#[cfg(feature = "slow")]
fn command(script: &str, triggers: Value) -> Value {
    let properties = json!({"command": "sh", "arguments": ["-c", script], "triggers": triggers});
    json!({"run": {"type": "local:index:CommandAction", "properties": properties}})
}

fn messages(plugin: &Plugin) -> Vec<String> {
    plugin.take_log().iter().map(|entry| text(&entry["message"])).collect()
}

#[test]
#[cfg(feature = "slow")]
fn a_command_runs_when_it_is_new_or_changed_and_again_after_a_failure() {
    let stack = Stack::with(&[&Package::upstream("local")]);
    let script =
        "test ! -e broken || { echo it is broken >&2; exit 3; }; printf x >>runs; expr 40 + 2";
    stack.resources(command(script, json!({"release": 1})));
    stack.pulumi(&["up", "--skip-preview=false"]).ok().changed(json!({"run": "create"})).says("42");
    assert_eq!(stack.read("runs"), "x");

    stack.resources(command(script, json!({"release": 2}))).write("broken", "");
    stack.up_fails().says("it is broken");
    fs_err::remove_file(stack.path("broken")).unwrap();
    let retried = stack.pulumi(&["up", "--refresh"]).ok().changed(json!({"run": "update"}));
    assert_eq!(retried.diff("run"), json!({"triggers": "update"}));
    assert_eq!(stack.read("runs"), "xx");
}

#[test]
#[cfg(feature = "slow")]
fn ctrl_c_stops_a_command_and_the_next_up_runs_it() {
    let stack = Stack::with(&[&Package::upstream("local")]);
    let script = "printf x >>runs; test -e quick || exec sleep 3600";
    let up = stack.resources(command(script, Value::Null)).spawn(&["up"]);
    let up = up.until("the command runs", || stack.exists("runs"));
    up.interrupt();
    up.wait().failed();
    let state = stack.state();
    assert_eq!(state.names(), [""; 0]);
    assert_eq!(state.0["deployment"].get("pending_operations"), None);

    stack.write("quick", "");
    stack.up().changed(json!({"run": "create"}));
    stack.preview_is_empty();
    stack.refresh_is_empty();
    stack.destroy();
    assert_eq!(stack.read("runs"), "xx");
}

#[test]
#[cfg(feature = "slow")]
fn a_message_is_published_to_a_topic_that_the_same_program_makes() {
    let moto = Moto::start();
    let aws = Package::upstream("aws").include(&["aws_sns_topic", "aws_sns_publish"]);
    let stack = moto.stack(&aws);
    let mut program =
        json!({"topic": {"type": "aws:index:SnsTopic", "properties": {"name": "news"}}});
    let publish = |message: &str| {
        let properties = json!({"topicArn": "${topic.arn}", "message": message});
        json!({"type": "aws:index:SnsPublishAction", "properties": properties})
    };
    program["publish"] = publish("first");
    stack.resources(program.clone()).pulumi(&["up", "--skip-preview=false"]).ok();

    let queue = moto.ask("sqs", "create_queue", json!({"QueueName": "inbox"}))["QueueUrl"].take();
    let topic = text(&stack.state()["topic"]["outputs"]["arn"]);
    let subscription = json!({
        "TopicArn": topic, "Protocol": "sqs", "Attributes": {"RawMessageDelivery": "true"},
        "Endpoint": topic.replace(":sns:", ":sqs:").replace(":news", ":inbox"),
    });
    moto.ask("sns", "subscribe", subscription);
    program["publish"] = publish("second");
    let up = stack.resources(program).pulumi(&["up", "--skip-preview=false"]).ok();
    up.changed(json!({"publish": "update"}));
    stack.up().changed(json!({}));
    stack.destroy();
    let received =
        moto.ask("sqs", "receive_message", json!({"QueueUrl": queue, "MaxNumberOfMessages": 10}));
    let bodies = received["Messages"].as_array().unwrap().iter().map(|it| text(&it["Body"]));
    assert_eq!(Vec::from_iter(bodies), ["second"]);
}

#[test]
#[cfg(feature = "slow")]
fn a_move_to_the_compact_layout_does_not_run_an_action() {
    let local = Package::upstream("local");
    let stack = Stack::with(&[&local]);
    let mut program = command("printf x >>runs", json!(1));
    stack.resources(program.clone()).up();

    stack.add(&local.compact());
    program["run"]["type"] = "local:command:CommandAction".into();
    program["run"]["options"] = json!({"aliases": [{"type": local.token("CommandAction")}]});
    stack.resources(program.clone()).up().changed(json!({}));
    program["run"]["properties"]["triggers"] = 2.into();
    stack.resources(program).up().changed(json!({"run": "update"}));
    stack.pulumi(&["up", "--replace", "**::run"]).ok().changed(json!({"run": "replace"}));
    assert_eq!(stack.read("runs"), "xxx");
}

#[test]
fn an_action_reads_an_asset_and_runs_again_when_one_is_edited() {
    let (sandbox, local) = (Sandbox::new(), Package::upstream("local").compact());
    let plugin = Plugin::start(&sandbox, &local, json!({}));
    let token = "local:command/commandAction:CommandAction";
    let aliases = json!([{"type": local.token("CommandAction")}]);
    assert_eq!(plugin.schema()["resources"][token]["aliases"], aliases);
    let inputs = |word: &str, trigger| {
        let script = text_asset(&format!("printf {word} >>runs"));
        json!({"command": "sh", "arguments": [script], "triggers": text_asset(trigger)})
    };
    let mut action = plugin.create(token, "run", inputs("a", "1"));
    for (word, trigger) in [("a", "1"), ("b", "1"), ("b", "2")] {
        plugin.up(&mut action, inputs(word, trigger)).unwrap();
    }
    assert_eq!(sandbox.read("runs"), "abb");
}

#[test]
fn the_schema_has_a_resource_with_the_settings_and_triggers() {
    let schema = Plugin::unconfigured(&Sandbox::new(), &Package::test("fw")).schema();
    let action = &schema["resources"][ANNOUNCE];
    let inputs = action["inputProperties"].as_object().unwrap();
    let names = ["audiences", "fwTriggers", "labels", "name", "password", "triggers"];
    assert_eq!(Vec::from_iter(inputs.keys()), names);
    assert_eq!((&action["requiredInputs"], &action["properties"]), (&json!(["name"]), &json!({})));
    let audience = &schema["types"]["fw:index/AnnounceActionAudience:AnnounceActionAudience"];
    assert_eq!(audience["properties"]["teamName"]["type"], "string");
}

#[test]
fn only_a_create_or_a_real_change_runs_an_action() {
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    let mut action = Resource::new(ANNOUNCE, "hello");
    let unknown = plugin.preview(&action, json!({"name": UNKNOWN})).unwrap();
    plugin.planned(&action, &unknown).unwrap();
    assert_eq!((cloud.calls("plan_action").len(), cloud.calls("action").len()), (1, 0));

    let inputs = json!({
        "name": "hello", "labels": ["a", "b"], "fwTriggers": "theirs", "triggers": ["ours"],
        "password": secret("first-password"), "audiences": [{"teamName": "ops"}],
    });
    plugin.up(&mut action, inputs.clone()).unwrap();
    let config = json!({
        "name": "hello", "labels": ["a", "b"], "triggers": "theirs",
        "password": "first-password", "audience": [{"team_name": "ops"}],
    });
    assert_eq!(cloud.calls("action")[0]["config"], config);
    assert_eq!(messages(&plugin), ["announcing hello", "announced with [secret]"]);
    assert!(is_secret(&action.inputs["password"]));

    for (edit, diff) in [
        (
            json!({"labels": ["b", "a"], "name": secret("hello"), "triggers": secret(json!(["ours"]))}),
            json!({}),
        ),
        (json!({"labels": ["a", "b", "c"]}), json!({"labels[2]": "add"})),
        (json!({"password": secret("second-password")}), json!({"password": "update"})),
        (json!({"triggers": null}), json!({"triggers": "delete"})),
        (
            json!({"triggers": [UNKNOWN], "name": UNKNOWN}),
            json!({"triggers": "update", "name": "update"}),
        ),
    ] {
        let step = plugin.preview(&action, merged(&inputs, edit)).unwrap();
        assert_eq!(
            (step.op, &step.diff),
            (if diff == json!({}) { "same" } else { "update" }, &diff)
        );
    }
    let stored = action.clone();
    assert_eq!((plugin.refresh(&mut action).unwrap().op, &action), ("same", &stored));
    plugin.delete(&mut action).unwrap();
    assert_eq!(cloud.calls("action").len(), 1);
}

#[test]
fn progress_comes_while_an_action_runs_and_cancel_or_a_timeout_ends_it() {
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    cloud.faults(json!([{"on": "announce", "sleep": 3600}]));
    let urn = Resource::new(ANNOUNCE, "hello").urn;
    let create = |timeout: f64| {
        let request = json!({"urn": urn, "properties": {"name": "hello"}, "timeout": timeout});
        plugin.try_call("Create", request).unwrap_err()
    };
    let cancelled = thread::scope(|scope| {
        let running = scope.spawn(|| create(0.0));
        eventually("progress is logged", || messages(&plugin) == ["announcing hello"]);
        plugin.call("Cancel", json!({}));
        running.join().unwrap()
    });
    for error in [cancelled, create(1.0)] {
        assert!(error.message.contains("interrupted") && error.partial.is_none(), "{error:?}");
    }
}

#[test]
fn a_mistake_or_a_failure_is_named_and_stores_nothing() {
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    let mut action = Resource::new(ANNOUNCE, "hello");
    let named = || json!({"name": "hello"});
    for (inputs, fault, message) in [
        (json!({}), json!([]), "`name`: this property is required"),
        (json!({"name": "a", "lables": []}), json!([]), "`lables`"),
        (named(), json!([{"on": "plan_action", "error": "not now"}]), "not now"),
        (named(), json!([{"on": "announce", "error": "nobody listens"}]), "nobody listens"),
        (named(), json!([{"on": "action", "exit": 7}]), "exit status: 7"),
    ] {
        cloud.faults(fault);
        let error = plugin.up(&mut action, inputs).unwrap_err();
        assert!(error.message.contains(message) && error.partial.is_none(), "{error:?}");
    }
    assert_eq!(cloud.calls("action").len(), 2);
    let refusal = plugin.import(ANNOUNCE, "hello", "action").unwrap_err().message;
    assert!(refusal.contains("no object to import"), "{refusal}");
}

#[test]
fn an_action_is_refused_under_the_go_plugins_name_but_can_be_deleted() {
    let (_cloud, own) = TestCloud::with_plugin("fw");
    let mut action = own.create(ANNOUNCE, "hello", json!({"name": "hello"}));
    let executable = own.sandbox.link_plugin(TRESTLE, "terraform-provider", GO_BRIDGE_VERSION);
    let mut plugin = Plugin::launch(&own.sandbox, &executable);
    plugin.parameterize(&Package::test("fw").args()).unwrap();
    plugin.configure(json!({})).unwrap();
    let refusal = plugin.check(&action, json!({"name": "hello"})).unwrap_err().message;
    assert!(refusal.contains("pulumi package add trestle"), "{refusal}");
    plugin.delete(&mut action).unwrap();
}

#[test]
#[cfg(feature = "slow")]
fn a_recorded_action_replays_without_running_and_its_secret_is_redacted() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let (trace, recording) = (stack.trace("trace.jsonl"), stack.path("recording.jsonl"));
    stack.env("TRESTLE_RECORD", &recording);
    let announce = declared(
        "fw:AnnounceAction",
        "hello",
        json!({"password": {"fn::secret": "hunter2-hunter2"}}),
    );
    stack.resources(json!({"hello": announce})).up();
    stack.unset("TRESTLE_RECORD");
    stack.trestle(&["trace", "replay", &trace, "--recording", &recording]).ok();
    stack.trestle(&["trace", "audit", &trace]).ok();
    stack.trestle(&["trace", "redact", &recording]).ok().says("InvokeAction").omits("hunter2");
    assert_eq!(cloud.calls("action").len(), 1);
}
