mod compact;
mod descriptions;

use std::{collections::BTreeMap, sync::Arc};

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::{
    cty::{
        Block, Catalog, Function, Kind, Parameter, Schema,
        testing::{any_block, block, seeded, ty},
    },
    translate::{Naming, Object, Shape},
};

#[derive(Default)]
struct Declarations {
    config: Option<Arc<Block>>,
    blocks: Vec<(Kind, &'static str, Arc<Block>)>,
    functions: BTreeMap<&'static str, Function>,
}

impl Catalog for Declarations {
    fn provider(&self) -> Result<Schema, Fault> {
        Ok(Schema { version: 0, block: self.config.clone().unwrap_or_else(|| block(json!({}))) })
    }

    fn names(&self, kind: Kind) -> Vec<&str> {
        self.blocks.iter().filter(|it| it.0 == kind).map(|it| it.1).collect()
    }

    fn schema(&self, kind: Kind, name: &str) -> Result<Option<Schema>, Fault> {
        let found = self.blocks.iter().find(|it| (it.0, it.1) == (kind, name));
        Ok(found.map(|it| Schema { version: 0, block: it.2.clone() }))
    }

    fn function_names(&self) -> Vec<&str> {
        self.functions.keys().copied().collect()
    }

    fn function(&self, name: &str) -> Result<Option<Function>, Fault> {
        Ok(self.functions.get(name).cloned())
    }
}

impl Declarations {
    fn of<const N: usize>(blocks: [(Kind, &'static str, Json); N]) -> Self {
        let blocks = blocks.map(|(kind, name, members)| (kind, name, block(members)));
        Self { blocks: blocks.into(), ..Self::default() }
    }

    fn package(&self) -> Json {
        let naming = Naming::new("x", self, &|name| name != "x_excluded");
        serde_json::from_str(&package(&header(), &naming, self).unwrap()).unwrap()
    }

    fn mapping(&self) -> Json {
        let naming = Naming::new("x", self, &|_| true);
        serde_json::from_slice(&mapping(&header(), &naming, self).unwrap()).unwrap()
    }
}

fn header() -> Header {
    Header {
        asset_input: |_| None,
        name: "x".into(),
        version: "3.1.0".into(),
        publisher: None,
        repository: None,
        docs: Default::default(),
        parameterization: Some(Parameterization {
            base_name: "trestle".into(),
            base_version: "1.0.0".into(),
            base_download_url: None,
            value: b"{}".into(),
        }),
    }
}

fn keys(object: &Json) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

fn resolve<'a>(schema: &'a Json, property: &Json) -> &'a Json {
    &schema["types"][property["$ref"].as_str().unwrap().strip_prefix("#/types/").unwrap()]
}

#[test]
fn a_resource_has_inputs_outputs_state_and_a_query() {
    let disk = json!({
        "id computed": "string",
        "name required": "string",
        "size required": "number",
        "key write_only": "string",
        "zone computed": "string",
        "rule set": {"port required": "number", "kind optional computed": "string"},
    });
    let schema = Declarations::of([
        (Kind::Resource, "x_disk", disk),
        (Kind::Resource, "x_excluded", json!({})),
        (Kind::List, "x_disk", json!({"filter list": {"text required": "string"}})),
    ])
    .package();
    assert_eq!(keys(&schema["resources"]), ["x:index/disk:Disk"]);
    let disk = &schema["resources"]["x:index/disk:Disk"];
    assert_eq!(keys(&disk["inputProperties"]), ["key", "name", "rules", "size"]);
    assert_eq!(keys(&disk["properties"]), ["key", "name", "rules", "size", "zone"]);
    assert_eq!(disk["stateInputs"], json!({"type": "object", "properties": disk["properties"]}));
    assert_eq!(disk["requiredInputs"], json!(["size"]));
    assert_eq!(disk["required"], json!(["name", "size", "zone"]));
    assert_eq!(disk["properties"]["key"], json!({"type": "string", "secret": true}));
    assert_eq!(
        schema["types"]["x:index/DiskRule:DiskRule"],
        json!({
            "type": "object",
            "properties": {"kind": {"type": "string"}, "port": {"type": "number"}},
            "required": ["port"],
            "language": {"nodejs": {"requiredOutputs": ["kind", "port"]}},
        })
    );
    let filter = resolve(&schema, &disk["listInputs"]["properties"]["filters"]["items"]);
    assert_eq!(filter["required"], json!(["text"]));
    assert_eq!(schema["parameterization"]["parameter"], "e30=");
}

#[test]
fn every_result_of_an_ephemeral_resource_is_secret() {
    let members = json!({"length required": "number", "text computed": "string"});
    let schema = Declarations::of([
        (Kind::DataSource, "x_key", members.clone()),
        (Kind::Ephemeral, "x_key", members),
    ])
    .package();
    for (token, secret) in [("x:index/getKey:getKey", false), ("x:index/openKey:openKey", true)] {
        let function = &schema["functions"][token];
        assert_eq!(function["inputs"]["properties"], json!({"length": {"type": "number"}}));
        assert_eq!(function["outputs"]["properties"]["text"].get("secret").is_some(), secret);
    }
}

#[test]
fn types_with_clashing_names_share_one_only_if_they_are_equal() {
    let schema = Declarations::of([
        (Kind::Resource, "x_a", json!({"b_c single": {"p": "bool"}, "b_d single": {"p": "bool"}})),
        (Kind::Resource, "x_a_b", json!({"c single": {"q": "bool"}, "d single": {"p": "bool"}})),
    ])
    .package();
    let types = &schema["types"];
    assert_eq!(keys(types), ["x:index/ABC:ABC", "x:index/ABCV2:ABCV2", "x:index/ABD:ABD"]);
    assert_eq!(keys(&types["x:index/ABC:ABC"]["properties"]), ["q"]);
    let loser = resolve(&schema, &schema["resources"]["x:index/a:A"]["properties"]["bC"]);
    assert_eq!(keys(&loser["properties"]), ["p"]);
}

#[test]
fn config_types_live_in_their_own_module() {
    let config = json!({"assume_role list": {"tag list": {}}, "2fa single": {}, "id": "string"});
    let schema = Declarations { config: Some(block(config)), ..Declarations::default() }.package();
    let names: Vec<_> =
        keys(&schema["types"]).iter().map(|it| it.split(':').nth(1).unwrap()).collect();
    assert_eq!(
        names.join(" "),
        "config/assumeRoles config/assumeRolesTag config/config2Fa \
         index/Provider2Fa index/ProviderAssumeRole index/ProviderAssumeRoleTag"
    );
    assert_eq!(keys(&schema["provider"]["inputProperties"]), ["2fa", "assumeRoles", "id"]);
    assert_eq!(keys(&schema["provider"]["properties"]), ["2fa", "assumeRoles"]);
}

#[test]
fn a_function_takes_its_arguments_in_order() {
    let parameter = |name: &str, json, allows_null| Parameter {
        name: name.into(),
        ty: ty(json),
        allows_null,
        description: String::new(),
    };
    let function = Function {
        parameters: vec![
            parameter("first", json!("string"), true),
            parameter("options", json!(["list", ["object", {"a_b": "bool"}]]), false),
            parameter("pair", json!(["tuple", ["string", "bool"]]), true),
        ],
        variadic: Some(parameter("rest", json!("number"), false)),
        returns: ty(json!("string")),
        summary: "Joins.".into(),
        description: "In order.".into(),
        deprecation: Some(String::new()),
    };
    let provider = Declarations { functions: [("join_all", function)].into(), ..<_>::default() };
    let schema = provider.package();
    let options = "x:index/joinAllOptions:joinAllOptions";
    assert_eq!(
        schema["functions"]["x:index/joinAll:joinAll"],
        json!({
            "description": "Joins.\n\nIn order.\n\nTerraform function: `join_all`",
            "deprecationMessage": "Deprecated",
            "inputs": {
                "type": "object",
                "properties": {
                    "first": {"type": "string"},
                    "options": {"type": "array", "items": {"$ref": format!("#/types/{options}")}},
                    "pair": {"type": "array", "items": {"$ref": "pulumi.json#/Any"}},
                    "rest": {"type": "array", "items": {"type": "number"}},
                },
                "required": ["first", "options"],
            },
            "multiArgumentInputs": ["first", "options", "pair", "rest"],
            "outputs": {"type": "string"},
        })
    );
    assert_eq!(schema["types"][options]["required"], json!(["aB"]));
    let mapping = provider.mapping();
    assert_eq!(mapping["functions"]["join_all"]["tok"], "x:index/joinAll:joinAll");
    assert_eq!(mapping["provider"]["functions"]["join_all"]["variadicParameter"]["type"], "number");
}

#[test]
fn the_mapping_spells_out_only_the_names_that_a_converter_cannot_derive() {
    let disk = json!({
        "id optional computed": "string",
        "name": "string",
        "rule set one": {"pulumi": "bool", "port": ["list", "number"]},
    });
    let mapping = Declarations::of([(Kind::Resource, "x_disk", disk)]).mapping();
    assert_eq!(
        mapping["resources"]["x_disk"],
        json!({"tok": "x:index/disk:Disk", "fields": {
            "id": {"name": "diskId"},
            "name": {"name": "name", "default": {"autonamed": true, "isFunc": true}},
            "rule": {"element": {"fields": {"pulumi": {"name": "pulumiInfo"}}}},
        }})
    );
    assert_eq!(
        mapping["provider"]["resources"]["x_disk"]["rule"],
        json!({"type": 5, "optional": true, "maxItems": 1, "element": {"resource": {
            "port": {"type": 5, "optional": true, "element": {"schema": {"type": 3}}},
            "pulumi": {"type": 1, "optional": true},
        }}})
    );
}

fn assert_describes(schema: &Json, properties: &Json, object: &Object) {
    assert_eq!(keys(properties).len(), object.fields.len());
    for field in &object.fields {
        let (mut spec, mut shape) = (&properties[&*field.name], &field.shape);
        while let Shape::List(element) | Shape::Set(element) | Shape::Map(element) = shape {
            let key = if matches!(shape, Shape::Map(_)) { "additionalProperties" } else { "items" };
            (spec, shape) = (&spec[key], element);
        }
        assert!(spec.is_object(), "{} is lost", field.name);
        if let Shape::Object(object) | Shape::One { object, .. } = shape {
            assert_describes(schema, &resolve(schema, spec)["properties"], object);
        }
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn no_property_is_lost_however_names_clash(outer in any_block(), inner in any_block()) {
        let blocks =
            vec![(Kind::Resource, "x_a", outer.clone()), (Kind::Resource, "x_a_rule", inner.clone())];
        let schema = Declarations { blocks, ..Declarations::default() }.package();
        for (token, block) in [("x:index/a:A", outer), ("x:index/aRule:ARule", inner)] {
            let properties = &schema["resources"][token]["properties"];
            assert_describes(&schema, properties, &Object::of(&block));
        }
    }
}
