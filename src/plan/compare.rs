//! Helpers for the checks on plans and on the results of applies.

use itertools::Itertools;

use crate::cty::{Fault, Member, Step, Text, Value, pairing::Pairing};

/// Raw equality, except that the type of a null or an unknown in a dynamic position does not count.
pub fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Map(a), Value::Map(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && equal(a.1, b.1))
        }
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        _ => a == b || (a.is_null() && b.is_null()) || (a.is_unknown() && b.is_unknown()),
    }
}

/// Whether each of `elements` fits one of `others`. Several may fit the same one.
pub fn all_fit<'a>(
    elements: impl Iterator<Item = &'a Value>,
    others: &[Value],
    fits: impl Fn(&Value, &Value) -> bool,
) -> bool {
    let mut waiting: Vec<_> = elements.unique().cloned().collect();
    while !waiting.is_empty() {
        let mut partners = Pairing::new(&waiting, others).by(&fits).of_left.into_iter();
        let before = waiting.len();
        waiting.retain(|_| partners.next().flatten().is_none());
        if waiting.len() == before {
            return false;
        }
    }
    true
}

/// Prefixes the fault's path with the member's name. The path is cut off at a sensitive
/// member, because the keys inside it are secret too.
pub fn in_member(mut fault: Fault, name: &Text, member: &Member) -> Fault {
    if member.sensitive && !fault.path.is_empty() {
        fault = Fault::new(format!("has a part that {}", fault.problem));
    }
    fault.under(Step::from(name))
}

/// "1 element", "2 elements".
pub fn count_of_elements(count: usize) -> String {
    format!("{count} element{}", if count == 1 { "" } else { "s" })
}
