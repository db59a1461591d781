//! Which parts of a value are ignored.

use itertools::Itertools;

use crate::{
    cty::{Text, Value},
    pulumi::Segment,
    translate::Shape,
};

/// What is left of the ignored paths at one position. They are sorted and distinct, so that those
/// below one key are found by binary search.
pub struct Selection<'a>(Vec<&'a [Segment]>);

impl<'a> Selection<'a> {
    pub fn new(paths: impl Iterator<Item = &'a [Segment]>) -> Self {
        Self(paths.sorted().dedup().collect())
    }

    pub fn to_paths(&self) -> Vec<Vec<Segment>> {
        self.0.iter().map(|path| path.to_vec()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_whole(&self) -> bool {
        self.0.first().is_some_and(|path| path.is_empty())
    }

    pub fn key(&self, key: &Text) -> Self {
        self.below(&Segment::Key(key.clone()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.below(&Segment::Index(index))
    }

    /// The parts that are ignored in any element of a set. They do not tell which element it is.
    pub fn in_any_element(&self) -> Self {
        Self::new(self.0.iter().filter_map(|path| match path {
            [Segment::Index(_) | Segment::Any, rest @ ..] if !rest.is_empty() => Some(rest),
            _ => None,
        }))
    }

    fn below(&self, segment: &Segment) -> Self {
        if self.is_whole() {
            return Self(vec![&[]]);
        }
        let starting_with = |first: &Segment| {
            let start = self.0.partition_point(|path| path[0] < *first);
            let end = self.0.partition_point(|path| path[0] <= *first);
            &self.0[start..end]
        };
        let paths = starting_with(segment).iter().chain(starting_with(&Segment::Any));
        Self::new(paths.map(|path| &path[1..]))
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
