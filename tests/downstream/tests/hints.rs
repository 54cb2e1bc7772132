//! A missing trait gives a compile error that says what to do.

use std::path::Path;
use std::process::Command;

#[test]
fn each_mistake_gets_its_advice() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["build", "--color=never", "--example=mistakes", "--features=calibrant-downstream/mistakes"])
        .arg("--target-dir")
        .arg(target)
        // From the root, the library is the one that `cargo test` has already built.
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
        .output()
        .unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);

    let mistakes = include_str!("../examples/mistakes.rs").lines().zip(1..);
    let expected: Vec<_> =
        mistakes.filter_map(|(code, line)| Some((line, code.split_once("?; // ")?.1))).collect();
    assert!(!expected.is_empty());
    let is_given = |&(line, advice): &(usize, &str)| {
        let place = format!("--> tests/downstream/examples/mistakes.rs:{line}:");
        let errors = messages.split("\nerror").filter(|error| error.contains(&place));
        // Only notes count, since the compiler also quotes the line with its comment.
        errors
            .flat_map(str::lines)
            .any(|text| text.trim_start().starts_with("= note:") && text.contains(advice))
    };
    let missing: Vec<_> = expected.iter().filter(|mistake| !is_given(mistake)).collect();
    assert!(missing.is_empty(), "no advice for {missing:#?} in:\n{messages}");
}
