//! A Terraform schema as Pulumi sees it: the same tree, with Pulumi's names and flattening.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{
    casing::{Distinct, camel_case, has_letter, python_name, snake_case_identifier},
    inflector::plural,
    overrides::Overrides,
};
use crate::{
    cty::{Block, Member, Nesting, Text, Type},
    pulumi::SIGNATURE_KEY,
};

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

impl Shape {
    pub(super) fn new(ty: &Type) -> Self {
        Shaper::default().ty(ty, Overrides::NONE)
    }
}

impl Object {
    /// The shape of `block` with no overrides.
    #[cfg(test)]
    pub fn of(block: &Block) -> Arc<Self> {
        Self::new(block, Overrides::NONE)
    }

    /// Blocks and object types that share an `Arc` share one here too, unless overridden.
    pub(super) fn new(block: &Block, overrides: &Overrides) -> Arc<Self> {
        Shaper::default().block(block, overrides)
    }

    pub fn by_terraform_name(&self, name: &str) -> Option<&Field> {
        let found = self.fields.binary_search_by(|field| (*field.terraform_name).cmp(name));
        found.ok().map(|index| &self.fields[index])
    }

    pub fn by_name(&self, name: &str) -> Option<&Field> {
        let found = self.name_order.binary_search_by(|&index| (*self.fields[index].name).cmp(name));
        found.ok().map(|rank| &self.fields[self.name_order[rank]])
    }

    /// Python's SDKs add an underscore to a keyword, and have a few names in plain snake case.
    pub fn by_python_name(&self, name: &str) -> Option<&Field> {
        let find = |spell: fn(&str) -> String, name: &str| {
            self.fields.iter().find(|field| spell(&field.name) == name)
        };
        (find(python_name, name).or_else(|| find(snake_case_identifier, name)))
            .or_else(|| find(python_name, name.strip_suffix('_')?))
    }

    /// Whether the field's name departs from the rules that Pulumi's converters know.
    pub fn is_renamed(&self, field: &Field) -> bool {
        *field.name != conventional_name(field, &self.fields)
    }

    /// Gives each field its Pulumi name. If several prefer the same one, [`Precedence`] and then
    /// their order decide who gets it; the others get a numbered variant.
    fn with_names(mut fields: Vec<Field>, overrides: &Overrides) -> Arc<Self> {
        let (precedences, mut names): (Vec<_>, Vec<_>) =
            fields.iter().map(|field| preferred_name(field, &fields, overrides)).unzip();
        let mut taken = Distinct::in_snake_case();
        for reserved in &overrides.reserved {
            taken.reserve(reserved);
        }
        let by_precedence = (0..fields.len()).sorted_by_key(|&index| precedences[index]);
        let clashing = by_precedence.filter(|&index| !taken.reserve(&names[index])).collect_vec();
        for index in clashing {
            names[index] = taken.reserve_variant(names[index].clone());
        }
        for (field, name) in fields.iter_mut().zip(names) {
            field.name = name.into();
        }
        let name_order = (0..fields.len()).sorted_by_key(|&index| &fields[index].name).collect();
        Arc::new(Self { fields, name_order })
    }
}

/// How a field came by its preferred name. In a clash, the earlier variant keeps the name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    /// Terraform spells it the same way.
    Verbatim,
    /// By the usual rules of case and plurals.
    Derived,
    Renamed,
}

/// The name that a field gets if no sibling's clashes with it.
fn preferred_name(
    field: &Field,
    siblings: &[Field],
    overrides: &Overrides,
) -> (Precedence, String) {
    if let Some(name) = overrides.name_of(&field.terraform_name) {
        return (Precedence::Renamed, name.to_owned());
    }
    match conventional_name(field, siblings) {
        name if name == "pulumi" => (Precedence::Renamed, "pulumiInfo".into()),
        name if !has_letter(&name) || name == SIGNATURE_KEY => {
            (Precedence::Renamed, format!("field{name}"))
        }
        name if name == *field.terraform_name => (Precedence::Verbatim, name),
        name => (Precedence::Derived, name),
    }
}

/// Camel case, and plural for a list or set unless a sibling already has the plural name.
fn conventional_name(field: &Field, siblings: &[Field]) -> String {
    let plural = matches!(field.shape, Shape::List(_) | Shape::Set(_))
        .then(|| plural(&field.terraform_name))
        .filter(|plural| siblings.iter().all(|sibling| *sibling.terraform_name != **plural));
    camel_case(plural.as_deref().unwrap_or(&field.terraform_name))
}

/// Builds the shapes of one schema.
#[derive(Default)]
struct Shaper {
    /// Keyed by the address of the block or object type, which outlives the shaper.
    objects: HashMap<*const (), Arc<Object>>,
}

impl Shaper {
    fn block(&mut self, block: &Block, overrides: &Overrides) -> Arc<Object> {
        let members = block.members.iter().map(|(name, member)| (name, member.clone()));
        self.object(members, overrides)
    }

    fn object<'a>(
        &mut self,
        members: impl Iterator<Item = (&'a Text, Member)>,
        overrides: &Overrides,
    ) -> Arc<Object> {
        let fields = members.map(|(name, member)| Field {
            terraform_name: name.clone(),
            name: Text::default(),
            shape: self.member(&member, overrides.inside(name)),
            member,
        });
        Object::with_names(fields.collect(), overrides)
    }

    fn member(&mut self, member: &Member, overrides: &Overrides) -> Shape {
        let Some(nested) = &member.nested else {
            return self.ty(&member.ty, overrides);
        };
        let object =
            self.shared(&nested.block, overrides, |this| this.block(&nested.block, overrides));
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

    fn ty(&mut self, ty: &Type, overrides: &Overrides) -> Shape {
        match ty {
            Type::String => Shape::String,
            Type::Number => Shape::Number,
            Type::Bool => Shape::Bool,
            Type::Dynamic => Shape::Dynamic,
            Type::List(element) => Shape::List(self.ty(element, overrides).into()),
            Type::Set(element) => Shape::Set(self.ty(element, overrides).into()),
            Type::Map(element) => Shape::Map(self.ty(element, overrides).into()),
            Type::Tuple(elements) => {
                Shape::Tuple(elements.iter().map(|ty| self.ty(ty, overrides)).collect())
            }
            Type::DynamicBlocks(collection) => self.ty(collection, overrides),
            Type::Object(members) => Shape::Object(self.shared(members, overrides, |this| {
                let optional =
                    |ty: &Type| Member { optional: true, ..Member::attribute(ty.clone()) };
                this.object(members.iter().map(|(name, ty)| (name, optional(ty))), overrides)
            })),
        }
    }

    /// Makes the object for `source` once. Overrides belong to one position in the schema, so an
    /// object that has any is never shared.
    fn shared<T>(
        &mut self,
        source: &Arc<T>,
        overrides: &Overrides,
        make: impl FnOnce(&mut Self) -> Arc<Object>,
    ) -> Arc<Object> {
        if !overrides.is_empty() {
            return make(self);
        }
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

    #[test]
    fn overrides_reach_any_depth_and_only_their_own_position() {
        let pairs = json!(["map", ["list", ["object", {"lambda": "string", "fn": "string"}]]]);
        let member =
            block(json!({"a set": {"log list one": {"pairs": pairs}}})).members["a"].clone();
        let twins = ["a", "b", "c"].map(|name| (name.into(), member.clone()));
        let mut overrides = Overrides::default();
        let log = overrides.fields.entry("b".into()).or_default().inner.fields.entry("log".into());
        let log = log.or_default();
        log.name = Some("logging".into());
        let in_pairs = &mut log.inner.fields.entry("pairs".into()).or_default().inner;
        in_pairs.reserve("lambda", "fn".into());

        let object = Object::new(&Block::new(twins.into()), &overrides);
        let names_below = |field: &Field| {
            let Shape::Object(element) = field.shape.element_at(0) else { panic!("no object") };
            let pair = element.fields[0].shape.entry_named("pairs").element_at(0).element_at(0);
            let Shape::Object(pair) = pair else { panic!("no object") };
            format!("{} {}", names(element), names(pair))
        };
        let (usual, overridden) = ("log>log fn>fn lambda>lambda", "log>logging fn>fn lambda>fnV2");
        assert_eq!(object.fields.iter().map(names_below).collect_vec(), [usual, overridden, usual]);
    }
}
