//! Property tests over random schemas, with a model of a provider.

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::cty::{Block, Value, testing};

/// `state` with `replacement` in place of each computed attribute.
fn with_computed(block: &Block, mut state: Value, replacement: &Value) -> Value {
    for (name, member) in &block.members {
        match (state.get_mut(name), &member.nested) {
            (Some(value), Some(nested)) if member.is_settable() => {
                for object in nested.objects_mut(value) {
                    *object = with_computed(&nested.block, std::mem::take(object), replacement);
                }
            }
            (Some(value), _) if member.computed => *value = replacement.clone(),
            _ => {}
        }
    }
    state
}

fn with_sets_reversed(mut value: Value) -> Value {
    value.children_mut().for_each(|child| *child = with_sets_reversed(std::mem::take(child)));
    if let Value::Set(elements) = &mut value {
        elements.reverse();
    }
    value
}

fn two_values() -> impl Strategy<Value = (Arc<Block>, Value, Value)> {
    testing::any_block().prop_flat_map(|block| {
        let (prior, config) =
            (testing::block_value(&block, false), testing::block_value(&block, true));
        (Just(block), prior, config)
    })
}

proptest! {
    #![proptest_config(testing::seeded(256))]

    #[test]
    fn an_unedited_config_proposes_the_prior_state((block, state) in testing::block_and_value(false)) {
        let mut config = with_sets_reversed(with_computed(&block, state.clone(), &Value::Null));
        let proposed = propose(&block, &mut state.clone(), &mut config);
        prop_assert_eq!(action(&state, &proposed, &[]), Action::Same);
    }

    #[test]
    fn proposing_only_reorders_and_its_result_is_a_valid_plan((block, prior, config) in two_values()) {
        let config = with_computed(&block, config, &Value::Null);
        let (mut sent_prior, mut sent_config) = (prior.clone(), config.clone());
        let proposed = propose(&block, &mut sent_prior, &mut sent_config);
        prop_assert_eq!((&sent_prior, &sent_config), (&prior, &config));
        let planned = with_sets_reversed(proposed.clone());
        let verdict = check_plan(&block, &sent_prior, &sent_config, &proposed, &planned, Rigor::Strict);
        prop_assert_eq!(verdict, Verdict::Valid);
    }

    #[test]
    fn computed_members_may_turn_out_as_anything((block, state) in testing::block_and_value(false)) {
        let planned = with_sets_reversed(with_computed(&block, state.clone(), &Value::Unknown));
        prop_assert_eq!(check_applied(&block, &planned, &state), []);
    }

    #[test]
    fn a_wholly_known_plan_admits_only_itself((block, planned, mut applied) in two_values()) {
        applied.forget_unknowns();
        let [planned, applied] = [planned, applied].map(|value| fill_absent_blocks(&block, value.with_sorted_sets()));
        let is_same = action(&planned, &applied, &[]) == Action::Same;
        prop_assume!(!block.ty.holds_dynamic());
        prop_assert_eq!(check_applied(&block, &planned, &applied).is_empty(), is_same);
    }
}

#[test]
fn one_edit_among_ten_thousand_elements_leaves_the_others_alone() {
    let element = json!({"key": "string", "value": "string", "uid computed": "string"});
    let block = testing::block(json!({"rules set": element}));
    let rules = |rule: &dyn Fn(usize) -> serde_json::Value| {
        testing::value(&block.ty, json!({"rules": (0..10_000).map(rule).collect::<Vec<_>>()}))
    };
    let edited = |i| (i == 7).then_some("edited");
    let mut prior = with_sets_reversed(rules(&|i| json!({"key": i.to_string(), "uid": "made"})));
    let mut config = rules(&|i| json!({"key": i.to_string(), "value": edited(i)}));
    let with_new_uid = |uid: Option<&str>| {
        rules(&|i| {
            let uid = if i == 7 { uid } else { Some("made") };
            json!({"key": i.to_string(), "value": edited(i), "uid": uid})
        })
    };

    let proposed = propose(&block, &mut prior, &mut config);
    assert!(proposed == with_new_uid(None));
    let planned = with_sets_reversed(with_new_uid(Some("?")));
    assert_eq!(
        check_plan(&block, &prior, &config, &proposed, &planned, Rigor::Strict),
        Verdict::Valid
    );
    assert_eq!(check_applied(&block, &planned, &with_new_uid(Some("new"))), []);
}
