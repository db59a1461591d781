//! Completes inputs as a static provider does before it validates them: defaults, names, documents.

use super::{
    Rules,
    spelling::{conform, drop_nulls, write_document},
    walk::{Level, each_object, is_listed},
};
use crate::{
    bridge::{Autonaming, Error},
    cty::Text,
    mapping::Fallback,
    pulumi::{Properties, Property},
    quirks::{AutonameRule, NameRequest},
    translate::{DEFAULTS_KEY, Field, Object, Shape},
};

/// What is needed to complete one set of inputs.
pub struct Completion<'a> {
    pub rules: Rules<'a>,
    /// The conventions for the legacy SDK: each object lists what was filled in, and a later Check
    /// keeps those values.
    pub is_legacy: bool,
    /// The resource's name in the program, and what to make of it. Only resources get names.
    pub naming: Option<(&'a str, &'a Autonaming)>,
}

#[derive(Default)]
pub struct Completed {
    /// The top-level inputs that were filled in.
    pub filled: Vec<Text>,
    pub problems: Vec<Problem>,
}

/// Why a value could not be made. A stand-in for it is in the inputs, because the problem counts
/// only if no other input rules that value out.
pub struct Problem {
    /// The top-level input that holds the stand-in.
    pub root: Text,
    pub text: String,
}

impl Completed {
    /// Fails over the problems with what is still in `inputs`.
    pub fn result(&self, inputs: &Properties) -> Result<(), Error> {
        let problems = self.problems.iter().filter(|problem| inputs.contains_key(&problem.root));
        let reasons = Vec::from_iter(problems.map(|problem| problem.text.clone()));
        if reasons.is_empty() { Ok(()) } else { Err(Error::Rejected(reasons)) }
    }
}

impl Completion<'_> {
    /// `olds` are the inputs that were checked last time.
    pub fn apply(&self, inputs: &mut Properties, object: &Object, olds: &Properties) -> Completed {
        if self.is_legacy {
            inputs.retain(|_, input| !input.is_null());
            inputs.values_mut().for_each(drop_nulls);
        }
        let mut completed = Completed::default();
        each_object(inputs, object, olds, &mut |entries, level| {
            let filled = self.fill(entries, level, &mut completed.problems);
            self.respell(entries, level);
            if self.is_legacy {
                let names = filled.iter().cloned().map(Property::String);
                entries.insert(DEFAULTS_KEY.into(), Property::Array(names.collect()));
            }
            if level.is_top() {
                completed.filled = filled;
            }
        });
        completed
    }

    /// Returns the names of what it added, sorted.
    fn fill(
        &self,
        entries: &mut Properties,
        level: &Level,
        problems: &mut Vec<Problem>,
    ) -> Vec<Text> {
        let mut filled = Vec::new();
        for field in level.object.shown_fields().filter(|field| field.member.is_settable()) {
            if entries.contains_key(&field.name) {
                continue;
            }
            let value = self.default(field, level, entries).unwrap_or_else(|problem| {
                let text = format!("`{}` {problem}", level.shown_path(field));
                problems.push(Problem { root: level.root(field).name.clone(), text });
                Some(sample(&field.shape))
            });
            if let Some(value) = value {
                entries.insert(field.name.clone(), value);
                filled.push(field.name.clone());
            }
        }
        filled.sort();
        filled
    }

    /// An error completes a sentence that starts with the field's path.
    fn default(
        &self,
        field: &Field,
        level: &Level,
        siblings: &Properties,
    ) -> Result<Option<Property>, String> {
        let path = level.path(field);
        let old = level.olds.get(&field.name).filter(|old| !old.is_null());
        if self.is_legacy {
            if field.member.deprecation.is_some() && !field.member.required {
                return Ok(None);
            }
            // A refresh by the original drops the list.
            let was_filled = is_listed(level.olds, &field.name)
                .unwrap_or_else(|| self.rules.has_default(field, &path));
            if was_filled && old.is_some() {
                return Ok(old.cloned());
            }
        }
        if let Some((rule, naming)) = self.rules.name_rule(field, &path).zip(self.naming) {
            return match old.filter(|old| old.as_str().is_some()) {
                Some(old) => Ok(Some(old.clone())),
                None => self.new_name(rule, naming, level.object, siblings),
            };
        }
        if let Some(constant) = self.rules.own.defaults.get(&path) {
            return Ok(Some((&constant.0).into()));
        }
        field.default().map_or(Ok(None), |fallback| self.fall_back(fallback, &field.shape))
    }

    fn new_name(
        &self,
        rule: &AutonameRule,
        (logical_name, autonaming): (&str, &Autonaming),
        object: &Object,
        siblings: &Properties,
    ) -> Result<Option<Property>, String> {
        let request = match autonaming {
            Autonaming::Random(seed) => NameRequest::Random(logical_name, seed),
            Autonaming::Propose(name) => NameRequest::Proposed(name),
            Autonaming::Enforce(name) => return Ok(Some(name.as_str().into())),
            Autonaming::Disable if !self.is_legacy => return Ok(None),
            Autonaming::Disable => {
                return Err(
                    "is not set, and `pulumi:autonaming` disables automatic names; set it".into()
                );
            }
        };
        let switch = rule.suffix_if.as_ref().and_then(|name| object.by_terraform_name(name));
        let has_suffix = (switch.and_then(|field| siblings.get(&field.name)))
            .is_some_and(|input| *input.plain() == Property::Bool(true));
        let name = rule.name(request, has_suffix).map_err(|cause| {
            format!("is not set, and no name can be made: {cause}. Set it, or rename the resource")
        })?;
        Ok(Some(name.as_str().into()))
    }

    fn fall_back(&self, fallback: &Fallback, shape: &Shape) -> Result<Option<Property>, String> {
        let in_environment = |wanted: &String| {
            self.rules.environment.iter().find(|(name, text)| name == wanted && !text.is_empty())
        };
        let Some((variable, text)) = fallback.env_vars.iter().find_map(in_environment) else {
            return Ok(fallback.value.as_ref().map(Property::from));
        };
        let value = parse_variable(text, shape);
        value.map(Some).map_err(|noun| format!("comes from {variable}, which must be {noun}"))
    }

    fn respell(&self, entries: &mut Properties, level: &Level) {
        for (name, entry) in entries.iter_mut() {
            let Some(field) = level.object.by_name(name) else { continue };
            if self.rules.is_document(field, level) {
                write_document(entry);
            }
            if self.is_legacy {
                conform(entry, &field.shape);
            }
        }
    }
}

/// An error says what the text must be.
fn parse_variable(text: &str, shape: &Shape) -> Result<Property, &'static str> {
    match (shape.as_shown(), text) {
        (Shape::Bool, "1" | "t" | "T" | "true" | "True" | "TRUE") => Ok(Property::Bool(true)),
        (Shape::Bool, "0" | "f" | "F" | "false" | "False" | "FALSE") => Ok(Property::Bool(false)),
        (Shape::Bool, _) => Err("`true` or `false`"),
        (Shape::Number, _) => text
            .parse()
            .ok()
            .filter(|it: &f64| it.is_finite())
            .map(Property::Number)
            .ok_or("a number"),
        _ => Ok(text.into()),
    }
}

/// Any value of this shape, if it is a scalar's. Otherwise an unknown.
pub fn sample(shape: &Shape) -> Property {
    match shape.as_shown() {
        // It also fits a number that is shown as a string.
        Shape::String => "1".into(),
        Shape::Number => Property::Number(1.0),
        Shape::Bool => Property::Bool(true),
        _ => Property::Unknown,
    }
}
