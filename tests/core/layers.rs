//! Each module uses only those that `ARCHITECTURE.md` lists above it or beside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Each module's row in the table.
fn layers() -> BTreeMap<&'static str, usize> {
    let (_, section) = include_str!("../../ARCHITECTURE.md").split_once("## Layers").unwrap();
    let table = section.lines().skip_while(|line| !line.starts_with("| `"));
    let modules = table.map_while(|line| line.split('|').nth(1));
    modules.enumerate().flat_map(|(layer, names)| words(names).map(move |name| (name, layer))).collect()
}

/// The module of each name that the crate's root passes on.
fn homes() -> BTreeMap<&'static str, &'static str> {
    let exports = include_str!("../../src/lib.rs").lines().filter_map(|line| line.strip_prefix("pub use "));
    let paths = exports.filter_map(|path| path.split_once("::"));
    paths
        .flat_map(|(module, rest)| words(rest.rsplit("::").next().unwrap()).map(move |name| (name, module)))
        .collect()
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|kind| kind == "rs").then_some(path)),
    }
}

/// What follows `crate::`, outside comments, tests and the exports that keep public names in their places.
fn used(source: &str) -> Vec<String> {
    let lines = source.split("#[cfg(test)]\nmod tests").next().unwrap().lines().map(str::trim);
    let code: String =
        lines.filter(|line| !line.starts_with("//") && !line.starts_with("pub use ")).collect();
    let first = |path: &str| words(path).next().map(str::to_owned);
    let names = |path: &str| match path.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').filter_map(first).collect(),
        None => Vec::from_iter(first(path)),
    };
    code.split("crate::").skip(1).flat_map(names).collect()
}

#[test]
fn the_reader_of_imports_sees_each_form() {
    let source = "use crate::{Report,\n    limits::ROWS};\n// crate::io\npub use crate::kind::X;\nfn f() { crate::plot::g() }";
    assert_eq!(used(source), ["Report", "limits", "plot"]);
    assert_eq!([homes()["Report"], homes()["limits"], homes()["ErrorKind"]], ["report", "base", "base"]);
}

#[test]
fn no_module_uses_a_later_layer() {
    let layers = layers();
    let homes = homes();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut faults = Vec::new();
    for file in files(root.clone()) {
        let source = fs::read_to_string(&file).unwrap();
        let path = file.strip_prefix(&root).unwrap();
        let module = words(path.to_str().unwrap()).next().unwrap();
        if module == "lib" || source.contains("#![cfg(test)]") {
            continue;
        }
        let own = layers.get(module).unwrap_or_else(|| panic!("ARCHITECTURE.md has no layer for {module}"));
        for name in used(&source) {
            let home = homes.get(name.as_str()).copied().unwrap_or(&name);
            if layers.get(home).is_some_and(|layer| layer > own) {
                faults.push(format!("{} uses {home}", path.display()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
