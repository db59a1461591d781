//! Finds diffs that make the engine draw more elements of an array than have changed.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::finding::Finding;
use crate::{
    pulumi::{Property, PropertyPath, Segment},
    trace::{
        call::texts,
        report::{Note, counted},
        values::{at, item, member, pair, unpaired, visible},
    },
};

/// For each array, the indexes for which the engine draws a line.
type Drawn = BTreeMap<PropertyPath, BTreeSet<usize>>;

/// The smallest change that turns the old array into the new one.
struct Delta {
    added: Vec<Property>,
    removed: Vec<Property>,
    moved: usize,
}

pub fn find(request: &Property, response: &Json) -> Vec<Note<Finding>> {
    let [outputs, inputs, news] = ["olds", "oldInputs", "news"].map(|it| member(request, it));
    let mut notes: Vec<Note<Finding>> = Vec::new();
    for (path, drawn) in drawn_indexes(outputs, inputs, news, response) {
        let sides = [outputs, inputs, news];
        let is_hidden = |end| sides.iter().any(|side| at(side, &path.0[..end]).is_secret());
        let is_covered = notes.iter().any(|note| path.0.starts_with(&note.path.0));
        let [output, input, new] = sides.map(|side| at(side, &path.0));
        if is_covered || (1..=path.0.len()).any(is_hidden) || !matches!(new, Property::Array(_)) {
            continue;
        }
        // Only a set comes back in another order than it was written in.
        let is_set = !pair(input.items(), output.items(), is_within).iter().flatten().is_sorted();
        // The outputs show drift, and the inputs show what was taken out of an element.
        let mut delta = Delta::between(output, new, is_within, is_set);
        if !inputs.is_null() {
            let written = Delta::between(input, new, |_, _| false, is_set);
            delta = std::cmp::max_by_key(delta, written, Delta::size);
        }
        if drawn.len() > delta.size() {
            let message = format!(
                "marks {}, but {} changed",
                counted(drawn.len(), "element"),
                delta.added.len() + delta.removed.len() + delta.moved,
            );
            let note = Note::new(Finding::ExcessDiff, message).at("diff", &path);
            let note = note.with("added", Property::Array(delta.added));
            notes.push(note.with("removed", Property::Array(delta.removed)));
        }
    }
    notes
}

fn drawn_indexes(outputs: &Property, inputs: &Property, news: &Property, response: &Json) -> Drawn {
    let mut drawn = Drawn::new();
    let old_side = |of_inputs: bool| if of_inputs && !inputs.is_null() { inputs } else { outputs };
    let Some(entries) = response["detailedDiff"].as_object() else {
        // Without a detailed diff, the engine compares the inputs itself.
        for key in texts(&response["diffs"]) {
            let path = PropertyPath::default().key(&key.into());
            draw_by_position(member(old_side(true), key), member(news, key), &path, &mut drawn);
        }
        return drawn;
    };
    for (path, entry) in entries {
        let Ok(path) = path.parse::<PropertyPath>() else { continue };
        for (end, segment) in path.0.iter().enumerate() {
            if let Segment::Index(index) = segment {
                drawn.entry(PropertyPath(path.0[..end].to_vec())).or_default().insert(*index);
            }
        }
        if entry["kind"].as_str().is_some_and(|kind| kind.starts_with("UPDATE")) {
            let old = at(old_side(entry["inputDiff"] == true), &path.0);
            draw_by_position(old, at(news, &path.0), &path, &mut drawn);
        }
    }
    drawn
}

/// Adds what the engine draws for an update of a whole value: it compares arrays index by index.
fn draw_by_position(old: &Property, new: &Property, path: &PropertyPath, drawn: &mut Drawn) {
    if let (Property::Array(olds), Property::Array(news)) = (old, new) {
        for index in 0..olds.len().max(news.len()) {
            if index >= news.len() || !is_within(&news[index], item(old, index)) {
                drawn.entry(path.clone()).or_default().insert(index);
            }
            draw_by_position(item(old, index), item(new, index), &path.index(index), drawn);
        }
    }
    visible(new)
        .for_each(|(key, it)| draw_by_position(member(old, key), it, &path.key(key), drawn));
}

/// Whether every non-null value in `written` is also in `actual`.
fn is_within(written: &Property, actual: &Property) -> bool {
    match (written.plain(), actual.plain()) {
        (Property::Null, _) => true,
        (Property::Object(_), Property::Object(_)) => {
            visible(written).all(|(key, it)| is_within(it, member(actual, key)))
        }
        (Property::Array(written), Property::Array(actual)) => {
            written.len() == actual.len() && !pair(written, actual, is_within).contains(&None)
        }
        (written, actual) => written == actual,
    }
}

impl Delta {
    fn between(
        old: &Property,
        new: &Property,
        fit: fn(&Property, &Property) -> bool,
        is_set: bool,
    ) -> Self {
        let (olds, news) = (old.items(), new.items());
        let mut partners = pair(news, olds, fit);
        // An element with an unknown in it may change, so it counts as added.
        news.iter()
            .zip(&mut partners)
            .filter(|it| it.0.holds_unknown())
            .for_each(|it| *it.1 = None);
        let added = news.iter().zip(&partners).filter(|(_, partner)| partner.is_none());
        Self {
            added: added.map(|(element, _)| element.clone()).collect(),
            removed: unpaired(&partners, olds.len()).iter().map(|&it| olds[it].clone()).collect(),
            moved: if is_set { 0 } else { out_of_order(partners.iter().flatten().copied()) },
        }
    }

    /// The most lines that an exact diff needs.
    fn size(&self) -> usize {
        self.added.len() + self.removed.len() + 2 * self.moved
    }
}

/// The least number of `indexes` to remove so that the rest ascend.
fn out_of_order(indexes: impl Iterator<Item = usize>) -> usize {
    // The least last index of an ascending run of each length.
    let (mut ends, mut surplus) = (Vec::new(), 0);
    for index in indexes {
        let length = ends.partition_point(|&end| end < index);
        if let Some(end) = ends.get_mut(length) {
            (*end, surplus) = (index, surplus + 1);
        } else {
            ends.push(index);
        }
    }
    surplus
}
