//! Names and values under a static provider's mapping.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::*;
use crate::{
    cty::{
        Block, Step,
        testing::{block, value},
    },
    mapping::{AssetKind, Entry, Mapping},
    pulumi::testing::{properties, secret},
};

struct Patched(Vec<String>);

impl Patches for Patched {
    fn of_type(&self, entry: &Entry) -> Patch<'_> {
        let upstream = (entry.name == "x_disk_compat").then_some("x_disk");
        Patch { upstream, renamed: vec![("patched", "served")], omitted: &self.0 }
    }

    fn of_settings(&self) -> Patch<'_> {
        Patch::default()
    }
}

pub fn served() -> Arc<Block> {
    block(json!({
        "id optional computed": "string", "timeouts single": {"create": "string"},
        "count": "string", "enabled": "string", "serial": "number", "served": "string",
        "limit list": {"key": "string", "internal": "string"},
        "login list one": {"key": "string"},
        "route": ["set", ["object", {"hop": "string", "token": "string"}]],
        "port": ["list", "number"], "zone": ["set", "string"], "zones": "string",
        "tags": ["map", "string"], "tags_all computed": ["map", "string"], "urn": "string",
    }))
}

fn naming() -> Naming {
    let (text, number) = (json!({"type": 4}), json!({"type": 2}));
    let of =
        |ty: u8, max: u8, element: Json| json!({"type": ty, "maxItems": max, "element": element});
    let strings = json!({"schema": text});
    let disk = json!({
        "count": text, "enabled": text, "serial": number, "patched": text, "urn": text, "zones": text,
        "limit": of(5, 1, json!({"resource": {"key": text, "internal": text}})),
        "login": of(5, 1, json!({"resource": {"key": text}})),
        "route": of(7, 1, json!({"resource": {"hop": text, "token": {"type": 4, "sensitive": true}}})),
        "port": of(5, 1, json!({"schema": number})),
        "zone": of(7, 0, strings.clone()), "added_item": of(5, 0, strings.clone()),
        "tags": of(6, 0, strings.clone()), "tags_all": of(6, 0, strings),
    });
    let fields = json!({
        "count": {"typeomitempty": "integer", "default": {"value": 3}},
        "enabled": {"typeomitempty": "boolean"},
        "serial": {"typeomitempty": "string", "secret": true},
        "login": {"maxItemsOne": false},
        "route": {"element": {"fields": {"hop": {"name": "next", "asset": {"Kind": 1}}}}},
        "zones": {"name": "zoneText", "typeomitempty": "x:a/Zone:Zone"},
    });
    let payload = json!({
        "name": "x",
        "provider": {
            "schema": {"default_tags": of(5, 1, json!({"resource": {"key": text}})), "role": of(5, 0, json!({"resource": {}}))},
            "resources": {"x_disk": disk, "x_disk_legacy": disk, "x_disk_compat": disk, "x_new": {"id": text, "timeouts": of(6, 0, json!({}))}},
        },
        "resources": {
            "x_disk": {"tok": "x:z/disk:Disk", "fields": fields},
            "x_disk_legacy": {"tok": "x:old/disk:Disk"},
            "x_disk_compat": {"tok": "x:a/diskV2:DiskV2"},
            "x_new": {"tok": "x:a/new:New"},
        },
        "dataSources": {"x_disk": {"tok": "x:z/getDisk:getDisk"}},
    });
    let mapping = Mapping::parse(payload.to_string().as_bytes()).unwrap();
    Naming::mapped("x", mapping.into(), Arc::new(Patched(vec!["limit.internal".into()])))
}

pub fn disk() -> ResourceShape {
    naming().resource_at("x:z/disk:Disk", &served()).unwrap()
}

fn names(object: &Object) -> String {
    object.shown_fields().map(|field| &field.name).join(" ")
}

fn problems(inputs: Json) -> String {
    to_terraform(&properties(inputs), &disk().object).unwrap_err().iter().join("; ")
}

#[test]
fn each_token_of_a_type_has_its_own_shape() {
    let naming = naming();
    for token in ["x:z/disk:Disk", "x:old/disk:Disk", "x:a/diskV2:DiskV2"] {
        assert_eq!(naming.lookup(token), Some(Target::Resource("x_disk")), "{token}");
    }
    assert_eq!(naming.token(Target::Resource("x_disk")), Some("x:z/disk:Disk"));
    assert_eq!(naming.lookup("x:z/getDisk:getDisk"), Some(Target::DataSource("x_disk")));
    assert_eq!(naming.lookup("x:index/disk:Disk"), None);
    assert_eq!(
        names(&disk().object),
        "count enabled id limit logins port route serial patched tags tagsAll urn zones zoneText"
    );
    let old = naming.resource_at("x:old/disk:Disk", &served()).unwrap();
    assert_eq!(
        names(&old.object),
        "count enabled id limit login port route serial patched tags tagsAll urn zone zones"
    );
    assert_eq!(old.origin.unwrap().name, "x_disk_legacy");
}

#[test]
fn only_what_the_legacy_sdk_adds_is_taken_from_programs() {
    let disk = disk();
    assert!(disk.is_static_legacy() && disk.id == IdRule::Attribute);
    assert!(!disk.object.by_name("id").unwrap().member.is_settable());
    assert!(problems(json!({"timeouts": {}})).starts_with("`timeouts` is not a known property"));
    assert!(problems(json!({"limit": {"internal": "a"}})).contains("`limit.internal` is not"));

    let new = naming().resource_at("x:a/new:New", &served()).unwrap();
    assert!(!new.is_static_legacy() && new.object.by_name("id").unwrap().member.optional);
    assert!(new.object.by_name("timeouts").is_some());
}

#[test]
fn values_take_the_mappings_form_both_ways() {
    let shown = json!({
        "count": 300, "enabled": false, "serial": "9007199254740993", "patched": "p", "port": 80,
        "limit": {"key": "a"}, "logins": [{"key": "b"}], "route": {"next": "c"}, "zones": ["z"],
    });
    let state = json!({
        "count": "300", "enabled": "false", "serial": 9007199254740993_u64, "served": "p", "port": [80],
        "limit": [{"key": "a"}], "login": [{"key": "b"}], "route": [{"hop": "c"}], "zone": ["z"],
    });
    let (object, state) = (disk().object, value(&served().ty, state));
    assert_eq!(to_terraform(&properties(shown.clone()), &object).unwrap(), state);
    assert_eq!(to_pulumi(&state, &object), properties(shown));
    assert_eq!(losses(&state, &object), []);
    let path = |name: &str, rest: &[Step]| {
        property_path(&object, &[&[name.into(), Step::Index(0)], rest].concat()).to_string()
    };
    assert_eq!([path("port", &[]), path("route", &["hop".into()])], ["port", "route.next"]);
    assert_eq!(problems(json!({"port": [80]})), "`port` must be a number, but is an array");
}

#[test]
fn a_value_that_has_no_such_form_is_shown_as_it_is_or_reported() {
    let state = json!({
        "count": "many", "enabled": "", "port": [1, 2], "timeouts": {"create": "1s"},
        "limit": [{"internal": "i"}], "route": [], "serial": "?",
    });
    let (object, state) = (disk().object, value(&served().ty, state));
    let shown = json!({"count": "many", "port": 1, "limit": {}, "serial": "?"});
    assert_eq!(to_pulumi(&state, &object), properties(shown));
    assert_eq!(losses(&state, &object), [("port".parse().unwrap(), Loss::ExtraItems)]);
}

#[test]
fn lists_of_defaults_are_no_values_but_a_tag_of_that_name_is() {
    let convert = |inputs| to_terraform(&properties(inputs), &disk().object).unwrap();
    let listed = json!({
        "__defaults": ["count"], "tags": {"__defaults": [], "a": ""}, "limit": {"__defaults": []},
    });
    assert_eq!(convert(listed), convert(json!({"tags": {"a": ""}, "limit": {}})));
    let tag = convert(json!({"tags": {"__defaults": "mine"}}));
    assert_eq!(tag.get("tags").get("__defaults").as_str(), Some("mine"));
}

#[test]
fn a_field_that_upstream_lacks_is_accepted_only_while_it_is_empty() {
    assert!(to_terraform(&properties(json!({"addedItems": []})), &disk().object).is_ok());
    assert!(problems(json!({"addedItems": ["a"]})).contains("is added by Pulumi's own provider"));
}

#[test]
fn fields_carry_the_mappings_secrets_defaults_and_assets() {
    let object = disk().object;
    let mut outputs = properties(json!({"serial": "1", "route": {"next": "a", "token": "b"}}));
    mark_sensitive(&mut outputs, &object);
    let route = json!({"next": "a", "token": secret(json!("b"))});
    assert_eq!(outputs, properties(json!({"serial": secret(json!("1")), "route": route})));
    assert_eq!(object.by_name("count").unwrap().default().unwrap().value, Some(json!(3)));
    let hop = field_at(&object, &["route".into(), Step::Index(0), "hop".into()]).unwrap();
    assert_eq!(hop.asset().unwrap().kind, AssetKind::BytesAsset);
    assert_eq!(object.by_name("patched").unwrap().mapped_name(), "patched");
}

#[test]
fn settings_are_flattened_by_the_mapping_and_not_by_what_is_served() {
    let served = block(json!({"default_tags list": {"key": "string"}, "role list one": {}}));
    let object = naming().settings(&served).unwrap();
    let encoded = properties(json!({"defaultTags": r#"{"key":"a"}"#, "roles": "[{}]"}));
    let mut config = encoded.clone();
    decode_config(&mut config, &object);
    let wanted = value(&served.ty, json!({"default_tags": [{"key": "a"}], "role": [{}]}));
    assert_eq!(to_terraform(&config, &object).unwrap(), wanted);
    encode_config(&mut config, &object);
    assert_eq!(config, encoded);
}
