//! The code that declares adopted resources, before it is written in a language.

use std::collections::BTreeMap;

use crate::cty::Text;

#[derive(Debug, Default)]
pub struct Program {
    /// The keys of the stack's config that the resources read. Each is a variable of that name.
    pub config: BTreeMap<String, ConfigUse>,
    /// Each comes after those that it names.
    pub resources: Vec<Declaration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConfigUse {
    pub kind: ConfigKind,
    pub is_secret: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConfigKind {
    Text,
    Number,
    Bool,
    Json,
}

#[derive(Debug, Default)]
pub struct Declaration {
    pub variable: String,
    /// The name in the stack.
    pub name: String,
    pub token: String,
    pub inputs: BTreeMap<Text, Expression>,
    /// The variable of an explicit provider.
    pub provider: Option<String>,
    /// The variables of the dependencies that no input implies.
    pub depends_on: Vec<String>,
    /// Overrides the package's order of replacement.
    pub deletes_first: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Null,
    Bool(bool),
    Number(f64),
    Text(Text),
    List(Vec<Expression>),
    Object(BTreeMap<Text, Expression>),
    Output { variable: String, property: Text },
    Config(String),
    FromBase64(Box<Expression>),
    Secret(Box<Expression>),
}

impl Program {
    /// The variables that are named and not declared: those of an earlier run's code.
    pub fn free_variables(&self) -> Vec<&str> {
        let declared = foldhash::HashSet::from_iter(self.resources.iter().map(|it| &it.variable));
        let named = self.resources.iter().flat_map(|it| it.provider.iter().chain(&it.depends_on));
        let free = named.filter(|variable| !declared.contains(variable)).map(String::as_str);
        Vec::from_iter(std::collections::BTreeSet::from_iter(free))
    }
}
