//! Computed and defaulted members of set elements, in a Plugin Framework provider. Where OpenTofu
//! goes wrong, the test first shows that it does.

use itertools::Itertools;

use crate::support::*;

const LOOSE: &str = "TRESTLE_LOOSE_PLAN_CHECKS";

fn token(name: &str) -> String {
    Package::test("fw").token(name)
}

/// OpenTofu with a cloud of its own, and one resource called `it`.
struct OneResource {
    type_name: &'static str,
    tofu: Tofu,
    cloud: TestCloud,
}

impl OneResource {
    fn applied(type_name: &'static str, body: Value) -> Self {
        let tofu = Tofu::new(&Sandbox::new(), &[&Package::test("fw")]);
        let this = Self { type_name, cloud: TestCloud::within(&tofu.sandbox), tofu };
        this.apply(body);
        this
    }

    fn apply(&self, body: Value) {
        let body = merged(&body, json!({"name": "it"}));
        self.tofu.module(&json!({"resource": {self.type_name: {"it": body}}})).apply();
    }

    fn roles(&self) -> Vec<String> {
        roles(&self.cloud, self.type_name)
    }
}

/// The elements of a set, each as `describe` gives it, sorted.
fn described(set: &Value, describe: impl Fn(&Value) -> String) -> Vec<String> {
    set.as_array().unwrap().iter().map(describe).sorted().collect()
}

fn fields(element: &Value, names: &[&str]) -> String {
    names.iter().map(|name| text(&element[name])).join(" ")
}

fn roles(cloud: &TestCloud, type_name: &str) -> Vec<String> {
    described(&cloud.object(type_name, "it")["members"], |it| fields(it, &["email", "role"]))
}

/// Members from words such as `c:OWNER`, which gives a role, and `b`, which leaves it to the default.
fn members(words: &str) -> Value {
    let member = |word: &str| match word.split_once(':') {
        Some((email, role)) => json!({"email": email, "role": role}),
        None => json!({"email": word}),
    };
    json!({"name": "it", "members": words.split(' ').map(member).collect::<Value>()})
}

fn one(type_name: &str, properties: Value) -> Value {
    json!({"it": declared(&format!("fw:{type_name}"), "it", properties)})
}

#[test]
fn computed_values_in_lists_inside_sets_are_kept() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let ids = || {
        described(&cloud.object("fw_nested", "it")["set"], |element| {
            let inner = element["list"].as_array().into_iter().flatten();
            std::iter::once(element).chain(inner).map(|it| text(&it["id"])).join(" ")
        })
    };
    let program = |last: &str| {
        let sets = json!([{"lists": [{}]}, {}, {"lists": [{"id": last}, {}]}]);
        stack.resources(one("Nested", json!({"name": "it", "sets": sets})));
    };

    program("x");
    stack.up().changed(json!({"it": "create"}));
    let created = ["id/it/0@1", "id/it/1@1 id/it/1/0@1", "id/it/2x@1 x id/it/2x/1@1"];
    assert_eq!(ids(), created);
    stack.preview_is_empty().without_warnings();

    program("y");
    let edited = stack.up().changed(json!({"it": "update"}));
    assert_eq!(edited.diff("it"), json!({"sets[2].lists[0].id": "update"}));
    assert_eq!(ids(), ["id/it/0@1", "id/it/1@1 id/it/1/0@1", "id/it/2x@1 y id/it/2x/1@1"]);
    stack.refresh_is_empty();
    stack.preview_is_empty().without_warnings();
}

#[test]
fn an_empty_element_beside_a_full_one_is_no_permanent_diff() {
    let tofu = OneResource::applied("fw_nested", json!({"set": [{"list": [{}]}, {}]})).tofu;
    assert_eq!(tofu.plan()["resource_changes"][0]["change"]["actions"], json!(["update"]));

    let (_, plugin) = TestCloud::with_plugin("fw");
    let elements =
        [json!({}), json!({"lists": [{}]}), json!({"lists": [{}, {}]}), json!({"id": "a"})];
    for (number, sets) in elements.iter().powerset().enumerate() {
        let inputs = |sets: &[&Value]| json!({"name": number.to_string(), "sets": sets});
        let resource = plugin.create(&token("Nested"), &number.to_string(), inputs(&sets));
        for sets in sets.iter().copied().permutations(sets.len()) {
            let step = plugin.preview(&resource, inputs(&sets)).unwrap();
            assert_eq!(step.op, "same", "{sets:?}");
        }
    }
}

#[test]
fn defaults_in_set_elements_apply_once_and_stay() {
    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    let all = ["email", "role", "type", "delivery", "uid"];
    let stored = || described(&cloud.object("fw_members", "it")["members"], |it| fields(it, &all));
    let b = "b MEMBER USER ALL_MAIL uid/it/b@1";
    let c = "c OWNER USER ALL_MAIL uid/it/c@1";

    stack.resources(one("Members", members("b c:OWNER"))).up();
    assert_eq!(stored(), [b, c]);
    stack.preview_is_empty().without_warnings();

    let added = stack.resources(one("Members", members("a b c:OWNER"))).up();
    assert_eq!(added.diff("it"), json!({"members[0]": "add"}));
    assert_eq!(stored(), ["a MEMBER USER ALL_MAIL uid/it/a@2", b, c]);
    stack.preview_is_empty().without_warnings();
}

#[test]
fn an_added_element_takes_no_role_from_another() {
    let tofu = OneResource::applied("fw_members", members("b c:OWNER"));
    tofu.apply(members("a b c:OWNER"));
    assert_eq!(tofu.roles()[2], "c MEMBER");

    let (cloud, plugin) = TestCloud::with_plugin("fw");
    let mut resource = Resource::new(&token("Members"), "it");
    let steps = [
        "b c:OWNER",
        "a b c:OWNER",
        "a:GUEST b c:OWNER",
        "c:OWNER d a:GUEST b",
        "c:OWNER d b",
        "c d b",
        "c d:OWNER b",
        "d:OWNER",
        "e d:OWNER a",
    ];
    for step in steps {
        plugin.up(&mut resource, members(step)).unwrap();
        let with_role = |word: &str| match word.split_once(':') {
            Some((email, role)) => format!("{email} {role}"),
            None => format!("{word} MEMBER"),
        };
        let expected = step.split(' ').map(with_role).sorted().collect_vec();
        assert_eq!(roles(&cloud, "fw_members"), expected);
        assert_eq!(plugin.preview(&resource, members(step)).unwrap().op, "same", "{step}");
    }
}

#[test]
fn a_plan_that_multiplies_elements_is_refused_before_apply() {
    let tofu = OneResource::applied("fw_multiplied", members("a"));
    assert_eq!(tofu.roles().len(), 4);

    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.resources(one("Multiplied", members("a")));
    for run in [stack.preview_fails(), stack.up_fails()] {
        let error = run.errors()[0].to_owned();
        for part in ["members", "1 element in the program, but 4", "fw", LOOSE] {
            assert!(error.contains(part), "{part} is not in: {error}");
        }
    }
    assert_eq!(cloud.calls("create").len(), 0);

    stack.env(LOOSE, "1");
    let loose = cloud.plugin(&Package::test("fw"));
    loose.create(&token("Multiplied"), "it", members("a"));
    assert_eq!(roles(&cloud, "fw_multiplied"), tofu.roles());
}

#[test]
fn a_static_default_does_not_flip_a_configured_value() {
    const TYPE: &str = "fw_static_members";
    let (configured, flipped) = (["b MEMBER", "c OWNER"], ["b MEMBER", "c MEMBER"]);
    let tofu = OneResource::applied(TYPE, members("b c:OWNER"));
    assert_eq!(tofu.roles(), configured);
    for expected in [flipped, configured] {
        tofu.apply(members("b c:OWNER"));
        assert_eq!(tofu.roles(), expected);
    }

    let (cloud, stack) = TestCloud::with_stack(&["fw"]);
    stack.resources(one("StaticMembers", members("b c:OWNER"))).up();
    let unedited = stack.up().changed(json!({}));
    let [warning] = unedited.warnings()[..] else { panic!("not one warning in {unedited}") };
    assert!(warning.contains("members") && warning.contains("missing or altered"), "{warning}");
    assert_eq!(roles(&cloud, TYPE), configured);

    stack.resources(one("StaticMembers", members("a b c:OWNER")));
    stack.up_fails().says("missing or altered").says(LOOSE);
    assert_eq!(roles(&cloud, TYPE), configured);
}

#[test]
fn only_an_unstable_set_is_left_out_of_a_plan() {
    for (name, type_name) in [("Unstable", "fw_unstable"), ("UnstableUids", "fw_unstable_uids")] {
        let (cloud, plugin) = TestCloud::with_plugin("fw");
        let inputs = |words, more| merged(&members(words), more);
        let mut resource = plugin.create(
            &token(name),
            "it",
            inputs("b c:OWNER d:OWNER", json!({"fallback": "x"})),
        );
        let mut applies = |plugin: &Plugin, inputs: Value, diff: Value, last_role: &str| {
            assert_eq!(plugin.up(&mut resource, inputs.clone()).unwrap().diff, diff, "{name}");
            assert_eq!(roles(&cloud, type_name), ["b MEMBER", "c OWNER", last_role]);
            assert_eq!(plugin.preview(&resource, inputs).unwrap().op, "same", "{name} {diff}");
            cloud.object(type_name, "it")
        };

        let plain = inputs("b c:OWNER d:OWNER", json!({}));
        let object = applies(&plugin, plain.clone(), json!({"fallback": "delete"}), "d OWNER");
        assert_eq!(object["fallback"], "default");

        let config = json!({"defaultTags": {"tags": {"team": "a"}}});
        let tagging = Plugin::start(&plugin.sandbox, &Package::test("fw"), config);
        let object = applies(&tagging, plain, json!({"tagsAll": "add"}), "d OWNER");
        assert_eq!(object["tags_all"], json!({"team": "a"}));

        let edited = inputs("b c:OWNER d:OWNER", json!({"value": "new"}));
        assert_eq!(applies(&tagging, edited, json!({"value": "add"}), "d OWNER")["value"], "new");

        let demoted = inputs("b c:OWNER d", json!({"value": "new"}));
        applies(&tagging, demoted.clone(), json!({"members[2].role": "delete"}), "d MEMBER");

        cloud.faults(json!([{"on": "plan", "set": {"serial": "<unknown>"}}]));
        assert_eq!(tagging.preview(&resource, demoted).unwrap().op, "update");
    }
}

#[test]
fn a_static_default_is_harmless_to_elements_that_set_every_member() {
    let (cloud, plugin) = TestCloud::with_plugin("fw");
    let owner = json!({"email": "c", "role": "OWNER", "type": "USER", "delivery": "ALL_MAIL"});
    let inputs = |other| json!({"name": "it", "members": [{"email": other}, owner]});
    let mut resource = plugin.create(&token("StaticMembers"), "it", inputs("b"));
    assert_eq!(plugin.up(&mut resource, inputs("a")).unwrap().op, "update");
    assert_eq!(plugin.up(&mut resource, inputs("a")).unwrap().op, "same");
    assert_eq!(roles(&cloud, "fw_static_members"), ["a MEMBER", "c OWNER"]);
    assert_eq!(plugin.take_warnings(), [""; 0]);
}

#[test]
fn a_preview_with_an_unknown_or_secret_member_keeps_the_other_elements() {
    let (_, plugin) = TestCloud::with_plugin("fw");
    let resource = plugin.create(&token("Members"), "it", members("b c:OWNER"));
    let with = |email: Value| {
        let members = json!([{"email": email}, {"email": "b"}, {"email": "c", "role": "OWNER"}]);
        json!({"name": "it", "members": members})
    };
    for email in [json!(UNKNOWN), secret("a")] {
        let step = plugin.preview(&resource, with(email)).unwrap();
        assert_eq!(step.diff, json!({"members[0]": "add"}));
        let planned = reveal(&plugin.planned(&resource, &step).unwrap());
        for kept in resource.outputs["members"].as_array().unwrap() {
            assert!(planned["members"].as_array().unwrap().contains(kept), "{planned}");
        }
    }
}
