//! Stored JSON, and how it is fitted to a type that has lost members since.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::{Fault, Type, json};

/// Stored JSON, with the version of the schema that it was written under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Versioned {
    pub version: i64,
    pub json: String,
}

impl Versioned {
    /// Drops the members that `ty` does not have, at any depth. If there are none, the text stays
    /// exactly as it was stored.
    pub fn without_unknown_members(&self, ty: &Type) -> Result<Cow<'_, Self>, Fault> {
        let mut json = json::parse(self.json.as_bytes())?;
        Ok(match strip(&mut json, ty) {
            0 => Cow::Borrowed(self),
            _ => Cow::Owned(Self { version: self.version, json: json.to_string() }),
        })
    }
}

/// Returns how many members it dropped.
fn strip(json: &mut Json, ty: &Type) -> usize {
    match (json, ty) {
        (Json::Object(members), Type::Object(_) | Type::Map(_)) => {
            let count = members.len();
            members.retain(|key, _| ty.member(key).is_some());
            let dropped_here = count - members.len();
            let below = members.iter_mut().filter_map(|(key, it)| Some(strip(it, ty.member(key)?)));
            dropped_here + below.sum::<usize>()
        }
        (Json::Array(elements), Type::List(element_type) | Type::Set(element_type)) => {
            elements.iter_mut().map(|element| strip(element, element_type)).sum()
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cty::testing::ty;

    fn fitted(json: &str, ty: &Type) -> Result<Json, Fault> {
        let stored = Versioned { version: 0, json: json.into() };
        json::parse(stored.without_unknown_members(ty)?.json.as_bytes())
    }

    #[test]
    fn members_that_the_type_lacks_are_dropped_at_any_depth() {
        let rule = json!(["object", {"kept": "bool"}]);
        let ty = ty(json!(["object", {"rules": ["set", rule], "named": ["map", rule]}]));
        let kept = json!({"rules": [{"kept": true}], "named": {"\"": {"kept": true}}});
        for place in ["", "/rules/0", "/named/\""] {
            let mut state = kept.clone();
            state.pointer_mut(place).unwrap()["gone"] = 1.into();
            assert_eq!(fitted(&state.to_string(), &ty).unwrap(), kept);
        }
        for broken in [r#"{"rules":[{"kept":tru}]}"#, "{} {}", "{"] {
            let stored = Versioned { version: 0, json: broken.into() };
            assert!(stored.without_unknown_members(&ty).is_err(), "{broken}");
        }
    }
}
