//! What pulumi-aws does in code: it merges tags in Check, and bends two of upstream's rules.

use super::{
    aws_tags,
    hooks::{Checking, Hook},
};
use crate::{
    cty::Value,
    pulumi::{Properties, Property},
    translate::DEFAULTS_KEY,
};

const FUNCTION: &str = "aws_lambda_function";
const IMAGE: &str = "imageUri";
const OWN: &str = "tags";
const MERGED: &str = "tagsAll";

/// The releases that treat inputs alike.
#[derive(Clone, Copy, PartialEq)]
pub enum PulumiAws {
    /// The merged tags replace `tags`.
    Early6,
    /// The merged tags replace `tags`, and are `tagsAll` too.
    Late6,
    /// The merged tags are `tagsAll`, for the legacy SDK's types only.
    V7,
}

impl Hook for PulumiAws {
    fn before_check(&self, checking: &Checking, inputs: &mut Properties) {
        if self.merges_tags(checking) {
            self.store_tags(merged_tags(inputs, checking.settings), inputs);
        }
        if checking.type_name == "aws_iam_role" && *self != Self::Early6 {
            drop_blank_inline_policies(inputs);
        }
    }

    fn before_provider(&self, checking: &Checking, inputs: &mut Properties) {
        // Upstream makes its own merge, and the Framework's types refuse to be given one.
        if self.merges_tags(checking) {
            inputs.remove(MERGED);
        }
        if checking.type_name == FUNCTION {
            allow_no_code(inputs);
        }
    }

    fn after_import(&self, checking: &Checking, inputs: &mut Properties, state: &mut Value) {
        // This would conflict with the code that the program gives later.
        if checking.type_name == FUNCTION {
            inputs.retain(|name, input| &**name != IMAGE || input.as_str() != Some(""));
        }
        // Upstream leaves the default tags out of `tags`, where version 6 will put them.
        if *self != Self::V7 && self.merges_tags(checking) {
            let merged = state.get("tags_all").clone();
            if let Some(own) = state.get_mut(OWN).filter(|_| !merged.is_zero()) {
                *own = merged;
            }
        }
    }
}

impl PulumiAws {
    fn merges_tags(self, checking: &Checking) -> bool {
        // Version 7 makes this copy of the bucket after it has given each type its callbacks.
        let is_left_out = !checking.is_legacy || checking.type_name == "aws_s3_bucket_v2_compat";
        aws_tags::is_tagged(checking.block) && !(self == Self::V7 && is_left_out)
    }

    fn store_tags(self, merged: Property, inputs: &mut Properties) {
        let keys = match self {
            Self::Early6 => &[OWN][..],
            Self::Late6 => &[OWN, MERGED],
            Self::V7 => &[MERGED],
        };
        let is_kept = self == Self::V7 || merged.as_object().is_none_or(|tags| !tags.is_empty());
        for &key in keys {
            match is_kept {
                true => inputs.insert(key.into(), merged.clone()),
                false => inputs.remove(key),
            };
        }
    }
}

/// The default tags and the resource's own, less the ignored ones. Secret marks stay.
fn merged_tags(inputs: &Properties, settings: &Properties) -> Property {
    let setting = |name| settings.get(name).unwrap_or(&Property::Null);
    let (defaults, ignored) = (setting("defaultTags"), setting("ignoreTags"));
    let own = inputs.get(OWN).unwrap_or(&Property::Null);
    if [own, defaults, ignored].iter().any(|it| it.holds_unknown()) {
        return Property::Unknown;
    }
    // Conversion reports the wrong type, at the input that has it.
    if !own.is_null() && own.as_object().is_none() {
        return own.clone();
    }
    let listed = |name| member(ignored, name).children().filter_map(Property::as_str);
    let is_ignored = |key: &str| {
        listed("keys").any(|it| it == key) || listed("keyPrefixes").any(|it| key.starts_with(it))
    };
    let sources = [member(defaults, OWN), own];
    let tags = (sources.iter().filter_map(|source| source.as_object()).flatten())
        .filter(|(key, value)| &***key != DEFAULTS_KEY && !value.is_null() && !is_ignored(key))
        .map(|(key, value)| (key.clone(), value.clone()));
    let merged = Property::Object(tags.collect());
    let is_secret = defaults.is_secret() || sources.iter().any(|source| source.is_secret());
    if is_secret { merged.into_secret() } else { merged }
}

fn member<'a>(object: &'a Property, name: &str) -> &'a Property {
    object.as_object().and_then(|members| members.get(name)).unwrap_or(&Property::Null)
}

/// AWS stores no policy for an empty document, so it would be a change at every preview. An entry
/// with no document stays: it asks for the removal of every inline policy.
fn drop_blank_inline_policies(inputs: &mut Properties) {
    if let Some(Property::Array(policies)) =
        inputs.get_mut("inlinePolicies").map(Property::plain_mut)
    {
        policies.retain(|policy| member(policy, "policy").as_str() != Some(""));
    }
}

/// Upstream demands one source of code, which an imported function does not have. An empty image
/// meets the demand, and is what the state of any function without an image holds.
fn allow_no_code(inputs: &mut Properties) {
    let is_unset = |name: &str| inputs.get(name).is_none_or(Property::is_null);
    if ["code", IMAGE, "s3Bucket"].into_iter().all(is_unset) {
        inputs.insert(IMAGE.into(), Property::String("".into()));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::{PulumiAws::*, *};
    use crate::{
        cty::testing::block,
        pulumi::testing::{properties, secret},
    };

    /// The inputs of a tagged type as Check stores them, and as the provider gets them.
    fn run(hook: PulumiAws, kind: (&str, bool), settings: Json, inputs: Json) -> [Properties; 2] {
        let tags = json!(["map", "string"]);
        let checking = Checking {
            type_name: kind.0,
            block: &block(json!({"tags": tags, "tags_all optional computed": tags})),
            is_legacy: kind.1,
            settings: &properties(settings),
        };
        let mut stored = properties(inputs);
        hook.before_check(&checking, &mut stored);
        let mut sent = stored.clone();
        hook.before_provider(&checking, &mut sent);
        [stored, sent]
    }

    #[test]
    fn each_version_stores_the_merge_in_its_own_place() {
        let settings = json!({"defaultTags": {"tags": {"d": "v"}}});
        let (own, all) = (json!({"x": ""}), json!({"d": "v", "x": ""}));
        for (hook, is_legacy, tagged, untagged) in [
            (Early6, true, json!({"tags": all}), json!({})),
            (Late6, true, json!({"tags": all, "tagsAll": all}), json!({})),
            (Late6, false, json!({"tags": all, "tagsAll": all}), json!({})),
            (V7, true, json!({"tags": own, "tagsAll": all}), json!({"tags": {}, "tagsAll": {}})),
            (V7, false, json!({"tags": own}), json!({"tags": {}})),
        ] {
            let kind = ("aws_vpc", is_legacy);
            let [stored, sent] = run(hook, kind, settings.clone(), json!({"tags": own}));
            assert_eq!(sent, properties(json!({"tags": tagged["tags"]})));
            assert_eq!(stored, properties(tagged));
            assert_eq!(run(hook, kind, json!({}), json!({"tags": {}}))[0], properties(untagged));
        }
    }

    #[test]
    fn the_merge_keeps_empty_values_and_secret_marks() {
        let defaults = |tags: Json| json!({"defaultTags": {"tags": tags}});
        let ignoring = json!({
            "defaultTags": {"tags": {"d": "v", "skip": "v", "__defaults": []}},
            "ignoreTags": {"keys": ["skip"], "keyPrefixes": ["k8s/"]},
        });
        let hidden = || secret(json!("s"));
        for (settings, own, expected) in [
            (defaults(json!({"d": "v"})), json!({"d": ""}), json!({"d": ""})),
            (defaults(json!({"d": "v"})), json!({"d": null}), json!({"d": "v"})),
            (ignoring, json!({"k8s/a": "b", "skipped": "x"}), json!({"d": "v", "skipped": "x"})),
            (
                defaults(json!({"d": hidden()})),
                json!({"x": hidden()}),
                json!({"d": hidden(), "x": hidden()}),
            ),
            (defaults(json!({"d": "v"})), secret(json!({})), secret(json!({"d": "v"}))),
            (
                json!({"defaultTags": secret(json!({"tags": {"d": "v"}}))}),
                json!(null),
                secret(json!({"d": "v"})),
            ),
            (defaults(json!({"d": "?"})), json!({}), json!("?")),
            (json!({"profile": "?"}), json!({"x": "a"}), json!({"x": "a"})),
            (json!({}), json!({"x": "?"}), json!("?")),
            (json!({}), json!("not a map"), json!("not a map")),
        ] {
            let [stored, _] = run(Late6, ("aws_vpc", true), settings, json!({"tags": own}));
            assert_eq!(stored, properties(json!({"tags": expected, "tagsAll": expected})), "{own}");
        }
    }

    #[test]
    fn only_an_inline_policy_with_an_empty_document_is_dropped() {
        let kept = [json!({}), json!({"policy": "?"}), json!({"policy": "{}"})];
        let given = json!({"inlinePolicies": [kept[0], {"policy": ""}, kept[1], kept[2]]});
        let stored = |hook| run(hook, ("aws_iam_role", true), json!({}), given.clone())[0].clone();
        assert_eq!(stored(Late6), properties(json!({"inlinePolicies": kept})));
        assert_eq!(stored(Early6), properties(given.clone()));
    }

    #[test]
    fn only_a_function_with_no_code_gets_an_empty_image() {
        let function = |inputs| run(Late6, ("aws_lambda_function", true), json!({}), inputs);
        assert_eq!(function(json!({})), [json!({}), json!({"imageUri": ""})].map(properties));
        for given in [json!({"code": "?"}), json!({"s3Bucket": "b"}), json!({"imageUri": "i"})] {
            assert_eq!(function(given.clone())[1], properties(given));
        }
    }
}
