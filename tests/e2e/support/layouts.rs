//! Packages and programs in the compact layout.

use base64::prelude::*;
use serde_json::{Value, json};

use super::{Package, Plugin, Sandbox, rewrite, text};

impl Package {
    pub fn compact(&self) -> Self {
        self.clone().flag("--layout", "compact")
    }

    /// A YAML program that spells this package's types as `aws:index:S3Bucket`, with the tokens
    /// that the mapping of the compact layout has for them.
    pub fn compact_program(&self, program: &Value) -> Value {
        let [old, new] = [self, &self.compact()].map(|package| {
            let plugin = Plugin::unconfigured(&Sandbox::new(), package);
            let reply = plugin.call("GetMapping", json!({"key": "terraform"}));
            let data = BASE64_STANDARD.decode(text(&reply["data"])).unwrap();
            serde_json::from_slice::<Value>(&data).unwrap()
        });
        let mut tokens = json!({});
        for section in ["resources", "dataSources"] {
            for (name, entry) in old[section].as_object().unwrap() {
                tokens[short(&entry["tok"])] = short(&new[section][name]["tok"]).into();
            }
        }
        rewrite(program, &|node| {
            node.as_str().and_then(|token| tokens.get(token)).cloned().unwrap_or(node)
        })
    }
}

/// `aws:s3:Bucket` for `aws:s3/bucket:Bucket`.
fn short(token: &Value) -> String {
    let (module, rest) = token.as_str().unwrap().split_once('/').unwrap();
    format!("{module}:{}", rest.split_once(':').unwrap().1)
}
