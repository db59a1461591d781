//! Which parts of a value are ignored.

use crate::{cty::Value, pulumi::Segment, translate::Shape};

/// What is left of the ignored paths at one position.
pub struct Selection<'a>(Vec<&'a [Segment]>);

impl<'a> Selection<'a> {
    pub fn new(paths: impl Iterator<Item = &'a [Segment]>) -> Self {
        Self(paths.collect())
    }

    pub fn to_paths(&self) -> Vec<Vec<Segment>> {
        self.0.iter().map(|path| path.to_vec()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.0.iter().any(|path| path.is_empty())
    }

    pub fn key(&self, key: &str) -> Self {
        self.below(|segment| matches!(segment, Segment::Key(own) if **own == *key))
    }

    pub fn index(&self, index: usize) -> Self {
        self.below(|segment| *segment == Segment::Index(index))
    }

    /// The parts that are ignored in any element of a set. They do not tell which element it is.
    pub fn in_any_element(&self) -> Self {
        let below = self.below(|segment| matches!(segment, Segment::Index(_)));
        Self::new(below.0.into_iter().filter(|path| !path.is_empty()))
    }

    fn below(&self, leads_there: impl Fn(&Segment) -> bool) -> Self {
        Self::new(self.0.iter().filter_map(|path| match path {
            [] => Some(*path),
            [first, rest @ ..] => (*first == Segment::Any || leads_there(first)).then_some(rest),
        }))
    }

    /// Makes every selected part unknown, so that it fits anything.
    pub fn mask(&self, value: &mut Value, shape: &Shape) {
        match (value, shape) {
            _ if self.is_empty() => {}
            (value, _) if self.is_whole() => *value = Value::Unknown,
            (Value::Typed(typed), _) => self.mask(&mut typed.1, shape),
            (blocks, Shape::One { object, .. }) => {
                blocks.children_mut().for_each(|it| self.mask(it, &Shape::Object(object.clone())));
            }
            (Value::Map(members), Shape::Object(object)) => {
                for ((_, member), field) in members.iter_mut().zip(&object.fields) {
                    self.key(&field.name).mask(member, &field.shape);
                }
            }
            (Value::Map(members), _) => {
                members
                    .iter_mut()
                    .for_each(|(key, it)| self.key(key).mask(it, shape.element_at(0)));
            }
            (Value::List(elements), _) => {
                (0..)
                    .zip(elements)
                    .for_each(|(at, it)| self.index(at).mask(it, shape.element_at(at)));
            }
            (Value::Set(elements), _) => {
                let selection = self.in_any_element();
                elements.iter_mut().for_each(|it| selection.mask(it, shape.element_at(0)));
            }
            _ => {}
        }
    }
}
