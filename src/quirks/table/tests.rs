use serde_json::json;

use super::*;
use crate::cty::testing::block;

const HEADER: &str = "format = 1\npackage = 'p'\nupstream = 'a/p'\nreleases.'1.0.0' = '2.0.0'\n";

fn table(rules: &str) -> Table {
    Table::parse(&format!("{HEADER}{rules}")).unwrap()
}

fn refusal(text: &str) -> String {
    Table::parse(text).err().unwrap().to_string()
}

#[test]
fn each_built_in_table_parses_and_no_release_has_two() {
    for (package, text) in tables::BUILT_IN {
        assert_eq!(Table::parse(text).unwrap().package, *package);
        let releases = Table::reviewed_releases(package);
        assert!(releases.windows(2).all(|pair| pair[0] != pair[1]), "{releases:?}");
    }
}

#[test]
fn only_a_reviewed_release_has_a_table() {
    let found = Table::built_in("random", "4.21.0").unwrap().unwrap();
    assert_eq!(found.upstream_version("4.21.0"), Some("3.9.0"));
    assert_eq!(Table::reviewed_releases("random"), ["4.20.0", "4.21.0", "4.21.1"]);
    for (package, release) in [("random", "4.20.1"), ("random", "latest"), ("other", "4.21.0")] {
        assert!(Table::built_in(package, release).unwrap().is_none());
    }
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = format!("\u{feff}{HEADER}[resources]\np_a = {{ delete_first = true }}\n");
    assert!(Table::parse(&text.replace('\n', "\r\n")).unwrap().resource("p_a").delete_first);
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    for (rules, cause) in [
        ("colour = 1", "unknown field `colour`"),
        ("resources.p_a.deletes_first = true", "unknown field `deletes_first`"),
        ("resources.p_a.autoname.name.maxlen = 3", "unknown field `maxlen`"),
        ("resources.p_a.old_state.newest = 3", "unknown field `newest`"),
        ("resources.p_a.json = 'policy'", "expected a sequence"),
        ("resources.p_a.defaults.block.field = 1", "path in quotes"),
        ("resources.p_a.defaults.since = 2020-01-01", "a date must be in quotes"),
        ("autoname.case = 'title'", "expected `lower` or `upper`"),
        ("autoname.random_length = 25", "the limit is 24"),
        ("extends = 'none'", "Trestle has no part `none`"),
        ("hook = 'none'", "Trestle has no hook `none`"),
    ] {
        let refusal = refusal(&format!("{HEADER}{rules}"));
        assert!(refusal.contains(cause) && refusal.contains("line 5"), "{refusal}");
    }
    assert!(refusal(&HEADER.replace("'1.0.0'", "1.0.0")).contains(r#"as "1.2.3" = "4.5.6""#));
}

#[test]
fn the_format_is_reported_before_any_key() {
    assert!(refusal("format = 2\nnew_key = 1").contains("format 2"));
    assert!(refusal(&HEADER.replace("= 1", "= 2")).contains("format 2"));
    assert!(refusal("").contains("`format = 1`"));
}

#[test]
fn names_follow_their_rule() {
    let name = |rule: &str, request, has_suffix| {
        let table = table(&format!("autoname = {{ {rule} }}"));
        let rule = table.autoname(table.resource("p_a"), "name", true).unwrap();
        rule.name(request, has_suffix).unwrap_or_else(|problem| problem)
    };
    let (random, proposed) = (NameRequest::Random("My-Q", b"seed"), NameRequest::Proposed("My-Q"));
    let fifo = "suffix = '.fifo', suffix_if = 'fifo', max_length = 12";
    for (rule, request, has_suffix, expected) in [
        ("", random, false, "My-Q-614742c"),
        ("", proposed, false, "My-Q"),
        ("case = 'lower', separator = ''", random, false, "my-q614742c"),
        ("case = 'upper', replace = { '-' = '_' }", proposed, false, "MY_Q"),
        ("case = 'lower'", NameRequest::Proposed("İΑΣ"), false, "iασ"),
        ("prefix = 'a/', random_length = 3", random, false, "a/My-Q-614"),
        ("prefix_after = 'a/', max_length = 4", proposed, false, "a/My-Q"),
        ("random_length = 0, max_length = 1", random, false, "My-Q"),
        ("max_length = 11", random, false, "`My-Q-614742c` is longer than 11 bytes"),
        ("max_length = 3", proposed, false, "`My-Q` is longer than 3 bytes"),
        ("charset = 'MQy', separator = ''", proposed, false, "MyQ"),
        ("charset = 'My-'", proposed, false, "`My-Q` holds `Q`, which the name may not"),
        (fifo, random, true, "My-Q-614742c.fifo"),
        (fifo, random, false, "My-Q-614742c"),
        ("prefix_after = 'My'", proposed, false, "My-Q"),
    ] {
        assert_eq!(name(rule, request, has_suffix), expected, "{rule}");
    }
}

#[test]
fn an_id_joins_the_attributes_that_have_text() {
    let table = table(
        "id_separator = '__'\nid_fallback = 'id'\n[resources]\n\
         p_a.id = ['a', 'empty', 'absent', 'b']\n\
         p_b = { id = ['b', 'a'], id_separator = '/' }\n\
         p_c.id = ['empty']\n\
         p_e.id = ['block.b']",
    );
    let members = [("a", "1"), ("b", "2"), ("empty", "")];
    let members = members.map(|(name, text)| (name.into(), Value::string(text)));
    let block = ("block".into(), Value::List(vec![Value::object(members.clone())]));
    let state = Value::object(members.into_iter().chain([block]));
    assert_eq!(table.id(table.resource("p_e"), &state).unwrap(), "2");
    let ids = ["p_a", "p_b", "p_c", "p_d"].map(|name| table.id(table.resource(name), &state));
    assert_eq!(ids, [Some("1__2".into()), Some("2/1".into()), Some("id".into()), None]);
}

#[test]
fn old_state_is_repaired_only_where_it_lacks_a_value() {
    let table = table(
        "old_state.fill = { c = [], other = {} }\n\
         [resources.p_a.old_state]\noldest_version = 1\nfill = { a = false, b = false }\n\
         unset_if_empty = ['in.x', 'in.y', 'in.z']",
    );
    let stored = json!({"a": true, "b": null, "x": "", "in": [{"x": "", "y": [], "z": "z"}]});
    let repaired =
        json!({"a": true, "b": false, "c": [], "x": "", "in": [{"x": null, "y": null, "z": "z"}]});
    let block = block(json!({"a": "bool", "b": "bool", "c": ["list", "string"]}));
    for (version, expected) in [(0, 1), (2, 2)] {
        let mut state = Versioned { version, json: stored.to_string() };
        table.repair(table.resource("p_a"), &block, &mut state);
        assert_eq!((state.version, state.json), (expected, repaired.to_string()));
    }
}
