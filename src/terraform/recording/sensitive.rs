//! Finds the values in a recording that the provider's schemas call sensitive.

use std::sync::Arc;

use foldhash::HashMap;
use serde_json::Value as Json;

use super::{
    line::{Line, unpack},
    readable::{TYPE, UNKNOWN},
};
use crate::{
    cty::{Block, Nesting},
    terraform::{catalog::Section, method::Protocol, schema},
};

/// The schemas that a recording has given so far. Each comes before the first call that uses it.
#[derive(Default)]
pub struct SensitiveValues {
    /// By provider.
    protocols: HashMap<String, Protocol>,
    /// By provider and type name. A resource and a data source may share a name, and the provider's
    /// own config has the empty one.
    blocks: HashMap<(String, String), Vec<Arc<Block>>>,
}

impl SensitiveValues {
    /// The sensitive and write-only scalars in `line`. Give the lines in order. The error goes on
    /// from "line 3".
    pub fn in_line<'a>(&mut self, line: &'a Line) -> Result<Vec<&'a Json>, &'static str> {
        if let Some(contents) = &line.catalog {
            self.protocols.insert(line.provider.clone(), contents.traits.protocol);
        }
        if let Some(used) = &line.schema
            && !matches!(used.section, Section::Identity | Section::Function)
        {
            let protocol = self.protocols.get(&line.provider);
            let protocol = protocol.ok_or("has a schema, but no catalog comes before it")?;
            let schema =
                unpack(&used.body).and_then(|it| schema::decode(it.into(), *protocol).ok());
            let key = (line.provider.clone(), used.name.clone());
            self.blocks.entry(key).or_default().push(schema.ok_or("is damaged")?.block);
        }
        let mut found = Vec::new();
        if let Some(call) = &line.call {
            let names = ["typeName", "sourceTypeName", "targetTypeName", "actionType"];
            let mut names = Vec::from_iter(names.iter().filter_map(|it| call.request[it].as_str()));
            names.extend(call.configures().then_some(""));
            let blocks = names.iter().map(|name| (line.provider.clone(), (*name).to_owned()));
            for block in blocks.filter_map(|key| self.blocks.get(&key)).flatten() {
                let messages = call.responses.iter().chain([&call.request]);
                messages.for_each(|message| search_message(message, block, &mut found));
            }
        }
        Ok(found)
    }
}

fn search_message<'a>(message: &'a Json, block: &Block, found: &mut Vec<&'a Json>) {
    match message.get("value").or(message.get("document")) {
        Some(object) => search_object(object, block, found),
        None => children(message).for_each(|field| search_message(field, block, found)),
    }
}

fn search_object<'a>(object: &'a Json, block: &Block, found: &mut Vec<&'a Json>) {
    for (name, member) in &block.members {
        let Some(value) = object.get(name.as_str()).map(without_type) else { continue };
        match &member.nested {
            _ if member.sensitive || member.write_only => collect_scalars(value, found),
            Some(nested) if matches!(nested.nesting, Nesting::Single | Nesting::Group) => {
                search_object(value, &nested.block, found);
            }
            Some(nested) => children(value).for_each(|it| search_object(it, &nested.block, found)),
            None => {}
        }
    }
}

fn collect_scalars<'a>(value: &'a Json, found: &mut Vec<&'a Json>) {
    match without_type(value) {
        Json::Null => {}
        Json::String(text) if text == UNKNOWN => {}
        collection @ (Json::Array(_) | Json::Object(_)) => {
            children(collection).for_each(|child| collect_scalars(child, found));
        }
        scalar => found.push(scalar),
    }
}

/// A dynamic value is written with its type: as a pair on the wire, and as an object in state.
fn without_type(value: &Json) -> &Json {
    let is_type = |ty: &Json| {
        ty.is_array() || ty.as_str().is_some_and(|it| ["bool", "number", "string"].contains(&it))
    };
    match value {
        Json::Array(pair) if pair.len() == 2 && pair[0].get(TYPE).is_some() => &pair[1],
        Json::Object(entries) if entries.len() == 2 && is_type(&value["type"]) => {
            entries.get("value").unwrap_or(value)
        }
        other => other,
    }
}

fn children(json: &Json) -> impl Iterator<Item = &Json> {
    let values = json.as_object().into_iter().flat_map(|entries| entries.values());
    json.as_array().into_iter().flatten().chain(values)
}
