use std::io::Cursor;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value as Json, json};

use super::*;

fn payload() -> Json {
    let disk = json!({
        "size": {"type": 2, "required": true, "forceNew": true},
        "rule": {"type": 7, "maxItems": 1, "element": {"resource": {"key": {"type": 4}}}},
        "empty": {"type": 5, "element": {}},
    });
    json!({
        "name": "x", "version": "1.2.3",
        "provider": {
            "schema": {"zone": {"type": 4, "optional": true}},
            "resources": {"x_disk": disk, "x_disk_legacy": disk, "x_net": {}, "x_net_legacy": disk},
        },
        "config": {"zone": {"typeomitempty": "", "default": {"envvars": ["ZONE"], "value": 3}}},
        "resources": {
            "x_disk": {"tok": "x:a/disk:Disk", "idFields": null, "fields": {
                "gone": null,
                "size": {"typeomitempty": "string", "altTypes": ["x:a/Size:Size"]},
                "rule": {"element": {"fields": {"key": {"name": "code", "asset": {"Kind": 2, "Format": 3}}}}},
            }},
            "x_disk_legacy": {"tok": "x:old/disk:Disk", "fields": null},
            "x_net": {"tok": "x:a/netV2:NetV2"},
            "x_net_legacy": {"tok": "x:a/net:Net"},
            "x_unmapped": {"tok": ""},
        },
        "dataSources": {"x_disk": {"tok": "x:a/getDisk:getDisk"}},
        "functions": {"parse": {"tok": "x:index/parse:parse"}},
    })
}

fn stored() -> Vec<u8> {
    index(payload().to_string().as_bytes()).unwrap()
}

fn problem(payload: &[u8]) -> String {
    index(payload).unwrap_err().to_string()
}

#[test]
fn only_a_copy_of_a_type_loses_its_made_up_suffix() {
    let mapping = Mapping::open(Cursor::new(stored())).unwrap();
    let line = |it: &Entry| format!("{} {:?} {}", it.token, it.kind, it.upstream_name());
    assert_eq!(
        Vec::from_iter(mapping.entries().iter().map(line)),
        [
            "x:a/disk:Disk Resource x_disk",
            "x:a/getDisk:getDisk DataSource x_disk",
            "x:a/net:Net Resource x_net_legacy",
            "x:a/netV2:NetV2 Resource x_net",
            "x:index/parse:parse Function parse",
            "x:old/disk:Disk Resource x_disk",
        ]
    );
    assert_eq!(
        (mapping.name(), mapping.version(), mapping.upstream_version()),
        ("x", "1.2.3", None)
    );
}

#[test]
fn a_description_has_the_schema_and_the_overrides() {
    let mapping = Mapping::open(Cursor::new(stored())).unwrap();
    let Description { schema, fields } =
        mapping.describe(mapping.entry("x:a/disk:Disk").unwrap()).unwrap();
    assert!(schema["size"].ty == ValueType::Int && schema["size"].force_new);
    assert_eq!((schema["rule"].ty, schema["rule"].max_items), (ValueType::Set, 1));
    assert_eq!(schema["rule"].inner().unwrap()["key"].ty, ValueType::String);
    assert!(schema["empty"].inner().unwrap().is_empty());
    assert_eq!((&*fields["size"].ty, &*fields["size"].alt_types[0]), ("string", "x:a/Size:Size"));
    let asset = fields["rule"].inner()["key"].asset.as_ref().unwrap();
    assert_eq!((asset.kind, asset.format), (AssetKind::FileArchive, ArchiveFormat::Zip));
    let zone = mapping.settings().unwrap().fields["zone"].default.clone().unwrap();
    assert_eq!((zone.env_vars, zone.value), (vec!["ZONE".into()], Some(json!(3))));
}

#[test]
fn every_way_to_save_a_payload_gives_the_same_names() {
    let pretty = serde_json::to_string_pretty(&payload()).unwrap();
    let reply = json!({"provider": "x", "data": BASE64_STANDARD.encode(&pretty)});
    for text in [
        format!("\u{feff}{}\r\n", pretty.replace('\n', "\r\n")),
        json!({"method": "GetMapping", "response": reply}).to_string(),
        reply.to_string(),
    ] {
        let mapping = Mapping::parse(text.as_bytes()).unwrap();
        let entry = mapping.entry("x:old/disk:Disk").unwrap();
        assert_eq!(entry.upstream_name(), "x_disk");
        assert_eq!(mapping.describe(entry).unwrap().schema.len(), 3);
    }
}

#[test]
fn a_payload_that_cannot_be_used_is_refused_with_the_cause() {
    let edited = |pointer: &str, value: Json| {
        let mut payload = payload();
        *payload.pointer_mut(pointer).unwrap() = value;
        problem(payload.to_string().as_bytes())
    };
    assert!(problem(b"{}").contains("names no tokens"));
    assert!(problem(b"{\"name\":").contains("line 1"));
    assert!(problem(b"\xff\xfe{\0}\0").contains("UTF-16"));
    assert!(edited("/resources/x_net/tok", json!("x:a/net:Net")).contains("the same token"));
    let asset = json!({"asset": {"Kind": 9}});
    assert!(edited("/resources/x_disk/fields/size", asset).contains("describes `x_disk`"));
}

#[test]
fn a_newer_or_damaged_index_is_refused() {
    let open = |bytes: &[u8]| Mapping::open(Cursor::new(bytes.to_vec()));
    assert!(matches!(open(b"{\"format\":2,\"entries\":7}\n"), Err(Error::Newer(2))));
    assert!(matches!(open(&stored()[..40]), Err(Error::Damaged(_))));
    let cut = open(&stored()[..stored().len() - 5]).unwrap();
    assert!(cut.settings().is_ok());
    assert!(matches!(
        cut.describe(cut.entry("x:index/parse:parse").unwrap()),
        Err(Error::Damaged(_))
    ));
}

/// Users hold indexes in this form, so it must keep opening.
#[test]
fn format_1_opens() {
    let stored = r#"{"format":1,"name":"x","version":"1.0.0","upstream_version":"2.0.0","settings":[0,2],"entries":[{"token":"x:a/b:B","kind":"dataSource","name":"x_b_legacy","upstream":"x_b","at":[2,41]}]}
{}{"schema":{"a":{"type":1}},"fields":null}"#;
    let mapping = Mapping::open(Cursor::new(stored)).unwrap();
    let entry = mapping.entry("x:a/b:B").unwrap();
    assert_eq!((entry.kind, entry.upstream_name()), (EntryKind::DataSource, "x_b"));
    assert_eq!(mapping.describe(entry).unwrap().schema["a"].ty, ValueType::Bool);
    assert_eq!(mapping.upstream_version(), Some("2.0.0"));
}
