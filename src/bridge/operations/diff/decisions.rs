//! The answers to Diff that need no call to the provider.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    bridge::shared::planning::Edit,
    cty::Text,
    diff::{Entry, Explanation, Kind, compare_inputs},
    pulumi::{Properties, Property, PropertyPath, unmarked_inputs},
    state::{TAINT_KEY, differing_outputs},
    translate::Object,
};

pub type Entries = BTreeMap<PropertyPath, Entry>;

/// The edits of the inputs, and the taint as the cause of the replacement.
pub fn taint_entries(object: &Object, edit: &Edit) -> Entries {
    let mut entries = compare_inputs(object, &edit.old_inputs, &edit.news).entries;
    let taint = Entry { kind: Kind::Delete, replaces: true, input_diff: false };
    entries.insert(top_level(&TAINT_KEY.into()), taint);
    entries
}

/// The engine draws the answer between the values from before and after the refresh, so it can
/// show only the properties that `drifted`.
pub fn drift_entries(
    Explanation { mut entries, unexplained }: Explanation,
    drifted: &[Text],
) -> Entries {
    for name in &unexplained {
        if let Some(entry) = entries.get_mut(&top_level(name)) {
            (entry.kind, entry.input_diff) = (Kind::Update, false);
        }
    }
    entries.retain(|path, _| path.root().is_some_and(|name| drifted.contains(name)));
    entries.values_mut().for_each(|entry| entry.replaces = false);
    entries
}

/// An entry for each output whose value or secret mark must be stored anew.
pub fn outdated_output_entries(stored: &Properties, current: &Properties, edit: &Edit) -> Entries {
    let mut names: BTreeSet<Text> = differing_outputs(stored, current);
    let bare_values = |outputs: &Properties, name: &Text| outputs.get(name).map(count_bare_values);
    let unmarked = unmarked_inputs(&edit.old_inputs, &edit.news).into_keys();
    names.extend(unmarked.filter(|name| bare_values(current, name) > bare_values(stored, name)));
    let entry = Entry { kind: Kind::Update, replaces: false, input_diff: true };
    names.iter().map(|name| (top_level(name), entry)).collect()
}

fn count_bare_values(property: &Property) -> usize {
    match property {
        Property::Secret(_) => 0,
        other => 1 + other.children().map(count_bare_values).sum::<usize>(),
    }
}

/// For stored inputs that fit only an older provider: keeps those that the engine changed, and
/// ignores the others, so that their values come from the upgraded state.
pub fn keep_only_changed_inputs(object: &Object, edit: &mut Edit) {
    let olds = &edit.old_inputs;
    edit.news.retain(|name, new| object.by_name(name).is_some() && olds.get(name) != Some(new));
    let unchanged = object.fields.iter().filter(|field| !edit.news.contains_key(&field.name));
    edit.ignore_changes.extend(unchanged.map(|field| top_level(&field.name).to_string()));
}

fn top_level(name: &Text) -> PropertyPath {
    PropertyPath::default().key(name)
}
