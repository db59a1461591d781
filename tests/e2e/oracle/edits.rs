//! The configs that resources go through, in Terraform's spelling. Null is no resource.

use rand::prelude::*;

use super::shape::{Member, Shape};
use crate::support::*;

/// How many configs each resource has, the final null included.
pub const ROUNDS: usize = 18;

/// One resource and its config in each round.
pub struct Walk {
    pub type_name: String,
    pub name: String,
    pub shape: Shape,
    pub configs: Vec<Value>,
}

impl Walk {
    fn new(type_name: &str, label: &str, shape: &Shape, configs: Vec<Value>) -> Self {
        // The last word keeps one name from being the start of another in OpenTofu's messages.
        let name = format!("{type_name}-{label}-walk");
        let named = configs.iter().map(|config| merged(config, json!({"name": name})));
        let named = named.map(|config| match type_name.starts_with("sdk") {
            true => rewrite(&config, &without_empty_set_elements),
            false => config,
        });
        let configs = Vec::from_iter(named.chain([Value::Null]));
        assert_eq!(configs.len(), ROUNDS);
        Self { type_name: type_name.into(), name, shape: shape.clone(), configs }
    }

    /// Takes the collection at `place`, such as `set_blocks.inner_lists`, through every kind of edit.
    /// `special` is the element member that only this type has.
    pub fn tour(type_name: &str, shape: &Shape, place: &str, special: &str) -> Self {
        let (outer, inner) = place.split_once('.').unzip();
        let member = &shape.members()[outer.unwrap_or(place)];
        let configs = tour(member, special).map(|elements| match inner {
            None => json!({place: collection(member, elements)}),
            Some(inner) => {
                let edited = json!({"key": "edited", inner: elements});
                let bystander = json!({"key": "bystander", inner: [{"key": "y"}, {"key": "z"}]});
                json!({outer.unwrap(): collection(member, json!([edited, bystander]))})
            }
        });
        Self::new(type_name, &place.replace('.', "-"), shape, configs.into())
    }

    /// Starts from a random config and makes one or two random edits in each round.
    pub fn random(type_name: &str, shape: &Shape, seed: u64) -> Self {
        let rng = &mut StdRng::seed_from_u64(
            type_name
                .bytes()
                .fold(seed, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into())),
        );
        let mut editable = shape.members().clone();
        editable.retain(|name, _| !["id", "name", "timeouts"].contains(&name.as_str()));
        let editable = Shape::Object(editable);
        let mut config = fresh(&editable, rng);
        let configs = (1..ROUNDS).map(|_| {
            (0..rng.gen_range(1..3)).for_each(|_| edit(&editable, &mut config, rng));
            config.clone()
        });
        Self::new(type_name, &format!("seed{seed}"), shape, configs.collect())
    }
}

/// The legacy SDK panics on these configs, under OpenTofu too.
fn without_empty_set_elements(mut object: Value) -> Value {
    for set in ["inner_sets", "set_items"] {
        let elements = object.get_mut(set).and_then(Value::as_array_mut).into_iter().flatten();
        elements.filter(|element| **element == json!({})).for_each(|it| *it = json!({"key": ""}));
    }
    object
}

fn tour(member: &Member, special: &str) -> [Value; ROUNDS - 1] {
    let members = member.shape.members();
    let key = if members.contains_key("email") { "email" } else { "key" };
    let value = if members.contains_key("value") { "value" } else { "type" };
    let [a, b, c] = ["a", "b", "c"].map(|name| json!({key: name}));
    let [first, second] = match members[special].shape {
        Shape::Number => [json!(7), json!(0)],
        _ => [json!("OWNER"), json!("GUEST")],
    };
    let [marked, remarked] = [first, second].map(|it| json!({key: "c", special: it}));
    let empty = if members[key].required { json!({key: ""}) } else { json!({}) };
    [
        json!([b, c]),
        json!([a, b, c]),
        json!([c, a, b]),
        json!([a, c]),
        json!([a, c, c]),
        json!([a, {key: "c", value: "x"}]),
        json!([a, {key: "c", value: ""}]),
        json!([a, marked]),
        json!([b, marked]),
        json!([a, b, marked]),
        json!([a, b, marked]),
        json!([marked, empty]),
        json!([remarked]),
        json!([c]),
        json!([]),
        json!(null),
        json!([empty]),
    ]
}

/// The value of `member` that holds these elements, or the last if it holds only one.
fn collection(member: &Member, elements: Value) -> Value {
    let Value::Array(mut elements) = elements else { return Value::Null };
    let key = |element: &Value| element["key"].as_str().unwrap_or("none").to_owned();
    match member.shape {
        Shape::Object(_) => elements.pop().into(),
        Shape::Map(_) => elements.into_iter().map(|it| (key(&it), it)).collect(),
        _ if member.one_item => Value::Array(Vec::from_iter(elements.pop())),
        _ => elements.into(),
    }
}

const KEYS: [&str; 4] = ["a", "b", "snake_case", "Mixed Case"];

fn fresh(shape: &Shape, rng: &mut StdRng) -> Value {
    let mut pick = |choices: Value| choices.as_array().unwrap().choose(rng).unwrap().clone();
    match shape {
        Shape::Text => pick(json!(["a", "b", "c", "B", "", "é"])),
        Shape::Number => pick(json!([0, 1, 7, -3])),
        Shape::Flag => pick(json!([true, false])),
        Shape::Dynamic => pick(json!(["a", 1, true, [], {}, ["a", 1], {"snake_case": [{}]}])),
        Shape::List(element) | Shape::Set(element) => {
            (0..rng.gen_range(0..4)).map(|_| fresh(element, rng)).collect()
        }
        Shape::Map(element) => {
            KEYS[..rng.gen_range(0..3)].iter().map(|key| (*key, fresh(element, rng))).collect()
        }
        Shape::Tuple(elements) => elements.iter().map(|element| fresh(element, rng)).collect(),
        Shape::Object(members) => {
            let mut object = json!({});
            for (name, member) in members.iter().filter(|(_, member)| member.settable) {
                if member.required || rng.gen_bool(0.4) {
                    object[name] = within_limit(member, fresh(&member.shape, rng));
                }
            }
            object
        }
    }
}

fn edit(shape: &Shape, value: &mut Value, rng: &mut StdRng) {
    match (shape, value) {
        (Shape::Object(members), Value::Object(entries)) => {
            let settable = members.iter().filter(|(_, member)| member.settable);
            let (name, member) = settable.choose(rng).unwrap();
            let mut value = entries.remove(name).unwrap_or_default();
            if member.required || value.is_null() || rng.gen_bool(0.8) {
                edit(&member.shape, &mut value, rng);
                entries.insert(name.clone(), within_limit(member, value));
            }
        }
        (Shape::List(element) | Shape::Set(element), Value::Array(items)) if !items.is_empty() => {
            let index = rng.gen_range(0..items.len());
            match rng.gen_range(0..6) {
                0 | 1 => items.insert(index, fresh(element, rng)),
                2 => drop(items.remove(index)),
                3 => items.shuffle(rng),
                _ => edit(element, &mut items[index], rng),
            }
        }
        (Shape::Map(element), Value::Object(entries)) => {
            let key = *KEYS.choose(rng).unwrap();
            let mut value = entries.remove(key).unwrap_or_default();
            if value.is_null() || rng.gen_bool(0.5) {
                edit(element, &mut value, rng);
                entries.insert(key.into(), value);
            }
        }
        (_, value) => *value = fresh(shape, rng),
    }
}

fn within_limit(member: &Member, mut value: Value) -> Value {
    if member.one_item
        && let Some(items) = value.as_array_mut()
    {
        items.truncate(1);
    }
    value
}
