//! Walks the plan and the three values that the engine draws from, side by side.
//!
//! An entry carries no values. The engine looks its one path up in the new inputs, and in either
//! the old inputs or the old outputs. So the walk tracks on which old sides that path finds the
//! matching value.

use foldhash::HashSet;
use itertools::Itertools;

use super::{
    Kind,
    matching::{are_null_and_zero, is_kept},
};
use crate::{
    cty::{Members, Value},
    pulumi::{Properties, Property, PropertyPath, Segment, escape_key},
    translate::{Object, Shape, to_value_lenient},
};

/// One position, with its value in the new inputs, old inputs, old outputs, prior state and plan.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub new: Side<'a>,
    pub input: Side<'a>,
    pub output: Side<'a>,
    pub prior: &'a Value,
    pub planned: &'a Value,
    pub legacy: bool,
    /// Whether the position is inside a secret on any side.
    pub in_secret: bool,
}

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub property: &'a Property,
    /// The property in Terraform's form, with its elements at the same indexes.
    pub value: &'a Value,
    /// Whether the engine reaches this value by the path that it uses for the new inputs.
    pub is_shown: bool,
}

pub struct Finding {
    /// The path from the reporting place to the change, in reverse.
    pub path_upwards: Vec<Segment>,
    pub kind: Kind,
    pub input_diff: bool,
    /// Whether the program has a value here, or had one.
    pub is_written: bool,
}

impl Finding {
    pub fn new(kind: Kind, input_diff: bool) -> Self {
        Self { path_upwards: Vec::new(), kind, input_diff, is_written: true }
    }

    pub fn under(mut self, segment: Segment) -> Self {
        self.path_upwards.push(segment);
        self
    }

    pub fn unwritten(self) -> Self {
        Self { is_written: false, ..self }
    }
}

impl Side<'_> {
    const ABSENT: Side<'static> =
        Side { property: &Property::Null, value: &Value::Null, is_shown: false };

    fn entry(self, name: &str, terraform_name: &str) -> Self {
        let property = self.property.as_object().and_then(|entries| entries.get(name));
        Self {
            property: property.unwrap_or(&Property::Null),
            value: self.value.get(terraform_name),
            is_shown: self.shows_entries(),
        }
    }

    /// The item at `index`, for a path that names `new_index`.
    pub fn item(self, index: Option<usize>, new_index: usize) -> Self {
        index.map_or(Side::ABSENT, |index| Self {
            property: self.property.items().get(index).unwrap_or(&Property::Null),
            value: self.value.at(index),
            is_shown: self.shows_items() && index == new_index,
        })
    }

    fn shows_entries(self) -> bool {
        self.is_shown && self.property.as_object().is_some()
    }

    pub fn shows_items(self) -> bool {
        self.is_shown && matches!(self.property.plain(), Property::Array(_))
    }

    fn shows_value(self) -> bool {
        self.is_shown && !self.property.is_null()
    }
}

impl Place<'_> {
    /// The changes at and below this place. A computed value that becomes unknown is not one.
    pub fn findings(mut self, shape: &Shape) -> Vec<Finding> {
        if let Shape::One { object, .. } = shape {
            return self.only_block().findings(&Shape::Object(object.clone()));
        }
        if let Shape::Item { element, .. } = shape {
            return self.only_block().findings(element);
        }
        (self.prior, self.planned) = (self.prior.untyped(), self.planned.untyped());
        if self.prior == self.planned {
            return Vec::new();
        }
        self.in_secret |=
            [self.new, self.input, self.output].iter().any(|it| it.property.is_secret());
        match (self.new.property.plain(), self.prior, self.planned, shape) {
            (Property::Null, ..) => self.left_out().into_iter().collect(),
            (Property::Unknown, ..) => vec![self.whole()],
            (_, _, Value::Unknown, _) => self.between_inputs(shape),
            _ if self.is_swapped_zero() => Vec::new(),
            (Property::Object(_), Value::Map(_), Value::Map(_), Shape::Object(object)) => {
                self.fields(object)
            }
            (Property::Object(_), Value::Map(prior), Value::Map(planned), _) => {
                self.entries(prior, planned, shape.element_at(0))
            }
            (Property::Array(_), Value::Set(_), Value::Set(_), _) => self.set(shape),
            (Property::Array(_), Value::List(_) | Value::Set(_), Value::List(_), _) => {
                self.list(shape)
            }
            _ => vec![self.whole()],
        }
    }

    /// A single finding for the whole value, which is set in the new inputs.
    pub fn whole(self) -> Finding {
        let was_absent = self.prior.is_null()
            || (self.legacy && self.prior.is_zero() && self.input.property.is_null());
        if was_absent || !(self.input.shows_value() || self.output.shows_value()) {
            return Finding::new(Kind::Add, self.input.is_shown);
        }
        // Against the outputs, the engine would draw each computed member as removed.
        let inputs_show_it = self.input.shows_value()
            && self.prior.children().next().is_some()
            && self.input.property != self.new.property;
        Finding::new(Kind::Update, inputs_show_it || !self.output.shows_value())
    }

    /// `findings` if the engine can draw them, and else one entry in their place.
    pub fn drawable(self, findings: Vec<Finding>, can_draw: bool) -> Vec<Finding> {
        if can_draw || findings.is_empty() {
            return findings;
        }
        let is_written = findings.iter().any(|finding| finding.is_written);
        vec![Finding { is_written, ..self.whole() }]
    }

    /// The finding, if any, for a value that the new inputs leave out.
    fn left_out(self) -> Option<Finding> {
        let is_kept = is_kept(self.planned, self.prior, self.legacy);
        let removal = Finding::new(Kind::Delete, !self.output.shows_value() && self.input.is_shown);
        if !self.input.property.is_null() {
            let is_noise = is_kept && self.planned.is_wholly_known() && !self.planned.is_null();
            (!is_noise).then_some(removal)
        } else if is_kept {
            None
        } else if is_all_zero(self.planned) && self.output.shows_value() {
            Some(removal.unwritten())
        } else {
            Some(Finding::new(Kind::Add, self.input.is_shown).unwritten())
        }
    }

    /// Whether the only change is the legacy SDK's swap of null and zero, and not a newly set input.
    fn is_swapped_zero(self) -> bool {
        let is_added = self.prior.is_null() && self.input.property.is_null();
        self.legacy && are_null_and_zero(self.prior, self.planned) && !is_added
    }

    /// One unknown element can make a whole collection unknown. Compare the inputs instead.
    fn between_inputs(self, shape: &Shape) -> Vec<Finding> {
        let [old, new] = [self.input, self.new].map(|side| to_value_lenient(side.property, shape));
        let place = Place {
            prior: &old.clone().with_sorted_sets(),
            planned: &new.clone().with_sorted_sets(),
            new: Side { value: &new, ..self.new },
            input: Side { value: &old, ..self.input },
            output: Side::ABSENT,
            ..self
        };
        place.findings(shape)
    }

    fn fields(self, object: &Object) -> Vec<Finding> {
        let mut findings = Vec::new();
        for field in &object.fields {
            let place = self.entry(&field.name, &field.terraform_name);
            let is_computed_only = field.member.computed
                && place.new.property.is_null()
                && place.input.property.is_null()
                && (!field.member.optional || (self.legacy && place.planned.is_zero()));
            if !is_computed_only {
                let found = place.findings(&field.shape).into_iter();
                findings.extend(found.map(|it| it.under(Segment::Key(field.name.clone()))));
            }
        }
        self.drawable(findings, self.shows_old_entries())
    }

    fn entries(self, prior: &Members, planned: &Members, element: &Shape) -> Vec<Finding> {
        // Terraform converts keys to Unicode NFC. If that changes a key, no single path finds it in
        // both the inputs and the outputs.
        let written =
            [self.new, self.input].into_iter().filter_map(|side| side.property.as_object());
        let spellings = written.flat_map(Properties::keys).map(|key| (key, Value::nfc_shared(key)));
        let respelled: HashSet<_> =
            spellings.filter(|(a, b)| *a != b).map(|(_, key)| key).collect();
        // The keys of a secret are secret.
        let mut can_draw = self.shows_old_entries() && !self.in_secret;
        let mut findings = Vec::new();
        for key in prior.keys().merge(planned.keys()).dedup() {
            // Even the legacy SDK tells a key with an empty value from no key.
            let legacy = self.legacy && prior.contains_key(key) && planned.contains_key(key);
            let name = escape_key(key);
            let place = Place { legacy, ..self.entry(&name, key) };
            let found = match (prior.get(key), planned.get(key)) {
                (None, Some(Value::Null)) => vec![Finding::new(Kind::Add, place.input.is_shown)],
                (Some(Value::Null), None) => {
                    vec![Finding::new(Kind::Delete, !place.output.is_shown)]
                }
                _ => place.findings(element),
            };
            if !found.is_empty() && respelled.contains(key) {
                return vec![self.whole()];
            }
            can_draw &= found.is_empty() || PropertyPath::can_name(key);
            findings.extend(found.into_iter().map(|it| it.under(Segment::Key(name.clone()))));
        }
        self.drawable(findings, can_draw)
    }

    fn shows_old_entries(self) -> bool {
        self.input.shows_entries() || self.output.shows_entries()
    }

    fn entry(self, name: &str, terraform_name: &str) -> Self {
        Self {
            new: self.new.entry(name, terraform_name),
            input: self.input.entry(name, terraform_name),
            output: self.output.entry(name, terraform_name),
            prior: self.prior.get(terraform_name),
            planned: self.planned.get(terraform_name),
            ..self
        }
    }

    /// The item of a one-item block, which Pulumi has in the place of the block.
    fn only_block(self) -> Self {
        let [new, input, output] = [self.new, self.input, self.output]
            .map(|side| Side { value: side.value.at(0), ..side });
        Self { new, input, output, prior: self.prior.at(0), planned: self.planned.at(0), ..self }
    }
}

/// Whether there is nothing but null and zero values in `value`.
pub fn is_all_zero(value: &Value) -> bool {
    value.is_zero() || value.as_map().is_some_and(|members| members.values().all(is_all_zero))
}
