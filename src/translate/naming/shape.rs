//! A Terraform schema as Pulumi sees it: the same tree, with Pulumi's names and flattening.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{
    casing::{Distinct, camel_case, has_letter, python_name},
    inflector::plural,
};
use crate::cty::{Block, Member, Nesting, Text, Type};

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

#[derive(Debug, Default)]
pub struct Object {
    /// Sorted by Terraform name, like the members of a value.
    pub fields: Vec<Field>,
    /// The positions of the fields, sorted by Pulumi name.
    name_order: Vec<usize>,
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

/// What sets the top level of a resource or of the provider's config apart from other objects.
#[derive(Default)]
pub(super) struct Exceptions<'a> {
    /// Names that no field may have.
    pub reserved: &'a [&'a str],
    /// Terraform names, each with the snake-case name that it goes by.
    pub renames: &'a [(&'a str, String)],
}

impl Shape {
    pub fn of(ty: &Type) -> Self {
        Shaper::default().ty(ty)
    }
}

impl Object {
    /// Blocks and object types that share an `Arc` share one here too.
    pub fn of(block: &Block) -> Arc<Self> {
        Self::with(block, &Exceptions::default())
    }

    pub(super) fn with(block: &Block, exceptions: &Exceptions) -> Arc<Self> {
        Shaper::default().block(block, exceptions)
    }

    pub fn by_terraform_name(&self, name: &str) -> Option<&Field> {
        let found = self.fields.binary_search_by(|field| (*field.terraform_name).cmp(name));
        found.ok().map(|index| &self.fields[index])
    }

    pub fn by_name(&self, name: &str) -> Option<&Field> {
        let found = self.name_order.binary_search_by(|&index| (*self.fields[index].name).cmp(name));
        found.ok().map(|rank| &self.fields[self.name_order[rank]])
    }

    /// Python's SDKs add an underscore to a name that is a keyword.
    pub fn by_python_name(&self, name: &str) -> Option<&Field> {
        let find = |name: &str| self.fields.iter().find(|field| python_name(&field.name) == name);
        find(name).or_else(|| find(name.strip_suffix('_')?))
    }

    /// Whether the field's name departs from the rules that Pulumi's converters know.
    pub fn is_renamed(&self, field: &Field) -> bool {
        *field.name != conventional_name(field, &self.fields)
    }

    /// Gives each field its Pulumi name. Where several want one name, a field that Terraform
    /// spells that way has it, or else the first; a renamed field comes last.
    fn naming(mut fields: Vec<Field>, exceptions: &Exceptions) -> Arc<Self> {
        let mut wishes: Vec<_> = fields.iter().map(|it| wish(it, &fields, exceptions)).collect();
        let mut names = Distinct::in_snake_case();
        for reserved in exceptions.reserved {
            names.reserve(reserved);
        }
        let turns = (0..fields.len()).sorted_by_key(|&index| wishes[index].0);
        let (_, losers): (Vec<_>, Vec<_>) = turns.partition(|&it| names.reserve(&wishes[it].1));
        for index in losers {
            wishes[index].1 = names.claim(wishes[index].1.clone());
        }
        for (field, (_, name)) in fields.iter_mut().zip(wishes) {
            if *field.name != name {
                field.name = name.into();
            }
        }
        let name_order = (0..fields.len()).sorted_by_key(|&index| &fields[index].name).collect();
        Arc::new(Self { fields, name_order })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Verbatim,
    Derived,
    Renamed,
}

/// The name that a field has unless a sibling has a better claim to it.
fn wish(field: &Field, siblings: &[Field], exceptions: &Exceptions) -> (Claim, String) {
    let own = &*field.terraform_name;
    if let Some((_, new)) = exceptions.renames.iter().find(|(old, _)| *old == own) {
        return (Claim::Renamed, camel_case(new));
    }
    match conventional_name(field, siblings) {
        name if name == "pulumi" => (Claim::Renamed, "pulumiInfo".into()),
        name if !has_letter(&name) => (Claim::Renamed, format!("field{name}")),
        name if name == own => (Claim::Verbatim, name),
        name => (Claim::Derived, name),
    }
}

fn conventional_name(field: &Field, siblings: &[Field]) -> String {
    let plural = matches!(field.shape, Shape::List(_) | Shape::Set(_))
        .then(|| plural(&field.terraform_name))
        .filter(|plural| siblings.iter().all(|sibling| *sibling.terraform_name != **plural));
    camel_case(plural.as_deref().unwrap_or(&field.terraform_name))
}

/// Remembers objects by the address of their source, which outlives it.
#[derive(Default)]
struct Shaper {
    objects: HashMap<*const (), Arc<Object>>,
}

impl Shaper {
    fn block(&mut self, block: &Block, exceptions: &Exceptions) -> Arc<Object> {
        let fields = block.members.iter().map(|(name, member)| self.field(name, member.clone()));
        Object::naming(fields.collect(), exceptions)
    }

    fn field(&mut self, name: &Text, member: Member) -> Field {
        let shape = self.member(&member);
        Field { terraform_name: name.clone(), name: name.clone(), shape, member }
    }

    fn member(&mut self, member: &Member) -> Shape {
        let Some(nested) = &member.nested else {
            return self.ty(&member.ty);
        };
        let object =
            self.shared(&nested.block, |this| this.block(&nested.block, &Exceptions::default()));
        match nested.nesting {
            Nesting::Single | Nesting::Group => Shape::Object(object),
            Nesting::List | Nesting::Set if nested.is_block && nested.max_items == 1 => {
                Shape::One { object, is_set: nested.nesting == Nesting::Set }
            }
            Nesting::List => Shape::List(Shape::Object(object).into()),
            Nesting::Set => Shape::Set(Shape::Object(object).into()),
            Nesting::Map => Shape::Map(Shape::Object(object).into()),
        }
    }

    fn ty(&mut self, ty: &Type) -> Shape {
        match ty {
            Type::String => Shape::String,
            Type::Number => Shape::Number,
            Type::Bool => Shape::Bool,
            Type::Dynamic => Shape::Dynamic,
            Type::List(element) => Shape::List(self.ty(element).into()),
            Type::Set(element) => Shape::Set(self.ty(element).into()),
            Type::Map(element) => Shape::Map(self.ty(element).into()),
            Type::Tuple(elements) => Shape::Tuple(elements.iter().map(|ty| self.ty(ty)).collect()),
            Type::DynamicBlocks(collection) => self.ty(collection),
            Type::Object(members) => Shape::Object(self.shared(members, |this| {
                let fields = members.iter().map(|(name, ty)| {
                    this.field(name, Member { optional: true, ..Member::attribute(ty.clone()) })
                });
                Object::naming(fields.collect(), &Exceptions::default())
            })),
        }
    }

    fn shared<T>(
        &mut self,
        source: &Arc<T>,
        make: impl FnOnce(&mut Self) -> Arc<Object>,
    ) -> Arc<Object> {
        let address = Arc::as_ptr(source).cast();
        if let Some(object) = self.objects.get(&address) {
            return object.clone();
        }
        let object = make(self);
        self.objects.insert(address, object.clone());
        object
    }
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::*;
    use crate::cty::testing::block;

    /// `terraform_name>pulumiName` for each field, each of which must be found by either name.
    pub fn names(object: &Object) -> String {
        for field in &object.fields {
            assert!(std::ptr::eq(object.by_name(&field.name).unwrap(), field));
            assert!(std::ptr::eq(object.by_terraform_name(&field.terraform_name).unwrap(), field));
        }
        object.fields.iter().map(|it| format!("{}>{}", it.terraform_name, it.name)).join(" ")
    }

    #[test]
    fn collections_are_plural_unless_flattened_or_the_plural_is_taken() {
        let object = Object::of(&block(json!({
            "acl set one": {},
            "log list one attribute": {},
            "rule list": {},
            "tag": ["set", "string"],
            "tags": ["map", "string"],
            "zone map": {},
        })));
        assert_eq!(names(&object), "acl>acl log>logs rule>rules tag>tag tags>tags zone>zone");
        assert!(matches!(object.fields[0].shape, Shape::One { is_set: true, .. }));
        assert!(matches!(object.fields[1].shape, Shape::List(_)));
    }

    #[test]
    fn names_that_collide_are_told_apart() {
        let object = Object::of(&block(json!({
            "a_1": "string", "a1": "string", "a1_v2": "string",
            "b-c": "string", "b_c": "string",
            "half": ["list", "string"], "halve": ["list", "string"],
            "pulumi": "string", "pulumi_info": "string",
        })));
        assert_eq!(
            names(&object),
            "a1>a1 a1_v2>a1V2 a_1>a1V3 b-c>b-c b_c>bCV2 half>halves halve>halvesV2 \
             pulumi>pulumiInfoV2 pulumi_info>pulumiInfo"
        );
    }

    #[test]
    fn every_name_holds_a_letter() {
        let object = Object::of(&block(json!({"404": "bool", "4xx": "bool", "_": "bool"})));
        assert_eq!(names(&object), "404>field404 4xx>4xx _>field_");
    }

    #[test]
    fn a_shared_block_is_shaped_once() {
        let member = block(json!({"a single": {"x": "string"}})).members["a"].clone();
        let twins = [("a".into(), member.clone()), ("b".into(), member)];
        let object = Object::of(&Block::new(twins.into()));
        let [Shape::Object(a), Shape::Object(b)] = [0, 1].map(|it| &object.fields[it].shape) else {
            panic!("not objects");
        };
        assert!(Arc::ptr_eq(a, b));
    }
}
