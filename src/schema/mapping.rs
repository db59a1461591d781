//! The answer to GetMapping: the provider's schema in the terms of Pulumi's bridges, with the
//! tokens, and with each name that a converter could not work out from that schema.

use std::{collections::BTreeMap, ops::Not};

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{Header, declared, document::Document, spec::deprecation_message};
use crate::{
    cty::{Catalog, Fault, Function, Kind, Member, Parameter},
    translate::{Field, Naming, Object, Shape, Target},
};

const BOOL: u8 = 1;
const FLOAT: u8 = 3;
const STRING: u8 = 4;
const LIST: u8 = 5;
const MAP_OR_OBJECT: u8 = 6;
const DYNAMIC: u8 = 8;

pub fn mapping(header: &Header, naming: &Naming, catalog: &dyn Catalog) -> Result<Vec<u8>, Fault> {
    let [mut resources, mut data_sources, mut functions] = [(); 3].map(|()| Section::new());
    for (token, target) in naming.tokens() {
        let name = target.terraform_name();
        let block = |kind| declared(catalog.schema(kind, name), name).map(|schema| schema.block);
        match target {
            Target::Resource(_) => {
                let shape = naming.resource(name, &*block(Kind::Resource)?);
                resources.add(name, token, &shape.object, shape.autonamed_field());
            }
            Target::DataSource(_) => {
                let object = naming.object(Kind::DataSource, name, &*block(Kind::DataSource)?);
                data_sources.add(name, token, &object, None);
            }
            Target::Function(_) => {
                functions
                    .schemas
                    .insert(name, &signature(&declared(catalog.function(name), name)?));
                functions.names.insert(name, &json!({"tok": token}));
            }
            Target::Ephemeral(_) | Target::Action(_) => {}
        }
    }
    let config = naming.config(&catalog.provider()?.block);
    let config = nodes(&config);

    let mut provider = resources.schemas.under("resources");
    provider.append("dataSources", data_sources.schemas);
    provider.append("functions", functions.schemas);
    provider.insert("schema", &config);
    let mut mapping = provider.under("provider");
    mapping.insert("name", &header.name);
    mapping.insert("version", &header.version);
    mapping.insert("config", &overrides(&config));
    mapping.append("resources", resources.names);
    mapping.append("dataSources", data_sources.names);
    mapping.append("functions", functions.names);
    Ok(mapping.into_bytes())
}

/// Everything of one kind, by Terraform name.
struct Section {
    schemas: Document,
    names: Document,
}

impl Section {
    fn new() -> Self {
        Self { schemas: Document::new(), names: Document::new() }
    }

    fn add(&mut self, name: &str, token: &str, object: &Object, autonamed: Option<&Field>) {
        let schema = nodes(object);
        let mut fields = overrides(&schema);
        if let Some(field) = autonamed {
            let default = Some(json!({"autonamed": true, "isFunc": true}));
            let autonamed = Override { name: Some(&field.name), default, ..Override::default() };
            fields.insert(&field.terraform_name, autonamed);
        }
        self.schemas.insert(name, &schema);
        self.names.insert(name, &json!({"tok": token, "fields": fields}));
    }
}

type Nodes<'a> = BTreeMap<&'a str, Node<'a>>;

/// A field, or the element of a collection.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Node<'a> {
    #[serde(rename = "type")]
    ty: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    element: Option<Element<'a>>,
    #[serde(skip_serializing_if = "Not::not")]
    optional: bool,
    #[serde(skip_serializing_if = "Not::not")]
    required: bool,
    #[serde(skip_serializing_if = "Not::not")]
    computed: bool,
    #[serde(skip_serializing_if = "Not::not")]
    sensitive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_items: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_items: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deprecated: Option<&'a str>,
    #[serde(skip)]
    renamed: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Element<'a> {
    Schema(Box<Node<'a>>),
    Resource(Nodes<'a>),
}

/// What a converter must be told about a node, or about something below it.
#[derive(Default, Serialize)]
struct Override<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    default: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    element: Option<Box<Override<'a>>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    fields: BTreeMap<&'a str, Override<'a>>,
}

fn nodes(object: &Object) -> Nodes<'_> {
    let entries = object.fields.iter().map(|field| {
        let renamed = object.is_renamed(field).then_some(&*field.name);
        (&*field.terraform_name, Node { renamed, ..member_node(&field.member, &field.shape) })
    });
    entries.collect()
}

fn member_node<'a>(member: &'a Member, shape: &'a Shape) -> Node<'a> {
    let mut bare = shape_node(shape, member.nested.is_some());
    // The element of a nested map repeats the map's flags.
    if let (Some(_), Shape::Map(item)) = (&member.nested, shape) {
        bare.element = Some(Element::Schema(member_node(member, item).into()));
    }
    let block = member.nested.as_ref().filter(|nested| nested.is_block);
    Node {
        optional: member.optional,
        required: member.required,
        computed: member.computed,
        sensitive: member.sensitive,
        min_items: block.map(|block| block.min_items).filter(|&limit| limit > 0),
        max_items: block.map(|block| block.max_items).filter(|&limit| limit > 0),
        deprecated: deprecation_message(member.deprecation.as_deref()),
        ..bare
    }
}

/// A list of blocks or nested attributes holds their fields directly; a list type holds a node.
fn shape_node(shape: &Shape, is_nested: bool) -> Node<'_> {
    let inner = |shape| Some(Element::Schema(shape_node(shape, false).into()));
    let (ty, element) = match shape {
        Shape::Bool => (BOOL, None),
        Shape::Number => (FLOAT, None),
        Shape::String => (STRING, None),
        Shape::Dynamic | Shape::Tuple(_) => (DYNAMIC, None),
        Shape::List(item) | Shape::Set(item) if is_nested => {
            (LIST, shape_node(item, false).element)
        }
        Shape::List(item) | Shape::Set(item) => (LIST, inner(item)),
        Shape::One { object, .. } => (LIST, Some(Element::Resource(nodes(object)))),
        Shape::Item { element, .. } => (LIST, inner(element)),
        Shape::Retyped { terraform, .. } => return shape_node(terraform.shape(), is_nested),
        Shape::Map(item) => (MAP_OR_OBJECT, inner(item)),
        Shape::Object(object) => (MAP_OR_OBJECT, Some(Element::Resource(nodes(object)))),
    };
    Node { ty, element, ..Node::default() }
}

fn overrides<'a>(nodes: &Nodes<'a>) -> BTreeMap<&'a str, Override<'a>> {
    nodes.iter().filter_map(|(&name, node)| Some((name, override_for(node)?))).collect()
}

fn override_for<'a>(node: &Node<'a>) -> Option<Override<'a>> {
    let element = node.element.as_ref().and_then(|element| match element {
        Element::Schema(inner) => override_for(inner),
        Element::Resource(inner) => {
            let fields = overrides(inner);
            (!fields.is_empty()).then(|| Override { fields, ..Override::default() })
        }
    });
    (node.renamed.is_some() || element.is_some()).then(|| Override {
        name: node.renamed,
        element: element.map(Box::new),
        ..Override::default()
    })
}

fn signature(function: &Function) -> Json {
    let parameter = |parameter: &Parameter| {
        json!({
            "name": parameter.name,
            "type": parameter.ty,
            "allowNullValue": parameter.allows_null,
            "description": parameter.description,
        })
    };
    json!({
        "parameters": function.parameters.iter().map(parameter).collect::<Json>(),
        "variadicParameter": function.variadic.as_ref().map(parameter),
        "return": function.returns,
        "summary": function.summary,
        "description": function.description,
        "deprecationMessage": deprecation_message(function.deprecation.as_deref()),
    })
}
