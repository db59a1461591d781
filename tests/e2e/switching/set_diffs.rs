//! The Go bridge's diff of a set, as `trestle trace` judges it.

use crate::support::*;

const TRACE: &str = "trace.jsonl";

#[track_caller]
fn trace(sandbox: &Sandbox, code: i32, args: &[&str]) -> Run {
    let run = sandbox.trestle(&[&["trace"], args].concat());
    assert_eq!(run.status.code(), Some(code), "{run}");
    run
}

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_go_bridges_set_diff_is_flagged_and_trestles_is_not() {
    let (stack, sdk) = (Stack::new(), Package::test("sdk"));
    TestCloud::within(&stack);
    stack.add_with_go_bridge(&sdk);
    stack.env("PULUMI_TF_BRIDGE_ACCURATE_PF_BRIDGE_PREVIEW", "true");
    let program = |labels| {
        stack.resources(json!({"it": declared("sdk:Normalising", "it", json!({"rules": labels}))}))
    };
    let rule = |key| json!({"key": key});
    program(json!([rule("b"), rule("c")])).up();
    stack.trace(TRACE);
    program(json!([rule("a"), rule("b"), rule("c")])).preview();

    trace(&stack, 1, &["audit", TRACE]).says(r#"but 1 changed: added [{"key":"a"}], removed []"#);
    trace(&stack, 0, &["replay", TRACE, "--provider", &sdk.path, "--method=Diff", "--update"])
        .says("1 different");
    trace(&stack, 0, &["audit", TRACE]);
}
