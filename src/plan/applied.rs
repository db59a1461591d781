//! Whether the result of an apply is consistent with its plan.

use super::compare::{all_fit, count_of_elements, in_member};
use crate::cty::{Block, Fault, Nested, Nesting, Step, Value, pairing::Pairing};

/// Where `applied` contradicts what was known in `planned`. The legacy SDK's results are exempt.
pub fn check_applied(block: &Block, planned: &Value, applied: &Value) -> Vec<Fault> {
    if planned.as_map().is_none() || applied.as_map().is_none() {
        return value_faults(None, planned, applied);
    }
    let members = block.members.iter().flat_map(|(name, member)| {
        let (planned, applied) = (planned.get(name), applied.get(name));
        let faults = match &member.nested {
            Some(Nested { nesting: Nesting::Single | Nesting::Group, block, .. }) => {
                check_applied(block, planned, applied)
            }
            Some(Nested { is_block: true, .. }) if planned.is_null() || applied.is_null() => {
                Vec::new()
            }
            nested => value_faults(nested.as_ref().map(|n| &*n.block), planned, applied),
        };
        faults.into_iter().map(move |fault| in_member(fault, name, member))
    });
    members.collect()
}

/// Whether a planned collection of `element` objects equals `value` for some choice of its unknowns.
pub(super) fn may_become(element: &Block, planned: &Value, value: &Value) -> bool {
    value_faults(Some(element), planned, value).is_empty()
}

/// `element` is the schema of the elements, in a collection of nested objects.
fn value_faults(element: Option<&Block>, planned: &Value, applied: &Value) -> Vec<Fault> {
    let part_faults = |planned: &Value, applied: &Value| match element {
        Some(block) => check_applied(block, planned, applied),
        None => value_faults(None, planned, applied),
    };
    let under = |step: Step, planned, applied| {
        part_faults(planned, applied).into_iter().map(move |fault| fault.under(step.clone()))
    };
    let problem = match (planned.untyped(), applied.untyped()) {
        (Value::Unknown, _) => return Vec::new(),
        (Value::List(planned), Value::List(applied)) if planned.len() == applied.len() => {
            let pairs = planned.iter().zip(applied).enumerate();
            return pairs.flat_map(|(i, (p, a))| under(i.into(), p, a)).collect();
        }
        (Value::Map(planned), Value::Map(applied)) if planned.keys().eq(applied.keys()) => {
            let pairs = planned.iter().zip(applied.values());
            return pairs.flat_map(|((key, p), a)| under(key.into(), p, a)).collect();
        }
        (Value::Set(planned), Value::Set(applied)) if applied.len() <= planned.len() => {
            if sets_agree(planned, applied, |p, a| part_faults(p, a).is_empty()) {
                return Vec::new();
            }
            "came back with other elements than were planned".into()
        }
        (Value::List(planned), Value::List(applied))
        | (Value::Set(planned), Value::Set(applied)) => {
            let planned = count_of_elements(planned.len());
            format!("was planned with {planned}, but came back with {}", applied.len())
        }
        (Value::Map(_), Value::Map(_)) => "came back with other keys than were planned".into(),
        (planned, applied) if planned == applied => return Vec::new(),
        (Value::Null, _) => "was planned as absent, but came back with a value".into(),
        (_, Value::Null) => "was planned with a value, but came back absent".into(),
        (_, Value::Unknown) => "was planned with a value, but came back unknown".into(),
        _ => String::from("came back with another value than was planned"),
    };
    vec![Fault::new(problem)]
}

/// Each element needs a partner on the other side, which it may share: unknowns can turn out equal.
fn sets_agree(planned: &[Value], applied: &[Value], fits: impl Fn(&Value, &Value) -> bool) -> bool {
    if planned == applied {
        return true;
    }
    let pairing = Pairing::new(planned, applied).by(&fits);
    all_fit(pairing.lone_left().map(|i| &planned[i]), applied, &fits)
        && pairing.lone_right().all(|i| planned.iter().any(|planned| fits(planned, &applied[i])))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cty::testing::{block, value};

    #[test]
    fn only_unknowns_may_change() {
        let (list, set, map) = (["list", "string"], ["set", "string"], ["map", "string"]);
        let element = json!({"key": "string", "uid computed": "string"});
        let cases = json!([
            ["x", "string", "?", null, ""],
            ["x", "string", "a", "b", "x came back with another value than was planned"],
            ["x", "string", null, "", "x was planned as absent, but came back with a value"],
            ["x", "string", "a", "?", "x was planned with a value, but came back unknown"],
            ["x", list, [], null, "x was planned with a value, but came back absent"],
            ["x", list, ["?"], ["a", "b"], "x was planned with 1 element, but came back with 2"],
            ["x", list, ["?", "b"], ["a", "c"], "x[1] came back with another value than was planned"],
            ["x", map, {"a": ""}, {}, "x came back with other keys than were planned"],
            ["x sensitive", map, {"k": "a"}, {"k": "b"}, "x has a part that came back with another value than was planned"],
            ["x", set, ["?", "?", "a"], ["a"], ""],
            ["x", set, ["?"], ["a", "b"], "x was planned with 1 element, but came back with 2"],
            ["x", set, ["?", "a"], ["b", "c"], "x came back with other elements than were planned"],
            ["x list", element, [], null, ""],
            ["x list attribute", element, [], null, "x was planned with a value, but came back absent"],
            ["x single", element, {"key": "a"}, {}, "x.key was planned with a value, but came back absent"],
            ["x set", element, [{"key": "a", "uid": "?"}, {"key": "b", "uid": "?"}], [{"key": "b", "uid": "1"}, {"key": "a"}], ""],
            ["x set", element, [{"key": "a", "uid": "?"}, {"key": "a", "uid": "?"}], [{"key": "a"}, {"key": "b"}], "x came back with other elements than were planned"],
        ]);
        for case in cases.as_array().unwrap() {
            let block = block(json!({case[0].as_str().unwrap(): case[1]}));
            let [planned, applied] = [2, 3].map(|i| value(&block.ty, json!({"x": case[i]})));
            let faults = itertools::join(check_applied(&block, &planned, &applied), "; ");
            assert_eq!(faults.trim_start_matches("the value of "), case[4], "{case}");
        }
    }
}
