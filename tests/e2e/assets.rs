//! Assets and archives. The tests in this file are of Trestle's own packages.

mod mapped;
#[cfg(feature = "slow")]
mod sdks;

use std::io::{Cursor, Read};
use std::thread;

use sha2::{Digest, Sha256};

use crate::support::*;

const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";

/// A text asset as the engine sends it.
pub fn text_asset(text: &str) -> Value {
    let hash = hex::encode(Sha256::digest(text));
    json!({SIGNATURE_KEY: "c44067f5952c0a294b673a41bacd8c17", "hash": hash, "text": text})
}

/// An archive of these members, with a hash that is made from their description.
fn archive(members: Value) -> Value {
    let hash = hex::encode(Sha256::digest(members.to_string()));
    json!({SIGNATURE_KEY: "0def7320c3a5731c473e5ecbe6d01bc7", "hash": hash, "assets": members})
}

/// What stands for an asset in the outputs.
fn handle(asset: &Value) -> Value {
    format!("pulumi-asset-{}", text(&asset["hash"])).into()
}

/// The folders for assets in the sandbox's `TMPDIR`.
fn temporary_folders(sandbox: &Sandbox) -> Vec<String> {
    let paths = fs_err::read_dir(sandbox.root("tmp")).unwrap().map(|it| it.unwrap().path());
    paths.map(|it| it.display().to_string()).filter(|it| it.contains("trestle-assets")).collect()
}

fn object_bytes(moto: &Moto, key: &str) -> Vec<u8> {
    let request = json!({"ClientMethod": "get_object", "Params": {"Bucket": "site", "Key": key}});
    let url = text(&moto.ask("s3", "generate_presigned_url", request));
    let direct = ureq::get(url).config().proxy(None).build();
    direct.call().unwrap().body_mut().read_to_vec().unwrap()
}

/// `name mode contents` for each file of a zip.
fn unzipped(zip: Vec<u8>) -> Vec<String> {
    let mut zip = zip::ZipArchive::new(Cursor::new(zip)).unwrap();
    let indexes = 0..zip.len();
    let line = |index| {
        let (mut file, mut contents) = (zip.by_index(index).unwrap(), String::new());
        file.read_to_string(&mut contents).unwrap();
        format!("{} {:o} {contents}", file.name().unwrap(), file.unix_mode().unwrap() & 0o777)
    };
    indexes.map(line).collect()
}

/// Serves the files of the sandbox's `web` folder until the test process ends.
fn serve_web(sandbox: &Sandbox) -> String {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let (url, folder) = (format!("http://{}", server.server_addr()), sandbox.path("web"));
    thread::spawn(move || {
        for request in server.incoming_requests() {
            let file = std::fs::File::open(format!("{folder}{}", request.url())).unwrap();
            request.respond(tiny_http::Response::from_file(file)).ok();
        }
    });
    url
}

#[test]
fn the_cloud_gets_every_kind_and_only_an_edit_is_a_change() {
    let moto = Moto::start();
    moto.ask("s3", "create_bucket", json!({"Bucket": "site"}));
    let stack = moto.stack(&Package::upstream("aws").include(&["aws_s3_object"]));
    stack.write("logo.bin", b"\xff\x00\r\n");
    stack.write("app/lib/a.txt", "A");
    stack.script("app/run", "true");
    stack.write("web/notes.txt", "remote");
    stack.run("tar", &["czf", "web/lib.tgz", "-C", "app/lib", "."]).ok();
    let web = serve_web(&stack);
    let sources = json!({
        "file": {"fn::fileAsset": "logo.bin"},
        "text": {"fn::stringAsset": "in the open"},
        "hidden": {"fn::secret": {"fn::stringAsset": "hunter2-in-an-asset"}},
        "remote": {"fn::remoteAsset": format!("{web}/notes.txt")},
        "nested": {"fn::assetArchive": {
            ".": {"fn::fileArchive": "app"},
            "empty": {"fn::stringAsset": ""},
            "vendor": {"fn::remoteArchive": format!("{web}/lib.tgz")},
        }},
        "path": "logo.bin",
    });
    let objects = sources.as_object().unwrap().iter().map(|(key, source)| {
        let properties = json!({"bucket": "site", "key": key, "source": source});
        (key.clone(), json!({"type": "aws:index:S3Object", "properties": properties}))
    });
    stack.resources(objects.collect()).up().without_warnings().omits("hunter2");
    for (key, bytes) in [
        ("file", &b"\xff\x00\r\n"[..]),
        ("path", b"\xff\x00\r\n"),
        ("text", b"in the open"),
        ("hidden", b"hunter2-in-an-asset"),
        ("remote", b"remote"),
    ] {
        assert_eq!(object_bytes(&moto, key), bytes, "{key}");
    }
    assert_eq!(
        unzipped(object_bytes(&moto, "nested")),
        ["lib/a.txt 644 A", "run 755 #!/bin/sh\ntrue\n", "empty 644 ", "vendor/a.txt 644 A"]
    );
    assert_eq!(temporary_folders(&stack), [""; 0]);

    stack.write(&stack.root("other/keep"), "");
    stack.env("TMPDIR", &stack.root("other"));
    stack.refresh_is_empty().without_warnings();
    assert!(!stack.stack_file().contains("hunter2"));
    let state = stack.state();
    for key in ["file", "text", "remote", "nested"] {
        assert_eq!(
            state[key]["outputs"]["source"],
            handle(&state[key]["inputs"]["source"]),
            "{key}"
        );
    }
    assert!(is_secret(&state["hidden"]["outputs"]["source"]));
    assert!(!state.0.to_string().contains("trestle-assets"));

    stack.write("app/lib/a.txt", "B");
    let up = stack.up().changed(json!({"nested": "update"}));
    assert_eq!(up.diff("nested"), json!({"source": "update"}));
    assert_eq!(unzipped(object_bytes(&moto, "nested"))[0], "lib/a.txt 644 B");

    fs_err::remove_dir_all(stack.path("app")).unwrap();
    stack.pulumi(&["destroy", "--refresh"]).ok();
    assert_eq!(moto.ask("s3", "list_objects_v2", json!({"Bucket": "site"}))["KeyCount"], 0);
}

#[test]
#[cfg(feature = "slow")]
fn a_function_is_made_from_a_folder_and_gets_each_edit() {
    let moto = Moto::start();
    let role = json!({"RoleName": "api", "AssumeRolePolicyDocument": "{}"});
    let role = moto.ask("iam", "create_role", role)["Role"]["Arn"].take();
    let stack = moto.stack(&Package::upstream("aws").include(&["aws_lambda_function"]).compact());
    stack.resources(json!({"api": {"type": "aws:lambda:Function", "properties": {
        "functionName": "api", "role": role, "runtime": "python3.12", "handler": "main.handle",
        "filename": {"fn::fileArchive": "api"},
    }}}));
    let digest = || {
        let function = moto.ask("lambda", "get_function", json!({"FunctionName": "api"}));
        function["Configuration"]["CodeSha256"].clone()
    };
    let digests = ["first", "second", "first"].map(|code| {
        stack.write("api/main.py", code);
        assert_ne!(stack.up().changes(), json!({}));
        digest()
    });
    assert!(digests[0] != digests[1] && digests[0] == digests[2], "{digests:?}");
    stack.preview_is_empty();
}

#[test]
#[cfg(feature = "slow")]
fn the_schema_declares_them_for_inputs_only_and_not_under_the_go_plugins_name() {
    let sandbox = Sandbox::new();
    let aws = Package::upstream("aws").include(&["aws_s3_object"]);
    let object_in = |plugin: &Plugin| plugin.schema()["resources"][aws.token("S3Object")].take();
    let (string, ours) =
        (json!({"type": "string"}), object_in(&Plugin::unconfigured(&sandbox, &aws)));
    let either = json!([string, {"$ref": "pulumi.json#/Asset"}]);
    assert_eq!(ours["inputProperties"]["source"]["oneOf"], either);
    assert_eq!(ours.to_string().matches("oneOf").count(), 1);

    let executable = sandbox.link_plugin(TRESTLE, "terraform-provider", GO_BRIDGE_VERSION);
    let mut plugin = Plugin::launch(&sandbox, &executable);
    plugin.parameterize(&aws.args()).unwrap();
    assert!(!object_in(&plugin).to_string().contains("oneOf"));
    let object = Resource::new(&aws.token("S3Object"), "page");
    let refusal = plugin.check(&object, json!({"source": text_asset("a")})).unwrap_err().message;
    assert!(refusal.contains("`source` holds an asset") && refusal.contains("package add trestle"));
}

#[test]
fn any_string_of_a_resource_or_a_function_takes_one() {
    let (sandbox, local) = (Sandbox::new(), Package::upstream("local"));
    let plugin = Plugin::start(&sandbox, &local, json!({}));
    let inputs = |text| json!({"filename": "copy", "source": text_asset(text)});
    let mut file = plugin.create(&local.token("File"), "file", inputs("one"));
    assert_eq!(
        (&*sandbox.read("copy"), &file.outputs["source"]),
        ("one", &handle(&text_asset("one")))
    );
    assert_eq!(plugin.preview(&file, inputs("one")).unwrap().op, "same");
    assert_eq!(
        plugin.up(&mut file, inputs("two")).unwrap().diff,
        json!({"source": "update-replace"})
    );
    assert_eq!(sandbox.read("copy"), "two");

    let unhashed = merged(&text_asset("read"), json!({"hash": ""}));
    let read = plugin.invoke(&local.token("getFile"), json!({"filename": unhashed})).unwrap();
    assert_eq!(read["content"], "read");
    assert!(text(&read["filename"]).starts_with("pulumi-asset-"), "{read}");
    assert_eq!(temporary_folders(&sandbox), [""; 0]);
}

#[test]
fn a_path_that_the_cloud_keeps_is_no_drift() {
    for provider in ["sdk", "fw"] {
        let (cloud, plugin) = TestCloud::with_plugin(provider);
        let inputs = json!({
            "name": "web", "value": text_asset("a"), "password": text_asset("b"),
            "tags": {"code": archive(json!({"a": text_asset("a")})), "plain": "x"},
            "grants": [{"key": text_asset("c")}, {"key": "a"}, {"key": "z"}],
        });
        let mut thing = plugin.create(&token(provider, "Thing"), "web", inputs.clone());
        let kept = cloud.object(&format!("{provider}_thing"), "web");
        assert!(text(&kept["tags"]["code"]).ends_with(".zip"), "{kept}");
        assert_eq!(thing.outputs["password"], secret(handle(&inputs["password"])));
        assert_eq!(thing.outputs["tags"]["code"], handle(&inputs["tags"]["code"]));

        let (before, later) = (thing.clone(), cloud.plugin(&Package::test(provider)));
        assert_eq!(later.refresh(&mut thing).unwrap().op, "same");
        assert_eq!(thing, before);
        assert_eq!(later.preview(&thing, inputs).unwrap().op, "same");
    }
}

#[test]
fn files_go_after_a_failure_a_signal_and_a_kill() {
    use rustix::process::Signal;
    let (sandbox, package) = (Sandbox::new(), Package::test("sdk"));
    let cloud = TestCloud::within(&sandbox);
    let create = |plugin: &Plugin, name: &str| {
        let inputs = json!({"name": name, "value": text_asset("a")});
        plugin.up(&mut Resource::new(&token("sdk", "Thing"), name), inputs)
    };
    for (signal, left) in [(Signal::TERM, 0), (Signal::KILL, 1)] {
        cloud.faults(json!([{"on": "create", "sleep": 600, "ignore_stop": true}]));
        let (plugin, earlier) = (cloud.plugin(&package), cloud.calls("create").len());
        thread::scope(|scope| {
            scope.spawn(|| create(&plugin, &format!("cut{left}")).unwrap_err());
            eventually("the create", || cloud.calls("create").len() > earlier);
            assert_eq!(temporary_folders(&sandbox).len(), 1);
            send_signal(plugin.pid(), signal);
        });
        eventually("the removal", || temporary_folders(&sandbox).len() == left);
    }
    cloud.faults(json!([{"on": "create", "error": "refused"}]));
    create(&cloud.plugin(&package), "failed").unwrap_err();
    assert_eq!(temporary_folders(&sandbox), [""; 0]);
}

#[test]
fn an_asset_that_cannot_be_used_is_refused_before_anything_changes() {
    let (cloud, plugin) = TestCloud::with_plugin("sdk");
    let mut thing = Resource::new(&token("sdk", "Thing"), "web");
    let escaping = archive(json!({"../a": text_asset("a")}));
    for (inputs, message) in [
        (json!({"value": escaping}), "`value`: cannot give this archive to the provider: "),
        (json!({"value": escaping}), "the name `../a` leads outside the archive"),
        (json!({"size": text_asset("a")}), "`size` must be a number, but is an asset or archive"),
        (
            json!({"login": text_asset("a")}),
            "`login` must be an object, but is an asset or archive",
        ),
        (json!({"tags": text_asset("a")}), "`tags` must be a map, but is an asset or archive"),
    ] {
        let error = plugin.up(&mut thing, merged(&inputs, json!({"name": "web"}))).unwrap_err();
        assert!(error.message.contains(message), "{}", error.message);
    }
    assert_eq!(cloud.count("sdk_thing"), 0);
    let error = plugin.configure(json!({"region": text_asset("a")})).unwrap_err();
    assert!(error.message.contains("`region` holds an asset"), "{}", error.message);
}

#[test]
fn an_unchanged_asset_whose_file_is_gone_does_not_stop_an_update() {
    let sandbox = Sandbox::new();
    let cloud = TestCloud::within(&sandbox);
    let asset = merged(&text_asset("a"), json!({"text": "", "path": sandbox.write("build", "a")}));
    let inputs = |tag| json!({"name": "web", "value": asset, "tags": {"tag": tag}});
    let plugin = cloud.plugin(&Package::test("sdk"));
    let mut thing = plugin.create(&token("sdk", "Thing"), "web", inputs("old"));
    fs_err::remove_file(sandbox.path("build")).unwrap();
    assert_eq!(plugin.up(&mut thing, inputs("new")).unwrap().diff, json!({"tags.tag": "update"}));
    assert_eq!(cloud.object("sdk_thing", "web")["tags"]["tag"], "new");
}

#[test]
fn a_secret_asset_is_masked_in_messages() {
    let (cloud, plugin) = TestCloud::with_plugin("sdk");
    cloud.faults(json!([{"on": "create", "error": "cannot parse hunter2-in-an-asset"}]));
    let inputs = json!({"name": "web", "value": secret(text_asset("hunter2-in-an-asset"))});
    let error = plugin.up(&mut Resource::new(&token("sdk", "Thing"), "web"), inputs).unwrap_err();
    assert!(error.message.contains("cannot parse [secret]"), "{}", error.message);
}

#[test]
#[cfg(feature = "slow")]
fn a_recording_replays_without_the_files() {
    let stack = Stack::with(&[&Package::test("fw")]);
    TestCloud::within(&stack);
    let (trace, recording) = (stack.trace("trace.jsonl"), stack.path("recording.jsonl"));
    stack.env("TRESTLE_RECORD", &recording).write("site/a", "A");
    let thing = declared("fw:Thing", "web", json!({"anything": {"fn::fileArchive": "site"}}));
    stack.resources(json!({"web": thing})).up();
    stack.unset("TRESTLE_RECORD");
    fs_err::remove_dir_all(stack.path("site")).unwrap();
    stack.trestle(&["trace", "replay", &trace, "--recording", &recording]).ok();
}

#[test]
#[cfg(all(feature = "slow", target_os = "linux"))]
fn a_large_file_is_packed_in_little_memory() {
    const SIZE: u64 = 256 << 20;
    let (sandbox, local) = (Sandbox::new(), Package::upstream("local"));
    let large = sandbox.write("site/large", "");
    fs_err::File::create(large).unwrap().set_len(SIZE).unwrap();
    let plugin = Plugin::start(&sandbox, &local, json!({}));
    let site = merged(&archive(json!({})), json!({"path": sandbox.path("site")}));
    plugin.create(&local.token("File"), "file", json!({"filename": "site.zip", "source": site}));
    let mut zip =
        zip::ZipArchive::new(fs_err::File::open(sandbox.path("site.zip")).unwrap()).unwrap();
    assert_eq!(zip.by_name("large").unwrap().size(), SIZE);
    let status = sandbox.read(&format!("/proc/{}/status", plugin.pid()));
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kibibytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kibibytes << 10 < SIZE / 4, "{peak}");
}
