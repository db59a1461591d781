//! The repairs that a static provider makes to state that its early releases wrote.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;

use super::Constant;
use crate::cty::{Block, Versioned, json};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OldState {
    /// A lower schema version counts as this one.
    oldest_version: i64,
    /// By path: the values of attributes that the state lacks.
    fill: BTreeMap<String, Constant>,
    /// The paths at which an empty string or list stands for no value.
    unset_if_empty: Vec<String>,
}

impl OldState {
    pub fn repair(&self, block: &Block, state: &mut Versioned) {
        state.version = state.version.max(self.oldest_version);
        if self.fill.is_empty() && self.unset_if_empty.is_empty() {
            return;
        }
        let Ok(mut object) = json::parse::<Json>(state.json.as_bytes()) else { return };
        let exists = |path: &str| path.split('.').take(1).all(|it| block.members.contains_key(it));
        for (path, Constant(value)) in self.fill.iter().filter(|(path, _)| exists(path)) {
            edit(&mut object, path, &|found| found.is_null().then(|| value.clone()));
        }
        let is_empty = |found: &Json| found == "" || found.as_array().is_some_and(Vec::is_empty);
        for path in &self.unset_if_empty {
            edit(&mut object, path, &|found| is_empty(found).then_some(Json::Null));
        }
        state.json = object.to_string();
    }
}

/// Puts what `replacement` gives in the place of each value at `path`.
fn edit(json: &mut Json, path: &str, replacement: &dyn Fn(&Json) -> Option<Json>) {
    match (json, path.split_once('.')) {
        (Json::Array(items), _) => items.iter_mut().for_each(|it| edit(it, path, replacement)),
        (Json::Object(members), Some((name, rest))) => {
            members.get_mut(name).into_iter().for_each(|it| edit(it, rest, replacement));
        }
        (Json::Object(members), None) => {
            if let Some(value) = replacement(members.get(path).unwrap_or(&Json::Null)) {
                members.insert(path.into(), value);
            }
        }
        _ => {}
    }
}
