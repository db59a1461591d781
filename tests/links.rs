//! Every link between the manual's pages leads to a file, and to a heading that it has.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::path::Path;

use fs_err as fs;
use pulldown_cmark::{Event, Options, Parser, Tag};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Whether a heading gets this anchor, as GitHub makes them.
fn has_anchor(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap();
    text.lines().filter_map(|line| line.strip_prefix('#')).any(|heading| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == anchor
    })
}

fn broken_links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let links = Parser::new_ext(&text, Options::ENABLE_TABLES).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. }) if !dest_url.contains("://") => Some(dest_url),
        _ => None,
    });
    let broken = links.filter(|link| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.into() } else { page.with_file_name(file) };
        !(target.exists() && (anchor.is_empty() || has_anchor(&target, anchor)))
    });
    broken.map(|link| format!("{}: {link}", page.display())).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let folders = [ROOT.into(), Path::new(ROOT).join("docs")];
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap());
    let pages = files.map(|file| file.unwrap().path());
    let pages = Vec::from_iter(pages.filter(|path| path.extension().is_some_and(|it| it == "md")));
    assert!(pages.len() > 3);
    assert_eq!(Vec::from_iter(pages.iter().flat_map(|page| broken_links(page))), [""; 0]);
}
