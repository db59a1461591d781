//! `trestle explain`, and the descriptions in a package.

mod checkouts;
#[cfg(feature = "slow")]
mod scripts;

use itertools::Itertools;

use crate::support::*;

fn explain(sandbox: &Sandbox, package: &Package, args: &[&str]) -> Run {
    sandbox.trestle(&[&["explain", "--provider", &package.path], args].concat())
}

/// The code that ends the text.
fn printed_example(run: Run) -> String {
    run.ok().stdout.split_once("\nExample\n\n").unwrap().1.to_owned()
}

fn names(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|it| text(&it[key])).collect()
}

#[test]
fn printed_examples_run_in_both_layouts() {
    let stack = Stack::with(&[&Package::upstream("random").compact(), &Package::test("fw")]);
    TestCloud::within(&stack);
    let mut sections = [("resources:\n", String::new()), ("variables:\n", String::new())];
    for (variable, name) in [
        ("integer", "random_integer"),
        ("keyless", "fw:Keyless"),
        ("password", "ephemeral.random_password"),
        ("settings", "fw_settings"),
        ("joined", "provider::fw::join"),
    ] {
        let example = printed_example(stack.trestle(&["explain", name]));
        let (title, entries) = sections.iter_mut().find(|it| example.starts_with(it.0)).unwrap();
        *entries += &example[title.len()..].replacen("example:", &format!("{variable}:"), 1);
    }
    let program = sections.map(|(title, entries)| format!("{title}{entries}")).concat();
    stack.write("Main.yaml", program + "outputs:\n  size: ${password.length}\n");
    stack.up().changed(json!({"integer": "create", "keyless": "create"}));
    let state = stack.state();
    assert_eq!(state["integer"]["type"], "random:integer/integer:Integer");
    assert_eq!(state["integer"]["outputs"]["result"], 1);
    assert_eq!(state["keyless"]["outputs"]["zone"], "example");
    assert_eq!(reveal(&state.outputs()["size"]), 1);
}

#[test]
fn the_text_has_both_spellings_types_and_what_is_required() {
    let run = explain(&Sandbox::new(), &Package::upstream("random"), &["random_shuffle"]).ok();
    let (head, tables) = run.stdout.split_once("\nInputs\n").unwrap();
    let title =
        "random:index/shuffle:Shuffle\nTerraform resource random_shuffle, in random 3.9.0\n";
    assert!(head.starts_with(title), "{head}");
    let expected = "  \
  PULUMI       TERRAFORM     TYPE
  inputs       input         list<string>  required
  keepers      keepers       map<string>   optional
  resultCount  result_count  number        optional
  seed         seed          string        optional

Outputs, besides the inputs
  PULUMI   TERRAFORM  TYPE
  id       id         string
  results  result     list<string>

Example

resources:
  example:
    type: random:index/shuffle:Shuffle
    properties:
      inputs:
        - example
";
    assert_eq!(tables, expected);
}

#[test]
fn every_member_is_explained_as_the_package_schema_has_it() {
    let sandbox = Sandbox::new();
    for package in [Package::test("fw"), Package::test("raw")] {
        let schema = Plugin::unconfigured(&sandbox, &package).schema();
        let listed =
            explain(&sandbox, &package, &[&format!("{}:", package.name), "--json"]).ok().json();
        let tokens = names(&listed["matches"], "token");
        let members = ["resources", "functions"].map(|it| schema[it].as_object().unwrap().len());
        assert_eq!(tokens.len() + 1, members[0] + members[1], "all but the provider's method");
        for token in tokens {
            let told = explain(&sandbox, &package, &[&token, "--json"]).ok().json();
            let (resource, function) = (&schema["resources"][&token], &schema["functions"][&token]);
            let (inputs, required, outputs) = match resource {
                Value::Null => {
                    let inputs = &function["inputs"];
                    (&inputs["properties"], &inputs["required"], &function["outputs"]["properties"])
                }
                _ => (
                    &resource["inputProperties"],
                    &resource["requiredInputs"],
                    &resource["properties"],
                ),
            };
            let keys = |it: &Value| {
                it.as_object().into_iter().flat_map(|it| it.keys().cloned()).collect_vec()
            };
            let sorted = |it: Vec<String>| it.into_iter().sorted().collect_vec();
            assert_eq!(sorted(names(&told["inputs"], "name")), keys(inputs), "{token}");
            let needed =
                told["inputs"].as_array().unwrap().iter().filter(|it| it["required"] == true);
            assert_eq!(
                sorted(needed.map(|it| text(&it["name"])).collect()),
                sorted(required.as_array().into_iter().flatten().map(text).collect()),
                "{token}"
            );
            // The schema leaves a resource's `id` out, and a bare value has no name in it.
            let but_id = |it: Vec<String>| sorted(it.into_iter().filter(|it| it != "id").collect());
            if !outputs.is_null() {
                assert_eq!(
                    but_id(names(&told["outputs"], "name")),
                    but_id(keys(outputs)),
                    "{token}"
                );
            }
        }
    }
}

#[test]
fn a_name_may_be_whole_shared_partial_or_wrong() {
    let (sandbox, local) = (Sandbox::new(), Package::upstream("local"));
    let json = |args: &[&str]| explain(&sandbox, &local, &[args, &["--json"]].concat()).ok().json();
    for (args, token) in [
        (&["local_file"][..], "local:index/file:File"),
        (&[" Local_File "], "local:index/file:File"),
        (&["data.local_file"], "local:index/getFile:getFile"),
        (&["action.local_command"], "local:index/commandAction:CommandAction"),
        (&["local:index:SensitiveFile"], "local:index/sensitiveFile:SensitiveFile"),
        (&["local:sensitive:File"], "local:sensitive/file:File"),
        (&["local:index/file:File", "--layout", "compact"], "local:file/file:File"),
    ] {
        assert_eq!(json(args)["token"], token, "{args:?}");
    }
    assert_eq!(names(&json(&["local_file"])["matches"], "token"), ["local:index/getFile:getFile"]);

    let partial = json(&["SensitiveFile"]);
    assert_eq!(names(&partial["matches"], "kind"), ["resource", "data source"]);
    assert!(partial.get("token").is_none());
    let listed = explain(&sandbox, &local, &["file sensitive"]).ok();
    listed
        .says("local_sensitive_file  data source  local:index/getSensitiveFile:getSensitiveFile\n");

    explain(&sandbox, &local, &["local_fiel"]).failed().says("The nearest is local_file");
    explain(&sandbox, &local, &[""]).failed().says("NAME is empty");
}

#[test]
fn a_projects_packages_are_found_from_any_of_its_folders() {
    let sandbox = Sandbox::new();
    sandbox.trestle(&["explain", "x"]).failed().says("--provider").says("no Pulumi.yaml");
    sandbox.write("Pulumi.yaml", "name: app\nruntime: python\n");
    sandbox.trestle(&["explain", "x"]).failed().says("has no package of a Terraform provider");

    let time = sandbox.in_project(&Package::upstream("time"));
    let package = |words: Value| json!({"source": "trestle", "parameters": words});
    let packages = json!({
        "my-clock": package(json!([time.path, "--provider-name=my-clock", "--exclude=time_sleep"])),
        "gone": package(json!(["./terraform-provider-gone"])),
    });
    let project = json!({"name": "app", "runtime": "python", "packages": packages});
    sandbox.write("Pulumi.yaml", project.to_string());
    sandbox.write("src/deep/file", "");
    let explain = |name| {
        Run::of(
            sandbox.command(TRESTLE).args(["explain", name]).current_dir(sandbox.path("src/deep")),
        )
    };
    let run = explain("time_static").says("warning: cannot load the package gone");
    let expected = "import pulumi_my_clock as my_clock\n\nexample = my_clock.Static(\"example\")\n";
    assert_eq!(printed_example(run), expected);
    explain("time_sleep").failed().says("--exclude");
}
