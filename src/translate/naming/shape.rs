//! A Terraform schema as Pulumi sees it: the same tree, with Pulumi's names and flattening.

use std::sync::Arc;

use crate::cty::{Member, Text};

#[derive(Clone, Debug)]
pub enum Shape {
    String,
    Number,
    Bool,
    /// Nothing inside is renamed.
    Dynamic,
    List(Arc<Shape>),
    Set(Arc<Shape>),
    Map(Arc<Shape>),
    Tuple(Arc<[Shape]>),
    Object(Arc<Object>),
    /// A list or set block of at most one item, which Pulumi sees as that item.
    One {
        object: Arc<Object>,
        is_set: bool,
    },
}

#[derive(Debug)]
pub struct Object {
    /// Sorted by Terraform name, like the members of a value.
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub terraform_name: Text,
    /// Unique among its siblings.
    pub name: Text,
    pub shape: Shape,
    /// The fields of a plain object type count as optional attributes.
    pub member: Member,
}

impl Object {
    pub fn by_terraform_name(&self, name: &str) -> Option<&Field> {
        let found = self.fields.binary_search_by(|field| (*field.terraform_name).cmp(name));
        found.ok().map(|index| &self.fields[index])
    }

    pub fn by_name(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| &*field.name == name)
    }
}
