//! Finds the Terraform type behind a token, which may be another bridge's.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{dialect::Dialect, mapping::Mapping};
use crate::{
    cty::{Catalog, Kind, Text},
    translate::{Field, Naming, Shape, Target, split_token},
};

/// The top-level properties that a trace uses with one token.
#[derive(Default)]
pub struct Usage {
    pub is_function: bool,
    pub inputs: BTreeSet<String>,
    pub outputs: BTreeSet<String>,
}

/// What a token stands for.
pub struct Meaning {
    /// Trestle's token.
    pub token: String,
    /// Dynamic where there is no schema to go by.
    pub shape: Shape,
    /// The input that Check fills in when the program leaves it out.
    pub autonamed: Option<Text>,
}

pub struct Tokens<'a> {
    pub catalog: Arc<dyn Catalog>,
    pub naming: Naming,
    pub mapping: &'a Mapping,
}

impl Tokens<'_> {
    pub fn config(&self) -> Shape {
        let schema = self.catalog.provider();
        schema.map_or(Shape::Dynamic, |schema| Shape::Object(self.naming.config(&schema.block)))
    }

    /// `None` if no Terraform type matches the token, and an error if several do.
    pub fn resolve(&self, token: &str, usage: &Usage) -> Result<Option<Meaning>> {
        if let Some(target) = self.naming.lookup(token) {
            return Ok(self.meaning(target).map(|it| Meaning { token: token.to_owned(), ..it }));
        }
        let target = |name| match usage.is_function {
            true => Target::DataSource(name),
            false => Target::Resource(name),
        };
        if let Some(name) = self.mapping.type_name(token) {
            return Ok(self.meaning(target(name)));
        }
        let names =
            self.catalog.names(if usage.is_function { Kind::DataSource } else { Kind::Resource });
        let candidates = lookalikes(token, self.naming.prefix(), &names, usage.is_function);
        let candidates =
            candidates.into_iter().filter_map(|it| Some((it, self.meaning(target(it))?)));
        let mut best = candidates.min_set_by_key(|(_, meaning)| self.misfits(meaning, usage));
        if best.len() > 1 {
            bail!(
                "the token {token} may stand for any of {}. Say which with --mapping",
                best.iter().map(|(name, _)| name).join(", ")
            );
        }
        Ok(best.pop().map(|(_, meaning)| meaning))
    }

    fn meaning(&self, target: Target) -> Option<Meaning> {
        let name = target.terraform_name();
        let block = |kind| Some(self.catalog.schema(kind, name).ok()??.block);
        let object_of = |kind| block(kind).map(|block| self.naming.object(kind, name, &block));
        let mut autonamed = None;
        let object = match target {
            Target::Resource(_) => block(Kind::Resource).map(|block| {
                let shape = self.naming.resource(name, &block);
                autonamed = shape.autonamed_field().map(|field| field.name.clone());
                shape.object
            }),
            Target::DataSource(_) => object_of(Kind::DataSource),
            Target::Ephemeral(_) => object_of(Kind::Ephemeral),
            Target::Function(_) | Target::Action(_) => None,
        };
        let token = self.naming.token(target)?.to_owned();
        Some(Meaning { token, shape: object.map_or(Shape::Dynamic, Shape::Object), autonamed })
    }

    /// How many properties in the trace the candidate lacks, plus its required ones that are unused.
    fn misfits(&self, meaning: &Meaning, usage: &Usage) -> usize {
        let Shape::Object(object) = &meaning.shape else { return usize::MAX };
        let field = |key: &String| Dialect::new(self.mapping).field(object, key);
        let unset = |key: &&String| field(key).is_none_or(|it| !it.member.is_settable());
        let used = usage.inputs.iter().chain(&usage.outputs).filter_map(field).collect_vec();
        let is_autonamed = |field: &Field| meaning.autonamed.as_ref() == Some(&field.name);
        let required = object.fields.iter().filter(|it| it.member.required && !is_autonamed(it));
        usage.inputs.iter().filter(unset).count()
            + usage.outputs.iter().filter(|key| field(key).is_none()).count()
            + required.filter(|it| !used.iter().any(|used| std::ptr::eq(*used, *it))).count()
    }
}

/// The types whose name is the token's module and name, or else all that end in its name:
/// `ec2/vpc:Vpc` is `aws_vpc`, but `rds/instance:Instance` is `aws_db_instance`.
fn lookalikes<'a>(token: &str, prefix: &str, names: &[&'a str], is_function: bool) -> Vec<&'a str> {
    let squeeze = |text: &str| text.replace(['_', '-'], "").to_lowercase();
    let Some((module, name)) = split_token(token) else { return Vec::new() };
    let name = squeeze(if is_function { name.strip_prefix("get").unwrap_or(name) } else { name });
    // A static provider adds `V2` where one of its older types already has the name.
    let unversioned = name.strip_suffix("v2").unwrap_or(&name);
    let start = squeeze(prefix) + &squeeze(module);
    let ends_in = |full: &str, end: &str| {
        full.match_indices('_').any(|(position, _)| squeeze(&full[position..]) == end)
    };
    let rules: [&dyn Fn(&str) -> bool; 4] = [
        &|full| squeeze(full) == format!("{start}{name}") || squeeze(full) == name,
        &|full| squeeze(full) == format!("{start}{unversioned}"),
        &|full| ends_in(full, &name),
        &|full| ends_in(full, unversioned),
    ];
    let matching =
        |rule: &dyn Fn(&str) -> bool| names.iter().copied().filter(|it| rule(it)).collect_vec();
    rules.into_iter().map(matching).find(|found| !found.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cty::{Fault, Function, Schema, testing::block};

    struct Cloud;

    impl Catalog for Cloud {
        fn names(&self, _: Kind) -> Vec<&str> {
            vec!["x_db_instance", "x_instance", "x_pet", "x_s3_bucket", "x_s3control_bucket"]
        }

        fn schema(&self, _: Kind, name: &str) -> Result<Option<Schema>, Fault> {
            let own = if name == "x_db_instance" { "engine" } else { "image" };
            Ok(Some(Schema { version: 0, block: block(json!({own: "string", "size": "number"})) }))
        }

        fn provider(&self) -> Result<Schema, Fault> {
            unreachable!()
        }

        fn function_names(&self) -> Vec<&str> {
            Vec::new()
        }

        fn function(&self, _: &str) -> Result<Option<Function>, Fault> {
            unreachable!()
        }
    }

    fn resolve(token: &str, input: &str, mapping: &Mapping) -> Result<Option<String>> {
        let naming = Naming::new("x", &Cloud, &|_| true);
        let tokens = Tokens { catalog: Arc::new(Cloud), naming, mapping };
        let is_function = token.contains(":get");
        let usage = Usage { is_function, inputs: [input.to_owned()].into(), ..Usage::default() };
        Ok(tokens.resolve(token, &usage)?.map(|it| it.token.rsplit(':').next().unwrap().to_owned()))
    }

    #[test]
    fn module_tokens_are_resolved_by_name_and_then_by_their_properties() {
        for (token, input, name) in [
            ("x:index/pet:Pet", "size", Some("Pet")),
            ("x:index/xPet:XPet", "size", Some("Pet")),
            ("x:s3/bucket:Bucket", "size", Some("S3Bucket")),
            ("x:s3/bucketV2:BucketV2", "size", Some("S3Bucket")),
            ("x:s3/getBucket:getBucket", "size", Some("getS3Bucket")),
            ("x:rds/instance:Instance", "engine", Some("DbInstance")),
            ("x:ec2/instance:Instance", "image", Some("Instance")),
            ("x:ec2/stance:Stance", "size", None),
        ] {
            let found = resolve(token, input, &Mapping::default()).unwrap();
            assert_eq!(found.as_deref(), name, "{token}");
        }
    }

    #[test]
    fn an_ambiguous_token_needs_a_mapping() {
        let token = "x:rds/instance:Instance";
        let error = resolve(token, "size", &Mapping::default()).unwrap_err().to_string();
        assert!(error.contains("any of x_db_instance, x_instance. Say which"), "{error}");
        let mapping = json!({"resources": {"x_db_instance": {"tok": token}}}).to_string();
        let mapping = Mapping::parse(mapping.as_bytes()).unwrap();
        assert_eq!(resolve(token, "size", &mapping).unwrap().unwrap(), "DbInstance");
    }
}
