//! A lower bound: a client that sends a provider the fewest calls that give a plan, with no TLS and
//! no logs, and neither builds nor reads a value while it is measured.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use base64::prelude::*;
use bytes::Bytes;

use crate::support::grpc::{Client, PROTOS, decode, encode};
use crate::support::*;

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const MSGPACK_NULL: [u8; 1] = [0xc0];

/// A provider process, spoken to in protocol 5.
pub struct Provider {
    process: Child,
    client: Client,
}

/// An encoded request.
pub struct Call {
    /// The method's name in `proto/`.
    method: &'static str,
    request: Bytes,
}

/// The calls that take a new process to the plan of one existing, unchanged resource.
pub struct Script {
    pub configure: [Call; 2],
    pub plan: [Call; 2],
}

impl Provider {
    pub fn launch(sandbox: &Sandbox, package: &Package) -> Self {
        let mut command = sandbox.command(&package.path);
        command.env("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE).env("PLUGIN_PROTOCOL_VERSIONS", "5");
        for log in ["", "_PROTO", "_FRAMEWORK", "_HELPER_SCHEMA", "_MUX"] {
            command.env(format!("TF_LOG_SDK{log}"), "off");
        }
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut handshake = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut handshake).unwrap();
        let socket = handshake.split('|').nth(3).expect("the provider gave no handshake");
        Self { client: Client::connect(&format!("unix://{socket}")), process }
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn send(&self, call: &Call) -> Bytes {
        let method = match call.method {
            "GetProviderSchema" => "GetSchema",
            "ValidateProviderConfig" => "PrepareProviderConfig",
            "ConfigureProvider" => "Configure",
            "ValidateResourceConfig" => "ValidateResourceTypeConfig",
            same => same,
        };
        let path = format!("/tfplugin5.Provider/{method}");
        self.client.call(&path, call.request.clone()).unwrap().remove(0)
    }

    /// The decoded reply, which must hold no error.
    fn ask(&self, call: &Call) -> Value {
        let reply = decode(message(&format!("{}.Response", call.method)), &self.send(call));
        let diagnostics = reply["diagnostics"].as_array().unwrap();
        assert!(diagnostics.iter().all(|it| it["severity"] != "ERROR"), "{diagnostics:?}");
        reply
    }

    /// Creates a resource, and makes sure that the script then plans no change for it. Both configs
    /// are flat and in Terraform's spelling.
    pub fn prepare_script(&self, config: &Value, type_name: &str, arguments: &Value) -> Script {
        let schemas = self.ask(&Call::schema());
        let config = json!({"config": object(&schemas["provider"], config)});
        let configure = ["ValidateProviderConfig", "ConfigureProvider"];
        let configure = configure.map(|method| Call::new(method, &config));
        for call in &configure {
            self.ask(call);
        }

        let config = object(&schemas["resourceSchemas"][type_name], arguments);
        let call = |method, fields| {
            Call::new(method, &merged(&json!({"typeName": type_name, "config": config}), fields))
        };
        let absent = dynamic(&MSGPACK_NULL);
        let creation = json!({"priorState": absent, "proposedNewState": config});
        let planned = self.ask(&call("PlanResourceChange", creation));
        let creation = json!({
            "priorState": absent, "plannedState": planned["plannedState"],
            "plannedPrivate": planned["plannedPrivate"],
        });
        let created = self.ask(&call("ApplyResourceChange", creation));
        let no_change = json!({
            "priorState": created["newState"], "proposedNewState": created["newState"],
            "priorPrivate": created["private"], "priorIdentity": created["newIdentity"],
        });
        let plan =
            [call("ValidateResourceConfig", json!({})), call("PlanResourceChange", no_change)];
        self.ask(&plan[0]);
        assert_eq!(self.ask(&plan[1])["plannedState"], created["newState"]);
        Script { configure, plan }
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

impl Call {
    pub fn schema() -> Self {
        Self::new("GetProviderSchema", &json!({}))
    }

    fn new(method: &'static str, request: &Value) -> Self {
        Self { method, request: encode(message(&format!("{method}.Request")), request) }
    }
}

fn message(name: &str) -> prost_reflect::MessageDescriptor {
    PROTOS.get_message_by_name(&format!("tfplugin.{name}")).unwrap()
}

fn dynamic(msgpack: &[u8]) -> Value {
    json!({"msgpack": BASE64_STANDARD.encode(msgpack)})
}

/// The value of `schema` that has these attributes, null for the others, and no blocks.
fn object(schema: &Value, attributes: &Value) -> Value {
    use rmp::encode::{
        write_array_len, write_bool, write_map_len, write_nil, write_sint, write_str,
    };

    let open =
        |name, field: &Value| decode(message(name), &BASE64_STANDARD.decode(text(field)).unwrap());
    let block = open("Schema.Block", &open("Schema", schema)["block"]);
    let [declared, blocks] = ["attributes", "blockTypes"].map(|it| block[it].as_array().unwrap());
    let out = &mut Vec::new();
    write_map_len(out, (declared.len() + blocks.len()) as u32).unwrap();
    for attribute in declared {
        let name = text(&open("Schema.Attribute5", attribute)["name"]);
        write_str(out, &name).unwrap();
        match &attributes[name] {
            Value::String(text) => write_str(out, text).unwrap(),
            Value::Bool(flag) => write_bool(out, *flag).unwrap(),
            Value::Number(number) => _ = write_sint(out, number.as_i64().unwrap()).unwrap(),
            _ => write_nil(out).unwrap(),
        }
    }
    for block in blocks {
        write_str(out, &text(&block["typeName"])).unwrap();
        match block["nesting"] == "SINGLE" {
            true => write_nil(out).unwrap(),
            false => _ = write_array_len(out, 0).unwrap(),
        }
    }
    dynamic(out)
}
