//! Whether a provider's plan is consistent with the config.

use std::borrow::Cow;

use super::{
    compare::{all_fit, count_of_elements, equal, in_member},
    without_write_only,
};
use crate::cty::{Block, Fault, Member, Nested, Nesting, Step, Value, pairing::Pairing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rigor {
    /// Also looks inside sets: configured and planned elements must pair up.
    Strict,
    /// Only the checks that OpenTofu makes.
    OpenTofu,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Valid,
    /// Nothing was edited, yet the plan loses a configured set element. Applying it would do harm,
    /// and the next plan would undo it.
    Unstable(Fault),
    Invalid(Vec<Fault>),
}

const LOST: &str =
    "has an element in the program that is missing or altered in the provider's plan";

/// One way in which a plan contradicts the config.
struct Violation {
    kind: ViolationKind,
    fault: Fault,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ViolationKind {
    /// A configured set element has no partner in the plan.
    LostElement,
    Other,
}

impl Violation {
    fn new(problem: impl Into<String>) -> Self {
        Self { kind: ViolationKind::Other, fault: Fault::new(problem) }
    }

    fn map(self, change: impl FnOnce(Fault) -> Fault) -> Self {
        Self { fault: change(self.fault), ..self }
    }
}

/// Judges `planned`, given the values as [`propose`](super::propose) left them. The legacy SDK's
/// plans are exempt, so the caller does not ask about them.
pub fn check_plan(
    block: &Block,
    prior: &Value,
    config: &Value,
    proposed: &Value,
    planned: &Value,
    rigor: Rigor,
) -> Verdict {
    let violations = check_object(block, Versions { prior, config, planned }, rigor);
    let is_unedited = || {
        let stored = match block.holds_write_only {
            true => Cow::Owned(without_write_only(block, proposed.clone())),
            false => Cow::Borrowed(proposed),
        };
        equal(&stored, prior)
    };
    match violations.iter().find(|it| it.kind == ViolationKind::LostElement) {
        Some(lost) if is_unedited() => Verdict::Unstable(lost.fault.clone()),
        _ if violations.is_empty() => Verdict::Valid,
        _ => Verdict::Invalid(violations.into_iter().map(|it| it.fault).collect()),
    }
}

/// One position in the three values.
#[derive(Clone, Copy)]
struct Versions<'a> {
    prior: &'a Value,
    config: &'a Value,
    planned: &'a Value,
}

impl<'a> Versions<'a> {
    fn part(self, of: impl Fn(&'a Value) -> &'a Value) -> Self {
        Self { prior: of(self.prior), config: of(self.config), planned: of(self.planned) }
    }

    /// Says how the plan differs from the config, without looking inside either.
    fn mismatch(self) -> Vec<Violation> {
        vec![Violation::new(if self.config.is_null() {
            "is not set in the program, but the provider planned a value for it"
        } else if self.planned.is_null() {
            "is set in the program, but missing from the provider's plan"
        } else if self.config.is_unknown() {
            "is not known yet, but the provider planned a value for it"
        } else if self.planned.is_unknown() {
            "is set in the program, but unknown in the provider's plan"
        } else {
            "has another value in the provider's plan than in the program"
        })]
    }
}

fn check_object(block: &Block, at: Versions, rigor: Rigor) -> Vec<Violation> {
    if at.config.as_map().is_none() || at.planned.as_map().is_none() {
        return if equal(at.config, at.planned) { Vec::new() } else { at.mismatch() };
    }
    let members = block.members.iter().flat_map(|(name, member)| {
        let found = check_member(member, at.part(|object| object.get(name)), rigor);
        found.into_iter().map(move |it| it.map(|fault| in_member(fault, name, member)))
    });
    members.collect()
}

fn check_member(member: &Member, at: Versions, rigor: Rigor) -> Vec<Violation> {
    let Versions { prior, config, planned } = at;
    // The provider may say that the prior value means the same as the configured one.
    let keeps_prior =
        || !member.is_block() && !prior.is_null() && !config.is_null() && equal(planned, prior);
    let is_free = (member.computed && (config.is_null() || !member.is_settable()))
        || (member.write_only && planned.is_null());
    match &member.nested {
        _ if is_free || equal(planned, config) || keeps_prior() => Vec::new(),
        Some(nested) => check_nested(nested, at, rigor),
        None => at.mismatch(),
    }
}

fn check_nested(nested: &Nested, at: Versions, rigor: Rigor) -> Vec<Violation> {
    let check_element = |step: Step, at| {
        let found = check_object(&nested.block, at, rigor).into_iter();
        found.map(move |it| it.map(|fault| fault.under(step.clone())))
    };
    match (nested.nesting, at.config, at.planned) {
        (Nesting::Single | Nesting::Group, ..) => check_object(&nested.block, at, rigor),
        (_, Value::List(config), Value::List(planned)) if config.len() != planned.len() => {
            vec![miscount(config, planned)]
        }
        (_, Value::List(config), Value::List(_)) => (0..config.len())
            .flat_map(|i| check_element(i.into(), at.part(|list| list.at(i))))
            .collect(),
        (_, Value::Map(config), Value::Map(planned)) if !config.keys().eq(planned.keys()) => {
            vec![Violation::new("has other keys in the provider's plan than in the program")]
        }
        (_, Value::Map(config), Value::Map(_)) => config
            .keys()
            .flat_map(|key| check_element(key.into(), at.part(|map| map.get(key))))
            .collect(),
        (_, Value::Set(config), Value::Set(planned)) => {
            let strict = match rigor {
                Rigor::Strict => check_set_partners(&nested.block, at.prior, config, planned),
                Rigor::OpenTofu => None,
            };
            strict.or_else(|| check_set_size(nested, config, planned)).into_iter().collect()
        }
        _ => at.mismatch(),
    }
}

/// OpenTofu's only checks of a set: no unknown block, and a possible number of elements.
fn check_set_size(nested: &Nested, config: &[Value], planned: &[Value]) -> Option<Violation> {
    if nested.is_block {
        let unknown = planned.iter().any(Value::is_unknown);
        return unknown
            .then(|| Violation::new("has a wholly unknown element in the provider's plan"));
    }
    // Elements that hold an unknown may yet turn out to be the same.
    let fewest = |set: &[Value]| match set.iter().all(Value::is_wholly_known) {
        true => set.len(),
        false => 1,
    };
    (fewest(planned) > config.len() || fewest(config) > planned.len())
        .then(|| miscount(config, planned))
}

/// Each configured element needs a planned one that is consistent with it, and the reverse.
fn check_set_partners(
    block: &Block,
    prior: &Value,
    config: &[Value],
    planned: &[Value],
) -> Option<Violation> {
    let is_consistent = |prior: &Value, config: &Value, planned: &Value| {
        check_object(block, Versions { prior, config, planned }, Rigor::Strict).is_empty()
    };
    let fits = |config: &Value, planned: &Value| is_consistent(&Value::Null, config, planned);
    let pairing = Pairing::new(config, planned).by(fits);

    // The provider may have kept a prior value in place of a configured one. Such a planned element
    // is found by its likeness to the prior element.
    let lone: Vec<_> = pairing.lone_left().collect();
    let priors: Vec<_> = lone.iter().map(|&i| prior.at(i).clone()).collect();
    let spare: Vec<_> = pairing.lone_right().map(|i| planned[i].clone()).collect();
    let kept = Pairing::new(&priors, &spare).by_likeness().by_order();
    let unplanned: Vec<_> = (0..)
        .zip(lone.iter().map(|&i| &config[i]))
        .filter(|(i, config)| {
            !kept.partner(*i).is_some_and(|p| is_consistent(&priors[*i], config, p))
        })
        .map(|(_, config)| config)
        .collect();

    // Configured elements merge where a default makes them equal.
    if !all_fit(unplanned.iter().copied(), planned, fits) {
        Some(Violation { kind: ViolationKind::LostElement, ..Violation::new(LOST) })
    } else if config.len() - unplanned.len() == planned.len() {
        None
    } else if planned.len() > config.len() {
        Some(miscount(config, planned))
    } else {
        Some(Violation::new("has an element in the provider's plan that is not in the program"))
    }
}

fn miscount(config: &[Value], planned: &[Value]) -> Violation {
    let (configured, planned) = (count_of_elements(config.len()), planned.len());
    Violation::new(format!("has {configured} in the program, but {planned} in the provider's plan"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::{
        cty::testing::{block, value},
        plan::propose,
    };

    /// The verdicts of both rigors, the strict one first, as text.
    fn verdicts(schema: &Json, prior: Json, config: Json, planned: Json) -> [String; 2] {
        let block = block(schema.clone());
        let [mut prior, mut config, planned] =
            [prior, config, planned].map(|json| value(&block.ty, json));
        let proposed = propose(&block, &mut prior, &mut config);
        [Rigor::Strict, Rigor::OpenTofu].map(|rigor| {
            match check_plan(&block, &prior, &config, &proposed, &planned, rigor) {
                Verdict::Valid => "valid".into(),
                Verdict::Unstable(fault) => format!("unstable: {fault}"),
                Verdict::Invalid(faults) => itertools::join(faults, "; "),
            }
        })
    }

    fn of_members(kind: &str, prior: Json, config: Json, planned: Json) -> [String; 2] {
        let element = json!({"email": "string", "role optional computed": "string"});
        let prior = if prior.is_null() { prior } else { json!({"m": prior}) };
        let schema = json!({format!("m set {kind}"): element});
        verdicts(&schema, prior, json!({"m": config}), json!({"m": planned}))
    }

    #[test]
    fn an_attribute_is_configured_kept_or_computed() {
        let cases = json!([
            ["", null, "a", "a", "valid"],
            ["", "A", "a", "A", "valid"],
            ["", "A", null, "A", "is not set in the program"],
            ["", null, "a", "b", "has another value"],
            ["", null, "", null, "missing from"],
            ["", null, "?", "?", "valid"],
            ["", null, "?", "a", "is not known yet"],
            ["computed", "a", null, "?", "valid"],
            ["optional computed", null, "a", "?", "unknown in the provider's plan"],
            ["write_only", null, "a", null, "valid"],
        ]);
        for case in cases.as_array().unwrap() {
            let schema = json!({format!("x {}", case[0].as_str().unwrap()): "string"});
            let [prior, config, planned] = [1, 2, 3].map(|i| json!({"x": case[i]}));
            for verdict in verdicts(&schema, prior, config, planned) {
                assert!(verdict.contains(case[4].as_str().unwrap()), "{case}: {verdict}");
            }
        }
    }

    #[test]
    fn collections_keep_their_size_and_keys_and_every_fault_has_its_path() {
        let element = json!({"key": "string"});
        let schema = json!({
            "a list": element, "b list": element, "c map": element, "d single": element,
            "e list": element, "f map attribute sensitive": element,
        });
        let config =
            json!({"a": [{}, {}], "b": [{}], "c": {"k": {}}, "e": [], "f": {"hidden": {}}});
        let planned = json!({
            "a": [{}, {"key": "x"}], "b": [], "c": {"l": {}}, "d": {}, "e": "?",
            "f": {"hidden": {"key": "x"}},
        });
        let [strict, loose] = verdicts(&schema, json!(null), config, planned);
        assert_eq!(strict, loose);
        let unset = "is not set in the program, but the provider planned a value for it";
        assert_eq!(
            strict.split("; ").collect::<Vec<_>>(),
            [
                &format!("the value of a[1].key {unset}"),
                "the value of b has 1 element in the program, but 0 in the provider's plan",
                "the value of c has other keys in the provider's plan than in the program",
                &format!("the value of d {unset}"),
                "the value of e is set in the program, but unknown in the provider's plan",
                &format!("the value of f has a part that {unset}"),
            ]
        );
    }

    #[test]
    fn multiplied_elements_are_refused() {
        let refusal = "the value of m has 1 element in the program, but 2 in the provider's plan";
        let with_role = |kind, role| {
            let planned = json!([{"email": "a", "role": "MEMBER"}, {"email": "a", "role": role}]);
            of_members(kind, json!(null), json!([{"email": "a"}]), planned)
        };
        assert_eq!(with_role("attribute", "?"), [refusal, "valid"]);
        assert_eq!(with_role("attribute", "OWNER"), [refusal, refusal]);
        assert_eq!(with_role("block", "OWNER"), [refusal, "valid"]);
    }

    #[test]
    fn a_lost_element_is_unstable_without_an_edit_and_invalid_with_one() {
        let [b, c] = ["b", "c"].map(|email| json!({"email": email, "role": "MEMBER"}));
        let owner = json!({"email": "c", "role": "OWNER"});
        let verdicts =
            |prior| of_members("attribute", prior, json!([{"email": "b"}, owner]), json!([b, c]));
        let lost = format!("the value of m {LOST}");
        assert_eq!(verdicts(json!([b, owner])), [&format!("unstable: {lost}"), "valid"]);
        assert_eq!(verdicts(json!([owner])), [&lost, "valid"]);
    }

    #[test]
    fn elements_may_merge_but_not_make_room_for_an_unconfigured_one() {
        let member = json!({"email": "a", "role": "MEMBER"});
        let strict = |planned| {
            of_members("block", json!(null), json!([{"email": "a"}, member]), planned)[0].clone()
        };
        assert_eq!(strict(json!([member])), "valid");
        assert!(strict(json!([member, {"email": "z"}])).ends_with("that is not in the program"));
    }

    #[test]
    fn an_element_may_keep_a_prior_spelling() {
        let prior = json!([{"email": "a", "role": "X"}, {"email": "b", "role": "Y"}]);
        let config =
            json!([{"email": "B", "role": "Y"}, {"email": "A", "role": "X"}, {"email": "c"}]);
        let planned = json!([{"email": "c", "role": "?"}, prior[0], prior[1]]);
        assert_eq!(of_members("block", prior, config, planned), ["valid", "valid"]);
    }
}
