//! How each thing that a provider declares is described in the package schema.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use super::{
    config_method_token,
    document::Document,
    spec::{
        Alias, ConfigSpec, FunctionSpec, Notes, ObjectSpec, Presence, Properties, Property,
        ResourceSpec, Returns, TypeSpec, deprecation_message,
    },
    types::{Types, Usage},
};
use crate::{
    cty::{Block, Function, Kind, Parameter},
    docs::{Described, Describer},
    translate::{Naming, Object, ResourceShape, Shape, TRIGGERS, Target, capitalized, split_token},
};

/// The Go bridge declares this on a data source that has no `id`, so programs may mention it.
const PLACEHOLDER_ID: Property = Property {
    name: "id",
    ty: TypeSpec::Primitive("string"),
    description: "Never set: this data source has no ID.",
    deprecation_message: None,
    secret: false,
    language: None,
    presence: Presence { is_input: false, required_input: false, required_output: true },
};

/// Holds what a function returns, if that is not an object.
const RESULT: Property = Property {
    name: "result",
    ty: TypeSpec::Any,
    description: "",
    deprecation_message: None,
    secret: false,
    language: None,
    presence: Presence { is_input: false, required_input: false, required_output: true },
};

pub const ABOUT_TRIGGERS: &str =
    "Any value. The action runs again when this changes, as it does for its other inputs.";

/// What an action takes beside its own settings.
const ACTION_TRIGGERS: Property = Property {
    name: TRIGGERS,
    ty: TypeSpec::Any,
    description: ABOUT_TRIGGERS,
    deprecation_message: None,
    secret: false,
    language: None,
    presence: Presence { is_input: true, required_input: false, required_output: false },
};

/// The sections of the package schema that is being written.
pub struct Members<'a> {
    pub naming: &'a Naming,
    pub describer: Describer<'a>,
    pub types: Types<'a>,
    pub resources: Document,
    pub functions: Document,
    /// Whether a provider's functions take positional arguments and give a bare value. Old CLIs
    /// can generate Python only for those that take and give an object.
    pub has_plain_signatures: bool,
    pub asset_input: fn(&str) -> Option<&'static str>,
}

impl<'a> Members<'a> {
    /// Writes the provider's config to `schema`, as stack config and as the provider resource.
    pub fn provider(&mut self, schema: &mut Document, block: &Block) {
        let Described { summary, object } = self.describer.provider(&block.description);
        let all = self.types.properties("", &object, |_| Usage::Config);
        let variables = Properties::all(&all);
        schema.insert("config", &ConfigSpec { required: variables.required_outputs(), variables });

        let all = self.types.properties("Provider", &object, |_| Usage::Input);
        let inputs = Properties::inputs(&all);
        // A setting called `id` can be an input, but that output is the engine's.
        let outputs = Properties(inputs.0.iter().copied().filter(|it| it.name != "id").collect());
        let method = config_method_token(self.naming.package());
        let provider = ResourceSpec {
            notes: self.notes(None, &summary, &block.deprecation),
            required: outputs.required_inputs(),
            properties: outputs,
            required_inputs: inputs.required_inputs(),
            input_properties: inputs,
            state_inputs: None,
            list_inputs: None,
            methods: Some(json!({"terraformConfig": method})),
            aliases: Vec::new(),
        };
        schema.insert("provider", &provider);
        self.functions.insert(&method, &config_method());
    }

    /// `query` is the schema by which the resource type is listed, if it can be.
    pub fn resource(
        &mut self,
        token: &str,
        terraform_name: &str,
        block: &Block,
        shape: &ResourceShape,
        query: Option<&Block>,
    ) {
        let target = Target::Resource(terraform_name);
        let Described { summary, object } =
            self.describer.member(target, &block.description, &shape.object);
        let mut all = self.types.properties(name_in(token), &object, |_| Usage::Resource);
        all.retain(|property| property.name != "id");
        if let Some(autonamed) = shape.autonamed_field()
            && let Some(name) = all.iter_mut().find(|property| property.name == autonamed.name)
        {
            name.presence =
                Presence { is_input: true, required_input: false, required_output: true };
        }
        if self.naming.former_token(target).is_some() {
            rename_for_csharp(&mut all, name_in(token));
        }
        let query = query.map(|query| self.naming.object(Kind::List, terraform_name, query));
        let query = query.as_ref().map(|query| {
            self.types.properties(&format!("list{}", name_in(token)), query, |_| Usage::Input)
        });
        let widened = (self.asset_input)(terraform_name)
            .and_then(|attribute| shape.object.by_terraform_name(attribute))
            .and_then(|field| all.iter().find(|property| property.name == field.name))
            .map(|property| Property { ty: TypeSpec::StringOrAsset, ..property.clone() });
        let (inputs, outputs) = (Properties::inputs(&all), Properties::all(&all));
        let inputs = inputs.replacing(widened.as_ref());
        let resource = ResourceSpec {
            notes: self.notes(Some(target), &summary, &block.deprecation),
            required: outputs.required_outputs(),
            properties: outputs,
            required_inputs: inputs.required_inputs(),
            input_properties: inputs,
            state_inputs: Some(ObjectSpec { required: Vec::new(), ..ObjectSpec::outputs(&all) }),
            list_inputs: query.as_deref().map(ObjectSpec::inputs),
            methods: None,
            aliases: self.aliases(target),
        };
        self.resources.insert(token, &resource);
    }

    /// A resource with no outputs.
    pub fn action(&mut self, token: &str, terraform_name: &str, block: &Block) {
        let target = Target::Action(terraform_name);
        let Described { summary, object } =
            self.describer.member(target, &block.description, &self.naming.action(block));
        let mut all = self.types.properties(name_in(token), &object, |_| Usage::Input);
        all.push(ACTION_TRIGGERS);
        let inputs = Properties::inputs(&all);
        let action = ResourceSpec {
            notes: self.notes(Some(target), &summary, &block.deprecation),
            required: Vec::new(),
            properties: Properties(Vec::new()),
            required_inputs: inputs.required_inputs(),
            input_properties: inputs,
            state_inputs: None,
            list_inputs: None,
            methods: None,
            aliases: self.aliases(target),
        };
        self.resources.insert(token, &action);
    }

    /// A data source or an ephemeral resource. Every result of an ephemeral resource is secret.
    pub fn lookup(&mut self, token: &str, target: Target, block: &Block, object: &Arc<Object>) {
        let is_ephemeral = matches!(target, Target::Ephemeral(_));
        let Described { summary, object } =
            self.describer.member(target, &block.description, object);
        let arguments = self.types.properties(name_in(token), &object, |field| {
            if field.member.is_settable() { Usage::Argument } else { Usage::Result }
        });
        let mut results = (arguments.iter())
            .map(|it| Property { secret: it.secret || is_ephemeral, ..it.clone() })
            .collect_vec();
        if !is_ephemeral && object.by_name("id").is_none() {
            results.push(PLACEHOLDER_ID);
        }
        let function = FunctionSpec {
            notes: self.notes(Some(target), &summary, &block.deprecation),
            inputs: ObjectSpec::inputs(&arguments).unless_empty(),
            multi_argument_inputs: Vec::new(),
            outputs: ObjectSpec::outputs(&results).unless_empty().map(Returns::Object),
            plain: None,
        };
        self.functions.insert(token, &function);
    }

    pub fn function(&mut self, token: &str, terraform_name: &str, function: &Function) {
        let (name, shape) = (name_in(token), self.naming.function(terraform_name, function));
        let (shapes, required) = (shape.arguments().collect_vec(), required_parameters(function));
        let declared = function.parameters.iter().chain(&function.variadic);
        let arguments = (shapes.iter().zip(declared).enumerate())
            .map(|(position, ((argument, shape), Parameter { description, .. }))| Property {
                name: argument,
                ty: self.types.of(shape, name, argument, Usage::Signature),
                description,
                deprecation_message: None,
                secret: false,
                language: None,
                presence: Presence {
                    is_input: true,
                    required_input: position < required,
                    required_output: false,
                },
            })
            .collect_vec();
        let fields;
        let outputs = match &shape.result {
            Shape::Object(object) => {
                let owner = format!("{name}Result");
                fields = self.types.properties(&owner, object, |_| Usage::Signature);
                Returns::Object(ObjectSpec::outputs(&fields))
            }
            other if self.has_plain_signatures => {
                Returns::Value(self.types.of(other, name, RESULT.name, Usage::Signature))
            }
            other => {
                let ty = self.types.of(other, name, RESULT.name, Usage::Signature);
                fields = vec![Property { ty, ..RESULT }];
                Returns::Object(ObjectSpec::outputs(&fields))
            }
        };
        // Pulumi 3.277 generates Go that does not compile for the plain form of such a function.
        let returns_primitive = matches!(outputs, Returns::Value(TypeSpec::Primitive(_)));
        let is_compact = self.naming.former_token(Target::Function(terraform_name)).is_some();
        let positional = if self.has_plain_signatures { arguments.as_slice() } else { &[] };
        let target = Target::Function(terraform_name);
        let summary =
            self.describer.member(target, &function_summary(function), &Arc::default()).summary;
        let function = FunctionSpec {
            notes: self.notes(Some(target), &summary, &function.deprecation),
            inputs: ObjectSpec::inputs(&arguments).unless_empty(),
            multi_argument_inputs: positional.iter().map(|argument| argument.name).collect(),
            outputs: Some(outputs),
            plain: (returns_primitive && is_compact).then_some(false),
        };
        self.functions.insert(token, &function);
    }

    fn aliases(&self, target: Target) -> Vec<Alias<'a>> {
        Vec::from_iter(self.naming.former_token(target).map(|r#type| Alias { r#type }))
    }

    /// With no `target`, they are the provider's.
    fn notes<'n>(
        &self,
        target: Option<Target>,
        summary: &str,
        deprecation: &'n Option<String>,
    ) -> Notes<'n> {
        Notes {
            description: self.describer.with_terraform_name(summary, target),
            deprecation_message: deprecation_message(deprecation.as_deref()),
        }
    }
}

/// In the SDKs a function's arguments are positional, so no required one may follow an optional one.
pub fn required_parameters(function: &Function) -> usize {
    let last = function.parameters.iter().rposition(|parameter| !parameter.allows_null);
    last.map_or(0, |position| position + 1)
}

pub fn function_summary(function: &Function) -> String {
    let texts = [&function.summary, &function.description];
    texts.iter().filter(|text| !text.is_empty()).dedup().join("\n\n")
}

fn name_in(token: &str) -> &str {
    split_token(token).map_or(token, |(_, name)| name)
}

/// C# allows no property with the name of its class, such as `bucket` in `Bucket`.
fn rename_for_csharp(properties: &mut [Property], class: &str) {
    let names = properties.iter().map(|property| capitalized(property.name)).collect_vec();
    let Some(position) = names.iter().position(|name| name == class) else { return };
    let mut name = class.to_owned();
    while names.contains(&name) {
        name += "Value";
    }
    properties[position].language = Some(json!({"csharp": {"name": name}}));
}

fn config_method() -> serde_json::Value {
    json!({
        "description": "This provider's config under Terraform's names, to hand to a Terraform module.",
        "inputs": {
            "type": "object",
            "properties": {"__self__": {"$ref": "#/provider"}},
            "required": ["__self__"],
        },
        "outputs": {
            "type": "object",
            "properties": {
                "result": {"type": "object", "additionalProperties": {"$ref": "pulumi.json#/Any"}},
            },
            "required": ["result"],
        },
    })
}
