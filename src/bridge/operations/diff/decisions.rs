//! The answers to Diff that need no call to the provider.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    bridge::shared::planning::Edit,
    cty::Text,
    diff::{Entry, Explanation, Kind, compare_inputs},
    pulumi::{Properties, Property, PropertyPath},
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
    let is_unmarked = |value: Option<&Property>| value.is_some_and(|it| !it.holds_secret());
    for (name, _) in edit.old_inputs.iter().filter(|(_, old)| old.is_secret()) {
        if is_unmarked(edit.news.get(name))
            && is_unmarked(current.get(name))
            && !is_unmarked(stored.get(name))
        {
            names.insert(name.clone());
        }
    }
    let entry = Entry { kind: Kind::Update, replaces: false, input_diff: true };
    names.iter().map(|name| (top_level(name), entry)).collect()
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
