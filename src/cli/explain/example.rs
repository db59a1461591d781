//! The smallest use of a member that its schema allows.

use std::collections::BTreeMap;

use serde::Serialize;

use super::scripts;
use crate::adopt::{Declaration, Expression, yaml};
use crate::cty::Text;
use crate::translate::{Object, Shape, Target};

/// The name of the resource or variable, and the value of every string.
pub const PLACEHOLDER: &str = "example";

/// A block that is needed more often than this is still written only so often.
const MOST_ITEMS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Yaml,
    #[value(alias = "py")]
    Python,
    #[value(alias = "ts")]
    Typescript,
}

impl Language {
    pub fn of_runtime(runtime: &str) -> Option<Self> {
        match runtime {
            "python" => Some(Self::Python),
            "nodejs" | "bun" => Some(Self::Typescript),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Example {
    /// In the order of a function's parameters.
    inputs: Vec<(Text, Expression)>,
}

impl Example {
    pub fn of_object(object: &Object) -> Self {
        Self { inputs: members(object, Fields::Required).collect() }
    }

    pub fn of_arguments(arguments: &[(Text, Shape)]) -> Self {
        let inputs = arguments.iter().map(|(name, it)| (name.clone(), value(it, 1, Fields::All)));
        Self { inputs: inputs.collect() }
    }

    pub fn leave_out(&mut self, input: &str) {
        self.inputs.retain(|(name, _)| name != input);
    }

    pub fn in_each_language(&self, token: &str, target: Target) -> BTreeMap<Language, String> {
        BTreeMap::from([
            (Language::Yaml, self.in_yaml(token, target)),
            (Language::Python, scripts::python(token, target, &self.inputs)),
            (Language::Typescript, scripts::typescript(token, target, &self.inputs)),
        ])
    }

    fn in_yaml(&self, token: &str, target: Target) -> String {
        let inputs = self.inputs.iter().cloned().collect();
        if !target.is_resource() {
            return format!("variables:\n{}", yaml::invocation(PLACEHOLDER, token, &inputs, "  "));
        }
        let declaration = Declaration {
            variable: PLACEHOLDER.into(),
            name: PLACEHOLDER.into(),
            token: token.into(),
            inputs,
            ..Declaration::default()
        };
        format!("resources:\n{}", yaml::resources(&[declaration], "  "))
    }
}

/// Which fields of an object must be written.
#[derive(Clone, Copy, PartialEq)]
enum Fields {
    Required,
    All,
}

fn members(object: &Object, fields: Fields) -> impl Iterator<Item = (Text, Expression)> {
    let needed =
        object.shown_fields().filter(move |it| fields == Fields::All || it.member.required);
    needed.map(move |field| {
        let items = field.member.nested.as_ref().map_or(1, |it| it.min_items.clamp(1, MOST_ITEMS));
        (field.name.clone(), value(&field.shape, items, fields))
    })
}

/// `items` is the length, if the shape is a list or a set.
fn value(shape: &Shape, items: usize, fields: Fields) -> Expression {
    let inner = |shape: &Shape| value(shape, 1, fields);
    match shape {
        Shape::String | Shape::Dynamic => Expression::Text(PLACEHOLDER.into()),
        Shape::Number => Expression::Number(1.0),
        Shape::Bool => Expression::Bool(false),
        Shape::List(element) | Shape::Set(element) => Expression::List(vec![inner(element); items]),
        Shape::Map(element) => Expression::Object([("key".into(), inner(element))].into()),
        Shape::Tuple(elements) => Expression::List(elements.iter().map(inner).collect()),
        Shape::Object(object) | Shape::One { object, .. } => {
            Expression::Object(members(object, fields).collect())
        }
        Shape::Item { .. } | Shape::Retyped { .. } => inner(shape.as_shown()),
    }
}
