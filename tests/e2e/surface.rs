//! The rest of what the Go bridge offers.

mod autonaming;
mod environment;
mod functions;
mod mappings;

use crate::support::*;

#[test]
fn import_from_the_command_line_writes_a_program_that_previews_clean() {
    let random = Package::upstream("random");
    let stack = Stack::with(&[&random]);
    // The YAML host tells the engine only of the packages that the program already uses.
    stack.resources(json!({"pet": {"type": "random:Pet"}}));
    let token = random.token("Integer");
    stack.pulumi(&["import", &token, "dice", "4,1,6", "--out", "imported.yaml"]).ok();
    stack.write("Main.yaml", stack.read("imported.yaml"));
    stack.preview_is_empty();
    assert_eq!(stack.state()["dice"]["outputs"]["result"], 4);
}
