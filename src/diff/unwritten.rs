//! Finds what a provider changes by itself inside blocks that the program leaves as they were.

use super::Change;
use crate::{
    cty::Value,
    pulumi::{Property, PropertyPath},
    translate::{Field, Shape, arrange, to_value_lenient},
};

impl Change<'_> {
    /// The members below `field` that the program does not set and the plan changes. An entry for
    /// `field` itself would draw its whole input as added.
    pub(super) fn unwritten_changes(&self, field: &Field) -> Vec<PropertyPath> {
        let Some(new) = self.news.get(&field.name) else { return Vec::new() };
        let written = to_value_lenient(new, &field.shape);
        let [prior, planned] = <[_; 2]>::from(self.states(field)).map(|state| {
            let mut state = state.clone();
            arrange(&mut state, &written);
            state
        });
        below(&PropertyPath::default().key(&field.name), new, &field.shape, [&prior, &planned])
    }
}

fn below(
    path: &PropertyPath,
    new: &Property,
    shape: &Shape,
    states @ [prior, planned]: [&Value; 2],
) -> Vec<PropertyPath> {
    match (new, shape) {
        _ if prior == planned || planned.is_unknown() => Vec::new(),
        (_, Shape::One { object, .. }) => {
            below(path, new, &Shape::Object(object.clone()), states.map(|state| state.at(0)))
        }
        (Property::Object(entries), Shape::Object(object)) => {
            let in_member = |field: &Field| {
                let path = path.key(&field.name);
                let states = states.map(|state| state.get(&field.terraform_name));
                match entries.get(&field.name).filter(|entry| !entry.is_null()) {
                    Some(entry) => below(&path, entry, &field.shape, states),
                    None => Vec::from_iter((states[0] != states[1]).then_some(path)),
                }
            };
            object.fields.iter().flat_map(in_member).collect()
        }
        (Property::Array(items), _) => {
            let in_item = |(at, item)| {
                below(&path.index(at), item, shape.element_at(at), states.map(|state| state.at(at)))
            };
            items.iter().enumerate().flat_map(in_item).collect()
        }
        _ => Vec::new(),
    }
}
