//! Whether a plan leaves an existing object alone, updates it or replaces it.

use super::compare::equal;
use crate::cty::{Block, Fault, Nesting, Path, Step, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Same,
    Update,
    Replace,
}

/// `replace_paths` are those that [`replace_paths`] kept. Any unknown is a change.
pub fn action(prior: &Value, planned: &Value, replace_paths: &[Path]) -> Action {
    if !replace_paths.is_empty() {
        Action::Replace
    } else if equal(prior, planned) {
        Action::Same
    } else {
        Action::Update
    }
}

/// The `claimed` paths (the provider's `requires_replace`) whose value really changes, sorted.
/// A write-only value is in no state and cannot be compared, so its path is always kept.
pub fn replace_paths(
    block: &Block,
    prior: &Value,
    planned: &Value,
    claimed: &[Path],
) -> Result<Vec<Path>, Fault> {
    if prior.is_null() {
        return Ok(Vec::new());
    }
    let mut kept = Vec::new();
    for path in claimed {
        let changes = match (prior.find(path), planned.find(path)) {
            _ if is_write_only(block, path) => true,
            (None, None) => {
                let problem = "forces a replacement, says the provider, but does not exist";
                return Err(Fault { path: path.clone(), problem: problem.into() });
            }
            (old, new) => !equal(old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null)),
        };
        kept.extend(changes.then(|| path.clone()));
    }
    kept.sort();
    kept.dedup();
    Ok(kept)
}

fn is_write_only(block: &Block, path: &[Step]) -> bool {
    let [Step::Key(name), rest @ ..] = path else { return false };
    let Some(member) = block.members.get(name) else { return false };
    member.write_only
        || member.nested.as_ref().is_some_and(|nested| match (nested.nesting, rest) {
            (Nesting::Single | Nesting::Group, rest) | (_, [_, rest @ ..]) => {
                is_write_only(&nested.block, rest)
            }
            (_, []) => false,
        })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::cty::{
        Type,
        testing::{block, value},
    };

    fn decide(prior: Json, planned: Json, claimed: &str) -> Result<Action, Fault> {
        let rule = json!({"pin": "string", "key write_only": "string"});
        let block = block(json!({"id computed": "string", "size": "number", "rules list": rule}));
        let [prior, planned] = [prior, planned].map(|json| value(&block.ty, json));
        let step = |step: &str| step.parse::<usize>().map_or_else(|_| step.into(), Step::from);
        let claimed = [claimed.split('.').map(step).collect()];
        Ok(action(&prior, &planned, &replace_paths(&block, &prior, &planned, &claimed)?))
    }

    #[test]
    fn a_claimed_path_replaces_only_if_it_changes() {
        let prior = json!({"id": "a", "rules": [{}]});
        let cases = [
            (prior.clone(), "id", Action::Same),
            (json!({"id": "a", "size": 0, "rules": [{}]}), "id", Action::Update),
            (json!({"id": "?", "rules": [{}]}), "size", Action::Update),
            (json!({"id": "?", "rules": [{}]}), "id", Action::Replace),
            (json!({"id": "a", "rules": [{}, {}]}), "rules.1.pin", Action::Update),
            (json!({"id": "a", "rules": [{}, {"pin": ""}]}), "rules.1.pin", Action::Replace),
            (json!({"id": "a", "rules": "?"}), "rules.0.pin", Action::Replace),
            (prior.clone(), "rules.0.key", Action::Replace),
        ];
        for (planned, claimed, expected) in cases {
            assert_eq!(decide(prior.clone(), planned, claimed), Ok(expected), "{claimed}");
        }
    }

    #[test]
    fn a_path_that_exists_on_neither_side_is_a_fault_except_in_a_create() {
        let state = json!({"rules": []});
        let fault = decide(state.clone(), state.clone(), "rules.0.pin").unwrap_err();
        assert_eq!(fault.path, ["rules".into(), 0.into(), "pin".into()]);
        assert_eq!(decide(json!(null), state, "rules.0.pin"), Ok(Action::Update));
    }

    #[test]
    fn the_type_of_a_dynamic_null_is_no_change() {
        let object = |member| Value::Map([("x".into(), member)].into_iter().collect());
        let typed = object(Value::typed(Type::String, Value::Null));
        assert_eq!(action(&typed, &object(Value::Null), &[]), Action::Same);
    }
}
