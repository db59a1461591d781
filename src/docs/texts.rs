//! Gives each field of a member the text that its page has for it.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::{
    markdown::{Item, Page, append},
    placement::{Section, sections},
    spelling::Speller,
};
use crate::translate::{Field, Object};

/// A copy of `top` with the page's texts, or else the provider's own, in Pulumi's spelling.
pub fn filled(top: &Object, page: &Page, speller: &Speller) -> Arc<Object> {
    let sections = sections(page, top);
    Filler { sections: &sections, speller, done: HashMap::default() }.object(top, None)
}

struct Filler<'a> {
    sections: &'a [Section<'a>],
    speller: &'a Speller<'a>,
    /// Schemas repeat blocks thousands of times. The copies of one are shared wherever the page
    /// cannot tell their places apart.
    done: HashMap<(*const Object, Vec<&'a str>), Arc<Object>>,
}

impl<'a> Filler<'a> {
    /// `path` has as many of the last names on the way to the object as any section could use. It
    /// is absent at the top.
    fn object(&mut self, object: &'a Object, path: Option<&[&'a str]>) -> Arc<Object> {
        let mut copy = object.clone();
        for (field, copy) in object.fields.iter().zip(&mut copy.fields) {
            let inner = field.shape.object_inside();
            let text = self.text(object, field, path);
            let scopes = [object].into_iter().chain(inner.map(|it| &**it)).collect_vec();
            copy.member.description =
                self.speller.respell(text.as_ref().unwrap_or(&field.member.description), &scopes);
            if let Some(inner) = inner {
                let path = [path.unwrap_or_default(), &[&*field.terraform_name]].concat();
                copy.shape = field.shape.with_object_inside(self.block(inner, path));
            }
        }
        copy.into()
    }

    fn block(&mut self, object: &'a Object, mut path: Vec<&'a str>) -> Arc<Object> {
        while !path.is_empty() && !self.sections.iter().any(|it| it.path.starts_with(&path)) {
            path.remove(0);
        }
        let key = (std::ptr::from_ref(object), path);
        if let Some(done) = self.done.get(&key) {
            return done.clone();
        }
        let copy = self.object(object, Some(&key.1));
        self.done.insert(key, copy.clone());
        copy
    }

    /// `None` if the page says nothing of the field, or does not say which block it means.
    fn text(&self, object: &Object, field: &Field, path: Option<&[&str]>) -> Option<String> {
        let candidates = self.sections.iter().filter_map(|section| {
            let is_here = match path {
                Some(path) => !section.path.is_empty() && path.ends_with(&section.path),
                None => section.path.is_empty(),
            };
            let mut entries = is_here.then_some(section.entries.iter())?;
            let entry = entries.find(|it| it.name == &*field.terraform_name)?;
            let known = section.entries.iter().flat_map(|it| object.by_terraform_name(it.name));
            let percent_known = match section.is_ambiguous {
                true => 100 * known.count() / section.entries.len(),
                false => 100,
            };
            (percent_known > 50).then_some(((section.path.len(), percent_known), section, entry))
        });
        let best = candidates.max_set_by_key(|(rank, ..)| *rank);
        let (_, section, entry) = best.first()?;
        if section.is_ambiguous && !best.iter().map(|(.., entry)| &entry.text).all_equal() {
            return None;
        }
        let mut text = entry.text.clone();
        if field.shape.object_inside().is_none() {
            append(&mut text, &Item::bullets(entry.children));
        }
        Some(text).filter(|text| !text.is_empty())
    }
}
