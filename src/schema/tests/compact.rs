//! The schema and the mapping in the compact layout.

use itertools::Itertools;

use super::*;

impl Declarations {
    fn compact_naming(&self) -> Naming {
        Naming::new("x", self, &|_| true).grouped_by_service()
    }

    fn compact(&self) -> Json {
        serde_json::from_str(&package(&header(), &self.compact_naming(), self).unwrap()).unwrap()
    }
}

/// The names of the types of the resource `x_web_acl` with these members.
fn type_names(members: Json) -> String {
    let schema = Declarations::of([(Kind::Resource, "x_web_acl", members)]).compact();
    keys(&schema["types"]).iter().map(|it| it.strip_prefix("x:web/acl:Acl_").unwrap()).join(" ")
}

#[test]
fn a_resource_has_its_default_token_as_an_alias_and_the_mapping_has_the_new_one() {
    let provider = Declarations::of([
        (Kind::Resource, "x_s3_bucket", json!({})),
        (Kind::DataSource, "x_s3_bucket", json!({})),
    ]);
    let aliases = &provider.compact()["resources"]["x:s3/bucket:Bucket"]["aliases"];
    assert_eq!(*aliases, json!([{"type": keys(&provider.package()["resources"])[0]}]));
    let mapping = mapping(&header(), &provider.compact_naming(), &provider).unwrap();
    let mapping: Json = serde_json::from_slice(&mapping).unwrap();
    assert_eq!(mapping["resources"]["x_s3_bucket"]["tok"], "x:s3/bucket:Bucket");
    assert_eq!(mapping["dataSources"]["x_s3_bucket"]["tok"], "x:s3/getBucket:getBucket");
}

#[test]
fn equal_blocks_of_one_name_are_one_type_at_any_depth() {
    let field = json!({"header single": {"name required": "string"}});
    let statement = json!({"field list": field, "not single": {"field set one": field}});
    let members = json!({"allow single": statement, "block single": statement});
    assert_eq!(type_names(members), "Allow Block Field Header Not");
}

#[test]
fn blocks_that_differ_in_anything_but_their_texts_are_two_types() {
    for other in [
        json!({"a": "number"}),
        json!({"b": "string"}),
        json!({"a required": "string"}),
        json!({"a optional computed": "string"}),
        json!({"a sensitive": "string"}),
        json!({"a": ["map", "string"]}),
        json!({"a single": {}}),
    ] {
        let members = json!({"rule list": {"a": "string"}, "inner single": {"rule list": other}});
        assert!(type_names(members).contains("Inner InnerRule Rule"), "{other}");
    }
}

#[test]
fn no_type_has_the_name_of_a_class_that_is_generated_for_another() {
    let members = json!({
        "job single": {"job_output single": {}}, "job_args single": {},
        "s3_input single": {}, "s3_output single": {},
    });
    assert_eq!(type_names(members), "Job JobArgsV2 JobJobOutput S3Input S3Output");
}

#[test]
fn csharp_has_another_name_for_a_property_that_is_called_as_its_class() {
    let members = json!({"bucket": "string", "bucket_value": "string"});
    let schema = Declarations::of([(Kind::Resource, "x_s3_bucket", members)]).compact();
    assert_eq!(
        schema["resources"]["x:s3/bucket:Bucket"]["properties"],
        json!({
            "bucket": {"type": "string", "language": {"csharp": {"name": "BucketValueValue"}}},
            "bucketValue": {"type": "string"},
        })
    );
}

/// The value with each reference to a type replaced by that type.
fn inlined(schema: &Json, value: &Json) -> Json {
    match value {
        Json::Object(entries) => {
            Json::from_iter(entries.iter().map(|(key, inner)| match inner.as_str() {
                Some(target) if target.starts_with("#/types/") => {
                    (key.clone(), inlined(schema, resolve(schema, value)))
                }
                _ => (key.clone(), inlined(schema, inner)),
            }))
        }
        other => other.clone(),
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn both_layouts_describe_the_same_values(block in any_block()) {
        let blocks = [Kind::Resource, Kind::DataSource].map(|kind| (kind, "x_db_user", block.clone()));
        let provider = Declarations { blocks: blocks.into(), ..Declarations::default() };
        let (default, compact) = (provider.package(), provider.compact());
        for (section, old, new) in [
            ("resources", "x:index/dbUser:DbUser", "x:db/user:User"),
            ("functions", "x:index/getDbUser:getDbUser", "x:db/getUser:getUser"),
        ] {
            let mut new = inlined(&compact, &compact[section][new]);
            new.as_object_mut().unwrap().remove("aliases");
            prop_assert_eq!(new, inlined(&default, &default[section][old]));
        }
    }

    #[test]
    fn new_members_change_nothing_that_was_there(old in any_block(), other in any_block()) {
        let blocks = vec![(Kind::Resource, "x_db_a_rule", old.clone())];
        let mut provider = Declarations { blocks, ..Declarations::default() };
        let before = provider.compact();
        provider.blocks.extend([
            (Kind::Resource, "x_aa_first", old.clone()),
            (Kind::Resource, "x_db", other.clone()),
            (Kind::Resource, "x_db_a", other.clone()),
            (Kind::Resource, "x_db_a_rule_rule", other.clone()),
            (Kind::DataSource, "x_db_a_rule", old),
            (Kind::List, "x_db_a_rule", other),
        ]);
        let mut after = provider.compact();
        after["resources"]["x:db/aRule:ARule"].as_object_mut().unwrap().remove("listInputs");
        for section in ["resources", "types"] {
            for token in keys(&before[section]) {
                prop_assert_eq!(&after[section][token], &before[section][token]);
            }
        }
    }
}
