//! `--upstreamRepoPath`.

use super::explain;
use crate::support::*;

const THING: &str = "---
page_title: \"SDK: sdk_thing\"
---

# Resource: sdk_thing

Keeps a thing. Its `id` and `tags_all` are computed.

## Argument Reference

* `password_wo` - (Optional) Sent when `password_wo_version` changes.

### Login Block

* `key` - (Optional) The user's name.
";

pub fn sdk_with_docs(folder: &str) -> Package {
    Package::test("sdk").include(&["sdk_thing", "sdk_settings"]).flag("--upstreamRepoPath", folder)
}

#[test]
fn both_layouts_of_a_checkout_fill_the_schema() {
    let sandbox = Sandbox::new();
    let (settings, index) =
        ("# sdk_settings\n\nReads them.\n", "## Arguments\n\n* `region` - Where.\n");
    sandbox.write("new/docs/resources/thing.md", THING);
    sandbox.write("new/docs/data-sources/sdk_settings.md", settings);
    sandbox.write("new/docs/index.md", index);
    let as_windows_saves_it = format!("\u{feff}{}", THING.replace('\n', "\r\n"));
    sandbox.write("old é/website/docs/r/thing.html.markdown", as_windows_saves_it);
    sandbox.write("old é/website/docs/d/settings.html.md", settings);
    sandbox.write("old é/website/docs/index.html.markdown", index);
    sandbox.write("old é/docs/index.md", "# How to contribute\n");

    let schema_of = |package: &Package| {
        let plugin = Plugin::unconfigured(&sandbox, package);
        assert_eq!(plugin.take_warnings(), [""; 0]);
        plugin.schema()
    };
    let schema = schema_of(&sdk_with_docs("new"));
    let thing = &schema["resources"]["sdk:index/thing:Thing"];
    for (described, description) in [
        (
            thing,
            "Keeps a thing. Its `id` and `tagsAll` are computed.\n\nTerraform resource: `sdk_thing`",
        ),
        (&thing["inputProperties"]["passwordWo"], "Sent when `passwordWoVersion` changes."),
        (
            &schema["types"]["sdk:index/ThingLogin:ThingLogin"]["properties"]["key"],
            "The user's name.",
        ),
        (&schema["config"]["variables"]["region"], "Where."),
        (
            &schema["functions"]["sdk:index/getSettings:getSettings"],
            "Reads them.\n\nTerraform data source: `sdk_settings`",
        ),
    ] {
        assert_eq!(described["description"], description);
    }
    // `rules` has the same members, and the page does not describe them.
    assert!(
        schema["types"]["sdk:index/ThingRule:ThingRule"]["properties"]["key"]["description"]
            .is_null()
    );
    assert_eq!(schema_of(&sdk_with_docs("old é")), schema);
    assert_eq!(schema_of(&sdk_with_docs("old é/website/docs")), schema);

    let compact = schema_of(&sdk_with_docs("new").compact());
    let login = &compact["types"]["sdk:thing/thing:Thing_Login"];
    assert_eq!(login["properties"]["key"]["description"], "The user's name.");

    let args = ["sdk_thing", "--upstreamRepoPath", "new", "--long"];
    explain(&sandbox, &Package::test("sdk"), &args).ok().says("The user's name.");
}

#[test]
fn nothing_stored_needs_the_checkout() {
    let sandbox = Sandbox::new();
    sandbox.write("checkout/docs/resources/thing.md", THING);
    let package = sdk_with_docs("checkout");
    let value = Plugin::unconfigured(&sandbox, &package).schema()["parameterization"].take();

    fs_err::remove_dir_all(sandbox.path("checkout")).unwrap();
    let plugin = Plugin::unconfigured(&sandbox, &package);
    assert!(plugin.take_warnings().concat().contains("checkout is not a folder"));
    let plain = Package::test("sdk").include(&["sdk_thing", "sdk_settings"]);
    let schema = Plugin::unconfigured(&sandbox, &plain).schema();
    assert_eq!((&schema["parameterization"], &schema), (&value, &plugin.schema()));
}

#[test]
fn what_cannot_be_read_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/README.md", "");
    sandbox.write("wide/docs/resources/thing.md", b"\xff\xfe#\0 \0x\0");
    for (folder, warning) in [("empty", "has no pages such as"), ("wide", "thing.md is in UTF-16")]
    {
        let warnings = Plugin::unconfigured(&sandbox, &sdk_with_docs(folder)).take_warnings();
        assert!(warnings.concat().contains(warning), "{warnings:?}");
    }
}
