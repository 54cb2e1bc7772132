//! The program, run as users run it.

mod apply;
mod cases;
mod figures;
mod formats;
mod manual;
mod output;
mod repair;
mod safety;
mod saved;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const PROGRAM: &str = env!("CARGO_BIN_EXE_calibrant");

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// A new folder that holds `penguins.csv`, the sample predictions.
fn workspace() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(root().join("data/penguins/predictions.csv"), folder.path().join("penguins.csv")).unwrap();
    folder
}

fn command(folder: &impl AsRef<Path>, args: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.current_dir(folder).args(args.split_whitespace());
    command
}

fn run(folder: &impl AsRef<Path>, args: &str) -> Output {
    command(folder, args).output().unwrap()
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}

/// Standard output of a run that must succeed.
#[track_caller]
fn printed(folder: &impl AsRef<Path>, args: &str) -> String {
    let output = run(folder, args);
    assert!(output.status.success(), "{args}: {}", text(&output.stderr));
    text(&output.stdout)
}

/// The message of a run that must be refused as bad input.
#[track_caller]
fn refusal(folder: &impl AsRef<Path>, args: &str) -> String {
    let output = run(folder, args);
    assert_eq!((output.status.code(), text(&output.stdout).as_str()), (Some(2), ""), "{args}");
    text(&output.stderr)
}
