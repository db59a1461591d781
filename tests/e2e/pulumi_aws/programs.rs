//! Programs on the published SDKs, through the real CLI.

use std::os::unix::fs::symlink;
use std::process::Command;

use super::*;

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Python,
    TypeScript,
}

/// A stack on a stand-in, with its own cloud.
struct Project {
    language: Language,
    stack: Stack,
    moto: Moto,
}

impl Project {
    /// `program` is a folder beside this file.
    fn new(version: &'static str, language: Language, program: &str) -> Self {
        let (moto, aws) = (Moto::start(), PulumiAws::release(version));
        let stack = Stack::within(&Sandbox::new());
        aws.stand_in().install(&stack);
        let here = format!("{ROOT}/tests/e2e/pulumi_aws");
        stack
            .run("cp", &["-R", &format!("{here}/{program}/."), &format!("{here}/drive.js"), "."])
            .ok();
        if language == Language::Python {
            stack.write("Pulumi.yaml", "name: test\nruntime: python\n");
            stack.on_path(&tool("old-cli/bin")).on_path(&tool("python/bin")).on_path(&tool("bin"));
            stack.env("PYTHONPATH", &aws.file("python"));
        } else {
            let node = Run::of(Command::new("node").args(["--print", "process.execPath"])).ok();
            stack.on_path(node.stdout.trim().rsplit_once('/').unwrap().0);
            symlink(tool("static/node/node_modules"), stack.path("node_modules")).unwrap();
            let compile = "node_modules/typescript/bin/tsc --strict --skipLibCheck --types node \
                           --target es2022 --module node16 index.ts";
            stack.run("node", &Vec::from_iter(compile.split_whitespace())).ok();
        }
        moto.aim(&stack, &aws.upstream);
        Self { language, stack, moto }
    }

    /// `up`, with its preview, or `preview`. It must succeed.
    #[track_caller]
    fn run(&self, verb: &str) -> Run {
        match (self.language, verb) {
            (Language::Python, "up") => self.stack.pulumi(&["up", "--skip-preview=false"]).ok(),
            (Language::Python, _) => self.stack.pulumi(&[verb]).ok(),
            (Language::TypeScript, _) => {
                let mut run = self.stack.run("node", &["drive.js", verb, "events.jsonl"]).ok();
                let events = self.stack.read("events.jsonl");
                run.events = events.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
                run
            }
        }
    }

    fn ask(&self, service: &str, operation: &str, arguments: Value) -> Value {
        self.moto.ask(service, operation, arguments)
    }
}

fn the_reported_programs_work(version: &'static str, language: Language) {
    let project = Project::new(version, language, "reports");
    let up = |tags: Value, grants: &[usize]| {
        project.stack.env("TAGS", &tags.to_string());
        project.stack.env("ACL", &aws::access_control_policy(grants).to_string());
        let up = project.run("up");
        assert_eq!(bucket_tags(&project.moto, "reported"), tags);
        assert_eq!(count_grants(&project.moto, "reported"), grants.len());
        up
    };
    up(json!({"a": "", "b": "x"}), &[0, 2]);
    let edit = up(json!({"a": "", "b": "x", "c": ""}), &[2, 1, 0]);
    let edit = edit.changed(json!({"bucket": "update", "acl": "update"}));
    assert_eq!(edit.diff("bucket"), json!({"tags.c": "add"}));
    assert_eq!(edit.diff("acl"), json!({"accessControlPolicy.grants[1]": "add"}));
    project.run("preview").changed(json!({}));
}

#[test]
fn the_reported_programs_work_in_python() {
    the_reported_programs_work("7.31.0", Language::Python);
}

#[test]
fn the_reported_programs_work_in_python_on_version_6_6() {
    the_reported_programs_work("6.6.0", Language::Python);
}

#[test]
fn the_reported_programs_work_in_typescript() {
    the_reported_programs_work("7.31.0", Language::TypeScript);
}

/// The CLI warns of the language host on `PATH`.
#[track_caller]
fn assert_no_warning_about_resources(run: &Run) {
    assert!(run.warnings().iter().all(|it| it.contains("from $PATH")), "{run}");
}

/// The CLI writes TypeScript through the Node host, so here the program is given the stored inputs.
#[test]
fn an_imported_target_group_previews_clean_in_typescript() {
    let project = Project::new("7.31.0", Language::TypeScript, "imported");
    let (stack, arn) = (&project.stack, make_target_group(&project.moto));
    stack.pulumi(&["import", TARGET_GROUP, "web", &arn, "--generate-code=false"]).ok();
    let imported = &stack.state()["web"];
    assert_no_null_element(imported);
    stack.env("INPUTS", &imported["inputs"].to_string());
    assert_no_warning_about_resources(&project.run("preview").changed(json!({})));
}

#[test]
fn an_imported_target_group_gives_a_clean_python_program() {
    let Project { stack, moto, .. } = Project::new("7.31.0", Language::Python, "reports");
    let arn = make_target_group(&moto);
    stack.write("__main__.py", "");
    let import = stack.pulumi(&["import", TARGET_GROUP, "web", &arn, "--out=__main__.py"]);
    assert_no_warning_about_resources(&import.ok().changed(json!({"web": "import"})));
    assert_no_null_element(&stack.state()["web"]);
    let program = stack.read("__main__.py");
    assert!(program.contains("aws.lb.TargetGroup(") && !program.contains("None"), "{program}");
    assert_no_warning_about_resources(&stack.preview_is_empty());
}

#[test]
fn a_service_lives_in_python() {
    a_service_lives(&Project::new("7.31.0", Language::Python, "service"));
}

#[test]
fn a_service_lives_in_typescript() {
    a_service_lives(&Project::new("7.31.0", Language::TypeScript, "service"));
}

/// How many things of each kind that the service makes are in the cloud.
fn census(project: &Project) -> Value {
    let listings = [
        ("dynamodb", "list_tables", "TableNames"),
        ("ec2", "describe_internet_gateways", "InternetGateways"),
        ("ec2", "describe_route_tables", "RouteTables"),
        ("ec2", "describe_security_groups", "SecurityGroups"),
        ("ec2", "describe_subnets", "Subnets"),
        ("ec2", "describe_vpcs", "Vpcs"),
        ("elbv2", "describe_load_balancers", "LoadBalancers"),
        ("elbv2", "describe_target_groups", "TargetGroups"),
        ("iam", "list_policies", "Policies"),
        ("iam", "list_roles", "Roles"),
        ("lambda", "list_functions", "Functions"),
        ("logs", "describe_log_groups", "logGroups"),
        ("s3", "list_buckets", "Buckets"),
        ("sns", "list_subscriptions", "Subscriptions"),
        ("sns", "list_topics", "Topics"),
        ("sqs", "list_queues", "QueueUrls"),
    ];
    Value::from_iter(listings.map(|(service, operation, key)| {
        (key, project.ask(service, operation, json!({}))[key].as_array().map_or(0, Vec::len))
    }))
}

fn a_service_lives(project: &Project) {
    let Project { stack, moto, .. } = project;
    let default_tags = |team: &str| json!({"aws:defaultTags": {"tags": {"team": team}}});
    let empty = census(project);
    stack.config(default_tags("core"));
    let created = project.run("up").omits("not-a-real-token").changes();
    assert_eq!(created.as_object().unwrap().len(), 32, "{created}");
    for (kind, count) in census(project).as_object().unwrap() {
        assert!(count.as_u64() > empty[kind].as_u64(), "no new {kind}");
    }
    assert!(!stack.stack_file().contains("not-a-real-token"));
    let state = stack.state();
    let id = |name: &str| text(&state[name]["id"]);
    let function =
        || project.ask("lambda", "get_function", json!({"FunctionName": id("function")}));
    let page = json!({"Bucket": id("Site"), "Key": "index.html"});
    let page_size = || project.ask("s3", "head_object", page.clone())["ContentLength"].take();
    assert_eq!(page_size(), stack.read("site/index.html").len());
    assert_eq!(bucket_tags(moto, &id("Site")), json!({"note": "", "owner": "web", "team": "core"}));
    let policy = project.ask("s3", "get_bucket_policy", json!({"Bucket": id("Site")}));
    assert!(
        text(&policy["Policy"]).contains(&format!("arn:aws:s3:::{}/*", id("Site"))),
        "{policy}"
    );
    project.run("preview").changed(json!({}));

    let old_code = function()["Configuration"]["CodeSha256"].take();
    stack.env("EDITED", "1");
    stack.write("site/index.html", "<h1>The new shop</h1>\n");
    stack.write("handler/greeting.py", "GREETING = 'good day'\n");
    let edited = ["function", "group", "index.html", "policy"].map(|name| (name, "update"));
    let edit = project.run("up").changed(Value::from_iter(edited));
    assert_eq!(edit.diff("function"), json!({"code": "update"}));
    assert_eq!(edit.diff("group"), json!({"ingress[1]": "add"}));
    assert_eq!(edit.diff("index.html"), json!({"source": "update"}));
    assert_eq!(page_size(), stack.read("site/index.html").len());
    assert_ne!(function()["Configuration"]["CodeSha256"], old_code);
    let version = json!({"PolicyArn": id("policy"), "VersionId": "v2"});
    assert!(project.ask("iam", "get_policy_version", version).to_string().contains("s3:PutObject"));
    let groups = project.ask("ec2", "describe_security_groups", json!({"GroupIds": [id("group")]}));
    assert_eq!(groups["SecurityGroups"][0]["IpPermissions"].as_array().unwrap().len(), 2);

    stack.config(default_tags("shop"));
    let retagged = project.run("up").changes();
    assert!(retagged.as_object().unwrap().values().all(|op| op == "update"), "{retagged}");
    assert_eq!(function()["Tags"], json!({"team": "shop"}));
    let tags = json!({"note": "", "owner": "web", "team": "shop"});
    assert_eq!(bucket_tags(moto, &id("Site")), tags);
    let stale = json!({"Filters": [{"Name": "value", "Values": ["core"]}]});
    assert_eq!(project.ask("ec2", "describe_tags", stale)["Tags"], json!([]));
    stack.refresh_is_empty();

    let logs = json!({"logGroupName": id("logs"), "retentionInDays": 30});
    project.ask("logs", "put_retention_policy", logs);
    project.ask("s3", "delete_object", page.clone());
    let refresh = stack.refresh().changed(json!({"logs": "update", "index.html": "delete"}));
    assert_eq!(refresh.diff("logs"), json!({"retentionInDays": "update"}));
    project.run("up").changed(json!({"logs": "update", "index.html": "create"}));
    let logs = project.ask("logs", "describe_log_groups", json!({}));
    assert_eq!(logs["logGroups"][0]["retentionInDays"], 7);
    assert_eq!(page_size(), stack.read("site/index.html").len());

    stack.destroy();
    assert_eq!(census(project), empty);
}
