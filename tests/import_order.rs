//! Holds the source to the module table in docs/architecture.md.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::{
    fs,
    path::{Path, PathBuf},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// From the top of the table down.
fn modules() -> Vec<String> {
    let page = fs::read_to_string(format!("{ROOT}/docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Module ")).skip(2);
    let rows = rows.take_while(|line| line.starts_with('|'));
    rows.map(|row| row.split('`').nth(1).unwrap().to_owned()).collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

/// The first segment of each path after `crate::`, also in a `{...}` group.
fn imports(source: &str) -> Vec<String> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let code = Vec::from_iter(code).join(" ");
    let mut found = Vec::new();
    for after in code.split("crate::").skip(1) {
        let mut starts = vec![usize::from(after.starts_with('{'))];
        let mut depth = 0;
        for (position, letter) in after.char_indices() {
            match letter {
                '{' => depth += 1,
                '}' => depth -= 1,
                ',' if depth == 1 => starts.push(position + 1),
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
        let is_boundary = |letter: char| !letter.is_alphanumeric() && letter != '_';
        let names =
            starts.iter().filter_map(|&at| after[at..].trim_start().split(is_boundary).next());
        found.extend(names.filter(|name| !name.is_empty()).map(str::to_owned));
    }
    found
}

#[test]
fn imports_are_found_in_groups_and_in_paths() {
    let source = "use crate::{a::{B, c}, d,\n};\n// crate::e\nfn f() { crate::g::h(1, i) }";
    assert_eq!(imports(source), ["a", "d", "g"]);
}

#[test]
fn a_module_imports_only_from_those_below_it() {
    let (modules, src) = (modules(), Path::new(ROOT).join("src"));
    let rank = |name: &str| {
        let position = modules.iter().position(|module| module == name);
        position.unwrap_or_else(|| panic!("docs/architecture.md does not list `{name}`"))
    };
    let mut upward = Vec::new();
    for file in rust_files(&src) {
        let relative = file.strip_prefix(&src).unwrap();
        let module = Path::new(relative.iter().next().unwrap()).file_stem().unwrap();
        let module = module.to_str().unwrap();
        if !["lib", "main"].contains(&module) {
            let imported = imports(&fs::read_to_string(&file).unwrap());
            let above = imported.iter().filter(|name| rank(name) < rank(module));
            upward.extend(above.map(|name| format!("{} imports {name}", relative.display())));
        }
    }
    assert_eq!(upward, [] as [String; 0]);
}
