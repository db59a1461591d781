//! A Terraform schema as Pulumi sees it: the same tree, with Pulumi's names and flattening.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{
    casing::{Distinct, camel_case, has_letter, python_name, snake_case_identifier},
    inflector::plural,
    overrides::{FieldOverride, Overrides},
};
use crate::{
    cty::{Block, Member, Nesting, Text, Type},
    mapping::{Asset, Fallback},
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
    /// A list or set of at most one object, which Pulumi sees as that object.
    One {
        object: Arc<Object>,
        is_set: bool,
    },
    /// Like `One`, for an element that is no object. Only a mapping gives this.
    Item {
        element: Arc<Shape>,
        is_set: bool,
    },
    /// A scalar that Pulumi sees as one of another type. Only a mapping gives this.
    Retyped {
        terraform: Scalar,
        pulumi: Scalar,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    String,
    Number,
    Bool,
}

#[derive(Clone, Debug, Default)]
pub struct Object {
    /// Sorted by Terraform name, like the members of a value.
    pub fields: Vec<Field>,
    /// The positions of the fields that are not hidden, sorted by Pulumi name.
    name_order: Vec<usize>,
    /// See [`Object::is_foreign`].
    foreign: Vec<Text>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub terraform_name: Text,
    /// Unique among its siblings.
    pub name: Text,
    pub shape: Shape,
    /// The fields of a plain object type count as optional attributes.
    pub member: Member,
    is_hidden: bool,
    facts: Option<Box<Facts>>,
}

/// What a static provider's mapping says about a field, beyond its name and its shape.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Facts {
    pub default: Option<Fallback>,
    pub asset: Option<Asset>,
    pub force_new: Option<bool>,
    pub mapped_name: Option<Text>,
}

impl Shape {
    pub(super) fn new(ty: &Type) -> Self {
        Shaper::default().ty(ty, FieldOverride::NONE)
    }

    /// The shape as Pulumi's type system has it: with no `Item` and no `Retyped` at the top.
    pub fn as_shown(&self) -> &Self {
        match self {
            Self::Item { element, .. } => element.as_shown(),
            Self::Retyped { pulumi, .. } => pulumi.shape(),
            other => other,
        }
    }

    fn flattened(self) -> Self {
        let is_set = matches!(self, Self::Set(_));
        let (Self::List(element) | Self::Set(element)) = self else { return self };
        match &*element {
            Self::Object(object) => Self::One { object: object.clone(), is_set },
            _ => Self::Item { element, is_set },
        }
    }
}

impl Scalar {
    pub fn shape(self) -> &'static Shape {
        match self {
            Self::String => &Shape::String,
            Self::Number => &Shape::Number,
            Self::Bool => &Shape::Bool,
        }
    }

    /// Static providers convert only from a string and to one.
    fn shown_as(self, pulumi: Option<Self>) -> Shape {
        match (self, pulumi) {
            (Self::String, Some(pulumi @ (Self::Number | Self::Bool)))
            | (Self::Number, Some(pulumi @ Self::String)) => {
                Shape::Retyped { terraform: self, pulumi }
            }
            _ => self.shape().clone(),
        }
    }
}

impl Field {
    /// Whether the package leaves the field out, so that it is neither an input nor an output.
    pub fn is_hidden(&self) -> bool {
        self.is_hidden
    }

    /// The mapping's default.
    pub fn default(&self) -> Option<&Fallback> {
        self.facts.as_ref()?.default.as_ref()
    }

    /// Present if the mapping lets the field's strings be given as assets or archives.
    pub fn asset(&self) -> Option<&Asset> {
        self.facts.as_ref()?.asset.as_ref()
    }

    /// The mapping's own word on whether a change replaces the resource.
    pub fn force_new(&self) -> Option<bool> {
        self.facts.as_ref()?.force_new
    }

    /// The Terraform name in the mapping, which a patch may have changed from upstream's.
    pub fn mapped_name(&self) -> &str {
        let renamed = self.facts.as_ref().and_then(|facts| facts.mapped_name.as_ref());
        renamed.unwrap_or(&self.terraform_name)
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

    /// Like [`Object::new`], but each name in `overrides` stands, as the package is published.
    pub(super) fn mapped(block: &Block, overrides: &Overrides) -> Arc<Self> {
        Shaper { names_are_fixed: true, ..Shaper::default() }.block(block, overrides)
    }

    /// The fields that programs can see.
    pub fn shown_fields(&self) -> impl DoubleEndedIterator<Item = &Field> {
        self.fields.iter().filter(|field| !field.is_hidden)
    }

    /// Whether a static provider has a property of this name that upstream lacks.
    pub fn is_foreign(&self, name: &str) -> bool {
        self.foreign.iter().any(|foreign| foreign == name)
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
            self.shown_fields().find(|field| spell(&field.name) == name)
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
    fn with_names(mut fields: Vec<Field>, overrides: &Overrides, are_fixed: bool) -> Arc<Self> {
        let (precedences, mut names): (Vec<_>, Vec<_>) =
            fields.iter().map(|field| preferred_name(field, &fields, overrides)).unzip();
        let mut taken = Distinct::in_snake_case();
        for reserved in &overrides.reserved {
            taken.reserve(reserved);
        }
        let (fixed, free): (Vec<_>, Vec<_>) = (0..fields.len()).partition(|&index| {
            are_fixed && overrides.of(&fields[index].terraform_name).name.is_some()
        });
        for index in fixed {
            taken.reserve(&names[index]);
        }
        let by_precedence = free.into_iter().sorted_by_key(|&index| precedences[index]);
        let clashing = by_precedence.filter(|&index| !taken.reserve(&names[index])).collect_vec();
        for index in clashing {
            names[index] = taken.reserve_variant(names[index].clone());
        }
        for (field, name) in fields.iter_mut().zip(names) {
            field.name = name.into();
        }
        let shown = (0..fields.len()).filter(|&index| !fields[index].is_hidden);
        let name_order = shown.sorted_by_key(|&index| &fields[index].name).collect();
        Arc::new(Self { fields, name_order, foreign: overrides.foreign.clone() })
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
    if let Some(name) = &overrides.of(&field.terraform_name).name {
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
    names_are_fixed: bool,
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
        let fields = members.map(|(name, member)| self.field(name, member, overrides.of(name)));
        Object::with_names(fields.collect(), overrides, self.names_are_fixed)
    }

    /// The field, as yet with no Pulumi name.
    fn field(&mut self, name: &Text, mut member: Member, overrides: &FieldOverride) -> Field {
        let holds_one = member.nested.as_ref().is_some_and(|it| it.is_block && it.max_items == 1);
        let shape = self.member(&member, overrides);
        member.sensitive |= overrides.is_secret;
        member.optional &= !overrides.is_output;
        Field {
            terraform_name: name.clone(),
            name: Text::default(),
            shape: if overrides.is_flat.unwrap_or(holds_one) { shape.flattened() } else { shape },
            member,
            is_hidden: overrides.is_hidden,
            facts: overrides.facts.clone(),
        }
    }

    fn member(&mut self, member: &Member, overrides: &FieldOverride) -> Shape {
        let Some(nested) = &member.nested else {
            return self.ty(&member.ty, overrides);
        };
        let inner = &overrides.inner;
        let object = self.shared(&nested.block, inner, |this| this.block(&nested.block, inner));
        match nested.nesting {
            Nesting::Single | Nesting::Group => Shape::Object(object),
            Nesting::List => Shape::List(Shape::Object(object).into()),
            Nesting::Set => Shape::Set(Shape::Object(object).into()),
            Nesting::Map => Shape::Map(Shape::Object(object).into()),
        }
    }

    fn ty(&mut self, ty: &Type, overrides: &FieldOverride) -> Shape {
        let inner = &overrides.inner;
        match ty {
            Type::String => Scalar::String.shown_as(overrides.scalar),
            Type::Number => Scalar::Number.shown_as(overrides.scalar),
            Type::Bool => Shape::Bool,
            Type::Dynamic => Shape::Dynamic,
            Type::List(element) => Shape::List(self.ty(element, overrides).into()),
            Type::Set(element) => Shape::Set(self.ty(element, overrides).into()),
            Type::Map(element) => Shape::Map(self.ty(element, overrides).into()),
            Type::Tuple(elements) => {
                Shape::Tuple(elements.iter().map(|ty| self.ty(ty, overrides)).collect())
            }
            Type::DynamicBlocks(collection) => self.ty(collection, overrides),
            Type::Object(members) => Shape::Object(self.shared(members, inner, |this| {
                let optional =
                    |ty: &Type| Member { optional: true, ..Member::attribute(ty.clone()) };
                this.object(members.iter().map(|(name, ty)| (name, optional(ty))), inner)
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
