//! Terraform's paths in Pulumi's spelling.

use std::sync::Arc;

use super::{Field, Object, Shape};
use crate::{
    cty::Step,
    pulumi::{PropertyPath, Segment},
};

pub fn property_path(object: &Object, path: &[Step]) -> PropertyPath {
    let Some((first, rest)) = path.split_first() else { return PropertyPath::default() };
    let (segment, mut shape) = step_into_object(object, first);
    let mut segments = vec![segment];
    for step in rest {
        let (segment, inner) = step_into(&shape, step);
        segments.extend(segment);
        shape = inner;
    }
    PropertyPath(segments)
}

/// The field that `path` ends in.
pub fn field_at<'a>(object: &'a Object, path: &[Step]) -> Option<&'a Field> {
    let (Step::Key(name), rest) = path.split_first()? else { return None };
    let field = object.by_terraform_name(name)?;
    match (&field.shape, rest) {
        (_, []) => Some(field),
        (Shape::Object(inner), rest) | (Shape::One { object: inner, .. }, [_, rest @ ..]) => {
            field_at(inner, rest)
        }
        (collection, [_, rest @ ..]) => match collection.element_at(0) {
            Shape::Object(inner) => field_at(inner, rest),
            _ => None,
        },
    }
}

/// The segment for a step, and the shape below it. The index into a one-item block has no segment.
pub(super) fn step_into(shape: &Shape, step: &Step) -> (Option<Segment>, Shape) {
    match (shape, step) {
        (Shape::One { object, .. }, Step::Index(_)) => (None, Shape::Object(Arc::clone(object))),
        (Shape::Item { element, .. }, _) => (None, Shape::clone(element)),
        (Shape::Object(object) | Shape::One { object, .. }, _) => {
            let (segment, inner) = step_into_object(object, step);
            (Some(segment), inner)
        }
        (_, Step::Index(index)) => (Some(Segment::Index(*index)), shape.element_at(*index).clone()),
        (_, Step::Key(key)) => (Some(Segment::Key(key.clone())), shape.element_at(0).clone()),
    }
}

fn step_into_object(object: &Object, step: &Step) -> (Segment, Shape) {
    match step {
        Step::Index(index) => (Segment::Index(*index), Shape::Dynamic),
        Step::Key(key) => match object.by_terraform_name(key) {
            Some(field) => (Segment::Key(field.name.clone()), field.shape.clone()),
            None => (Segment::Key(key.clone()), Shape::Dynamic),
        },
    }
}

impl Shape {
    /// The shape of a collection's element, and dynamic where the schema says nothing.
    pub fn element_at(&self, index: usize) -> &Self {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => element,
            Self::Item { element, .. } => element,
            Self::Tuple(elements) => elements.get(index).unwrap_or(&Self::Dynamic),
            _ => &Self::Dynamic,
        }
    }

    /// The shape of the entry that Pulumi calls `name`, by the rules of [`Shape::element_at`].
    pub fn entry_named(&self, name: &str) -> &Self {
        match self {
            Self::Object(object) | Self::One { object, .. } => {
                object.by_name(name).map_or(&Self::Dynamic, |field| &field.shape)
            }
            other => other.element_at(0),
        }
    }
}
