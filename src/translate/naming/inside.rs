//! The object that a shape holds, directly or in its collections.

use std::sync::Arc;

use super::{Object, Shape};

impl Shape {
    pub fn object_inside(&self) -> Option<&Arc<Object>> {
        match self {
            Self::Object(object) | Self::One { object, .. } => Some(object),
            Self::List(element)
            | Self::Set(element)
            | Self::Map(element)
            | Self::Item { element, .. } => element.object_inside(),
            _ => None,
        }
    }

    /// The same shape, with `object` in the place of [`Self::object_inside`].
    pub fn with_object_inside(&self, object: Arc<Object>) -> Self {
        let mut shape = self.clone();
        match &mut shape {
            Self::Object(old) | Self::One { object: old, .. } => *old = object,
            Self::List(element)
            | Self::Set(element)
            | Self::Map(element)
            | Self::Item { element, .. } => *element = element.with_object_inside(object).into(),
            _ => {}
        }
        shape
    }
}
