//! Writes a program as Pulumi YAML.
//!
//! Config is read with no declaration, so the project's other stacks do not have to set it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::program::{Declaration, Expression};
use crate::cty::Text;

const STEP: &str = "  ";

enum Node {
    Scalar(String),
    /// The lines of a literal block.
    Block(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// The entries of a `resources` section, each line starting with `margin`.
pub fn resources(declarations: &[Declaration], margin: &str) -> String {
    let mut text = String::new();
    for declaration in declarations {
        text.extend([margin, &declaration.variable, ":"]);
        write(&resource(declaration), margin, &mut text);
    }
    text
}

/// An entry of a `variables` section that calls a function, each line starting with `margin`.
pub fn invocation(
    variable: &str,
    token: &str,
    arguments: &BTreeMap<Text, Expression>,
    margin: &str,
) -> String {
    let mut call = vec![("function".into(), Node::Scalar(quoted(token)))];
    if !arguments.is_empty() {
        call.push(("arguments".into(), Node::Map(entries(arguments))));
    }
    let mut text = format!("{margin}{variable}:");
    write(&Node::Map(vec![("fn::invoke".into(), Node::Map(call))]), margin, &mut text);
    text
}

/// Whether the YAML host would take this config value for a number, a boolean or JSON. It does so
/// whatever type the program declares.
pub fn host_would_parse(text: &str) -> bool {
    let is_number =
        text.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit())
            && text.chars().all(|c| c.is_ascii_hexdigit() || "+-._xXpP".contains(c));
    is_number
        || text.parse::<f64>().is_ok()
        || ["t", "f", "true", "false"].contains(&text.to_lowercase().as_str())
        || serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

fn resource(declaration: &Declaration) -> Node {
    let Declaration { name, token, inputs, provider, depends_on, deletes_first, .. } = declaration;
    let section = |key: &str, entries: Vec<_>| {
        (!entries.is_empty()).then(|| (key.to_owned(), Node::Map(entries)))
    };
    let dependencies = Vec::from_iter(depends_on.iter().map(|it| variable(it)));
    let options = [
        provider.as_deref().map(|it| ("provider".into(), variable(it))),
        (!dependencies.is_empty()).then(|| ("dependsOn".into(), Node::List(dependencies))),
        deletes_first.map(|it| ("deleteBeforeReplace".into(), Node::Scalar(it.to_string()))),
    ];
    let members = [
        Some(("type".into(), Node::Scalar(quoted(token)))),
        (*name != declaration.variable).then(|| ("name".into(), Node::Scalar(quoted(name)))),
        section("properties", entries(inputs)),
        section("options", options.into_iter().flatten().collect()),
    ];
    Node::Map(members.into_iter().flatten().collect())
}

fn variable(path: &str) -> Node {
    Node::Scalar(format!("${{{path}}}"))
}

fn entries(members: &BTreeMap<Text, Expression>) -> Vec<(String, Node)> {
    members.iter().map(|(key, it)| (quoted(&key.replace('$', "$$")), node(it))).collect()
}

fn node(expression: &Expression) -> Node {
    let call = |function: &str, argument| Node::Map(vec![(function.into(), node(argument))]);
    match expression {
        Expression::Null => Node::Scalar("null".into()),
        Expression::Bool(flag) => Node::Scalar(flag.to_string()),
        Expression::Number(number) => Node::Scalar(number.to_string()),
        Expression::Text(text) => match text.replace('$', "$$") {
            text if suits_a_block(&text) => Node::Block(text),
            text => Node::Scalar(quoted(&text)),
        },
        Expression::List(items) if items.is_empty() => Node::Scalar("[]".into()),
        Expression::List(items) => Node::List(items.iter().map(node).collect()),
        Expression::Object(members) if members.is_empty() => Node::Scalar("{}".into()),
        Expression::Object(members) => Node::Map(entries(members)),
        Expression::Output { variable: name, property } => variable(&format!("{name}.{property}")),
        Expression::Config(key) => variable(key),
        Expression::FromBase64(inner) => call("fn::fromBase64", inner),
        Expression::Secret(inner) => call("fn::secret", inner),
    }
}

/// Writes what follows a key's colon or an item's dash, which stands at `margin`.
fn write(node: &Node, margin: &str, text: &mut String) {
    let inner = format!("{margin}{STEP}");
    match node {
        Node::Scalar(scalar) => text.extend([" ", scalar, "\n"]),
        Node::Block(lines) => {
            text.push_str(if lines.ends_with('\n') { " |\n" } else { " |-\n" });
            for line in lines.lines() {
                text.extend([if line.is_empty() { "" } else { &inner }, line, "\n"]);
            }
        }
        Node::List(items) => {
            text.push('\n');
            for item in items {
                text.extend([&inner, "-"]);
                write(item, &inner, text);
            }
        }
        Node::Map(entries) => {
            for (index, (key, value)) in entries.iter().enumerate() {
                match index {
                    0 if text.ends_with('-') => text.push(' '),
                    0 => text.extend(["\n", &inner]),
                    _ => text.push_str(&inner),
                }
                text.extend([key, ":"]);
                write(value, &inner, text);
            }
        }
    }
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn suits_a_block(text: &str) -> bool {
    let body = text.strip_suffix('\n').unwrap_or(text);
    body.contains('\n')
        && !body.starts_with(char::is_whitespace)
        && body.split('\n').all(|line| line.chars().all(is_printable) && !line.ends_with(' '))
        && !body.ends_with('\n')
}

/// `text` as a scalar that every YAML version reads as that string.
fn quoted(text: &str) -> String {
    const KEYWORDS: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "inf", "infinity", "nan"];
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:[]".contains(c))
        && !text.ends_with(':')
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    if is_plain {
        return text.into();
    }
    if text.contains(['"', '\\']) && text.chars().all(is_printable) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".into(),
        '\t' => "\\t".into(),
        c if is_printable(c) => c.into(),
        c => format!("\\u{:04x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escape).format(""))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, string::string_regex};
    use yaml_rust2::YamlLoader;

    use super::*;
    use crate::cty::testing::seeded;

    #[test]
    fn a_resource_is_laid_out_as_people_write_it() {
        let output = Expression::Output { variable: "v".into(), property: "id".into() };
        let rule = [("a".into(), output), ("b".into(), Expression::Text("${x}\ny\n".into()))];
        let declaration = Declaration {
            variable: "x_a_b".into(),
            name: "b[0]".into(),
            token: "x:index/a:A".into(),
            inputs: [("rules".into(), Expression::List(vec![Expression::Object(rule.into())]))]
                .into(),
            provider: Some("x_west".into()),
            depends_on: vec!["w".into()],
            deletes_first: Some(false),
        };
        let expected = "  x_a_b:
    type: x:index/a:A
    name: b[0]
    properties:
      rules:
        - a: ${v.id}
          b: |
            $${x}
            y
    options:
      provider: ${x_west}
      dependsOn:
        - ${w}
      deleteBeforeReplace: false
";
        assert_eq!(resources(&[declaration], "  "), expected);
    }

    #[test]
    fn only_numbers_booleans_and_json_are_parsed_by_the_host() {
        for text in
            ["123456", "-1e5", "0x1p-2", "Inf", "T", "null", r#"{"a":1}"#, " [1]\n", "\"a\""]
        {
            assert!(host_would_parse(text), "{text}");
        }
        for text in ["hunter22", "{a}", "-----BEGIN", "12 monkeys"] {
            assert!(!host_would_parse(text), "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded(1024))]

        #[test]
        fn any_text_is_read_back(text in string_regex("[ano0:#'\"\\\\ \n\n\t\r\u{7f}\u{85}\u{2028}é\\[\\]-]{0,7}").unwrap()) {
            let value = Expression::List(vec![Expression::Text(text.as_str().into())]);
            let inputs = [(text.as_str().into(), value)].into();
            let written = resources(&[Declaration { variable: "v".into(), inputs, ..Default::default() }], "");
            let read = &YamlLoader::load_from_str(&written).unwrap()[0];
            prop_assert_eq!(read["v"]["properties"][text.as_str()][0].as_str(), Some(text.as_str()));
        }
    }
}
