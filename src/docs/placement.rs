//! Decides which block of a schema each list of a page is about.
//!
//! Pages are prose, so the schema is the judge: a list belongs to a block only if the block has
//! the properties that it lists.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{
    entry::{Entry, path_in},
    markdown::{Item, List, Page},
};
use crate::translate::{Field, Object};

/// A heading of only these words is about the top of a member.
#[rustfmt::skip]
const GENERAL_WORDS: &[&str] = &[
    "argument", "arguments", "attribute", "attributes", "reference", "references", "schema",
    "required", "optional", "read", "only", "and",
];

/// The most words that a block's name is looked for in.
const LONGEST_NAME: usize = 10;

/// The last names on the way to a block. It is empty for the top of the member.
pub type Path<'a> = Vec<&'a str>;

pub struct Section<'a> {
    pub path: Path<'a>,
    /// Whether the path fits several blocks.
    pub is_ambiguous: bool,
    pub entries: Vec<Entry<'a>>,
}

/// In the order of the page.
pub fn sections<'a>(page: &'a Page, top: &'a Object) -> Vec<Section<'a>> {
    let blocks = Blocks::of(top);
    let (mut sections, mut previous) = (Vec::new(), Vec::new());
    for list in &page.lists {
        let entries = list.items.iter().flat_map(Entry::all_of);
        let names = entries.map(|it| *it.blocks.first().unwrap_or(&it.name)).collect_vec();
        if list.is_first {
            previous.clear();
        }
        if !names.is_empty() {
            previous = blocks.subjects(list, &names, previous);
            previous.iter().for_each(|path| blocks.collect(path, &list.items, &mut sections));
        }
    }
    sections
}

/// Each field in and below `top`. Those of an object that lies in several places come once.
pub fn all_fields(top: &Object) -> Vec<&Field> {
    let mut fields = top.shown_fields().collect_vec();
    let (mut seen, mut next) = (HashSet::default(), 0);
    while let Some(&field) = fields.get(next) {
        let object = field.shape.object_inside().filter(|it| seen.insert(Arc::as_ptr(it)));
        fields.extend(object.into_iter().flat_map(|it| it.shown_fields()));
        next += 1;
    }
    fields
}

struct Blocks<'a> {
    top: &'a Object,
    by_name: HashMap<&'a str, Vec<&'a Object>>,
    /// The names, by their [`letters`].
    by_letters: HashMap<String, &'a str>,
}

impl<'a> Blocks<'a> {
    fn of(top: &'a Object) -> Self {
        let mut blocks = Self { top, by_name: HashMap::default(), by_letters: HashMap::default() };
        for field in all_fields(top) {
            if let Some(object) = field.shape.object_inside() {
                blocks.by_name.entry(&field.terraform_name).or_default().push(object);
                blocks.by_letters.insert(letters(&field.terraform_name), &field.terraform_name);
            }
        }
        blocks
    }

    /// The blocks that a list of `names` is about. `previous` are those of the list before it,
    /// under the same heading.
    fn subjects(&self, list: &'a List, names: &[&str], previous: Vec<Path<'a>>) -> Vec<Path<'a>> {
        let fit = |path: &Path| self.fit(path, names);
        let opens_the_reference = list.is_first
            && words(&list.heading).all(|word| GENERAL_WORDS.contains(&&*word.to_lowercase()));
        let needed =
            names.len().div_ceil(2).max(fit(&Path::new()) + usize::from(opens_the_reference));
        for lead in list.introduction.iter().rev().chain([&list.heading]) {
            let mentioned = self.mentioned(lead).into_iter().filter(|path| fit(path) >= needed);
            let mut best = mentioned.unique().max_set_by_key(fit);
            if ![" and ", " or ", "`, `"].iter().any(|joint| lead.contains(joint)) {
                best.truncate(1);
            }
            if !best.is_empty() {
                return best;
            }
        }
        if opens_the_reference {
            return vec![Path::new()];
        }
        let everywhere = self.by_name.keys().map(|name| vec![*name]).chain([Path::new()]);
        let best = everywhere.filter(|path| 2 * fit(path) > names.len()).max_set_by_key(fit);
        match best.as_slice() {
            [any, ..] if previous.iter().any(|path| fit(path) == fit(any)) => previous,
            [only] if only.is_empty() || names.len() > 1 => best,
            _ => Vec::new(),
        }
    }

    /// The blocks that a heading or a paragraph names: in code, and then in words, the longest first.
    fn mentioned(&self, lead: &'a str) -> Vec<Path<'a>> {
        let mut in_code: Vec<Path> = Vec::new();
        for (position, (before, code)) in lead.split('`').tuples().enumerate() {
            let path = path_in(code).unwrap_or_default();
            match in_code.last_mut() {
                // As in "`rule` `action` Block".
                Some(outer) if position > 0 && before.trim().is_empty() => outer.extend(path),
                _ => in_code.push(path),
            }
        }
        let in_code = in_code.into_iter().filter_map(|path| {
            let mut ends = (0..path.len()).map(|start| path[start..].to_vec());
            ends.find(|end| !self.objects(end).is_empty())
        });
        let words = words(lead).collect_vec();
        let runs = (1..=LONGEST_NAME).rev().flat_map(|length| words.windows(length));
        let in_words = runs.filter_map(|run| self.by_letters.get(&letters(&run.concat())));
        in_code.chain(in_words.map(|name| vec![*name])).collect()
    }

    /// Adds the sections that `items` and the lists inside them make up.
    fn collect(&self, path: &Path<'a>, items: &'a [Item], sections: &mut Vec<Section<'a>>) {
        let entries = items.iter().flat_map(Entry::all_of);
        let groups = entries.map(|entry| ([&path[..], &entry.blocks[..]].concat(), entry));
        for (path, group) in &groups.chunk_by(|(path, _)| path.clone()) {
            let entries = group.map(|(_, entry)| entry).collect_vec();
            for entry in &entries {
                let inner = [&path[..], &[entry.name]].concat();
                if !entry.children.is_empty() && !self.objects(&inner).is_empty() {
                    self.collect(&inner, entry.children, sections);
                }
            }
            sections.push(Section { is_ambiguous: self.objects(&path).len() > 1, path, entries });
        }
    }

    /// The most of `names` that one block at `path` has.
    fn fit(&self, path: &Path, names: &[&str]) -> usize {
        let count =
            |object: &Object| names.iter().flat_map(|it| object.by_terraform_name(it)).count();
        self.objects(path).into_iter().map(count).max().unwrap_or_default()
    }

    fn objects(&self, path: &Path) -> Vec<&'a Object> {
        let Some((first, rest)) = path.split_first() else { return vec![self.top] };
        let descend = |object: &&'a Object| {
            rest.iter().try_fold(*object, |object, name| {
                object.by_terraform_name(name)?.shape.object_inside().map(|it| &**it)
            })
        };
        self.by_name.get(*first).into_iter().flatten().filter_map(descend).collect()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// What `cors_rule`, "CORS Rules" and "CorsRule" have in common.
fn letters(name: &str) -> String {
    name.replace('_', "").to_lowercase().trim_end_matches('s').to_owned()
}
