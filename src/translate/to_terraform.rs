//! Pulumi's values as Terraform's. Sets keep their written order and their duplicates, so that an
//! index means the same on both sides; [`Value::with_sorted_sets`] gives Terraform's form.

use std::{collections::BTreeMap, fmt, slice};

use itertools::Itertools;
use litemap::LiteMap;

use super::{Field, Object, Shape};
use crate::{
    cty::{Members, Number, Text, Type, Value},
    pulumi::{
        Properties, Property, PropertyPath, SIGNATURE_KEY, Segment, is_internal, unescape_key,
        unescape_string,
    },
};

/// Where a static provider's Check lists the inputs that it filled in.
pub const DEFAULTS_KEY: &str = "__defaults";

/// A part of a value that does not fit the schema.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    pub path: PropertyPath,
    /// Completes a sentence that starts with the path. Never quotes the value.
    pub problem: String,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.path, self.problem)
    }
}

pub fn to_terraform(properties: &Properties, object: &Object) -> Result<Value, Vec<Misfit>> {
    let mut converter = Converter::default();
    let value = converter.object(properties, object);
    converter.finish(value)
}

/// Leaves out what does not fit, as in values stored under another release of the provider.
pub fn to_terraform_lenient(properties: &Properties, object: &Object) -> Value {
    Converter { lenient: true, ..Converter::default() }.object(properties, object)
}

/// Converts the single property called `name`.
pub fn to_value(name: &Text, property: &Property, shape: &Shape) -> Result<Value, Vec<Misfit>> {
    let mut converter = Converter::default();
    let value = converter.under(Segment::Key(name.clone()), |c| c.value(property, shape));
    converter.finish(value)
}

pub fn to_value_lenient(property: &Property, shape: &Shape) -> Value {
    Converter { lenient: true, ..Converter::default() }.value(property, shape)
}

/// The key that Terraform has for a map key in Pulumi.
pub fn terraform_key(key: &Text) -> Text {
    Value::nfc_shared(&unescape_key(key))
}

/// Whether an entry of a map is the list that old static providers put into maps too. Only the
/// legacy SDK's maps have it, and they hold scalars, so it is never a user's own entry.
pub fn lists_defaults(key: &str, entry: &Property, element: &Shape) -> bool {
    key == DEFAULTS_KEY
        && matches!(entry.plain(), Property::Array(_))
        && matches!(element.as_shown(), Shape::String | Shape::Number | Shape::Bool)
}

#[derive(Default)]
struct Converter {
    lenient: bool,
    path: Vec<Segment>,
    /// The keys of a secret map are secret too, so paths do not show them.
    in_secret: bool,
    misfits: Vec<Misfit>,
}

impl Converter {
    fn object(&mut self, entries: &Properties, object: &Object) -> Value {
        let members = object.fields.iter().map(|field| {
            let value =
                match entries.get(&field.name).filter(|it| !it.is_null() && !field.is_hidden()) {
                    None => field.member.absent_value(),
                    Some(given) => {
                        self.under(Segment::Key(field.name.clone()), |c| c.field(given, field))
                    }
                };
            (field.terraform_name.clone(), value)
        });
        let value = Value::object(members);
        if !self.lenient {
            for (key, property) in entries {
                if property.is_null() || is_internal(key) || object.by_name(key).is_some() {
                    continue;
                }
                let problem = match object.is_foreign(key) {
                    true if is_blank(property) => continue,
                    true => ONLY_IN_THE_ORIGINAL.into(),
                    false => no_such_property(key, object),
                };
                self.under(Segment::Key(key.clone()), |c| c.misfit(problem));
            }
        }
        value
    }

    fn field(&mut self, property: &Property, field: &Field) -> Value {
        let mut value = self.value(property, &field.shape);
        let Some(blocks) = field.member.nested.as_ref().filter(|nested| nested.is_block) else {
            return value;
        };
        if value.is_null() {
            return field.member.absent_value();
        }
        if matches!(field.shape, Shape::Object(_)) {
            return value;
        }
        // Terraform never sends a block that is itself null or unknown.
        if value.children().any(Value::is_unknown) {
            return Value::Unknown;
        }
        if property.children().any(Property::is_null) && !matches!(field.shape, Shape::One { .. }) {
            self.misfit("holds a null; leave it out, or write `{}` for an empty object".into());
        }
        for block in value.children_mut().filter(|block| block.is_null()) {
            *block = blocks.block.empty_value();
        }
        value
    }

    fn value(&mut self, property: &Property, shape: &Shape) -> Value {
        match (property, shape) {
            (Property::Secret(inner), _) => self.in_secret_value(|c| c.value(inner, shape)),
            (Property::Null, _) => Value::Null,
            (Property::Unknown, _) => Value::Unknown,
            (_, Shape::Retyped { terraform, .. }) => self.value(property, terraform.shape()),
            // Another release had no limit of one item.
            (Property::Array(items), Shape::Item { element, is_set })
                if self.lenient && !matches!(**element, Shape::List(_) | Shape::Set(_)) =>
            {
                collection(self.elements(items, element), *is_set)
            }
            (_, Shape::Item { element, is_set }) => {
                collection(vec![self.value(property, element)], *is_set)
            }
            (_, Shape::Dynamic) => {
                let (ty, value) = self.dynamic(property);
                Value::typed(ty, value)
            }
            (Property::Object(entries), _) if entries.contains_key(SIGNATURE_KEY) => match property
                .asset_handle()
                .filter(|_| matches!(shape, Shape::String))
            {
                Some(handle) => Value::String(handle),
                None => self.misfit(format!("must be {}, but is {}", noun(shape), property.noun())),
            },
            (Property::Array(items), Shape::List(element)) => {
                Value::List(self.elements(items, element))
            }
            (Property::Array(items), Shape::Set(element)) => {
                Value::Set(self.elements(items, element))
            }
            (Property::Array(items), Shape::Tuple(shapes)) if items.len() != shapes.len() => {
                self.misfit(format!("must have {} items, but has {}", shapes.len(), items.len()))
            }
            (Property::Array(items), Shape::Tuple(shapes)) => Value::List(
                (0..)
                    .zip(items.iter().zip(shapes.iter()))
                    .map(|(i, (item, shape))| {
                        self.under(Segment::Index(i), |c| c.value(item, shape))
                    })
                    .collect(),
            ),
            (Property::Object(entries), Shape::Map(element)) => {
                let entries = entries.iter().filter(|(key, it)| !lists_defaults(key, it, element));
                let members = self.entries(entries, |c, entry| c.value(entry, element));
                self.require_one_type(members.values());
                Value::Map(members)
            }
            (Property::Object(entries), Shape::Object(object)) => self.object(entries, object),
            (Property::Object(entries), Shape::One { object, is_set }) => {
                collection(vec![self.object(entries, object)], *is_set)
            }
            // Another release had, or lacked, the block's limit of one item.
            (Property::Array(items), Shape::One { .. } | Shape::Object(_)) if self.lenient => {
                items.first().map_or(Value::Null, |item| self.value(item, shape))
            }
            (Property::Object(_), Shape::List(_) | Shape::Set(_)) if self.lenient => {
                self.value(&Property::Array(slice::from_ref(property).into()), shape)
            }
            _ => convert_scalar(property, shape).unwrap_or_else(|| {
                self.misfit(format!("must be {}, but is {}", noun(shape), property.noun()))
            }),
        }
    }

    fn elements(&mut self, items: &[Property], shape: &Shape) -> Vec<Value> {
        let convert = |(i, item)| self.under(Segment::Index(i), |c| c.value(item, shape));
        let elements: Vec<_> = items.iter().enumerate().map(convert).collect();
        self.require_one_type(elements.iter());
        elements
    }

    fn entries<'a, T>(
        &mut self,
        entries: impl IntoIterator<Item = (&'a Text, &'a Property)>,
        convert: impl Fn(&mut Self, &Property) -> T,
    ) -> LiteMap<Text, T> {
        let entry = |(key, entry): (&Text, _)| {
            let segment = if self.in_secret { Segment::Any } else { Segment::Key(key.clone()) };
            (terraform_key(key), self.under(segment, |c| convert(c, entry)))
        };
        entries.into_iter().map(entry).collect()
    }

    /// Types a value as HCL types a literal: arrays are tuples and objects are objects.
    fn dynamic(&mut self, property: &Property) -> (Type, Value) {
        let shape = match property {
            Property::Secret(inner) => return self.in_secret_value(|c| c.dynamic(inner)),
            Property::Array(items) => {
                let convert = |(i, item)| self.under(Segment::Index(i), |c| c.dynamic(item));
                let (types, elements): (Vec<_>, _) = items.iter().enumerate().map(convert).unzip();
                return (Type::Tuple(types.into()), Value::List(elements));
            }
            Property::Object(entries) if !entries.contains_key(SIGNATURE_KEY) => {
                let (types, members): (BTreeMap<_, _>, Members) = self
                    .entries(entries, Self::dynamic)
                    .into_iter()
                    .map(|(key, (ty, value))| ((key.clone(), ty), (key, value)))
                    .unzip();
                return (Type::Object(types.into()), Value::Map(members));
            }
            Property::Number(_) => Shape::Number,
            Property::Bool(_) => Shape::Bool,
            _ => Shape::String,
        };
        match self.value(property, &shape) {
            value @ Value::String(_) => (Type::String, value),
            value @ Value::Number(_) => (Type::Number, value),
            value @ Value::Bool(_) => (Type::Bool, value),
            value => (Type::Dynamic, value),
        }
    }

    /// A provider cannot decode a collection of dynamic values that differ in type.
    fn require_one_type<'a>(&mut self, elements: impl Iterator<Item = &'a Value>) {
        let carried = |element: &'a Value| match element {
            Value::Typed(typed) => Some(&typed.0),
            _ => None,
        };
        if !elements.filter_map(carried).all_equal() {
            self.misfit("must hold values of one type, but holds several".into());
        }
    }

    fn under<T>(&mut self, segment: Segment, convert: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(segment);
        let converted = convert(self);
        self.path.pop();
        converted
    }

    fn in_secret_value<T>(&mut self, convert: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.in_secret, true);
        let converted = convert(self);
        self.in_secret = outer;
        converted
    }

    fn misfit(&mut self, problem: String) -> Value {
        self.misfits.push(Misfit { path: PropertyPath(self.path.clone()), problem });
        Value::Null
    }

    fn finish(self, value: Value) -> Result<Value, Vec<Misfit>> {
        if self.misfits.is_empty() { Ok(value) } else { Err(self.misfits) }
    }
}

fn collection(items: Vec<Value>, is_set: bool) -> Value {
    if is_set { Value::Set(items) } else { Value::List(items) }
}

const ONLY_IN_THE_ORIGINAL: &str = "is added by Pulumi's own provider, and the Terraform provider has \
    nothing like it; leave it out, or go back with `trestle install --restore`";

fn is_blank(property: &Property) -> bool {
    match property.plain() {
        Property::Bool(flag) => !flag,
        Property::String(text) => text.is_empty(),
        Property::Array(items) => items.is_empty(),
        Property::Object(entries) => entries.keys().all(|key| key == DEFAULTS_KEY),
        _ => false,
    }
}

/// Converts as Terraform converts config, so an exact number can be given as a decimal string.
fn convert_scalar(property: &Property, shape: &Shape) -> Option<Value> {
    Some(match (property, shape) {
        (Property::String(text), Shape::String) => {
            Value::String(Value::nfc_shared(&unescape_string(text)))
        }
        (Property::Bool(flag), Shape::String) => Value::string(&flag.to_string()),
        (Property::Number(float), Shape::String) => {
            Value::string(&Number::from_program(*float)?.to_string())
        }
        (Property::Number(float), Shape::Number) => Value::Number(Number::from_program(*float)?),
        (Property::String(text), Shape::Number) if text.is_empty() => Value::Null,
        (Property::String(text), Shape::Number) => Value::Number(Number::parse(text)?),
        (Property::Bool(flag), Shape::Bool) => Value::Bool(*flag),
        (Property::String(text), Shape::Bool) => match &**text {
            "true" | "1" => Value::Bool(true),
            "false" | "0" => Value::Bool(false),
            _ => return None,
        },
        _ => return None,
    })
}

fn noun(shape: &Shape) -> &'static str {
    match shape {
        Shape::String => "a string",
        Shape::Number => "a number",
        Shape::Bool => "a boolean",
        Shape::List(_) | Shape::Set(_) | Shape::Tuple(_) => "an array",
        Shape::Map(_) => "a map",
        Shape::Object(_) | Shape::One { .. } => "an object",
        Shape::Dynamic => "any value",
        Shape::Item { .. } | Shape::Retyped { .. } => noun(shape.as_shown()),
    }
}

fn no_such_property(key: &str, object: &Object) -> String {
    const LONGEST_COMPARED: usize = 200;
    const CLOSE_ENOUGH: f64 = 0.5;
    let bare = |name: &str| name.replace('_', "").to_lowercase();
    let written = bare(key);
    let closeness = |field: &Field| {
        let to = |name| strsim::normalized_damerau_levenshtein(&written, &bare(name));
        to(&field.name).max(to(&field.terraform_name))
    };
    let candidates = object
        .shown_fields()
        .filter(|field| field.member.is_settable() && key.len() < LONGEST_COMPARED);
    match candidates.map(|field| (closeness(field), field)).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((closeness, nearest)) if closeness >= CLOSE_ENOUGH => {
            format!("is not a known property; did you mean `{}`?", nearest.name)
        }
        _ => "is not a known property; remove it".into(),
    }
}
