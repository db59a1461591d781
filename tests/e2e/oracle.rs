//! The same edits under OpenTofu and under Trestle must give the provider the same requests, and
//! end in the same action, state and cloud. docs/opentofu.md lists the exceptions.

mod edits;
mod shape;
mod sides;

use std::collections::BTreeMap;

use itertools::Itertools;

use self::edits::{ROUNDS, Walk};
use self::shape::{Shape, items};
use self::sides::{Outcome, Remarks, UnderTofu, UnderTrestle};
use crate::support::*;

/// Each type that has every nesting, with the element member that only it has.
const KINDS: [(&str, &str); 4] =
    [("plain", "weight"), ("computed", "zone"), ("defaulted", "role"), ("replacing", "pin")];

/// Types that get random edits, beside those in `KINDS`.
const COMMON_TYPES: [&str; 3] = ["thing", "values", "normalising"];

#[test]
fn a_legacy_provider_sees_opentofu() {
    let places = [
        "single_block",
        "single_set_block",
        "list_blocks",
        "set_blocks",
        "list_blocks.inner_sets",
        "set_blocks.inner_lists",
        "set_blocks.inner_sets",
    ];
    let tours =
        KINDS.iter().cartesian_product(places).map(|(&(kind, it), place)| (kind, place, it));
    let tours = tours.chain([("plain", "list_items", "weight"), ("plain", "set_items", "weight")]);
    let random = KINDS.iter().map(|kind| kind.0).chain(COMMON_TYPES);
    let tally = compare("sdk", tours, random);
    assert!(tally[&Likeness::Identical] >= 500);
    assert_eq!(tally.into_keys().collect_vec(), [Likeness::Identical]);
}

#[test]
fn a_framework_provider_sees_opentofu_except_in_sets() {
    let places = [
        "single_block",
        "single_item",
        "list_blocks",
        "map_items",
        "set_blocks",
        "set_items",
        "list_items.inner_sets",
        "set_blocks.inner_lists",
        "set_items.inner_sets",
    ];
    let tours =
        KINDS.iter().cartesian_product(places).map(|(&(kind, it), place)| (kind, place, it));
    let groups = ["members", "static_members"];
    let tours = tours.chain(groups.map(|kind| (kind, "members", "role")));
    let random =
        KINDS.iter().map(|kind| kind.0).chain(COMMON_TYPES).chain(groups).chain(["nested"]);
    let tally = compare("fw", tours, random);
    assert!(tally[&Likeness::Identical] >= 500);
    assert_eq!(tally.len(), 4, "a documented difference no longer occurs: {tally:?}");
}

#[test]
fn a_bare_provider_sees_opentofu() {
    let tours = ["map_blocks", "group_block", "single_block"].map(|it| ("blocks", it, "value"));
    let tally = compare("raw", tours, ["blocks"]);
    assert_eq!(tally.into_keys().collect_vec(), [Likeness::Identical]);
}

/// How one transition under Trestle relates to the same one under OpenTofu.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// Identical, except for the order of sets.
    Identical,
    /// Identical, and an error.
    BothFail,
    /// The proposals differ, in nothing but the computed members of set elements.
    Pairing,
    /// The provider planned differently for the same values, because sets came in another order.
    Order,
    /// OpenTofu took a plan that lost a configured set element, and Trestle did not.
    LostElement,
}

/// Runs tours of `(type, place, special member)`, and random edits of some types. Set
/// `ORACLE_SEEDS` to a range such as `10..40` for other random edits than the usual ones.
fn compare<'a>(
    provider: &str,
    tours: impl IntoIterator<Item = (&'a str, &'a str, &'a str)>,
    random: impl IntoIterator<Item = &'a str>,
) -> BTreeMap<Likeness, usize> {
    let package = Package::test(provider);
    let (tofu, mut trestle) = (UnderTofu::new(&package), UnderTrestle::new(&package));
    let shapes = tofu.shapes();
    let type_of = |kind| shapes.get_key_value(&format!("{provider}_{kind}")).unwrap();
    let seeds = std::env::var("ORACLE_SEEDS").unwrap_or("0..1".into());
    let (first, end) = seeds.split("..").map(|it| it.parse().unwrap()).collect_tuple().unwrap();

    let mut walks = Vec::new();
    for (kind, place, special) in tours {
        let (name, shape) = type_of(kind);
        walks.push(Walk::tour(name, shape, place, special));
    }
    for (name, shape) in random.into_iter().map(type_of) {
        walks.extend((first..end).map(|seed| Walk::random(name, shape, seed)));
    }

    let (mut tally, mut failures) = (BTreeMap::new(), Vec::new());
    for round in 0..ROUNDS {
        let outcomes = trestle.round(&walks, round).into_iter().zip(tofu.round(&walks, round));
        let mut parted = Vec::new();
        for (walk, ((ours, remarks), theirs)) in walks.iter().zip(outcomes) {
            let transition = Transition { walk, round, ours: &ours, theirs: &theirs, remarks };
            match transition.judge() {
                Ok(likeness) => *tally.entry(likeness).or_default() += 1,
                Err(reason) => failures.push(transition.report(reason)),
            }
            let [a, b] = [&ours, &theirs].map(|outcome| outcome.sorted(&walk.shape));
            if (a.state, a.private, a.cloud) != (b.state, b.private, b.cloud)
                || theirs.action == "error"
            {
                parted.push((walk, ours));
            }
        }
        tofu.adopt(&parted);
    }
    eprintln!("{provider}: {tally:?}");
    assert!(failures.is_empty(), "{} failed:\n\n{}", failures.len(), failures.join("\n\n"));
    tally
}

struct Transition<'a> {
    walk: &'a Walk,
    round: usize,
    ours: &'a Outcome,
    theirs: &'a Outcome,
    remarks: Remarks,
}

impl Transition<'_> {
    /// Trestle's and OpenTofu's, without what is meant to differ in every transition.
    fn outcomes(&self) -> [Outcome; 2] {
        [self.ours, self.theirs].map(|outcome| {
            let mut outcome = outcome.sorted(&self.walk.shape);
            // Pulumi does not say that a delete is half of a replacement, so it is an ordinary one.
            if outcome.requests.contains_key("plan update") {
                outcome.requests.remove("plan delete");
                outcome
                    .requests
                    .entry("delete".into())
                    .and_modify(|it| it["planned_private"] = Value::Null);
            }
            // After "no change" OpenTofu stores the state as the provider loaded it. Pulumi stores
            // nothing, and the legacy SDK's loading turns some nulls into empty blocks.
            if outcome.action == "same" && self.is_legacy() {
                outcome.state = first_plan(&outcome)["prior_state"].clone();
            }
            outcome
        })
    }

    fn is_legacy(&self) -> bool {
        self.walk.type_name.starts_with("sdk")
    }

    fn judge(&self) -> Result<Likeness, &'static str> {
        let shape = &self.walk.shape;
        let [ours, theirs] = self.outcomes();
        let is_legacy = self.is_legacy();
        if !is_legacy && ours.action != "error" {
            self.keeps_to_the_program(&ours)?;
        }
        if ours == theirs {
            return Ok(if ours.action == "error" {
                Likeness::BothFail
            } else {
                Likeness::Identical
            });
        }

        let (our_plan, their_plan) = (first_plan(&ours), first_plan(&theirs));
        let without_proposed = |plan| merged(plan, json!({"proposed_new_state": null}));
        require(without_proposed(our_plan) == without_proposed(their_plan), "the plans differ")?;
        let proposals = [our_plan, their_plan].map(|plan| &plan["proposed_new_state"]);
        let [a, b] = proposals.map(|proposal| shape.without_computed_in_sets(proposal));
        require(a == b, "the proposals differ in more than computed members of set elements")?;

        if self.remarks.messages.contains("missing or altered in the provider's plan") {
            require(self.walk.type_name == "fw_static_members", "a sound plan was refused")?;
            if let Some(update) = ours.requests.get("update") {
                let config = &self.walk.configs[self.round];
                let is_repaired = shape.holds(&update["planned_state"], config);
                require(is_repaired, "the faulty plan was applied")?;
            }
            return Ok(Likeness::LostElement);
        }
        require(ours.action != "error", "only Trestle failed")?;
        if is_legacy {
            let ends = [&ours, &theirs].map(|it| (&it.action, &it.state, &it.cloud));
            require(ends[0] == ends[1], "the results differ")?;
        }
        if proposals[0] != proposals[1] {
            return Ok(Likeness::Pairing);
        }
        let is_reordered = first_plan(self.ours) != first_plan(self.theirs);
        let answers_by_index = ["defaulted", "replacing", "members", "nested"];
        require(is_reordered && !is_legacy, "the same plan had different results")?;
        require(
            answers_by_index.iter().any(|kind| self.walk.type_name == format!("fw_{kind}")),
            "order mattered to a resource without plan modifiers in its sets",
        )?;
        Ok(Likeness::Order)
    }

    /// What must hold even where Trestle departs from OpenTofu: the state holds the program, set elements that
    /// were not edited stay as they were, and the next preview is empty.
    fn keeps_to_the_program(&self, ours: &Outcome) -> Result<(), &'static str> {
        let (shape, config) = (&self.walk.shape, &self.walk.configs[self.round]);
        let ignores_case = self.walk.type_name == "fw_normalising";
        require(ignores_case || shape.holds(&ours.state, config), "the state lacks a value")?;
        require(self.remarks.next_action == "same", "the next preview is not empty")?;
        if ours.action != "update" || self.walk.type_name == "fw_static_members" {
            return Ok(());
        }
        let (before, prior) =
            (&self.walk.configs[self.round - 1], &first_plan(ours)["prior_state"]);
        for (name, member) in shape.members() {
            let Shape::Set(element) = &member.shape else { continue };
            for untouched in
                items(&config[name]).iter().filter(|it| items(&before[name]).contains(it))
            {
                let mut kept =
                    items(&ours.state[name]).iter().filter(|it| items(&prior[name]).contains(it));
                require(
                    kept.any(|it| element.holds(it, untouched)),
                    "an unedited element changed",
                )?;
            }
        }
        Ok(())
    }

    fn report(&self, reason: &str) -> String {
        let Self { walk, round, remarks, .. } = self;
        let [ours, theirs] = self.outcomes().map(|outcome| json!(outcome));
        let mut lines = vec![format!("{}, round {round}: {reason} {remarks:?}", walk.name)];
        lines.extend(round.checked_sub(1).map(|round| format!("  from {}", walk.configs[round])));
        lines.push(format!("  to   {}", walk.configs[*round]));
        differences("", &ours, &theirs, &mut lines);
        lines.join("\n")
    }
}

/// The request that decides the action.
fn first_plan(outcome: &Outcome) -> &Value {
    let kinds = ["plan update", "plan create", "plan delete"];
    kinds.iter().find_map(|kind| outcome.requests.get(*kind)).unwrap_or(&Value::Null)
}

fn require(condition: bool, otherwise: &'static str) -> Result<(), &'static str> {
    condition.then_some(()).ok_or(otherwise)
}

fn differences(path: &str, ours: &Value, theirs: &Value, lines: &mut Vec<String>) {
    match (ours, theirs) {
        _ if ours == theirs => {}
        (Value::Object(a), Value::Object(b)) => {
            for key in a.keys().chain(b.keys()).unique() {
                differences(&format!("{path}/{key}"), &ours[key], &theirs[key], lines);
            }
        }
        _ => lines.push(format!("  {path}\n    Trestle  {ours}\n    OpenTofu {theirs}")),
    }
}
