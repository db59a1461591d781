//! A list item that describes a property, such as ``* `name` - (Required) The name.``

use itertools::Itertools;

use super::markdown::Item;

/// What the schema says already, in the parentheses before a text.
#[rustfmt::skip]
const KNOWN_FACTS: &[&str] = &[
    "required", "optional", "computed", "sensitive", "deprecated", "read-only", "string", "number",
    "bool", "boolean", "dynamic", "object", "block", "block list", "block set", "block map",
    "attributes", "attributes list", "attributes set", "attributes map",
];
const KNOWN_FACT_STARTS: &[&str] = &["list of ", "set of ", "map of ", "min: ", "max: "];

/// How generated pages point to a block's own section.
const POINTERS: [&str; 2] = ["(see below for nested schema)", "Structure is documented below."];

pub struct Entry<'a> {
    /// The blocks that the item names before the property, as `rule` in `rule.0.port`.
    pub blocks: Vec<&'a str>,
    pub name: &'a str,
    pub text: String,
    pub children: &'a [Item],
}

impl<'a> Entry<'a> {
    /// An entry for each property that the item starts with.
    pub fn all_of(item: &'a Item) -> Vec<Self> {
        let (paths, rest) = leading_paths(&item.text);
        let text = without_known_facts(rest);
        let entries = paths.into_iter().filter_map(|mut blocks| {
            let name = blocks.pop()?;
            Some(Self { blocks, name, text: text.clone(), children: &item.children })
        });
        entries.collect()
    }
}

pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The names in `a.b`, `a.0.b` or `a[*].b`. `None` if the text is no such path.
pub fn path_in(text: &str) -> Option<Vec<&str>> {
    let steps = text.split(['.', '[', ']', '#', '*']);
    let names = steps.filter(|step| !step.chars().all(|it| it.is_ascii_digit())).collect_vec();
    (!names.is_empty() && names.iter().all(|name| name.chars().all(is_in_name))).then_some(names)
}

fn leading_paths(text: &str) -> (Vec<Vec<&str>>, &str) {
    let (mut paths, mut rest, mut next) = (Vec::new(), text, Some(text));
    while let Some((code, after)) = next.and_then(|it| it.strip_prefix('`')?.split_once('`')) {
        paths.extend(path_in(code.trim()));
        rest = after;
        next = [", and ", ", ", " and ", " / ", "/"].iter().find_map(|it| after.strip_prefix(it));
    }
    match text.split_once(' ') {
        Some((word, after)) if paths.is_empty() && after.starts_with(['-', '(']) => {
            (Vec::from_iter(path_in(word)), after)
        }
        _ => (paths, rest),
    }
}

fn without_known_facts(text: &str) -> String {
    let text = POINTERS
        .iter()
        .fold(without_separator(text).to_owned(), |it, pointer| it.replace(pointer, ""));
    let Some((facts, rest)) = text.strip_prefix('(').and_then(|it| it.split_once(')')) else {
        return text.trim().to_owned();
    };
    // The parenthesis that was found closes an inner one, such as a link's.
    let rest = if facts.contains('(') { rest } else { &format!(" {}", without_separator(rest)) };
    let is_known = |fact: &str| {
        let fact = fact.trim().to_lowercase();
        KNOWN_FACTS.contains(&&*fact) || KNOWN_FACT_STARTS.iter().any(|it| fact.starts_with(it))
    };
    match facts.split(',').filter(|fact| !is_known(fact)).join(",").trim() {
        "" => rest.trim().to_owned(),
        others => format!("({others}){}", rest.trim_end()),
    }
}

/// Punctuation that is part of a word stays, as in `-1` or `.csv`.
fn without_separator(text: &str) -> &str {
    let text = text.trim_start();
    let rest = text.trim_start_matches(['-', '–', '—', ':', '.', ',']);
    if rest.starts_with(char::is_alphanumeric) { text } else { rest.trim_start() }
}
