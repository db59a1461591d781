//! State that a static provider wrote, or will read.

use serde_json::json;

use super::*;
use crate::{
    pulumi::testing::properties,
    translate::mapped_tests::{disk, served},
};

/// The members of the state that are not null or empty.
fn reconstructed(outputs: Json) -> Json {
    let stored = Stored::open(properties(outputs)).unwrap();
    assert!(stored.damaged.is_empty());
    let state = stored.reconstruct(&disk().object, 0, None).unwrap().0;
    let state = state.without_unknown_members(&served().ty).unwrap();
    let mut members: Map<_, _> = serde_json::from_str(&state.json).unwrap();
    members.retain(|_, member| !member.is_null() && *member != json!([]));
    members.into()
}

#[test]
fn outputs_with_no_delta_are_read_by_the_mapping() {
    let outputs = json!({
        "count": 300, "enabled": true, "serial": "9007199254740993", "patched": "p", "port": 80,
        "route": {"next": "a"}, "tags": {"__defaults": [], "a": ""}, "addedItems": [],
    });
    let state = json!({
        "count": "300", "enabled": "true", "serial": 9007199254740993_u64, "served": "p",
        "port": [80], "route": [{"hop": "a"}], "tags": {"a": ""},
    });
    assert_eq!(reconstructed(outputs), state);
}

#[test]
fn outputs_may_have_the_spelling_of_an_aliased_token() {
    let outputs = json!({"ports": [80], "routes": [{"hop": "a"}], "login": {"key": "k"}});
    let state = json!({"port": [80], "route": [{"hop": "a"}], "login": [{"key": "k"}]});
    assert_eq!(reconstructed(outputs), state);
}

#[test]
fn a_delta_has_the_patched_name_of_a_field() {
    let outputs = json!({"patched": "p", DELTA_KEY: {"obj": {}}});
    assert_eq!(reconstructed(outputs), json!({"served": "p"}));
}

#[test]
fn the_legacy_sdks_meta_is_its_private_json_with_todays_version() {
    for (private, version, written) in [
        (
            r#"{"e2":{"create":6},"schema_version":"1"}"#,
            2,
            Some(r#"{"e2":{"create":6},"schema_version":"2"}"#),
        ),
        (r#"{"e2":{"create":6}}"#, 0, Some(r#"{"e2":{"create":6}}"#)),
        ("null", 1, Some(r#"{"schema_version":"1"}"#)),
        (r#"{"schema_version":"0"}"#, 0, None),
    ] {
        let meta = Meta { version, private: private.into() }.write_for_legacy_sdk();
        assert_eq!(meta, written.map(Property::from), "{private}");
        assert_eq!(meta.map_or(0, |meta| Meta::read(&meta).unwrap().version), version);
    }
}
