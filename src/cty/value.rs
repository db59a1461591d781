//! Values. Their types are in the schema, except in dynamic positions.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    mem,
};

use foldhash::{HashMap, quality::FixedState};
use litemap::LiteMap;

use super::{Number, Step, Text, Type, text};

/// A sorted vector. Build a large one with `collect`, because each `insert` takes linear time.
pub type Members = LiteMap<Text, Value>;

/// `==` is Terraform's raw equality: unknown equals unknown, null differs from empty, and the
/// order of a set does not count.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    String(Text),
    /// A list or a tuple.
    List(Vec<Value>),
    /// In any order. [`Value::set`] and [`Value::with_sorted_sets`] give Terraform's.
    Set(Vec<Value>),
    /// A map or an object. An object has every member of its type.
    Map(Members),
    /// A value in a dynamic position.
    Typed(Box<(Type, Value)>),
}

impl Value {
    /// Text in the Unicode form that Terraform gives every string and key.
    pub fn nfc(text: &str) -> Text {
        text::nfc(text)
    }

    /// Like [`Value::nfc`], but ASCII text, which may be megabytes long, is not copied.
    pub fn nfc_shared(text: &Text) -> Text {
        if text.is_ascii() { text.clone() } else { Self::nfc(text) }
    }

    pub fn string(text: &str) -> Self {
        Self::String(Self::nfc(text))
    }

    pub fn object(members: impl IntoIterator<Item = (Text, Self)>) -> Self {
        Self::Map(members.into_iter().collect())
    }

    /// A value for a dynamic position. Without a concrete type, only null and unknown are valid.
    pub fn typed(ty: Type, value: Self) -> Self {
        if ty == Type::Dynamic { value } else { Self::Typed(Box::new((ty, value))) }
    }

    /// The value itself, without the type that it carries in a dynamic position.
    pub fn untyped(&self) -> &Self {
        match self {
            Self::Typed(typed) => typed.1.untyped(),
            other => other,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.untyped(), Self::Null)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.untyped(), Self::Unknown)
    }

    pub fn is_wholly_known(&self) -> bool {
        !self.is_unknown() && self.children().all(Self::is_wholly_known)
    }

    /// Null, `false`, `0`, `""` or an empty collection: what the legacy SDK cannot tell apart.
    pub fn is_zero(&self) -> bool {
        match self.untyped() {
            Self::Null | Self::Bool(false) | Self::Number(Number::Integer(0)) => true,
            Self::String(text) => text.is_empty(),
            Self::List(elements) | Self::Set(elements) => elements.is_empty(),
            Self::Map(members) => members.is_empty(),
            _ => false,
        }
    }

    /// Equal, or both [zero](Value::is_zero).
    pub fn is_alike(&self, other: &Self) -> bool {
        self == other || (self.is_zero() && other.is_zero())
    }

    pub fn as_str(&self) -> Option<&str> {
        match self.untyped() {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Members> {
        match self.untyped() {
            Self::Map(members) => Some(members),
            _ => None,
        }
    }

    /// The elements of a list, tuple or set; none for anything else.
    pub fn elements(&self) -> &[Self] {
        match self.untyped() {
            Self::List(elements) | Self::Set(elements) => elements,
            _ => &[],
        }
    }

    /// The member at `key`: unknown in an unknown value, and null wherever else there is none.
    pub fn get(&self, key: &str) -> &Self {
        self.as_map().and_then(|members| members.get(key)).unwrap_or(self.missing_part())
    }

    /// The element at `index`, by the rules of [`Value::get`].
    pub fn at(&self, index: usize) -> &Self {
        self.elements().get(index).unwrap_or(self.missing_part())
    }

    fn missing_part(&self) -> &'static Self {
        if self.is_unknown() { &Self::Unknown } else { &Self::Null }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        match self {
            Self::Map(members) => members.get_mut(key),
            _ => None,
        }
    }

    /// The value at `path`, if the path exists. A path into an unknown value gives unknown.
    pub fn find(&self, path: &[Step]) -> Option<&Self> {
        path.iter().try_fold(self, |value, step| match (value.untyped(), step) {
            (Self::Unknown, _) => Some(&Self::Unknown),
            (Self::Map(members), Step::Key(key)) => members.get(key),
            (Self::List(elements), Step::Index(index)) => elements.get(*index),
            _ => None,
        })
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.elements().iter().chain(self.as_map().into_iter().flat_map(Members::values))
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (elements, members) = match self {
            Self::List(elements) | Self::Set(elements) => (elements.as_mut_slice(), None),
            Self::Map(members) => (Default::default(), Some(members)),
            Self::Typed(typed) => (std::slice::from_mut(&mut typed.1), None),
            _ => (Default::default(), None),
        };
        elements.iter_mut().chain(members.into_iter().flatten().map(|(_, member)| member))
    }

    /// Turns every unknown into null, so that the value can be stored.
    pub fn forget_unknowns(&mut self) {
        match self {
            Self::Unknown => *self = Self::Null,
            other => other.children_mut().for_each(Self::forget_unknowns),
        }
    }

    /// The path of the first unknown, if there is one.
    pub fn first_unknown(&self) -> Option<Vec<Step>> {
        let under = |step: Step, value: &Self| Some([vec![step], value.first_unknown()?].concat());
        match self.untyped() {
            Self::Unknown => Some(Vec::new()),
            Self::Map(members) => {
                members.iter().find_map(|(key, member)| under(key.into(), member))
            }
            other => {
                (0..).zip(other.elements()).find_map(|(i, element)| under(Step::Index(i), element))
            }
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) | (Self::Unknown, Self::Unknown) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Set(a), Self::Set(b)) => a.len() == b.len() && same_elements(a, b),
            (Self::Map(a), Self::Map(b)) => a == b,
            (Self::Typed(a), Self::Typed(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

/// Compares two sets of equal length. Most are in the same order, and need no hashing.
fn same_elements(a: &[Value], b: &[Value]) -> bool {
    let common_prefix = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    if a.len() - common_prefix < 2 {
        return a.len() == common_prefix;
    }
    let mut balance: HashMap<&Value, isize> = HashMap::default();
    for (a, b) in a.iter().zip(b).skip(common_prefix) {
        *balance.entry(a).or_default() += 1;
        *balance.entry(b).or_default() -= 1;
    }
    balance.values().all(|count| *count == 0)
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        mem::discriminant(self).hash(state);
        match self {
            Self::Null | Self::Unknown => {}
            Self::Bool(flag) => flag.hash(state),
            Self::Number(number) => number.hash(state),
            Self::String(text) => text.hash(state),
            Self::List(elements) => elements.hash(state),
            Self::Set(elements) => {
                let hashes = elements.iter().map(|element| FixedState::default().hash_one(element));
                hashes.fold(0, u64::wrapping_add).hash(state);
            }
            Self::Map(members) => members.hash(state),
            Self::Typed(typed) => typed.1.hash(state),
        }
    }
}
