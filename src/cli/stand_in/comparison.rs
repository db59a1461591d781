//! Compares the schema that a static provider has linked in with the Terraform provider's own.
//!
//! Only what both can express is compared, and a looser rule on the Terraform side is no difference.

use std::collections::BTreeMap;
use std::fmt;

use crate::cty::{Block, Member, Nesting, Text, Type};
use crate::mapping::{Attribute, Element, ValueType};
use crate::quirks::TypeRules;

/// The legacy SDK adds these to what a provider declares.
const ADDED_BY_THE_SDK: [&str; 2] = ["id", "timeouts"];

#[derive(Debug, PartialEq, Eq)]
pub struct Difference {
    /// Dotted, in Terraform's names, as a table spells it.
    pub path: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    OnlyInOriginal,
    OnlyUpstream,
    Type,
    /// Whether it must or may be set, whether it is computed, or how many items it takes.
    Rules,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = &self.path;
        match self.kind {
            Kind::OnlyInOriginal => write!(f, "only the original has `{path}`"),
            Kind::OnlyUpstream => write!(f, "only the Terraform provider has `{path}`"),
            Kind::Type => write!(f, "`{path}` has another type"),
            Kind::Rules => write!(f, "`{path}` is not required, computed or limited alike"),
        }
    }
}

type Attributes = BTreeMap<Text, Attribute>;

/// The differences that `rules` do not account for. `patched` holds for every type of the package.
pub fn differences(
    original: &Attributes,
    upstream: &Block,
    rules: &TypeRules,
    patched: &[String],
) -> Vec<Difference> {
    let mut comparison = Comparison { renamed: &rules.rename, found: Vec::new() };
    comparison.blocks("", original, upstream);
    comparison.found.retain(|Difference { path, kind }| match kind {
        Kind::OnlyInOriginal => !rules.drop.contains(path),
        Kind::OnlyUpstream => !rules.omit.contains(path) && !ADDED_BY_THE_SDK.contains(&&**path),
        Kind::Rules => !rules.patched.contains(path) && !patched.contains(path),
        Kind::Type => true,
    });
    comparison.found
}

struct Comparison<'a> {
    /// Upstream's name for a path of the original.
    renamed: &'a BTreeMap<String, String>,
    found: Vec<Difference>,
}

impl Comparison<'_> {
    fn blocks(&mut self, path: &str, original: &Attributes, upstream: &Block) {
        for (path, attribute, member) in self.pair(path, original, &upstream.members) {
            self.members(&path, attribute, member);
        }
    }

    /// The fields that both sides have, with their paths. The others are noted.
    fn pair<'a, T>(
        &mut self,
        path: &str,
        original: &'a Attributes,
        upstream: &'a BTreeMap<Text, T>,
    ) -> Vec<(String, &'a Attribute, &'a T)> {
        let mut unpaired: BTreeMap<&str, &T> = upstream.iter().map(|(k, v)| (&**k, v)).collect();
        let mut pairs = Vec::new();
        for (name, attribute) in original {
            let path = child_path(path, name);
            match unpaired.remove(self.renamed.get(&path).map_or(&**name, String::as_str)) {
                Some(partner) => pairs.push((path, attribute, partner)),
                None => self.note(&path, Kind::OnlyInOriginal),
            }
        }
        for name in unpaired.into_keys() {
            self.note(&child_path(path, name), Kind::OnlyUpstream);
        }
        pairs
    }

    fn members(&mut self, path: &str, original: &Attribute, upstream: &Member) {
        if !has_same_rules(original, upstream) {
            self.note(path, Kind::Rules);
        }
        let Some(nested) = &upstream.nested else {
            return self.types(path, original, &upstream.ty);
        };
        let fields = match (nested.nesting, original.ty) {
            (Nesting::Single | Nesting::Group, _) => as_object(original),
            (Nesting::List, ValueType::List)
            | (Nesting::Set, ValueType::Set)
            | (Nesting::Map, ValueType::Map) => element_object(original),
            _ => None,
        };
        match fields {
            Some(fields) => self.blocks(path, fields, &nested.block),
            None => self.note(path, Kind::Type),
        }
    }

    fn types(&mut self, path: &str, original: &Attribute, upstream: &Type) {
        match (original.ty, upstream, &original.element) {
            (ValueType::Bool, Type::Bool, _)
            | (ValueType::Int | ValueType::Float, Type::Number, _)
            | (ValueType::String, Type::String, _)
            | (ValueType::Dynamic, Type::Dynamic, _) => {}
            (ValueType::Map, Type::Object(_), Element::Object(fields)) => {
                self.objects(path, fields, upstream);
            }
            // The legacy SDK takes a map that is declared to hold objects for a map of strings.
            (ValueType::Map, Type::Map(item), Element::Object(_)) if **item == Type::String => {}
            (ValueType::List, Type::List(item), element)
            | (ValueType::Set, Type::Set(item), element)
            | (ValueType::Map, Type::Map(item), element) => match element {
                Element::Value(element) => self.types(path, element, item),
                Element::Object(fields) => self.objects(path, fields, item),
                Element::None if matches!(**item, Type::String | Type::Number | Type::Bool) => {}
                Element::None => self.note(path, Kind::Type),
            },
            _ => self.note(path, Kind::Type),
        }
    }

    fn objects(&mut self, path: &str, original: &Attributes, upstream: &Type) {
        let Type::Object(members) = upstream else { return self.note(path, Kind::Type) };
        for (path, attribute, ty) in self.pair(path, original, members) {
            self.types(&path, attribute, ty);
        }
    }

    fn note(&mut self, path: &str, kind: Kind) {
        self.found.push(Difference { path: path.to_owned(), kind });
    }
}

fn has_same_rules(original: &Attribute, upstream: &Member) -> bool {
    // The legacy SDK declares a required attribute as optional if it can find a default.
    let is_stricter = upstream.required && !original.required;
    match upstream.nested.as_ref().filter(|nested| nested.is_block) {
        // The protocol does not say whether a block is computed, and Framework blocks have no limits.
        Some(block) => {
            let is_collection = matches!(block.nesting, Nesting::List | Nesting::Set);
            let has_limit = is_collection && block.max_items > 0;
            !(is_collection && is_stricter) && (!has_limit || block.max_items == original.max_items)
        }
        None => {
            !is_stricter
                && original.computed == upstream.computed
                && (original.required || original.optional) == upstream.is_settable()
        }
    }
}

/// The fields of a single object.
fn as_object(attribute: &Attribute) -> Option<&Attributes> {
    match (attribute.ty, &attribute.element) {
        (ValueType::Map, Element::Object(fields)) => Some(fields),
        _ => None,
    }
}

/// The fields of the objects in a collection.
fn element_object(collection: &Attribute) -> Option<&Attributes> {
    match &collection.element {
        Element::Object(fields) => (collection.ty != ValueType::Map).then_some(fields),
        Element::Value(element) => as_object(element),
        Element::None => None,
    }
}

pub fn child_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::cty::testing::block;
    use crate::mapping::Mapping;
    use crate::quirks::Table;

    const LIST: u8 = 5;
    const MAP: u8 = 6;
    const SET: u8 = 7;

    fn string() -> Json {
        json!({"type": 4, "optional": true})
    }

    fn of(ty: u8, element: Json) -> Json {
        json!({"type": ty, "optional": true, "element": {"schema": element}})
    }

    fn of_objects(ty: u8, fields: Json) -> Json {
        json!({"type": ty, "optional": true, "element": {"resource": fields}})
    }

    /// `rules` is the type's entry in a table.
    fn compare(original: Json, upstream: Json, rules: &str) -> Vec<(String, Kind)> {
        let payload = json!({
            "provider": {"resources": {"x_a": original}},
            "resources": {"x_a": {"tok": "x:index/a:A"}},
        });
        let mapping = Mapping::parse(payload.to_string().as_bytes()).unwrap();
        let original = mapping.describe(&mapping.entries()[0]).unwrap().schema;
        let table = format!(
            "format = 1\npackage = 'x'\nupstream = 'a/x'\npatched = ['everywhere']\n[releases]\n\
             [resources]\nx_a = {{ {rules} }}"
        );
        let table = Table::parse(&table).unwrap();
        let found = differences(&original, &block(upstream), table.resource("x_a"), &table.patched);
        found.into_iter().map(|it| (it.path, it.kind)).collect()
    }

    #[test]
    fn two_spellings_of_one_schema_do_not_differ() {
        let (fields, members) = (json!({"k": string()}), json!({"k": "string"}));
        let object = of_objects(MAP, fields.clone());
        let one = json!({"type": LIST, "maxItems": 1, "element": {"resource": fields}});
        for (original, key, upstream) in [
            (json!({"type": 2, "optional": true}), "a", json!("number")),
            (json!({"type": 4, "required": true}), "a", json!("string")),
            (json!({"type": MAP, "optional": true}), "a", json!(["map", "string"])),
            (object.clone(), "a", json!(["map", "string"])),
            (object.clone(), "a", json!(["object", members])),
            (object.clone(), "a single", members.clone()),
            (of(SET, of(LIST, string())), "a", json!(["set", ["list", "string"]])),
            (of(LIST, object.clone()), "a", json!(["list", ["object", members]])),
            (of(MAP, object), "a map attribute", members.clone()),
            (of_objects(SET, fields.clone()), "a", json!(["set", ["object", members]])),
            (one.clone(), "a list one", members.clone()),
            (one, "a list", members.clone()),
        ] {
            let upstream = json!({key: upstream, "id computed": "string", "timeouts single": {}});
            let found = compare(json!({"a": original}), upstream.clone(), "");
            assert_eq!(found, [], "{original} against {upstream}");
        }
    }

    #[test]
    fn each_difference_is_found_at_its_path() {
        let blocks = of_objects(LIST, json!({"k": string()}));
        let members = json!({"k": "string"});
        for (original, key, upstream, path, kind) in [
            (string(), "a", json!("number"), "a", Kind::Type),
            (string(), "a list", members.clone(), "a", Kind::Type),
            (of(LIST, string()), "a", json!(["set", "string"]), "a", Kind::Type),
            (of(MAP, string()), "a", json!(["map", "bool"]), "a", Kind::Type),
            (string(), "a required", json!("string"), "a", Kind::Rules),
            (string(), "a optional computed", json!("string"), "a", Kind::Rules),
            (blocks.clone(), "a set", members.clone(), "a", Kind::Type),
            (blocks.clone(), "a list one", members.clone(), "a", Kind::Rules),
            (blocks.clone(), "a list required", members, "a", Kind::Rules),
            (blocks.clone(), "a list", json!({}), "a.k", Kind::OnlyInOriginal),
            (
                blocks.clone(),
                "a list",
                json!({"k": "string", "id": "bool"}),
                "a.id",
                Kind::OnlyUpstream,
            ),
            (blocks, "a", json!(["list", ["object", {"k": "bool"}]]), "a.k", Kind::Type),
        ] {
            let found = compare(json!({"a": original}), json!({key: upstream}), "");
            assert_eq!(found, [(path.to_owned(), kind)], "{original} against {key}: {upstream}");
        }
    }

    #[test]
    fn a_table_accounts_for_what_it_names_and_for_nothing_else() {
        let original =
            json!({"added": string(), "old": string(), "loose": string(), "everywhere": string()});
        let upstream = json!({
            "hidden": "string", "new": "string", "loose required": "string",
            "everywhere optional computed": "string",
        });
        let rules = "drop = ['added'], omit = ['hidden'], rename.old = 'new', patched = ['loose']";
        assert_eq!(compare(original.clone(), upstream.clone(), rules), []);
        assert_eq!(compare(original, upstream, "").len(), 5);
        let retyped = compare(json!({"loose": string()}), json!({"loose": "bool"}), rules);
        assert_eq!(retyped, [("loose".to_owned(), Kind::Type)]);
    }
}
