//! Reads the values of a JSON or YAML document. They survive when a provider rewrites the document.

use serde_json::Value as Json;
use yaml_rust2::parser::{Event, Parser};

use crate::cty::json;

/// A scalar in a document.
pub struct Leaf {
    /// The nearest key above it; empty if there is none.
    pub key: String,
    pub text: String,
}

/// `None` if `text` is neither JSON nor a YAML mapping or sequence.
pub fn leaves(text: &str) -> Option<Vec<Leaf>> {
    let start = text.trim_start_matches('\u{feff}').trim_start();
    if start.starts_with(['{', '[', '"'])
        && let Ok(document) = json::parse(start.as_bytes())
    {
        let mut leaves = Vec::new();
        collect_json(&document, "", &mut leaves);
        return Some(leaves);
    }
    let may_be_yaml = text.contains(':') || text.contains("- ") || start.starts_with('[');
    if may_be_yaml { yaml_leaves(text.trim_start_matches('\u{feff}')) } else { None }
}

fn collect_json(json: &Json, key: &str, leaves: &mut Vec<Leaf>) {
    match json {
        Json::Null => {}
        Json::Array(items) => items.iter().for_each(|item| collect_json(item, key, leaves)),
        Json::Object(entries) => entries.iter().for_each(|(key, it)| collect_json(it, key, leaves)),
        Json::String(text) => leaves.push(Leaf { key: key.into(), text: text.clone() }),
        scalar => leaves.push(Leaf { key: key.into(), text: scalar.to_string() }),
    }
}

/// A YAML collection that is being read.
enum Open {
    /// With the key above it.
    Sequence(String),
    /// With the key whose value comes next, once that key has been read.
    Mapping(Option<String>),
}

/// Reads events rather than a tree, so aliases are not expanded and depth costs no stack.
fn yaml_leaves(text: &str) -> Option<Vec<Leaf>> {
    let (mut parser, mut open, mut leaves) = (Parser::new_from_str(text), Vec::new(), Vec::new());
    let mut has_collection = false;
    loop {
        match parser.next_token().ok()?.0 {
            Event::StreamEnd => return has_collection.then_some(leaves),
            Event::Scalar(text, ..) => match open.last_mut() {
                Some(Open::Mapping(key @ None)) => *key = Some(text),
                _ => leaves.push(Leaf { key: take_key(&mut open), text }),
            },
            Event::Alias(_) => match open.last_mut() {
                Some(Open::Mapping(key @ None)) => *key = Some(String::new()),
                _ => drop(take_key(&mut open)),
            },
            Event::SequenceStart(..) => {
                let key = take_key(&mut open);
                open.push(Open::Sequence(key));
            }
            Event::MappingStart(..) => {
                take_key(&mut open);
                open.push(Open::Mapping(None));
            }
            Event::SequenceEnd | Event::MappingEnd => has_collection |= open.pop().is_some(),
            _ => {}
        }
    }
}

/// The key of the value that starts now.
fn take_key(open: &mut [Open]) -> String {
    match open.last_mut() {
        Some(Open::Sequence(key)) => key.clone(),
        Some(Open::Mapping(key)) => key.take().unwrap_or_default(),
        None => String::new(),
    }
}
