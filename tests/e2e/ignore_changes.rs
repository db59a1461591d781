//! `ignoreChanges`, judged by what the cloud holds afterwards.

use crate::support::*;

/// The `Thing` called `name` of each provider, as entries of a program.
fn things(name: &str, inputs: &Value, ignored: &[&str]) -> [(String, Value); 2] {
    SDKS.map(|provider| {
        let thing = declared(&format!("{provider}:Thing"), name, inputs.clone());
        (
            format!("{provider}-{name}"),
            merged(&thing, json!({"options": {"ignoreChanges": ignored}})),
        )
    })
}

/// Blocks from words such as `a1`: a key and a value.
fn blocks(words: &str) -> Value {
    words.split(' ').map(|word| json!({"key": word[..1], "value": word[1..]})).collect()
}

/// The words of [`blocks`].
fn words(blocks: &Value) -> Vec<String> {
    let blocks = blocks.as_array().unwrap().iter();
    blocks.map(|block| text(&block["key"]) + &text(&block["value"])).collect()
}

#[test]
fn nested_paths_keys_and_wildcards_ignore_edits_and_drift() {
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let program = |mark: &str, size: u8| {
        let inputs = json!({
            "size": size, "value": mark,
            "login": {"key": "k", "value": mark},
            "rules": blocks(&format!("a{mark} b{mark}")),
            "tags": {"a.b": mark, "own": size.to_string()},
        });
        let paths = ["value", "login.value", "rules[*].value", r#"tags["a.b"]"#, "tags.foreign"];
        Value::from_iter(
            [things("parts", &inputs, &paths), things("all", &inputs, &["*"])].concat(),
        )
    };
    stack.resources(program("old", 1)).up();

    for provider in SDKS {
        let login = json!({"key": "k", "value": "drift"});
        let drift = json!({
            "value": "drift",
            "login": if provider == "sdk" { json!([login]) } else { login },
            "rules": blocks("adrift bdrift"),
            "tags": {"a.b": "drift", "foreign": "x"},
            "tags_all": {"a.b": "drift", "foreign": "x"},
        });
        for name in ["parts", "all"] {
            cloud.drift(&format!("{provider}_thing"), name, drift.clone());
        }
    }
    stack.refresh();
    stack.resources(program("new", 1)).preview_is_empty();

    let up = stack.resources(program("new", 2)).up().without_warnings();
    let up = up.changed(json!({"sdk-parts": "update", "fw-parts": "update"}));
    for provider in SDKS {
        let diff = up.diff(&format!("{provider}-parts"));
        assert_eq!(diff, json!({"size": "update", "tags.own": "update"}));
        let thing = cloud.object(&format!("{provider}_thing"), "parts");
        assert_eq!((&thing["size"], &thing["value"]), (&json!(2), &json!("drift")));
        assert_eq!(thing["login"].get(0).unwrap_or(&thing["login"])["value"], "drift");
        assert_eq!(words(&thing["rules"]), ["adrift", "bdrift"]);
        assert_eq!(thing["tags"], json!({"a.b": "drift", "foreign": "x", "own": "2"}));
    }
}

#[test]
fn each_value_stays_with_its_own_set_element() {
    // Each starts as "a1 b2 c3" and drifts to "aA bB cC". The engine copies values by position.
    let edits = [
        ("reorder", "c3 a1 b2", "aA bB cC", json!({"size": "update"})),
        ("append", "b2 a1 c3 d4", "aA bB cC d4", json!({"size": "update", "grants[3]": "add"})),
        ("remove", "c3 b2", "bB cC", json!({"size": "update", "grants[0]": "delete"})),
        ("edit", "c9 b9 a9", "aA bB cC", json!({"size": "update", "grants[1].secret": "add"})),
        ("insert", "z9 a1 b2 c3", "aA bB cC zA", json!({"size": "update", "grants[0]": "add"})),
    ];
    let (cloud, stack) = TestCloud::with_stack(&SDKS);
    let program = |size: u8| {
        let entries = edits.iter().flat_map(|(name, edited, ..)| {
            let mut inputs = json!({"size": size, "grants": blocks(if size == 1 { "a1 b2 c3" } else { edited })});
            if size > 1 && *name == "edit" {
                inputs["grants"][1]["secret"] = "added".into();
            }
            things(name, &inputs, &["grants[*].value"])
        });
        Value::from_iter(entries)
    };
    stack.resources(program(1)).up();
    for provider in SDKS {
        for (name, ..) in &edits {
            cloud.drift(&format!("{provider}_thing"), name, json!({"grants": blocks("aA bB cC")}));
        }
    }
    stack.refresh();

    // The second update starts from inputs in which the engine has swapped the values.
    for size in [2, 3] {
        let up = stack.resources(program(size)).up();
        for provider in SDKS {
            for (name, _, expected, diff) in &edits {
                let mut held = words(&cloud.object(&format!("{provider}_thing"), name)["grants"]);
                held.sort();
                assert_eq!(held.join(" "), *expected, "{provider}-{name} in {up}");
                let diff = if size == 2 { diff } else { &json!({"size": "update"}) };
                assert_eq!(up.diff(&format!("{provider}-{name}")), *diff, "{provider}-{name}");
            }
        }
        let warned = up.warnings().into_iter().filter(|it| it.contains("is a new element"));
        let warned = Vec::from_iter(warned);
        assert_eq!(warned.len(), if size == 2 { SDKS.len() } else { 0 }, "{up}");
        assert!(warned.iter().all(|warning| warning.contains("`grants[0]`")), "{up}");
    }
}
