//! A mock AWS cloud of one test's own.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};
use std::sync::{LazyLock, Mutex};

use serde_json::{Value, json};

use super::{Package, Plugin, ROOT, Sandbox, Stack, merged, text, tool};

/// The process that forks the clouds, and its port. It ends when this one does.
static LAUNCHER: LazyLock<(Child, u16)> = LazyLock::new(|| {
    let mut command = Sandbox::new().command(&tool("moto/bin/python"));
    command.arg(format!("{ROOT}/tests/e2e/support/mock_aws.py"));
    // The sandbox is gone by the time that the launcher runs.
    command.current_dir(ROOT).env_remove("TMPDIR");
    command.env("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut launcher = command.spawn().unwrap();
    let port = read_line(&mut BufReader::new(launcher.stdout.as_mut().unwrap()));
    (launcher, port)
});

/// An empty cloud in `us-east-1`, which no other test sees. Only the first takes time to start.
pub struct Moto {
    pub url: String,
    connection: Mutex<BufReader<TcpStream>>,
}

impl Moto {
    pub fn start() -> Self {
        let mut connection = BufReader::new(TcpStream::connect(("127.0.0.1", LAUNCHER.1)).unwrap());
        Self { url: read_line(&mut connection), connection: Mutex::new(connection) }
    }

    /// A stack with the aws `package` added, and its default provider aimed at this cloud.
    #[track_caller]
    pub fn stack(&self, package: &Package) -> Stack {
        let stack = Stack::with(&[package]);
        self.aim(&stack, package);
        stack
    }

    /// Aims a stack's default aws provider at this cloud.
    #[track_caller]
    pub fn aim(&self, stack: &Stack, package: &Package) {
        stack.env("AWS_ENDPOINT_URL", &self.url);
        let config = self.config(package);
        let entries = config.as_object().unwrap().iter();
        stack.config(entries.map(|(key, it)| (format!("aws:{key}"), it.clone())).collect());
    }

    /// Trestle serving the aws `package` against this cloud, with `extra` added to its config.
    #[track_caller]
    pub fn plugin(&self, package: &Package, extra: Value) -> Plugin {
        Plugin::start(&self.sandbox(), package, merged(&self.config(package), extra))
    }

    /// A sandbox whose `AWS_ENDPOINT_URL` is this cloud.
    pub fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.env("AWS_ENDPOINT_URL", &self.url);
        sandbox
    }

    /// Provider config in Pulumi's spelling. It needs `AWS_ENDPOINT_URL` beside it.
    pub fn config(&self, package: &Package) -> Value {
        let mut config = json!({
            "region": "us-east-1",
            "skipCredentialsValidation": true,
            "skipMetadataApiCheck": "true",
            "skipRequestingAccountId": true,
            "s3UsePathStyle": true,
            "maxRetries": 3,
        });
        // Version 5 ignores the variable for most services; version 6 is slow to check this block.
        if std::fs::canonicalize(&package.path)
            .is_ok_and(|it| it.to_string_lossy().contains("_v5."))
        {
            let services = "ec2 ecr elbv2 iam kms logs s3 s3control secretsmanager sns ssm sts";
            let endpoints = services.split(' ').map(|service| (service, &*self.url));
            config["endpoints"] = json!([Value::from_iter(endpoints)]);
        }
        config
    }

    /// A boto3 call that must succeed: `ask("s3", "list_buckets", json!({}))`.
    #[track_caller]
    pub fn ask(&self, service: &str, operation: &str, arguments: Value) -> Value {
        self.try_ask(service, operation, arguments).unwrap()
    }

    /// A boto3 call. The error is AWS's code, such as `NoSuchTagSet`.
    pub fn try_ask(
        &self,
        service: &str,
        operation: &str,
        arguments: Value,
    ) -> Result<Value, String> {
        let mut connection = self.connection.lock().unwrap();
        let line = format!("{}\n", json!([service, operation, arguments]));
        connection.get_mut().write_all(line.as_bytes()).unwrap();
        read_line(&mut *connection)
    }
}

/// AWS's list of `Key` and `Value` pairs as an object. Null is no tags.
pub fn tag_map(tags: &Value) -> Value {
    let tags = tags.as_array().into_iter().flatten();
    json!(BTreeMap::from_iter(tags.map(|tag| (text(&tag["Key"]), &tag["Value"]))))
}

fn read_line<T: serde::de::DeserializeOwned>(reader: &mut impl BufRead) -> T {
    let mut line = String::new();
    reader.read_line(&mut line).unwrap();
    serde_json::from_str(&line).expect("mock_aws.py failed; its traceback is on standard error")
}
