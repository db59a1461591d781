//! The Go bridge's environment variables, and its provider cache.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

/// A provider's address in a registry that is down.
fn unreachable(name: &str) -> String {
    format!("{}/acme/{name}", dead_url().trim_start_matches("http://"))
}

#[test]
fn a_running_provider_is_used_and_left_running() {
    let (sandbox, fw) = (Sandbox::new(), Package::test("fw"));
    let cloud = TestCloud::within(&sandbox);
    let mut command = sandbox.command(&fw.path);
    let cookie = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
    command.env("TF_PLUGIN_MAGIC_COOKIE", cookie).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut provider = Killed(command.spawn().unwrap());
    let handshake = BufReader::new(provider.0.stdout.as_mut().unwrap()).lines().next();
    let handshake = handshake.unwrap().unwrap();
    let running = json!({unreachable("fw"): {
        "Protocol": "grpc",
        "ProtocolVersion": 6,
        "Pid": provider.0.id(),
        "Test": true,
        "Addr": {"Network": "unix", "String": handshake.split('|').nth(3)},
    }});
    sandbox.env("PULUMI_BRIDGE_REATTACH_PROVIDERS", &running.to_string());

    let stack = Stack::within(&sandbox);
    stack.link_trestle();
    stack.try_add("trestle", &[&unreachable("fw"), "--include", "fw_thing"]).ok();
    stack.resources(json!({"web": {"type": "fw:index:Thing"}}));
    stack.up().changed(json!({"web": "create"}));

    assert_eq!(provider.0.try_wait().unwrap(), None);
    assert_eq!(cloud.calls("start").len(), 1);
    assert_eq!(cloud.calls("create")[0]["pid"], provider.0.id());
}

struct Killed(std::process::Child);

impl Drop for Killed {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn the_newest_provider_is_found_in_the_go_bridges_cache() {
    assert_finds_the_newest_cached_provider(TRESTLE);
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_go_bridge_finds_the_same_provider_in_its_cache() {
    assert_finds_the_newest_cached_provider(&tool("bin/go-bridge"));
}

fn assert_finds_the_newest_cached_provider(executable: &str) {
    let platform = crate::shipping::platform("_");
    let address = unreachable("null");
    for cache in ["pulumi/dynamic_tf_plugins", "elsewhere"] {
        let sandbox = Sandbox::new();
        if cache == "elsewhere" {
            sandbox.env("PULUMI_DYNAMIC_TF_PLUGIN_CACHE_DIR", &sandbox.root(cache));
        }
        for version in ["3.2.0", "3.10.0", "4.0.0"] {
            let file = format!("{version}/{platform}/terraform-provider-null_v{version}_x5");
            let launch = format!("exec '{}'", Package::upstream("null").path);
            sandbox.script(&sandbox.root(&format!("{cache}/{address}/{file}")), &launch);
        }
        let mut plugin = Plugin::launch(&sandbox, executable);
        let package = plugin.parameterize(&[&address, "~> 3.0"]).unwrap();
        assert_eq!(package, json!({"name": "null", "version": "3.10.0"}), "{executable}");
        let schema = plugin.schema();
        assert_eq!(schema["publisher"], "acme");
        assert_eq!(schema["repository"], "https://github.com/acme/terraform-provider-null");
        assert_eq!(
            schema["language"]["go"]["importBasePath"],
            "github.com/pulumi/pulumi-terraform-provider/sdks/go/null/v3/null"
        );
    }
}

#[test]
fn terraforms_variables_choose_the_log_and_its_place() {
    for (variables, is_shown, is_filed) in [
        (&[][..], false, false),
        (&[("TF_LOG", "debug")], true, false),
        (&[("TF_LOG", "INFO")], false, false),
        (&[("TF_LOG", "DEBUG"), ("TF_LOG_PROVIDER", "OFF")], false, false),
        (&[("TF_LOG_PROVIDER", "TRACE"), ("TF_LOG_PATH", "provider.log")], false, true),
    ] {
        let sandbox = Sandbox::new();
        for (name, value) in variables {
            sandbox.env(name, value);
        }
        let cloud = TestCloud::within(&sandbox);
        cloud.faults(json!([{"on": "configure", "print": "[DEBUG] dialling", "sleep": 0.1}]));
        let plugin = cloud.plugin(&Package::test("fw"));
        plugin.create(&token("fw", "Anonymous"), "a", json!({}));
        let shown = || plugin.take_log().iter().any(|it| text(&it["message"]).contains("dialling"));
        let filed =
            || sandbox.exists("provider.log") && sandbox.read("provider.log").contains("dialling");
        assert_eq!((shown(), filed()), (is_shown, is_filed), "{variables:?}");
    }
}
