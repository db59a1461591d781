//! Examples and descriptions in generated SDKs.

use std::os::unix::fs::symlink;

use super::{checkouts::sdk_with_docs, explain, printed_example};
use crate::support::*;

/// Between them they have nested blocks, keywords as names, and every kind of member.
const AWS: &[&str] = &[
    "aws_caller_identity",
    "aws_lambda_function",
    "aws_lb_listener_rule",
    "aws_s3_bucket_cors_configuration",
    "aws_sns_publish",
    "aws_ssm_parameter",
    "aws_wafv2_ip_set",
    "arn_parse",
    "arn_build",
];

const HOSTILE: &str = "# sdk_thing\n\nEnds */ and \"\"\"\" and \\\\N{ and {{% ref #/nothing %}}.\n\n\
    ## Arguments\n\n* `value` - @internal `*/` `\"\"\"` \u{feff}\u{2028}x \u{1b} `C:\\users\\`\n";

/// The example of each member of `package`.
fn examples(sandbox: &Sandbox, package: &Package, language: &str) -> Vec<String> {
    let schema = Plugin::unconfigured(sandbox, package).schema();
    let tokens =
        ["resources", "functions"].iter().flat_map(|it| schema[it].as_object().unwrap().keys());
    let tokens = tokens.filter(|token| !token.starts_with("pulumi:"));
    tokens
        .map(|it| printed_example(explain(sandbox, package, &[it, "--language", language])))
        .collect()
}

#[test]
fn python_examples_run() {
    let stack = Stack::new();
    TestCloud::within(&stack);
    stack.write("Pulumi.yaml", "name: test\nruntime: python\n");
    stack.on_path(&tool("old-cli/bin")).on_path(&tool("current-python/bin"));
    let (fw, aws) = (Package::test("fw"), Package::upstream("aws").include(AWS).compact());
    let folders = [&fw, &aws].map(|package| {
        let folder = format!("sdks/{}", package.name);
        stack.generate_sdk(package, "python", &folder);
        folder
    });
    stack.install_python_sdks(&folders, &stack.root("site-packages"));
    let names = ["fw_keyless", "fw_settings", "join"];
    let program = names.map(|it| printed_example(explain(&stack, &fw, &[it, "--language=python"])));
    stack.write("__main__.py", program.concat());
    stack.up().changed(json!({"example": "create"}));

    // Under mocks the SDK still checks the names of arguments, and that none is missing.
    let mocks = [
        "import pulumi",
        "class Mocks(pulumi.runtime.Mocks):",
        "    def new_resource(self, args): return args.name, args.inputs",
        "    def call(self, args): return {}",
        "pulumi.runtime.set_mocks(Mocks())\n",
    ];
    stack
        .run("python", &["-c", &(mocks.join("\n") + &examples(&stack, &aws, "python").concat())])
        .ok();
}

#[test]
fn typescript_examples_compile() {
    let sandbox = Sandbox::new();
    symlink(tool("node/node_modules"), sandbox.root("node_modules")).unwrap();
    let aws = Package::upstream("aws").include(AWS).compact();
    let mut files = Vec::new();
    for package in [aws, Package::test("fw"), Package::test("raw"), Package::upstream("null")] {
        sandbox.generate_sdk(&package, "nodejs", &format!("node_modules/@pulumi/{}", package.name));
        for example in examples(&sandbox, &package, "typescript") {
            files.push(sandbox.write(&format!("example{}.ts", files.len()), example));
        }
    }
    let options = json!({
        "strict": true, "noEmit": true, "skipLibCheck": true, "target": "es2022", "module": "nodenext",
    });
    sandbox.write(
        "program/tsconfig.json",
        json!({"compilerOptions": options, "files": files}).to_string(),
    );
    Run::of(&mut sandbox.typescript_compiler("program")).ok();
}

#[test]
fn no_description_breaks_an_sdk() {
    let sandbox = Sandbox::new();
    sandbox.write("checkout/docs/resources/thing.md", HOSTILE);
    let package = sdk_with_docs("checkout");

    sandbox.generate_sdk(&package, "go", "sdk");
    assert!(sandbox.read("sdk/sdk/thing.go").contains("C:\\users"));
    Run::of(&mut sandbox.go_compiler(&["sdk"], &["./sdk/..."])).ok();

    sandbox.generate_sdk(&package, "python", "python");
    let python = tool("current-python/bin/python");
    sandbox.run(&python, &["-W", "error", "-m", "compileall", "-q", "python"]).ok();

    sandbox.generate_sdk(&package, "nodejs", "node");
    Run::of(&mut sandbox.typescript_compiler("node")).ok();
    let declarations = sandbox.read("node/bin/thing.d.ts");
    assert_eq!(declarations.lines().filter(|line| line.contains(" value")).count(), 3);
}
