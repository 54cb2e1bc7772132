//! No run costs the user a file or a batch, however it ends.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Command, Stdio};

use crate::apply::{APPLY, MAP};
use crate::saved::files;
use crate::{PROGRAM, command, printed, refusal, run, text};

const MONITOR: &str = "--family bernoulli --probs p --target y --state state.json";

fn names(folder: &tempfile::TempDir) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn batch(seed: u64, rows: u64) -> String {
    let row = |k: u64| format!("0.{:06},{}\n", 400_000 + (k * k * 7919 + seed * 104_729) % 200_003, k % 2);
    format!("p,y\n{}", (0..rows).map(row).collect::<String>())
}

#[test]
fn an_output_is_no_input_under_another_name() {
    let folder = files("p,y\n0.5,1\n", MAP);
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("parts")).unwrap();
    fs::hard_link(path("a"), path("hard.csv")).unwrap();
    std::os::unix::fs::symlink("a", path("soft.csv")).unwrap();
    std::os::unix::fs::symlink("../hard.csv", path("parts/0.csv")).unwrap();
    std::os::unix::fs::symlink("parts", path("door")).unwrap();
    for out in ["hard.csv", "soft.csv"] {
        assert!(refusal(&folder, &format!("{APPLY} --out {out}")).contains("it is an input"));
    }
    for (out, cause) in
        [("parts/1.csv", "in a folder"), ("door/1.csv", "in a folder"), ("hard.csv", "an input")]
    {
        assert!(
            refusal(&folder, &format!("apply b parts --family bernoulli --probs p --out {out}"))
                .contains(cause)
        );
    }
    let both = "monitor a --family bernoulli --probs p --target y --state x.svg --out ./x.svg";
    assert!(refusal(&folder, both).contains("one file"));
    assert_eq!(fs::read_to_string(path("a")).unwrap(), "p,y\n0.5,1\n");
}

#[test]
fn an_interrupted_run_leaves_nothing() {
    let folder = files("", MAP);
    // It waits for its input, with the new file begun.
    let mut waiting = command(&folder, "apply b - --family bernoulli --probs p --out new.csv");
    let mut child = waiting.stdin(Stdio::piped()).spawn().unwrap();
    let input = child.stdin.take();
    while names(&folder).len() == 2 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert!(!child.wait().unwrap().success());
    drop(input);
    assert_eq!(names(&folder), ["a", "b"]);
}

#[test]
fn monitors_on_one_state_take_turns() {
    let folder = files("", "");
    (0..5).for_each(|k| fs::write(folder.path().join(format!("{k}.csv")), batch(k, 5000)).unwrap());
    let start =
        |k| command(&folder, &format!("monitor {k}.csv {MONITOR}")).stdout(Stdio::null()).spawn().unwrap();
    for mut child in (0..4).map(start).collect::<Vec<_>>() {
        assert!(matches!(child.wait().unwrap().code(), Some(0 | 1)));
    }
    assert!(text(&run(&folder, &format!("monitor 4.csv {MONITOR} --json")).stdout).contains("\"n\": 25000"));
}

#[test]
fn a_monitor_that_cannot_print_can_be_run_again() {
    let folder = files(&batch(0, 100), "");
    let args = format!("monitor a {MONITOR}");
    let output = command(&folder, &args).stdout(fs::File::create("/dev/full").unwrap()).output().unwrap();
    assert_eq!((output.status.code(), names(&folder)), (Some(2), vec!["a".into(), "b".into()]));
    printed(&folder, &args);
}

#[test]
fn too_little_memory_is_an_error() {
    let folder = files(&format!("p,y\n{}", "0.5,1\n0.5,0\n".repeat(1_500_000)), "");
    let args = "test exact a --redraw-all --family bernoulli --probs p --target y --threads 1";
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -d 60000 && exec \"$0\" {args}"), PROGRAM]);
    let output = shell.current_dir(&folder).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(text(&output.stderr).contains("not enough memory"), "{}", text(&output.stderr));
}
