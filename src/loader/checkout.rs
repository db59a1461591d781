//! Reads the Markdown pages in a checkout of a provider, for `--upstreamRepoPath`.

use std::path::{self, Path};

use crate::docs::{Folder, Pages};
use crate::registry::{Event, text_file};

/// Where the pages may be. The path may also name their own folder.
const LAYOUTS: [&str; 3] = ["docs", "website/docs", ""];

/// What cannot be read is only a warning: a project file holds the path, and `pulumi install` must
/// work on a machine without the checkout.
pub(super) fn read(checkout: &Path, events: &dyn Fn(Event)) -> Option<Pages> {
    let warn = |problem: String| events(Event::Warning(format!("--upstreamRepoPath: {problem}")));
    let mut pages = Pages::default();
    for root in LAYOUTS.map(|layout| checkout.join(layout)) {
        let mut has_members = false;
        for folder in Folder::ALL {
            for name in folder.names() {
                has_members |= read_folder(&root.join(name), Some(folder), &mut pages, &warn);
            }
        }
        // Beside `website/docs`, `docs/index.md` is a guide for contributors.
        if has_members {
            read_folder(&root, None, &mut pages, &warn);
        }
    }
    if pages.is_empty() {
        let shown = path::absolute(checkout).unwrap_or_else(|_| checkout.to_owned());
        let problem = match checkout.is_dir() {
            true => "has no pages such as docs/resources/*.md or website/docs/r/*.html.markdown",
            false => "is not a folder",
        };
        warn(format!("{} {problem}, so the descriptions are the provider's own", shown.display()));
        return None;
    }
    Some(pages)
}

/// Returns whether it found a page.
fn read_folder(
    path: &Path,
    folder: Option<Folder>,
    pages: &mut Pages,
    warn: &dyn Fn(String),
) -> bool {
    if !path.is_dir() {
        return false;
    }
    let mut has_pages = false;
    for entry in walkdir::WalkDir::new(path).min_depth(1).max_depth(1).sort_by_file_name() {
        let Ok(entry) = entry.map_err(|cause| warn(cause.to_string())) else { continue };
        if let Some(name) = entry.file_name().to_str().and_then(Pages::name_of)
            && (folder.is_some() || name == Pages::INDEX)
            && entry.path().is_file()
        {
            match text_file::read_if_present(entry.path()) {
                Ok(text) => pages.add(folder, name, text.unwrap_or_default()),
                Err(cause) => warn(cause.to_string()),
            }
            has_pages = true;
        }
    }
    has_pages
}
