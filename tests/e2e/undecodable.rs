//! A part of a provider's answer that cannot be decoded costs neither the answer nor the object.

use std::sync::{Arc, mpsc};
use std::thread;

use tiny_http::{Method, Response, Server};

use crate::support::*;

/// The attributes of the only object in OpenTofu's state.
fn attributes(tofu: &Tofu) -> Value {
    tofu.state()["resources"][0]["instances"][0]["attributes"].take()
}

#[test]
fn a_file_that_is_no_text_is_read_as_opentofu_stores_it() {
    let (sandbox, local) = (Sandbox::new(), Package::upstream("local"));
    let png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xe9\x80 \xf0\x9f\x98 \xff\xfe e\xcc\x81";
    let arguments = json!({"filename": sandbox.write("logo.png", png)});
    let tofu = Tofu::new(&sandbox, &[&local]);
    tofu.module(&json!({"data": {"local_file": {"logo": arguments}}})).apply();
    let theirs = attributes(&tofu);

    let plugin = Plugin::start(&sandbox, &local, json!({}));
    let ours = plugin.invoke(&local.token("getFile"), arguments).unwrap();
    assert!(text(&ours["content"]).starts_with("\u{fffd}PNG"));
    assert_eq!(ours["content"], theirs["content"]);
    assert_eq!(ours["contentBase64"], theirs["content_base64"]);
}

#[test]
fn an_object_on_a_latin_1_server_is_made_once_and_recorded() {
    let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
    let (url, (sender, methods)) = (format!("http://{}", server.server_addr()), mpsc::channel());
    let serving = server.clone();
    thread::spawn(move || {
        for request in serving.incoming_requests() {
            sender.send(request.method().clone()).ok();
            let object = b"{\"id\": \"one\", \"owner\": \"Ren\xe9e\"}";
            request.respond(Response::from_data(object)).ok();
        }
    });
    let count = |method: Method| methods.try_iter().filter(|it| *it == method).count();
    let (sandbox, restapi) = (Sandbox::new(), Package::upstream("restapi"));
    let inputs = json!({"path": "/things", "data": r#"{"id": "one"}"#});

    let tofu = Tofu::new(&sandbox, &[&restapi]);
    let module = json!({
        "provider": {"restapi": {"uri": url, "write_returns_object": true}},
        "resource": {"restapi_object": {"a": inputs}},
    });
    tofu.module(&module).apply();
    assert_eq!(count(Method::Post), 1);

    let plugin = Plugin::start(&sandbox, &restapi, json!({"uri": url, "writeReturnsObject": true}));
    let mut object = plugin.create(&restapi.token("Object"), "a", inputs.clone());
    assert!(text(&reveal(&object.outputs["apiResponse"])).contains("Ren\u{fffd}e"));
    assert_eq!(reveal(&object.outputs["apiResponse"]), attributes(&tofu)["api_response"]);
    assert_eq!(plugin.up(&mut object, inputs).unwrap().op, "same");
    assert_eq!(count(Method::Post), 1);
    plugin.delete(&mut object).unwrap();
    assert_eq!(count(Method::Delete), 1);
    server.unblock();
}

#[test]
fn a_result_that_does_not_fit_the_schema_fails_the_step_and_is_recorded() {
    for provider in SDKS {
        let (cloud, plugin) = TestCloud::with_plugin(provider);
        let misfits = json!({"arn": 7, "rules": "none", "surplus": true});
        cloud.faults(json!([{"on": "create", "set": misfits}]));
        let mut thing = Resource::new(&token(provider, "Thing"), "a");
        let error = plugin.up(&mut thing, json!({"name": "a", "value": "kept"})).unwrap_err();
        for problem in ["`arn`", "is not a string", "`rules`", "`surplus`"] {
            assert!(error.message.contains(problem), "{}", error.message);
        }
        assert_eq!((&*thing.id, &thing.outputs["value"]), ("a", &json!("kept")));
        plugin.delete(&mut thing).unwrap();
        assert_eq!(cloud.count(&format!("{provider}_thing")), 0);
    }
}

#[test]
fn a_bad_identity_is_a_warning_and_the_object_lives_on() {
    for provider in SDKS {
        let (cloud, plugin) = TestCloud::with_plugin(provider);
        for (name, bad) in [("mistyped", json!(7)), ("unknown", json!("<unknown>"))] {
            cloud.faults(json!([{"on": "create", "set_identity": {"name": bad}}]));
            let mut thing = plugin.create(&token(provider, "Thing"), name, json!({"name": name}));
            let [warning] = plugin.take_warnings().try_into().unwrap();
            assert!(warning.contains("invalid identity"), "{warning}");

            plugin.up(&mut thing, json!({"name": name, "value": "new"})).unwrap();
            assert_eq!(cloud.object(&format!("{provider}_thing"), name)["value"], "new");
            plugin.delete(&mut thing).unwrap();
        }
    }
}
