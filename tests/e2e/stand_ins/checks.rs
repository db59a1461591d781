//! Trestle's Check equals the original's, for the same seed, over generated requests.

use base64::prelude::*;
use rand::{Rng, SeedableRng, rngs::StdRng, seq::SliceRandom};

use crate::{go_bridge::recorded, support::*};

const RECORDED: usize = 150;
const UNKNOWN: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/// Defaults in the schema of the `sdk` provider, which no mapping shows. The original writes them
/// into the inputs, and Trestle leaves them to the provider.
const SCHEMA_DEFAULTS: [&str; 3] = ["role", "fallback", "enabled"];

struct Generator(StdRng);

impl Generator {
    /// One of the items of an array.
    fn pick(&mut self, choices: &Value) -> Value {
        choices.as_array().unwrap().choose(&mut self.0).unwrap().clone()
    }

    /// An object with about half of the members, each with one of its choices or an unknown.
    fn some_of(&mut self, members: Value) -> Value {
        let member = |(name, choices): (&String, &Value)| match self.0.gen_range(0..30) {
            0..15 => None,
            15 => Some((name.clone(), json!(UNKNOWN))),
            _ => Some((name.clone(), self.pick(choices))),
        };
        members.as_object().unwrap().iter().filter_map(member).collect()
    }

    /// Up to three objects, no two with the same `key`.
    fn blocks(&mut self, members: Value) -> Value {
        let mut keys = ["a", "b", "c"];
        keys.shuffle(&mut self.0);
        let count = self.0.gen_range(0..=keys.len());
        let block = |key| merged(&self.some_of(members.clone()), json!({"key": key}));
        keys[..count].iter().map(block).collect()
    }

    fn sdk_inputs(&mut self, token: &str) -> Value {
        let name = json!(["given", "Other", null]);
        let text = json!(["", "x", "a<b&c é", 7, 1.5, true, null]);
        let tags = json!([{}, {"a": "", "b": "x"}, {"n": 1, "gone": null}, {"u": UNKNOWN}]);
        let members = match token {
            "sdk:store/thing:Thing" => {
                let entry = json!({"value": text, "secret": ["s"]});
                json!({
                    "name": name, "zone": text, "size": [0, 12, "34"], "password": ["p", ""],
                    "tags": tags,
                    "policy": [
                        "not JSON", {}, [], {"b": [1, 1.5, null, true], "a": "<&>\u{2028}\"\n", "n": null},
                        [{"Effect": "Allow"}], {"deep": [{"arn": UNKNOWN}]},
                    ],
                    "logins": [[], [{"key": "k", "secret": "s"}], {"key": "bare"}],
                    "rules": [self.blocks(entry.clone())], "grant": [self.blocks(entry)],
                    "zoen": ["misspelt", null, null, null, null, null],
                })
            }
            "sdk:index/defaulted:Defaulted" => {
                let entry = json!({"value": text, "role": ["OWNER"]});
                let outer = merged(&entry, json!({"innerLists": [self.blocks(entry.clone())]}));
                json!({
                    "name": name, "singleBlock": [{}, {"key": "k"}, [{"key": "k"}]],
                    "listBlocks": [self.blocks(outer.clone())], "setBlocks": [self.blocks(outer)],
                })
            }
            "sdk:index/values:Values" => json!({
                "name": name, "text": [3, "4", "words"], "number": [0, 1.5], "integer": [-2, "5"],
                "flag": [true, false], "strings": [[], ["a", 1, false], "bare"],
                "ports": [[80, "443"]], "tags": tags, "rows": [[["a"], [2]]], "pin": ["id"],
                "fallback": ["own"], "enabled": [false],
            }),
            _ => json!({"zone": text}),
        };
        self.some_of(members)
    }

    fn random_inputs(&mut self, token: &str) -> Value {
        let (count, flag) = (json!([0, 1, 2, 3]), json!([true, false]));
        let (required, optional) = match token.rsplit(':').next().unwrap() {
            "RandomPet" => {
                (json!({}), json!({"length": count, "prefix": ["", "p"], "separator": ["_"]}))
            }
            "RandomId" => (json!({"byteLength": 4}), json!({"prefix": ["p"]})),
            "RandomBytes" => (json!({}), json!({"length": count})),
            "RandomInteger" => (json!({"min": 1}), json!({"max": [5, "many"], "seed": ["s"]})),
            "RandomShuffle" => (json!({"inputs": ["a", ""]}), json!({"resultCount": count})),
            _ => (
                json!({"length": 4}),
                json!({"special": flag, "numeric": flag, "minUpper": count, "minLower": count, "overrideSpecial": ["", "!"]}),
            ),
        };
        let keepers = json!({"keepers": [{}, {"empty": "", "a": "b"}, {"u": UNKNOWN}]});
        merged(&required, self.some_of(merged(&optional, keepers)))
    }

    fn request(&mut self, token: &str, olds: &Value) -> Value {
        let name = self.pick(&json!([
            "web",
            "MixedCase",
            "a b::é",
            "web",
            "n".repeat(55),
            "n".repeat(56)
        ]));
        let autonaming = self.pick(&json!([
            null, null, null, null, null,
            {"mode": "PROPOSE", "proposedName": "Proposed-1"},
            {"mode": "ENFORCE", "proposedName": "Enforced-1"},
            {"mode": "DISABLE"},
        ]));
        let news = match token.starts_with("sdk:") {
            true => self.sdk_inputs(token),
            false => self.random_inputs(token),
        };
        json!({
            "urn": format!("urn:pulumi:test::test::{token}::{}", text(&name)),
            "olds": olds, "news": news, "autonaming": autonaming,
            "randomSeed": BASE64_STANDARD.encode(self.0.r#gen::<[u8; 6]>()),
        })
    }
}

/// The checked inputs, or null for a refusal.
fn answer(plugin: &Plugin, method: &str, request: &Value) -> Value {
    let reply = plugin.try_call(method, request.clone()).ok();
    reply.filter(|it| it["failures"] == json!([])).map_or(Value::Null, |mut it| it["inputs"].take())
}

fn original(plugin: StandIn) -> Plugin {
    let sandbox = Sandbox::new();
    Plugin::launch(&sandbox, &plugin.place_original(&sandbox))
}

/// Pairs of a request and the original's answer. Most requests have an earlier answer as `olds`.
fn conversation(original: &Plugin, tokens: &[&str], seed: u64, count: usize) -> Value {
    let mut generator = Generator(StdRng::seed_from_u64(seed));
    let mut stored = vec![json!({}); tokens.len()];
    let exchange = |index: usize| {
        let (token, stored) = (tokens[index % tokens.len()], &mut stored[index % tokens.len()]);
        let olds = match generator.0.gen_range(0..5) {
            0 | 1 => json!({}),
            2 => as_refreshed(stored),
            _ => stored.clone(),
        };
        let request = generator.request(token, &olds);
        let inputs = answer(original, "Check", &request);
        if !inputs.is_null() && !inputs.to_string().contains(UNKNOWN) {
            *stored = reveal(&inputs);
        }
        json!({"request": request, "inputs": inputs})
    };
    (0..count).map(exchange).collect()
}

/// A refresh by the original drops every `__defaults`.
fn as_refreshed(inputs: &Value) -> Value {
    rewrite(inputs, &|mut node| {
        node.as_object_mut().map(|object| object.remove("__defaults"));
        node
    })
}

/// Without [`SCHEMA_DEFAULTS`], the null that a callback of `static-sdk` adds, and the secret mark
/// of an unknown, which hides nothing.
fn comparable(inputs: &Value) -> Value {
    rewrite(inputs, &|mut node| {
        if node == secret(UNKNOWN) {
            return UNKNOWN.into();
        }
        let Some(listed) = node["__defaults"].as_array().cloned() else { return node };
        let (left, kept): (Vec<_>, Vec<_>) =
            listed.into_iter().partition(|name| SCHEMA_DEFAULTS.iter().any(|it| name == it));
        node["__defaults"] = kept.into();
        let object = node.as_object_mut().unwrap();
        object.retain(|name, value| {
            !(left.contains(&json!(name)) || name == "chosen" && value.is_null())
        });
        node
    })
}

#[track_caller]
fn assert_same_answers(trestle: &Plugin, method: &str, conversation: &Value) {
    let exchanges = conversation.as_array().unwrap();
    let disagreement = |exchange: &Value| {
        let request = &exchange["request"];
        let ours = comparable(&answer(trestle, method, request));
        let theirs = comparable(&exchange["inputs"]);
        (ours != theirs).then(|| format!("{request}\n original: {theirs}\n Trestle:  {ours}"))
    };
    let found = Vec::from_iter(exchanges.iter().filter_map(disagreement));
    assert!(
        found.is_empty(),
        "{} differ:\n{}",
        found.len(),
        found[..found.len().min(5)].join("\n")
    );
    let refused = exchanges.iter().filter(|it| it["inputs"].is_null()).count();
    assert!(0 < refused && refused < exchanges.len() / 2, "{refused} were refused");
}

/// With the type that its table forwards, which is the one that has type overrides.
fn trestle_as_sdk() -> Plugin {
    let sandbox = Sandbox::new();
    let table = fs_err::read_to_string(format!("{ROOT}/tests/tables/sdk.toml")).unwrap();
    let table = sandbox.write("table.toml", table.replace("sdk_values", "# sdk_values"));
    launch(&sandbox, StandIn::sdk().table(&table))
}

fn launch(sandbox: &Sandbox, plugin: StandIn) -> Plugin {
    plugin.install(sandbox);
    Plugin::launch(sandbox, &plugin.executable(sandbox))
}

const SDK_TYPES: [&str; 6] = [
    "sdk:store/thing:Thing",
    "sdk:index/defaulted:Defaulted",
    "sdk:store/thing:Thing",
    "sdk:index/values:Values",
    "sdk:store/thing:Thing",
    "sdk:store/object:Object",
];
const RANDOM_TYPES: [&str; 7] = [
    "random:index/randomBytes:RandomBytes",
    "random:index/randomId:RandomId",
    "random:index/randomInteger:RandomInteger",
    "random:index/randomPassword:RandomPassword",
    "random:index/randomPet:RandomPet",
    "random:index/randomShuffle:RandomShuffle",
    "random:index/randomString:RandomString",
];

#[test]
fn check_equals_that_of_static_sdk() {
    let ask = || conversation(&original(StandIn::sdk_original()), &SDK_TYPES, 1, RECORDED);
    assert_same_answers(&trestle_as_sdk(), "Check", &recorded("static-checks-sdk", ask));
}

#[test]
fn check_equals_that_of_static_random() {
    let ask =
        || conversation(&original(StandIn::random_original()), &RANDOM_TYPES, 1, RECORDED / 2);
    let trestle = launch(&Sandbox::new(), StandIn::random());
    assert_same_answers(&trestle, "Check", &recorded("static-checks-random", ask));
}

#[test]
fn check_config_equals_that_of_static_sdk() {
    let ask = || {
        let original = original(StandIn::sdk_original());
        let mut generator = Generator(StdRng::seed_from_u64(1));
        let exchange = |_| {
            let news = generator.some_of(json!({
                "region": ["north", ""], "token": ["t"], "insecure": ["true", "false", true],
                "retries": ["2", 4, "2", 4, "many"], "zones": ["[]", "[ \"b\", \"<a>\" ]"],
                "defaultTags": [r#"{"tags": {"b": "", "a": "x"}}"#, {"tags": {}}],
                "endpoints": [r#"[{"url": "u"}]"#, r#"[{"url": "u", "password": "p"}]"#],
            }));
            let news = merged(&news, json!({"version": "1.0.0"}));
            let urn = "urn:pulumi:test::test::pulumi:providers:sdk::default_1_0_0";
            let request = json!({"urn": urn, "olds": {}, "news": news});
            json!({"inputs": answer(&original, "CheckConfig", &request), "request": request})
        };
        (0..40).map(exchange).collect()
    };
    assert_same_answers(&trestle_as_sdk(), "CheckConfig", &recorded("static-checks-config", ask));
}

#[cfg(feature = "rival")]
#[test]
fn thousands_of_checks_equal_those_of_the_live_originals() {
    let sdk = conversation(&original(StandIn::sdk_original()), &SDK_TYPES, 2, 1500);
    assert_same_answers(&trestle_as_sdk(), "Check", &sdk);
    let random = conversation(&original(StandIn::random_original()), &RANDOM_TYPES, 2, 500);
    assert_same_answers(&launch(&Sandbox::new(), StandIn::random()), "Check", &random);
}
