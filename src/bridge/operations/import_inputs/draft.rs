//! A config made of parts of a state, and the edits that might answer a complaint about it.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    structure::structure,
    verdict::{Complaint, Verdict},
};
use crate::cty::{Block, Member, Nested, Nesting, Path, Step, Value};

/// Whether to write the optional member at a path of the state, where the default choice is changed.
pub type Choices = BTreeMap<Path, bool>;

pub struct Draft {
    pub config: Value,
    choices: Choices,
    /// The optional members that have a value in the state and no choice yet.
    open: Vec<Slot>,
}

struct Slot {
    path: Path,
    /// The path without the positions of elements.
    names: Path,
    is_written: bool,
    is_computed: bool,
}

/// Puts in or leaves out one member, in every element that a complaint may be about.
pub struct Edit {
    paths: Vec<Path>,
    writes: bool,
    /// It leaves out what an error names.
    pub drops_a_named_member: bool,
}

/// How a member relates to a complaint, likeliest cause first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    /// Left out, and named by an error about what is around it. Writing it may make the block valid.
    Missing,
    Named,
    Mentioned,
    Inside,
    Around,
}

impl Draft {
    /// Unless chosen, a zero value, a block that sets nothing and a deprecated member are left
    /// out. An object that lacks a required member always is.
    pub fn new(block: &Block, state: &Value, choices: Choices) -> Self {
        let mut draft = Self { config: Value::Null, choices, open: Vec::new() };
        draft.config = draft.object(block, state, &[], &[]);
        draft
    }

    fn object(&mut self, block: &Block, state: &Value, path: &[Step], names: &[Step]) -> Value {
        block.build(|name, member| {
            let [path, names] = [path, names].map(|above| [above, &[name.into()]].concat());
            self.member(member, state.get(name), path, names).unwrap_or(member.absent_value())
        })
    }

    fn member(&mut self, member: &Member, state: &Value, path: Path, names: Path) -> Option<Value> {
        if !member.is_settable() || state.is_null() {
            return None;
        }
        let slots_before = self.open.len();
        let (value, is_blank) = match structure(member) {
            None => (state.clone(), state.is_zero()),
            Some(nested) => {
                let mut value = self.objects(&nested, state, &path, &names);
                let blank = nested.block.empty_value();
                let is_blank = nested.objects_mut(&mut value).iter().all(|it| **it == blank);
                (value, is_blank)
            }
        };
        if value == member.absent_value() {
            return None;
        }
        let choice = member.required.then_some(true).or(self.choices.get(&path).copied());
        let is_written = choice.unwrap_or(!is_blank && member.deprecation.is_none());
        if !is_written {
            self.open.truncate(slots_before);
        }
        if choice.is_none() {
            self.open.push(Slot { path, names, is_written, is_computed: member.computed });
        }
        is_written.then_some(value)
    }

    fn objects(&mut self, nested: &Nested, state: &Value, path: &[Step], names: &[Step]) -> Value {
        let mut complete = |step: Option<Step>, state: &Value| {
            let path = [path, step.as_slice()].concat();
            let object = self.object(&nested.block, state, &path, names);
            let mut required = nested.block.members.iter().filter(|(_, member)| member.required);
            let is_complete = required.all(|(name, it)| *object.get(name) != it.absent_value());
            is_complete.then_some(object)
        };
        let elements = state.elements().iter().enumerate();
        match nested.nesting {
            Nesting::Single => complete(None, state).unwrap_or_default(),
            Nesting::Group => complete(None, state).unwrap_or_else(|| nested.block.empty_value()),
            Nesting::List => {
                Value::List(elements.filter_map(|(i, it)| complete(Some(i.into()), it)).collect())
            }
            Nesting::Set => {
                Value::Set(elements.filter_map(|(i, it)| complete(Some(i.into()), it)).collect())
            }
            Nesting::Map => Value::Map(
                (state.as_map().into_iter().flatten())
                    .filter_map(|(key, it)| Some((key.clone(), complete(Some(key.into()), it)?)))
                    .collect(),
            ),
        }
    }

    /// The edits to try, most promising first. Of two members that conflict, a computed one goes
    /// first, because the plan keeps its value; then the later name, as `name_prefix` for `name`.
    pub fn edits(&self, verdict: &Verdict) -> Vec<Edit> {
        let has_errors = !verdict.errors.is_empty();
        let complaints = match has_errors {
            true => Vec::from_iter(&verdict.errors),
            false => verdict.changes.iter().chain(&verdict.warnings).collect(),
        };
        let mut ranked = BTreeMap::<_, Vec<Path>>::new();
        for slot in &self.open {
            let relevances = complaints.iter().filter_map(|it| slot.relevance(it, has_errors));
            if let Some(relevance) = relevances.min() {
                let rank = (relevance, !slot.is_computed, Reverse(&slot.names), slot.is_written);
                ranked.entry(rank).or_default().push(slot.path.clone());
            }
        }
        let edit = |((relevance, _, _, is_written), paths): ((Relevance, _, _, bool), _)| Edit {
            paths,
            writes: !is_written,
            drops_a_named_member: has_errors && is_written && relevance <= Relevance::Mentioned,
        };
        ranked.into_iter().map(edit).collect()
    }

    pub fn choices_with(&self, edit: &Edit) -> Choices {
        let mut choices = self.choices.clone();
        choices.extend(edit.paths.iter().map(|path| (path.clone(), edit.writes)));
        choices
    }
}

impl Slot {
    fn relevance(&self, complaint: &Complaint, is_error: bool) -> Option<Relevance> {
        let spellings = [&self.path, &self.names];
        let is_inside = spellings.iter().any(|path| path.starts_with(&complaint.path));
        let mut words = complaint.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_named = |word| matches!(self.names.last(), Some(Step::Key(name)) if &**name == word);
        let is_mentioned = words.any(is_named);
        if is_error && is_mentioned && is_inside && !self.is_written {
            Some(Relevance::Missing)
        } else if spellings.contains(&&complaint.path) {
            Some(Relevance::Named)
        } else if is_mentioned {
            Some(Relevance::Mentioned)
        } else if is_inside && (is_error || !complaint.path.is_empty()) {
            Some(Relevance::Inside)
        } else {
            let is_around = spellings.iter().any(|path| complaint.path.starts_with(path));
            is_around.then_some(Relevance::Around)
        }
    }
}
