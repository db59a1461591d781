//! Getting Trestle onto a machine: release archives, wrapped archives and `cargo install`.

use std::env::consts;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use crate::support::*;

/// This machine's operating system and processor, by Go's names.
pub fn platform(separator: &str) -> String {
    let os = consts::OS.replace("macos", "darwin");
    let arch = consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    [os, arch].join(separator)
}

/// Puts hashicorp/random 3.9.0 under `root`, laid out as the Go bridge's cache and as a mirror.
pub fn cache_random(sandbox: &Sandbox, root: &str) {
    let folder = format!("{root}/registry.opentofu.org/hashicorp/random/3.9.0/{}", platform("_"));
    fs_err::create_dir_all(&folder).unwrap();
    sandbox.run("cp", &[&Package::upstream("random").path, &folder]).ok();
}

/// Creates a resource through the installed `random` package.
#[track_caller]
fn makes_a_pet(stack: &Stack) {
    stack.resources(json!({"pet": {"type": "random:index:Pet", "properties": {"length": 3}}}));
    stack.up().changed(json!({"pet": "create"}));
    assert_eq!(text(&stack.state()["pet"]["id"]).split('-').count(), 3);
}

const DIST: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/dist");

/// The path of the archive that `scripts/release` makes of the binary under test.
static ARCHIVE: LazyLock<String> = LazyLock::new(|| {
    let mut release = Command::new(format!("{ROOT}/scripts/release"));
    Run::of(release.args(["--binary", TRESTLE, "--out", DIST])).ok().stdout.trim().into()
});

/// A web server on loopback that holds that archive.
pub struct ReleaseServer {
    pub url: String,
    server: Arc<tiny_http::Server>,
}

impl ReleaseServer {
    pub fn start() -> Self {
        LazyLock::force(&ARCHIVE);
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let requests = server.clone();
        std::thread::spawn(move || {
            for request in requests.incoming_requests() {
                let file = std::fs::File::open(format!("{DIST}{}", request.url())).unwrap();
                // The CLI refuses a download that does not state its length.
                let response = tiny_http::Response::from_file(file);
                request.respond(response.with_chunked_threshold(usize::MAX)).unwrap();
            }
        });
        Self { url, server }
    }
}

impl Drop for ReleaseServer {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

#[test]
fn a_release_archive_installs_from_a_file_and_from_a_server() {
    let stack = Stack::within(&Sandbox::new());
    let ReleaseServer { url, .. } = &ReleaseServer::start();
    let checksums = format!("{DIST}/pulumi-resource-trestle-v{TRESTLE_VERSION}-checksums.txt");
    let checksum = &stack.read(&checksums)[..64];
    // Here the CLI works out the archive's name by itself.
    let install = ["plugin", "install", "resource", "trestle", TRESTLE_VERSION, "--exact"];
    stack.pulumi(&[&install[..], &["--server", url, "--checksum", checksum]].concat()).ok();
    assert!(stack.exists(&stack.plugin_path("trestle", TRESTLE_VERSION)));

    fs_err::remove_dir_all(stack.root("pulumi/plugins")).unwrap();
    stack.pulumi(&[&install[..], &["--file", &ARCHIVE]].concat()).ok();
    stack.add(&Package::upstream("random"));
    makes_a_pet(&stack);
}

#[test]
fn a_wrapped_archive_needs_nothing_else() {
    let stack = Stack::within(&Sandbox::new());
    let provider = stack.path("terraform-provider-random_v3.9.0");
    // A hole in a file makes a sparse entry, which the CLI cannot unpack.
    let copy = r#"cp "$0" "$1" && dd if=/dev/null of="$1" bs=1048576 seek=64"#;
    stack.run("sh", &["-c", copy, &Package::upstream("random").path, &provider]).ok();
    let archive = format!("dist/pulumi-resource-random-v3.9.0-{}.tar.gz", platform("-"));
    stack.trestle(&["wrap", &provider, "--archive", "--out", "dist"]).ok().says(&archive);
    fs_err::remove_file(provider).unwrap();

    stack.pulumi(&["plugin", "install", "resource", "random", "3.9.0", "--file", &archive]).ok();
    makes_a_pet(&stack);
}

#[test]
#[ignore = "compiles Trestle twice; run it before a release"]
fn cargo_installs_a_working_binary_from_the_crate_and_from_git() {
    let sandbox = Sandbox::new();
    let target = concat!(env!("CARGO_TARGET_TMPDIR"), "/install");
    let cargo = |folder: &str, args: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(folder).args(args).args(["--locked", "--target-dir", target]);
        assert!(cargo.status().unwrap().success(), "cargo {args:?}");
    };
    cargo(ROOT, &["package", "--no-verify", "--allow-dirty"]);
    let name = format!("trestle-{TRESTLE_VERSION}");
    sandbox.run("tar", &["-xzf", &format!("{target}/package/{name}.crate")]).ok();

    for source in [["--path", &name], ["--git", &format!("file://{ROOT}")]] {
        let stack = Stack::within(&Sandbox::new());
        let root = stack.root("cargo");
        let install = ["install", "--debug", "--root", &root, "trestle"];
        cargo(&sandbox.path(""), &[&install[..], &source].concat());
        stack.run(&format!("{root}/bin/trestle"), &["install"]).ok();
        stack.add(&Package::upstream("random"));
        makes_a_pet(&stack);
    }
}
