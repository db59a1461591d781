//! A compact notation for schemas and values in tests, and generators of random ones.

use std::sync::Arc;

use proptest::{collection, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::Value as Json;

use super::{Block, Member, Nested, Nesting, Number, Text, Type, Value, json};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn ty(json: Json) -> Type {
    Type::from_json(&json, 0).unwrap()
}

/// A value as stored state has it, with `"?"` for unknown. Sets stay in the written order.
pub fn value(ty: &Type, json: Json) -> Value {
    match (json, ty) {
        (json, _) if json == "?" => Value::Unknown,
        (Json::Array(items), _) => {
            let elements =
                (0..).zip(items).map(|(i, item)| value(ty.element(i).unwrap(), item)).collect();
            if matches!(ty, Type::Set(_)) { Value::Set(elements) } else { Value::List(elements) }
        }
        (Json::Object(mut entries), Type::Object(types)) => {
            let member = |(name, ty): (&Text, _)| {
                (name.clone(), value(ty, entries.remove(&**name).unwrap_or_default()))
            };
            let members = types.iter().map(member).collect();
            assert!(entries.is_empty(), "not in the type: {entries:?}");
            Value::Map(members)
        }
        (Json::Object(entries), Type::Map(element)) => Value::Map(
            entries.into_iter().map(|(key, entry)| (key.into(), value(element, entry))).collect(),
        ),
        (json, _) => json::decode(&json, ty).unwrap(),
    }
}

/// A block from `{"name flag flag": TYPE}`. A member with a nesting among its flags has a block in
/// place of the type, and is a block itself unless it is flagged `attribute`; `one` limits it to one
/// item. Attributes are optional unless flagged `required`, or `computed` without `optional`.
pub fn block(json: Json) -> Arc<Block> {
    let Json::Object(entries) = json else { panic!("not a block: {json}") };
    let members = entries.into_iter().map(|(key, definition)| {
        let (name, flags) = key.split_once(' ').unwrap_or((&key, ""));
        let has = |flag: &str| flags.split(' ').any(|word| word == flag);
        let nestings = [
            ("single", Nesting::Single),
            ("group", Nesting::Group),
            ("list", Nesting::List),
            ("set", Nesting::Set),
            ("map", Nesting::Map),
        ];
        let member = match nestings.into_iter().find(|(flag, _)| has(flag)) {
            None => Member::attribute(ty(definition)),
            Some((_, nesting)) => Member::nested(Nested {
                nesting,
                block: block(definition),
                is_block: !has("attribute"),
                min_items: has("required").into(),
                max_items: has("one").into(),
            }),
        };
        let member = Member {
            required: has("required"),
            optional: has("optional") || !(has("required") || has("computed")),
            computed: has("computed"),
            sensitive: has("sensitive"),
            write_only: has("write_only"),
            ..member
        };
        (name.into(), member)
    });
    Arc::new(Block::new(members.collect()))
}

/// Any schema, with a value of it.
pub fn block_and_value(unknowns: bool) -> impl Strategy<Value = (Arc<Block>, Value)> {
    any_block().prop_flat_map(move |block| (Just(block.clone()), block_value(&block, unknowns)))
}

pub fn any_block() -> BoxedStrategy<Arc<Block>> {
    let flagged = |(member, flags): (Member, u8)| match member.is_block() {
        true => member,
        false => Member { optional: flags != 0, computed: flags < 2, ..member },
    };
    let block = |member: BoxedStrategy<Member>| {
        collection::btree_map(any_name(), member, 1..4)
            .prop_map(|members| Arc::new(Block::new(members)))
    };
    let attribute = (any_type(true).prop_map(Member::attribute), 0..5u8).prop_map(flagged);
    let member = attribute.prop_recursive(3, 12, 3, move |member| {
        let nestings =
            vec![Nesting::Single, Nesting::Group, Nesting::List, Nesting::Set, Nesting::Map];
        let nested = (block(member), select(nestings), any::<[bool; 2]>()).prop_map(
            |(block, nesting, [is_block, one])| {
                let nesting = if nesting == Nesting::Set && block.ty.holds_dynamic() {
                    Nesting::Single
                } else {
                    nesting
                };
                let is_block = is_block || nesting == Nesting::Group;
                Member::nested(Nested {
                    nesting,
                    block,
                    is_block,
                    min_items: 0,
                    max_items: (one && is_block).into(),
                })
            },
        );
        (nested, 0..5u8).prop_map(flagged)
    });
    block(member.boxed()).boxed()
}

fn any_name() -> impl Strategy<Value = Text> {
    select(vec!["name", "rule", "rules", "tag_key", "a_1", "a1", "policy", "status"])
        .prop_map(Text::from)
}

fn any_text() -> impl Strategy<Value = Text> {
    select(vec!["", "a", "b", "0", "a.b", "k\"[x]\\", "snake_case", "é\n", "__x"])
        .prop_map(Text::from)
}

fn any_type(dynamic: bool) -> BoxedStrategy<Type> {
    let concrete =
        select(vec![Type::String, Type::Number, Type::Bool]).prop_recursive(2, 6, 2, |inner| {
            prop_oneof![
                inner.clone().prop_map(|element| Type::List(element.into())),
                inner.clone().prop_map(|element| Type::Set(element.into())),
                inner.clone().prop_map(|element| Type::Map(element.into())),
                collection::vec(inner.clone(), 0..3)
                    .prop_map(|elements| Type::Tuple(elements.into())),
                collection::btree_map(any_name(), inner, 0..3)
                    .prop_map(|members| Type::Object(members.into())),
            ]
        });
    if dynamic {
        prop_oneof![8 => concrete, 1 => Just(Type::Dynamic)].boxed()
    } else {
        concrete.boxed()
    }
}

/// A value in which blocks are never null or unknown, as Terraform has them.
pub fn block_value(block: &Block, unknowns: bool) -> BoxedStrategy<Value> {
    object(block.members.iter().map(|(name, member)| {
        let Some(nested) = &member.nested else {
            return (name.clone(), type_value(&member.ty, unknowns));
        };
        let element = block_value(&nested.block, unknowns);
        let sizes = 0..if nested.max_items == 1 { 2 } else { 4 };
        let present = match nested.nesting {
            Nesting::Single | Nesting::Group => element,
            Nesting::List => collection::vec(element, sizes).prop_map(Value::List).boxed(),
            Nesting::Set => collection::vec(element, sizes).prop_map(Value::set).boxed(),
            Nesting::Map => collection::btree_map(any_text(), element, sizes).prop_map(map).boxed(),
        };
        (name.clone(), prop_oneof![5 => present, 1 => Just(member.absent_value())].boxed())
    }))
}

fn object(members: impl Iterator<Item = (Text, BoxedStrategy<Value>)>) -> BoxedStrategy<Value> {
    let (names, values): (Vec<_>, Vec<_>) = members.unzip();
    values.prop_map(move |values| map(names.iter().cloned().zip(values))).boxed()
}

fn map(members: impl IntoIterator<Item = (Text, Value)>) -> Value {
    Value::Map(members.into_iter().collect())
}

fn type_value(ty: &Type, unknowns: bool) -> BoxedStrategy<Value> {
    let inner = |ty| type_value(ty, unknowns);
    let numbers =
        vec!["0", "1", "-7", "0.1", "0.5", "9007199254740993", "1e40", "0.12345678901234567890123"];
    let known = match ty {
        Type::String => any_text().prop_map(Value::String).boxed(),
        Type::Number => {
            select(numbers).prop_map(|text| Value::Number(Number::parse(text).unwrap())).boxed()
        }
        Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        Type::List(element) => collection::vec(inner(element), 0..4).prop_map(Value::List).boxed(),
        Type::Set(element) => collection::vec(inner(element), 0..4).prop_map(Value::set).boxed(),
        Type::Map(element) => {
            collection::btree_map(any_text(), inner(element), 0..3).prop_map(map).boxed()
        }
        Type::Tuple(elements) => {
            elements.iter().map(inner).collect::<Vec<_>>().prop_map(Value::List).boxed()
        }
        Type::Object(members) => object(members.iter().map(|(name, ty)| (name.clone(), inner(ty)))),
        Type::Dynamic | Type::DynamicBlocks(_) => any_type(false)
            .prop_flat_map(move |ty| {
                type_value(&ty, unknowns).prop_map(move |value| Value::typed(ty.clone(), value))
            })
            .boxed(),
    };
    let other = if unknowns { vec![Value::Null, Value::Unknown] } else { vec![Value::Null] };
    prop_oneof![5 => known, 1 => select(other)].boxed()
}
