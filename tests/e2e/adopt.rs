//! `trestle adopt`, on deployments that OpenTofu makes.

mod deployment;
mod whole_stack;

use self::deployment::{Deployment, SMALL_PROVIDERS};
use crate::support::*;

/// OpenTofu's deployment of `adopt/small`, with its lock file, beside an empty YAML project.
fn small() -> (Deployment, Stack) {
    let stack = Stack::new();
    let deployment = Deployment::locked(&stack, &SMALL_PROVIDERS);
    deployment.copy("small/main.tf", "main.tf").apply();
    (deployment, stack)
}

/// Two pets, of which `second` is made from `first`.
fn pets() -> (Deployment, Stack) {
    let stack = Stack::new();
    let deployment = Deployment::locked(&stack, &["random"]);
    let module = r#"
        resource "random_pet" "first" { count = 2 }
        resource "random_pet" "second" {
          prefix  = random_pet.first[1].id
          keepers = { key = sensitive("not-a-real-key") }
        }
    "#;
    deployment.write("main.tf", module).apply();
    (deployment, stack)
}

#[test]
fn objects_with_no_importer_keep_their_values_and_opentofu_lets_go() {
    let (deployment, stack) = small();
    deployment.tofu(&["taint", "time_static.issued"]).ok();
    let (path, before) = (deployment.state_path(), deployment.files());
    stack.write("Pulumi.yaml", "name: test # mine\nruntime: yaml\n");
    let untouched = (stack.read("Pulumi.yaml"), stack.stack_file());

    let advice = "pulumi config set tls_direct_NAME VALUE";
    stack.trestle(&["adopt", &path, "--yes"]).failed().says(advice).says("proxies");
    stack.pulumi(&["config", "set", "--path", "tls_direct_proxies[0].fromEnv", "false"]).ok();
    stack.trestle(&["adopt", &path]).failed().says("Adopt 15 resources").says("--yes");
    assert_eq!((stack.read("Pulumi.yaml"), stack.stack_file()), untouched);

    let run = stack.trestle(&["adopt", &path, "--yes"]).ok();
    let run = run.says("1 data source").says("terraform_data.note: ").says("issued: it is tainted");
    let run = run.omits("a preview will show");
    assert_eq!(deployment.files(), before);
    let password = deployment.object("random_password", "db")["attributes"]["result"].take();
    let key = deployment.object("tls_private_key", "ca")["attributes"]["private_key_pem"].take();
    let key_line = key.as_str().unwrap().lines().nth(1).unwrap();
    for secret in [password.as_str().unwrap(), key_line, "73920481", "a-token-of-the-tests"] {
        assert!(!run.text().contains(secret), "{secret} is on the screen");
        let search = ["-rlF", "--exclude-dir=tofu", "--", secret, ".", "../tmp", "../backend"];
        assert_eq!(stack.run("grep", &search).stdout, "", "{secret} is in a file");
    }

    let program = stack.read("Pulumi.yaml");
    for expected in [
        "name: test # mine\n",
        "    name: db\n    properties:\n      length: 24\n  ",
        "privateKeyPem: ${tls_private_key_ca.privateKeyPem}",
        "content: ${random_pet_host_1.id}",
        "dependsOn:\n        - ${tls_self_signed_cert_ca}\n",
        "--delete-before-replace",
    ] {
        assert!(program.contains(expected), "no {expected:?} in\n{program}");
    }
    let checksums =
        |file: &str| Vec::from_iter(file.lines().filter(|it| it.contains("h1:")).map(String::from));
    let locked = checksums(&stack.read(".terraform.lock.hcl"));
    assert_eq!((locked.len(), &locked), (5, &checksums(&before[".terraform.lock.hcl"])));

    stack.refresh_is_empty();
    stack.up().changed(json!({"issued": "replace"}));
    let state = stack.state();
    assert_eq!(state["db"]["outputs"]["result"], secret(password));
    assert_eq!(state["odd"]["outputs"]["triggers"]["pin"], secret("73920481"));
    let triggers = &deployment.object("null_resource", "odd")["attributes"]["triggers"];
    assert_eq!(&reveal(&state["odd"]["inputs"]["triggers"]), triggers);

    let edited =
        program.replace("byteLength: 4", "byteLength: 5").replace("length: 24", "length: 25");
    stack.write("Pulumi.yaml", edited);
    let preview = stack.preview();
    assert_eq!(preview.ops("db")[0], "delete-replaced");
    assert_eq!(preview.ops("zone[10.0.0.0/24]")[0], "create-replacement");

    let blocks = &run.stdout[run.stdout.find("removed {").unwrap()..];
    deployment
        .write("main.tf", &format!("provider \"tls\" {{ alias = \"direct\" }}\n{blocks}"))
        .apply();
    assert_eq!(deployment.tofu(&["state", "list"]).ok().stdout, "");
    assert!(deployment.files().contains_key("login.txt"));
}

#[test]
fn later_runs_add_only_what_is_missing() {
    let (deployment, stack) = pets();
    let path = deployment.state_path();
    let run = stack.trestle(&["adopt", &path, "--yes", "--target", "random_pet.first[1]"]).ok();
    run.says("terraform state rm 'random_pet.first[1]'").omits("removed {");
    assert_eq!(stack.state().names(), ["first[1]"]);

    stack.write("Pulumi.yaml", stack.read("Pulumi.yaml").replace("random_pet_first_1:", "mine:"));
    let piped = ["-c", r#""$0" adopt - --yes --keep-defaults <"$1""#, TRESTLE, &path];
    stack.run("sh", &piped).ok().says("Adopt 2 resources").omits("Add these packages");
    let written = (stack.read("Pulumi.yaml"), stack.stack_file());
    assert!(written.0.contains("prefix: ${mine.id}"), "{}", written.0);
    assert_eq!(written.0.matches("length: 2").count(), 2);
    stack.preview_is_empty();

    stack.trestle(&["adopt", &path]).ok().says("nothing to adopt").says("from = random_pet.first");
    assert_eq!((stack.read("Pulumi.yaml"), stack.stack_file()), written);
}

#[test]
fn a_run_that_fails_or_is_stopped_can_go_on() {
    let (deployment, stack) = pets();
    let arguments = ["adopt", &deployment.state_path(), "--yes"];
    // As a backend may have it before the first update.
    let mut checkpoint: Value = serde_json::from_str(&stack.stack_file()).unwrap();
    checkpoint["checkpoint"]["latest"]
        .as_object_mut()
        .unwrap()
        .remove("secrets_providers")
        .unwrap();
    stack.write(&stack.root("backend/.pulumi/stacks/test/test.json"), checkpoint.to_string());
    stack.on_path(&stack.root("bin"));
    let on = |command: &str, action: &str| {
        let body = format!(
            "case \"$*\" in *'{command}'*) {action};; esac\nexec {} \"$@\"",
            tool("bin/pulumi")
        );
        stack.script(&stack.root("bin/pulumi"), &body);
    };
    let has_code = || stack.read("Pulumi.yaml").contains("random_pet_second");

    on("package add", "kill -INT $PPID");
    stack.trestle(&arguments).failed().says("interrupted");
    assert!(!has_code());
    on("stack import", "echo 'error: the disk is full' >&2; exit 1");
    stack.trestle(&arguments).failed().says("the disk is full");
    assert!(!has_code());
    on("stack import", "kill -KILL $PPID; exit 1");
    stack.trestle(&arguments);
    assert!(has_code() && !stack.stack_file().contains("second"));

    let program = stack.read("Pulumi.yaml");
    on("stack import", "kill -INT $PPID");
    stack.trestle(&arguments).ok();
    assert_eq!(stack.read("Pulumi.yaml"), program);
    assert_eq!(stack.read("Pulumi.test.yaml").matches("secure:").count(), 1);
    assert!(!stack.stack_file().contains("not-a-real-key"));
    stack.preview_is_empty();
}

#[test]
fn bad_input_names_its_cause() {
    let (deployment, stack) = pets();
    let state = deployment.files()["terraform.tfstate"].clone();
    let adopt = |file: &str, contents: &str, flags: &[&str]| {
        let path = stack.write(file, contents);
        stack
            .trestle(&[&["adopt", &path, "--yes"], flags].concat())
            .failed()
            .omits("not-a-real-key")
    };
    let lock = ["--lock", &deployment.path(".terraform.lock.hcl")];
    adopt("cut", &state[..state.len() / 2], &[]).says("cut short");
    adopt("shown", &deployment.tofu(&["show", "-json"]).ok().stdout, &[]).says("show -json");
    deployment.tofu(&["plan", "-out=plan"]).ok();
    stack.trestle(&["adopt", &deployment.path("plan")]).failed().says("a plan file");
    adopt("alone", &state, &[]).says("--provider registry.opentofu.org/hashicorp/random=VERSION");
    adopt("alone", &state, &["--target", "random_pet.third"]).says("no managed resource at");
    let changed = deployment.files()[".terraform.lock.hcl"].replace("\"h1:", "\"h1:A");
    let changed = stack.write("changed.hcl", changed);
    adopt("alone", &state, &["--lock", &changed]).says("checksum");
    let newer = state.replace("\"schema_version\":0", "\"schema_version\":7");
    adopt("newer", &newer, &lock).says("written by a newer provider");
    adopt("newer", &newer, &["--provider", "random=3.9.0"]).says("random 3.9.0 knows");

    let drifted =
        stack.write("drifted", state.replace(r#""separator":"-""#, r#""separator":null"#));
    let asked = stack.trestle(&["adopt", &drifted, "--provider", "random=3.9.0"]).failed();
    asked.says("a preview will show a replacement, for `separator`");

    let encryption = r#"terraform {
      encryption {
        key_provider "pbkdf2" "key" { passphrase = "passphrase-of-the-tests" }
        method "aes_gcm" "aes" { keys = key_provider.pbkdf2.key }
        state { method = method.aes_gcm.aes }
      }
    }"#;
    deployment.write("main.tf", encryption).write("terraform.tfstate", "").apply();
    stack.trestle(&["adopt", &deployment.state_path()]).failed().says("it is encrypted");
    assert_eq!(stack.read("Pulumi.yaml"), "name: test\nruntime: yaml\n");
}
