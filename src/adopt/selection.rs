//! Decides which instances of a state are to be adopted, and which the stack has already.

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use serde_json::Value as Json;

use super::{
    address::Address,
    references::is_real_id,
    stack::Entry,
    state_file::{Instance, StateFile},
};
use crate::{cty::json, state::Stored};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    New,
    /// It is the stack's entry at this position.
    Present(usize),
    /// Another object has its name in the stack.
    NameTaken,
    Untargeted,
}

pub fn is_targeted(targets: &[Address], address: &Address) -> bool {
    targets.is_empty() || targets.iter().any(|target| target.covers(address))
}

pub fn ensure_targets_exist(targets: &[Address], file: &StateFile) -> Result<()> {
    let current = || file.instances.iter().map(|instance| &instance.address);
    let addresses = || current().chain(&file.built_in).chain(&file.deposed);
    match targets.iter().find(|target| !addresses().any(|address| target.covers(address))) {
        Some(target) => bail!(
            "the state has no managed resource at {target}. `terraform state list` prints the \
             addresses"
        ),
        None => Ok(()),
    }
}

/// The status of each instance, given its name. One that was renamed in the stack is still found.
pub fn statuses(
    instances: &[Instance],
    names: &[String],
    targets: &[Address],
    entries: &[Entry],
) -> Vec<Status> {
    let records = Vec::from_iter(entries.iter().enumerate().filter_map(|(position, entry)| {
        Some((position, entry.urn.name(), Stored::open(entry.outputs.clone()).ok()?.record?))
    }));
    let wanted =
        instances.iter().map(|it| it.address.type_name()).zip(names.iter().map(String::as_str));
    let claimed = HashSet::from_iter(wanted.clone());
    let (mut by_name, mut renamed) = (HashMap::default(), HashMap::default());
    for (position, name, record) in &records {
        let (type_name, object) = (record.type_name.as_str(), object_key(&record.state.json));
        if claimed.contains(&(type_name, *name)) {
            by_name.insert((type_name, *name), (*position, object));
        } else {
            renamed.insert((type_name, parsed(&record.state.json).to_string()), *position);
        }
    }
    let status = |(instance, (type_name, name)): (&Instance, (&str, &str))| {
        let state = &instance.object.state.json;
        let named = by_name.get(&(type_name, name));
        let same = named.filter(|(_, object)| *object == object_key(state));
        let position = match same {
            Some((position, _)) => Some(position),
            None if renamed.is_empty() => None,
            None => renamed.get(&(type_name, parsed(state).to_string())),
        };
        match position {
            Some(&position) => Status::Present(position),
            None if !is_targeted(targets, &instance.address) => Status::Untargeted,
            None if named.is_some() => Status::NameTaken,
            None => Status::New,
        }
    };
    instances.iter().zip(wanted).map(status).collect()
}

fn parsed(state: &str) -> Json {
    json::parse(state.as_bytes()).unwrap_or_default()
}

/// What stays the same while an object lives: its ID, or for lack of one its whole state.
fn object_key(state: &str) -> Json {
    let mut state = parsed(state);
    let has_id = state["id"].is_number() || state["id"].as_str().is_some_and(is_real_id);
    if has_id { state["id"].take() } else { state }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{super::state_file::tests::state, *};
    use crate::{
        cty::Versioned,
        pulumi::Urn,
        state::{Record, store},
    };

    fn entry(name: &str, attributes: Json) -> Entry {
        let mut entry =
            Entry { urn: Urn(format!("urn:pulumi:s::p::x:index/a:A::{name}")), ..Entry::default() };
        let record = Record {
            provider: "example.com/acme/x".into(),
            type_name: "x_a".into(),
            state: Versioned { version: 0, json: attributes.to_string() },
            private: Default::default(),
            identity: None,
            generation: None,
        };
        store(&mut entry.outputs, record, false).unwrap();
        entry
    }

    #[test]
    fn an_object_is_present_only_if_it_is_the_same_one() {
        let file = state(&[
            ("x_a.edited", json!({"attributes": {"id": "1", "size": 1}})),
            ("x_a.password", json!({"attributes": {"id": "none", "result": "a"}})),
            ("x_a.renamed", json!({"attributes": {"id": "3"}})),
            ("x_a.twin", json!({"attributes": {"id": "1", "size": 2}})),
            ("x_b.other", json!({})),
        ]);
        let entries = [
            entry("edited", json!({"id": "1", "size": 2})),
            entry("password", json!({"id": "none", "result": "b"})),
            entry("moved", json!({"id": "3"})),
        ];
        let names = ["edited", "password", "renamed", "twin", "other"].map(String::from);
        let targets = ["x_a.password", "x_a.twin"].map(|it| it.parse().unwrap());
        assert_eq!(
            statuses(&file.instances, &names, &targets, &entries),
            [
                Status::Present(0),
                Status::NameTaken,
                Status::Present(2),
                Status::New,
                Status::Untargeted
            ]
        );
    }
}
