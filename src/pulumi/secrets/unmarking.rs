//! Decides which old secrets stay secret when a resource's inputs change.

use std::mem;

use foldhash::HashSet;

use super::Secrets;
use crate::pulumi::{Properties, Property};

impl Secrets {
    /// The secrets of `old_outputs` that are still secret under the inputs `news`. Those that came
    /// from an input whose mark is now off are not. If that input has also changed, the parts of its
    /// old value that the new one lacks stay secret.
    pub fn lingering(old_outputs: &Properties, old_inputs: &Properties, news: &Properties) -> Self {
        let unmarked = unmarked_inputs(old_inputs, news);
        let mut lingering = Self::default();
        if unmarked.is_empty() {
            lingering.learn(old_outputs);
        } else {
            lingering.learn(&unmarked);
            let mut outputs = old_outputs.clone();
            for (name, output) in &mut outputs {
                unmarked.get(name).inspect(|input| reveal_at_marks(output, input));
                lingering.reveal_copies(output);
            }
            lingering.learn(&outputs);
            unmarked.keys().filter_map(|name| news.get(name)).for_each(|it| lingering.unlearn(it));
        }
        news.values().for_each(|input| lingering.unlearn_bare(input));
        lingering
    }

    /// Takes the mark off each secret that holds one of these.
    fn reveal_copies(&self, property: &mut Property) {
        if property.is_secret() {
            let mut marked = property.clone().revealed();
            self.mark_copies(&mut marked);
            if marked.holds_secret() {
                *property = marked.revealed();
            }
        } else {
            property.children_mut().for_each(|child| self.reveal_copies(child));
        }
    }
}

/// Takes the marks off `output` where `input` has one. Elements may have moved, so an array counts
/// as a whole.
fn reveal_at_marks(output: &mut Property, input: &Property) {
    match (output, input) {
        (Property::Object(outputs), Property::Object(inputs)) => {
            for (key, output) in outputs {
                inputs.get(key).inspect(|input| reveal_at_marks(output, input));
            }
        }
        (output, input) if input.holds_secret() => *output = mem::take(output).revealed(),
        _ => {}
    }
}

/// The inputs of `old` that have lost a mark in `new`, with only the lost marks. A mark is lost if
/// the input now has no mark at all, or holds the secret's values bare.
pub fn unmarked_inputs(old: &Properties, new: &Properties) -> Properties {
    let marked = old.iter().filter(|(_, input)| input.holds_secret());
    let unmarked = marked.filter_map(|(name, input)| {
        // An unknown secret may arrive without its mark.
        let now =
            new.get(name).filter(|it| *it != input && !it.is_null() && !it.holds_unknown())?;
        let mut input = input.clone();
        if now.holds_secret() {
            let mut bare = HashSet::default();
            collect_bare(now, &mut bare);
            keep_lost_marks(&mut input, &bare);
        }
        input.holds_secret().then(|| (name.clone(), input))
    });
    unmarked.collect()
}

fn keep_lost_marks(property: &mut Property, bare: &HashSet<String>) {
    if property.is_secret() {
        let revealed = property.clone().revealed();
        let mut values = HashSet::default();
        collect_bare(&revealed, &mut values);
        if !values.is_subset(bare) {
            *property = revealed;
        }
    } else {
        property.children_mut().for_each(|child| keep_lost_marks(child, bare));
    }
}

/// Adds the JSON of each scalar and each empty collection that is under no mark.
fn collect_bare(property: &Property, bare: &mut HashSet<String>) {
    match property {
        Property::Secret(_) => {}
        leaf if leaf.children().next().is_none() => bare.extend(serde_json::to_string(leaf)),
        other => other.children().for_each(|child| collect_bare(child, bare)),
    }
}
