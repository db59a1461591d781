//! A resource's schema as OpenTofu reports it, so that the test shares no code with Trestle.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::support::*;

#[derive(Clone, Debug)]
pub enum Shape {
    Text,
    Number,
    Flag,
    Dynamic,
    List(Box<Shape>),
    Set(Box<Shape>),
    Map(Box<Shape>),
    Tuple(Vec<Shape>),
    Object(BTreeMap<String, Member>),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub shape: Shape,
    pub settable: bool,
    pub required: bool,
    pub computed: bool,
    pub write_only: bool,
    pub is_block: bool,
    /// A list or set block of at most one element, which Pulumi flattens.
    pub one_item: bool,
}

impl Shape {
    /// From a block or a nested type in `tofu providers schema -json`.
    pub fn of_block(block: &Value) -> Self {
        let members = entries(&block["attributes"]).chain(entries(&block["block_types"]));
        Self::Object(members.map(|(name, it)| (name.clone(), Member::of(it))).collect())
    }

    fn of_type(ty: &Value) -> Self {
        let element = || Box::new(Self::of_type(&ty[1]));
        let member = |ty| Member::of(&json!({"type": ty, "optional": true}));
        match ty.as_str().or(ty[0].as_str()).unwrap() {
            "string" => Self::Text,
            "number" => Self::Number,
            "bool" => Self::Flag,
            "dynamic" => Self::Dynamic,
            "list" => Self::List(element()),
            "set" => Self::Set(element()),
            "map" => Self::Map(element()),
            "tuple" => Self::Tuple(items(&ty[1]).iter().map(Self::of_type).collect()),
            _ => Self::Object(entries(&ty[1]).map(|(k, ty)| (k.clone(), member(ty))).collect()),
        }
    }

    /// The members of an object, or of the objects in a collection.
    pub fn members(&self) -> &BTreeMap<String, Member> {
        static NONE: BTreeMap<String, Member> = BTreeMap::new();
        match self {
            Self::Object(members) => members,
            Self::List(element) | Self::Set(element) | Self::Map(element) => element.members(),
            _ => &NONE,
        }
    }

    /// `value` with `change` applied to each of its direct parts.
    fn map(&self, value: &Value, change: impl Fn(&Self, &Value) -> Value) -> Value {
        match (self, value) {
            (Self::List(element) | Self::Set(element), Value::Array(items)) => {
                items.iter().map(|item| change(element, item)).collect()
            }
            (Self::Map(element), Value::Object(entries)) => {
                entries.iter().map(|(key, it)| (key.clone(), change(element, it))).collect()
            }
            (Self::Object(members), Value::Object(entries)) => {
                let part = |key, it| members.get(key).map(|member| change(&member.shape, it));
                let parts = entries.iter();
                parts.map(|(key, it)| (key.clone(), part(key, it).unwrap_or(it.clone()))).collect()
            }
            _ => value.clone(),
        }
    }

    /// `value` with its sets sorted.
    pub fn sorted(&self, value: &Value) -> Value {
        let mut value = self.map(value, Self::sorted);
        if let (Self::Set(_), Value::Array(items)) = (self, &mut value) {
            items.sort_by_cached_key(Value::to_string);
        }
        value
    }

    /// `value` without the computed members of its set elements.
    pub fn without_computed_in_sets(&self, value: &Value) -> Value {
        match self {
            Self::Set(_) => self.sorted(&self.without_computed(value)),
            _ => self.map(value, Self::without_computed_in_sets),
        }
    }

    fn without_computed(&self, value: &Value) -> Value {
        let mut value = self.map(value, Self::without_computed);
        if let (Self::Object(members), Value::Object(entries)) = (self, &mut value) {
            entries.retain(|name, _| !members[name].computed);
        }
        value
    }

    /// Whether `state` has every value that `config` sets.
    pub fn holds(&self, state: &Value, config: &Value) -> bool {
        match self {
            _ if config.is_null() => true,
            // A dynamic value is stored beside its type.
            _ if state
                .get("type")
                .is_some_and(|ty| ty.is_array() || matches!(self, Self::Dynamic)) =>
            {
                self.holds(&state["value"], config)
            }
            Self::Object(members) => entries(config).all(|(name, config)| {
                members[name].write_only || members[name].shape.holds(&state[name], config)
            }),
            Self::Map(element) => entries(config).all(|(key, it)| element.holds(&state[key], it)),
            Self::List(element) => {
                items(config).iter().enumerate().all(|(i, it)| element.holds(&state[i], it))
            }
            Self::Set(element) => items(config)
                .iter()
                .all(|config| items(state).iter().any(|state| element.holds(state, config))),
            _ => state == config,
        }
    }

    /// A config as `.tf.json` wants it: with every attribute, and only the blocks that are there.
    pub fn for_tofu(&self, config: &Value) -> Value {
        let mut config = self.map(config, Self::for_tofu);
        if let (Self::Object(members), Value::Object(entries)) = (self, &mut config) {
            for (name, member) in members.iter().filter(|(_, member)| member.settable) {
                let value = entries.entry(name).or_insert(Value::Null);
                let has_no_keys = matches!(member.shape, Self::Map(_)) && *value == json!({});
                if member.is_block && (value.is_null() || has_no_keys) {
                    entries.remove(name);
                }
            }
        }
        config
    }

    /// A config as the inputs of a Pulumi program.
    pub fn for_pulumi(&self, config: &Value) -> Value {
        let config = self.map(config, Self::for_pulumi);
        let (Self::Object(members), Value::Object(entries)) = (self, &config) else {
            return config;
        };
        let inputs = entries.iter().map(|(name, value)| {
            let member = &members[name];
            let is_array = matches!(member.shape, Self::List(_) | Self::Set(_)) && !member.one_item;
            let plural = if is_array && !name.ends_with('s') { "s" } else { "" };
            let value = if member.one_item { &value[0] } else { value };
            (camel_case(name) + plural, value.clone())
        });
        inputs.filter(|(_, value)| !value.is_null()).collect()
    }
}

impl Member {
    fn of(definition: &Value) -> Self {
        let nested = |holder: &Value, block: &Value| {
            let object = Shape::of_block(block);
            match holder["nesting_mode"].as_str().unwrap() {
                "list" => Shape::List(object.into()),
                "set" => Shape::Set(object.into()),
                "map" => Shape::Map(object.into()),
                _ => object,
            }
        };
        let is = |flag| definition[flag] == true;
        let is_block = definition.get("block").is_some();
        Self {
            shape: match definition.get("nested_type") {
                Some(nested_type) => nested(nested_type, nested_type),
                None if is_block => nested(definition, &definition["block"]),
                None => Shape::of_type(&definition["type"]),
            },
            settable: is_block || is("optional") || is("required"),
            required: is("required"),
            computed: is("computed"),
            write_only: is("write_only"),
            is_block,
            one_item: definition["max_items"] == 1,
        }
    }
}

pub fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap().to_owned();
    first + &words.map(|word| word[..1].to_uppercase() + &word[1..]).join("")
}

/// The elements of an array; none for anything else.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}
