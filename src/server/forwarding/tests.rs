use bytes::Bytes;
use prost::Message as _;
use serde_json::{Value as Json, json};
use tonic::{Code, Status};

use super::{
    comparison::{Verdict, of_inputs, of_verdicts},
    message::{Call, Message, Method},
    secrets::{guarded_error, mark_reply, unwrapped},
};
use crate::{
    pulumi::testing::{properties, secret},
    server::{
        proto::{self, diff_response::DiffChanges, property_diff::Kind},
        status::{PARTIAL_STATE, rpc},
        wire::Struct,
    },
};

/// Field 15, which no message in `proto/` has, with the text "later".
const FOREIGN_FIELD: &[u8] = b"\x7a\x05later";

fn values(json: Json) -> Option<Struct> {
    Some(Struct::from(&properties(json)))
}

fn with_foreign_field(message: &impl prost::Message) -> Bytes {
    [&message.encode_to_vec(), FOREIGN_FIELD].concat().into()
}

fn call(method: &str, request: &impl prost::Message) -> Call {
    let method = Method::at(&format!("/pulumirpc.ResourceProvider/{method}")).unwrap();
    Call::decode(method, with_foreign_field(request)).unwrap()
}

fn marked(call: &Call, reply: &impl prost::Message) -> Message {
    let mut reply = call.method.reply(with_foreign_field(reply)).unwrap();
    mark_reply(call, &mut reply).unwrap();
    assert!(reply.encode().ends_with(FOREIGN_FIELD));
    reply
}

fn create(inputs: Json) -> Call {
    call("Create", &proto::CreateRequest { properties: values(inputs), ..Default::default() })
}

#[test]
fn a_request_loses_its_marks_and_nothing_else() {
    let request = |inputs: Json| proto::CheckRequest {
        urn: "urn".into(),
        olds: values(json!({})),
        news: values(inputs.clone()),
        old_outputs: values(inputs),
        ..Default::default()
    };
    let given = request(json!({"a": secret(json!({"b": [secret(json!(1))]})), "empty": ""}));
    let expected = request(json!({"a": {"b": [1]}, "empty": ""}));
    assert_eq!(unwrapped(&call("Check", &given)).unwrap().encode(), with_foreign_field(&expected));
}

#[test]
fn configure_keeps_its_marks() {
    let args = values(json!({"token": secret(json!("configured-token"))}));
    let request = proto::ConfigureRequest { args, ..Default::default() };
    assert_eq!(
        unwrapped(&call("Configure", &request)).unwrap().encode(),
        with_foreign_field(&request)
    );
    assert_eq!(crate::secrecy::scrub("<configured-token>"), "<[secret]>");
}

#[test]
fn outputs_are_marked_through_objects_and_an_array_is_marked_whole() {
    let hidden = || secret(json!(731));
    let call = create(json!({
        "top": hidden(), "map": {"a": hidden(), "b": 1}, "list": [hidden(), 1],
        "whole": secret(json!({"a": 731})), "gone": hidden(), "theirs": {"a": hidden()},
    }));
    let outputs = json!({
        "top": 731, "map": {"a": 731, "b": 1}, "list": [1, 731], "whole": {"a": 731}, "new": 1,
        "theirs": secret(json!({"a": 731})),
    });
    let reply =
        marked(&call, &proto::CreateResponse { id: "a".into(), properties: values(outputs) });
    let expected = json!({
        "top": hidden(), "map": {"a": hidden(), "b": 1}, "list": secret(json!([1, 731])),
        "whole": secret(json!({"a": 731})), "new": 1, "theirs": secret(json!({"a": 731})),
    });
    assert_eq!(reply.properties("properties").unwrap(), properties(expected));
}

#[test]
fn a_read_is_marked_by_the_stored_values_and_a_resource_that_is_gone_stays_gone() {
    let [properties, inputs] = ["a", "b"].map(|key| values(json!({key: secret(json!(732))})));
    let call = call("Read", &proto::ReadRequest { properties, inputs, ..Default::default() });
    let plain = || values(json!({"a": 732, "b": 732}));
    let found = proto::ReadResponse { id: "a".into(), properties: plain(), inputs: plain() };
    let expected = proto::ReadResponse {
        properties: values(json!({"a": secret(json!(732)), "b": 732})),
        inputs: values(json!({"a": 732, "b": secret(json!(732))})),
        ..found.clone()
    };
    assert_eq!(marked(&call, &found).typed::<proto::ReadResponse>().unwrap(), expected);
    assert_eq!(marked(&call, &proto::ReadResponse::default()).encode(), FOREIGN_FIELD);
}

#[test]
fn a_secret_argument_makes_every_result_secret() {
    let reply = proto::InvokeResponse { r#return: values(json!({"a": 733})), failures: vec![] };
    for (name, expected) in [(json!(733), json!(733)), (secret(json!(733)), secret(json!(733)))] {
        let request = proto::InvokeRequest { tok: "a".into(), args: values(json!({"name": name})) };
        let result = marked(&call("Invoke", &request), &reply).properties("return").unwrap();
        assert_eq!(result, properties(json!({"a": expected})));
    }
}

#[test]
fn a_failure_neither_quotes_a_secret_nor_makes_the_cli_print_one() {
    let news = values(json!({"key": secret(json!("refused-key")), "size": 1}));
    let call = call("Check", &proto::CheckRequest { news, ..Default::default() });
    let reply = |failures: [(&str, &str); 2]| proto::CheckResponse {
        inputs: None,
        failures: (failures.into_iter())
            .map(|(property, reason)| proto::CheckFailure {
                property: property.into(),
                reason: reason.into(),
            })
            .collect(),
    };
    let sent = marked(&call, &reply([("key", "bad: refused-key"), ("size", "small")]));
    let expected = reply([("", "`key`: bad: [secret]"), ("size", "small")]);
    assert_eq!(sent.typed::<proto::CheckResponse>().unwrap(), expected);
}

#[test]
fn an_error_keeps_its_code_its_partial_state_and_its_other_details() {
    let error = |key: Json, text: &str, others: &[&'static str]| {
        let partial = proto::ErrorResourceInitFailed {
            id: "half".into(),
            properties: values(json!({"key": key})),
            reasons: vec![text.into()],
            inputs: None,
        };
        let others = others.iter().map(|value| ("other", Bytes::from(*value)));
        let details = [(PARTIAL_STATE, with_foreign_field(&partial))].into_iter().chain(others);
        let details =
            details.map(|(url, value)| rpc::status::Detail { type_url: url.into(), value });
        let whole = rpc::Status { code: 10, message: text.into(), details: details.collect() };
        Status::with_details(Code::Aborted, text, whole.encode_to_vec().into())
    };
    let theirs = error(json!("quoted-key"), "bad quoted-key", &["a hint", "cause: quoted-key"]);
    let call = create(json!({"key": secret(json!("quoted-key"))}));
    let sent = guarded_error(&theirs, |partial| mark_reply(&call, partial)).unwrap();
    let expected = error(secret(json!("quoted-key")), "bad [secret]", &["a hint"]);
    assert_eq!(
        (sent.code(), sent.message(), sent.details()),
        (expected.code(), expected.message(), expected.details())
    );
}

#[test]
fn inputs_are_compared_by_path_with_secrets_masked() {
    let hidden = |value: Json| secret(value);
    let rows: [(Json, Json, &[&str]); 8] = [
        (json!({"a": null, "__defaults": ["a"]}), json!({"__defaults": []}), &[]),
        (json!({"a": hidden(json!([1, 734]))}), json!({"a": [1, hidden(json!(734))]}), &[]),
        (
            json!({"a": [{"b.c": "x"}], "d": ""}),
            json!({"a": [{"b.c": "y"}]}),
            &[
                r#"a[0]["b.c"]: the original has "x", Trestle has "y""#,
                r#"d: the original has "", Trestle has nothing"#,
            ],
        ),
        (json!({"a": []}), json!({"a": "?"}), &["a: the original has [], Trestle has an unknown"]),
        (
            json!({"a": "x"}),
            json!({"a": hidden(json!("y"))}),
            &["a: the original has [secret], Trestle has [secret]"],
        ),
        (
            json!({"a": ["x"]}),
            json!({"a": [hidden(json!("x")), "y"]}),
            &["a: the original has [secret], Trestle has [secret]"],
        ),
        (
            json!({"a": hidden(json!({"key": 1, "other": 1}))}),
            json!({"a": hidden(json!({}))}),
            &["a: the original has [secret], Trestle has nothing"],
        ),
        (
            json!({"a": hidden(json!("x"))}),
            json!({"a": "x"}),
            &["a: only the original marks it as a secret"],
        ),
    ];
    for (theirs, ours, expected) in rows {
        assert_eq!(of_inputs(properties(theirs), properties(ours), false), expected);
    }
    let [theirs, ours] = ["x", "y"].map(|token| properties(json!({"token": token})));
    assert_eq!(
        of_inputs(theirs, ours, true),
        ["token: the original has [secret], Trestle has [secret]"]
    );
}

#[test]
fn diffs_are_compared_by_their_step_and_the_properties_that_they_name() {
    let verdict = |entries: &[(&str, Kind)], delete_before_replace| {
        let entry = |kind: Kind| proto::PropertyDiff { kind: kind.into(), input_diff: false };
        let changes =
            if entries.is_empty() { DiffChanges::DiffNone } else { DiffChanges::DiffSome };
        let reply = proto::DiffResponse {
            changes: changes.into(),
            detailed_diff: entries
                .iter()
                .map(|(path, it)| (path.to_string(), entry(*it)))
                .collect(),
            has_detailed_diff: true,
            delete_before_replace,
            ..Default::default()
        };
        let [olds, news] = [1, 2].map(|it| properties(json!({"rules": it, "zone": it})));
        Verdict::of(&reply, &olds, &news)
    };
    let zone = verdict(&[("zone", Kind::Update), ("rules", Kind::Update)], false);
    let whole_set = verdict(
        &[("rules", Kind::Update), ("__meta", Kind::Add), ("revision", Kind::Update)],
        true,
    );
    let one_rule = verdict(&[("rules[1]", Kind::Add)], false);
    assert_eq!(of_verdicts(&whole_set, &one_rule), [""; 0]);
    assert_eq!(of_verdicts(&zone, &one_rule), ["zone: only the original sees a change"]);
    assert_eq!(
        of_verdicts(&verdict(&[], false), &one_rule),
        [
            "the original would change nothing; Trestle would update it",
            "rules[1]: only Trestle sees a change"
        ]
    );
    let [first, last] = [true, false].map(|it| verdict(&[("zone", Kind::UpdateReplace)], it));
    assert_eq!(
        of_verdicts(&first, &last),
        [
            "the original would replace it, deleting first; Trestle would replace it, creating first",
            "zone: both see a change"
        ]
    );
}
