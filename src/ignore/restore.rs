//! Puts prior values in the ignored parts of a config or a plan.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::selection::Selection;
use crate::{
    cty::{Member, Members, Type, Value, pairing::Pairing},
    pulumi::{PropertyPath, Segment},
    translate::{Shape, WrittenSet, is_within, keyed_scalars, pair},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Config,
    Plan,
}

pub struct Restorer {
    pub target: Target,
    /// The current position, for warnings. Map keys may be secret, so it has `*` for them.
    pub path: PropertyPath,
    pub warnings: Vec<String>,
}

/// The old values at one position.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub prior: &'a Value,
    /// The old input that became `prior`.
    pub own_input: &'a Value,
    /// The old input at the same indexes, which the engine has copied from.
    pub copied_input: &'a Value,
}

impl Sources<'_> {
    pub fn get(self, key: &str) -> Self {
        let [prior, own_input, copied_input] = self.all().map(|value| value.get(key));
        Self { prior, own_input, copied_input }
    }

    fn at(self, index: usize) -> Self {
        let [prior, own_input, copied_input] = self.all().map(|value| value.at(index));
        Self { prior, own_input, copied_input }
    }
}

impl<'a> Sources<'a> {
    fn all(self) -> [&'a Value; 3] {
        [self.prior, self.own_input, self.copied_input]
    }
}

impl Restorer {
    pub fn member(
        &mut self,
        value: &mut Value,
        old: Sources,
        ignored: &Selection,
        shape: &Shape,
        member: &Member,
    ) {
        if self.target == Target::Plan {
            self.value(value, old, ignored, shape);
        } else if is_configurable(member) {
            self.value(value, old, ignored, shape);
            if value.is_null() {
                *value = member.absent_value();
            }
        }
    }

    fn value(&mut self, value: &mut Value, old: Sources, ignored: &Selection, shape: &Shape) {
        match (&mut *value, shape) {
            _ if ignored.is_empty() => {}
            _ if ignored.is_whole() && self.target == Target::Plan => value.clone_from(old.prior),
            _ if ignored.is_whole() => *value = as_config(old.prior, value, shape),
            (Value::Typed(typed), _) => {
                let mut inner = typed.1.clone();
                self.value(&mut inner, old, ignored, shape);
                if inner == *old.prior.untyped() {
                    value.clone_from(old.prior);
                } else if inner != typed.1 {
                    let (ty, inner) = as_literal(&inner);
                    *value = Value::typed(ty, inner);
                }
            }
            (Value::List(blocks) | Value::Set(blocks), Shape::One { object, .. }) => {
                if let Some(block) = blocks.first_mut() {
                    self.value(block, old.at(0), ignored, &Shape::Object(object.clone()));
                }
            }
            (Value::Map(members), Shape::Object(object)) if !old.prior.is_null() => {
                for ((_, member), field) in members.iter_mut().zip(&object.fields) {
                    let (old, ignored) = (old.get(&field.terraform_name), ignored.key(&field.name));
                    self.under(Segment::Key(field.name.clone()), |this| {
                        this.member(member, old, &ignored, &field.shape, &field.member);
                    });
                }
            }
            (Value::Map(members), Shape::Map(_) | Shape::Dynamic) => {
                self.entries(members, old, ignored, shape.element_at(0));
            }
            (Value::Null, Shape::Map(element)) => {
                let mut members = Members::new();
                self.entries(&mut members, old, ignored, element);
                if !members.is_empty() {
                    *value = Value::Map(members);
                }
            }
            (Value::List(elements), _) => {
                for (index, element) in
                    elements.iter_mut().enumerate().take(old.prior.elements().len())
                {
                    self.under(Segment::Index(index), |this| {
                        this.value(
                            element,
                            old.at(index),
                            &ignored.index(index),
                            shape.element_at(index),
                        );
                    });
                }
            }
            (Value::Set(elements), _) => self.set(elements, old, ignored, shape.element_at(0)),
            _ => {}
        }
    }

    fn entries(
        &mut self,
        members: &mut Members,
        old: Sources,
        ignored: &Selection,
        element: &Shape,
    ) {
        members.retain(|key, _| !(ignored.key(key).is_whole() && old.prior.get(key).is_null()));
        let old_keys = || old.prior.as_map().into_iter().flat_map(Members::keys);
        let dropped =
            old_keys().filter(|key| ignored.key(key).is_whole() && !members.contains_key(*key));
        members.extend(Vec::from_iter(dropped.map(|key| (key.clone(), Value::Null))));
        for key in old_keys() {
            if let Some(member) = members.get_mut(key) {
                self.under(Segment::Any, |this| {
                    this.value(member, old.get(key), &ignored.key(key), element)
                });
            }
        }
    }

    fn set(&mut self, elements: &mut [Value], old: Sources, ignored: &Selection, shape: &Shape) {
        let varying = ignored.in_any_element();
        let masked = |elements: &[Value]| -> Vec<Value> {
            let mut elements = elements.to_vec();
            elements.iter_mut().for_each(|element| varying.mask(element, shape));
            elements.into_iter().map(Value::with_sorted_sets).collect()
        };
        let written = WrittenSet::new(elements);
        let (news, prior) = (masked(&written.distinct), masked(old.prior.elements()));
        let inputs = masked(old.own_input.elements());
        let of_inputs = pair(&inputs, &prior).by_order();

        let partners = match self.target {
            Target::Plan => {
                let unchanged = Pairing::new(&written.distinct, old.prior.elements()).by(is_within);
                Pairing::new(&news, &prior)
                    .by_choice(|at| unchanged.of_left[at])
                    .by(is_within)
                    .of_left
            }
            Target::Config => {
                let unedited = Pairing::new(&news, &inputs).by_equality().of_left;
                let by_input = |index: Option<usize>| *of_inputs.of_left.get(index?)?;
                let unedited = || {
                    Pairing::new(&news, &prior).by_choice(|at| by_input(unedited[at])).by(is_within)
                };
                let edited = edited_partners(unedited(), &news, &prior);
                let in_place = |at: usize| by_input(Some(written.first_indexes[at]));
                unedited().by_choice(|at| edited[at]).by_choice(in_place).of_left
            }
        };

        for (index, (element, &position)) in elements.iter_mut().zip(&written.positions).enumerate()
        {
            let (ignored, copied_input) = (ignored.index(index), old.copied_input.at(index));
            let partner = partners[position];
            let is_new_element = || {
                partner.is_none_or(|at| {
                    let new = &news[position];
                    !is_within(new, &prior[at])
                        && keyed_scalars(new).is_disjoint(&keyed_scalars(&prior[at]))
                })
            };
            self.under(Segment::Index(index), |this| {
                if !ignored.is_empty() && !copied_input.is_null() && is_new_element() {
                    this.warn_of_copied_values();
                }
                if let Some(at) = partner {
                    let own_input =
                        of_inputs.of_right[at].map_or(&Value::Null, |it| old.own_input.at(it));
                    let old = Sources { prior: old.prior.at(at), own_input, copied_input };
                    this.value(element, old, &ignored, shape);
                }
            });
        }
    }

    fn warn_of_copied_values(&mut self) {
        self.warnings.push(format!(
            "`{}` is a new element at the index of an old one. For `ignoreChanges`, Pulumi gives it \
             that element's ignored values in place of the program's. To avoid that, add new elements \
             at the end, in an update that removes none.",
            self.path
        ));
    }

    fn under(&mut self, segment: Segment, restore: impl FnOnce(&mut Self)) {
        self.path.0.push(segment);
        restore(self);
        self.path.0.pop();
    }
}

/// Pairs an edited element with its prior version, if they share a value that no other prior element
/// has.
fn edited_partners(unedited: Pairing, news: &[Value], prior: &[Value]) -> Vec<Option<usize>> {
    let mut partners = unedited.by_likeness().of_left;
    let holders: HashMap<_, _> =
        prior.iter().flat_map(keyed_scalars).counts().into_iter().collect();
    for (new, partner) in news.iter().zip(&mut partners) {
        let shares_unique_value = |at: &usize| {
            keyed_scalars(new)
                .intersection(&keyed_scalars(&prior[*at]))
                .any(|it| holders.get(it) == Some(&1))
        };
        *partner = partner.filter(shares_unique_value);
    }
    partners
}

fn is_configurable(member: &Member) -> bool {
    member.is_settable() && !member.write_only
}

/// `prior` without what only the provider sets, and with the write-only values of `config`.
fn as_config(prior: &Value, config: &Value, shape: &Shape) -> Value {
    let part = |at: usize, prior| match shape {
        Shape::One { object, .. } => {
            as_config(prior, config.at(at), &Shape::Object(object.clone()))
        }
        _ => as_config(prior, config.at(at), shape.element_at(at)),
    };
    let parts =
        |elements: &'_ [Value]| (0..elements.len()).map(|at| part(at, prior.at(at))).collect();
    match (prior, shape) {
        (Value::Map(_), Shape::Object(object)) => {
            let members = object.fields.iter().map(|field| {
                let [prior, config] = [prior, config].map(|it| it.get(&field.terraform_name));
                let member = match &field.member {
                    member if member.write_only => config.clone(),
                    member if !member.is_settable() || prior.is_null() => member.absent_value(),
                    _ => as_config(prior, config, &field.shape),
                };
                (field.terraform_name.clone(), member)
            });
            Value::Map(members.collect())
        }
        (Value::Map(members), Shape::Map(element)) => Value::Map(
            members
                .iter()
                .map(|(key, it)| (key.clone(), as_config(it, config.get(key), element)))
                .collect(),
        ),
        (Value::List(elements), _) => Value::List(parts(elements)),
        (Value::Set(elements), _) => Value::Set(parts(elements)),
        _ => prior.clone(),
    }
}

/// A dynamic value with the type that a program would give it: arrays are tuples.
fn as_literal(value: &Value) -> (Type, Value) {
    let ty = match value.untyped() {
        Value::List(elements) | Value::Set(elements) => {
            let (types, elements): (Vec<_>, _) = elements.iter().map(as_literal).unzip();
            return (Type::Tuple(types.into()), Value::List(elements));
        }
        Value::Map(members) => {
            let (types, members): (Vec<_>, Vec<_>) = members.values().map(as_literal).unzip();
            let keys = || value.as_map().into_iter().flat_map(Members::keys).cloned();
            let types: BTreeMap<_, _> = keys().zip(types).collect();
            return (Type::Object(types.into()), Value::Map(keys().zip(members).collect()));
        }
        Value::Bool(_) => Type::Bool,
        Value::Number(_) => Type::Number,
        Value::String(_) => Type::String,
        _ => Type::Dynamic,
    };
    (ty, value.untyped().clone())
}
