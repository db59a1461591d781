//! `trestle trace`, on traces that the real CLI writes and on real providers.

use std::os::unix::fs::symlink;

use fs_err as fs;

use crate::support::*;

const TRACE: &str = "trace.jsonl";
const RECORDING: &str = "recording.jsonl";

/// Has the stack's later commands write both sides.
fn record(stack: &Stack) {
    stack.trace(TRACE);
    stack.env("TRESTLE_RECORD", &stack.path(RECORDING));
}

#[track_caller]
fn trace(sandbox: &Sandbox, code: i32, args: &[&str]) -> Run {
    let run =
        Run::of(sandbox.command(TRESTLE).env_remove("TRESTLE_RECORD").arg("trace").args(args));
    assert_eq!(run.status.code(), Some(code), "{run}");
    run
}

fn lines(sandbox: &Sandbox, file: &str) -> Vec<Value> {
    sandbox.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn write_lines(sandbox: &Sandbox, file: &str, lines: &[Value]) {
    sandbox.write(file, String::from_iter(lines.iter().map(|line| format!("{line}\n"))));
}

fn call(method: &str, request: Value, response: Value) -> Value {
    let method = format!("/pulumirpc.ResourceProvider/{method}");
    json!({"method": method, "request": request, "response": response})
}

/// Makes a target group, and gives its ID.
fn target_group(moto: &Moto) -> String {
    let vpc = &moto.ask("ec2", "create_vpc", json!({"CidrBlock": "10.0.0.0/16"}))["Vpc"]["VpcId"];
    let group = json!({"Name": "web", "Protocol": "HTTP", "Port": 80, "VpcId": vpc});
    text(&moto.ask("elbv2", "create_target_group", group)["TargetGroups"][0]["TargetGroupArn"])
}

/// The method, the kind and the path of each note in a report.
fn notes(run: &Run) -> Vec<String> {
    let mut found = Vec::new();
    for call in run.json()["calls"].as_array().unwrap() {
        for note in call["notes"].as_array().unwrap() {
            let words = [&call["method"], &note["kind"], &note["path"]];
            found.push(Vec::from_iter(words.into_iter().filter_map(Value::as_str)).join(" "));
        }
    }
    found
}

#[test]
fn a_life_cycle_with_secrets_replays_before_and_after_it_is_redacted() {
    let (cloud, stack) = TestCloud::with_stack(&["fw", "sdk"]);
    let hidden = |text: &str| json!({"fn::secret": text});
    stack.config(json!({"fw:token": "MARKER-token", "fw:defaultTags": secret(json!({"tags": {"d": "MARKER-tag"}}))}));
    let program = |value: &str| {
        let grants = ["MARKER-z", "MARKER-m", "MARKER-a"]
            .map(|key| json!({"key": hidden(key), "value": value}));
        let inputs = json!({
            "value": hidden(&format!("MARKER-\"{value}\"")), "password": "MARKER-password",
            "passwordWo": "MARKER-write-only", "grants": grants, "tags": {"own": hidden("MARKER-own")},
        });
        stack.resources(json!({"a": declared("fw:Thing", "a", inputs.clone()), "b": declared("sdk:Thing", "b", inputs)}))
    };
    record(&stack);
    program("one").pulumi(&["up", "--skip-preview=false"]).ok();
    program("two").up();
    cloud.drift("fw_thing", "a", json!({"password": "MARKER-drift"}));
    stack.refresh();
    stack.destroy();

    trace(&stack, 0, &["audit", TRACE]).says("0 findings");
    let starts = cloud.calls("start").len();
    let replay = |code, file: &str, recording: &str| {
        trace(&stack, code, &["replay", file, "--recording", recording])
            .omits("MARKER")
            .omits("SECRET-")
    };
    let summary = replay(0, TRACE, RECORDING).says(" 0 different, 0 skipped").stdout;

    // Together, and each by itself.
    trace(&stack, 0, &["redact", TRACE, RECORDING, "--out", "shared"]);
    stack.write("alone/trace.jsonl", trace(&stack, 0, &["redact", TRACE]).stdout);
    trace(&stack, 0, &["redact", RECORDING, "--out", "alone/recording.jsonl"]);
    for folder in ["shared", "alone"] {
        let files = [TRACE, RECORDING].map(|file| format!("{folder}/{file}"));
        for file in &files {
            let text = with_everything_decoded(&stack, file);
            assert!(!text.contains("MARKER") && !text.contains("SECRET-"), "{file}: {text}");
        }
        assert_eq!(replay(0, &files[0], &files[1]).stdout, summary);
    }
    assert!(with_everything_decoded(&stack, TRACE).contains("SECRET-private"));

    // A reply of the provider that is altered shows in Trestle's, and in what Trestle asks next.
    stack.write("altered.jsonl", stack.read(RECORDING).replacen("arn/a@1", "arn/other", 1));
    replay(1, TRACE, "altered.jsonl")
        .says(r#"outputs arn: recorded "arn/a@1", now "arn/other""#)
        .says("Trestle now asks the provider for UpgradeResourceState of fw_thing")
        .says("differs at rawState.document.arn");
    assert_eq!(cloud.calls("start").len(), starts);
}

#[test]
fn a_pair_with_an_explicit_provider_replays_after_it_is_redacted() {
    let (_, stack) = TestCloud::with_stack(&["fw"]);
    record(&stack);
    let endpoints =
        json!([{"url": "mongodb://me:MARKER==@h1,h2/db", "password": "MARKER-endpoint"}]);
    let document = "kind: Thing\nlevel: ERROR\nphrase: MARKER leaf\n";
    let inputs = json!({"value": {"fn::secret": document}, "tags": {"copy": "is MARKER leaf"}});
    let options = json!({"options": {"provider": "${own}"}});
    stack.resources(json!({
        "own": {
            "type": "pulumi:providers:fw", "properties": {"endpoints": endpoints, "token": "MARKER-t"},
            "options": {"additionalSecretOutputs": ["token"]},
        },
        "web": merged(&declared("fw:Thing", "web", inputs), options),
    }));
    stack.up();

    trace(&stack, 0, &["redact", TRACE, RECORDING, "--out", "shared"]).omits("plain word");
    let files = [TRACE, RECORDING].map(|file| format!("shared/{file}"));
    for file in &files {
        assert!(!with_everything_decoded(&stack, file).contains("MARKER"), "{file}");
    }
    trace(&stack, 0, &["replay", &files[0], "--recording", &files[1]])
        .says(" 0 different, 0 skipped");

    // Without the lines that list the marked values, only the schema says that `token` is sensitive.
    let mut unlisted = lines(&stack, RECORDING);
    unlisted.retain(|line| line.get("secret").is_none());
    write_lines(&stack, "unlisted.jsonl", &unlisted);
    assert!(stack.read("unlisted.jsonl").contains("SECRET-token/web"));
    trace(&stack, 0, &["redact", "unlisted.jsonl"]).omits("SECRET-").says("arn/web@1");
}

/// The text of `file`, with what its records and its base64 hold.
fn with_everything_decoded(sandbox: &Sandbox, file: &str) -> String {
    let unpacked = |node: Value| match node.get(RECORD_KEY) {
        Some(_) => json!([stored_record(&node), node]),
        None => node,
    };
    with_base64_decoded(&rewrite(&lines(sandbox, file).into(), &unpacked).to_string(), 3)
}

/// `text`, and after it all that is base64 in it, `layers` deep.
fn with_base64_decoded(text: &str, layers: u8) -> String {
    use base64::prelude::*;
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"+/=".contains(it));
    let decoded = words.flat_map(|word| BASE64_STANDARD.decode(word)).flat_map(String::from_utf8);
    let inner = decoded.filter(|it| layers > 0 && !it.is_empty());
    inner.fold(text.to_owned(), |all, it| all + &with_base64_decoded(&it, layers - 1))
}

#[test]
fn a_real_provider_changes_nothing_unless_it_may_and_then_only_its_own() {
    let (_, stack) = TestCloud::with_stack(&["sdk"]);
    let program = |value: &str| {
        let on = |provider: &str, value: &str| {
            json!({
                "type": "sdk:index:Anonymous", "properties": {"value": value}, "options": {"provider": provider},
            })
        };
        let provider =
            |region| json!({"type": "pulumi:providers:sdk", "properties": {"region": region}});
        stack.resources(json!({
            "east": provider("east"), "west": provider("west"),
            "a": on("${east}", value), "b": on("${west}", "of ${a.id}"),
        }))
    };
    stack.trace(TRACE);
    program("one").up();
    program("two").up();
    stack.write("made.jsonl", stack.read(TRACE));
    stack.destroy();

    // In this cloud, the first ID that the trace has is someone else's.
    let replay = |code, file: &str, more: &[&str]| {
        let sandbox = Sandbox::new();
        let cloud = TestCloud::within(&sandbox);
        cloud.drift(
            "sdk_anonymous",
            "anonymous-1",
            json!({"id": "anonymous-1", "value": "theirs"}),
        );
        let (file, provider) = (stack.path(file), Package::test("sdk").path);
        let run = trace(
            &sandbox,
            code,
            &[&["replay", &file, "--provider", &provider, "--json"], more].concat(),
        );
        assert_eq!(cloud.object("sdk_anonymous", "anonymous-1")["value"], "theirs");
        (cloud, run)
    };
    let (cloud, run) = replay(0, TRACE, &[]);
    assert_eq!(
        notes(&run),
        ["Create skipped", "Create skipped", "Update skipped", "Delete skipped", "Delete skipped"]
    );
    assert!(["create", "update", "delete"].iter().all(|op| cloud.calls(op).is_empty()));

    let (cloud, _) = replay(0, "made.jsonl", &["--apply"]);
    let made = |id| ["value", "_region"].map(|key| text(&cloud.object("sdk_anonymous", id)[key]));
    assert_eq!(
        [made("anonymous-2"), made("anonymous-3")],
        [["two", "east"], ["of anonymous-2", "west"]]
    );

    let (cloud, _) = replay(0, TRACE, &["--apply", "--urn", "a", "--config", "sdk:region=mock"]);
    assert_eq!((cloud.calls("delete").len(), cloud.count("sdk_anonymous")), (1, 1));
    assert!(cloud.calls("configure").iter().all(|call| call["config"]["region"] == "mock"));

    let (_, run) = replay(0, TRACE, &["--apply", "--method", "update,delete"]);
    run.says("the replay has not created this resource");
    replay(2, TRACE, &["--apply", "--config", "regoin=mock"]).1.says("Did you mean region?");
    replay(2, TRACE, &["--urn", "c"]).1.says("no call whose URN, name or token is c");
}

#[test]
fn a_static_providers_trace_replays_and_can_be_updated() {
    let (sandbox, random) = (Sandbox::new(), Package::upstream("random").path);
    let urn = "urn:pulumi:dev::app::random:index/randomPet:RandomPet::pet";
    let inputs =
        json!({"__defaults": ["separator"], "separator": "-", "length": 3, "keepers": {"a": "1"}});
    let state = json!({"id": "very-old-dog", "length": 3, "separator": "+", "keepers": "*"});
    let stored = merged(&state, json!({"keepers": {"a": "1"}}));
    let calls = json!([
        call("Configure", json!({"args": {}}), json!({})),
        call("Create", json!({"urn": urn, "properties": inputs}), json!({"id": "very-old-dog", "properties": state})),
        call("Diff", json!({"urn": urn, "id": "very-old-dog", "olds": stored, "news": inputs}), json!({"changes": "DIFF_NONE"})),
        {"method": "/pulumirpc.Engine/Log", "request": {"message": "left alone"}},
    ]);
    sandbox.write("pet.json", format!("\u{feff}{calls:#}\n").replace('\n', "\r\n"));
    let replay = |code, more: &[&str]| {
        trace(
            &sandbox,
            code,
            &[&["replay", "pet.json", "--provider", &random, "--apply"], more].concat(),
        )
    };
    let found = notes(&replay(1, &["--json"]));
    assert_eq!(found, ["Create generated id", "Create generated id", "Create differs separator"]);
    replay(0, &["--ignore", "separator"]).says("2 calls: 2 the same");

    // What is updated and recorded in one go makes a pair.
    let update = ["trace", "replay", "pet.json", "--provider", &random, "--apply", "--update"];
    sandbox.env("TRESTLE_RECORD", RECORDING).trestle(&update).ok().says("Updated 2 calls");
    trace(&sandbox, 0, &["replay", "pet.json", "--recording", RECORDING]).says("2 the same");
    replay(0, &[]);
    let updated: Value = serde_json::from_str(&sandbox.read("pet.json")[3..]).unwrap();
    let outputs = &updated[1]["response"]["properties"];
    assert_eq!((&outputs["separator"], &outputs["keepers"]), (&json!("-"), &json!("*")));
    assert_eq!(updated[3], calls[3]);
}

/// The trace of two runs and a destroy of the package `sdk`, which the stack must have a plugin for.
fn trace_static_sdk(stack: &Stack) {
    TestCloud::within(stack);
    stack.env("SDK_REGION", "north");
    record(stack);
    for word in ["first", "second"] {
        let properties = json!({
            "logins": [{"key": word}], "grant": [{"key": "b"}, {"key": word}],
            "tags": {"empty": ""}, "policy": "{}",
        });
        let (token, options) = ("sdk:store/thing:Thing", json!({"version": "1.0.0"}));
        let thing = json!({"type": token, "properties": properties, "options": options});
        stack.resources(json!({"Web": thing})).up();
    }
    stack.destroy();
}

fn static_sdk_flags() -> [String; 2] {
    [
        format!("--mapping={ROOT}/tests/go-bridge-answers/static-mapping-sdk.json"),
        format!("--table={ROOT}/tests/tables/sdk.toml"),
    ]
}

#[test]
fn a_stand_ins_pair_replays_on_its_mapping_and_its_table() {
    let stack = Stack::within(&Sandbox::new());
    let any = json!({"$ref": "pulumi.json#/Any"});
    let inputs =
        Value::from_iter(["logins", "grant", "tags", "policy"].map(|it| (it, any.clone())));
    let resources = json!({"sdk:store/thing:Thing": {"inputProperties": inputs}});
    let schema = json!({"name": "sdk", "resources": resources}).to_string();
    StandIn::sdk().schema(&stack.write("schema.json", schema)).install(&stack);
    trace_static_sdk(&stack);
    let [mapping, table] = static_sdk_flags();
    let replay = |code, more: &[&str]| {
        trace(&stack, code, &[&["replay", TRACE, "--recording", RECORDING], more].concat())
    };
    replay(0, &[&mapping, &table]).says(" 0 different, 0 skipped");
    replay(1, &[&mapping]).says("differs at config.value.name");
    let other = stack.write("other.toml", stack.read(&table[8..]).replace("\"sdk\"", "\"tls\""));
    replay(2, &["--table", &other]).says("it is for tls, and not for sdk");
}

#[cfg(feature = "rival")]
#[test]
fn the_trace_of_a_real_static_provider_replays_with_its_mapping_and_without() {
    let stack = Stack::within(&Sandbox::new());
    StandIn::sdk_original().place_original(&stack);
    trace_static_sdk(&stack);
    let replay = |code, more: &[&str]| {
        let (sandbox, provider) = (Sandbox::new(), Package::test("sdk").path);
        let cloud = TestCloud::within(sandbox.env("SDK_REGION", "north"));
        let args = ["replay", &stack.path(TRACE), "--provider", &provider, "--apply"];
        let run = trace(&sandbox, code, &[&args, more].concat());
        (cloud.calls("update"), run)
    };
    let [mapping, table] = static_sdk_flags();
    let (updates, run) = replay(1, &[&mapping, &table, "--json"]);
    // The original draws a set as a whole, and lists the outputs that will change.
    let expected = ["grant", "grant[1].key", "revision"].map(|path| format!("Diff differs {path}"));
    assert_eq!(notes(&run), expected);
    assert_eq!(updates[0]["config"]["login"][0]["key"], "second");

    // The trace shows that `logins` is a list. It cannot show what `policy` and `grant` stand for.
    replay(1, &[]).1.says("policy");
    let renamed = stack.read(TRACE).replace("\"policy\"", "\"value\"");
    stack.write(TRACE, renamed.replace("\"grant\"", "\"grants\""));
    let (updates, _) = replay(1, &[]);
    assert_eq!(updates[0]["config"]["login"][0]["key"], "second");
}

#[test]
fn a_null_element_in_a_static_import_is_an_empty_object_now() {
    let (moto, aws) = (Moto::start(), Package::release("aws", "5.21.0"));
    let urn = "urn:pulumi:dev::app::aws:lb/targetGroup:TargetGroup::web";
    let reply =
        json!({"id": "the-arn", "properties": {"id": "the-arn", "targetFailovers": [null]}});
    let sandbox = moto.sandbox();
    write_lines(
        &sandbox,
        TRACE,
        &[call("Read", json!({"urn": urn, "id": "the-arn", "properties": {}}), reply)],
    );
    assert_eq!(
        notes(&trace(&sandbox, 1, &["audit", TRACE, "--json"])),
        ["Read null-element targetFailovers"]
    );

    let config = moto.config(&aws);
    let settings = config.as_object().unwrap().iter().map(|(key, value)| {
        format!("--config={key}={}", value.as_str().map_or(value.to_string(), str::to_owned))
    });
    let more =
        Vec::from_iter(settings.chain([format!("--substitute=the-arn={}", target_group(&moto))]));
    let args = ["replay", TRACE, "--provider", &aws.path]
        .into_iter()
        .chain(more.iter().map(String::as_str));
    trace(&sandbox, 1, &Vec::from_iter(args))
        .says("outputs targetFailovers: recorded [null], now [{}]")
        .omits("lbTargetGroupId");
}

/// Writes tests/recordings anew, which tests/traces.rs replays.
mod defining_cases {
    use super::*;

    /// A stack that names its provider by a relative path, so that the files name no machine.
    fn stack(package: &Package) -> Stack {
        let stack = Stack::new();
        let path = format!("./{}", package.path.rsplit('/').next().unwrap());
        symlink(&package.path, stack.path(&path)).unwrap();
        stack.add(&Package { path, ..package.clone() });
        stack
    }

    fn aws_stack(moto: &Moto, version: &str, kind: &str) -> Stack {
        let aws = Package::release("aws", version).include(&[kind]);
        let stack = stack(&aws);
        moto.aim(&stack, &aws);
        record(&stack);
        stack
    }

    fn fw_stack() -> Stack {
        let stack =
            stack(&Package::test("fw").include(&["fw_members", "fw_multiplied", "fw_nested"]));
        TestCloud::within(&stack);
        record(&stack);
        stack
    }

    fn keep(stack: &Stack, case: &str) {
        let mut calls = lines(stack, TRACE);
        let is_about = |call: &Value, it: &str| text(&call["method"]).contains(it);
        calls.retain(|call| {
            call["progress"] != "request_started"
                && is_about(call, "ResourceProvider/")
                && !["Handshake", "GetSchema"].iter().any(|method| is_about(call, method))
        });
        write_lines(stack, TRACE, &calls);
        let folder = format!("{ROOT}/tests/recordings/{case}");
        fs::create_dir_all(&folder).unwrap();
        for file in [TRACE, RECORDING] {
            fs::write(format!("{folder}/{file}"), stack.read(file)).unwrap();
        }
    }

    #[test]
    #[ignore = "rewrites tests/recordings"]
    fn empty_tag() {
        let moto = Moto::start();
        let stack = aws_stack(&moto, "5.21.0", "aws_s3_bucket");
        for tags in [json!({"a": "", "b": "x"}), json!({"a": "", "b": "", "c": ""})] {
            let properties = json!({"bucket": "tagged", "tags": tags});
            stack
                .resources(
                    json!({"bucket": {"type": "aws:index:S3Bucket", "properties": properties}}),
                )
                .up();
            let stored = moto.ask("s3", "get_bucket_tagging", json!({"Bucket": "tagged"}));
            assert_eq!(tag_map(&stored["TagSet"]), tags);
        }
        stack.preview_is_empty();
        keep(&stack, "empty-tag");
    }

    #[test]
    #[ignore = "rewrites tests/recordings"]
    fn imported_empty_object() {
        let moto = Moto::start();
        let stack = aws_stack(&moto, "6.46.0", "aws_lb_target_group");
        stack.import(&[("aws:index/lbTargetGroup:LbTargetGroup", "web", &target_group(&moto))]);
        stack.write("Main.yaml", stack.read("imported.yaml"));
        stack.preview_is_empty();
        keep(&stack, "imported-empty-object");
    }

    #[test]
    #[ignore = "rewrites tests/recordings"]
    fn added_grant() {
        let moto = Moto::start();
        let stack = aws_stack(&moto, "6.46.0", "aws_s3_bucket_acl");
        moto.ask("s3", "create_bucket", json!({"Bucket": "grants"}));
        let owner = &moto.ask("s3", "get_bucket_acl", json!({"Bucket": "grants"}))["Owner"]["ID"];
        let group = |path| json!({"type": "Group", "uri": format!("http://acs.amazonaws.com/groups/{path}")});
        let grants = [
            json!({"permission": "WRITE", "grantee": group("s3/LogDelivery")}),
            json!({"permission": "READ_ACP", "grantee": {"type": "CanonicalUser", "id": owner}}),
            json!({"permission": "READ", "grantee": group("global/AuthenticatedUsers")}),
        ];
        let program = |grants: &[Value]| {
            let policy = json!({"owner": {"id": owner}, "grants": grants});
            let properties = json!({"bucket": "grants", "accessControlPolicy": policy});
            stack.resources(
                json!({"acl": {"type": "aws:index:S3BucketAcl", "properties": properties}}),
            )
        };
        program(&grants[1..]).up();
        program(&grants).up();
        program(&Vec::from_iter(grants.into_iter().rev())).preview_is_empty();
        keep(&stack, "added-grant");
    }

    #[test]
    #[ignore = "rewrites tests/recordings"]
    fn computed_in_sets() {
        let stack = fw_stack();
        let sets = json!({"sets": [{"lists": [{}]}, {}]});
        stack.resources(json!({"it": declared("fw:Nested", "it", sets)})).up();
        stack.preview_is_empty();
        keep(&stack, "computed-in-sets");
    }

    #[test]
    #[ignore = "rewrites tests/recordings"]
    fn defaults_in_sets() {
        let stack = fw_stack();
        let members =
            [json!({"email": "a"}), json!({"email": "b"}), json!({"email": "c", "role": "OWNER"})];
        let group = |kind, members: &[Value]| json!({"it": declared(kind, "it", json!({"members": members}))});
        stack.resources(group("fw:Members", &members[1..])).up();
        stack.resources(group("fw:Members", &members)).up();
        stack.preview_is_empty();
        stack.resources(group("fw:Multiplied", &members[..1])).preview_fails();
        keep(&stack, "defaults-in-sets");
    }
}
