//! The errors, changes and warnings that a provider reports for a config of an existing object.

use std::{cmp::Reverse, collections::BTreeMap};

use super::structure::structure;
use crate::{
    cty::{Block, Members, Nesting, Number, Path, Value},
    provider::{Answer, Diagnostic, Planned, Severity},
};

#[derive(Debug, Default)]
pub struct Verdict {
    /// The errors come from validation, so there was no plan.
    is_invalid: bool,
    pub errors: Vec<Complaint>,
    /// The members that the plan changes.
    pub changes: Vec<Complaint>,
    pub warnings: Vec<Complaint>,
    /// The top-level values that the plan has and the state lacks.
    pub defaults: Members,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Complaint {
    /// It may lack indexes, stop short at a set, or be empty.
    pub path: Path,
    pub text: String,
}

impl Verdict {
    pub fn invalid(diagnostics: Vec<Diagnostic>) -> Self {
        Self { is_invalid: true, ..Self::of(diagnostics) }
    }

    pub fn planned(
        block: &Block,
        prior: &Value,
        validation: Vec<Diagnostic>,
        plan: Answer<Planned>,
    ) -> Self {
        let mut verdict = Self::of([validation, plan.diagnostics].concat());
        if verdict.errors.is_empty() {
            let paths = changed_members(block, prior, &plan.value);
            verdict.changes.extend(paths.map(|path| Complaint { path, text: String::new() }));
            let planned = plan.value.instance.state.as_map().into_iter().flatten();
            let defaults = planned.filter(|(name, value)| {
                prior.get(name).is_null() && !value.is_null() && value.is_wholly_known()
            });
            verdict.defaults = defaults.map(|(name, it)| (name.clone(), it.clone())).collect();
        }
        verdict
    }

    fn of(diagnostics: Vec<Diagnostic>) -> Self {
        let mut verdict = Self::default();
        for Diagnostic { severity, summary, detail, path } in diagnostics {
            let complaint = Complaint { path, text: format!("{summary} {detail}") };
            match severity {
                Severity::Error => verdict.errors.push(complaint),
                Severity::Warning => verdict.warnings.push(complaint),
            }
        }
        verdict.errors.sort();
        verdict
    }

    pub fn is_better_than(&self, other: &Self) -> bool {
        self.badness() < other.badness()
    }

    /// As many errors at the same stage, but not the same ones.
    pub fn has_other_errors_than(&self, other: &Self) -> bool {
        (self.is_invalid, self.errors.len()) == (other.is_invalid, other.errors.len())
            && self.errors != other.errors
    }

    /// A change to a block weighs more than any number of changes inside it.
    fn badness(&self) -> impl Ord {
        let mut depths = Vec::from_iter(self.changes.iter().map(|it| Reverse(it.path.len())));
        depths.sort_by(|a, b| b.cmp(a));
        (self.is_invalid, self.errors.len(), depths, self.warnings.len())
    }
}

/// The members, by their names alone, whose known values differ. Taking all of a member's values
/// together avoids pairing set elements.
fn changed_members(block: &Block, prior: &Value, planned: &Planned) -> impl Iterator<Item = Path> {
    let mut sides = Sides::new();
    gather(block, prior, &Path::new(), 0, &mut sides);
    gather(block, &planned.instance.state, &Path::new(), 1, &mut sides);
    // An unknown follows from a change elsewhere.
    let is_unknown = |values: &[Value]| !values.iter().all(Value::is_wholly_known);
    let unknown = sides.iter().filter(|(_, [_, planned])| is_unknown(planned));
    let unknown = Vec::from_iter(unknown.map(|(path, _)| path.clone()));
    sides.into_iter().filter_map(move |(path, values)| {
        let [before, after] = values.map(|mut values| {
            values.retain(|value| !(value.is_null() || planned.legacy && value.is_zero()));
            Value::Set(values)
        });
        (before != after && !unknown.iter().any(|above| path.starts_with(above))).then_some(path)
    })
}

/// For each member, its prior and its planned values. Objects stand as their count.
type Sides = BTreeMap<Path, [Vec<Value>; 2]>;

fn gather(block: &Block, object: &Value, above: &Path, side: usize, sides: &mut Sides) {
    for (name, member) in &block.members {
        let (path, value) = ([&above[..], &[name.into()]].concat(), object.get(name));
        let summary = match structure(member) {
            Some(nested) if !value.is_null() && !value.is_unknown() => {
                let objects = match nested.nesting {
                    Nesting::Single | Nesting::Group => vec![value],
                    Nesting::List | Nesting::Set | Nesting::Map => value.children().collect(),
                };
                objects.iter().for_each(|it| gather(&nested.block, it, &path, side, sides));
                Value::Number(Number::Integer(objects.len() as _))
            }
            _ => value.clone(),
        };
        sides.entry(path).or_default()[side].push(summary);
    }
}
