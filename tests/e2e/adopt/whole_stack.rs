//! The AWS test stack and the small providers in one state, adopted into YAML and into Python.

use std::os::unix::fs::symlink;

use super::deployment::{Deployment, SMALL_PROVIDERS};
use crate::support::*;

fn python_stack() -> Stack {
    let stack = Stack::new();
    stack.write("Pulumi.yaml", "name: test\nruntime: python\n");
    stack.write("__main__.py", "import adopted\n");
    fs_err::create_dir(stack.root("bin")).unwrap();
    symlink(tool("bin/python-host"), stack.root("bin/pulumi-language-python")).unwrap();
    stack.on_path(&stack.root("bin")).on_path(&tool("current-python/bin"));
    stack.env("OLD_PYTHON_HOST", &tool("old-cli/bin/pulumi-language-python"));
    stack
}

fn install_sdks(stack: &Stack) {
    let installed = stack.root("site-packages");
    let mut pip = stack.command("pip");
    pip.args(["install", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]);
    let sdks = fs_err::read_dir(stack.path("sdks")).unwrap().map(|it| it.unwrap().path());
    Run::of(pip.args(["--target", &installed]).args(sdks)).ok();
    stack.env("PYTHONPATH", &installed);
}

/// The project has aws already, cut down to the types in use; the command adds the others.
fn adopt(stack: &Stack, moto: &Moto, deployment: &Deployment, flags: &[&str]) -> Run {
    stack.env("AWS_ENDPOINT_URL", &moto.url);
    let mut aws = aws::package();
    aws.flags.push("--delete-before-replace".into());
    stack.add(&aws);
    let mut config = json!({
        "aws_west_region": "us-west-2",
        "aws_west_defaultTags": [{"tags": {"coast": "west"}}],
        "tls_direct_proxies": [{"fromEnv": false}],
        "aws:region": "us-east-1",
        "aws:s3UsePathStyle": true,

    });
    for setting in ["skipCredentialsValidation", "skipMetadataApiCheck", "skipRequestingAccountId"]
    {
        config[format!("aws:{setting}")] = json!(true);
        config[format!("aws_west_{setting}")] = json!(true);
    }
    stack.config(config);
    if flags.is_empty() {
        let only_token = ["adopt", &deployment.state_path(), "--target=aws_ssm_parameter.token"];
        stack
            .trestle(&only_token)
            .failed()
            .says("config set --secret aws_ssm_parameter_token_valueWo");
    }
    stack.config(json!({"aws_ssm_parameter_token_valueWo": secret("not-a-real-token")}));
    let providers =
        SMALL_PROVIDERS.map(|it| format!("--provider={it}={}", Package::upstream(it).path));
    let mut command = stack.command(TRESTLE);
    command.args(["adopt", &deployment.state_path(), "--yes"]).args(providers).args(flags);
    Run::of(&mut command).ok().says("Adopt 41 resources").omits("a preview will show")
}

#[test]
fn it_is_adopted_into_yaml_and_python_then_edited_and_destroyed() {
    let moto = Moto::start();
    let count = |service, operation, key: &str| {
        moto.ask(service, operation, json!({}))[key].as_array().unwrap().len()
    };
    let census = || {
        [
            count("ec2", "describe_vpcs", "Vpcs"),
            count("ec2", "describe_subnets", "Subnets"),
            count("ec2", "describe_security_groups", "SecurityGroups"),
            count("iam", "list_roles", "Roles"),
            count("s3", "list_buckets", "Buckets"),
            count("secretsmanager", "list_secrets", "SecretList"),
            count("sns", "list_topics", "Topics"),
            count("ssm", "describe_parameters", "Parameters"),
        ]
    };
    let empty = census();
    let packages =
        Vec::from_iter(SMALL_PROVIDERS.into_iter().chain(["aws"]).map(Package::upstream));
    let deployment = Deployment::unlocked(&moto.sandbox(), &Vec::from_iter(&packages));
    deployment.copy("aws/main.tf", "main.tf").copy("small/main.tf", "small.tf");
    deployment.copy("aws/network/main.tf", "network/main.tf").apply();
    // Terraform stores identities, and this OpenTofu does not.
    let topic = deployment.object("aws_sns_topic", "events")["attributes"]["arn"].take();
    deployment
        .amend("aws_sns_topic", json!({"identity": {"arn": topic}, "identity_schema_version": 0}));
    let full = census();
    assert!(full.iter().zip(empty).all(|(full, empty)| *full > empty));

    let (yaml, python) = (Stack::new(), python_stack());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            adopt(&yaml, &moto, &deployment, &[]);
            let record = stored_record(&yaml.state()["events"]["outputs"]);
            let object = deployment.object("aws_sns_topic", "events");
            assert!(object["private"].is_string() && object["identity"].is_object());
            assert_eq!(
                [&record["state"], &record["private"], &record["identity"]["value"]],
                [&object["attributes"], &object["private"], &object["identity"]]
            );
            yaml.preview_is_empty();
            yaml.refresh_is_empty();
        });
        adopt(&python, &moto, &deployment, &["--out", "adopted.py"]).says("part of the program");
        install_sdks(&python);
        python.preview_is_empty();
        python.refresh_is_empty();
    });
    assert_eq!(census(), full);
    let (program, code) = (yaml.read("Pulumi.yaml"), python.read("adopted.py"));
    assert!(program.contains("subnetId: ${aws_subnet_network_public_b.id}"), "{program}");
    assert!(code.contains("role=aws_iam_role_app.id"), "{code}");
    assert!(code.contains("secret_string=random_password_db.result"), "{code}");
    for secret in ["not-a-real-token", "a-token-of-the-tests", "73920481"] {
        assert!(!program.contains(secret) && !code.contains(secret), "{secret}");
    }

    let tags = || {
        tag_map(&moto.ask("s3", "get_bucket_tagging", json!({"Bucket": "stack-data"}))["TagSet"])
    };
    yaml.write("Pulumi.yaml", program.replace("team: core", "team: yaml"));
    yaml.up().changed(json!({"data": "update"}));
    assert_eq!(tags(), json!({"team": "yaml"}));
    python.write("adopted.py", code.replace("\"core\"", "\"python\""));
    python.up().changed(json!({"data": "update"}));
    assert_eq!(tags(), json!({"team": "python"}));

    // moto refuses to delete a network, a role or a policy that is in use.
    yaml.destroy();
    assert_eq!(census(), empty);
    assert!(!deployment.files().contains_key("login.txt"));
}
