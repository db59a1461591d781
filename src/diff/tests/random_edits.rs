//! Makes random edits under random schemas, and reads the entries back as the engine would.

use std::collections::BTreeSet;

use proptest::prelude::*;
use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};

use crate::{
    cty::{Value, testing},
    diff::{Change, Explanation, Kind, compare_inputs, explain},
    ignore::Ignored,
    pulumi::{Properties, Property, PropertyPath, Segment},
    translate::{Field, Object, Shape, to_pulumi, to_terraform_lenient, to_value_lenient},
};

const COMPUTED: &str = "computed ";

/// Calls `visit` for each field of each object, with the entries that it belongs in.
fn each_field(
    property: &mut Property,
    shape: &Shape,
    visit: &mut impl FnMut(&mut Properties, &Field),
) {
    match (property, shape) {
        (Property::Object(entries), Shape::Object(object) | Shape::One { object, .. }) => {
            for field in &object.fields {
                visit(entries, field);
                if let Some(entry) = entries.get_mut(&field.name) {
                    each_field(entry, &field.shape, visit);
                }
            }
        }
        (other, _) => (0..)
            .zip(other.children_mut())
            .for_each(|(i, it)| each_field(it, shape.element_at(i), visit)),
    }
}

/// The part of `property` that a program can set.
fn written(mut property: Property, shape: &Shape, legacy: bool) -> Property {
    each_field(&mut property, shape, &mut |entries, field| {
        let text = entries.get(&field.name).and_then(Property::as_str);
        let is_filled_in =
            text.is_some_and(|text| text.starts_with(COMPUTED) || (legacy && text.is_empty()));
        if is_filled_in || !field.member.is_settable() {
            entries.remove(&field.name);
        }
    });
    property
}

/// `old`, with parts dropped, moved, repeated or taken from `donor`.
fn edited(old: &Property, donor: &Property, shape: &Shape, rng: &mut StdRng) -> Property {
    match (old, donor, shape) {
        (Property::Array(items), _, Shape::List(element) | Shape::Set(element)) => {
            let mut result = Vec::new();
            for item in items {
                match (rng.gen_range(0..8), donor.items().choose(rng)) {
                    (0, _) => {}
                    (1, _) => result.extend([item.clone(), item.clone()]),
                    (2 | 3, Some(other)) => result.push(edited(item, other, element, rng)),
                    (4, Some(other)) => result.extend([other.clone(), item.clone()]),
                    _ => result.push(item.clone()),
                }
            }
            if rng.gen_bool(0.3) {
                result.shuffle(rng);
            }
            Property::Array(result)
        }
        (Property::Object(olds), Property::Object(donors), _) => {
            let keys: BTreeSet<_> = olds.keys().chain(donors.keys()).collect();
            let entry = |key: &crate::cty::Text| {
                let entry = match (olds.get(key), donors.get(key)) {
                    (Some(old), Some(donor)) => {
                        Some(edited(old, donor, shape.entry_named(key), rng))
                    }
                    (old, donor) => if rng.gen_bool(0.3) { donor } else { old }.cloned(),
                };
                Some((key.clone(), entry?))
            };
            Property::Object(keys.into_iter().filter_map(entry).collect())
        }
        _ => if rng.gen_bool(0.3) { donor } else { old }.clone(),
    }
}

/// A provider's value for `config`, with `fill` for each string member that is left out.
fn filled(config: &Value, shape: &Shape, fill: &mut impl FnMut(&Field) -> Value) -> Value {
    let mut value = config.clone();
    match (&mut value, shape) {
        (Value::Map(members), Shape::Object(object)) => {
            for ((_, member), field) in members.iter_mut().zip(&object.fields) {
                *member = match (&*member, &field.shape) {
                    (Value::Null, Shape::String) => fill(field),
                    _ => filled(member, &field.shape, fill),
                };
            }
        }
        (blocks, Shape::One { object, .. }) => {
            blocks
                .children_mut()
                .for_each(|it| *it = filled(it, &Shape::Object(object.clone()), fill));
        }
        (other, _) => {
            (0..)
                .zip(other.children_mut())
                .for_each(|(i, it)| *it = filled(it, shape.element_at(i), fill));
        }
    }
    value
}

struct Reader<'a> {
    explanation: &'a Explanation,
    /// The old outputs without what the provider filled in, and the old inputs.
    sides: [&'a Property; 2],
}

fn meaning(property: &Property, shape: &Shape) -> Value {
    to_value_lenient(property, shape).with_sorted_sets()
}

impl Reader<'_> {
    fn old_side(&self, path: &PropertyPath) -> &Property {
        let side = self.sides[usize::from(self.explanation.entries[path].input_diff)];
        path.0.iter().fold(side, |parent, segment| {
            assert!(!parent.is_null(), "the engine would draw an ancestor of {path} whole");
            match segment {
                Segment::Key(key) => parent.as_object().and_then(|entries| entries.get(key)),
                Segment::Index(index) => parent.items().get(*index),
                Segment::Any => panic!("a wildcard in {path}"),
            }
            .unwrap_or(&Property::Null)
        })
    }

    fn kind(&self, path: &PropertyPath) -> Option<Kind> {
        self.explanation.entries.get(path).map(|entry| entry.kind)
    }

    fn marks(&self, path: &PropertyPath) -> bool {
        self.explanation.entries.keys().any(|entry| entry.0.starts_with(&path.0))
    }

    /// Applies the entries to `old`. Fails if an entry points at an unchanged value.
    fn patched(
        &self,
        path: &PropertyPath,
        old: &Property,
        new: &Property,
        shape: &Shape,
    ) -> Property {
        if !self.marks(path) {
            return old.clone();
        }
        assert_ne!(meaning(old, shape), meaning(new, shape), "{path} is untouched");
        if self.kind(path).is_some() {
            let keys =
                [old, new].into_iter().filter_map(Property::as_object).flat_map(Properties::keys);
            let has_parts = matches!(
                (old, new),
                (Property::Array(_), Property::Array(_))
                    | (Property::Object(_), Property::Object(_))
            );
            let has_odd_key = keys.into_iter().any(|key| !PropertyPath::can_name(key));
            assert!(!has_parts || has_odd_key, "{path} is marked whole");
            assert_eq!(
                meaning(self.old_side(path), shape),
                meaning(old, shape),
                "the old side of {path}"
            );
            return new.clone();
        }
        match (old, new) {
            (Property::Object(olds), Property::Object(news)) => {
                let mut result = olds.clone();
                for key in olds.keys().chain(news.keys()).filter(|key| self.marks(&path.key(key))) {
                    let path = path.key(key);
                    match (olds.get(key), news.get(key), self.kind(&path)) {
                        (Some(_), None, Some(Kind::Delete)) => result.remove(key),
                        (None, Some(new), Some(Kind::Add)) => {
                            result.insert(key.clone(), new.clone())
                        }
                        (old, new, _) => {
                            let shape = shape.entry_named(key);
                            let [old, new] = [old, new].map(|it| it.unwrap_or(&Property::Null));
                            result.insert(key.clone(), self.patched(&path, old, new, shape))
                        }
                    };
                }
                Property::Object(result)
            }
            (Property::Array(olds), Property::Array(news)) => Property::Array(match shape {
                Shape::Set(element) => self.patched_set(path, olds, news, element),
                _ => self.patched_list(path, olds, news, shape),
            }),
            _ => panic!("entries below {path}, which has no parts on one side"),
        }
    }

    fn patched_set(
        &self,
        path: &PropertyPath,
        olds: &[Property],
        news: &[Property],
        shape: &Shape,
    ) -> Vec<Property> {
        let has = |items: &[Property], item| {
            items.iter().any(|it| meaning(it, shape) == meaning(item, shape))
        };
        let (mut gone, mut come) = (Vec::new(), Vec::new());
        let length = self.explanation.entries.keys().filter_map(|entry| {
            match entry.0.strip_prefix(&*path.0) {
                Some([Segment::Index(index), ..]) => Some(*index),
                _ => None,
            }
        });
        for index in length.collect::<BTreeSet<_>>() {
            let path = path.index(index);
            match self.kind(&path) {
                Some(Kind::Add) => come.push(news[index].clone()),
                Some(Kind::Delete) => gone.push(self.old_side(&path).clone()),
                _ => {
                    gone.push(olds[index].clone());
                    come.push(self.patched(&path, &olds[index], &news[index], shape));
                }
            }
        }
        assert!(
            gone.iter().all(|it| has(olds, it) && !has(news, it)),
            "{path} loses an untouched element"
        );
        assert!(come.iter().all(|it| !has(olds, it)), "{path} gains an untouched element");
        olds.iter().filter(|it| !has(&gone, it)).chain(&come).cloned().collect()
    }

    fn patched_list(
        &self,
        path: &PropertyPath,
        olds: &[Property],
        news: &[Property],
        shape: &Shape,
    ) -> Vec<Property> {
        let stays = |(index, _): &(usize, _)| {
            !self.marks(&path.index(*index)) || self.kind(&path.index(*index)) == Some(Kind::Add)
        };
        let mut staying = olds.iter().enumerate().filter(stays).map(|(_, old)| old.clone());
        let mut result = Vec::new();
        for (index, new) in news.iter().enumerate() {
            let path = path.index(index);
            result.extend(match self.kind(&path) {
                Some(Kind::Add) => Some(new.clone()),
                Some(Kind::Delete) => staying.next(),
                _ if self.marks(&path) => {
                    Some(self.patched(&path, &olds[index], new, shape.element_at(index)))
                }
                _ => staying.next(),
            });
        }
        result.into_iter().chain(staying).collect()
    }
}

/// `property` with each set in a random order and without repeats, as outputs have it.
fn shuffled(property: &mut Property, shape: &Shape, rng: &mut StdRng) {
    match (property, shape) {
        (Property::Object(entries), _) => {
            entries
                .iter_mut()
                .for_each(|(key, entry)| shuffled(entry, shape.entry_named(key), rng));
        }
        (Property::Array(items), _) => {
            (0..)
                .zip(items.iter_mut())
                .for_each(|(i, item)| shuffled(item, shape.element_at(i), rng));
            if matches!(shape, Shape::Set(_)) {
                items.shuffle(rng);
            }
        }
        _ => {}
    }
}

proptest! {
    #![proptest_config(testing::seeded(1500))]

    #[test]
    fn no_untouched_element_is_marked_and_no_touched_one_is_missed(
        (block, old, donor) in testing::block_and_value(false).prop_flat_map(|(block, old)| {
            (Just(block.clone()), Just(old), testing::block_value(&block, false))
        }),
        legacy: bool,
        seed: u64,
    ) {
        let mut rng = StdRng::seed_from_u64(seed);
        let object = Object::of(&block);
        let shape = Shape::Object(object.clone());
        let program = |value| written(Property::Object(to_pulumi(value, &object)), &shape, legacy);
        let olds = program(&old);
        let news = edited(&olds, &program(&donor), &shape, &mut rng);
        let [old_inputs, new_inputs] = [&olds, &news].map(|it| it.clone().into_object());
        let [old_config, config] = [&old_inputs, &new_inputs].map(|it| to_terraform_lenient(it, &object).with_sorted_sets());

        let mut serial = 0;
        let prior = filled(&old_config, &shape, &mut |field| {
            serial += 1;
            match (field.member.computed, legacy) {
                (true, _) => Value::string(&format!("{COMPUTED}{serial}")),
                (false, true) => Value::string(""),
                (false, false) => Value::Null,
            }
        });
        let unknown = &mut |field: &Field| if field.member.computed { Value::Unknown } else { Value::Null };
        let planned = if config == old_config { prior.clone() } else { filled(&config, &shape, unknown) };
        let mut outputs = Property::Object(to_pulumi(&prior, &object));
        shuffled(&mut outputs, &shape, &mut rng);

        let explanation = explain(&Change {
            object: &object,
            old_inputs: &old_inputs,
            old_outputs: &outputs.clone().into_object(),
            news: &new_inputs,
            ignored: &Ignored::default(),
            prior: &prior,
            planned: &planned.with_sorted_sets(),
            replace_paths: &[],
            legacy,
        });
        prop_assert!(explanation.unexplained.is_empty(), "{:?}", explanation.unexplained);
        let paths: Vec<_> = explanation.entries.keys().collect();
        prop_assert!(paths.windows(2).all(|pair| !pair[1].0.starts_with(&pair[0].0)));

        let outputs = written(outputs, &shape, legacy);
        let reader = Reader { explanation: &explanation, sides: [&outputs, &olds] };
        let patched = reader.patched(&PropertyPath::default(), &outputs, &news, &shape);
        prop_assert_eq!(meaning(&patched, &shape), config.clone(), "{:?}", explanation);

        let without_plan = compare_inputs(&object, &old_inputs, &new_inputs);
        prop_assert_eq!(without_plan.entries.is_empty(), config == old_config);
    }
}
