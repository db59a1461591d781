//! The operations together, on a scripted provider.

mod engine;
mod scripted;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use self::{
    engine::{Engine, Entry},
    scripted::Script,
};
use super::{Difference, Error, shared::limits};
use crate::{
    cty::Value,
    pulumi::{
        Property,
        testing::{properties, secret},
    },
    state::TAINT_KEY,
};

/// The paths, with `!` after those that replace, and then the order if it is delete first.
fn summary(difference: Option<Difference>) -> String {
    let Some(Difference { entries, deletes_first }) = difference else { return "same".into() };
    let paths =
        entries.iter().map(|(path, it)| format!("{path}{}", if it.replaces { "!" } else { "" }));
    paths.chain(deletes_first.then(|| "delete-first".into())).join(" ")
}

fn note(zone: &str, value: &str) -> Json {
    json!({"path": "a.txt", "zone": zone, "value": value})
}

fn drift(engine: &Engine, member: &str, text: &str) {
    for object in engine.provider.cloud().objects.values_mut() {
        *object.get_mut(member).unwrap() = Value::string(text);
    }
}

#[test]
fn a_refresh_shows_drift_and_never_a_replacement() {
    let engine = Engine::new("Thing");
    let before = engine.create(&json!({"name": "web", "zone": "a"}));
    let unchanged = engine.read(&before).unwrap();
    assert_eq!(unchanged.outputs, before.outputs);
    assert_eq!(summary(engine.diff(&unchanged, before.inputs.clone())), "same");

    drift(&engine, "zone", "b");
    let after = engine.read(&before).unwrap();
    assert_eq!(after.inputs["zone"], "b".into());
    assert_eq!(summary(engine.diff(&after, before.inputs.clone())), "zone");

    engine.provider.cloud().objects.clear();
    assert!(engine.read(&after).is_none());
}

#[test]
fn the_note_of_a_read_does_not_answer_the_question_about_a_dependent() {
    let engine = Engine::new("Thing");
    let entry = engine.read(&engine.create(&json!({"name": "web", "zone": "a"}))).unwrap();
    let asked = properties(json!({"name": "web", "zone": "?"}));
    assert_eq!(summary(engine.diff(&entry, asked)), "zone!");
}

#[test]
fn a_failed_create_is_stored_and_stays_tainted_until_it_is_replaced() {
    for (inputs, expected) in
        [(json!({"name": "web"}), "__tainted! delete-first"), (json!({}), "__tainted!")]
    {
        let engine = Engine::new("Thing");
        engine.script(Some(Script::AppliesWithError));
        let (entry, outcome) = engine.try_create(&inputs);
        assert_eq!(
            (outcome.unwrap_err().to_string(), &*entry.id),
            ("quota exceeded".into(), "id1")
        );
        engine.script(None);

        let mut entry = engine.read(&entry).unwrap();
        assert_eq!(summary(engine.preview(&entry, &inputs)), expected);
        entry.outputs.remove(TAINT_KEY).unwrap();
        assert_eq!(summary(engine.preview(&entry, &inputs)), "same");
    }
}

#[test]
fn a_failed_create_leaves_out_what_is_too_large_for_an_error() {
    let engine = Engine::new("Thing");
    engine.script(Some(Script::AppliesWithError));
    let (entry, _) = engine.try_create(&json!({"zone": "a", "value": "x".repeat(5 << 20)}));
    assert!(entry.outputs.contains_key("zone") && !entry.outputs.contains_key("value"));
    assert!(engine.take_warnings()[0].starts_with("`value` is too large"));

    let members = |member: Json| properties(json!({"list": vec![member; 140_000]}));
    assert!(limits::fits_in_an_error(&members(json!("x"))));
    assert!(!limits::fits_in_an_error(&members(secret(json!("x")))));
}

#[test]
fn a_failed_update_stores_what_the_cloud_has() {
    let edited = json!({"name": "web", "value": "new", "password": "new"});
    for (script, left) in [
        (Script::AppliesWithError, "same"),
        (Script::RefusesLikeLegacySdk, "password value delete-first"),
    ] {
        let engine = Engine::new("Thing");
        let mut entry = engine.create(&json!({"name": "web", "value": "old", "password": "old"}));
        let old_inputs = entry.inputs.clone();
        engine.script(Some(script));
        assert!(matches!(engine.update(&mut entry, &edited), Err(Error::Partial { .. })));
        engine.script(None);
        entry.inputs = old_inputs;
        assert_eq!(summary(engine.preview(&entry, &edited)), left);
    }
}

#[test]
fn a_delete_succeeds_only_if_the_provider_says_that_the_object_is_gone() {
    let engine = Engine::new("Thing");
    let entry = engine.create(&json!({}));
    engine.script(Some(Script::KeepsDeleted));
    assert!(engine.delete(&entry).unwrap_err().to_string().contains("still has the object"));
    engine.script(None);
    engine.delete(&entry).unwrap();
    assert_eq!(engine.take_calls(), ["create", "delete"]);
}

#[test]
fn a_replacement_deletes_first_if_it_keeps_a_given_name_or_the_package_says_so() {
    let order = |name: Json, new_name: Json, setting| {
        let mut engine = Engine::new("Thing");
        engine.bridge.package.deletes_first = setting;
        let named = |name: Json, zone| match name {
            Json::String(name) if name == "(made)" => json!({"zone": zone}),
            name => json!({"name": name, "zone": zone}),
        };
        let entry = engine.create(&named(name, "a"));
        summary(engine.preview(&entry, &named(new_name, "b")))
    };
    assert_eq!(order(json!("web"), json!("web"), false), "zone! delete-first");
    assert_eq!(order(json!("web"), json!("api"), false), "name! zone!");
    assert_eq!(order(json!("(made)"), json!("(made)"), false), "zone!");
    assert_eq!(order(json!(null), json!(null), false), "zone!");
    assert_eq!(order(json!(null), json!(null), true), "zone! delete-first");
}

#[test]
fn a_create_that_clashes_with_its_original_says_what_to_do() {
    let engine = Engine::new("Thing");
    engine.create(&json!({"name": "web"}));
    let error = engine.try_create(&json!({"name": "web"})).1.unwrap_err().to_string();
    assert!(
        error.starts_with("already exists") && error.contains("deleteBeforeReplace"),
        "{error}"
    );
}

#[test]
fn the_original_of_a_replacement_with_a_generated_id_is_deleted() {
    let engine = Engine::new("Thing");
    let [old, new] = [(); 2].map(|()| engine.create(&json!({"name": null})));
    engine.delete(&old).unwrap();
    assert_eq!((engine.in_cloud("id"), engine.take_warnings()), (vec![new.id], vec![]));
}

#[test]
fn a_replacement_that_was_created_first_outlives_the_delete_of_its_original() {
    for is_interrupted in [false, true] {
        // An equal object is not deleted at all. Another one is deleted, and made again.
        for (zone, calls) in [("a", &[][..]), ("b", &["read", "delete", "read", "create"])] {
            let engine = Engine::new("Note");
            let (old, new) = (engine.create(&note("a", "v")), engine.create(&note(zone, "v")));
            if is_interrupted {
                engine.restart();
                assert_eq!(summary(engine.preview(&new, &note(zone, "v"))), "same");
            }
            engine.take_calls();
            engine.delete(&old).unwrap();
            assert_eq!(engine.take_calls(), calls);
            assert_eq!(engine.in_cloud("zone"), [zone]);
            assert_eq!(engine.take_warnings().len(), usize::from(zone == "b"));

            engine.delete(&new).unwrap();
            assert!(engine.provider.cloud().objects.is_empty());
        }
    }
}

#[test]
fn a_replacement_that_cannot_be_made_again_under_its_id_is_an_error() {
    let engine = Engine::new("Slot");
    let (old, _) = (engine.create(&note("a", "v")), engine.create(&note("b", "v")));
    assert!(engine.delete(&old).unwrap_err().to_string().contains("pulumi up --refresh"));
    assert!(engine.provider.cloud().objects.is_empty(), "no object is left untracked");
}

#[test]
fn a_validation_with_no_answer_is_an_error_and_keeps_the_name() {
    let engine = Engine::new("Thing");
    let entry = engine.create(&json!({}));
    engine.script(Some(Script::ValidationBreaks));
    assert!(matches!(engine.check(&entry, &json!({})), Err(Error::Failed(_))));
    assert_eq!(engine.check(&entry, &json!({})).unwrap(), entry.inputs);
}

#[test]
fn a_made_name_that_the_plan_refuses_is_dropped() {
    let engine = Engine::new("Thing");
    let named = engine.create(&json!({"zone": "a"}));
    assert!(named.inputs.get("name").and_then(Property::as_str).unwrap().starts_with("web-"));

    engine.script(Some(Script::RefusesNames));
    assert_eq!(summary(engine.preview(&named, &json!({"zone": "b"}))), "name! zone!");
    let nameless = engine.check(&Entry::default(), &json!({"zone": "b"})).unwrap();
    assert_eq!(nameless, properties(json!({"zone": "b"})));
}
