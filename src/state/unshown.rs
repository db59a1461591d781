//! The members of a state that its outputs do not give back, such as a number that a double cannot
//! hold. They are stored apart, so that they stay exact when other outputs are edited by hand.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json};

use super::guess;
use crate::{
    cty::{Fault, Members, Text, Type, Value, json},
    pulumi::{Properties, Property},
    translate::{Field, Misfit, Object, to_value},
};

#[derive(Default)]
pub struct Unshown {
    /// An object of the members, if there are any.
    pub(super) json: Option<String>,
    /// The names of their outputs.
    pub(super) outputs: Vec<Text>,
}

impl Unshown {
    pub fn of(state: &Value, outputs: &Properties, object: &Object) -> Result<Self, Fault> {
        let is_unshown = |field: &&Field| {
            shown(outputs.get(&field.name), field).as_ref()
                != Some(state.get(&field.terraform_name))
        };
        let fields = Vec::from_iter(object.fields.iter().filter(is_unshown));
        let names = || fields.iter().map(|field| field.terraform_name.clone());
        let members = Members::from_iter(names().map(|it| (it.clone(), state.get(&it).clone())));
        let types = names().zip(fields.iter().map(|field| field.member.ty.clone()));
        let ty = Type::Object(BTreeMap::from_iter(types).into());
        Ok(Self {
            json: (!fields.is_empty())
                .then(|| json::encode(&Value::Map(members), &ty))
                .transpose()?,
            outputs: fields.iter().map(|field| field.name.clone()).collect(),
        })
    }
}

/// The member that `output` alone gives.
fn shown(output: Option<&Property>, field: &Field) -> Option<Value> {
    let Some(output) = output else { return Some(field.member.absent_value()) };
    to_value(&field.name, output, &field.shape).ok()?;
    json::decode(&guess::member(output, field), &field.member.ty).ok()
}

/// Checks the outputs of all members but the `unshown`. They are all that is known of those.
pub(super) fn check_others(
    unshown: &Map<String, Json>,
    outputs: &Properties,
    object: &Object,
) -> Result<(), Vec<Misfit>> {
    let others = object.fields.iter().filter(|field| !unshown.contains_key(&*field.terraform_name));
    let misfits =
        |field: &Field| to_value(&field.name, outputs.get(&field.name)?, &field.shape).err();
    let misfits = Vec::from_iter(others.filter_map(misfits).flatten());
    if misfits.is_empty() { Ok(()) } else { Err(misfits) }
}
