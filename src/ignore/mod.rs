//! The `ignoreChanges` option.
//!
//! Before Check, the engine copies each ignored value from the old inputs, matching arrays by
//! position. That does not ignore drift, and in a reordered set it gives an element another one's
//! value. This module corrects both by taking the ignored values from the prior state.

mod restore;
mod selection;

#[cfg(test)]
mod tests;

use self::{
    restore::{Restorer, Sources, Target},
    selection::Selection,
};
use crate::{
    cty::{Member, Text, Value},
    pulumi::{PropertyPath, Segment, unescape_key},
    translate::{Object, Shape},
};

#[derive(Default)]
pub struct Ignored(Vec<IgnoredProperty>);

/// A top-level property, and the paths below it that are ignored.
struct IgnoredProperty {
    name: Text,
    terraform_name: Text,
    shape: Shape,
    member: Member,
    paths: Vec<Vec<Segment>>,
}

impl Ignored {
    /// A path that is malformed or matches no property ignores nothing, as in the engine.
    pub fn new(paths: &[String], object: &Object) -> Self {
        let mut paths: Vec<_> =
            paths.iter().flat_map(|path| path.parse::<PropertyPath>()).collect();
        for PropertyPath(segments) in &mut paths {
            // `a.*` ignores the same as `a`.
            while let [_, .., Segment::Any] = segments.as_slice() {
                segments.pop();
            }
            for segment in segments {
                if let Segment::Key(key) = segment {
                    *key = unescape_key(key);
                }
            }
        }
        let selection = Selection::new(paths.iter().map(|path| path.0.as_slice()));
        let properties = object.fields.iter().filter_map(|field| {
            let paths = selection.key(&field.name).to_paths();
            (!paths.is_empty()).then(|| IgnoredProperty {
                name: field.name.clone(),
                terraform_name: field.terraform_name.clone(),
                shape: field.shape.clone(),
                member: field.member.clone(),
                paths,
            })
        });
        Self(properties.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether all of the top-level property `name` is ignored.
    pub fn covers(&self, name: &str) -> bool {
        self.property(name).is_some_and(|property| property.selection().is_whole())
    }

    /// `config` with the prior value at each ignored path, and warnings for the user.
    /// The sets of `config` and `old_inputs` must be in their written order, and stay in it.
    pub fn apply(&self, config: Value, old_inputs: &Value, prior: &Value) -> (Value, Vec<String>) {
        self.restore(Target::Config, config, old_inputs, prior)
    }

    /// `planned` with the prior value at each ignored path. The legacy SDK may plan another value
    /// than the config has.
    pub fn reapply(&self, planned: Value, prior: &Value) -> Value {
        self.restore(Target::Plan, planned, &Value::Null, prior).0
    }

    /// The value of the top-level property `name`, with unknown for all that is ignored.
    pub fn masked(&self, name: &str, mut value: Value) -> Value {
        if let Some(property) = self.property(name) {
            property.selection().mask(&mut value, &property.shape);
        }
        value
    }

    fn restore(
        &self,
        target: Target,
        mut value: Value,
        inputs: &Value,
        prior: &Value,
    ) -> (Value, Vec<String>) {
        if prior.is_null() {
            return (value, Vec::new());
        }
        let mut restorer = Restorer { target, path: PropertyPath::default(), warnings: Vec::new() };
        let sources = Sources { prior, own_input: inputs, copied_input: inputs };
        for property in &self.0 {
            if let Some(part) = value.get_mut(&property.terraform_name) {
                restorer.path = PropertyPath::default().key(&property.name);
                let sources = sources.get(&property.terraform_name);
                restorer.member(
                    part,
                    sources,
                    &property.selection(),
                    &property.shape,
                    &property.member,
                );
            }
        }
        (value, restorer.warnings)
    }

    fn property(&self, name: &str) -> Option<&IgnoredProperty> {
        self.0.iter().find(|property| *property.name == *name)
    }
}

impl IgnoredProperty {
    fn selection(&self) -> Selection<'_> {
        Selection::new(self.paths.iter().map(Vec::as_slice))
    }
}
