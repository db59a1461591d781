//! The names and shapes of a static provider, which its mapping gives in place of the usual rules.

use std::{collections::BTreeMap, fmt, sync::Arc};

use super::{
    IdRule, Naming, Object, Origin, ResourceShape, Scalar, Target,
    casing::camel_case,
    inflector::plural,
    overrides::{FieldOverride, Overrides},
    shape::Facts,
};
use crate::{
    cty::{Block, Kind, Member, Text, Type},
    mapping::{Attribute, Description, Entry, EntryKind, Error, FieldInfo, Mapping, ValueType},
};

/// How the provider that is linked into a static one differs from upstream, which no mapping shows.
pub trait Patches: Send + Sync {
    fn of_type(&self, entry: &Entry) -> Patch<'_>;

    fn of_settings(&self) -> Patch<'_>;
}

#[derive(Default)]
pub struct Patch<'a> {
    /// Upstream's name for a type whose name is made up.
    pub upstream: Option<&'a str>,
    /// For top-level fields: the mapping's name, and upstream's.
    pub renamed: Vec<(&'a str, &'a str)>,
    /// The dotted paths of the fields that the package hides.
    pub omitted: &'a [String],
}

pub(super) struct Mapped {
    mapping: Arc<Mapping>,
    patches: Arc<dyn Patches>,
}

impl fmt::Debug for Mapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.mapping.fmt(f)
    }
}

impl Naming {
    /// Making it reads no type's description.
    pub fn mapped(package: &str, mapping: Arc<Mapping>, patches: Arc<dyn Patches>) -> Self {
        let mut entries = Vec::from_iter(mapping.entries());
        let upstream = |entry| patches.of_type(entry).upstream.unwrap_or(entry.upstream_name());
        // Of two tokens for one type, the first is the one that `Naming::token` gives.
        entries.sort_by_cached_key(|entry| upstream(entry) != entry.name);
        let tokens = entries.into_iter().map(|entry| {
            let target = match entry.kind {
                EntryKind::Resource => Target::Resource(upstream(entry)),
                EntryKind::DataSource => Target::DataSource(upstream(entry)),
                EntryKind::Function => Target::Function(upstream(entry)),
            };
            (entry.token.to_string(), target)
        });
        let mut naming = Self::with_tokens(package, mapping.name(), tokens);
        naming.mapped = Some(Mapped { mapping, patches });
        naming
    }

    /// The mapping's name for the type that has this token.
    pub fn mapped_name(&self, token: &str) -> Option<&str> {
        Some(&self.mapped_entry(token)?.1.name)
    }

    /// The shape of the resource that has this token. One type may have several tokens, each with
    /// a shape of its own.
    pub fn resource_at(&self, token: &str, block: &Block) -> Result<ResourceShape, Error> {
        let Some((mapped, entry)) = self.mapped_entry(token) else {
            return Ok(self.resource(self.terraform_name(token), block));
        };
        let description = mapped.mapping.describe(entry)?;
        let id = block.members.get("id");
        let is_scalar = |id: &Member| matches!(id.ty, Type::String | Type::Number | Type::Bool);
        let origin = Origin { name: entry.name.clone(), is_legacy: is_legacy(&description, block) };
        Ok(ResourceShape::mapped(
            shape(&description, &mapped.patches.of_type(entry), block),
            if id.is_some_and(is_scalar) { IdRule::Attribute } else { IdRule::Missing },
            origin,
        ))
    }

    /// The shape of the data source or ephemeral resource that has this token.
    pub fn function_at(&self, token: &str, block: &Block) -> Result<Arc<Object>, Error> {
        let Some((mapped, entry)) = self.mapped_entry(token) else {
            return Ok(self.object(Kind::DataSource, self.terraform_name(token), block));
        };
        Ok(shape(&mapped.mapping.describe(entry)?, &mapped.patches.of_type(entry), block))
    }

    /// The shape of the provider's own config.
    pub fn settings(&self, block: &Block) -> Result<Arc<Object>, Error> {
        let Some(Mapped { mapping, patches }) = &self.mapped else { return Ok(self.config(block)) };
        Ok(shape(&mapping.settings()?, &patches.of_settings(), block))
    }

    fn mapped_entry(&self, token: &str) -> Option<(&Mapped, &Entry)> {
        let mapped = self.mapped.as_ref()?;
        Some((mapped, mapped.mapping.entry(token)?))
    }

    fn terraform_name<'a>(&'a self, token: &'a str) -> &'a str {
        self.lookup(token).map_or(token, Target::terraform_name)
    }
}

/// The legacy SDK adds `id` and `timeouts` to a schema only when it serves the schema. A type that
/// shows neither sign is taken for the framework's, whose conventions the original accepts for all.
fn is_legacy(description: &Description, block: &Block) -> bool {
    let has_id = |id: &Member| id.optional && id.computed && id.ty == Type::String;
    let is_added =
        |name: &str| block.members.contains_key(name) && !description.schema.contains_key(name);
    block.members.get("id").is_some_and(has_id) && (is_added("id") || is_added("timeouts"))
}

fn shape(description: &Description, patch: &Patch, block: &Block) -> Arc<Object> {
    let level = Level { schema: &description.schema, fields: &description.fields };
    let mut overrides = level.overrides(&block.ty, &patch.renamed);
    let is_added = |name: &str| !description.schema.contains_key(name);
    if is_added("id") {
        overrides.fields.entry("id".into()).or_default().is_output = true;
    }
    if is_added("timeouts") && !description.fields.contains_key("timeouts") {
        overrides.fields.entry("timeouts".into()).or_default().is_hidden = true;
    }
    for path in patch.omitted {
        overrides.at(path).is_hidden = true;
    }
    Object::mapped(block, &overrides)
}

/// What a mapping says about the members of one object.
#[derive(Clone, Copy)]
struct Level<'a> {
    schema: &'a BTreeMap<Text, Attribute>,
    fields: &'a BTreeMap<Text, FieldInfo>,
}

impl Level<'_> {
    /// `served` is the type that upstream serves for the object.
    fn overrides(self, served: &Type, renamed: &[(&str, &str)]) -> Overrides {
        let mut overrides = Overrides::default();
        let unlisted = self.fields.keys().filter(|name| !self.schema.contains_key(*name));
        for name in self.schema.keys().chain(unlisted) {
            let upstream = renamed.iter().find(|(old, _)| name == old).map_or(&**name, |it| it.1);
            match served.member(upstream) {
                Some(ty) => {
                    let field = self.field(name, upstream, ty);
                    overrides.fields.insert(upstream.into(), field);
                }
                None => overrides.foreign.push(self.pulumi_name(name).into()),
            }
        }
        overrides
    }

    fn field(self, name: &Text, upstream: &str, served: &Type) -> FieldOverride {
        let (attribute, info) = (self.schema.get(name), self.fields.get(name));
        let inner = Level {
            schema: attribute.and_then(Attribute::inner).unwrap_or(const { &BTreeMap::new() }),
            fields: info.map_or(const { &BTreeMap::new() }, FieldInfo::inner),
        };
        // A collection's own entry and its element's may each say what the values are.
        let levels = || std::iter::successors(info, |info| info.element.as_deref());
        let facts = Facts {
            default: info.and_then(|info| info.default.clone()),
            asset: levels().find_map(|info| info.asset.clone()),
            force_new: info.and_then(|info| info.force_new),
            mapped_name: (name != upstream).then(|| name.clone()),
        };
        let is_named = attribute.is_some() || self.explicit_name(name).is_some();
        FieldOverride {
            name: is_named.then(|| self.pulumi_name(name)),
            is_flat: self.is_flat(name),
            scalar: levels().find_map(|info| scalar(&info.ty)),
            // A mark that either side gives is kept.
            is_secret: attribute.is_some_and(|attribute| attribute.sensitive)
                || levels().any(|info| info.secret == Some(true)),
            facts: (facts != Facts::default()).then(|| facts.into()),
            inner: object_in(served).map(|ty| inner.overrides(ty, &[])).unwrap_or_default(),
            ..FieldOverride::default()
        }
    }

    /// Nothing, if the mapping does not say.
    fn is_flat(self, name: &str) -> Option<bool> {
        let by_schema = || Some(self.schema.get(name)?.max_items == 1);
        self.fields.get(name).and_then(|info| info.max_items_one).or_else(by_schema)
    }

    fn explicit_name(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.name.as_deref().filter(|name| !name.is_empty())
    }

    /// Camel case, and plural for an array unless a sibling keeps the plural name.
    fn pulumi_name(self, name: &str) -> String {
        if let Some(explicit) = self.explicit_name(name) {
            return explicit.into();
        }
        let ty = self.schema.get(name).map(|attribute| attribute.ty);
        let is_array = matches!(ty, Some(ValueType::List | ValueType::Set))
            && self.is_flat(name) != Some(true);
        let is_free = |plural: &str| {
            !self.schema.contains_key(plural)
                || self.explicit_name(plural).is_some_and(|it| it != plural)
        };
        let plural = is_array.then(|| plural(name)).filter(|plural| is_free(plural));
        camel_case(plural.as_deref().unwrap_or(name))
    }
}

/// The object type that `ty` is, or that its collections hold.
fn object_in(ty: &Type) -> Option<&Type> {
    match ty {
        Type::Object(_) => Some(ty),
        Type::List(element) | Type::Set(element) | Type::Map(element) => object_in(element),
        Type::DynamicBlocks(collection) => object_in(collection),
        _ => None,
    }
}

/// Any other override is the token of an enum or a resource, whose values arrive as they are.
fn scalar(type_override: &str) -> Option<Scalar> {
    match &*type_override.to_ascii_lowercase() {
        "bool" | "boolean" => Some(Scalar::Bool),
        "int" | "integer" | "float" => Some(Scalar::Number),
        "string" => Some(Scalar::String),
        _ => None,
    }
}
