//! Dynamic values, which both encodings write as a concrete type and a value of that type.

use std::{borrow::Cow, mem, sync::Arc};

use super::{Fault, Type, Value};

impl Type {
    /// If this type is dynamic: the concrete type and the value to encode for `value`.
    pub(super) fn carried_by<'a>(&self, value: &'a Value) -> Option<(Self, Cow<'a, Value>)> {
        match (self, value) {
            (Self::Dynamic, Value::Typed(typed)) => {
                Some((typed.0.clone(), Cow::Borrowed(&typed.1)))
            }
            (Self::DynamicBlocks(_), Value::List(_) | Value::Map(_)) => {
                let mut blocks = value.clone();
                Some((self.make_concrete(&mut blocks), Cow::Owned(blocks)))
            }
            _ => None,
        }
    }

    /// Moves the types of dynamic members out of `value` and into its own type, where Terraform
    /// has them. This undoes [`Type::receive`].
    fn make_concrete(&self, value: &mut Value) -> Self {
        let part =
            |ty: Option<&Self>, part: &mut Value| ty.unwrap_or(&Self::Dynamic).make_concrete(part);
        match (self, &mut *value) {
            (Self::Dynamic, Value::Typed(typed)) => {
                let (ty, inner) = (typed.0.clone(), mem::take(&mut typed.1));
                *value = inner;
                ty
            }
            (Self::DynamicBlocks(_), Value::List(blocks)) => {
                Self::Tuple(blocks.iter_mut().map(|block| part(self.element(0), block)).collect())
            }
            (Self::DynamicBlocks(_) | Self::Object(_), Value::Map(members)) => {
                let types =
                    members.iter_mut().map(|(key, it)| (key.clone(), part(self.member(key), it)));
                Self::Object(Arc::new(types.collect()))
            }
            _ => self.clone(),
        }
    }

    /// Converts a value that was decoded as the concrete type `carried` to this type: wherever this
    /// type is dynamic, the value becomes [`Value::Typed`].
    pub(super) fn receive(&self, carried: &Self, value: Value) -> Result<Value, Fault> {
        let mismatch = || Fault::new("has another type than the schema says");
        let part = |declared: Option<&Self>, carried: Option<&Self>, value| {
            declared.zip(carried).map_or_else(|| Err(mismatch()), |(d, c)| d.receive(c, value))
        };
        match (self, value) {
            (_, value) if self == carried => Ok(value),
            (Self::Dynamic, value) => Ok(Value::typed(carried.clone(), value)),
            (_, value @ (Value::Null | Value::Unknown)) => Ok(value),
            // A nested list or map of blocks was encoded with a concrete type of its own.
            (_, Value::Typed(typed)) => self.receive(&typed.0, typed.1),
            (_, Value::List(elements)) => (0..)
                .zip(elements)
                .map(|(i, element)| part(self.element(i), carried.element(i), element))
                .collect::<Result<_, _>>()
                .map(Value::List),
            (_, Value::Map(members)) => members
                .into_iter()
                .map(|(key, member)| {
                    Ok((key.clone(), part(self.member(&key), carried.member(&key), member)?))
                })
                .collect::<Result<_, _>>()
                .map(Value::Map),
            _ => Err(mismatch()),
        }
    }
}
