//! The life of a stack under the current CLI, on small upstream providers.

use crate::support::*;

/// Resources of five providers that feed each other.
fn program() -> Value {
    json!({
        "variables": {
            "publicKey": {"fn::invoke": {
                "function": "tls:index:getPublicKey",
                "arguments": {"privateKeyPem": "${key.privateKeyPem}"},
            }},
            "seed": {"fn::invoke": {
                "function": "local:index:getFile", "arguments": {"filename": "seed.txt"},
            }},
        },
        "resources": {
            "pet": {"type": "random:index:Pet", "properties": {"length": 2}},
            "password": {"type": "random:index:Password", "properties": {"length": 16}},
            "key": {"type": "tls:index:PrivateKey", "properties": {"algorithm": "ED25519"}},
            "certificate": {"type": "tls:index:SelfSignedCert", "properties": {
                "privateKeyPem": "${key.privateKeyPem}",
                "allowedUses": ["server_auth"],
                "validityPeriodHours": 240,
                "earlyRenewalHours": 1,
                "subjects": [{"commonName": "${pet.id}"}],
            }},
            "file": {
                "type": "local:index:File",
                "properties": {"filename": "pet.txt", "content": "${seed.content} ${pet.id}"},
            },
            "deadline": {"type": "time:index:Offset", "properties": {
                "baseRfc3339": "2020-01-01T00:00:00Z", "offsetDays": 1,
            }},
            "trigger": {"type": "null:index:Resource", "properties": {
                "triggers": {"pet": "${pet.id}", "separator": "${pet.separator}", "empty": ""},
            }},
        },
        "outputs": {"publicKey": "${publicKey.publicKeyPem}", "password": "${password.result}"},
    })
}

/// The same operation for each of the space-separated `names`.
fn each(names: &str, op: &str) -> Value {
    Value::from_iter(names.split(' ').map(|name| (name, op)))
}

#[test]
fn protocol_5_providers_live_a_whole_life() {
    const ALL: &str = "certificate deadline file key password pet trigger";
    let packages = ["random", "tls", "local", "time", "null"].map(Package::upstream);
    let stack = Stack::with(&packages.each_ref());
    stack.write("seed.txt", "hello");
    stack.program(&program());

    // A first preview passes on what the plans know, and only that.
    let preview = stack.preview().changed(each(ALL, "create")).without_warnings();
    let triggers = json!({"pet": UNKNOWN, "separator": "-", "empty": ""});
    assert_eq!(preview.step("trigger")["new"]["inputs"]["triggers"], triggers);
    assert!(!stack.exists("pet.txt"));

    let up = stack.up().changed(each(ALL, "create")).without_warnings();
    let created = stack.state();
    let pet = text(&created["pet"]["id"]);
    assert_eq!(stack.read("pet.txt"), format!("hello {pet}"));
    let triggers = json!({"pet": pet, "separator": "-", "empty": ""});
    assert_eq!(created["trigger"]["outputs"]["triggers"], triggers);
    assert_eq!(created["deadline"]["outputs"]["rfc3339"], "2020-01-02T00:00:00Z");
    let public_key = text(&created["key"]["outputs"]["publicKeyPem"]);
    assert_eq!(text(&created.outputs()["publicKey"]), public_key);
    let password = text(&created.outputs()["password"]);
    assert_eq!(password.len(), 16);
    assert!(is_secret(&created["password"]["outputs"]["result"]));
    up.omits(&password);
    stack.preview_is_empty().without_warnings();
    stack.refresh_is_empty().without_warnings();

    let updated = merged(
        &program(),
        json!({"resources": {
            "deadline": {"properties": {"offsetDays": 2}},
            "certificate": {"properties": {"earlyRenewalHours": 2}},
        }}),
    );
    let up = stack.program(&updated).up().changed(each("certificate deadline", "update"));
    assert_eq!(up.drawn("certificate"), ["~ earlyRenewalHours: 1 => 2"]);
    // This provider also plans new values for three outputs.
    let planned = merged(&each("day rfc3339 unix", "add"), json!({"offsetDays": "update"}));
    assert_eq!(up.diff("deadline"), planned);
    assert_eq!(up.step("deadline")["new"]["outputs"]["rfc3339"], "2020-01-03T00:00:00Z");

    // A new pet replaces everything that is made of its name.
    let replaced = merged(&updated, json!({"resources": {"pet": {"properties": {"length": 3}}}}));
    let replacements = each("certificate file pet trigger", "replace");
    let preview = stack.program(&replaced).preview().changed(replacements.clone());
    assert_eq!(preview.diff("pet"), json!({"length": "update-replace"}));
    assert_eq!(preview.diff("trigger"), json!({"triggers.pet": "update-replace"}));
    let up = stack.up().changed(replacements);
    assert_eq!(up.ops("pet"), ["create-replacement", "replace", "delete-replaced"]);
    let state = stack.state();
    let pet = text(&state["pet"]["id"]);
    assert_eq!(pet.split('-').count(), 3);
    assert_eq!(stack.read("pet.txt"), format!("hello {pet}"));
    assert_eq!(text(&state["password"]["outputs"]["result"]), password);

    // The provider takes a file with other content for gone.
    stack.write("pet.txt", "edited");
    stack.refresh().changed(json!({"file": "delete"}));
    stack.up().changed(json!({"file": "create"}));
    assert_eq!(stack.read("pet.txt"), format!("hello {pet}"));

    stack.destroy().changed(each(ALL, "delete"));
    assert!(!stack.exists("pet.txt"));
    assert!(stack.state().names().is_empty());
}

#[test]
fn imported_resources_keep_their_values_and_preview_clean() {
    let (random, time) = (Package::upstream("random"), Package::upstream("time"));
    let stack = Stack::with(&[&random, &time]);
    let imported = stack.import(&[
        (&random.token("Integer"), "port", "1500,1024,2048"),
        (&random.token("Uuid"), "uuid", "aabbccdd-eeff-0011-2233-445566778899"),
        (&time.token("Static"), "launch", "2020-02-12T06:36:13Z"),
    ]);
    imported.changed(each("launch port uuid", "import")).without_warnings();

    let state = stack.state();
    assert_eq!(visible(&state["port"]["inputs"]), json!({"min": 1024, "max": 2048}));
    assert_eq!(state["port"]["outputs"]["result"], 1500);
    assert_eq!(state["uuid"]["id"], "aabbccdd-eeff-0011-2233-445566778899");
    assert_eq!(state["launch"]["outputs"]["year"], 2020);

    stack.write("Main.yaml", stack.read("imported.yaml"));
    stack.preview_is_empty().without_warnings();
}

#[test]
fn a_protocol_6_provider_lives_a_whole_life() {
    let store = JsonStore::start();
    let restapi = Package::upstream("restapi");
    let stack = Stack::with(&[&restapi]);
    stack.config(json!({"restapi:uri": store.url, "restapi:writeReturnsObject": true}));
    let thing = |size: u32| json!({"id": "one", "size": size.to_string()});
    let program = |size: u32, replacing_key: &str| {
        json!({"resources": {
            "thing": {
                "type": "restapi:index:Object",
                "properties": {
                    "path": "/things", "data": thing(size).to_string(), "forceNews": [replacing_key],
                },
                "options": {"deleteBeforeReplace": true},
            },
            "note": {"type": "restapi:index:Object", "properties": {
                "path": "/notes", "data": {"fn::toJSON": {"id": "note", "about": "${thing.id}"}},
            }},
        }})
    };

    let preview = stack.program(&program(1, "id")).preview().changed(each("note thing", "create"));
    assert_eq!(preview.step("note")["new"]["inputs"]["data"], UNKNOWN);
    assert!(store.objects().is_empty());
    stack.up().changed(each("note thing", "create"));
    assert_eq!(store.objects()["/things/one"], thing(1));
    assert_eq!(store.objects()["/notes/note"]["about"], "one");
    stack.preview_is_empty();
    stack.refresh_is_empty();

    let up = stack.program(&program(2, "id")).up().changed(json!({"thing": "update"}));
    assert_eq!(up.diff("thing"), json!({"data": "update"}));
    assert_eq!(store.objects()["/things/one"], thing(2));

    store.objects().insert("/things/one".into(), thing(9));
    stack.refresh().changed(json!({"thing": "update"}));
    stack.up().changed(json!({"thing": "update"}));
    assert_eq!(store.objects()["/things/one"], thing(2));

    let up = stack.program(&program(3, "size")).up();
    assert_eq!(up.ops("thing"), ["delete-replaced", "replace", "create-replacement"]);
    assert_eq!(store.objects()["/things/one"], thing(3));

    store.objects().insert("/things/two".into(), json!({"id": "two", "size": "large"}));
    let lookup = json!({"outputs": {"found": {"fn::invoke": {
        "function": "restapi:index:getObject",
        "arguments": {"path": "/things", "searchKey": "size", "searchValue": "large"},
        "return": "id",
    }}}});
    stack.program(&merged(&program(3, "size"), lookup)).up().changed(json!({}));
    stack.import(&[(&restapi.token("Object"), "two", "/things/two")]);
    let state = stack.state();
    assert_eq!(state.outputs()["found"], "two");
    assert_eq!(state["two"]["outputs"]["apiData"]["size"], "large");

    stack.destroy().changed(each("note thing two", "delete"));
    assert!(store.objects().is_empty());
}

#[test]
fn an_installed_plugin_passes_on_warnings_and_ignores_changes() {
    let stack = Stack::within(&Sandbox::new());
    stack.trestle(&["install"]).ok();
    stack.add(&Package::upstream("random"));
    let word = |length: u32| {
        json!({"word": {
            "type": "random:index:String",
            // `number` is deprecated.
            "properties": {"length": length, "number": false},
            "options": {"ignoreChanges": ["length"]},
        }})
    };

    let up = stack.resources(word(8)).up();
    let is_the_providers = |warning: &&str| warning.contains("use `numeric` instead");
    assert_eq!(up.warnings().into_iter().filter(is_the_providers).count(), 1, "in {up}");
    stack.resources(word(9)).preview_is_empty();
}
