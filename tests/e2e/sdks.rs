//! The examples, and programs full of odd names, on SDKs generated from our schemas.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::*;

/// The packages of the examples, and the two test providers with odd names and functions.
fn packages() -> [Package; 4] {
    [Package::upstream("time"), Package::upstream("tls"), Package::test("raw"), Package::test("fw")]
}

/// A stack that holds the files of `examples/NAME`.
fn example(name: &str) -> Stack {
    let stack = Stack::new();
    for entry in fs_err::read_dir(format!("{ROOT}/examples/{name}")).unwrap() {
        let entry = entry.unwrap();
        let contents = fs_err::read_to_string(entry.path()).unwrap();
        let contents = contents.replace("name: signing-key", "name: test");
        stack.write(entry.file_name().to_str().unwrap(), contents);
    }
    stack
}

fn generate(sandbox: &Sandbox, package: &Package, language: &str, folder: &str) {
    let run = sandbox.generate_sdk(package, language, folder);
    // `fooBar_` is the Go bridge's name, so it stays although it is so like `fooBar`.
    assert!(run.stderr.lines().all(|warning| warning.contains("/fooBar_:")), "{run}");
}

fn assert_example_ran(state: &State) {
    let outputs = state.outputs();
    assert_eq!(outputs["weekday"], "Friday");
    assert!(is_secret(&outputs["privateKey"]));
    let fingerprint = text(&state["key"]["outputs"]["publicKeyFingerprintSha256"]);
    assert_eq!(text(&outputs["fingerprint"]), fingerprint);

    assert!(text(&state["issued"]["provider"]).contains("pulumi:providers:time::default"));
    assert!(text(&state["key"]["provider"]).contains("pulumi:providers:tls::direct"));
    assert_eq!(state["direct"]["inputs"]["proxies"], r#"[{"fromEnv":false}]"#);
    assert_eq!(state["direct"]["inputs"]["__internal"]["name"], "trestle");
}

/// Both odd programs export this.
fn assert_odd_program_ran(cloud: &TestCloud, state: &State) {
    let odd = json!(["a", "b", "c", "d", "e", "f", "g"]);
    assert_eq!(state.outputs()["odd"], odd);
    let object = cloud.object("raw_names", "odd");
    let names = ["/address_line1", "/address_line_1", "/with-hyphen", "/1st", "/urn", "/class"];
    let stored = names.iter().chain(&["/nested/pulumi"]).map(|name| object.pointer(name).cloned());
    assert_eq!(Value::from_iter(stored), odd);
    assert_eq!(state.outputs()["joined"], "x-y");
    assert_eq!(reveal(&state.outputs()["config"])["version"], "7");
}

#[test]
fn the_yaml_example_runs() {
    let stack = example("yaml");
    stack.add(&Package::upstream("time"));
    stack.add(&Package::upstream("tls"));
    stack.pulumi(&["up", "--skip-preview=false"]).ok();
    stack.preview_is_empty();
    assert_example_ran(&stack.state());
}

#[test]
fn the_python_example_runs() {
    let stack = example("python");
    let cloud = TestCloud::within(&stack);
    stack.on_path(&tool("old-cli/bin")).on_path(&tool("current-python/bin"));
    let folders = packages().map(|package| {
        let folder = format!("sdks/{}", package.name);
        generate(&stack, &package, "python", &folder);
        folder
    });
    stack.install_python_sdks(&folders, &stack.root("site-packages"));
    stack.write("odd.py", include_str!("sdks/odd.py"));
    stack.write("__main__.py", stack.read("__main__.py") + "import odd\n");
    stack.up();
    stack.preview_is_empty();
    let state = stack.state();
    assert_example_ran(&state);
    assert_odd_program_ran(&cloud, &state);

    let statement = json!([{
        "not_actions": ["delete"], "lambda": "a", "allow_a_b": "b",
        "tags": {"not_actions": "c"}, "not_principal": {"role_arn": "d"},
    }]);
    for name in ["plain", "output"] {
        let calls = cloud.calls("data");
        let call = calls.iter().find(|call| call["config"]["name"] == name).unwrap();
        assert_eq!(call["config"]["statement"], statement);
    }
}

#[test]
fn the_typescript_example_runs() {
    let stack = example("typescript");
    let cloud = TestCloud::within(&stack);
    symlink(tool("node/node_modules"), stack.root("node_modules")).unwrap();
    for package in packages() {
        generate(&stack, &package, "nodejs", &format!("node_modules/@pulumi/{}", package.name));
    }
    stack.write("odd.ts", include_str!("sdks/odd.ts"));
    stack.write("up.js", include_str!("sdks/up.js"));
    let with_sdks = json!({
        "extends": "./tsconfig.json",
        "include": ["*.ts", "node_modules/@pulumi/**/*.ts"],
        "exclude": [],
    });
    stack.write("with-sdks.json", with_sdks.to_string());
    let node = Run::of(Command::new("node").args(["--print", "process.execPath"])).ok().stdout;
    let tsc = tool("node/node_modules/typescript/bin/tsc");
    stack.run(node.trim(), &[&tsc, "--project", "with-sdks.json"]).ok();
    stack.run(node.trim(), &["up.js"]).ok();
    let state = stack.state();
    assert_example_ran(&state);
    assert_odd_program_ran(&cloud, &state);
}

#[test]
#[cfg(feature = "slow")]
fn the_go_sdks_compile() {
    let sandbox = Sandbox::new();
    let [time, tls, raw, fw] = packages();
    // Pulumi 3.277 generates Go that does not compile for a function that returns a string.
    let fw = fw.flag("--exclude", "fail,join,or_default,upper");
    let folders = ["time", "tls/v4", "raw", "fw"];
    for (package, folder) in [time, tls, raw, fw].iter().zip(folders) {
        generate(&sandbox, package, "go", folder);
        assert!(sandbox.exists(&format!("{folder}/{}/provider.go", package.name)));
    }
    Run::of(&mut sandbox.go_compiler(&folders, &["./..."])).ok();
}
