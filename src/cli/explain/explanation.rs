//! All that is told about one member. Its JSON is the output of `--json`.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Serialize;

use super::{
    example::{Example, Language},
    properties::{Lister, Property},
    search::Found,
};
use crate::cty::{Block, Function, Kind, Member};
use crate::docs::{Described, Describer, Folder, safe_in_comments};
use crate::quirks::asset_input;
use crate::schema::{ABOUT_TRIGGERS, declared, function_summary, required_parameters};
use crate::translate::{IdRule, Object, ResourceShape, Shape, TRIGGERS, Target};

/// What a list of matches says of a member.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing<'a> {
    pub token: &'a str,
    pub terraform_name: &'a str,
    pub kind: &'static str,
    pub package: &'a str,
    pub version: &'a str,
}

#[derive(Serialize)]
pub struct Explanation<'a> {
    #[serde(flatten)]
    pub listing: Listing<'a>,
    pub link: Option<String>,
    #[serde(flatten)]
    pub signature: Signature,
    pub examples: BTreeMap<Language, String>,
}

#[derive(Default, Serialize)]
pub struct Signature {
    pub description: String,
    /// Present if deprecated; empty if the provider gives no reason.
    pub deprecation: Option<String>,
    pub inputs: Vec<Property>,
    pub outputs: Vec<Property>,
    #[serde(skip)]
    example: Example,
}

impl<'a> Listing<'a> {
    pub fn of(&Found { source, token, target }: &Found<'a>) -> Self {
        Self {
            token,
            terraform_name: target.terraform_name(),
            kind: Folder::of(target).noun(),
            package: &source.package.name,
            version: &source.package.version,
        }
    }
}

impl<'a> Explanation<'a> {
    pub fn of(found: &Found<'a>) -> Result<Self> {
        let Found { source, token, target } = *found;
        let invalid = || format!("the provider of {} has an invalid schema", source.package.name);
        let docs = source.package.docs();
        let config = source.catalog.provider().with_context(invalid)?;
        let describer = Describer::new(&docs, &source.naming, source.naming.config(&config.block));
        let mut signature =
            Subject { found, describer: &describer }.signature().with_context(invalid)?;
        signature.description = safe_in_comments(signature.description.trim()).into();
        Ok(Self {
            listing: Listing::of(found),
            link: describer.link(target),
            examples: signature.example.in_each_language(token, target),
            signature,
        })
    }
}

struct Subject<'a> {
    found: &'a Found<'a>,
    describer: &'a Describer<'a>,
}

impl Subject<'_> {
    fn signature(&self) -> Result<Signature> {
        let Found { source, target, .. } = self.found;
        let (naming, name) = (&source.naming, target.terraform_name());
        let block = |kind| declared(source.catalog.schema(kind, name), name).map(|it| it.block);
        let lookup =
            |kind| block(kind).map(|it| self.of_block(&it, &naming.object(kind, name, &it), None));
        Ok(match target {
            Target::Resource(_) => {
                let block = block(Kind::Resource)?;
                self.resource(&block, &naming.resource(name, &block))
            }
            Target::DataSource(_) => lookup(Kind::DataSource)?,
            Target::Ephemeral(_) => {
                let mut signature = lookup(Kind::Ephemeral)?;
                signature.outputs.iter_mut().for_each(|output| output.secret = true);
                signature
            }
            Target::Action(_) => {
                let block = block(Kind::Action)?;
                let mut signature = self.of_block(&block, &naming.action(&block), None);
                let triggers = Property::added(TRIGGERS, "any", ABOUT_TRIGGERS);
                signature.inputs.push(Property { settable: true, ..triggers });
                Signature { outputs: Vec::new(), ..signature }
            }
            Target::Function(_) => self.function(&declared(source.catalog.function(name), name)?),
        })
    }

    fn resource(&self, block: &Block, shape: &ResourceShape) -> Signature {
        let autonamed = shape.autonamed_field().map(|field| &*field.name);
        let mut signature = self.of_block(block, &shape.object, autonamed);
        if let Some(attribute) = asset_input(self.found.target.terraform_name()) {
            let is_it = |input: &&mut Property| input.terraform_name.as_deref() == Some(attribute);
            signature.inputs.iter_mut().filter(is_it).for_each(|input| input.ty += " or asset");
        }
        if shape.object.by_name("id").is_none() {
            let terraform_name = (shape.id == IdRule::Attribute).then(|| "id".into());
            let id = Property::added("id", "string", "The resource's ID in Pulumi.");
            signature.outputs.push(Property { terraform_name, ..id });
        }
        signature
    }

    fn of_block(&self, block: &Block, object: &Arc<Object>, autonamed: Option<&str>) -> Signature {
        let Described { summary, object } =
            self.describer.member(self.found.target, &block.description, object);
        let mut inputs = Lister::default().inputs(&object);
        let mut example = Example::of_object(&object);
        if let Some(name) = inputs.iter_mut().find(|input| Some(&*input.name) == autonamed) {
            (name.required, name.autonamed) = (false, true);
            example.leave_out(&name.name);
        }
        inputs.sort_by_key(|input| !input.required);
        let outputs = Lister::default().outputs(&object);
        Signature {
            description: summary,
            deprecation: block.deprecation.clone(),
            inputs,
            outputs,
            example,
        }
    }

    fn function(&self, function: &Function) -> Signature {
        let Found { source, target, .. } = *self.found;
        let shape = source.naming.function(target.terraform_name(), function);
        let arguments = Vec::from_iter(shape.arguments());
        let required = required_parameters(function);
        let declared = function.parameters.iter().chain(&function.variadic);
        let mut lister = Lister::for_function();
        let inputs =
            arguments.iter().zip(declared).enumerate().map(|(position, (argument, it))| {
                let member = Member {
                    required: position < required,
                    optional: position >= required,
                    description: it.description.clone(),
                    ..Member::attribute(it.ty.clone())
                };
                lister.property("", &argument.0, &it.name, &argument.1, &member)
            });
        let inputs = inputs.collect();
        let outputs = match &shape.result {
            Shape::Object(object) => Lister::default().outputs(object),
            other => {
                let member = Member::attribute(function.returns.clone());
                let result = Lister::default().property("", "result", "", other, &member);
                vec![Property { terraform_name: None, ..result }]
            }
        };
        let summary = function_summary(function);
        Signature {
            description: self.describer.member(target, &summary, &Arc::default()).summary,
            deprecation: function.deprecation.clone(),
            inputs,
            outputs,
            example: Example::of_arguments(&arguments[..required]),
        }
    }
}
