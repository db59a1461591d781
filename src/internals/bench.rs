//! The steps of one preview, each on its own, for `benches/steps.rs`.

use std::sync::Arc;

use serde_json::json;

use crate::cty::{self, Block, Catalog, Fault, Function, Kind, Member, Nested, Nesting};
use crate::cty::{Schema, Type, Value, msgpack};
use crate::diff::{self, Change};
use crate::ignore::Ignored;
use crate::plan::{self, Rigor, Verdict};
use crate::pulumi::Properties;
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
        let block = schema();
        let object = Naming::new("x", &NoTypes, &|_| true).resource("x_firewall", &block).object;
        let value = |rules: Vec<serde_json::Value>| {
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

fn schema() -> Arc<Block> {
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
    block(vec![("name", optional(Type::String)), ("rule", Member::nested(rules))])
}
