//! The answer to GetSchema.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Header, declared, document::Document, members::Members, types::Types};
use crate::{
    cty::{Catalog, Fault, Kind},
    docs::Describer,
    translate::{Naming, Target},
};

/// The package schema, as JSON, of everything that has a token in `naming`.
pub fn package(header: &Header, naming: &Naming, catalog: &dyn Catalog) -> Result<String, Fault> {
    let config = catalog.provider()?.block;
    let mut members = Members {
        naming,
        describer: Describer::new(&header.docs, naming, naming.settings(&config)?),
        types: Types::new(naming),
        resources: Document::new(),
        functions: Document::new(),
        has_plain_signatures: header.parameterization.is_some(),
        asset_input: header.asset_input,
    };
    let mut rest = Document::new();
    header.write(&mut rest);
    members.provider(&mut rest, &config);
    // A static provider may have types of its own, which the Terraform provider lacks.
    let [resources, data_sources] = [Kind::Resource, Kind::DataSource].map(|it| catalog.names(it));
    let is_listed = |target: Target| match target {
        Target::Resource(name) => resources.binary_search(&name).is_ok(),
        Target::DataSource(name) => data_sources.binary_search(&name).is_ok(),
        other => catalog.function_names().contains(&other.terraform_name()),
    };
    for (token, target) in naming.tokens().sorted_by_cached_key(precedence) {
        let name = target.terraform_name();
        let block = |kind| declared(catalog.schema(kind, name), name).map(|schema| schema.block);
        if naming.mapped_name(token).is_some() && !is_listed(target) {
            continue;
        }
        if naming.former_token(target).is_some() {
            members.types.share_within(token);
        }
        if naming.mapped_name(token).is_some() {
            members.types.define_beside(token);
        }
        match target {
            Target::Resource(_) => {
                let block = block(Kind::Resource)?;
                let query = catalog.schema(Kind::List, name).map_err(|fault| fault.under(name))?;
                let query = query.as_ref().map(|schema| &*schema.block);
                let shape = naming.resource_at(token, &block)?;
                members.resource(token, name, &block, &shape, query);
            }
            Target::DataSource(_) | Target::Ephemeral(_) => {
                let is_ephemeral = matches!(target, Target::Ephemeral(_));
                let block = block(if is_ephemeral { Kind::Ephemeral } else { Kind::DataSource })?;
                let object = naming.function_at(token, &block)?;
                members.lookup(token, target, &block, &object);
            }
            Target::Action(_) => members.action(token, name, &*block(Kind::Action)?),
            Target::Function(_) => {
                members.function(token, name, &declared(catalog.function(name), name)?)
            }
        }
    }
    let mut schema = members.types.into_document().under("types");
    schema.append("resources", members.resources);
    schema.append("functions", members.functions);
    schema.merge(rest);
    Ok(String::from_utf8(schema.into_bytes()).expect("JSON is UTF-8"))
}

/// The token of the provider's method that returns its config as Terraform spells it.
pub fn config_method_token(package: &str) -> String {
    format!("pulumi:providers:{package}/terraformConfig")
}

/// The order in which members name their nested types: first the kinds that the Go bridge has, in
/// the reverse of its order. See [`types`](super::types) for why.
fn precedence<'a>(&(token, target): &(&'a str, Target)) -> (u8, Reverse<&'a str>) {
    let module = token.rsplit_once(':').map_or(token, |(module, _)| module);
    let rank = match target {
        Target::Resource(_) | Target::DataSource(_) => 0,
        Target::Ephemeral(_) | Target::Function(_) => 1,
        Target::Action(_) => 2,
    };
    (rank, Reverse(module))
}
