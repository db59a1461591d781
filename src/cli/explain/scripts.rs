//! Writes an example in Python and in TypeScript, with the names that Pulumi's generators choose.
//!
//! `adopt` has the Pulumi CLI write these languages, which takes the whole schema and a language host.

use itertools::Itertools;
use serde_json::Value as Json;

use super::example::PLACEHOLDER;
use crate::adopt::Expression;
use crate::cty::Text;
use crate::translate::{Target, python_name, split_token};

const STEP: &str = "    ";

#[rustfmt::skip]
const PYTHON_KEYWORDS: &[&str] = &[
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue",
    "def", "del", "elif", "else", "except", "exec", "finally", "for", "from", "global", "if",
    "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass", "print", "raise", "return",
    "try", "while", "with", "yield",
];

/// The parameters that the constructor of every resource has in Python.
const CONSTRUCTOR_PARAMETERS: [&str; 2] = ["resource_name", "opts"];

#[rustfmt::skip]
const JAVASCRIPT_KEYWORDS: &[&str] = &[
    "await", "break", "case", "catch", "class", "const", "continue", "debugger", "default",
    "delete", "do", "else", "enum", "export", "extends", "false", "finally", "for", "function",
    "if", "implements", "import", "in", "instanceof", "interface", "let", "new", "null", "package",
    "private", "protected", "public", "return", "static", "super", "switch", "this", "throw",
    "true", "try", "typeof", "var", "void", "while", "with", "yield",
];

/// How a language writes values.
struct Dialect {
    key: fn(&str) -> String,
    /// False and true.
    booleans: [&'static str; 2],
}

const PYTHON: Dialect = Dialect {
    key: |name| quoted(&free_of(PYTHON_KEYWORDS, &python_name(name))),
    booleans: ["False", "True"],
};

const TYPESCRIPT: Dialect = Dialect {
    key: |name| {
        let is_identifier = !name.starts_with(|it: char| it.is_ascii_digit())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        if is_identifier { name.into() } else { quoted(name) }
    },
    booleans: ["false", "true"],
};

pub fn python(token: &str, target: Target, inputs: &[(Text, Expression)]) -> String {
    let (package, module, name) = parts(token);
    let package = package.replace('-', "_");
    let alias = alias(&package, PYTHON_KEYWORDS);
    let (name, first, taken): (_, _, &[_]) = match target.is_resource() {
        true => (name.to_owned(), Some(quoted(PLACEHOLDER)), &CONSTRUCTOR_PARAMETERS),
        false => (python_name(name) + "_output", None, &[]),
    };
    let path = [&alias, module, &name].into_iter().filter(|it| !it.is_empty());
    let path = path.map(|it| free_of(PYTHON_KEYWORDS, it)).join(".");
    let keywords = inputs.iter().map(|(name, value)| {
        let name = free_of(taken, &free_of(PYTHON_KEYWORDS, &python_name(name)));
        format!("{name}={}", PYTHON.value(value))
    });
    let arguments = match inputs {
        [] => format!("({})", first.unwrap_or_default()),
        _ => enclosed("()", first.into_iter().chain(keywords)),
    };
    format!("import pulumi_{package} as {alias}\n\n{PLACEHOLDER} = {path}{arguments}\n")
}

pub fn typescript(token: &str, target: Target, inputs: &[(Text, Expression)]) -> String {
    let (package, module, name) = parts(token);
    let alias = alias(&package.replace('-', "_"), JAVASCRIPT_KEYWORDS);
    let path = [&alias, module, name].into_iter().filter(|it| !it.is_empty()).join(".");
    let object =
        (!inputs.is_empty()).then(|| TYPESCRIPT.object(inputs.iter().map(|(a, b)| (a, b))));
    let call = match target {
        Target::Resource(_) | Target::Action(_) => {
            format!("new {path}({})", [quoted(PLACEHOLDER)].into_iter().chain(object).join(", "))
        }
        Target::DataSource(_) | Target::Ephemeral(_) => {
            format!("{path}Output({})", object.unwrap_or_default())
        }
        Target::Function(_) => {
            format!("{path}Output({})", inputs.iter().map(|it| TYPESCRIPT.value(&it.1)).join(", "))
        }
    };
    format!("import * as {alias} from \"@pulumi/{package}\";\n\nconst {PLACEHOLDER} = {call};\n")
}

impl Dialect {
    fn value(&self, value: &Expression) -> String {
        match value {
            Expression::Bool(flag) => self.booleans[usize::from(*flag)].into(),
            Expression::Number(number) => number.to_string(),
            Expression::Text(text) => quoted(text),
            Expression::List(items) => {
                format!("[{}]", items.iter().map(|it| self.value(it)).join(", "))
            }
            Expression::Object(members) => self.object(members.iter()),
            other => unreachable!("an example has only literals, not {other:?}"),
        }
    }

    fn object<'a>(&self, members: impl Iterator<Item = (&'a Text, &'a Expression)>) -> String {
        enclosed(
            "{}",
            members.map(|(name, it)| format!("{}: {}", (self.key)(name), self.value(it))),
        )
    }
}

/// One item to a line, between the two `brackets`.
fn enclosed(brackets: &str, items: impl Iterator<Item = String>) -> String {
    let lines = items.map(|item| format!("\n{item},").replace('\n', &format!("\n{STEP}"))).join("");
    let (open, close) = brackets.split_at(1);
    format!("{open}{lines}{}{close}", if lines.is_empty() { "" } else { "\n" })
}

/// The package, the module and the name.
fn parts(token: &str) -> (&str, &str, &str) {
    let (module, name) = split_token(token).unwrap_or_default();
    (token.split(':').next().unwrap_or_default(), module, name)
}

/// What the example imports the package as.
fn alias(package: &str, keywords: &[&str]) -> String {
    free_of(&[PLACEHOLDER], &free_of(keywords, package))
}

fn free_of(taken: &[&str], name: &str) -> String {
    if taken.contains(&name) { format!("{name}_") } else { name.into() }
}

fn quoted(text: &str) -> String {
    Json::from(text).to_string()
}
