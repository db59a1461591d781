//! What a trace shows of one type's properties, or of a provider's settings.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::compare::WILDCARD;
use crate::{
    cty::{Text, json},
    pulumi::{Properties, Property, Urn, is_internal},
    trace::call::{Call, properties},
    translate::DEFAULTS_KEY,
};

#[derive(Default)]
pub struct Usage {
    pub is_function: bool,
    /// The top-level properties of requests, of stored state, and of the state in replies.
    pub inputs: BTreeSet<Text>,
    pub stored: BTreeSet<Text>,
    pub returned: BTreeSet<Text>,
    /// Whether checked inputs list their defaults, as only a static provider's do.
    pub lists_defaults: bool,
    /// An input whose default starts with the name of its resource.
    pub autonamed: Option<Text>,
    pub values: Seen,
}

/// All the values that were at one place. The elements of arrays count as being there too.
#[derive(Default)]
pub struct Seen {
    /// Unknown while there were only nulls and unknowns.
    pub is_array: Option<bool>,
    pub has_string: bool,
    /// The mapping's word for the type of a scalar that was no string.
    pub other_scalar: Option<&'static str>,
    pub members: BTreeMap<Text, Seen>,
}

impl Usage {
    pub fn add(&mut self, call: &Call) {
        self.is_function = call.method == "Invoke";
        let (request, response) = (call.request, call.response);
        let (inputs, stored) = match call.method {
            "Create" => (&request["properties"], &Json::Null),
            "Check" => (&request["news"], &Json::Null),
            "Diff" | "Update" => (&request["news"], &request["olds"]),
            _ => (&request["args"], &request["properties"]),
        };
        let returned = response.get("properties").unwrap_or(&response["return"]);
        let [inputs, stored, returned, checked] =
            [inputs, stored, returned, &response["inputs"]].map(properties);
        let keys =
            |it: &Properties| Vec::from_iter(it.keys().filter(|it| !is_internal(it)).cloned());
        self.inputs.extend(keys(&inputs));
        self.stored.extend(keys(&stored));
        self.returned.extend(keys(&returned));
        for inputs in [&inputs, &checked] {
            self.lists_defaults |= inputs.contains_key(DEFAULTS_KEY);
            self.autonamed = self.autonamed.take().or_else(|| autonamed(call, inputs));
        }
        // A reply is the best witness of a shape, so it goes first.
        for part in [returned, checked, stored, inputs] {
            self.values.add(&Property::Object(part));
        }
    }
}

fn autonamed(call: &Call, inputs: &Properties) -> Option<Text> {
    let start = format!("{}-", Urn(call.text("urn").into()).name().to_lowercase());
    let mut defaults = inputs.get(DEFAULTS_KEY)?.items().iter().filter_map(Property::as_str);
    let is_name = |value: &str| value.to_lowercase().starts_with(&start);
    let key = defaults.find(|key| inputs.get(*key).and_then(Property::as_str).is_some_and(is_name));
    key.map(Text::from)
}

impl Seen {
    /// Adds a provider's settings, among which lists and objects are JSON text.
    pub fn add_settings(&mut self, settings: Properties) {
        let decoded = |value: Property| {
            let document = value.as_str().filter(|text| text.starts_with(['[', '{']));
            let document = document.and_then(|text| json::parse::<Json>(text.as_bytes()).ok());
            document.map_or(value, |document| Property::from(&document))
        };
        let settings = settings.into_iter().map(|(key, value)| (key, decoded(value)));
        self.add(&Property::Object(settings.collect()));
    }

    pub fn add(&mut self, value: &Property) {
        let value = value.plain();
        if matches!(value, Property::Null | Property::Unknown) || value.as_str() == Some(WILDCARD) {
            return;
        }
        self.is_array.get_or_insert(matches!(value, Property::Array(_)));
        match value {
            Property::Array(items) => items.iter().for_each(|item| self.add(item)),
            Property::Object(entries) if !value.is_asset() => {
                for (key, entry) in entries.iter().filter(|(key, _)| !is_internal(key)) {
                    self.members.entry(key.clone()).or_default().add(entry);
                }
            }
            Property::Number(_) => self.other_scalar = Some("float"),
            Property::Bool(_) => self.other_scalar = Some("boolean"),
            _ => self.has_string = true,
        }
    }
}
