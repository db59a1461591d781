//! Reads a version 4 state file of Terraform or OpenTofu. No error quotes a value from it.

use std::{collections::BTreeMap, fmt};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use serde::Deserialize;
use serde_json::{Value as Json, error::Category, value::RawValue};

use super::address::{Address, Part, hcl_string, split_key, split_name};
use crate::{
    bridge::Foreign,
    cty::{Path, Step, Versioned, json},
    pulumi::{Properties, Property},
};

const HOW_TO_GET_ONE: &str =
    "Give terraform.tfstate, or pipe `terraform state pull` into `trestle adopt -`";
const BUILT_IN_PROVIDER: &str = "terraform.io/builtin/terraform";

/// What a state file holds.
#[derive(Default)]
pub struct StateFile {
    pub instances: Vec<Instance>,
    pub data_sources: usize,
    /// The instances that have a deposed object, which Terraform has yet to destroy.
    pub deposed: Vec<Address>,
    /// `terraform_data`, which no provider binary serves.
    pub built_in: Vec<Address>,
}

/// The current object of a managed resource.
pub struct Instance {
    pub address: Address,
    pub provider: ProviderBlock,
    pub object: Foreign,
    /// Addresses with no keys. Terraform lists indirect dependencies too.
    pub dependencies: Vec<String>,
    pub creates_first: bool,
}

/// One `provider` block of the Terraform configuration.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderBlock {
    /// `host/namespace/type`.
    pub source: String,
    /// The modules that the block is in, its alias and its `for_each` key. The default has none.
    pub labels: Vec<String>,
}

#[derive(Deserialize)]
struct Resource {
    module: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    type_name: String,
    name: String,
    provider: Option<String>,
    #[serde(default)]
    instances: Vec<Object>,
}

#[derive(Deserialize)]
struct Object {
    #[serde(default)]
    index_key: Json,
    status: Option<String>,
    deposed: Option<String>,
    /// OpenTofu's, where the provider block has `for_each`.
    provider: Option<String>,
    #[serde(default)]
    schema_version: i64,
    attributes: Option<Box<RawValue>>,
    sensitive_attributes: Option<Vec<Vec<Json>>>,
    #[serde(default)]
    identity_schema_version: i64,
    identity: Option<Box<RawValue>>,
    private: Option<String>,
    dependencies: Option<Vec<String>>,
    #[serde(default)]
    create_before_destroy: bool,
}

impl StateFile {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Body {
            resources: Option<Vec<Resource>>,
        }
        let text = text_of(bytes)?;
        ensure_version_4(text)?;
        let Body { resources } = serde_json::from_str(text).map_err(malformed)?;
        let mut file = Self::default();
        for resource in resources.unwrap_or_default() {
            file.add(resource)?;
        }
        let mut seen = HashSet::default();
        if let Some(repeated) = file.instances.iter().find(|it| !seen.insert(&it.address)) {
            bail!("it holds {} twice", repeated.address);
        }
        Ok(file)
    }

    fn add(&mut self, resource: Resource) -> Result<()> {
        match resource.mode.as_str() {
            "managed" => {}
            "data" => {
                self.data_sources += resource.instances.len();
                return Ok(());
            }
            "ephemeral" => return Ok(()),
            other => {
                bail!("{}.{} has the unknown mode {other:?}", resource.type_name, resource.name)
            }
        }
        let module = resource.module.filter(|module| !module.is_empty());
        let module: Address = module.map(|it| it.parse()).transpose()?.unwrap_or_default();
        // The names end up in printed commands, so they must be identifiers.
        let label = format!("{}.{}", resource.type_name, resource.name);
        let is_valid = label.parse::<Address>().is_ok();
        ensure!(is_valid, "it has a resource {label:?}, which is no name that Terraform allows");
        for object in resource.instances {
            let key = match &object.index_key {
                Json::Null => None,
                Json::String(key) => Some(hcl_string(key)),
                other => Some(other.to_string()),
            };
            let mut address = module.clone();
            address.0.push(Part {
                kind: resource.type_name.clone(),
                name: resource.name.clone(),
                key,
            });
            let provider = object.provider.as_ref().or(resource.provider.as_ref());
            let provider = provider.and_then(|it| ProviderBlock::parse(it)).with_context(|| {
                format!(
                    "{address} does not name its provider in full, as Terraform does since 0.13. \
                     Run `terraform apply -refresh-only` with a current release first"
                )
            })?;
            if object.deposed.as_ref().is_some_and(|key| !key.is_empty()) {
                self.deposed.push(address);
            } else if provider.source == BUILT_IN_PROVIDER {
                self.built_in.push(address);
            } else {
                let label = address.to_string();
                self.instances.push(object.into_instance(address, provider).context(label)?);
            }
        }
        Ok(())
    }
}

impl Instance {
    pub fn attributes(&self) -> Json {
        json::parse(self.object.state.json.as_bytes()).unwrap_or_default()
    }

    /// What Terraform has marked, as one secret array. It can be had without the provider.
    pub fn sensitive_values(&self) -> Properties {
        if self.object.sensitive.is_empty() {
            return Properties::new();
        }
        let attributes = self.attributes();
        let at = |path: &Path| {
            path.iter().fold(&attributes, |value, step| match step {
                Step::Key(key) => &value[key.as_str()],
                Step::Index(index) => &value[*index],
            })
        };
        let values = self.object.sensitive.iter().map(|path| Property::from(at(path)));
        [("values".into(), Property::Array(values.collect()).into_secret())].into()
    }
}

impl Object {
    fn into_instance(self, address: Address, provider: ProviderBlock) -> Result<Instance> {
        let attributes = self.attributes.filter(|it| it.get().starts_with('{')).context(
            "it has no `attributes`. Run `terraform apply -refresh-only` with a current release \
             first",
        )?;
        let private = BASE64_STANDARD.decode(self.private.unwrap_or_default());
        let versioned =
            |version, json: Box<RawValue>| Versioned { version, json: json.get().into() };
        let sensitive = self.sensitive_attributes.unwrap_or_default();
        Ok(Instance {
            address,
            provider,
            object: Foreign {
                state: versioned(self.schema_version, attributes),
                private: private.ok().context("its `private` is not base64")?.into(),
                identity: self.identity.map(|it| versioned(self.identity_schema_version, it)),
                sensitive: sensitive.iter().map(|steps| path_of(steps)).collect(),
                tainted: self.status.as_deref() == Some("tainted"),
            },
            dependencies: self.dependencies.unwrap_or_default(),
            creates_first: self.create_before_destroy,
        })
    }
}

/// A step that is no name or index, such as a set's element, ends the path, which then covers more.
fn path_of(steps: &[Json]) -> Path {
    let step = |step: &Json| match step["value"].get("value").unwrap_or(&step["value"]) {
        Json::String(key) => Some(Step::from(key.as_str())),
        index => Some(Step::Index(index.as_u64()?.try_into().ok()?)),
    };
    steps.iter().map_while(step).collect()
}

impl ProviderBlock {
    /// Reads `module.NAME.provider["SOURCE"].ALIAS[KEY]`.
    fn parse(mut text: &str) -> Option<Self> {
        let mut labels = Vec::new();
        while let Some(call) = text.strip_prefix("module.") {
            let (module, rest) = split_name(call)?;
            labels.push(module.to_owned());
            text = rest.strip_prefix('.')?;
        }
        let (source, rest) = text.strip_prefix("provider[\"")?.split_once("\"]")?;
        if !rest.is_empty() {
            let (alias, rest) = split_name(rest.strip_prefix('.')?)?;
            labels.push(alias.to_owned());
            labels.extend(split_key(rest)?.0.map(|key| key.trim_matches('"').to_owned()));
        }
        Some(Self { source: source.to_lowercase(), labels })
    }

    pub fn is_default(&self) -> bool {
        self.labels.is_empty()
    }

    /// The last part of the source, such as `aws`.
    pub fn type_name(&self) -> &str {
        self.source.rsplit('/').next().unwrap_or_default()
    }
}

impl fmt::Display for ProviderBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.type_name())?;
        self.labels.iter().try_for_each(|label| write!(f, ".{label}"))
    }
}

fn text_of(bytes: &[u8]) -> Result<&str> {
    if bytes.starts_with(b"PK\x03\x04") {
        bail!("it is a plan file or another zip archive, not a state. {HOW_TO_GET_ONE}");
    }
    let text = str::from_utf8(bytes).map_err(|error| match error.error_len() {
        None => cut_short(),
        Some(_) => anyhow!(
            "it is not UTF-8 text. Windows PowerShell's `>` writes UTF-16: save the file as UTF-8"
        ),
    })?;
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        bail!("it is empty, as with a remote backend or before any apply. {HOW_TO_GET_ONE}");
    }
    Ok(text)
}

fn ensure_version_4(text: &str) -> Result<()> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(malformed)?;
    let has = |key: &str| members.contains_key(key);
    if has("encrypted_data") {
        bail!("it is encrypted. Pipe `tofu state pull`, which decrypts it, into `trestle adopt -`");
    }
    if has("format_version") {
        bail!(
            "it is the output of `terraform show -json`, which lacks the providers' private \
             state. {HOW_TO_GET_ONE}"
        );
    }
    if has("backend") {
        bail!("it holds the settings of a backend, not a state. {HOW_TO_GET_ONE}");
    }
    if has("deployment") || has("checkpoint") {
        bail!("it is a Pulumi stack, not a Terraform state. {HOW_TO_GET_ONE}");
    }
    match members.get("version").and_then(|version| version.get().parse::<u64>().ok()) {
        Some(4) => Ok(()),
        Some(old @ ..4) => bail!(
            "it is a version {old} state, from Terraform 0.11 or before, and only version 4 is \
             read. Upgrade it with Terraform first"
        ),
        Some(new) => bail!("it is a version {new} state, and only version 4 is read"),
        None => bail!("it has no `version` number, so it is not a state. {HOW_TO_GET_ONE}"),
    }
}

/// Only a syntax error is passed on whole, as the others quote the value that does not fit.
fn malformed(error: serde_json::Error) -> anyhow::Error {
    match error.classify() {
        Category::Eof => cut_short(),
        Category::Data => anyhow!(
            "it is not laid out as a state at line {}, column {}. {HOW_TO_GET_ONE}",
            error.line(),
            error.column()
        ),
        Category::Syntax | Category::Io => anyhow!("it is not JSON: {error}. {HOW_TO_GET_ONE}"),
    }
}

fn cut_short() -> anyhow::Error {
    anyhow!("it is cut short. Copy or pull it again")
}

#[cfg(test)]
pub mod tests {
    use serde_json::json;

    use super::*;

    /// A state of one instance for each address, with the given members beside empty attributes.
    pub fn state(instances: &[(&str, Json)]) -> StateFile {
        let resources = instances.iter().map(|(address, members)| {
            let mut module: Address = address.parse().unwrap();
            let Part { kind, name, key } = module.0.pop().unwrap();
            let mut object = json!({"attributes": {}});
            object["index_key"] = key.map_or(Json::Null, |key| key.parse().unwrap());
            object.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
            json!({
                "module": module.to_string(), "mode": "managed", "type": kind, "name": name,
                "provider": "provider[\"example.com/acme/x\"]", "instances": [object],
            })
        });
        let file = json!({"version": 4, "resources": Vec::from_iter(resources)});
        StateFile::parse(file.to_string().as_bytes()).unwrap()
    }

    #[test]
    fn all_that_terraform_stores_of_an_object_is_read() {
        let key = json!({"type": "index", "value": {"value": "k", "type": "string"}});
        let index = json!({"type": "index", "value": {"value": 1, "type": "number"}});
        let members = json!({
            "attributes": {"n": 12345678901234567890123_u128}, "schema_version": 3, "private": "aGk=",
            "identity": {"id": "a"}, "identity_schema_version": 1, "status": "tainted",
            "sensitive_attributes": [[{"type": "get_attr", "value": "a"}, key, index]],
            "dependencies": ["x_a.b"], "create_before_destroy": true,
            "provider": "module.m.provider[\"example.com/acme/x\"].by_region[\"eu\"]",
        });
        let file = state(&[(r#"module.m[0].x_a.a["k"]"#, members)]);
        let Instance { address, provider, object, dependencies, creates_first } =
            &file.instances[0];
        assert_eq!(address.to_string(), r#"module.m[0].x_a.a["k"]"#);
        assert_eq!(provider.to_string(), "x.m.by_region.eu");
        assert_eq!(
            (object.state.version, &*object.state.json),
            (3, r#"{"n":12345678901234567890123}"#)
        );
        assert_eq!(object.identity, Some(Versioned { version: 1, json: r#"{"id":"a"}"#.into() }));
        assert_eq!(object.sensitive, [["a".into(), "k".into(), Step::Index(1)]]);
        assert_eq!((&*object.private, &**dependencies), (&b"hi"[..], &["x_a.b".to_owned()][..]));
        assert!(object.tainted && *creates_first);
    }

    #[test]
    fn deposed_and_built_in_objects_are_set_apart() {
        let file = state(&[
            ("x_a.a", json!({})),
            ("x_a.a", json!({"deposed": "00000001"})),
            ("terraform_data.b", json!({"provider": format!("provider[{BUILT_IN_PROVIDER:?}]")})),
        ]);
        assert_eq!(file.instances.len(), 1);
        assert_eq!(file.deposed[0].to_string(), "x_a.a");
        assert_eq!(file.built_in[0].to_string(), "terraform_data.b");
    }

    #[test]
    fn what_is_no_state_is_refused_with_its_cause_and_no_value() {
        let with = |resource: &str| format!(r#"{{"version":4,"resources":[{resource}]}}"#);
        let managed = r#""mode":"managed","type":"x_a","name":"a""#;
        let provider = r#""provider":"provider[\"a/b/x\"]""#;
        for (file, cause) in [
            (" \n".to_owned(), "it is empty"),
            (r#"{"version":4,"resources":[{"#.into(), "cut short"),
            (r#"{"version":3,"modules":[]}"#.into(), "a version 3 state"),
            (r#"{"version":5}"#.into(), "a version 5 state"),
            (r#"{"version":3,"backend":{}}"#.into(), "settings of a backend"),
            (r#"{"version":3,"deployment":{}}"#.into(), "a Pulumi stack"),
            ("resource \"x\" {}".into(), "not JSON"),
            ("\"hunter22\"".into(), "not laid out as a state"),
            (with("\"hunter22\""), "not laid out as a state"),
            (with(&format!(r#"{{{managed},"provider":"provider.x","instances":[{{}}]}}"#)), "0.13"),
            (with(&format!(r#"{{{managed},{provider},"instances":[{{}}]}}"#)), "x_a.a: it has no"),
            (
                with(&format!(
                    r#"{{{managed},{provider},"instances":[{{"attributes":{{}}}},{{"attributes":{{}}}}]}}"#
                )),
                "x_a.a twice",
            ),
        ] {
            let error = format!("{:#}", StateFile::parse(file.as_bytes()).err().unwrap());
            assert!(error.contains(cause) && !error.contains("hunter22"), "{file}: {error}");
        }
        let error = StateFile::parse(b"\xff\xfe{\0").err().unwrap();
        assert!(error.to_string().contains("UTF-16"));
        assert!(StateFile::parse("\u{feff}{\"version\":4}\r\n".as_bytes()).is_ok());
    }
}
