//! Tells whether a replacement is the same remote object as the one that it replaces. If so, the
//! create would overwrite the old object or clash with it. docs/replacement.md gives the rules.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::{
    cty::{Block, Member, Nesting, Text, Type, Value},
    provider::{Instance, Subject},
    translate::NAME_ATTRIBUTE,
};

/// An existing object, and the plan for its replacement.
pub struct Replacement<'a> {
    pub subject: &'a Subject,
    pub prior: &'a Instance,
    pub config: &'a Value,
    pub planned: &'a Value,
    /// The top-level members that the new object may get other values for than `config` has: a
    /// name that Trestle made, and those under `ignoreChanges`.
    pub unsettled: Vec<Text>,
    /// From `quirks`.
    pub natural_key: Option<&'a [&'a str]>,
}

impl Replacement<'_> {
    pub fn is_same_object(&self) -> bool {
        if let Some(key) = self.natural_key {
            return key.iter().all(|name| self.may_stay(name));
        }
        let kept = self.kept_texts();
        self.keeps_identity(&kept) || self.keeps_id(&kept) || self.keeps_name()
    }

    fn block(&self) -> &Block {
        &self.subject.schema.block
    }

    /// Whether the config does not move a top-level member away from its prior value. An unknown
    /// input may turn out the same, and a member that the config leaves out gets its default again.
    fn may_stay(&self, name: &str) -> bool {
        let (prior, planned) = (self.prior.state.get(name), self.planned.get(name));
        !self.is_unsettled(name) && (prior.is_alike(planned) || !planned.is_wholly_known())
    }

    /// A top-level member in the config, the prior state and the plan.
    fn sides(&self, name: &str) -> [&Value; 3] {
        [self.config, &self.prior.state, self.planned].map(|side| side.get(name))
    }

    fn is_unsettled(&self, name: &str) -> bool {
        self.unsettled.iter().any(|unsettled| unsettled == name)
    }

    /// The text of each scalar that the program gives and the plan keeps.
    fn kept_texts(&self) -> Vec<String> {
        let mut texts = Vec::new();
        for name in self.block().members.keys().filter(|name| !self.is_unsettled(name)) {
            collect_kept(self.sides(name), &mut texts);
        }
        texts
    }

    /// The required members of an identity say which object it is; the optional ones, where it is.
    fn keeps_identity(&self, kept: &[String]) -> bool {
        let Some(schema) = &self.subject.identity else { return false };
        let members = &schema.block.members;
        let is_kept = |(name, member): (&Text, &Member)| match member.required {
            true => text_of(self.prior.identity.get(name)).is_some_and(|it| is_made_of(&it, kept)),
            false => self.may_stay(name),
        };
        members.values().any(|member| member.required) && members.iter().all(is_kept)
    }

    fn keeps_id(&self, kept: &[String]) -> bool {
        text_of(self.prior.state.get("id")).is_some_and(|id| is_made_of(&id, kept))
    }

    /// Only the shallowest name counts. A deeper one belongs to a part, or to another object.
    fn keeps_name(&self) -> bool {
        if let Some(name) = name_member(self.subject) {
            return !self.is_unsettled(name) && kept_text(self.sides(name)).is_some();
        }
        let id = text_of(self.prior.state.get("id"));
        let mut members = self.block().members.iter();
        members.any(|(name, member)| {
            holds_one_object(member)
                && !self.is_unsettled(name)
                && nested_name(self.sides(name)).is_some_and(|kept| {
                    // A name in an optional block may be a reference, unless the ID has it too.
                    member.required || id.as_ref().is_some_and(|id| find_word(id, &kept).is_some())
                })
        })
    }
}

/// Whether two states are known to be of one remote object.
pub fn is_one_object(block: &Block, old: &Instance, new: &Instance) -> bool {
    if !old.identity.is_null() && old.identity == new.identity {
        return true;
    }
    let agree = |name: &Text| old.state.get(name).is_alike(new.state.get(name));
    let inputs = || block.members.iter().filter(|(name, it)| it.is_settable() && *name != "id");
    let mut texts = Vec::new();
    inputs().for_each(|(name, _)| collect_kept([new.state.get(name); 3], &mut texts));
    // Any other equal ID is no proof: some are constants, and some are hashes of the content.
    let has_natural_id = text_of(old.state.get("id")).is_some_and(|id| is_made_of(&id, &texts));
    block.members.keys().all(agree) || (has_natural_id && inputs().all(|(name, _)| agree(name)))
}

/// Whether `config` says which object is meant, so that one may exist already.
pub fn names_an_object(subject: &Subject, config: &Value) -> bool {
    if let Some(name) = name_member(subject) {
        return !config.get(name).is_null();
    }
    let mut members = subject.schema.block.members.iter();
    members.any(|(name, it)| {
        it.required && holds_one_object(it) && nested_name([config.get(name); 3]).is_some()
    })
}

/// The top-level input that holds the object's own name: `name`, or one that is named after the
/// type, as `function_name` is after `aws_lambda_function`.
fn name_member(subject: &Subject) -> Option<&Text> {
    let is_named_after_type = |name: &str| {
        let noun = name.strip_suffix("_name");
        noun.and_then(|noun| subject.name.strip_suffix(noun)).is_some_and(|it| it.ends_with('_'))
    };
    let inputs = || subject.schema.block.members.iter().filter(|(_, it)| it.is_settable());
    let found = inputs().find(|(name, _)| *name == NAME_ATTRIBUTE);
    found.or_else(|| inputs().find(|(name, _)| is_named_after_type(name))).map(|(name, _)| name)
}

fn holds_one_object(member: &Member) -> bool {
    match &member.nested {
        Some(nested) => {
            matches!(nested.nesting, Nesting::Single | Nesting::Group) || nested.max_items == 1
        }
        None => matches!(member.ty, Type::Object(_) | Type::Dynamic),
    }
}

/// The shallowest `name` in an object, if it is kept. The sides are config, prior and planned.
fn nested_name(sides: [&Value; 3]) -> Option<String> {
    let mut level = vec![sides];
    while !level.is_empty() {
        let objects = Vec::from_iter(level.iter().map(|sides| sides.map(only_element)));
        let named = objects.iter().find(|[config, ..]| !config.get(NAME_ATTRIBUTE).is_null());
        if let Some(sides) = named {
            return kept_text(sides.map(|it| it.get(NAME_ATTRIBUTE)));
        }
        level = objects.into_iter().flat_map(members_of).collect();
    }
    None
}

fn collect_kept(sides: [&Value; 3], texts: &mut Vec<String>) {
    let sides = sides.map(only_element);
    texts.extend(kept_text(sides));
    members_of(sides).for_each(|member| collect_kept(member, texts));
}

/// For each member of the first side, its value on every side.
fn members_of(sides: [&Value; 3]) -> impl Iterator<Item = [&Value; 3]> {
    let members = sides[0].as_map().into_iter().flatten();
    members.map(move |(name, _)| sides.map(|side| side.get(name)))
}

/// A collection of one element stands for that element.
fn only_element(value: &Value) -> &Value {
    match value.elements() {
        [only] => only,
        _ => value,
    }
}

fn kept_text([config, prior, planned]: [&Value; 3]) -> Option<String> {
    if config.is_null() || prior.untyped() != planned.untyped() { None } else { text_of(prior) }
}

fn text_of(value: &Value) -> Option<String> {
    match value.untyped() {
        Value::String(text) if !text.is_empty() => Some(text.to_string()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Whether `text` has nothing but `parts` and separators in it.
fn is_made_of(text: &str, parts: &[String]) -> bool {
    let mut rest = text.to_owned();
    let words = parts.iter().filter(|part| part.contains(char::is_alphanumeric));
    for part in words.sorted_by_key(|part| Reverse(part.len())) {
        while let Some(start) = find_word(&rest, part) {
            rest.replace_range(start..start + part.len(), " ");
        }
    }
    rest != text && !rest.contains(char::is_alphanumeric)
}

/// Where `word` stands in `text` with no letter or digit next to it.
fn find_word(text: &str, word: &str) -> Option<usize> {
    text.match_indices(word).map(|(start, _)| start).find(|&start| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + word.len()..].starts_with(char::is_alphanumeric)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::cty::{
        Schema,
        testing::{block, value},
    };

    fn subject(members: Json) -> Subject {
        let schema = Schema { version: 0, block: block(members) };
        Subject { name: "acme_lambda_function".into(), schema, identity: None }
    }

    /// `config` is planned as it is written, and the prior state is `config` under `was`.
    fn is_same(subject: &Subject, config: Json, was: Json, identity: Json) -> bool {
        let ty = &subject.schema.block.ty;
        let mut prior = config.clone();
        prior.as_object_mut().unwrap().extend(was.as_object().unwrap().clone());
        let identity = subject.identity.as_ref().map(|it| value(&it.block.ty, identity));
        let prior = Instance {
            state: value(ty, prior),
            identity: identity.unwrap_or_default(),
            ..Instance::default()
        };
        let config = value(ty, config);
        let (unsettled, natural_key) = (vec!["made".into()], None);
        Replacement {
            subject,
            prior: &prior,
            config: &config,
            planned: &config,
            unsettled,
            natural_key,
        }
        .is_same_object()
    }

    #[test]
    fn an_id_counts_if_it_has_nothing_but_kept_inputs() {
        let subject = subject(json!({
            "id computed": "string", "role": "string", "port": "number", "made": "string",
        }));
        let config = json!({"role": "admin", "port": 1, "made": "x"});
        for (was, expected) in [
            (json!({"id": "admin"}), true),
            (json!({"id": "admin/1"}), true),
            (json!({"id": "admin/2", "port": 2}), false),
            (json!({"id": "admin-20261229"}), false),
            (json!({"id": "admin1"}), false),
            (json!({"id": "admin:x"}), false),
            (json!({"id": "-"}), false),
        ] {
            assert_eq!(
                is_same(&subject, config.clone(), was.clone(), json!({})),
                expected,
                "{was}"
            );
        }
    }

    #[test]
    fn an_identity_counts_unless_the_object_moves() {
        let mut subject =
            subject(json!({"id computed": "string", "key": "string", "region": "string"}));
        let members = json!({"key required": "string", "region": "string", "account": "string"});
        subject.identity = Some(Schema { version: 0, block: block(members) });
        let is_same = |was, key| {
            is_same(&subject, json!({"key": "k", "region": "eu"}), was, json!({"key": key}))
        };
        assert!(is_same(json!({"id": "9f"}), "k"));
        assert!(!is_same(json!({"key": "old"}), "old"));
        assert!(!is_same(json!({"region": "us"}), "k"));
    }

    #[test]
    fn only_the_objects_own_name_counts() {
        let (named, web) = (json!({"name": "string"}), json!([{"name": "web"}]));
        let manifest = |name| {
            let ty = json!(["object", {"metadata": ["object", named]}]);
            json!({"type": ty, "value": {"metadata": {"name": name}}})
        };
        let dynamic = |name| json!({"manifest": manifest(name)});
        let cases = [
            (json!({"function_name": "string"}), json!({"function_name": "f"}), json!({}), true),
            (json!({"role_name": "string"}), json!({"role_name": "r"}), json!({}), false),
            (json!({"meta list one required": named}), json!({"meta": web}), json!({}), true),
            (json!({"template list one": named}), json!({"template": web}), json!({}), false),
            (
                json!({"tags required": ["map", "string"]}),
                json!({"tags": web[0]}),
                json!({}),
                false,
            ),
            (json!({"manifest required": "dynamic"}), dynamic("a"), json!({}), true),
            (json!({"manifest required": "dynamic"}), dynamic("a"), dynamic("b"), false),
            (
                json!({"name": "string", "sku list one required": named}),
                json!({"name": "new", "sku": web}),
                json!({"name": "old"}),
                false,
            ),
        ];
        for (members, config, was, expected) in cases {
            let found = is_same(&subject(members.clone()), config, was, json!({}));
            assert_eq!(found, expected, "{members}");
        }
    }

    #[test]
    fn an_equal_id_alone_does_not_make_one_object() {
        let block =
            block(json!({"id computed": "string", "path": "string", "at computed": "number"}));
        let one = |old, new| {
            let [old, new] = [old, new]
                .map(|it| Instance { state: value(&block.ty, it), ..Instance::default() });
            is_one_object(&block, &old, &new)
        };
        assert!(one(json!({"id": "h", "path": "a"}), json!({"id": "h", "path": "a"})));
        assert!(one(json!({"id": "a", "path": "a", "at": 1}), json!({"id": "a", "path": "a"})));
        assert!(!one(json!({"id": "h", "path": "a", "at": 1}), json!({"id": "h", "path": "a"})));
        assert!(!one(json!({"id": "h", "path": "a"}), json!({"id": "h", "path": "b"})));
        assert!(!one(json!({"path": "a", "at": 1}), json!({"path": "a", "at": 2})));
    }
}
