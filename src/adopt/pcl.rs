//! Writes a program in PCL, the language from which Pulumi's generators write all others.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;

use super::{
    address::hcl_string,
    program::{ConfigKind, ConfigUse, Declaration, Expression, Program},
    stack::Plugin,
};
use crate::{cty::Text, package::Package};

pub fn write(program: &Program, packages: &[(Plugin, Package)]) -> String {
    let packages = packages.iter().map(|(plugin, package)| package_block(plugin, package));
    let config = program.config.iter().map(|(key, usage)| config_block(key, *usage));
    packages.chain(config).chain(program.resources.iter().map(resource_block)).join("\n")
}

fn package_block(plugin: &Plugin, package: &Package) -> String {
    let [base_name, base_version, name, version] =
        [&plugin.name, &plugin.version, &package.name, &package.version].map(|it| hcl_string(it));
    let value = BASE64_STANDARD.encode(package.to_value());
    format!(
        "package {name} {{\nbaseProviderName = {base_name}\nbaseProviderVersion = {base_version}\n\
         parameterization {{\nname = {name}\nversion = {version}\nvalue = \"{value}\"\n}}\n}}\n"
    )
}

fn config_block(key: &str, ConfigUse { kind, is_secret }: ConfigUse) -> String {
    let ty = match kind {
        ConfigKind::Text => "\"string\"",
        ConfigKind::Number => "\"number\"",
        ConfigKind::Bool => "\"bool\"",
        ConfigKind::Json => "",
    };
    format!("config \"{key}\" {ty} {{\nsecret = {is_secret}\n}}\n")
}

fn resource_block(declaration: &Declaration) -> String {
    let Declaration { variable, name, token, inputs, provider, depends_on, deletes_first } =
        declaration;
    let options = [
        provider.as_ref().map(|provider| format!("provider = {provider}\n")),
        (!depends_on.is_empty()).then(|| format!("dependsOn = [{}]\n", depends_on.join(", "))),
        deletes_first.map(|it| format!("deleteBeforeReplace = {it}\n")),
    ];
    let options = match String::from_iter(options.into_iter().flatten()) {
        none if none.is_empty() => none,
        options => format!("options {{\n{options}}}\n"),
    };
    let inputs = inputs.iter().map(|(name, it)| format!("{name} = {}\n", expression(it)));
    format!(
        "resource \"{variable}\" {} {{\n__logicalName = {}\n{}{options}}}\n",
        hcl_string(token),
        hcl_string(name),
        inputs.format("")
    )
}

fn expression(value: &Expression) -> String {
    match value {
        Expression::Null => "null".into(),
        Expression::Bool(flag) => flag.to_string(),
        Expression::Number(number) => number.to_string(),
        Expression::Text(text) => string(text),
        Expression::List(items) => format!("[{}]", items.iter().map(expression).format(", ")),
        Expression::Object(members) => object(members),
        Expression::Output { variable, property } => format!("{variable}.{property}"),
        Expression::Config(key) => key.clone(),
        Expression::FromBase64(inner) => format!("fromBase64({})", expression(inner)),
        Expression::Secret(inner) => format!("secret({})", expression(inner)),
    }
}

/// The Python generator escapes neither quotes nor backslashes in a text of several lines, so such
/// a text is joined from single lines.
fn string(text: &str) -> String {
    let needs_escapes = text.contains('\\') || text.contains("\"\"\"") || text.ends_with('"');
    if needs_escapes && text.contains('\n') {
        format!(r#"join("\n", [{}])"#, text.split('\n').map(hcl_string).format(", "))
    } else {
        hcl_string(text)
    }
}

fn object(members: &BTreeMap<Text, Expression>) -> String {
    let members =
        members.iter().map(|(key, it)| format!("{} = {}", hcl_string(key), expression(it)));
    format!("{{{}}}", members.format(", "))
}
