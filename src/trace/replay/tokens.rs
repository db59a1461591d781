//! Finds the Terraform type behind a token, which may be a static provider's.

use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::Itertools;

use super::{hints::Hints, usage::Usage};
use crate::{
    cty::{Catalog, Kind, Text},
    translate::{Field, Naming, Object, Target, split_token},
};

/// A type that a token may stand for, in the names of one [`Naming`].
pub struct Candidate<'a> {
    pub target: Target<'a>,
    /// Absent where there is no schema to go by.
    pub object: Option<Arc<Object>>,
    /// The input that Check fills in when the program leaves it out.
    pub autonamed: Option<Text>,
}

pub struct Tokens<'a> {
    pub catalog: &'a dyn Catalog,
    pub naming: &'a Naming,
    pub hints: &'a Hints,
}

impl<'a> Tokens<'a> {
    pub fn config(&self) -> Option<Arc<Object>> {
        self.naming.settings(&self.catalog.provider().ok()?.block).ok()
    }

    /// The type that has exactly this token, if the provider has it.
    pub fn lookup(&self, token: &str) -> Option<Candidate<'a>> {
        let target = self.naming.lookup(token)?;
        let name = target.terraform_name();
        let kind = match target {
            Target::Resource(_) => Kind::Resource,
            Target::DataSource(_) => Kind::DataSource,
            Target::Ephemeral(_) => Kind::Ephemeral,
            Target::Function(_) | Target::Action(_) => {
                return Some(Candidate { target, object: None, autonamed: None });
            }
        };
        // A recording lists every type, and has the schemas only of those that were used.
        let Ok(Some(schema)) = self.catalog.schema(kind, name) else {
            let exists = self.catalog.names(kind).contains(&name);
            return exists.then_some(Candidate { target, object: None, autonamed: None });
        };
        let (object, autonamed) = match kind {
            Kind::Resource => {
                let shape = self.naming.resource_at(token, &schema.block).ok()?;
                let is_marked = |field: &&Field| field.default().is_some_and(|it| it.autonamed);
                let field = shape.object.fields.iter().find(is_marked).or(shape.autonamed_field());
                (shape.object.clone(), field.map(|field| field.name.clone()))
            }
            Kind::DataSource => (self.naming.function_at(token, &schema.block).ok()?, None),
            _ => (self.naming.object(kind, name, &schema.block), None),
        };
        Some(Candidate { target, object: Some(object), autonamed })
    }

    /// `None` if no Terraform type matches the token, and an error if several do.
    pub fn resolve(&self, token: &str, usage: &Usage) -> Result<Option<Candidate<'a>>> {
        let named = |name: &str| {
            let target =
                if usage.is_function { Target::DataSource(name) } else { Target::Resource(name) };
            self.lookup(self.naming.token(target)?)
        };
        if self.naming.lookup(token).is_some() {
            return Ok(self.lookup(token));
        }
        if let Some(name) = self.hints.type_name(token) {
            return Ok(named(name));
        }
        let names =
            self.catalog.names(if usage.is_function { Kind::DataSource } else { Kind::Resource });
        let names = lookalikes(token, self.naming.prefix(), &names, usage.is_function);
        let candidates = names.into_iter().filter_map(named);
        let mut best = candidates.min_set_by_key(|candidate| self.misfits(candidate, usage));
        if best.len() > 1 {
            bail!(
                "the token {token} may stand for any of {}. Say which with --mapping",
                best.iter().map(|it| it.target.terraform_name()).join(", ")
            );
        }
        Ok(best.pop())
    }

    /// How many properties in the trace the candidate lacks, plus its required ones that are unused.
    fn misfits(&self, candidate: &Candidate, usage: &Usage) -> usize {
        let Some(object) = &candidate.object else { return usize::MAX };
        let field = |key: &Text| self.hints.field(object, key);
        let unset = |key: &&Text| field(key).is_none_or(|it| !it.member.is_settable());
        let outputs = || usage.stored.union(&usage.returned);
        let used = usage.inputs.iter().chain(outputs()).filter_map(field).collect_vec();
        let is_autonamed = |field: &Field| candidate.autonamed.as_ref() == Some(&field.name);
        let required = object.fields.iter().filter(|it| it.member.required && !is_autonamed(it));
        usage.inputs.iter().filter(unset).count()
            + outputs().filter(|key| field(key).is_none()).count()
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

    fn resolve(token: &str, input: &str, hints: &Hints) -> Result<Option<String>> {
        let naming = &Naming::new("x", &Cloud, &|_| true);
        let is_function = token.contains(":get");
        let usage = Usage { is_function, inputs: [input.into()].into(), ..Usage::default() };
        let found = Tokens { catalog: &Cloud, naming, hints }.resolve(token, &usage)?;
        Ok(found.map(|it| naming.token(it.target).unwrap().rsplit(':').next().unwrap().to_owned()))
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
            let found = resolve(token, input, &Hints::default()).unwrap();
            assert_eq!(found.as_deref(), name, "{token}");
        }
    }

    #[test]
    fn an_ambiguous_token_needs_a_mapping() {
        let token = "x:rds/instance:Instance";
        let error = resolve(token, "size", &Hints::default()).unwrap_err().to_string();
        assert!(error.contains("any of x_db_instance, x_instance. Say which"), "{error}");
        let mapping = json!({"resources": {"x_db_instance": {"tok": token}}}).to_string();
        let hints = Hints::parse(mapping.as_bytes()).unwrap();
        assert_eq!(resolve(token, "size", &hints).unwrap().unwrap(), "DbInstance");
    }
}
