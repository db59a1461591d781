//! Whether a provider's plan can be applied as it is, after a repair, or not at all.

use super::{
    check_applied,
    compare::equal,
    unstable::Repair,
    validity::{Rigor, Versions, check_object},
    without_write_only,
};
use crate::cty::{Block, Fault, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Valid,
    Unstable(Unstable),
    Invalid(Vec<Fault>),
}

/// A plan whose only fault is that it alters configured values in sets that were not edited.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unstable {
    /// One for each such set.
    pub faults: Vec<Fault>,
    /// The plan without those alterations.
    pub planned: Value,
    /// Present if nothing was edited, and all that the plan still changes is unknown.
    pub probe: Option<Probe>,
}

/// The Framework makes computed values unknown whenever a plan changes anything, so the unknowns may
/// be only a side effect of the unstable sets. A second plan tells, made from a config that gives the
/// provider no cause to alter those sets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Probe {
    pub config: Value,
}

impl Probe {
    /// Whether `planned`, the provider's plan for this config, has a change of its own.
    pub fn finds_change(&self, block: &Block, prior: &Value, planned: &Value) -> bool {
        let at = Versions { prior, config: &self.config, planned };
        !equal(prior, planned) && check_object(block, at, Rigor::Strict).is_empty()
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
    let faults_of = |planned| check_object(block, Versions { prior, config, planned }, rigor);
    let faults = faults_of(planned);
    if faults.is_empty() {
        return Verdict::Valid;
    }
    if rigor == Rigor::OpenTofu {
        return Verdict::Invalid(faults);
    }

    let proposed = &without_write_only(block, proposed.clone());
    let (mut full_config, mut repaired) = (config.clone(), planned.clone());
    let unstable_sets =
        Repair { prior, proposed, config: &mut full_config, planned: &mut repaired }.object(block);
    let remaining = faults_of(&repaired);
    if !remaining.is_empty() {
        return Verdict::Invalid(remaining);
    }
    let changes_only_unknowns = equal(proposed, prior)
        && !equal(&repaired, prior)
        && check_applied(block, &repaired, prior).is_empty();
    Verdict::Unstable(Unstable {
        faults: unstable_sets,
        planned: repaired,
        probe: changes_only_unknowns.then_some(Probe { config: full_config }),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::{
        cty::testing::{block, value},
        plan::{propose, validity::LOST},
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
                Verdict::Unstable(it) => format!("unstable: {}", itertools::join(it.faults, "; ")),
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

    /// The repaired plan for `b` and the owners `c` and `d`, and whether it needs a probe. The provider
    /// plans the default role for all three, and an unknown for each computed member.
    fn repair(config: Json, planned: Json) -> (Json, bool) {
        let element = json!({"email": "string", "role optional computed": "string", "uid computed": "string"});
        let block = block(json!({
            "group list": {"m set": element},
            "size optional computed": "string",
            "serial computed": "string",
        }));
        let state = |roles: [&str; 3], uid: &str, size: &Json, serial: &str| {
            let member = |(email, role)| json!({"email": email, "role": role, "uid": uid});
            let m: Json = ["b", "c", "d"].into_iter().zip(roles).map(member).collect();
            value(&block.ty, json!({"group": [{"m": m}], "size": size, "serial": serial}))
        };
        let mut prior = state(["MEMBER", "OWNER", "OWNER"], "1", &json!("big"), "1");
        let planned = state(["MEMBER"; 3], "?", &planned["size"], "?");
        let m = json!([{"email": "b"}, {"email": "c", "role": "OWNER"}, {"email": "d", "role": config["d"]}]);
        let mut config = value(&block.ty, json!({"group": [{"m": m}], "size": config["size"]}));
        let proposed = propose(&block, &mut prior, &mut config);
        let verdict = check_plan(&block, &prior, &config, &proposed, &planned, Rigor::Strict);
        let Verdict::Unstable(unstable) = verdict else { panic!("{verdict:?}") };
        assert_eq!(unstable.faults[0].path, ["group".into(), 0.into(), "m".into()]);
        let members = unstable.planned.get("group").at(0).get("m").children();
        let roles: Json = members.map(|member| member.get("role").as_str()).collect();
        (json!([roles, unstable.planned.get("size").as_str()]), unstable.probe.is_some())
    }

    #[test]
    fn only_the_unstable_values_are_left_out_of_a_plan() {
        let kept = ["MEMBER", "OWNER", "OWNER"];
        let cases = json!([
            [{"d": "OWNER", "size": "big"}, {"size": "big"}, [kept, "big"], true],
            [{"d": "OWNER", "size": "huge"}, {"size": "huge"}, [kept, "huge"], false],
            [{"d": "OWNER"}, {"size": "default"}, [kept, "default"], false],
            [{"size": "big"}, {"size": "big"}, [["MEMBER", "OWNER", "MEMBER"], "big"], false],
        ]);
        for case in cases.as_array().unwrap() {
            let expected = (case[2].clone(), case[3] == true);
            assert_eq!(repair(case[0].clone(), case[1].clone()), expected, "{case}");
        }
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
