//! Each module uses only those that `ARCHITECTURE.md` lists above it or beside it, and no files import each other in
//! a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

type Name = Vec<String>;
type Graph = BTreeMap<Name, BTreeSet<Name>>;

/// `ARCHITECTURE.md` says why files may need each other in these.
const CIRCULAR: [&str; 2] = ["kernel", "io"];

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

/// The paths in what follows `use`.
fn expanded(tree: &str) -> Vec<Name> {
    let mut all = Vec::new();
    let mut path = Name::new();
    let mut open = vec![0];
    for piece in format!("{tree},").split_inclusive(['{', '}', ',']) {
        let before = path.len();
        path.extend(words(piece.split(" as ").next().unwrap()).map(str::to_owned));
        if piece.ends_with('{') {
            open.push(path.len());
            continue;
        }
        if path.len() > before {
            all.push(path.iter().filter(|&word| word != "self").cloned().collect());
        }
        if piece.ends_with('}') {
            open.pop();
        }
        path.truncate(open[open.len() - 1]);
    }
    all
}

/// One file, without its comments, strings and tests.
struct File {
    imports: Vec<Name>,
    /// What its code uses. A name that it only passes on is not among these.
    used: Vec<Name>,
}

impl File {
    fn new(source: &str, is_folder: bool) -> Self {
        let lines = source.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let mut lines = lines.map(|line| line.split("//").next().unwrap().trim());
        let mut imports = Vec::new();
        let mut code = String::new();
        while let Some(line) = lines.next() {
            let item = ["pub ", "pub(crate) ", "pub(super) "].iter().find_map(|word| line.strip_prefix(word));
            if let Some(tree) = item.unwrap_or(line).strip_prefix("use ") {
                let mut tree = tree.to_owned();
                while !tree.ends_with(';') {
                    tree += lines.next().unwrap();
                }
                imports.extend(expanded(&tree).into_iter().map(|path| (path, item.is_none() && !is_folder)));
            } else if !item.unwrap_or(line).starts_with("mod ") {
                line.split('"').step_by(2).for_each(|part| code += &format!("{part} "));
            }
        }
        let named: BTreeSet<&str> = words(&code).collect();
        let used = imports.iter().filter(|(path, is_own)| *is_own || named.contains(&*path[path.len() - 1]));
        let inline = code.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        let inline = inline.filter(|path| words(path).count() > 1).flat_map(expanded);
        Self {
            used: used.map(|(path, _)| path.clone()).chain(inline).collect(),
            imports: imports.into_iter().map(|(path, _)| path).collect(),
        }
    }
}

/// The file that defines what a path names, unless another crate does.
fn home(files: &BTreeMap<Name, File>, from: &Name, path: &[String]) -> Option<Name> {
    let mut module = from.clone();
    for (k, word) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(word)].concat();
        let import =
            files[&module].imports.iter().find(|import| import.len() > 1 && import.last() == Some(word));
        match word.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            _ if files.contains_key(&child) => module = child,
            _ => match import {
                Some(import) => {
                    let whole = [import, &path[k + 1..]].concat();
                    return home(files, &module, &whole).or((k > 0).then_some(module));
                }
                None => return (k > 0).then_some(module),
            },
        }
    }
    // A module alone is not yet a use of anything in it.
    None
}

fn graph(files: &BTreeMap<Name, File>) -> Graph {
    let used = |name: &Name, file: &File| {
        file.used.iter().filter_map(|path| home(files, name, path)).filter(|home| home != name).collect()
    };
    files.iter().map(|(name, file)| (name.clone(), used(name, file))).collect()
}

fn read(path: &Path, name: Name, files: &mut BTreeMap<Name, File>) {
    for entry in fs::read_dir(path).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let is_folder = ["mod", "lib"].contains(&stem);
        let own = name.iter().cloned().chain((!is_folder).then(|| stem.to_owned())).collect();
        if path.is_dir() {
            read(&path, own, files);
        } else if path.extension().is_some_and(|kind| kind == "rs") {
            let is_test = ["tests", "walk", "worlds"].contains(&stem);
            let source = if is_test { String::new() } else { fs::read_to_string(&path).unwrap() };
            files.insert(own, File::new(&source, is_folder));
        }
    }
}

fn library() -> Graph {
    let mut files = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Name::new(), &mut files);
    // The root only gathers names.
    graph(&files).into_iter().filter(|(name, _)| !name.is_empty()).collect()
}

/// The files from which imports lead back to themselves.
fn in_circles(graph: &Graph) -> Vec<String> {
    let returns = |start: &&Name| {
        let mut seen = BTreeSet::new();
        let mut next = Vec::from_iter(&graph[*start]);
        while let Some(name) = next.pop() {
            if seen.insert(name) {
                next.extend(graph.get(name).into_iter().flatten());
            }
        }
        seen.contains(start)
    };
    graph.keys().filter(returns).map(|name| name.join("/")).collect()
}

#[test]
fn a_circle_is_seen_through_each_form_of_import() {
    let circle = |last: &str| {
        let sources = [
            ("", "pub use a::{One,\n Two};"),
            ("a", "mod x;\npub use x::{One, Two};"),
            ("a x", "use crate::{b::{self, Other}, c};\nfn f() { c::g() }"),
            ("b", "// crate::One\nconst NOTE: &str = \"crate::One\";"),
            ("c", last),
        ];
        let file =
            |(name, source)| (words(name).map(str::to_owned).collect(), File::new(source, name.is_empty()));
        in_circles(&graph(&sources.into_iter().map(file).collect()))
    };
    assert!(circle("use std::fmt;").is_empty());
    for last in ["use crate::Two;", "use super::a;\nfn g(_: a::One) {}", "fn g() { crate::a::x::f() }"] {
        assert_eq!(circle(last), ["a/x", "c"], "{last}");
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut faults = in_circles(&library());
    faults.retain(|file| !CIRCULAR.contains(&words(file).next().unwrap()));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn no_module_uses_a_later_layer() {
    let layers = layers();
    let layer = |name: &Name| *layers.get(&*name[0]).unwrap_or_else(|| panic!("{name:?} has no layer"));
    let mut faults = Vec::new();
    for (name, used) in library() {
        let later = used.iter().filter(|other| !other.is_empty() && layer(other) > layer(&name));
        faults.extend(later.map(|other| format!("{} uses {}", name.join("/"), other.join("/"))));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
