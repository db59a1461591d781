//! Whether a planned value leaves the prior one unchanged.

use crate::cty::{Value, pairing::Pairing};

/// Whether `planned` can equal `prior` once its unknowns are known.
pub fn is_kept(planned: &Value, prior: &Value, legacy: bool) -> bool {
    let keeps = |planned: &Value, prior: &Value| is_kept(planned, prior, legacy);
    match (planned.untyped(), prior.untyped()) {
        (Value::Unknown, _) => true,
        (Value::Map(planned), Value::Map(prior)) => {
            planned.keys().eq(prior.keys())
                && planned.values().zip(prior.values()).all(|(a, b)| keeps(a, b))
        }
        (Value::List(planned), Value::List(prior)) => {
            planned.len() == prior.len() && planned.iter().zip(prior).all(|(a, b)| keeps(a, b))
        }
        (Value::Set(planned), Value::Set(prior)) => {
            planned.len() == prior.len()
                && Pairing::new(planned, prior).by(keeps).lone_left().next().is_none()
        }
        (planned, prior) => planned == prior || (legacy && are_null_and_zero(planned, prior)),
    }
}

pub fn are_null_and_zero(a: &Value, b: &Value) -> bool {
    (a.is_null() && b.is_zero()) || (a.is_zero() && b.is_null())
}
