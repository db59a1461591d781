//! Visits each object in a set of inputs, beside its counterpart in the old inputs.

use crate::{
    pulumi::{Properties, Property},
    translate::{DEFAULTS_KEY, Field, Object, Shape, pair, to_value_lenient},
};

/// One object in the inputs.
pub struct Level<'a> {
    pub object: &'a Object,
    /// Empty if the object is new.
    pub olds: &'a Properties,
    /// The fields that lead here.
    above: &'a [&'a Field],
}

impl Level<'_> {
    /// The path of a field of this object, as a table spells it.
    pub fn path(&self, field: &Field) -> String {
        self.joined(field, Field::mapped_name)
    }

    /// The same in Pulumi's names.
    pub fn shown_path(&self, field: &Field) -> String {
        self.joined(field, |field| &field.name)
    }

    /// The top-level field that holds `field`, or is it.
    pub fn root<'a>(&'a self, field: &'a Field) -> &'a Field {
        self.above.first().copied().unwrap_or(field)
    }

    pub fn is_top(&self) -> bool {
        self.above.is_empty()
    }

    fn joined(&self, field: &Field, name: fn(&Field) -> &str) -> String {
        Vec::from_iter(self.above.iter().copied().chain([field]).map(name)).join(".")
    }
}

/// Whether an object's `__defaults` has this name. Nothing, if the object has no such list.
pub fn is_listed(entries: &Properties, name: &str) -> Option<bool> {
    Some(entries.get(DEFAULTS_KEY)?.items().iter().any(|listed| listed.as_str() == Some(name)))
}

type Visit<'a> = &'a mut dyn FnMut(&mut Properties, &Level);

/// An object is visited before those inside it, which the visit may change.
pub fn each_object(inputs: &mut Properties, object: &Object, olds: &Properties, visit: Visit) {
    in_object(inputs, &Level { object, olds, above: &[] }, visit);
}

fn in_object(entries: &mut Properties, level: &Level, visit: Visit) {
    visit(entries, level);
    for (name, entry) in entries {
        let Some(field) = level.object.by_name(name).filter(|it| holds_objects(&it.shape)) else {
            continue;
        };
        let old = level.olds.get(name).unwrap_or(&Property::Null);
        in_value(entry, old, &field.shape, &[level.above, &[field]].concat(), visit);
    }
}

fn in_value(value: &mut Property, old: &Property, shape: &Shape, above: &[&Field], visit: Visit) {
    if value.is_asset() {
        return;
    }
    match (value.plain_mut(), shape.as_shown()) {
        (Property::Object(entries), Shape::Object(object) | Shape::One { object, .. }) => {
            let olds = old.as_object().unwrap_or(const { &Properties::new() });
            in_object(entries, &Level { object, olds, above }, visit);
        }
        (Property::Object(entries), Shape::Map(element)) => {
            for (key, entry) in entries {
                let old = old.as_object().and_then(|olds| olds.get(key));
                in_value(entry, old.unwrap_or(&Property::Null), element, above, visit);
            }
        }
        (Property::Array(items), array @ (Shape::List(element) | Shape::Set(element))) => {
            let partners = partners(items, old.items(), array);
            for (item, partner) in items.iter_mut().zip(partners) {
                in_value(item, partner, element, above, visit);
            }
        }
        _ => {}
    }
}

fn holds_objects(shape: &Shape) -> bool {
    match shape.as_shown() {
        Shape::Object(_) | Shape::One { .. } => true,
        Shape::List(element) | Shape::Set(element) | Shape::Map(element) => holds_objects(element),
        _ => false,
    }
}

/// For each item its old self: in a set the one most like it, and otherwise the next that is free.
fn partners<'a>(items: &[Property], olds: &'a [Property], array: &Shape) -> Vec<&'a Property> {
    let mut chosen = vec![None; items.len()];
    let mut is_free = vec![true; olds.len()];
    if let (Shape::Set(element), false) = (array, olds.is_empty()) {
        let [new, old] = [items, olds]
            .map(|side| Vec::from_iter(side.iter().map(|it| to_value_lenient(it, element))));
        let pairing = pair(&new, &old);
        is_free = pairing.of_right.iter().map(Option::is_none).collect();
        chosen = pairing.of_left;
    }
    let mut free = (0..olds.len()).filter(|&index| is_free[index]);
    let old = |index: Option<usize>| {
        index.or_else(|| free.next()).map_or(&Property::Null, |it| &olds[it])
    };
    chosen.into_iter().map(old).collect()
}
