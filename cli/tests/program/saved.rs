//! Files that come in pairs, or with rows that are not to be scored.

use serde_json::Value;

use crate::{printed, refusal, run, text};

/// Predictions of 0.1, 0.9, 0.2 and 0.7 for the outcomes 0, 1, 0 and 1.
pub const BRIER: f64 = 0.15 / 4.0;
pub const PAIR: &str = "estimate brier a --targets-file b --family bernoulli --probs p";

pub fn files(a: &str, b: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a"), a).unwrap();
    std::fs::write(folder.path().join("b"), b).unwrap();
    folder
}

/// Checks the value, and returns all that was said beside it.
#[track_caller]
pub fn gives(a: &str, b: &str, args: &str, expected: f64) -> String {
    let answer: Value = serde_json::from_str(&printed(&files(a, b), &format!("{args} --json"))).unwrap();
    assert!((answer["value"].as_f64().unwrap() - expected).abs() < 1e-12, "{a:?} {b:?} {args}: {answer}");
    format!("{} {}", answer["assumptions"], answer["warnings"])
}

#[track_caller]
pub fn refuses(a: &str, b: &str, args: &str, cause: &str) {
    let message = refusal(&files(a, b), args);
    assert!(message.contains(cause), "{a:?} {b:?} {args}: {message}");
}

#[test]
fn a_missing_row_keeps_its_place() {
    for (a, b) in [
        ("q,p\n1,0.1\n,\n1,0.9\n1,0.2\n1,0.5\n1,0.7\n", "y\n0\n0\n1\n0\n\"\"\n1\n"),
        ("p\n\"\"\n0.1\n0.9\n0.2\n0.7\n0.5\n", "y\n1\n0\n1\n0\n1\n\"\"\n"),
        ("p\n0.1\n\n0.9\n0.2\n0.5\n0.7\n", "y\n0\n0\n1\n0\n\n1\n"),
    ] {
        for newline in ["\n", "\r\n"] {
            let [a, b] = [a, b].map(|file| file.replace('\n', newline));
            assert!(gives(&a, &b, &format!("{PAIR} --drop-missing"), BRIER).contains("2 of 6 rows"));
            refuses(&a, &b, PAIR, "missing");
        }
    }
}

#[test]
fn margins_and_spacing_are_no_rows() {
    for (a, b) in [
        ("q,p\n1,0.1\n1,0.9\n1,0.2\n1,0.7\n,\n,\n", "y\n0\n1\n0\n1\n\n\n"),
        ("p\n0.1\n0.9\n\n0.2\n0.7\n", "y\n0\n1\n\n0\n1\n"),
        ("p\n0.1\n0.9\n0.2\n0.7\n", "\ny\n\n0\n1\n\n0\n1\n"),
    ] {
        assert_eq!(gives(a, b, PAIR, BRIER).contains("empty lines between"), b.contains("1\n\n0"));
    }
    refuses("p\n0.1\n", "Outcomes\ny\n0\n", PAIR, "read from line 2 on");
    refuses("p\n0.1\n", "y,note\n0,seen\n", PAIR, "choose with --target");
}

#[test]
fn one_column_is_not_split() {
    gives("p\n0,1\n0,9\n0,2\n0,7\n", "y\n0\n1\n0\n1\n", PAIR, BRIER);
    let classes = "class 1,class 0\n0.1,0.9\n0.9,0.1\n0.2,0.8\n0.7,0.3\n";
    for header in ["label", "true label"] {
        let labels = format!("{header}\nclass 0\nclass 1\nclass 0\nclass 1\n");
        gives(classes, &labels, "estimate brier a --targets-file b", 2.0 * BRIER);
    }
    let crps = "estimate crps a --targets-file b --family ensemble --members m";
    for outcomes in ["y\n12,5\n1 000,25\n", "y\n\"12,5\"\n1000,25\n"] {
        gives("m\n12\n1000\n", outcomes, crps, 0.375);
    }
    gives("m\n12\n1000\n", "y\n12,5\n1000\n", crps, 0.25);
    refuses("m\n1\n2\n3\n", "y\n1 500\n2 600\n3 700\n", crps, "rows are numbered");
    refuses("m\n1\n2\n3\n", "y\n1,5\n2,5\n3,5\n", crps, "--decimal comma");
    gives("m\n1\n2\n3\n", "y\n1,5\n2,5\n3,5\n", &format!("{crps} --decimal comma"), 0.5);
    refuses("m\n1\n2\n3\n", "id,y\n1,5\n2,5\n3\n", crps, "1 cells");
    let bare = "estimate brier a --targets-file b --family bernoulli --probs 1 --no-header";
    refuses("0,1\n0,9\n0,2\n0,7\n", "0\n1\n0\n1\n", bare, "--decimal comma");
    gives("0,1\n0,9\n0,2\n0,7\n", "0\n1\n0\n1\n", &format!("{bare} --decimal comma"), BRIER);
}

#[test]
fn classes_can_be_signs() {
    gives("1,-1\n0.1,0.9\n0.9,0.1\n", "y\n-1\n1\n", "estimate brier a --targets-file b", 0.02);
}

#[test]
fn rows_in_another_order_are_refused() {
    refuses(",p\n0,0.1\n1,0.9\n", ",y\n1,1\n0,0\n", PAIR, "another order");
    refuses(",,p\na,0,0.1\na,1,0.9\n", ",,y\na,1,1\na,0,0\n", PAIR, "another order");
    refuses("id,p\nu,0.1\nv,0.9\n", "id,y\nv,1\nu,0\n", &format!("{PAIR} --target y"), "\"id\" holds");
    // Predictions for a test split are numbered afresh, while its outcomes keep their labels.
    assert!(!gives(",p\n0,0.1\n1,0.9\n", ",y\n7,0\n1,1\n", PAIR, 0.01).contains("index"));
    assert!(gives(",p\n1,0.1\n5,0.9\n", ",y\n7,0\n1,1\n", PAIR, 0.01).contains("index differs"));
}

const SPLITS: &str = "split,lead,day,id,p,y
test,9,2024-01-09,9007199254740993,0.1,0
test,10,2024-01-10T06:00:00Z,9007199254740992,0.8,1
train,,2024-01-11,1,oops,annulled
";

#[test]
fn conditions_compare_numbers_dates_and_text() {
    let command = "estimate brier a --family bernoulli --probs p --target y";
    for (conditions, expected) in [
        ("split=test", 0.025),
        ("split!=train --where lead>9", 0.04),
        ("lead<=9.0", 0.01),
        ("lead!= --where day>2024-01-10", 0.04),
        ("day=2024-01-09T00:00", 0.01),
        ("id=9007199254740993", 0.01),
    ] {
        assert!(
            gives(SPLITS, "", &format!("{command} --where {conditions}"), expected).contains("of 3 rows")
        );
    }
    for (conditions, cause) in [
        ("split=Test", "leaves no rows; \"split\" holds test, train"),
        ("split>3", "cannot be compared"),
        ("fold=1", "\"fold\", which matches no column"),
        ("lead", "COL=VALUE"),
        ("id<9007199254740993", "line 4 (row 3): \"oops\""),
    ] {
        refuses(SPLITS, "", &format!("{command} --where {conditions}"), cause);
    }
    assert!(gives(SPLITS, "", &format!("{command} --where y=1"), 0.04).contains("by their outcome"));
    assert!(
        gives(SPLITS, "", &format!("{command} --where lead>0 --where split!=Test"), 0.025)
            .contains("nothing")
    );
    gives("p\n0.5\n0.9\n", "fold,y\n1,0\n2,1\n", &format!("{PAIR} --target y --where fold=2"), 0.01);
    gives("fold,u,v,y\n1,0.5,0.5,u\n2,0.9,0.1,u\n", "", "estimate brier a --target y --where fold=2", 0.02);
}

#[test]
fn ignored_labels_and_missing_codes() {
    let args = "estimate brier a --family bernoulli --probs p --target y --ignore-label annulled";
    assert!(gives(SPLITS, "", args, 0.025).contains("left out 1 of 3 rows"));
    let args = format!("{PAIR} --ignore-label -100 --ignore-label NA");
    assert!(gives("p\n0.1\n7\n0.5\n", "y\n0\n-100.0\nNA\n", &args, 0.01).contains("left out 2 of 3 rows"));
    let (a, b, args) =
        ("p\n0.1\n-99.0\n?\n0.5\n", "y\n0\n1\n1\n-99\n", format!("{PAIR} --missing -99 --missing ?"));
    refuses(a, b, &args, "line 3 (row 2): a value is missing");
    assert!(gives(a, b, &format!("{args} --drop-missing"), 0.01).contains("3 of 4 rows"));
}

#[test]
fn each_row_is_scored_on_the_members_that_it_has() {
    let (file, args) =
        ("m1,m2,m3,y\n0,,2,1\n,5,,2\n", "estimate crps a --family ensemble --members m* --target y");
    refuses(file, "", args, "--skip-missing-members");
    let (args, none) = (format!("{args} --skip-missing-members"), format!("{file},,,1\n"));
    assert!(gives(file, "", &args, 1.75).contains("2 of 2 rows lack members"));
    refuses(&none, "", &args, "row 3): a value is missing");
    gives(&none, "", &format!("{args} --drop-missing"), 1.75);
    refuses("p\n0.5\n", "y\n1\n", &format!("{PAIR} --skip-missing-members"), "--family ensemble");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let name = "\x1b[2J\u{9b}\u{202e}x";
    let folder =
        files(&format!("{name},b,g,y\n{}", format!("0.9,0.1,{name},b\n0.8,0.2,c,{name}\n").repeat(20)), "");
    for args in [
        "report a --target y --by g --html page".into(),
        "report a --target y --by g --json".into(),
        format!("diagram a --target y --lens class:{name} --out plot.svg"),
        format!("test exact a --target y --lens class:{name}"),
        format!("report {name} --target y"),
        format!("report a {name}"),
        "report a --target none".into(),
    ] {
        let output = run(&folder, &args);
        let shown = text(&output.stdout) + &text(&output.stderr);
        assert!(
            shown.contains("u202e") && !shown.contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{args:?}: {shown:?}"
        );
    }
    for file in ["page", "plot.svg"] {
        assert!(!std::fs::read_to_string(folder.path().join(file)).unwrap().contains(['\x1b', '\u{202e}']));
    }
    let json: Value = serde_json::from_str(&printed(&folder, "report a --target y --by g --json")).unwrap();
    assert!(json["groups"].as_array().unwrap().iter().any(|group| group["name"] == name));
}

#[cfg(target_os = "linux")]
#[test]
fn many_threads_fit_in_little_memory() {
    let script = "ulimit -v 3000000 && exec \"$0\" report penguins.csv --target species --threads 1000";
    let mut shell = std::process::Command::new("sh");
    // The allocator's arenas grow with the cores, whatever the program asks for.
    shell.args(["-c", script, crate::PROGRAM]).env("MALLOC_ARENA_MAX", "16");
    let folder = crate::workspace();
    let output = shell.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
}
