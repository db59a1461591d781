//! The lock file, under the Pulumi CLI and beside OpenTofu.

use bytes::Bytes;

use super::*;

const LOCK: &str = ".terraform.lock.hcl";
const TOFUS_LOCK: &str = "module/.terraform.lock.hcl";

/// Puts a build of `name` into the sandbox's mirror, which becomes its only source.
fn mirror(sandbox: &Sandbox, name: &str, version: &str, platform: &str, archive: &Bytes) {
    let file = format!("terraform-provider-{name}_{version}_{platform}.zip");
    let folder = sandbox.root("mirror");
    sandbox.write(&format!("{folder}/registry.opentofu.org/hashicorp/{name}/{file}"), archive);
    install_by(sandbox, &format!("filesystem_mirror {{ path = {folder:?} }}"));
}

/// Writes a project file that declares `hashicorp/random`.
fn declare(sandbox: &Sandbox, range: &str) {
    let package = json!({"source": "trestle", "parameters": ["hashicorp/random", range]});
    let project = json!({"name": "test", "runtime": "yaml", "packages": {"random": package}});
    sandbox.write("Pulumi.yaml", project.to_string());
}

fn providers(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.trestle(&[&["providers"], args].concat())
}

/// A lock file without its opening comment.
fn blocks(text: &str) -> &str {
    &text[text.find("provider \"").unwrap()..]
}

#[test]
fn install_obeys_the_lock_until_it_is_upgraded() {
    let stack = Stack::new();
    let sdks = || stack.run("ls", &["sdks/random"]).ok();
    mirror(&stack, "random", "3.6.0", &platform(), &REAL);
    stack.try_add("trestle", &["hashicorp/random", "~> 3.6"]).ok();
    let locked = stack.read(LOCK);
    assert!(locked.contains("version     = \"3.6.0\""), "{locked}");

    mirror(&stack, "random", "3.9.0", &platform(), &REAL);
    empty_cache(&stack);
    stack.pulumi(&["install"]).ok();
    sdks().says("3.6.0").omits("3.9.0");
    assert_eq!(stack.read(LOCK), locked);

    mirror(&stack, "random", "3.6.0", &platform(), &small("changed"));
    empty_cache(&stack);
    stack.pulumi(&["install"]).failed().says("not among those pinned");
    assert_eq!((stack.read(LOCK), cached(&stack)), (locked, vec![]));

    providers(&stack, &["upgrade"]).ok().says("3.6.0 -> 3.9.0").says("pulumi install");
    stack.pulumi(&["install"]).ok();
    sdks().says("3.9.0").omits("3.6.0");
    stack.resources(json!({"pet": {"type": "random:index:Pet"}}));
    stack.up().changed(json!({"pet": "create"}));

    stack.write("Pulumi.yaml", stack.read("Pulumi.yaml").replace("~> 3.6", "~> 4.0"));
    stack.pulumi(&["install"]).failed().says("trestle providers upgrade");
    stack.write("Pulumi.yaml", stack.read("Pulumi.yaml").replace("~> 4.0", "~> 3.6"));
    fs_err::remove_file(stack.path(LOCK)).unwrap();
    stack.pulumi(&["install"]).ok();
    assert!(!stack.exists(LOCK));
}

#[test]
fn each_tool_reads_the_others_lock_file() {
    let (server, sandbox) = (Server::with(&REAL), client());
    as_default_registry(&sandbox, &server);
    sandbox.write("Pulumi.yaml", "name: test\nruntime: yaml\n");
    let add = |range| Plugin::launch(&sandbox, TRESTLE).parameterize(&["hashicorp/random", range]);
    let tofu_checks_ours = || {
        sandbox.write(TOFUS_LOCK, sandbox.read(LOCK));
        fs_err::remove_dir_all(sandbox.path("module/.terraform")).ok();
        let args = ["-chdir=module", "init", "-no-color", "-lockfile=readonly"];
        sandbox.run(&tool("tofu/bin/tofu"), &args)
    };

    tofu_init(&sandbox, "hashicorp/random").ok();
    let theirs = sandbox.read(TOFUS_LOCK);
    add("~> 3.6").unwrap();
    assert_eq!(blocks(&sandbox.read(LOCK)), blocks(&theirs));
    // OpenTofu refuses a range that is not in its own spelling.
    add("<4,!=3.6, ~>3,~>3.9.0,>=3.9, =3.9,>1.0.0-rc1,<=3.9").unwrap();
    tofu_checks_ours().ok().says("Reusing previous version");

    // The registry's newest is 4.0.0, and only the lock file keeps an open range at 3.9.0.
    sandbox.write(LOCK, &theirs);
    empty_cache(&sandbox);
    assert_eq!(add(">= 3").unwrap()["version"], "3.9.0");
    sandbox.write(LOCK, theirs.replace("opentofu.org", "terraform.io"));
    assert_eq!(add(">= 3").unwrap()["version"], "3.9.0");

    sandbox.write(LOCK, &theirs);
    empty_cache(&sandbox);
    server.publish(&small("signed, but not what was locked"));
    assert!(add(">= 3").unwrap_err().message.contains("not among those pinned"));
    tofu_checks_ours().failed().says("checksums");
    let unpinned =
        r#"{"remote":{"url":"registry.opentofu.org/hashicorp/random","version":"3.9.0"}}"#;
    let refusal = create_through(&sandbox, TRESTLE, unpinned).unwrap_err().message;
    assert!(refusal.contains("not among those pinned"), "{refusal}");
}

#[test]
fn the_commands_lock_other_platforms_and_never_a_changed_release() {
    let sandbox = client();
    providers(&sandbox, &["fetch"]).failed().says("no Pulumi.yaml");
    declare(&sandbox, "~> 3.6");
    mirror(&sandbox, "random", "3.9.0", &platform(), &small("ours"));
    providers(&sandbox, &["fetch"]).failed().says("trestle providers lock");
    providers(&sandbox, &["upgrade", "tls"]).failed().says("no package of");
    providers(&sandbox, &["lock"]).ok().says("hashicorp/random 3.9.0");
    let ours_only = sandbox.read(LOCK);

    mirror(&sandbox, "random", "3.9.0", "plan9_arm", &small("theirs"));
    providers(&sandbox, &["lock", "--platform", "plan9_arm"]).ok();
    let required = json!({"random": {"source": "hashicorp/random", "version": "~> 3.6"}});
    sandbox.write(
        "module/main.tf.json",
        json!({"terraform": {"required_providers": required}}).to_string(),
    );
    let (from, ours) =
        (format!("-fs-mirror={}", sandbox.root("mirror")), format!("-platform={}", platform()));
    let args = ["-chdir=module", "providers", "lock", &from, &ours, "-platform=plan9_arm"];
    sandbox.run(&tool("tofu/bin/tofu"), &args).ok();
    let (locked, theirs) = (sandbox.read(LOCK), sandbox.read(TOFUS_LOCK));
    assert_eq!(checksums_in(&locked).len(), 4);
    assert_eq!(checksums_in(&locked)[..2], checksums_in(&theirs)[..2]);

    mirror(&sandbox, "random", "3.10.0", &platform(), &small("newer"));
    empty_cache(&sandbox);
    assert_eq!(fetched(providers(&sandbox, &["fetch"])), "ours");

    sandbox.write(LOCK, &ours_only);
    declare(&sandbox, "~> 3.9.0");
    mirror(&sandbox, "random", "3.9.0", &platform(), &small("changed"));
    empty_cache(&sandbox);
    providers(&sandbox, &["lock"]).failed().says("the release has changed");
    providers(&sandbox, &["upgrade"]).ok().says("stays at 3.9.0");
    providers(&sandbox, &["fetch"]).failed().says("not among those pinned");
    assert_eq!(checksums_in(&sandbox.read(LOCK)), checksums_in(&ours_only));
}
