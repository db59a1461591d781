//! Assets where a static provider's mapping declares them. `stand_ins::switching` has the stacks
//! that a real one made.

use base64::prelude::*;

use super::*;

const TABLE: &str = r#"
format = 1
package = "sdk"
upstream = "example/sdk"
releases = { "1.0.0" = "1.0.0" }
"#;

/// Installs a stand-in whose `sdk_thing` has each way of taking an asset.
fn install(sandbox: &Sandbox) -> StandIn {
    let sdk = Package::test("sdk");
    let reply = Plugin::unconfigured(sandbox, &sdk).call("GetMapping", json!({"key": "terraform"}));
    let mapping = BASE64_STANDARD.decode(text(&reply["data"])).unwrap();
    let mut mapping: Value = serde_json::from_slice(&mapping).unwrap();
    mapping["version"] = "1.0.0".into();
    // Our mapping gives a set as a list, as the Go bridge's does, and a static provider's does not.
    for kind in ["resources", "dataSources"] {
        mapping["provider"][kind]["sdk_thing"]["grants"]["type"] = 7.into();
    }
    let takes = |kind: u8, format: u8| json!({"asset": {"Kind": kind, "Format": format}});
    mapping["resources"]["sdk_thing"]["fields"] = json!({
        "value": merged(&takes(0, 0), json!({"name": "source"})),
        "zone": merged(&takes(2, 2), json!({"name": "code"})),
        "password": takes(1, 0),
        "rules": {"element": {"fields": {"value": takes(3, 3)}}},
    });
    let stand_in = StandIn::new("sdk", "1.0.0", &sdk.path)
        .mapping(&sandbox.write("mapping.json", mapping.to_string()))
        .table(&sandbox.write("table.toml", TABLE));
    stand_in.install(sandbox);
    stand_in
}

fn start(sandbox: &Sandbox, stand_in: &StandIn) -> Plugin {
    let plugin = Plugin::launch(sandbox, &stand_in.executable(sandbox));
    plugin.configure(json!({})).unwrap();
    plugin
}

#[test]
fn the_provider_gets_what_the_mapping_says_and_outputs_hold_the_assets() {
    let sandbox = Sandbox::new();
    let (cloud, stand_in) = (TestCloud::within(&sandbox), install(&sandbox));
    let folder = |contents| archive(json!({"a": text_asset(contents)}));
    let inputs = |inline| {
        json!({
            "name": "web", "source": folder("A"), "code": folder("B"),
            "password": text_asset(inline), "rules": [{"key": "k", "value": folder("C")}],
        })
    };
    let mut thing = start(&sandbox, &stand_in).create(&token("sdk", "Thing"), "web", inputs("one"));
    let kept = cloud.object("sdk_thing", "web");
    assert!(text(&kept["value"]).ends_with(".zip") && text(&kept["zone"]).ends_with(".tar.gz"));
    assert_eq!(kept["password"], "one");
    let zip = BASE64_STANDARD.decode(text(&kept["rules"][0]["value"])).unwrap();
    assert_eq!(unzipped(zip), ["a 644 C"]);
    let outputs = reveal(&thing.outputs);
    for place in ["/source", "/code", "/password", "/rules/0/value"] {
        assert_eq!(outputs.pointer(place), inputs("one").pointer(place), "{place}");
    }
    assert!(is_secret(&thing.outputs["password"]));

    let later = start(&sandbox, &stand_in);
    assert_eq!(later.refresh(&mut thing).unwrap().op, "same");
    assert_eq!(later.preview(&thing, inputs("one")).unwrap().op, "same");
    assert_eq!(later.up(&mut thing, inputs("two")).unwrap().diff, json!({"password": "update"}));
    assert_eq!(cloud.object("sdk_thing", "web")["password"], "two");

    cloud.drift("sdk_thing", "web", json!({"password": "drifted"}));
    start(&sandbox, &stand_in).refresh(&mut thing).unwrap();
    assert_eq!(later.preview(&thing, inputs("two")).unwrap().diff, json!({"password": "update"}));
}

#[test]
fn what_the_original_would_refuse_is_refused() {
    let sandbox = Sandbox::new();
    let plugin = start(&sandbox, &install(&sandbox));
    let thing = Resource::new(&token("sdk", "Thing"), "web");
    for (name, input, reason) in [
        ("tags", json!({"a": text_asset("a")}), "declares no asset or archive here"),
        ("rules", json!([{"key": text_asset("a")}]), "declares no asset or archive here"),
        ("code", text_asset("a"), "declares an archive here"),
    ] {
        let refusal =
            plugin.check(&thing, json!({"name": "web", name: input})).unwrap_err().message;
        assert!(refusal.contains(&format!("`{name}`")) && refusal.contains(reason), "{refusal}");
    }
    let refusal = plugin.invoke(&token("sdk", "getThing"), json!({"name": text_asset("a")}));
    assert!(refusal.unwrap_err().message.contains("declares no asset"));
}

#[test]
fn a_schema_that_is_made_from_the_mapping_declares_them() {
    let sandbox = Sandbox::new();
    let schema = start(&sandbox, &install(&sandbox)).schema();
    let inputs = &schema["resources"][token("sdk", "Thing")]["inputProperties"];
    assert_eq!(inputs["source"]["oneOf"][1], json!({"$ref": "pulumi.json#/Asset"}));
    assert_eq!(inputs["name"]["oneOf"], Value::Null);
}
