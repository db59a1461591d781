//! What the arguments of `package add` do to a project and to its stack.

use crate::support::*;

#[test]
fn filters_take_patterns_and_report_what_matches_nothing() {
    let (stack, random) = (Stack::new(), Package::upstream("random"));
    let typo = random.clone().include(&["random_pte"]);
    stack
        .try_add("trestle", &typo.args())
        .failed()
        .says("the nearest name is random_pet")
        .says("empty");
    stack.trestle(&[&["wrap", "--out=out"], &typo.args()[..]].concat()).failed().says("random_pet");
    assert!(!stack.exists("out") && !stack.exists("sdks"));

    let random = random.include(&["random_p*", "random_uiud"]).flag("--exclude", "*word");
    stack.add(&random).says("warning").says("the nearest name is random_uuid");
    let mut plugin = Plugin::launch(&stack, TRESTLE);
    plugin.parameterize(&random.args()).unwrap();
    let schema = plugin.schema();
    assert_eq!(
        Vec::from_iter(schema["resources"].as_object().unwrap().keys()),
        [&random.token("Pet")]
    );
}
