//! SDKs that are generated from compact schemas.

use crate::support::*;

/// Resources whose modules or names some language reserves, or that are called as a property.
const AWKWARD: &[&str] = &[
    "aws_config_config_rule",
    "aws_default_vpc",
    "aws_kendra_index",
    "aws_kms_alias",
    "aws_lambda_function",
    "aws_main_route_table_association",
    "aws_s3_bucket",
    "aws_s3_bucket_logging",
    "aws_s3_object",
    "aws_vpc",
    "aws_vpc_endpoint",
    "arn_build",
    "arn_parse",
];

fn awkward_packages() -> [Package; 2] {
    [Package::upstream("aws").include(AWKWARD), Package::test("raw")].map(|it| it.compact())
}

fn install_python(sandbox: &Sandbox, packages: &[Package], folder: &str) {
    sandbox.on_path(&tool("current-python/bin"));
    let mut folders = Vec::new();
    for package in packages {
        folders.push(format!("./{folder}/{}", package.name));
        sandbox.generate_sdk(package, "python", folders.last().unwrap());
    }
    sandbox.install_python_sdks(&folders, &sandbox.root(folder));
}

#[test]
fn a_python_stack_moves_over_with_no_change() {
    let (stack, fw) = (Stack::new(), Package::test("fw"));
    let cloud = TestCloud::within(&stack);
    stack.write("Pulumi.yaml", "name: test\nruntime: python\n");
    stack.on_path(&tool("old-cli/bin"));
    let program = |class: &str, rule: &str| {
        let call = format!("fw.{class}('thing', name='thing', rules=[fw.{rule}(key='a')])");
        stack.write("__main__.py", format!("import pulumi_fw as fw\n{call}\n"));
    };
    install_python(&stack, std::slice::from_ref(&fw), "default");
    program("Thing", "ThingRuleArgs");
    stack.up().changed(json!({"thing": "create"}));
    let objects = cloud.objects();

    install_python(&stack, &[fw.compact()], "compact");
    program("thing.Thing", "thing.Thing_RulesArgs");
    stack.up().changed(json!({}));
    stack.preview_is_empty();
    assert_eq!(stack.state()["thing"]["type"], "fw:thing/thing:Thing");
    assert_eq!(cloud.objects(), objects);
}

#[test]
fn awkward_names_can_be_used_in_python() {
    let sandbox = Sandbox::new();
    install_python(&sandbox, &awkward_packages(), "site");
    let program = [
        "import pulumi_aws as aws, pulumi_raw as raw",
        "aws.awsconfig.ConfigRule, aws.awsdefault.Vpc, aws.kendra.Index, aws.kms.Alias",
        "aws.lambda_.Function, aws.s3.S3Object, aws.vpc.Vpc, aws.functions.arn_parse",
        "aws.functions.arn_build_output",
        "aws.s3.BucketLoggingArgs(bucket='a', target_bucket='b', target_prefix='')",
        "aws.s3.Bucket_LoggingArgs(target_bucket='b')",
        "raw.raw2fa.Raw2fa, raw.rawprovider.Provider, raw.rawwith.Hyphen, raw.names.RuleV2",
    ];
    sandbox.run("python", &["-c", &program.join("\n")]).ok();
}

#[test]
fn awkward_names_compile_in_typescript() {
    let sandbox = Sandbox::new();
    for package in awkward_packages() {
        sandbox.generate_sdk(&package, "nodejs", &package.name);
        Run::of(&mut sandbox.typescript_compiler(&package.name)).ok();
    }
}

#[test]
fn awkward_names_compile_in_go() {
    let sandbox = Sandbox::new();
    let folders = ["aws/v6", "raw"];
    for (package, folder) in awkward_packages().iter().zip(folders) {
        sandbox.generate_sdk(package, "go", folder);
    }
    Run::of(&mut sandbox.go_compiler(&folders, &["./..."])).ok();
}
