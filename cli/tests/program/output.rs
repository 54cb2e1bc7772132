//! Exit statuses, streams and output files.

use std::fs;
use std::process::Stdio;

use crate::{command, printed, refusal, run, text, workspace};

const REPORT: &str = "report penguins.csv --target species";

#[test]
fn the_gate_sets_the_exit_status() {
    let folder = workspace();
    let status = |alpha: &str| {
        run(&folder, &format!("test bound penguins.csv --target species --fail-below {alpha}")).status.code()
    };
    assert_eq!(status("0.05"), Some(0));
    let rejected = run(&folder, &format!("{REPORT} --fail-below 0.05"));
    assert_eq!(rejected.status.code(), Some(1));
    assert!(text(&rejected.stdout).starts_with("Not calibrated"));
    assert_eq!(status("5"), Some(2));
}

#[test]
fn only_the_gate_for_subgroups_sees_faults_that_cancel() {
    let folder = workspace();
    let rows: String = (0..200).map(|row| format!("0.5,{},{}\n", row % 2, row % 2)).collect();
    std::fs::write(folder.path().join("in.csv"), format!("p,y,site\n{rows}")).unwrap();
    let status = |gate: &str| {
        run(&folder, &format!("report in.csv --family bernoulli --probs p --target y --by site {gate}"))
            .status
            .code()
    };
    let gates = ["--fail-below 0.05", "--fail-groups-below 0.05", "--fail-groups-below 0.002"];
    assert_eq!(gates.map(status), [Some(0), Some(1), Some(2)]);
}

#[test]
fn the_report_fits_one_screen() {
    let report = printed(&workspace(), REPORT);
    assert!(
        report.lines().count() <= 30 && report.lines().all(|line| line.chars().count() <= 100),
        "{report}"
    );
}

#[test]
fn results_follow_the_seed_and_not_the_threads() {
    let folder = workspace();
    let with = |flags: &str| printed(&folder, &format!("{REPORT} --json {flags}"));
    assert_eq!(with("--threads 1"), with("--threads 3"));
    let range = |flags| serde_json::from_str::<serde_json::Value>(&with(flags)).unwrap()["errors"][0].clone();
    assert_ne!(range("--seed 0"), range("--seed 1"));
}

#[test]
fn standard_input_is_read_like_a_file() {
    let folder = workspace();
    let input = fs::File::open(folder.path().join("penguins.csv")).unwrap();
    let piped = command(&folder, "report - --target species").stdin(input).output().unwrap();
    assert_eq!(text(&piped.stdout), printed(&folder, REPORT));
}

#[test]
fn a_targets_file_that_does_not_line_up_is_refused() {
    let folder = workspace();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let args = "estimate brier p.csv --targets-file y.csv";
    write("p.csv", ",a,b\n7,0.5,0.5\n3,0.25,0.75\n");
    write("y.csv", ",y\n7,a\n3,b\n");
    assert!(printed(&folder, args).contains("0.3125"));
    write("y.csv", ",y\n3,b\n7,a\n");
    assert!(refusal(&folder, args).contains("another order"));
    write("y.csv", "0\n1\n");
    assert!(refusal(&folder, args).contains("has no header"));
}

#[test]
fn warnings_go_to_standard_error() {
    let output = run(&workspace(), "estimate brier penguins.csv --target species --bins 3");
    assert_eq!(text(&output.stderr), "warning: --bins has no effect here\n");
    assert!(!text(&output.stdout).contains("warning"));
}

#[test]
fn a_command_lists_and_takes_only_its_own_options() {
    let folder = workspace();
    let help = printed(&folder, "apply --help-all");
    assert!(help.contains("--probs") && help.contains("--drop-missing"), "{help}");
    for option in ["--bins", "--lens", "--seed", "--cluster", "--kernel"] {
        assert!(!help.contains(option), "{option}");
    }
    // No file is opened for it.
    let error = refusal(&folder, "apply absent.json absent.csv --out new.csv --tolerance 0.1");
    assert!(error.contains("apply takes no --tolerance") && error.contains("report, monitor"), "{error}");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (folder, (reader, writer)) = (workspace(), std::io::pipe().unwrap());
    drop(reader);
    let output = command(&folder, REPORT).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), text(&output.stderr).as_str()), (Some(0), ""));
}

#[test]
fn an_input_is_never_overwritten() {
    let folder = workspace();
    let path = |name: &str| folder.path().join(name);
    let before = fs::read(path("penguins.csv")).unwrap();
    fs::hard_link(path("penguins.csv"), path("link.html")).unwrap();
    for name in ["penguins.csv", "./penguins.csv", "link.html"] {
        assert!(refusal(&folder, &format!("{REPORT} --html {name}")).contains("it is an input"));
    }
    assert_eq!(fs::read(path("penguins.csv")).unwrap(), before);
}

#[test]
fn an_output_is_replaced_whole_or_not_at_all() {
    let folder = workspace();
    let page = folder.path().join("page.html");
    fs::write(&page, "earlier").unwrap();
    refusal(&folder, "report penguins.csv --target absent --html page.html");
    assert_eq!(fs::read_to_string(&page).unwrap(), "earlier");
    printed(&folder, &format!("{REPORT} --html page.html"));
    assert!(fs::read_to_string(&page).unwrap().ends_with("</html>"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    assert!(refusal(&folder, &format!("{REPORT} --html absent/page.html")).contains("folder does not exist"));
}

#[test]
fn pictures_have_the_format_of_their_name() {
    let folder = workspace();
    for (args, name, start) in [
        ("diagram", "a.svg", &b"<svg"[..]),
        ("diagram --kind simplex", "b.PNG", b"\x89PNG"),
        ("test bootstrap", "c.svg", b"<svg"),
        ("diagram --kind smooth", "d.pdf", b"%PDF"),
    ] {
        printed(&folder, &format!("{args} penguins.csv --target species --out {name}"));
        assert!(fs::read(folder.path().join(name)).unwrap().starts_with(start), "{name}");
    }
    assert!(
        refusal(&folder, "diagram penguins.csv --target species --out d.eps").contains(".svg, .png or .pdf")
    );
}

#[test]
fn every_command_has_an_example_and_completions() {
    let (folder, commands) = (workspace(), ["report", "estimate", "test", "diagram", "completions"]);
    let script = printed(&folder, "completions bash");
    for name in commands {
        assert!(printed(&folder, &format!("{name} --help")).contains(&format!("\n  calibrant {name} ")));
        assert!(script.contains(name));
    }
}

#[test]
fn help_is_short_and_has_a_line_for_each_name() {
    let folder = workspace();
    let help = printed(&folder, "report --help");
    assert!(help.lines().count() <= 100 && !help.contains("--kernel"), "{help}");
    assert!(printed(&folder, "report --help-all").contains("--kernel"));
    for (command, names) in
        [("estimate", calibrant::analysis::ESTIMATES), ("test", calibrant::analysis::TESTS)]
    {
        let help = printed(&folder, &format!("{command} -h"));
        assert!(names.iter().all(|name| help.contains(&format!("\n  {name} "))), "{help}");
    }
}

#[test]
fn markdown_keeps_names_as_text() {
    let folder = workspace();
    let rows = "0.2,0,[x](y)|z\n0.8,1,<b>\n".repeat(30);
    fs::write(folder.path().join("odd.csv"), format!("p,y,g\n{rows}")).unwrap();
    let page = printed(&folder, "report odd.csv --family bernoulli --probs p --target y --by g --markdown");
    assert!(page.starts_with("## ") && page.contains(r"| \[x\](y)\|z |") && !page.contains("<b>"), "{page}");
}
