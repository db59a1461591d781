//! Reduces a page to its opening text and its lists.
//!
//! Texts keep their code spans and their links to the web. Code blocks are dropped, since they
//! show Terraform's language.

use std::mem::{replace, take};

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

/// Items that are nested deeper are dropped.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub struct Page {
    /// What stands between the title and the next heading.
    pub summary: String,
    pub lists: Vec<List>,
}

pub struct List {
    pub heading: String,
    /// Whether no other list lies between the heading and this one.
    pub is_first: bool,
    /// The paragraphs since the last heading or list.
    pub introduction: Vec<String>,
    pub items: Vec<Item>,
}

#[derive(Default)]
pub struct Item {
    pub text: String,
    pub children: Vec<Item>,
}

impl Page {
    pub fn parse(markdown: &str) -> Self {
        let mut reader = Reader::default();
        for event in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS) {
            reader.read(event);
        }
        reader.page
    }
}

impl Item {
    /// The items as a Markdown list.
    pub fn bullets(items: &[Self]) -> String {
        let lines = items.iter().map(|item| {
            let text = [item.text.clone(), Self::bullets(&item.children)].join("\n");
            format!("* {}", text.trim_end().replace("\n\n", " ").replace('\n', "\n  "))
        });
        Vec::from_iter(lines).join("\n")
    }
}

#[derive(Default)]
struct Reader {
    page: Page,
    /// Of the heading, paragraph or item that is being read.
    text: String,
    is_in_code: bool,
    /// The target of the link that is being read, if that is on the web.
    link: Option<String>,
    /// The last heading other than the title.
    heading: Option<String>,
    has_heading: bool,
    heading_has_list: bool,
    /// The level of the heading "Import", while under it. Its lists are about IDs.
    import_level: Option<HeadingLevel>,
    paragraphs: Vec<String>,
    /// The finished items of the outermost list.
    items: Vec<Item>,
    /// From the outermost inwards.
    open_items: Vec<Item>,
}

impl Reader {
    fn read(&mut self, event: Event) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_)) => self.is_in_code = true,
            Event::End(TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => self.is_in_code = false,
            Event::Text(text) if !self.is_in_code => self.text += &text,
            Event::Code(code) => self.text.extend(["`", &*code, "`"]),
            Event::SoftBreak | Event::HardBreak => self.text.push(' '),
            Event::InlineHtml(html) => self.text += shown(&html),
            Event::Start(Tag::Link { dest_url, .. }) if dest_url.starts_with("http") => {
                self.text.push('[');
                self.link = Some(dest_url.replace(' ', "%20"));
            }
            Event::End(TagEnd::Link) => {
                self.text.extend(self.link.take().map(|link| format!("]({link})")));
            }
            Event::End(TagEnd::Heading(level)) if self.open_items.is_empty() => {
                self.end_heading(level);
            }
            Event::Start(Tag::List(_)) | Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => {
                self.end_paragraph();
            }
            Event::Start(Tag::Item) => self.open_items.push(Item::default()),
            Event::End(TagEnd::Item) => self.end_item(),
            Event::End(TagEnd::List(_)) if self.open_items.is_empty() => self.end_list(),
            _ => {}
        }
    }

    fn end_heading(&mut self, level: HeadingLevel) {
        let text = take(&mut self.text).trim().to_owned();
        let is_first = !replace(&mut self.has_heading, true);
        if is_first && level == HeadingLevel::H1 {
            // What stands above the title is no summary.
            return self.page.summary.clear();
        }
        self.import_level = (self.import_level.filter(|import| level > *import))
            .or(text.eq_ignore_ascii_case("import").then_some(level));
        self.heading = Some(text);
        self.heading_has_list = false;
        self.paragraphs.clear();
    }

    fn end_paragraph(&mut self) {
        let text = take(&mut self.text);
        // The registry draws a box around a paragraph that starts with one of these.
        let unboxed = ["->", "~>", "!>"].iter().find_map(|mark| text.strip_prefix(mark));
        let text = unboxed.unwrap_or(&text).trim();
        match self.open_items.last_mut() {
            Some(item) => append(&mut item.text, text),
            None if self.heading.is_none() => append(&mut self.page.summary, text),
            None if !text.is_empty() => self.paragraphs.push(text.to_owned()),
            None => {}
        }
    }

    fn end_item(&mut self) {
        self.end_paragraph();
        let item = self.open_items.pop().filter(|_| self.open_items.len() < MAX_DEPTH);
        self.open_items.last_mut().map_or(&mut self.items, |it| &mut it.children).extend(item);
    }

    fn end_list(&mut self) {
        let (items, introduction) = (take(&mut self.items), take(&mut self.paragraphs));
        match self.heading.clone() {
            None => append(&mut self.page.summary, &Item::bullets(&items)),
            Some(_) if self.import_level.is_some() => {}
            Some(heading) => {
                let is_first = !replace(&mut self.heading_has_list, true);
                self.page.lists.push(List { heading, is_first, introduction, items });
            }
        }
    }
}

/// Adds a paragraph to `text`.
pub fn append(text: &mut String, paragraph: &str) {
    if !text.is_empty() && !paragraph.is_empty() {
        text.push_str("\n\n");
    }
    text.push_str(paragraph);
}

/// Most of what reads as a tag is a placeholder, such as `<region>`, and stays.
fn shown(tag: &str) -> &str {
    match tag.trim_start_matches(['<', '/']).split([' ', '/', '>']).next() {
        Some("br") => " ",
        Some("a" | "b" | "i" | "em" | "strong" | "span") => "",
        _ if tag.starts_with("<!--") => "",
        _ => tag,
    }
}
