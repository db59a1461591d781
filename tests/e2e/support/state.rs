//! A stack's stored state.

use std::ops::{Index, IndexMut};

use serde_json::Value;

use super::{is_secret, rewrite, secret};

/// What `pulumi stack export` gives, with each secret spelt as [`secret`] spells it.
/// `state["pet"]` is the entry of the resource called `pet`: its `id`, `inputs`, `outputs` and so on.
#[derive(Clone, Debug, PartialEq)]
pub struct State(pub Value);

impl State {
    pub(super) fn from_export(export: &Value) -> Self {
        Self(rewrite(export, &|node| match node["plaintext"].as_str() {
            // A secret may hold others.
            Some(json) if is_secret(&node) => {
                secret(Self::from_export(&serde_json::from_str(json).unwrap()).0)
            }
            _ => node,
        }))
    }

    pub(super) fn to_export(&self) -> Value {
        rewrite(&self.0, &|mut node| {
            if is_secret(&node) {
                let value = node.as_object_mut().unwrap().remove("value").unwrap();
                node["plaintext"] = value.to_string().into();
            }
            node
        })
    }

    /// Every entry, with the stack's own and the providers.
    pub fn entries(&self) -> &[Value] {
        let entries = self.0["deployment"]["resources"].as_array();
        entries.map_or(&[], Vec::as_slice)
    }

    /// [`State::entries`] without what differs from run to run of one program.
    pub fn timeless_entries(&self) -> Vec<Value> {
        let mut entries = self.entries().to_vec();
        for entry in &mut entries {
            for key in ["created", "modified", "sourcePosition", "stackTrace"] {
                entry.as_object_mut().unwrap().remove(key);
            }
        }
        entries
    }

    /// The sorted names of the resources, without the stack and its providers.
    pub fn names(&self) -> Vec<&str> {
        let builtin = |entry: &&Value| entry["type"].as_str().unwrap().starts_with("pulumi:");
        let entries = self.entries().iter().filter(|entry| !builtin(entry));
        let mut names = Vec::from_iter(entries.map(name_of));
        names.sort_unstable();
        names
    }

    /// The outputs of the program.
    pub fn outputs(&self) -> &Value {
        &self["test-test"]["outputs"]
    }

    #[track_caller]
    fn position(&self, name: &str) -> usize {
        match self.entries().iter().position(|it| name_of(it) == name) {
            Some(position) => position,
            None => panic!("the stack has no {name}, only {:?}", self.names()),
        }
    }
}

impl Index<&str> for State {
    type Output = Value;

    #[track_caller]
    fn index(&self, name: &str) -> &Value {
        &self.entries()[self.position(name)]
    }
}

impl IndexMut<&str> for State {
    #[track_caller]
    fn index_mut(&mut self, name: &str) -> &mut Value {
        let position = self.position(name);
        &mut self.0["deployment"]["resources"][position]
    }
}

/// The resource name in the `urn` of a state entry or a step.
pub(super) fn name_of(entry: &Value) -> &str {
    let urn = entry["urn"].as_str().unwrap();
    urn.splitn(4, "::").last().unwrap()
}
