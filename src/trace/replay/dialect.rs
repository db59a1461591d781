//! Puts a static provider's values into Trestle's spelling. The Go bridge's and Trestle's own pass
//! through unchanged.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value as Json, json};

use super::mapping::Mapping;
use crate::{
    cty::json,
    pulumi::{Properties, Property, PropertyPath, Segment},
    translate::{Field, Object, Shape, singular, snake_case},
};

#[derive(Clone, Copy)]
pub struct Dialect<'a> {
    mapping: &'a Mapping,
}

impl<'a> Dialect<'a> {
    pub fn new(mapping: &'a Mapping) -> Self {
        Self { mapping }
    }

    /// The field that a static provider calls `key`. Its plurals may differ from ours.
    pub fn field<'o>(self, object: &'o Object, key: &str) -> Option<&'o Field> {
        object.by_name(key).or_else(|| {
            let spelt = snake_case(key);
            let guesses = [singular(&spelt), spelt];
            let mut names = self.mapping.terraform_names(key).iter().chain(guesses.iter().rev());
            names.find_map(|name| object.by_terraform_name(name))
        })
    }

    /// Also removes the defaults that a static provider's Check added, except the `autonamed` input.
    pub fn properties(
        self,
        mut entries: Properties,
        shape: &Shape,
        autonamed: Option<&str>,
    ) -> Properties {
        if let Some(Property::Array(defaults)) = entries.get_mut("__defaults") {
            defaults.retain(|key| key.as_str() != autonamed);
        }
        if let Some(meta) = entries.get_mut("__meta").map(Property::plain_mut)
            && let Some(converted) = meta.as_str().and_then(dynamic_meta)
        {
            *meta = converted.as_str().into();
        }
        self.value(Property::Object(entries), shape).into_object()
    }

    pub fn path(self, path: &PropertyPath, mut shape: &Shape) -> PropertyPath {
        let mut respelt = Vec::new();
        for segment in &path.0 {
            // A block that is flattened on one side only.
            match (segment, shape) {
                (Segment::Index(_) | Segment::Any, Shape::One { .. }) => continue,
                (Segment::Key(_), Shape::List(element) | Shape::Set(element)) => {
                    respelt.push(Segment::Index(0));
                    shape = element;
                }
                _ => {}
            }
            let field = match (segment, shape) {
                (Segment::Key(key), Shape::Object(object) | Shape::One { object, .. }) => {
                    self.field(object, key)
                }
                _ => None,
            };
            respelt.push(field.map_or(segment.clone(), |field| Segment::Key(field.name.clone())));
            shape = field.map_or(element(shape), |field| &field.shape);
        }
        PropertyPath(respelt)
    }

    fn value(self, value: Property, shape: &Shape) -> Property {
        match (value, shape) {
            (Property::Secret(inner), _) => self.value(*inner, shape).into_secret(),
            (Property::Array(mut items), Shape::One { .. }) if items.len() <= 1 => {
                self.value(items.pop().unwrap_or_default(), shape)
            }
            (Property::Array(items), _) => Property::Array(
                items.into_iter().map(|it| self.value(it, element(shape))).collect(),
            ),
            (object @ Property::Object(_), Shape::List(_) | Shape::Set(_)) => {
                self.value(Property::Array(vec![object]), shape)
            }
            (Property::Object(mut entries), _) => {
                let defaults = entries.remove("__defaults").unwrap_or_default();
                entries.retain(|key, _| defaults.items().iter().all(|it| it.as_str() != Some(key)));
                let entries = entries.into_iter().map(|(key, entry)| {
                    let field = match shape {
                        Shape::Object(object) | Shape::One { object, .. } => {
                            self.field(object, &key)
                        }
                        _ => None,
                    };
                    match field {
                        Some(field) => (field.name.clone(), self.value(entry, &field.shape)),
                        None => (key, self.value(entry, element(shape))),
                    }
                });
                Property::Object(entries.collect())
            }
            // A static provider may give a property another type than Terraform's.
            (scalar @ (Property::Number(_) | Property::Bool(_)), Shape::String) => {
                scalar.to_go_json().as_str().into()
            }
            (scalar, _) => scalar,
        }
    }
}

/// The shape of what a collection holds.
pub fn element(shape: &Shape) -> &Shape {
    match shape {
        Shape::List(element) | Shape::Set(element) | Shape::Map(element) => element,
        _ => &Shape::Dynamic,
    }
}

/// For a resource of the legacy SDK, a static provider stores the private JSON itself.
fn dynamic_meta(meta: &str) -> Option<String> {
    let private: Json = json::parse(meta.as_bytes()).ok()?;
    let is_dynamic = |key: &String| key == "private_state" || key == "schema_version";
    if private.as_object()?.keys().all(is_dynamic) {
        return None;
    }
    let version = private["schema_version"].as_str().unwrap_or("0");
    Some(
        json!({"private_state": BASE64_STANDARD.encode(meta), "schema_version": version})
            .to_string(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cty::testing::block, pulumi::testing::properties};

    fn shape() -> Shape {
        Shape::Object(Object::of(&block(json!({
            "name": "string", "acl": "string", "lambda": "string", "tags": ["map", "string"],
            "ingress set": {"port": "number", "role": "string"},
            "logging list one": {"target": "string"},
            "website list": {"index": "string"},
        }))))
    }

    #[test]
    fn names_flattening_and_defaults_become_trestles() {
        let mapping =
            json!({"resources": {"x_a": {"tok": "t", "fields": {"lambda": {"name": "fn"}}}}});
        let mapping = Mapping::parse(mapping.to_string().as_bytes()).unwrap();
        let recorded = properties(json!({
            "__defaults": ["acl", "name"], "acl": "private", "name": "web-1", "fn": 300, "other": 1,
            "__meta": r#"{"k":1}"#, "tags": {"__defaults": [], "ingress": ""},
            "ingress": [{"__defaults": ["role"], "port": 1, "role": "r"}],
            "loggings": [{"target": "t"}], "website": {"index": "i"},
        }));
        let ours = properties(json!({
            "name": "web-1", "lambda": "300", "other": 1, "tags": {"ingress": ""},
            "__meta": r#"{"private_state":"eyJrIjoxfQ==","schema_version":"0"}"#,
            "ingresses": [{"port": 1}], "logging": {"target": "t"}, "websites": [{"index": "i"}],
        }));
        for given in [recorded, ours.clone()] {
            assert_eq!(Dialect::new(&mapping).properties(given, &shape(), Some("name")), ours);
        }
    }

    #[test]
    fn so_do_paths() {
        for (recorded, ours) in [
            ("ingress[1].port", "ingresses[1].port"),
            ("loggings[0].target", "logging.target"),
            ("website.index", "websites[0].index"),
            ("tags.ingress", "tags.ingress"),
        ] {
            let path = Dialect::new(&Mapping::default()).path(&recorded.parse().unwrap(), &shape());
            assert_eq!(path.to_string(), ours);
        }
    }
}
