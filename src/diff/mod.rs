//! Says which properties make up a change, in the form that the engine draws.
//!
//! The plan decides whether anything changes. This module only finds the inputs behind it.
//! docs/previews.md shows the results.

mod arrays;
mod leaves;
mod matching;
mod place;
mod subsequence;
mod unwritten;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use itertools::Itertools;

pub use self::leaves::changed_leaves;
use self::{
    matching::is_kept,
    place::{Finding, Place, Side},
};
use crate::{
    cty::{Path, Text, Value},
    ignore::Ignored,
    pulumi::{Properties, Property, PropertyPath, Segment},
    translate::{
        Field, Object, keyed_scalars, property_path, to_terraform_lenient, to_value_lenient,
    },
};

/// A planned update or replacement. The sets of `prior` and `planned` may be in any order.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub object: &'a Object,
    pub old_inputs: &'a Properties,
    pub old_outputs: &'a Properties,
    pub news: &'a Properties,
    pub ignored: &'a Ignored,
    pub prior: &'a Value,
    pub planned: &'a Value,
    pub replace_paths: &'a [Path],
    /// The plan comes from the legacy SDK, which swaps null and zero values.
    pub legacy: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Explanation {
    /// No path here lies below another.
    pub entries: BTreeMap<PropertyPath, Entry>,
    /// The top-level properties that the provider changes by itself. The engine draws only inputs,
    /// so it cannot show their planned values.
    pub unexplained: Vec<Text>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: Kind,
    pub replaces: bool,
    /// The engine finds the old side in the old inputs, not in the old outputs.
    pub input_diff: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Add,
    Delete,
    Update,
}

/// The result has at least one entry if `planned` differs from `prior`, and at least one that
/// replaces if there are `replace_paths`.
pub fn explain(change: &Change) -> Explanation {
    let mut explanation = Explanation::of(without_repeated_edits(change, change.findings()));
    explanation.mark_replacements(change);
    if explanation.entries.is_empty() {
        // The only differences are those that are normally hidden, such as computed values that
        // become unknown. Report them, and prefer those whose planned value is known.
        let hidden = change.differing().min_set_by_key(|field| {
            let (prior, planned) = change.states(field);
            is_kept(planned, prior, change.legacy)
        });
        let replaces = !change.replace_paths.is_empty();
        for field in hidden {
            let paths = change.unwritten_changes(field);
            if paths.is_empty() {
                explanation.add_unexplained(&field.name, replaces);
            } else {
                let entry = Entry { kind: Kind::Add, replaces, input_diff: true };
                explanation.entries.extend(paths.into_iter().map(|path| (path, entry)));
                explanation.unexplained.push(field.name.clone());
            }
        }
    }
    explanation
}

/// The differences between two sets of inputs, for when there is no plan.
pub fn compare_inputs(object: &Object, olds: &Properties, news: &Properties) -> Explanation {
    let change = Change {
        object,
        old_inputs: olds,
        old_outputs: &Properties::new(),
        news,
        ignored: &Ignored::default(),
        prior: &to_terraform_lenient(olds, object).with_sorted_sets(),
        planned: &to_terraform_lenient(news, object).with_sorted_sets(),
        replace_paths: &[],
        legacy: false,
    };
    Explanation::of(change.findings())
}

type Findings<'a> = Vec<(&'a Field, Vec<Finding>)>;

impl<'a> Change<'a> {
    fn states(&self, field: &Field) -> (&'a Value, &'a Value) {
        (self.prior.get(&field.terraform_name), self.planned.get(&field.terraform_name))
    }

    fn differing(&self) -> impl Iterator<Item = &'a Field> {
        self.object.fields.iter().filter(|field| {
            let (prior, planned) = self.states(field);
            prior != planned
        })
    }

    fn findings(&self) -> Findings<'a> {
        let found = self.differing().map(|field| (field, self.findings_in(field)));
        found.filter(|(_, findings)| !findings.is_empty()).collect()
    }

    fn findings_in(&self, field: &Field) -> Vec<Finding> {
        let [new, input, output] = [self.news, self.old_inputs, self.old_outputs]
            .map(|properties| properties.get(&field.name).unwrap_or(&Property::Null));
        let value = |property| to_value_lenient(property, &field.shape);
        // Ignored values are masked: the engine may have copied them from another set element.
        let written = |property| self.ignored.masked(&field.name, value(property));
        let (prior, planned) = self.states(field);
        let place = Place {
            new: Side { property: new, value: &written(new), is_shown: true },
            input: Side { property: input, value: &written(input), is_shown: true },
            output: Side { property: output, value: &value(output), is_shown: true },
            prior,
            planned,
            legacy: self.legacy,
            in_secret: false,
        };
        place.findings(&field.shape)
    }
}

/// Drops each computed property that only repeats an edit, as `tagsAll` repeats one of `tags`.
fn without_repeated_edits<'a>(change: &Change, found: Findings<'a>) -> Findings<'a> {
    let (computed, mut kept): (Findings, Findings) =
        found.into_iter().partition(|(field, found)| {
            field.member.computed && found.iter().all(|finding| !finding.is_written)
        });
    if computed.is_empty() {
        return kept;
    }
    let delta = |field: &Field| {
        let (prior, planned) = change.states(field);
        &keyed_scalars(prior) ^ &keyed_scalars(planned)
    };
    let edits: HashSet<_> = kept.iter().flat_map(|(field, _)| delta(field)).collect();
    kept.extend(computed.into_iter().filter(|(field, _)| !delta(field).is_subset(&edits)));
    kept
}

impl Explanation {
    fn of(found: Findings) -> Self {
        let mut explanation = Self::default();
        for (field, findings) in found {
            if findings.iter().any(|finding| !finding.is_written && finding.kind != Kind::Delete) {
                explanation.unexplained.push(field.name.clone());
            }
            let entries = findings.into_iter().map(|finding| finding.into_entry(&field.name));
            explanation.entries.extend(entries);
        }
        explanation
    }

    fn add_unexplained(&mut self, name: &Text, replaces: bool) {
        let entry = Entry { kind: Kind::Add, replaces, input_diff: true };
        if self.entries.insert(PropertyPath::default().key(name), entry).is_none() {
            self.unexplained.push(name.clone());
        }
    }

    fn mark_replacements(&mut self, change: &Change) {
        let paths = change.replace_paths.iter().map(|path| property_path(change.object, path));
        let paths: Vec<_> = paths.collect();
        // Terraform compares list elements by index, so a path may name an element that only
        // shifted and has no entry.
        let nearest: BTreeSet<_> = paths.iter().filter_map(|path| self.nearest(path)).collect();
        for prefix in &nearest {
            let below = self.entries.range_mut(prefix..);
            let below = below.take_while(|(path, _)| path.0.starts_with(&prefix.0));
            below.for_each(|(_, entry)| entry.replaces = true);
        }
        if nearest.is_empty() {
            // The legacy SDK adds `id` to every list of reasons.
            let id = change.object.by_terraform_name("id").map_or("id", |field| &field.name);
            let reasons = paths.iter().filter_map(PropertyPath::root);
            for name in reasons.min_set_by_key(|name| ***name == *id) {
                self.add_unexplained(name, true);
            }
        }
    }

    /// The longest prefix of `path` that has an entry at or below it.
    fn nearest(&self, path: &PropertyPath) -> Option<PropertyPath> {
        let starts = (path.0.len().min(1)..=path.0.len()).rev();
        starts.map(|length| PropertyPath(path.0[..length].to_vec())).find(|start| {
            self.entries.range(start..).next().is_some_and(|(path, _)| path.0.starts_with(&start.0))
        })
    }
}

impl Finding {
    fn into_entry(self, root: &Text) -> (PropertyPath, Entry) {
        let Self { mut path_upwards, kind, input_diff, .. } = self;
        path_upwards.push(Segment::Key(root.clone()));
        path_upwards.reverse();
        (PropertyPath(path_upwards), Entry { kind, replaces: false, input_diff })
    }
}
