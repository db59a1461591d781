use base64::prelude::*;
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::{
    cty::testing,
    pulumi::testing::{properties, secret},
};

fn secrets(texts: &[&str]) -> Secrets {
    let mut secrets = Secrets::default();
    texts.iter().for_each(|text| secrets.learn_text(text));
    secrets
}

fn learned(inputs: Json) -> Secrets {
    let mut secrets = Secrets::default();
    secrets.learn(&properties(inputs));
    secrets
}

/// The names of the outputs that get a mark.
fn marked(secrets: &Secrets, outputs: Json) -> Vec<String> {
    let mut outputs = properties(outputs);
    outputs.values_mut().for_each(|output| secrets.mark_copies(output));
    outputs.iter().filter(|(_, it)| it.holds_secret()).map(|(name, _)| name.to_string()).collect()
}

#[test]
fn scrubs_overlapping_and_short_secrets_and_single_lines() {
    let secrets = secrets(&["abcdefgh", "efghijkl", "pin", "secret", "first \"one\"\r\n  second"]);
    let message = r#"abcdefghijkl, pin, spinner, second, "first \"one\"", [secret]"#;
    assert_eq!(
        Secrets::scrub([&secrets], message),
        r#"[secret], [secret], spinner, [secret], "[secret]", [secret]"#,
    );
}

#[test]
fn scrubs_the_usual_escapes() {
    let secrets = secrets(&["p\"a s+/<é\u{1}😀%41"]);
    for quoted in [
        r#"p\"a s+/<é\x01😀%41"#,
        r#"p\"a s+/<\u00e9\x01\U0001f600%41"#,
        r#"p\"a s+/\u003cé\u0001😀%41"#,
        r#"p\"a s+\/<\u00E9\u0001\ud83d\ude00%41"#,
        r#"p\\\"a s+/\\u003cé\\u0001😀%41"#,
        "p%22a%20s+%2F%3C%C3%A9%01%F0%9F%98%80%2541",
        "p%22a+s%2b%2f%3c%c3%a9%01%f0%9f%98%80%2541",
        "p%5C%22a+s%2B%2F%3C%C3%A9%5Cu0001%F0%9F%98%80%2541",
        "p&quot;a s&#43;/&lt;é&#x1;😀%41",
    ] {
        assert_eq!(Secrets::scrub([&secrets], &format!("é\\n ({quoted})")), "é\\n ([secret])");
    }
}

#[test]
fn scrubs_base64_in_any_alphabet_and_at_any_offset() {
    let password = "hunter2???>>>~~~";
    let secrets = secrets(&[password]);
    for engine in [BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE, BASE64_URL_SAFE_NO_PAD]
    {
        let scrubbed = |text: String| Secrets::scrub([&secrets], &text);
        assert_eq!(scrubbed(format!("at /v1/{}.", engine.encode(password))), "at /v1/[secret].");
        for user in ["abc:", "abcd:", "abcde:"] {
            let header = engine.encode(format!("{user}{password}"));
            let kept = &header[..user.len() / 3 * 4];
            assert_eq!(scrubbed(format!("Basic {header}")), format!("Basic {kept}[secret]"));
            let wrapped = format!("{}\r\n{}\n", &header[..12], &header[12..]);
            assert_eq!(scrubbed(wrapped), format!("{kept}[secret]\n"));
            let in_url = header.replace('+', "%2B").replace('/', "%2F").replace('=', "%3D");
            assert_eq!(scrubbed(format!("?a={in_url}&b")), format!("?a={kept}[secret]&b"));
        }
    }
}

#[test]
fn scrubs_the_parts_of_a_secret() {
    let secrets = secrets(&["postgres://me:hunter%2F22@db/app", "c3dvcmRmaXNo", "01234567"]);
    assert_eq!(
        Secrets::scrub([&secrets], "me at db: hunter/22, swordfish, 1234567, 1.234567e+06"),
        "me at db: [secret], [secret], [secret], [secret]",
    );
}

#[test]
fn marks_copies_but_not_chance_matches() {
    let outputs = json!({
        "arn": "arn:hunter22:x", "same": "ab", "other": "abc", "word": "ab c",
        "keys": {"hunter22": 1}, "encoded": BASE64_STANDARD.encode("me:hunter22"),
    });
    assert_eq!(marked(&secrets(&["hunter22", "ab"]), outputs), ["arn", "encoded", "keys", "same"]);
}

#[test]
fn marks_a_secret_that_becomes_a_number_and_the_reverse() {
    let secrets = learned(json!({
        "text": secret(json!("0042")), "long": secret(json!("12345678901234567890")),
        "number": secret(json!(77)), "inside": secret(json!({"count": 1, "pin": 4321})),
    }));
    let outputs = json!({
        "a": 42, "b": 12345678901234567890_u64, "c": "77", "d": [77], "e": 4321,
        "count": 1, "longer": 420, "pins": 43210,
    });
    assert_eq!(marked(&secrets, outputs), ["a", "b", "c", "d", "e"]);
}

#[test]
fn marks_a_rewritten_document_but_not_its_common_values() {
    let yaml = "# values\nname: my-release\nenabled: true\nport: 5432\nstyle: version\n\
                db:\n  pass: 'it''s'\n  phrase: >-\n    folded\n    words\n  pins:\n  - 123\n";
    let json = r#"{"name": "my-release", "enabled": true, "port": 5432, "style": "version",
                   "db": {"pass": "it\u0027s", "phrase": "folded words", "pins": [123]}}"#;
    let windows = format!("\u{feff}{}", yaml.replace('\n', "\r\n"));
    for document in [yaml, json, &windows, &format!("a: b\n---\n{yaml}")] {
        let secrets = learned(json!({"values": [secret(json!(document))], "name": "my-release"}));
        let outputs = json!({
            "a": r#"{"db":{"pass":"it's"}}"#, "b": "x: folded words", "c": r#"{"pins":[123]}"#,
            "d": "it's", "name": "my-release", "enabled": true, "flag": "true", "port": 5432,
            "address": "db:5432", "count": "123", "metadata": {"version": 1},
        });
        assert_eq!(marked(&secrets, outputs), ["a", "b", "c", "d"], "{document}");
        assert_eq!(
            Secrets::scrub([&secrets], "map[pass:it's port:5432]: line 123 is true"),
            "map[pass:[secret] port:[secret]]: line 123 is true"
        );
    }
}

#[test]
fn only_the_credentials_in_a_providers_document_mark_outputs() {
    let file = json!({"project_id": "my-project", "private_key": "hunter22", "retries": 3});
    let mut secrets = Secrets::default();
    secrets.learn_settings(&properties(json!({
        "credentials": secret(json!(format!("{file:#}"))), "retries": secret(json!(3)),
    })));
    let outputs = json!({"link": "projects/my-project/a", "count": 3, "copy": "is hunter22"});
    assert_eq!(marked(&secrets, outputs), ["copy"]);
}

#[test]
fn a_bare_secret_is_forgotten_with_its_parts() {
    let mut secrets = secrets(&["password: hunter22", "4321", "stays-secret"]);
    secrets.unlearn_bare(&Property::from(&json!(["password: hunter22", 4321])));
    let outputs = json!({"a": "hunter22", "b": 4321, "c": "stays-secret"});
    assert_eq!(marked(&secrets, outputs), ["c"]);
}

#[test]
fn old_secrets_linger_unless_their_input_is_unmarked() {
    let hidden = |text: &str| secret(json!(text));
    let old_inputs = json!({
        "replaced": hidden("replaced-1"), "removed": hidden("removed-1"), "lowered": hidden("LOWER"),
        "set": [hidden("element-1"), hidden("element-2")], "unknown": hidden("unknown-1"),
        "values": hidden("kept: leaf-1\ngone: leaf-2"),
    });
    let news = json!({
        "replaced": "replaced-2", "lowered": "LOWER", "set": [hidden("element-2"), "element-1"],
        "unknown": "?", "values": "kept: leaf-1\n",
    });
    let old_outputs = json!({
        "arn1": hidden("arn/element-1"), "arn2": hidden("arn/element-2"), "lowered": hidden("lower"),
        "own": hidden("additional"), "previous": hidden("replaced-1"), "removed": hidden("removed-1"),
        "rewritten": hidden(r#"{"gone":"leaf-2","kept":"leaf-1"}"#), "unknown": hidden("unknown-1"),
    });
    let [old_outputs, old_inputs, news] = [old_outputs, old_inputs, news].map(properties);
    let lingering = Secrets::lingering(&old_outputs, &old_inputs, &news);
    let mut outputs = json!(Property::Object(old_outputs).revealed());
    outputs["rewrittenNow"] = json!(r#"{"kept":"leaf-1"}"#);
    assert_eq!(
        marked(&lingering, outputs),
        ["arn2", "own", "previous", "removed", "rewritten", "unknown"]
    );
}

proptest! {
    #![proptest_config(testing::seeded(512))]

    #[test]
    fn any_secret_is_masked_whatever_surrounds_it(
        [before, after] in ["([a-c0-9é😀+/=:@;&#%' \n\"{\\[-]|\\\\[ux]?|://|pwd=){0,24}"; 2],
        middle in "([a-c0-9é😀+/=:@;&#%' \n\"{\\[-]|\\\\[ux]?|://|pwd=){0,24}",
    ) {
        let text = format!("Z{middle}ZZZZZ");
        let secrets = secrets(&[&text, &middle]);
        for message in [format!("{before}{text}{after}"), json!([before, text, after]).to_string()] {
            prop_assert!(!Secrets::scrub([&secrets], &message).contains('Z'), "{}", message);
        }
    }
}
