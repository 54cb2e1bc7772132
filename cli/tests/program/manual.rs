//! The manual's commands run, and print what it shows.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use calibrant::analysis::{ESTIMATES, OPTIONS, TESTS};
use regex_lite::Regex;

use crate::{PROGRAM, root, text};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let others = ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md", "paper-repro/README.md"];
    let paths = docs.chain(others.map(|name| root().join(name)));
    paths
        .filter(|path| path.extension().is_some_and(|kind| kind == "md"))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn captures(pattern: &str, page: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(page).map(|found| found[1].to_owned()).collect()
}

/// A line `…` stands for one or more whole lines of the output.
fn is_excerpt(shown: &str, output: &str) -> bool {
    let line = |line| if line == "…" { "(?:.*\n)+".into() } else { regex_lite::escape(line) + "\n" };
    Regex::new(&format!("^{}$", shown.lines().map(line).collect::<String>())).unwrap().is_match(output)
}

#[test]
fn an_excerpt_leaves_out_only_what_it_marks() {
    assert!(is_excerpt("a\n…\nd (1)\n", "a\nb\nc\nd (1)\n"));
    for shown in ["a\nb\n", "b\n…\n", "a\n…\nb\n…\n", "…\nd\n"] {
        assert!(!is_excerpt(shown, "a\nb\nc\nd (1)\n"), "{shown}");
    }
}

#[cfg(unix)]
#[test]
fn commands_run_and_print_what_is_shown() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(root().join("data"), folder.path().join("data")).unwrap();
    let shell = |line: &str| {
        let script =
            format!("calibrant() {{ \"$0\" \"$@\"; }}; {}", line.replace("cargo run -- ", "calibrant "));
        let output = Command::new("sh").args(["-c", &script, PROGRAM]).current_dir(&folder).output().unwrap();
        (output.status.success(), text(&output.stdout) + &text(&output.stderr))
    };
    let mut count = 0;
    for (_, page) in pages() {
        for block in captures("(?s)```((?:sh|console)\n.*?)```", &page.replace("\\\n", "")) {
            if let Some((line, shown)) =
                block.strip_prefix("console\n$ ").and_then(|rest| rest.split_once('\n'))
            {
                let output = shell(line).1;
                assert!(is_excerpt(shown, &output), "{line} prints\n{output}\nand not\n{shown}");
                count += 1;
            }
            for line in captures("(?m)^((?:calibrant|cargo run --) .*)", &block) {
                let (succeeded, output) = shell(&line);
                assert!(succeeded && !output.contains("warning"), "{line}: {output}");
                count += 1;
            }
        }
    }
    assert!(count > 10);
}

/// As GitHub spells it.
fn anchor_of(heading: &str) -> String {
    heading.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "").replace(' ', "-")
}

#[test]
fn links_and_examples_exist() {
    for (path, page) in pages() {
        for link in captures(r"\]\(([^):#]+)[)#]", &page) {
            assert!(path.with_file_name("").join(&link).exists(), "{}: {link}", path.display());
        }
        for link in captures(r"\]\(([^):#]*#[^)]+)\)", &page) {
            let (file, anchor) = link.split_once('#').unwrap();
            let target = if file.is_empty() { path.clone() } else { path.with_file_name("").join(file) };
            let headings = captures("(?m)^#+ (.*)", &fs::read_to_string(target).unwrap());
            assert!(
                headings.iter().any(|heading| anchor_of(heading) == anchor),
                "{}: {link}",
                path.display()
            );
        }
        for name in [captures("--example ([a-z_0-9]+)", &page), captures("`([a-z_]+) -- ", &page)].concat() {
            let exists = |folder| {
                [format!("{name}.rs"), format!("{name}/main.rs")]
                    .iter()
                    .any(|file| root().join(folder).join(file).exists())
            };
            assert!(exists("examples") || exists("paper-repro"), "{}: {name}", path.display());
        }
    }
}

#[test]
fn every_option_and_method_is_documented() {
    let page = fs::read_to_string(root().join("docs/cli.md")).unwrap();
    let flags = OPTIONS.iter().map(|info| format!("--{}", info.name));
    for name in flags.chain(ESTIMATES.iter().chain(TESTS).map(|name| format!("`{name}`"))) {
        assert!(page.contains(&name), "{name}");
    }
}
