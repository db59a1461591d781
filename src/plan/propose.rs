//! The proposed new state: the config, with what the provider computed last time.

use std::mem;

use super::compare::equal;
use crate::cty::{Block, Member, Nested, Nesting, Value, pairing::Pairing};

/// The state to propose to the provider. `prior` is null for a create.
///
/// The Plugin Framework assumes that one index means the same element in the config, the proposal
/// and the prior state, even in a set. So this reorders the sets of `prior` and `config` to match.
pub fn propose(block: &Block, prior: &mut Value, config: &mut Value) -> Value {
    align(block, prior, config);
    merge(block, prior, config)
}

fn align(block: &Block, prior: &mut Value, config: &mut Value) {
    for (name, member) in &block.members {
        let Some(Nested { nesting, block, .. }) = &member.nested else { continue };
        let (Some(prior), Some(config)) = (prior.get_mut(name), config.get_mut(name)) else {
            continue;
        };
        if let (Value::Set(prior), Value::Set(config)) = (&mut *prior, &mut *config) {
            align_set(block, prior, config);
        }
        match (nesting, prior, config) {
            (Nesting::Single | Nesting::Group, prior, config) => align(block, prior, config),
            (_, Value::Map(prior), Value::Map(config)) => {
                for (key, config) in config {
                    if let Some(prior) = prior.get_mut(key) {
                        align(block, prior, config);
                    }
                }
            }
            (_, prior, config) => {
                for (prior, config) in prior.children_mut().zip(config.children_mut()) {
                    align(block, prior, config);
                }
            }
        }
    }
}

/// Puts partners at the same index, in the config's order. An edited element's partner is the prior
/// element most like it. The surplus elements of the longer side go last.
fn align_set(block: &Block, prior: &mut Vec<Value>, config: &mut Vec<Value>) {
    if prior.is_empty() || config.is_empty() || prior.len() + config.len() == 2 {
        return;
    }
    // Equal elements go first. Otherwise a config element that sets fewer members could take the
    // prior element of one that sets them all, and the two would be proposed as duplicates.
    let pairing = Pairing::new(config, prior)
        .by_equality()
        .by(|config, prior| could_result_in(block, config, prior))
        .by_likeness()
        .by_order();
    let pairs = pairing.of_left.iter().enumerate().filter_map(|(c, p)| Some((c, (*p)?)));
    let (mut config_order, mut prior_order): (Vec<_>, Vec<_>) = pairs.unzip();
    config_order.extend(pairing.lone_left());
    prior_order.extend(pairing.lone_right());
    for (elements, order) in [(config, config_order), (prior, prior_order)] {
        *elements = order.into_iter().map(|index| mem::take(&mut elements[index])).collect();
    }
}

/// Whether `prior` could be the result of `config`: they differ only in what the provider computes.
fn could_result_in(block: &Block, config: &Value, prior: &Value) -> bool {
    if config.as_map().is_none() || prior.as_map().is_none() {
        return equal(config, prior);
    }
    block.members.iter().all(|(name, member)| {
        let (config, prior) = (config.get(name), prior.get(name));
        match &member.nested {
            _ if member.write_only || keeps_prior(member, config, prior) => true,
            Some(nested) => nested_could_result_in(nested, config, prior),
            None => equal(config, prior),
        }
    })
}

fn nested_could_result_in(nested: &Nested, config: &Value, prior: &Value) -> bool {
    let fits = |config: &Value, prior: &Value| could_result_in(&nested.block, config, prior);
    match (nested.nesting, config, prior) {
        (Nesting::Single | Nesting::Group, ..) => fits(config, prior),
        (_, Value::List(config), Value::List(prior)) => {
            config.len() == prior.len() && config.iter().zip(prior).all(|(c, p)| fits(c, p))
        }
        (_, Value::Map(config), Value::Map(prior)) => {
            config.keys().eq(prior.keys())
                && config.values().zip(prior.values()).all(|(c, p)| fits(c, p))
        }
        (_, Value::Set(config), Value::Set(prior)) => {
            config.len() == prior.len()
                && Pairing::new(config, prior).by(fits).lone_left().next().is_none()
        }
        _ => equal(config, prior),
    }
}

/// Whether the member is computed and not configured, so that its prior value is proposed. The
/// exception is a prior value with a non-computed part: the user has set that, and now removed it.
fn keeps_prior(member: &Member, config: &Value, prior: &Value) -> bool {
    member.computed && config.is_null() && !(member.optional && holds_configured(member, prior))
}

fn holds_configured(member: &Member, value: &Value) -> bool {
    let Some(nested) = &member.nested else { return false };
    let in_object = |object: &Value| {
        nested.block.members.iter().any(|(name, member)| {
            let value = object.get(name);
            let is_there = !value.is_null() && !value.is_unknown();
            is_there && (!member.computed || holds_configured(member, value))
        })
    };
    match nested.nesting {
        Nesting::Single | Nesting::Group => in_object(value),
        Nesting::List | Nesting::Set | Nesting::Map => value.children().any(in_object),
    }
}

/// `config` with the computed values of `prior`. Their sets must be aligned.
fn merge(block: &Block, prior: &Value, config: &Value) -> Value {
    if prior.is_null() || config.as_map().is_none() {
        return config.clone();
    }
    block.build(|name, member| {
        let (config, prior) = (config.get(name), prior.get(name));
        match &member.nested {
            _ if keeps_prior(member, config, prior) => prior.clone(),
            Some(nested) => merge_nested(nested, prior, config),
            None => config.clone(),
        }
    })
}

fn merge_nested(Nested { nesting, block, .. }: &Nested, prior: &Value, config: &Value) -> Value {
    match (nesting, config) {
        (Nesting::Single | Nesting::Group, _) => merge(block, prior, config),
        (_, Value::List(elements)) => Value::List(
            (0..).zip(elements).map(|(i, element)| merge(block, prior.at(i), element)).collect(),
        ),
        (_, Value::Map(elements)) => {
            let entries = elements.iter();
            Value::Map(entries.map(|(k, e)| (k.clone(), merge(block, prior.get(k), e))).collect())
        }
        (_, Value::Set(elements)) => {
            // An edited element is a new one: nothing that was computed for the old one carries over.
            let merged = (0..).zip(elements).map(|(i, element)| match prior.at(i) {
                prior if could_result_in(block, element, prior) => merge(block, prior, element),
                _ => element.clone(),
            });
            Value::Set(merged.collect())
        }
        _ => config.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::cty::testing::{block, value};

    #[track_caller]
    fn check(schema: &Json, prior: Json, config: Json, expected: Json) {
        let block = block(schema.clone());
        let [mut prior, mut config, expected] =
            [prior, config, expected].map(|json| value(&block.ty, json));
        assert_eq!(propose(&block, &mut prior, &mut config), expected);
    }

    /// The keys of `rules` in the config, the proposal and the prior state, as they would be sent.
    fn orders(prior: Json, config: Json) -> [String; 3] {
        let element = json!({"key": "string", "value": "string", "uid computed": "string"});
        let block = block(json!({"rules set": element}));
        let [mut prior, mut config] =
            [prior, config].map(|rules| value(&block.ty, json!({"rules": rules})));
        let proposed = propose(&block, &mut prior, &mut config);
        [config, proposed, prior].map(|object| {
            object.get("rules").children().filter_map(|rule| rule.get("key").as_str()).collect()
        })
    }

    #[test]
    fn only_computed_members_left_out_keep_their_prior_value() {
        let schema = json!({
            "a": "string", "b computed": "string", "c optional computed": "string",
            "d optional computed": "string", "e optional computed": "string", "f write_only": "string",
        });
        let config = json!({"d": "", "e": "?", "f": "secret"});
        check(&schema, json!(null), config.clone(), config.clone());
        check(
            &schema,
            json!({"a": "1", "b": "2", "c": "3", "d": "4", "e": "5"}),
            config,
            json!({"b": "2", "c": "3", "d": "", "e": "?", "f": "secret"}),
        );
    }

    #[test]
    fn lists_go_by_index_and_maps_by_key() {
        let element = json!({"key": "string", "uid computed": "string"});
        check(
            &json!({"l list": element, "m map": element, "s single": element, "u list": element}),
            json!({
                "l": [{"key": "a", "uid": "1"}], "m": {"a": {"uid": "2"}, "b": {"uid": "3"}},
                "s": {"uid": "4"}, "u": [{"uid": "5"}],
            }),
            json!({"l": [{"key": "x"}, {"key": "a"}], "m": {"b": {}, "c": {}}, "u": "?"}),
            json!({
                "l": [{"key": "x", "uid": "1"}, {"key": "a"}], "m": {"b": {"uid": "3"}, "c": {}},
                "u": "?",
            }),
        );
    }

    #[test]
    fn a_removed_nested_attribute_is_not_taken_for_a_computed_one() {
        let element = json!({"key": "string", "uid computed": "string"});
        let schema = json!({"o list attribute optional computed": element});
        check(&schema, json!({"o": [{"key": "a", "uid": "1"}]}), json!({}), json!({}));
        check(&schema, json!({"o": [{"uid": "1"}]}), json!({}), json!({"o": [{"uid": "1"}]}));
    }

    #[test]
    fn an_empty_element_does_not_take_the_partner_of_a_full_one() {
        let id = "id optional computed";
        let schema = json!({"set set": {id: "string", "list list": {id: "string"}}});
        let prior = json!({"set": [{"id": "1", "list": []}, {"id": "2", "list": [{"id": "3"}]}]});
        let config = json!({"set": [{"list": [{}]}, {"list": []}]});
        check(&schema, prior.clone(), config, prior);

        let prior = json!({"set": [{"id": "a", "list": []}, {"id": "made", "list": []}]});
        let config = json!({"set": [{"list": []}, {"id": "a", "list": []}]});
        check(&schema, prior.clone(), config, prior);
    }

    #[test]
    fn computed_members_of_inner_sets_are_kept() {
        let schema =
            json!({"outer set": {"inner set": {"key": "string", "uid computed": "string"}}});
        let prior =
            json!({"outer": [{"inner": [{"key": "a", "uid": "1"}, {"key": "b", "uid": "2"}]}]});
        let config = json!({"outer": [{"inner": [{"key": "b"}, {"key": "a"}]}]});
        check(&schema, prior.clone(), config, prior);
    }

    #[test]
    fn an_edited_or_unknown_element_starts_afresh() {
        check(
            &json!({"s set": {"key": "string", "value": "string", "uid computed": "string"}}),
            json!({"s": [{"key": "a", "uid": "1"}, {"key": "b", "uid": "2"}, {"key": "c", "uid": "3"}]}),
            json!({"s": [{"key": "a", "value": "x"}, {"key": "b"}, {"key": "?"}]}),
            json!({"s": [{"key": "a", "value": "x"}, {"key": "b", "uid": "2"}, {"key": "?"}]}),
        );
    }

    #[test]
    fn partners_stand_at_one_index() {
        let prior = json!([{"key": "c", "uid": "1"}, {"key": "b", "uid": "2"}]);
        let added = json!([{"key": "a"}, {"key": "b"}, {"key": "c"}]);
        assert_eq!(orders(prior.clone(), added), ["bca", "bca", "bc"]);
        assert_eq!(orders(prior.clone(), json!([{"key": "b"}])), ["b", "b", "bc"]);
        let edited = json!([{"key": "a"}, {"key": "b", "value": "x"}, {"key": "c", "value": "x"}]);
        assert_eq!(orders(prior, edited), ["bca", "bca", "bc"]);
    }
}
