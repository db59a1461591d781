use std::collections::BTreeMap;

use proptest::{prelude::*, sample::select};
use serde_json::{Value as Json, json};

use super::*;
use crate::cty::testing::{block, seeded};

fn filled(members: Json, markdown: &str) -> Arc<Object> {
    let object = Object::of(&block(members));
    let config = Object::of(&block(json!({"default_tag list": {}})));
    texts::filled(&object, &Page::parse(markdown), &Speller::new(&object, &config))
}

/// The descriptions, by Terraform's paths.
fn described(members: Json, markdown: &str) -> Json {
    fn gather(object: &Object, above: &str, texts: &mut BTreeMap<String, String>) {
        for field in &object.fields {
            let path = format!("{above}{}", field.terraform_name);
            if let Some(inner) = field.shape.object_inside() {
                gather(inner, &format!("{path}."), texts);
            }
            texts.insert(path, field.member.description.clone());
        }
    }
    let mut texts = BTreeMap::new();
    gather(&filled(members, markdown), "", &mut texts);
    texts.retain(|_, text| !text.is_empty());
    json!(texts)
}

#[test]
fn the_summary_is_the_text_under_the_title() {
    let page = "---\npage_title: x\ndescription: |-\n  Not this.\n---\n\nA banner.\n\n\
                # x\\_disk\n\nA *fast*\ndisk, as in [the guide](../guide.html) and \
                [on the web](https://example.com/a).\n\n~> **Note:** It is <b>lost</b> in <zone>.\n\n\
                ```hcl\nresource {}\n```\n\n* one\n  * two\n\n## Example Usage\n\nNor this.\n";
    let expected = "A fast disk, as in the guide and [on the web](https://example.com/a).\n\n\
                    Note: It is lost in <zone>.\n\n* one\n  * two";
    assert_eq!(Page::parse(page).summary, expected);
    assert_eq!(Page::parse(&page.replace('\n', "\r\n")).summary, expected);
}

#[test]
fn an_item_loses_only_what_the_schema_says_already() {
    for (item, text) in [
        ("`size` - (Required) In bytes.", "In bytes."),
        ("`size` -\n  (Optional)\n  In bytes.", "In bytes."),
        ("`size` (Number, Sensitive) In bytes.", "In bytes."),
        ("**size** (List of String) In bytes.", "In bytes."),
        ("[`size`](#size) – (Optional): In bytes.", "In bytes."),
        ("`size` - (Optional). Big. Structure is documented below.", "Big."),
        ("`size` - (Optional) -1 for any.", "-1 for any."),
        ("`other`, `size` - In bytes.", "In bytes."),
        ("`size` (Block List, Max: 1) Big (see [below for nested schema](#a))", "Big"),
        ("`size` - (Optional, Forces new resource) In bytes.", "(Forces new resource) In bytes."),
        ("`size` - (Required if it is big) In bytes.", "(Required if it is big) In bytes."),
        ("`size` - (Optional, [New](https://a.b), Rare) Big.", "([New](https://a.b), Rare) Big."),
        ("`size` - One of:\n  * `S` - Small.\n  * `L`", "One of:\n\n* `S` - Small.\n* `L`"),
        ("`size` - First.\n\n  Second.", "First.\n\nSecond."),
    ] {
        let page = format!("## Argument Reference\n\n* {item}\n");
        assert_eq!(described(json!({"size": "number"}), &page), json!({"size": text}), "{item}");
    }
}

#[test]
fn a_generated_page_names_each_block_by_its_path() {
    let side = json!({"port": "number", "peer single": {"name": "string"}});
    let members = json!({"name": "string", "from single": side, "to single": side});
    let page = "# x_link (Resource)\n\n## Schema\n\n### Required\n\n- `name` (String) Top.\n\n\
        <a id=\"nestedblock--from\"></a>\n### Nested Schema for `from`\n\nOptional:\n\n- `port` (Number) Out.\n\n\
        ### Nested Schema for `from.peer`\n\nRequired:\n\n- `name` (String) Sender.\n\n\
        ### Nested Schema for `to.peer`\n\nRead-Only:\n\n- `name` (String) Receiver.\n";
    assert_eq!(
        described(members, page),
        json!({
            "name": "Top.", "from.port": "Out.",
            "from.peer.name": "Sender.", "to.peer.name": "Receiver.",
        })
    );
}

#[test]
fn a_written_page_introduces_blocks_in_many_ways() {
    let members = json!({
        "name": "string", "arn computed": "string", "zone": "string",
        "cors_rule list": {"name": "string", "age": "number"},
        "web single": {"name": "string", "arn computed": "string", "index": "string"},
        "ingress": ["set", ["object", {"port": "number"}]],
        "egress": ["set", ["object", {"port": "number"}]],
        "status computed": ["list", ["object", {"code": "number"}]],
        "timeouts single": {"create": "string"},
    });
    let page = "# Resource: x_site\n\n## Argument Reference\n\nThese are required:\n\n\
        * `name` - Top.\n* `web` - Pages.\n    * `name` - Host.\n\nThese are optional:\n\n* `zone` - Zone.\n\n\
        The `ingress` and `egress` blocks support:\n\n* `port` - Port.\n\n\
        ### CORS Rules\n\n* `name` - Rule.\n\n~> A note.\n\n* `age` - Age.\n\n\
        ## Attribute Reference\n\n* `arn` - Own.\n* `status.0.code` - Code.\n\n\
        The `web` block also exports:\n\n* `arn` - Of the host.\n\n\
        ## Timeouts\n\n* `create` - (Default `5m`)\n\n\
        ## Import\n\n### Identity of the `web` block\n\n* `index` - No description.\n";
    assert_eq!(
        described(members, page),
        json!({
            "name": "Top.", "zone": "Zone.", "arn": "Own.", "status.code": "Code.",
            "web": "Pages.", "web.name": "Host.", "web.arn": "Of the host.",
            "ingress.port": "Port.", "egress.port": "Port.",
            "cors_rule.name": "Rule.", "cors_rule.age": "Age.", "timeouts.create": "(Default `5m`)",
        })
    );
}

#[test]
fn a_list_that_could_be_about_several_blocks_describes_none() {
    let members = json!({
        "a single": {"filter single": {"key": "string"}, "x": "bool", "y": "bool"},
        "b single": {"filter single": {"key": "string"}, "x": "bool", "y": "bool", "z": "bool"},
    });
    let page = "### filter\n\n* `key` - One.\n\n### filter\n\n* `key` - Another.\n\n\
                ### Settings\n\n* `x` - X.\n* `y` - Y.\n";
    assert_eq!(described(members, page), json!({}));
}

#[test]
fn a_block_that_is_repeated_stays_shared() {
    let leaf = block(json!({"text": "string"}));
    let mut level = Object::of(&leaf);
    let pair = Object::of(&block(json!({"and single": {}, "or single": {}})));
    for _ in 0..40 {
        let mut above = Object::clone(&pair);
        above
            .fields
            .iter_mut()
            .for_each(|it| it.shape = it.shape.with_object_inside(level.clone()));
        level = above.into();
    }
    let page = Page::parse("### `or` Block\n\n* `text` - Deep.\n");
    let mut object = &texts::filled(&level, &page, &Speller::new(&level, &pair));
    while let Some(or) = object.by_name("or") {
        object = or.shape.object_inside().unwrap();
    }
    assert_eq!(object.fields[0].member.description, "Deep.");
}

#[test]
fn names_are_respelled_and_values_are_not() {
    let members = json!({
        "about": "string", "min_size": "number", "kind": "string",
        "rule list": {"fixed_reply single": {"status_code": "number"}},
    });
    for (text, respelt) in [
        ("Needs `min_size` (or min_size).", "Needs `minSize` (or minSize)."),
        (
            "A rule in `rule`, as `rule.0.fixed_reply`.",
            "A rule in `rules`, as `rules.0.fixedReply`.",
        ),
        ("See `status_code` and `default_tag`.", "See `statusCode` and `defaultTags`."),
        ("With `min_size = 1`.", "With `minSize = 1`."),
        ("Valid values: `a`, `rule`. See `rule`.", "Valid values: `a`, `rule`. See `rules`."),
        ("If `kind` is `fixed_reply`.", "If `kind` is `fixed_reply`."),
        ("Not `x_disk.min_size`, `\"min_size\"`, `rule of thumb` or `max_size`.", ""),
        ("Not [this](https://a.b/min_size#min_size).", ""),
    ] {
        let page = format!("## Arguments\n\n* `about` - {text}\n");
        let expected = if respelt.is_empty() { text } else { respelt };
        assert_eq!(described(members.clone(), &page)["about"], expected);
    }
}

#[test]
fn what_would_break_an_sdk_is_defused() {
    let text = "a\0b\u{feff}c\u{2028}d\r\n\t{{% ref x %}} @internal é";
    assert_eq!(safe_in_comments(text), "a b c d\n\t{{ % ref x %}} @ internal é");
}

#[test]
fn lists_of_any_depth_are_read() {
    let page = format!("## Arguments\n\n* `size` - Big.\n  {}x\n", "* ".repeat(50_000));
    assert!(
        described(json!({"size": "number"}), &page)["size"].as_str().unwrap().starts_with("Big.")
    );
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_page_changes_more_than_descriptions(
        pieces in prop::collection::vec(select(&[
            "\n", "\n\n", "* ", "  ", "## ", "`", "`rule`", "`rule.0.a_b`", "a_b", " - ", "(", ")",
            "é", "[", "](http://a)", "```", "> ", "<a>", ".", "Arguments", " ", "=",
        ][..]), 0..40),
    ) {
        let members = json!({"a_b": "string", "rule list": {"a_b": "string"}});
        let object = filled(members, &pieces.concat());
        let rule = object.by_name("rules").unwrap().shape.object_inside().unwrap();
        prop_assert!(object.by_name("aB").is_some() && rule.by_name("aB").is_some());
    }
}
