//! Finds the paths of written assets in what a provider says. They differ in each call, so none
//! may be stored.

use std::{env, path::MAIN_SEPARATOR};

use serde_json::Value as Json;

use super::{Format, folder::PREFIX};
use crate::{platform, pulumi::Asset};

/// `text` with a handle in place of each path of a file that was written for one of `handles`, if it
/// has any. A provider may keep a path in the cloud, so it can be from another call, another machine
/// or Pulumi's own bridge; and it may change the case.
pub fn with_handles(text: &str, handles: &[impl AsRef<str>]) -> Option<String> {
    replace_paths(text, |handle| handles.iter().any(|known| known.as_ref() == handle))
}

/// Puts a handle in place of each path of a file that Trestle wrote, in every string of `json`.
pub fn forget_paths(json: &mut Json) {
    match json {
        Json::String(text) if text.contains(PREFIX) => {
            if let Some(replaced) = replace_paths(text, Asset::is_handle) {
                *text = replaced;
            }
        }
        Json::Array(items) => items.iter_mut().for_each(forget_paths),
        Json::Object(entries) => entries.values_mut().for_each(forget_paths),
        _ => {}
    }
}

fn replace_paths(text: &str, is_known: impl Fn(&str) -> bool) -> Option<String> {
    let mut rest = text;
    let mut result = String::new();
    while let Some(start) = rest.find(Asset::HANDLE_PREFIX) {
        let (before, name) = rest.split_at(start);
        let handle = name.get(..Asset::HANDLE_LENGTH);
        let Some(handle) = handle.filter(|it| is_known(it)) else {
            result += &rest[..start + Asset::HANDLE_PREFIX.len()];
            rest = &name[Asset::HANDLE_PREFIX.len()..];
            continue;
        };
        let after = &name[handle.len()..];
        let mut endings = [Format::TarGzip, Format::Tar, Format::Zip].into_iter();
        let past_name = endings.find_map(|it| after.strip_prefix(it.extension())).unwrap_or(after);
        let is_whole_path = result.is_empty()
            && past_name.is_empty()
            && platform::is_path(before)
            && before.ends_with(['/', '\\']);
        let (kept, next) = match without_own_folder(before) {
            Some(kept) => (kept, past_name),
            None if is_whole_path => ("", past_name),
            None => (before, after),
        };
        result.extend([kept, handle]);
        rest = next;
    }
    (!result.is_empty()).then(|| result + rest).filter(|result| result != text)
}

/// What comes before the path of one of this machine's folders, if `text` ends in one.
fn without_own_folder(text: &str) -> Option<&str> {
    let random = text.strip_suffix(MAIN_SEPARATOR)?;
    let stem = random.trim_end_matches(|it: char| it.is_ascii_alphanumeric());
    let own = env::temp_dir().join(PREFIX);
    let own = own.to_str()?;
    let (before, folder) = stem.split_at_checked(stem.len().checked_sub(own.len())?)?;
    folder.eq_ignore_ascii_case(own).then_some(before)
}
