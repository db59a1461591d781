use base64::prelude::*;

use super::*;
use crate::{
    pulumi::testing::secret,
    trace::testing::{URN, call, source},
};

/// The redactor after it has run, and the entries that it wrote.
fn redact(trace: &[Json]) -> Result<(Redactor, Vec<Json>)> {
    let (sources, mut out) = ([source(trace)], Vec::new());
    let redactor = Redactor::new(&sources, Some(tempfile::tempdir()?.path()))?;
    redactor.write(&sources[0], &mut out)?;
    Ok((redactor, out.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice).collect()))
}

fn register(request: Json) -> Json {
    json!({"method": "/pulumirpc.ResourceMonitor/RegisterResource", "request": request})
}

#[test]
fn secrets_go_from_every_line_and_names_stay() {
    let trace = [
        json!({"method": "/pulumirpc.LanguageRuntime/Run", "request": {
            "config": {"app:pin": "hunter-1", "app:size": "large", "app:unused": "hunter-3"},
            "configSecretKeys": ["app:pin", "app:unused"],
        }}),
        call("CheckConfig", json!({"news": {"accessKey": "dev", "region": "west"}}), json!({})),
        call(
            "Check",
            json!({"news": {"a": "hunter-1/large", "b": "hunter-2"}}),
            json!("hunter-2?"),
        ),
        register(json!({"provider": "p", "object": {"b": secret(json!("hunter-2"))}})),
    ];
    let (redactor, redacted) = redact(&trace).unwrap();
    let [key, one, two] = ["dev", "hunter-1", "hunter-2"].map(|it| redactor.stand_ins.of(it));
    let expected = [
        call("CheckConfig", json!({"news": {"accessKey": key, "region": "west"}}), json!({})),
        call("Check", json!({"news": {"a": one + "/large", "b": two}}), json!(two + "?")),
        register(json!({"provider": "p"})),
    ];
    assert_eq!(redacted, expected);
    // The stack is called `dev`, and `hunter-3` is only in a line that is dropped.
    assert!(URN.contains("dev"));
    assert_eq!(redactor.count(), 3);
    assert!(matches!(redactor.warnings()[..], [it] if it.contains("plain word is kept")));

    let (again, unchanged) = redact(&redacted).unwrap();
    assert_eq!((again.count(), again.warnings().len(), unchanged), (0, 0, redacted));
}

#[test]
fn all_that_a_live_run_masks_is_replaced_in_an_error() {
    let inputs = json!({
        "a": secret(json!("p&ss w\u{1}rd")), "b": secret(json!("first one\nsecond one")),
        "c": secret(json!("pin: 123\nphrase: open sesame\n")), "d": secret(json!("xy")),
    });
    let mut live = Secrets::default();
    live.learn(&properties(&inputs));
    let base64 = BASE64_URL_SAFE_NO_PAD.encode("m:p&ss w\u{1}rd");
    for quoted in [
        r"p&ss w\x01rd",
        r"p\u0026ss w\u0001rd",
        "p%26ss+w%01rd",
        &base64,
        "second one",
        "open sesame",
        r#"{"pin":123}"#,
        "xy",
    ] {
        let error = format!("refused: {quoted}.");
        assert!(!Secrets::scrub([&live], &error).contains(quoted));
        let (_, redacted) =
            redact(&[call("Check", json!({"news": inputs}), json!(error))]).unwrap();
        let error = redacted[0]["errors"][0].as_str().unwrap();
        assert!(error.starts_with("refused: ") && !error.contains(quoted), "{error}");
    }
}

#[test]
fn passwords_go_from_the_connection_strings_of_settings_and_resources() {
    let forms = ["http://me:@@h", "mongodb://me:@@h1,h2/db", "pg://h?password=@&a=b", "a=b;Pwd=@;"];
    for form in forms {
        let entries = |password: &str| {
            let news = json!({"news": {"uri": form.replacen('@', password, 1)}});
            ["CheckConfig", "Check"].map(|method| call(method, news.clone(), json!({})))
        };
        for index in 0..2 {
            let (redactor, redacted) = redact(&entries("cw==")[index..=index]).unwrap();
            assert_eq!(redacted[0], entries(&redactor.stand_ins.of("cw=="))[index]);
        }
    }
}

#[test]
fn the_names_of_settings_and_the_words_of_the_protocol_stay() {
    let entries = |key: &str, policy: &str| {
        let diff = json!({"changes": "DIFF_SOME", "detailedDiff": {"a": {"kind": "DELETE"}}});
        let document = secret(json!(json!({"policy": policy}).to_string()));
        [
            call("CheckConfig", json!({"news": {"apiKey": key}}), json!({})),
            call("Diff", json!({"news": {"a": document}}), diff),
        ]
    };
    let explicit = register(json!({
        "type": "pulumi:providers:x", "object": {"apiKey": "hunter-1"},
        "additionalSecretOutputs": ["apiKey"],
    }));
    let (redactor, redacted) =
        redact(&[&entries("hunter-1", "DELETE")[..], &[explicit]].concat()).unwrap();
    let [key, policy] = ["hunter-1", "DELETE"].map(|it| redactor.stand_ins.of(it));
    assert_eq!(redacted[..2], entries(&key, &policy));
}

#[test]
fn a_secret_that_is_left_is_an_error() {
    let trace = [
        call("Check", json!({"news": {"a": secret(json!("hunter-1"))}}), json!({})),
        call("Parameterize", json!({"args": {"args": ["/home/hunter%2D1/provider"]}}), json!({})),
    ];
    let error = redact(&trace).err().unwrap().to_string();
    assert!(error.contains("line 2 has a secret in its `request`") && !error.contains("hunter"));
}
