//! Proxies, CLI configs and mirrors that OpenTofu installs through, so Trestle must too.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::*;

/// Checks that both tools install `address`, and returns Trestle's run.
#[track_caller]
fn both_install(sandbox: &Sandbox, address: &str) -> Run {
    tofu_init(sandbox, address).ok();
    let run = fetch(sandbox, address).ok();
    assert_eq!(fs_err::read_to_string(run.stdout.trim()).unwrap(), "content");
    empty_cache(sandbox);
    run
}

fn basic(pair: &str) -> Option<String> {
    Some(format!("Basic {}", BASE64_STANDARD.encode(pair)))
}

#[test]
fn a_socks_proxy_resolves_the_name() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    let address = server.address().replace("127.0.0.1", PROXIED_NAME);
    for scheme in ["socks5h", "socks5"] {
        sandbox
            .env("NO_PROXY", "127.0.0.1")
            .env("HTTPS_PROXY", &format!("{scheme}://{}", server.host));
        tofu_init(&sandbox, &address).ok();
        assert_eq!(server.requests()[0].path, format!("SOCKS {PROXIED_NAME}"));
        assert_eq!(fetched(fetch(&sandbox, &address)), "content");
        assert_eq!(server.requests()[0].path, format!("SOCKS {PROXIED_NAME}"));
    }
}

#[test]
fn a_password_in_a_mirrors_url_is_decoded() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    install_by(&sandbox, &network_mirror(&server).replace("//", "//me%40corp:p%40ss%2F%3A@"));
    both_install(&sandbox, "hashicorp/random").omits("p%40ss");
    let requests = server.requests();
    assert_eq!(requests.iter().filter(|it| it.path == ARCHIVE).count(), 2);
    assert!(requests.iter().all(|it| it.authorization == basic("me@corp:p@ss/:")), "{requests:?}");
}

/// Terraform does this. OpenTofu does not, so it cannot be compared.
#[test]
fn netrc_gives_an_archives_host_its_password() {
    let (server, other, sandbox) = (Server::with(&small("content")), Server::start(), client());
    install_by(&sandbox, &network_mirror(&server));
    other.serve(ARCHIVE, Reply::Body(server.body(ARCHIVE)));
    server.serve(ARCHIVE, Reply::Redirect(other.url(ARCHIVE)));
    let netrc = format!("machine {}\r\n  login me\r\n  password p@ss\r\n", server.host);
    sandbox.write(&sandbox.root("home/.netrc"), netrc);
    assert_eq!(fetched(fetch(&sandbox, "random")), "content");
    let requests = [server.requests(), other.requests()].concat();
    let sent = Vec::from_iter(requests.into_iter().map(|it| it.authorization));
    assert_eq!(sent, [None, None, basic("me:p@ss"), None]);
}

#[test]
fn a_host_block_may_have_a_plain_or_a_relative_url() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    server.serve(DISCOVERY, Reply::Status(404));
    let block = |host: &str, url: &str| {
        format!("host {host:?} {{\nservices = {{ \"providers.v1\" = {url:?} }}\n}}\n")
    };
    for url in [&format!("http://{}/v1/", server.host), "/v1/"] {
        configure(&sandbox, &(block("unused.example", "ftp:") + &block(&server.host, url)));
        both_install(&sandbox, &server.address());
    }
}

#[test]
fn a_broken_extra_file_and_a_missing_helper_are_warnings() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    configure(&sandbox, "credentials_helper \"vault\" {}\n");
    sandbox.write(&sandbox.root("home/.terraform.d/old.tfrc"), "credentials {");
    both_install(&sandbox, &server.address())
        .says("old.tfrc: line 1")
        .says("terraform-credentials-vault");
}

#[test]
fn the_newest_helper_is_run_also_from_the_data_folder() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    configure(&sandbox, "credentials_helper \"vault\" {}\n");
    sandbox.env("XDG_DATA_HOME", &sandbox.root("data"));
    for (folder, version) in
        [("data/opentofu", "1.9.0"), ("data/opentofu", "1.10.0"), ("home/.terraform.d", "1.2.0")]
    {
        let helper =
            sandbox.root(&format!("{folder}/plugins/terraform-credentials-vault_v{version}"));
        sandbox.script(&helper, &format!(r#"echo '{{"token": "{version}"}}'"#));
    }
    server.require("1.10.0");
    both_install(&sandbox, &server.address());
}

#[test]
fn a_mirror_may_have_short_versions_and_capitals() {
    let sandbox = client();
    let folder = format!("mirror/registry.opentofu.org/HashiCorp/random/3.7/{}", platform());
    sandbox.write(&format!("{folder}/{EXECUTABLE}"), "content");
    install_by(&sandbox, &format!("filesystem_mirror {{ path = {:?} }}", sandbox.path("mirror")));
    both_install(&sandbox, "hashicorp/random").says("/3.7.0/");
}

#[test]
fn an_empty_plugin_folder_leaves_the_registry_in_use() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    let folder = format!("home/.terraform.d/plugins/{}/3.9.0", server.address());
    fs_err::create_dir_all(sandbox.root(&folder)).unwrap();
    both_install(&sandbox, &server.address());
}

#[test]
fn opentofus_checksum_of_a_zip_with_folder_entries_is_accepted() {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.add_directory("docs", SimpleFileOptions::default()).unwrap();
    for name in [EXECUTABLE, "docs/index.md"] {
        zip.start_file(name, SimpleFileOptions::default().unix_permissions(0o755)).unwrap();
        zip.write_all(b"content").unwrap();
    }
    let (server, sandbox) = (Server::with(&zip.finish().unwrap().into_inner().into()), client());
    as_default_registry(&sandbox, &server);
    tofu_init(&sandbox, "hashicorp/random").ok();
    sandbox
        .run(&tool("tofu/bin/tofu"), &["-chdir=module", "providers", "mirror", "../mirror"])
        .ok();
    let written = sandbox.read(&format!("{}/3.9.0.json", &MIRRORED[1..]));
    let checksum = checksums_in(&written)[0];
    assert!(
        checksum.starts_with("h1:")
            && !sandbox.read("module/.terraform.lock.hcl").contains(checksum)
    );

    server.edit(&format!("{MIRRORED}/3.9.0.json"), |index| {
        index["archives"][platform()]["hashes"] = json!([checksum])
    });
    install_by(&sandbox, &network_mirror(&server));
    both_install(&sandbox, "hashicorp/random");
}

#[test]
fn replies_may_be_compressed_unasked() {
    let (server, sandbox) = (Server::with(&small("content")), client());
    for path in [DISCOVERY, VERSIONS, &download(), SUMS, SIGNATURE, ARCHIVE] {
        server.serve(path, Reply::Gzipped(server.body(path)));
    }
    both_install(&sandbox, &server.address());
}
