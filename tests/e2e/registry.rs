//! Providers from a loopback registry and mirror, which OpenTofu installs from too.

mod lock_file;
pub mod publishing;
pub mod server;
mod setups;

use std::path::Path;

use base64::prelude::*;

use self::publishing::*;
use self::server::{PROXIED_NAME, Reply, Server, client};
use crate::support::*;

const NO_DOWNLOADS: &str = "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION";
const TOKEN: &str = "s3cr3t-t0ken";

fn fetch(sandbox: &Sandbox, address: &str) -> Run {
    sandbox.trestle(&["providers", "fetch", address, "~> 3.6"])
}

fn start_fetch(sandbox: &Sandbox, address: &str) -> Running {
    Running::start(sandbox.command(TRESTLE).args(["providers", "fetch", address, "3.9.0"]))
}

/// The content of the binary whose path a successful fetch printed.
#[track_caller]
fn fetched(run: Run) -> String {
    fs_err::read_to_string(run.ok().stdout.trim()).unwrap()
}

/// The versions in the cache.
fn cached(sandbox: &Sandbox) -> Vec<String> {
    let list = sandbox.trestle(&["providers", "list", "--json"]).ok().json();
    list.as_array().unwrap().iter().map(|entry| text(&entry["version"])).collect()
}

fn cache(sandbox: &Sandbox) -> String {
    sandbox.root("pulumi/dynamic_tf_plugins")
}

fn empty_cache(sandbox: &Sandbox) {
    fs_err::remove_dir_all(cache(sandbox)).unwrap();
}

/// Writes the CLI config, which both Trestle and OpenTofu then read.
fn configure(sandbox: &Sandbox, config: &str) {
    sandbox.write(&sandbox.root("home/.terraformrc"), config);
}

fn install_by(sandbox: &Sandbox, methods: &str) {
    configure(sandbox, &format!("provider_installation {{\n{methods}\n}}\n"));
}

fn network_mirror(server: &Server) -> String {
    format!("network_mirror {{ url = {:?} }}", server.url("/mirror/"))
}

/// Makes `server` stand in for the default registry.
fn as_default_registry(sandbox: &Sandbox, server: &Server) {
    let services = format!("services = {{ \"providers.v1\" = {:?} }}", server.url("/v1/"));
    configure(sandbox, &format!("host \"registry.opentofu.org\" {{\n{services}\n}}\n"));
}

/// `tofu init` in a new module that requires `address`.
fn tofu_init(sandbox: &Sandbox, address: &str) -> Run {
    fs_err::remove_dir_all(sandbox.path("module")).ok();
    let required = json!({"random": {"source": address, "version": "~> 3.6"}});
    let module = json!({"terraform": {"required_providers": required}});
    sandbox.write("module/main.tf.json", module.to_string());
    sandbox.run(&tool("tofu/bin/tofu"), &["-chdir=module", "init", "-no-color"])
}

/// The checksums anywhere in a lock file or a parameter value, sorted.
fn checksums_in(text: &str) -> Vec<&str> {
    let is_checksum = |word: &&str| word.starts_with("h1:") || word.starts_with("zh:");
    let mut checksums = Vec::from_iter(text.split('"').filter(is_checksum));
    checksums.sort_unstable();
    checksums
}

/// The parameter value that a plugin's schema gives to SDKs.
pub fn parameter_of(plugin: &Plugin) -> String {
    let encoded = text(&plugin.schema()["parameterization"]["parameter"]);
    String::from_utf8(BASE64_STANDARD.decode(encoded).unwrap()).unwrap()
}

/// Starts `executable` as an SDK that holds `parameter` does, and has it make a resource.
pub fn create_through(
    sandbox: &Sandbox,
    executable: &str,
    parameter: &str,
) -> Result<(), RpcError> {
    let plugin = Plugin::launch(sandbox, executable);
    let value = BASE64_STANDARD.encode(parameter);
    let value = json!({"name": "random", "version": "3.9.0", "value": value});
    plugin.try_call("Parameterize", json!({"value": value}))?;
    plugin.try_call("Configure", json!({"args": {}}))?;
    let mut pet = Resource::new("random:index/pet:Pet", "pet");
    plugin.up(&mut pet, json!({"length": 3}))?;
    assert_eq!(pet.id.split('-').count(), 3);
    Ok(())
}

#[test]
fn a_package_is_added_by_its_address_and_then_needs_no_network() {
    let (server, sandbox) = (Server::with(&REAL), client());
    as_default_registry(&sandbox, &server);
    let stack = Stack::within(&sandbox);
    stack.link_trestle();
    stack.pulumi(&["package", "add", "trestle", "hashicorp/random", "~> 3.6"]).ok();
    assert_eq!(cached(&stack), ["3.9.0"]);
    server.requests();

    stack.resources(json!({"pet": {"type": "random:index:Pet"}}));
    stack.up().changed(json!({"pet": "create"}));
    let requests = server.requests();
    assert!(requests.is_empty(), "{requests:?}");
}

#[test]
fn the_pins_are_opentofus_and_hold_on_another_machine() {
    let (server, sandbox) = (Server::with(&REAL), client());
    let address = server.address();
    tofu_init(&sandbox, &address).ok().says("v3.9.0 (signed, key ID");

    let mut plugin = Plugin::launch(&sandbox, TRESTLE);
    assert_eq!(plugin.parameterize(&[&address, "~> 3.6"]).unwrap()["version"], "3.9.0");
    let parameter = parameter_of(&plugin);
    let locked = sandbox.read("module/.terraform.lock.hcl");
    assert_eq!(checksums_in(&locked).len(), 3);
    assert_eq!(checksums_in(&parameter), checksums_in(&locked));
    let is_status = |it: &Value| it["ephemeral"] == true && text(&it["message"]).contains(&address);
    eventually("the engine hears of the download", || plugin.take_log().iter().any(is_status));

    let elsewhere = client();
    elsewhere.env(NO_DOWNLOADS, "true");
    server.requests();
    let refusal = create_through(&elsewhere, TRESTLE, &parameter).unwrap_err().message;
    assert!(refusal.contains("ACQUISITION forbids a download"), "{refusal}");
    assert!(server.requests().is_empty());
    elsewhere.unset(NO_DOWNLOADS);
    create_through(&elsewhere, TRESTLE, &parameter).unwrap();

    server.publish(&small("signed, but not what was pinned"));
    let third = client();
    let refusal = create_through(&third, TRESTLE, &parameter).unwrap_err().message;
    assert!(refusal.contains("not among those pinned"), "{refusal}");
    assert_eq!(cached(&third), [""; 0]);
}

#[test]
fn a_network_mirror_serves_both_tools_and_is_verified() {
    let (server, sandbox) = (Server::with(&REAL), client());
    install_by(&sandbox, &network_mirror(&server));
    tofu_init(&sandbox, "hashicorp/random").ok().says("v3.9.0 (verified checksum)");
    let binary = fetch(&sandbox, "hashicorp/random").ok().stdout;
    sandbox.run("cmp", &[binary.trim(), &Package::upstream("random").path]).ok();

    empty_cache(&sandbox);
    server.serve(ARCHIVE, Reply::Body(small("altered")));
    tofu_init(&sandbox, "hashicorp/random").failed().says("checksum");
    fetch(&sandbox, "hashicorp/random").failed().says("damaged or altered");
}

#[test]
fn a_written_mirror_serves_both_tools_as_a_folder_and_over_https() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    as_default_registry(&sandbox, &server);
    let platforms = format!("--platform={},plan9_arm", platform());
    sandbox.trestle(&["providers", "mirror", "random", "~> 3.6", "--out=mirror", &platforms]).ok();

    let (web, closed) = (Server::start(), client());
    let mut names = Vec::new();
    for file in fs_err::read_dir(sandbox.path(&MIRRORED[1..])).unwrap().flatten() {
        let name = file.file_name().into_string().unwrap();
        let content = fs_err::read(file.path()).unwrap();
        web.serve(&format!("{MIRRORED}/{name}"), Reply::Body(content.into()));
        names.push(name);
    }
    assert_eq!(names.len(), 4, "two archives and two indexes: {names:?}");
    let folder = format!("filesystem_mirror {{ path = {:?} }}", sandbox.path("mirror"));
    for method in [folder, network_mirror(&web)] {
        install_by(&closed, &method);
        tofu_init(&closed, "hashicorp/random").ok();
        assert_eq!(fetched(fetch(&closed, "hashicorp/random")), "content");
        empty_cache(&closed);
    }
}

/// Checks that Trestle refuses the registry as `spoil` leaves it, saying each of `phrases`.
#[track_caller]
fn refused(phrases: &[&str], spoil: impl FnOnce(&Server)) -> (Server, Sandbox) {
    let (server, sandbox) = (Server::with(&small("content")), client());
    spoil(&server);
    let run = fetch(&sandbox, &server.address()).failed().says(&server.address());
    phrases.iter().fold(run, |run, phrase| run.says(phrase));
    assert_eq!(cached(&sandbox), [""; 0]);
    (server, sandbox)
}

#[test]
fn what_opentofu_will_not_trust_is_refused() {
    let other = small("other");
    let cases = [
        refused(&["damaged or altered", "Try again"], |it| {
            it.serve(ARCHIVE, Reply::Body(other.clone()));
        }),
        refused(&["not the one in the release's SHA256SUMS", "Tell its publisher"], |it| {
            it.serve(ARCHIVE, Reply::Body(other.clone()));
            it.edit(&download(), |build| build["shasum"] = sha256(&other).into());
        }),
        refused(&["SHA256SUMS.sig is not valid", "Tell its publisher"], |it| {
            it.serve(SIGNATURE, Key::generate().sign(&it.body(SUMS), None));
        }),
        refused(&["SHA256SUMS.sig is not valid"], |it| {
            it.serve(SIGNATURE, PUBLISHER.sign(b"other checksums", None));
        }),
        refused(&["lists no signing key", "Ask its publisher"], |it| {
            it.edit(&download(), |build| build["signing_keys"] = json!({}));
        }),
    ];
    for (server, sandbox) in cases {
        tofu_init(&sandbox, &server.address()).failed().says("Failed to install provider");
    }
}

#[test]
fn every_failure_names_its_cause_and_the_way_out() {
    let status = |path: &str, code| {
        let path = path.to_owned();
        move |server: &Server| server.serve(&path, Reply::Status(code))
    };
    refused(&["401 Unauthorized", "needs a token", "`credentials"], |it| it.require(TOKEN));
    refused(&["is not a provider registry", "Check the host"], status(DISCOVERY, 404));
    refused(&["was not found", "Check the spelling"], status(VERSIONS, 404));
    refused(&["429", "Try again later", "TF_REGISTRY_DISCOVERY_RETRY"], status(VERSIONS, 429));
    refused(&["has no build for", &platform(), "Choose another"], status(&download(), 404));
    refused(&["404 Not Found", "choose another version"], status(ARCHIVE, 404));
    refused(&["403", "never sent to a download URL"], status(ARCHIVE, 403));
    refused(&["broke after", "TF_PROVIDER_DOWNLOAD_RETRY"], |it| {
        it.serve(ARCHIVE, Reply::Cut(it.body(ARCHIVE)));
    });
    refused(&["no matching version", "The newest there: 2.3.1"], |it| {
        it.serve(VERSIONS, json!({"versions": [{"version": "2.3.1"}]}));
    });
    refused(&["login page"], |it| it.serve(DISCOVERY, Reply::Body("<html>".into())));
    refused(&["speaks plugin protocol 4.0"], |it| {
        it.edit(&download(), |build| build["protocols"] = json!(["4.0"]));
    });
    refused(&["not HTTPS"], |it| it.serve(VERSIONS, Reply::Redirect(dead_url())));
    refused(&["redirects more than"], |it| it.serve(VERSIONS, Reply::Redirect(VERSIONS.into())));
    refused(&["not a valid zip archive"], |it| it.publish(&"text".into()));
    let holding = |name| zip_of(name, b"", zip::CompressionMethod::Stored);
    refused(&["outside the package's folder"], |it| it.publish(&holding("../escaped")));
    refused(&["no file named terraform-provider-random"], |it| it.publish(&holding("README")));
}

#[test]
fn passing_faults_are_retried() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    server.serve_once(VERSIONS, Reply::Status(429));
    server.serve_once(SUMS, Reply::Status(503));
    server.serve_once(ARCHIVE, Reply::Cut(server.body(ARCHIVE)));
    assert_eq!(fetched(fetch(&sandbox, &server.address()).says("Downloading")), "content");
}

#[test]
fn a_cached_version_stands_in_for_an_unreachable_registry() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    fetch(&sandbox, &server.address()).ok();
    server.serve(DISCOVERY, Reply::Status(503));
    let run = fetch(&sandbox, &server.address()).says("without a full check for newer versions");
    assert_eq!(fetched(run), "content");
}

#[test]
fn expiry_and_missing_keys_are_warnings_unless_the_user_is_strict() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    as_default_registry(&sandbox, &server);
    let lenient_unless = |variable, phrase| {
        fetch(sandbox.env(variable, "true"), "random").failed();
        fetch(sandbox.unset(variable), "random").ok().says("warning").says(phrase);
        empty_cache(&sandbox);
    };
    server.serve(SIGNATURE, PUBLISHER.sign(&server.body(SUMS), Some(60)));
    lenient_unless("OPENTOFU_ENFORCE_GPG_EXPIRATION", "has expired");
    server.edit(&download(), |build| build["signing_keys"]["gpg_public_keys"] = Value::Null);
    lenient_unless("OPENTOFU_ENFORCE_GPG_VALIDATION", "no signature was checked");
}

#[test]
fn tokens_are_found_where_opentofu_finds_them() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    let (host, address) = (&server.host, server.address());
    let is_sent = |token: &str| {
        server.require(token);
        tofu_init(&sandbox, &address).ok();
        fetch(&sandbox, &address).ok().omits(token);
        empty_cache(&sandbox);
    };
    // Each place outranks the one before.
    let helper = sandbox.root("home/.terraform.d/plugins/terraform-credentials-vault");
    sandbox.script(&helper, r#"echo "{\"token\": \"$1-$2\"}""#);
    let helper = "credentials_helper \"vault\" { args = [\"helper\"] }\n";
    configure(&sandbox, helper);
    is_sent("helper-get");
    configure(&sandbox, &format!("{helper}credentials {host:?} {{ token = \"in-block\" }}\n"));
    is_sent("in-block");
    let saved = json!({"credentials": {host: {"token": "from-login"}}}).to_string();
    sandbox.write(&sandbox.root("home/.terraform.d/credentials.tfrc.json"), saved);
    is_sent("from-login");
    sandbox.env(&format!("TF_TOKEN_{}", host.replace('.', "_")), TOKEN);
    is_sent(TOKEN);

    server.require("another");
    fetch(&sandbox, &address).failed().says("refused the token").omits(TOKEN);
}

#[test]
fn a_token_reaches_neither_a_download_nor_another_host() {
    let (server, other, sandbox) = (Server::with(&small("content")), Server::start(), client());
    configure(&sandbox, &format!("credentials {:?} {{ token = {TOKEN:?} }}", server.host));
    other.serve(VERSIONS, Reply::Body(server.body(VERSIONS)));
    server.serve(VERSIONS, Reply::Redirect("/moved".into()));
    server.serve("/moved", Reply::Redirect(other.url(VERSIONS)));
    fetch(&sandbox, &server.address()).ok();

    let requests = [server.requests(), other.requests()].concat();
    let seen = Vec::from_iter(requests.iter().map(|it| (&*it.path, it.authorization.is_some())));
    let with_token = [DISCOVERY, VERSIONS, "/moved", &download()];
    let without = [SUMS, SIGNATURE, ARCHIVE, VERSIONS];
    assert_eq!(seen, [with_token.map(|it| (it, true)), without.map(|it| (it, false))].concat());
}

#[test]
fn a_private_ca_must_be_named() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    let fails = || fetch(&sandbox, &server.address()).failed().says("SSL_CERT_FILE");
    sandbox.unset("SSL_CERT_FILE");
    fails().says("is not trusted");
    sandbox.env("SSL_CERT_FILE", "typo.pem");
    fails().says("typo.pem");
    assert!(server.requests().is_empty());
}

#[test]
fn requests_go_through_the_proxy() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    let address = server.address().replace("127.0.0.1", PROXIED_NAME);
    sandbox.unset("NO_PROXY").env("TF_REGISTRY_DISCOVERY_RETRY", "0");
    sandbox.env("HTTPS_PROXY", &dead_url().replace("//", "//user:password@"));
    fetch(&sandbox, &address).failed().says("through the proxy 127.0.0.1").omits("password");

    sandbox.env("HTTPS_PROXY", &format!("http://user:p%40ss@{}", server.host));
    assert_eq!(fetched(fetch(&sandbox, &address)), "content");
    let tunnel = server.requests().remove(0);
    assert_eq!(tunnel.path, "CONNECT");
    assert_eq!(
        tunnel.authorization.unwrap(),
        format!("Basic {}", BASE64_STANDARD.encode("user:p@ss"))
    );
}

#[test]
fn eight_installs_at_once_share_one_download() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    // The pause before the retry holds the first install open while the others arrive.
    server.serve_once(ARCHIVE, Reply::Cut(server.body(ARCHIVE)));
    for install in [(); 8].map(|()| start_fetch(&sandbox, &server.address())) {
        assert_eq!(fetched(install.wait()), "content");
    }
    assert_eq!(server.requests().iter().filter(|it| it.path == ARCHIVE).count(), 2);
}

#[test]
fn a_killed_install_leaves_nothing_that_is_trusted() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    let address = server.address();
    let partial = format!("{}/{address}/3.9.0/{}.partial", cache(&sandbox), platform());
    let has_half =
        || fs_err::metadata(format!("{partial}/package.zip")).is_ok_and(|it| it.len() > 0);
    let stalled = || {
        server.serve_once(ARCHIVE, Reply::Stall(server.body(ARCHIVE)));
        start_fetch(&sandbox, &address).until("half is on disk", has_half)
    };
    let install = stalled();
    sandbox.trestle(&["providers", "prune"]).ok().says("Nothing to prune");
    install.kill();
    assert_eq!(cached(&sandbox), [""; 0]);
    sandbox.trestle(&["providers", "prune"]).ok().says("Removed an unfinished download");

    stalled().kill();
    assert_eq!(fetched(fetch(&sandbox, &address)), "content");
    assert!(!Path::new(&partial).exists());
}

#[test]
fn pruning_keeps_the_newest_unless_told_otherwise() {
    let sandbox = Sandbox::new();
    for version in ["3.2.0", "3.9.0", "3.10.0"] {
        let below = format!("registry.opentofu.org/hashicorp/random/{version}/{}", platform());
        sandbox.write(&format!("{}/{below}/{EXECUTABLE}", cache(&sandbox)), "12345");
    }
    let listed = sandbox.trestle(&["providers", "list"]).ok();
    listed.says("registry.opentofu.org/hashicorp/random 3.10.0").says("5 B");
    let prune = |args: &[&str]| {
        sandbox.trestle(&[&["providers", "prune"], args].concat()).ok();
        cached(&sandbox).join(" ")
    };
    assert_eq!(prune(&["--all", "--dry-run"]), "3.2.0 3.9.0 3.10.0");
    assert_eq!(prune(&["tls", "--all"]), "3.2.0 3.9.0 3.10.0");
    assert_eq!(prune(&["random", "~> 3.9.0"]), "3.2.0 3.10.0");
    assert_eq!(prune(&[]), "3.10.0");
    assert_eq!(prune(&["--all"]), "");
}
