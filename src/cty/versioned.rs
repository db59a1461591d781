//! Stored JSON, and how it is fitted to a type that has lost members since.

use std::{borrow::Cow, fmt};

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;

use super::{Fault, Type, json};

/// Stored JSON, with the version of the schema that it was written under.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Versioned {
    pub version: i64,
    pub json: String,
}

impl Versioned {
    /// Drops the members that `ty` does not have, at any depth. It seldom has to.
    pub fn without_unknown_members(&self, ty: &Type) -> Result<Cow<'_, Self>, Fault> {
        let mut reader = serde_json::Deserializer::from_str(&self.json);
        if AllKnown(ty).deserialize(&mut reader).and_then(|()| reader.end()).is_ok() {
            return Ok(Cow::Borrowed(self));
        }
        let mut json = json::parse(self.json.as_bytes())?;
        strip(&mut json, ty);
        Ok(Cow::Owned(Self { version: self.version, json: json.to_string() }))
    }
}

fn strip(json: &mut Json, ty: &Type) {
    match (json, ty) {
        (Json::Object(members), Type::Object(_) | Type::Map(_)) => {
            members.retain(|key, member| ty.member(key).inspect(|ty| strip(member, ty)).is_some())
        }
        (Json::Array(elements), Type::List(element_type) | Type::Set(element_type)) => {
            elements.iter_mut().for_each(|element| strip(element, element_type));
        }
        _ => {}
    }
}

/// Succeeds only on JSON that [`strip`] would leave as it is, and builds nothing.
struct AllKnown<'a>(&'a Type);

impl<'de> DeserializeSeed<'de> for AllKnown<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        match self.0 {
            Type::Object(_) | Type::Map(_) | Type::List(_) | Type::Set(_) => {
                reader.deserialize_any(self)
            }
            _ => reader.deserialize_ignored_any(IgnoredAny).map(drop),
        }
    }
}

impl<'de> Visitor<'de> for AllKnown<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a collection")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let ty = self.0.element(0).ok_or_else(|| Error::custom("no list"))?;
        while elements.next_element_seed(AllKnown(ty))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key()? {
            let ty = self.0.member(key).ok_or_else(|| Error::custom("no member"))?;
            members.next_value_seed(AllKnown(ty))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::cty::testing::{self, ty};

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

    proptest! {
        #![proptest_config(testing::seeded(256))]

        #[test]
        fn the_shortcut_changes_no_result(
            (block, value) in testing::block_and_value(false),
            (other, _) in testing::block_and_value(false),
        ) {
            let text = json::encode(&value, &block.ty).unwrap();
            for ty in [&block.ty, &other.ty] {
                let mut stripped = json::parse(text.as_bytes()).unwrap();
                strip(&mut stripped, ty);
                prop_assert_eq!(fitted(&text, ty).unwrap(), stripped);
            }
        }
    }
}
