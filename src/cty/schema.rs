//! Provider schemas. Attributes and blocks are both members; few rules tell them apart.

use std::{collections::BTreeMap, sync::Arc};

use super::{Members, Text, Type, Value};

/// The schema of a resource, a data source, an identity or a provider's config.
#[derive(Clone, Debug)]
pub struct Schema {
    pub version: i64,
    pub block: Arc<Block>,
}

/// The members of an object. Equal blocks within one schema share one `Arc`.
#[derive(Debug)]
pub struct Block {
    pub members: BTreeMap<Text, Member>,
    /// The object type that the members imply.
    pub ty: Type,
    pub description: String,
    /// Present if deprecated; empty if the provider gives no reason.
    pub deprecation: Option<String>,
    /// Whether a write-only attribute lies anywhere below.
    pub holds_write_only: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub ty: Type,
    /// Present for blocks and nested attributes.
    pub nested: Option<Nested>,
    /// For a block: `min_items` is above 0.
    pub required: bool,
    /// For a block: it is not required.
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub description: String,
    /// Present if deprecated; empty if the provider gives no reason.
    pub deprecation: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Nested {
    pub nesting: Nesting,
    pub block: Arc<Block>,
    /// A block, as opposed to a nested attribute.
    pub is_block: bool,
    pub min_items: usize,
    /// 0 means no limit.
    pub max_items: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nesting {
    Single,
    /// Like `Single`, but never null.
    Group,
    List,
    Set,
    Map,
}

/// A function that a provider defines.
#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Vec<Parameter>,
    pub variadic: Option<Parameter>,
    pub returns: Type,
    pub summary: String,
    pub description: String,
    pub deprecation: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub allows_null: bool,
    pub description: String,
}

impl Block {
    pub fn new(members: BTreeMap<Text, Member>) -> Self {
        let types = members.iter().map(|(name, member)| (name.clone(), member.ty.clone()));
        Self {
            ty: Type::Object(Arc::new(types.collect())),
            holds_write_only: members.values().any(Member::holds_write_only),
            members,
            description: String::new(),
            deprecation: None,
        }
    }

    /// Whether the two take the same values and treat them alike. Descriptions do not count.
    pub fn has_rules_of(&self, other: &Self) -> bool {
        let flags =
            |it: &Member| [it.required, it.optional, it.computed, it.sensitive, it.write_only];
        let limits = |it: &Nested| (it.nesting, it.is_block, it.min_items, it.max_items);
        self.ty == other.ty
            && self.members.values().zip(other.members.values()).all(|(a, b)| {
                let (nested_a, nested_b) = (a.nested.as_ref(), b.nested.as_ref());
                flags(a) == flags(b)
                    && nested_a.map(limits) == nested_b.map(limits)
                    && nested_a.zip(nested_b).is_none_or(|(a, b)| a.block.has_rules_of(&b.block))
            })
    }

    /// The object of a block in which nothing is written.
    pub fn empty_value(&self) -> Value {
        self.build(|_, member| member.absent_value())
    }

    /// An object with every member of this block.
    pub fn build(&self, mut value_of: impl FnMut(&Text, &Member) -> Value) -> Value {
        Value::object(self.members.iter().map(|(name, it)| (name.clone(), value_of(name, it))))
    }
}

impl Member {
    /// An attribute with no flags set.
    pub fn attribute(ty: Type) -> Self {
        Self {
            ty,
            nested: None,
            required: false,
            optional: false,
            computed: false,
            sensitive: false,
            write_only: false,
            description: String::new(),
            deprecation: None,
        }
    }

    /// A block, or a nested attribute with no flags set.
    pub fn nested(nested: Nested) -> Self {
        let object = &nested.block.ty;
        let mut ty = match nested.nesting {
            Nesting::Single | Nesting::Group => object.clone(),
            Nesting::List => Type::List(object.clone().into()),
            Nesting::Set => Type::Set(object.clone().into()),
            Nesting::Map => Type::Map(object.clone().into()),
        };
        if nested.is_block && matches!(ty, Type::List(_) | Type::Map(_)) && object.holds_dynamic() {
            ty = Type::DynamicBlocks(ty.into());
        }
        Self {
            required: nested.is_block && nested.min_items > 0,
            optional: nested.is_block && nested.min_items == 0,
            description: nested.block.description.clone(),
            deprecation: nested.block.deprecation.clone(),
            nested: Some(nested),
            ..Self::attribute(ty)
        }
    }

    pub fn is_block(&self) -> bool {
        self.nested.as_ref().is_some_and(|nested| nested.is_block)
    }

    /// Whether config may hold a value for it.
    pub fn is_settable(&self) -> bool {
        self.required || self.optional
    }

    pub fn holds_write_only(&self) -> bool {
        self.write_only || self.nested.as_ref().is_some_and(|nested| nested.block.holds_write_only)
    }

    /// What Terraform sends when config leaves the member out.
    pub fn absent_value(&self) -> Value {
        let Some(block) = self.nested.as_ref().filter(|nested| nested.is_block) else {
            return Value::Null;
        };
        match block.nesting {
            Nesting::Single => Value::Null,
            Nesting::Group => block.block.empty_value(),
            Nesting::List => Value::List(Vec::new()),
            Nesting::Set => Value::Set(Vec::new()),
            Nesting::Map => Value::Map(Members::new()),
        }
    }
}

impl Nested {
    /// The objects in a value of this member.
    pub fn objects_mut<'a>(&self, value: &'a mut Value) -> Vec<&'a mut Value> {
        match self.nesting {
            Nesting::Single | Nesting::Group => vec![value],
            Nesting::List | Nesting::Set | Nesting::Map => value.children_mut().collect(),
        }
    }
}
