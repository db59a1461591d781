//! The steps of one preview, each on its own, for `benches/steps.rs`.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use crate::cty::{self, Block, Catalog, Fault, Function, Kind, Member, Nested, Nesting};
use crate::cty::{Schema, Type, Value, msgpack};
use crate::diff::{self, Change};
use crate::ignore::Ignored;
use crate::plan::{self, Rigor, Verdict};
use crate::pulumi::{Properties, Property};
use crate::translate::{self, Naming, Object};

const VALID: &str = "the sample fits its schema";

/// A firewall with a set of rules, to which the program adds one. The program writes the rules in
/// another order than the state has them, and each has a computed ID, so none pairs by equality.
pub struct Firewall {
    block: Arc<Block>,
    object: Arc<Object>,
    old_inputs: Properties,
    old_outputs: Properties,
    news: Properties,
    prior: Value,
    config: Value,
    planned: Value,
    prior_msgpack: Vec<u8>,
    prior_json: String,
}

impl Firewall {
    pub fn with_rules(count: usize) -> Self {
        let (block, object) = firewall_type();
        let value = |rules: Vec<Json>| {
            cty::json::decode(&json!({"name": "web", "rule": rules}), &block.ty).expect(VALID)
        };
        let rule = |port, id| json!({"id": id, "port": port, "sources": ["10.0.0.0/8"]});
        let written = |count| value((0..count).rev().map(|port| rule(port, None)).collect());
        let stored = |count| {
            let rules = (0..count).map(|port| rule(port, Some(format!("rule-{port}"))));
            value(rules.collect()).with_sorted_sets()
        };
        let (prior, config) = (stored(count), written(count + 1));
        Self {
            old_inputs: translate::to_pulumi(&written(count), &object),
            old_outputs: translate::to_pulumi(&prior, &object),
            news: translate::to_pulumi(&config, &object),
            planned: stored(count + 1),
            prior_msgpack: msgpack::encode(&prior, &block.ty).expect(VALID),
            prior_json: cty::json::encode(&prior, &block.ty).expect(VALID),
            config: config.with_sorted_sets(),
            prior,
            block,
            object,
        }
    }

    pub fn encode_msgpack(&self) -> impl Sized + use<> {
        msgpack::encode(&self.prior, &self.block.ty).expect(VALID)
    }

    pub fn decode_msgpack(&self) -> impl Sized + use<> {
        msgpack::decode(&self.prior_msgpack, &self.block.ty).expect(VALID)
    }

    pub fn encode_json(&self) -> impl Sized + use<> {
        cty::json::encode(&self.prior, &self.block.ty).expect(VALID)
    }

    pub fn decode_json(&self) -> impl Sized + use<> {
        let json = cty::json::parse(self.prior_json.as_bytes()).expect(VALID);
        cty::json::decode(&json, &self.block.ty).expect(VALID)
    }

    pub fn to_terraform(&self) -> impl Sized + use<> {
        translate::to_terraform(&self.news, &self.object).expect(VALID)
    }

    pub fn to_pulumi(&self) -> impl Sized + use<> {
        translate::to_pulumi(&self.prior, &self.object)
    }

    /// Proposes a state, on copies of the values, and checks the plan for it.
    pub fn propose_and_check(&self) {
        let (mut prior, mut config) = (self.prior.clone(), self.config.clone());
        let proposed = plan::propose(&self.block, &mut prior, &mut config);
        let verdict =
            plan::check_plan(&self.block, &prior, &config, &proposed, &self.planned, Rigor::Strict);
        assert_eq!(verdict, Verdict::Valid);
    }

    pub fn explain(&self) {
        let explanation = diff::explain(&Change {
            object: &self.object,
            old_inputs: &self.old_inputs,
            old_outputs: &self.old_outputs,
            news: &self.news,
            ignored: &Ignored::default(),
            prior: &self.prior,
            planned: &self.planned,
            replace_paths: &[],
            legacy: false,
        });
        assert_eq!(explanation.entries.len(), 1);
    }
}

/// A whole Diff of a firewall, with a provider that plans just what is proposed.
pub struct Edit {
    block: Arc<Block>,
    object: Arc<Object>,
    old_inputs: Properties,
    news: Properties,
    prior: Value,
    ignore_changes: Vec<String>,
}

impl Edit {
    /// Only its description tells a rule from the others, and every description becomes unknown.
    pub fn unknown_keys(count: usize) -> Self {
        let rules = |description: &dyn Fn(usize) -> String| {
            let rule = |at| json!({"description": description(at), "port": 80});
            json!({"rules": (0..count).map(rule).collect::<Json>()})
        };
        let unknown = rules(&|_| Property::UNKNOWN_TEXT.into());
        Self::new(rules(&|at| format!("rule {at}")), unknown, Vec::new())
    }

    /// The same rules with their descriptions ignored, and one rule added.
    pub fn ignored_set_keys(count: usize) -> Self {
        let rules = |count| {
            let rule = |at| json!({"description": format!("rule {at}"), "port": 80});
            json!({"rules": (0..count).map(rule).collect::<Json>()})
        };
        Self::new(rules(count), rules(count + 1), vec!["rules[*].description".into()])
    }

    /// Each old tag is ignored by a path of its own, and one tag is added.
    pub fn ignored_map_keys(count: usize) -> Self {
        let tags = |count| json!({"tags": (0..count).map(|at| (format!("key{at}"), "value")).collect::<Json>()});
        let paths = (0..count).map(|at| format!("tags.key{at}"));
        Self::new(tags(count), tags(count + 1), paths.collect())
    }

    fn new(old_inputs: Json, news: Json, ignore_changes: Vec<String>) -> Self {
        let (block, object) = firewall_type();
        let [old_inputs, news] = [old_inputs, news].map(|it| Property::from(&it).into_object());
        let prior = translate::to_terraform(&old_inputs, &object).expect(VALID).with_sorted_sets();
        Self { block, object, old_inputs, news, prior, ignore_changes }
    }

    pub fn diff(&self) {
        let Self { block, object, old_inputs, news, .. } = self;
        let ignored = Ignored::new(&self.ignore_changes, object);
        let [old, new] = [old_inputs, news].map(|it| translate::to_terraform_lenient(it, object));
        let mut config = ignored.apply(new, &old, &self.prior).0.with_sorted_sets();
        let mut prior = self.prior.clone();
        let planned = plan::propose(block, &mut prior, &mut config);
        let verdict = plan::check_plan(block, &prior, &config, &planned, &planned, Rigor::Strict);
        assert_eq!(verdict, Verdict::Valid);
        let explanation = diff::explain(&Change {
            object,
            old_inputs,
            old_outputs: old_inputs,
            news,
            ignored: &ignored,
            prior: &prior,
            planned: &ignored.reapply(planned, &prior),
            replace_paths: &[],
            legacy: false,
        });
        assert!(!explanation.entries.is_empty());
    }
}

/// [`Naming`] needs a catalog for its tokens, but not for the shape of a given block.
struct NoTypes;

impl Catalog for NoTypes {
    fn provider(&self) -> Result<Schema, Fault> {
        Err(Fault::new("has no schema"))
    }

    fn names(&self, _: Kind) -> Vec<&str> {
        Vec::new()
    }

    fn schema(&self, _: Kind, _: &str) -> Result<Option<Schema>, Fault> {
        Ok(None)
    }

    fn function_names(&self) -> Vec<&str> {
        Vec::new()
    }

    fn function(&self, _: &str) -> Result<Option<Function>, Fault> {
        Ok(None)
    }
}

fn firewall_type() -> (Arc<Block>, Arc<Object>) {
    let optional = |ty| Member { optional: true, ..Member::attribute(ty) };
    let block = |members: Vec<(&str, Member)>| {
        Arc::new(Block::new(members.into_iter().map(|(name, it)| (name.into(), it)).collect()))
    };
    let rule = block(vec![
        ("description", optional(Type::String)),
        ("id", Member { computed: true, ..Member::attribute(Type::String) }),
        ("port", optional(Type::Number)),
        ("sources", optional(Type::List(Type::String.into()))),
    ]);
    let rules =
        Nested { nesting: Nesting::Set, block: rule, is_block: true, min_items: 0, max_items: 0 };
    let firewall = block(vec![
        ("name", optional(Type::String)),
        ("rule", Member::nested(rules)),
        ("tags", optional(Type::Map(Type::String.into()))),
    ]);
    let object = Naming::new("x", &NoTypes, &|_| true).resource("x_firewall", &firewall).object;
    (firewall, object)
}
