//! Describes how a provider changes a property by itself, one changed leaf to a line.

use std::fmt::Write;

use itertools::{EitherOrBoth, Itertools};

use super::subsequence::common_subsequence;
use crate::{
    cty::{Text, Value},
    pulumi::{MASK, Properties, Property, PropertyPath},
    secrecy::scrub,
    translate::{Object, Shape, pair, to_value_lenient},
};

const MAX_LINES: usize = 100;
/// The most characters that a line shows of one value.
const MAX_LENGTH: usize = 200;
/// How many equal characters a long string shows before its first difference.
const CONTEXT_LENGTH: usize = 40;

/// A line for each leaf that changes in the properties called `names`, each after a line break. A
/// secret is one masked leaf. A value that becomes unknown has no line.
pub fn changed_leaves(
    object: &Object,
    names: &[Text],
    current: &Properties,
    planned: &Properties,
) -> String {
    let mut changes = Vec::new();
    for field in names.iter().filter_map(|name| object.by_name(name)) {
        let [old, new] =
            [current, planned].map(|it| it.get(&field.name).unwrap_or(&Property::Null));
        collect(PropertyPath::default().key(&field.name), old, new, &field.shape, &mut changes);
    }
    let mut lines = String::new();
    for Change { path, old, new } in changes.iter().take(MAX_LINES) {
        let [old, new] = [old, new].map(|it| scrubbed(it));
        let skipped = skipped_prefix(&old, &new);
        write!(lines, "\n  {path}: {} => {}", shown(&old, skipped), shown(&new, skipped)).ok();
    }
    if changes.len() > MAX_LINES {
        write!(lines, "\n  and {} more", changes.len() - MAX_LINES).ok();
    }
    lines
}

struct Change<'a> {
    path: PropertyPath,
    old: &'a Property,
    new: &'a Property,
}

fn collect<'a>(
    path: PropertyPath,
    old: &'a Property,
    new: &'a Property,
    shape: &Shape,
    changes: &mut Vec<Change<'a>>,
) {
    use Property::{Array, Null, Object, Unknown};
    let has_parts = old.children().chain(new.children()).next().is_some();
    match (old, new) {
        _ if old == new || *new.plain() == Unknown => {}
        (Object(_) | Null, Object(_) | Null) if has_parts => {
            let sides = [old, new].map(Property::as_object);
            for key in sides.iter().flatten().map(|entries| entries.keys()).kmerge().dedup() {
                let [old, new] = sides.map(|it| it.and_then(|it| it.get(key)).unwrap_or(&Null));
                collect(path.key(key), old, new, shape.entry_named(key), changes);
            }
        }
        (Array(_) | Null, Array(_) | Null) if has_parts => {
            for (from, to) in aligned(old.items(), new.items(), shape) {
                let index = to.or(from).unwrap_or_default();
                let old = from.map_or(&Null, |at| &old.items()[at]);
                let new = to.map_or(&Null, |at| &new.items()[at]);
                collect(path.index(index), old, new, shape.element_at(index), changes);
            }
        }
        _ if old.clone().revealed() == new.clone().revealed() => {}
        _ => changes.push(Change { path, old, new }),
    }
}

/// The old and the new index of each item. One that only moves is paired with itself.
fn aligned(
    old: &[Property],
    new: &[Property],
    shape: &Shape,
) -> Vec<(Option<usize>, Option<usize>)> {
    let [old, new] = [old, new].map(|items| -> Vec<Value> {
        (0..).zip(items).map(|(at, item)| to_value_lenient(item, shape.element_at(at))).collect()
    });
    if matches!(shape, Shape::Set(_)) {
        let pairing = pair(&new, &old);
        let removed = pairing.lone_right().map(|from| (Some(from), None));
        return removed
            .chain((0..).zip(&pairing.of_left).map(|(to, from)| (*from, Some(to))))
            .collect();
    }
    // Between the items that stay, the others are paired in order.
    let (mut pairs, mut start) = (Vec::new(), (0, 0));
    for (from, to) in common_subsequence(&old, &new).into_iter().chain([(old.len(), new.len())]) {
        pairs.extend((start.0..from).zip_longest(start.1..to).map(EitherOrBoth::left_and_right));
        pairs.extend((from < old.len()).then_some((Some(from), Some(to))));
        start = (from + 1, to + 1);
    }
    pairs
}

/// Secrets are taken out of a string before it is cut, because a part of one is not recognized.
fn scrubbed(property: &Property) -> Property {
    match property {
        Property::String(text) => scrub(text).as_str().into(),
        other => other.clone(),
    }
}

/// How many characters to leave off the start of two long strings, so that their difference shows.
fn skipped_prefix(old: &Property, new: &Property) -> usize {
    let (Property::String(old), Property::String(new)) = (old, new) else { return 0 };
    if old.len().max(new.len()) <= MAX_LENGTH {
        return 0;
    }
    let common = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    common.saturating_sub(CONTEXT_LENGTH)
}

fn shown(property: &Property, skipped: usize) -> String {
    let cut = |text: &str| {
        let mut rest = text.chars().skip(skipped);
        let part: String = rest.by_ref().take(MAX_LENGTH).collect();
        let [before, after] =
            [skipped > 0, rest.next().is_some()].map(|it| if it { "..." } else { "" });
        format!("{before}{part}{after}")
    };
    match property {
        Property::Secret(_) => MASK.into(),
        Property::String(text) => serde_json::Value::from(cut(text)).to_string(),
        // Only a change of type shows a collection that has parts.
        other if other.children().next().is_some() => format!("({})", other.noun()),
        other => serde_json::to_string(other).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::{
        cty::testing::block,
        pulumi::testing::{properties, secret},
    };

    fn lines(name: &str, old: Json, new: Json) -> Vec<String> {
        let rule = json!({"port": "number", "note": "string", "uid computed": "string"});
        let object = Object::of(&block(json!({"object": "dynamic", "rule set": rule})));
        let [old, new] = [old, new].map(|it| properties(json!({name: it})));
        let text = changed_leaves(&object, &[name.into()], &old, &new);
        text.lines().skip(1).map(|line| line.trim().into()).collect()
    }

    #[test]
    fn each_changed_leaf_is_named_and_no_other() {
        let manifest = |data: Json, args: Json, uid: &str| json!({"big": "x".repeat(5000), "data": data, "spec": {"args": args, "uid": uid}});
        let old =
            manifest(json!({"a.b": "1", "gone": {"x": 1}, "k": [1]}), json!(["a", "b", "c"]), "1");
        let new = manifest(json!({"a.b": "", "new": {}, "k": 1}), json!(["z", "a", "b", "d"]), "?");
        assert_eq!(
            lines("object", old, new),
            [
                r#"object.data["a.b"]: "1" => """#,
                "object.data.gone.x: 1 => null",
                "object.data.k: (an array) => 1",
                "object.data.new: null => {}",
                r#"object.spec.args[0]: null => "z""#,
                r#"object.spec.args[3]: "c" => "d""#,
            ]
        );
    }

    #[test]
    fn the_order_of_a_set_is_no_change() {
        let rule =
            |port: u8, note: &str, uid: &str| json!({"port": port, "note": note, "uid": uid});
        let old = json!([rule(1, "a", "u1"), rule(2, "b", "u2")]);
        let new = json!([rule(2, "c", "?"), rule(1, "a", "?")]);
        assert_eq!(lines("rules", old, new), [r#"rules[0].note: "b" => "c""#]);
    }

    #[test]
    fn a_secret_shows_neither_its_values_nor_its_keys() {
        let old = json!({"a": secret(json!({"key": "old"})), "b": "same"});
        let new = json!({"a": secret(json!({"other": "new"})), "b": secret(json!("same"))});
        assert_eq!(lines("object", old, new), [format!("object.a: {MASK} => {MASK}")]);
    }

    #[test]
    fn long_strings_are_cut_around_their_first_difference() {
        let text = |middle: &str| json!(format!("{0}{middle}{0}", "é".repeat(2000)));
        let [line] = &lines("object", text("old"), text("new"))[..] else { panic!("not one line") };
        assert!(line.contains("éoldé") && line.contains("énewé") && line.len() < 1000, "{line}");
    }

    #[test]
    fn lines_past_the_limit_are_counted() {
        let lines = lines("object", json!([]), (0..130).collect());
        assert_eq!((lines.len(), &*lines[100]), (101, "and 30 more"));
    }
}
