//! `apply` changes the predictions, and nothing else.

use std::fs;

use crate::saved::files;
use crate::{printed, refusal};

/// A temperature of 1/2, which turns 0.25 into 0.1 and keeps 0.5.
pub const MAP: &str = r#"{"format_version": 1, "method": "temperature", "family": "bernoulli", "classes": ["0", "1"],
    "parameters": [{"name": "temperature", "value": 0.5}]}"#;
pub const APPLY: &str = "apply b a --family bernoulli --probs p";

/// The new file and what was said, after going through these formats.
fn applied(old: &str, endings: &[&str]) -> (String, String) {
    let folder = files(old, MAP);
    let mut said = String::new();
    for ending in endings {
        said = printed(&folder, &format!("{APPLY} --json --out new.{ending}"));
        fs::rename(folder.path().join(format!("new.{ending}")), folder.path().join("a")).unwrap();
    }
    (fs::read_to_string(folder.path().join("a")).unwrap(), said)
}

#[test]
fn text_comes_out_byte_for_byte() {
    for old in [
        "code,p,note\n1.10,0.5,\"said \"\"no\"\"\"\n007,0.5,@ann\n\"7\",0.5,\" two\nlines\"\n1E5,0.5,-ve\n",
        "\u{feff}Title\r\namount;p;x\r\n1.234,50;0,5;NA\r\n# checked\r\n-2,00;0,5;\r\n",
        "x,p\n\"Hi\" he said,0.5\n",
        "x,x,p\n+44 20 (0) 79,9007199254740993,0.5\n",
    ] {
        assert_eq!(applied(old, &["csv"]).0, old);
    }
}

#[test]
fn codes_survive_formats_with_types() {
    let old = "code,agent,count,p\n1.10,007,9007199254740993,0.5\n1.1,7,2,0.5\n";
    assert_eq!(applied(old, &["parquet", "arrow", "jsonl", "json", "tsv", "parquet", "csv"]).0, old);
}

#[test]
fn only_what_a_spreadsheet_would_run_gets_an_apostrophe() {
    let (new, said) =
        applied("p,=x\n0.5,=1+1\n0.5,@SUM(A1)\n0.5,-cmd|' /c x'!A0\n0.5,-1\n0.5,@bo\n", &["csv"]);
    assert_eq!(new, "p,'=x\n0.5,'=1+1\n0.5,'@SUM(A1)\n0.5,'-cmd|' /c x'!A0\n0.5,-1\n0.5,@bo\n");
    assert!(said.contains("4 cells") && said.contains("apostrophe"), "{said}");
}

#[test]
fn a_bad_row_far_down_leaves_no_file() {
    let folder = files(&format!("p\n{}1.5\n", "0.25\n".repeat(300_000)), MAP);
    assert!(refusal(&folder, &format!("{APPLY} --out new.csv")).contains("row 300001"));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn whole_predictions_get_the_decimal_mark_of_their_file() {
    assert_eq!(applied("p;x\n1;2,5\n", &["csv"]).0, "p;x\n1,0;2,5\n");
}

#[test]
fn lists_of_whole_numbers_stay_so() {
    let old = "{\"p\":0.5,\"tokens\":[101,7],\"x\":[1.5,2.0]}\n";
    assert_eq!(applied(old, &["parquet", "jsonl"]).0, old);
}

#[test]
fn the_options_that_are_printed_give_the_same_classes() {
    let many: Vec<String> = (0..40).map(|k| format!("p_{k}")).collect();
    let wide = format!("{},y\n0.61{},0\n", many.join(","), ",0.01".repeat(39));
    for old in ["p_1,p_0,y\n0.9,0.1,1\n0.2,0.8,0\n", "\"a,x\",b,y\n0.9,0.1,b\n0.2,0.8,b\n", &wide] {
        let folder = files(old, "");
        let loss = |args: &str| {
            printed(&folder, &format!("estimate log-loss {args} --target y")).lines().next().map(String::from)
        };
        printed(&folder, "recalibrate a --target y --method none --fit-only --save b");
        for new in ["new.csv", "new.npz", "new.parquet"] {
            let said = printed(&folder, &format!("apply b a --target y --out {new}"));
            let options = said.lines().next().unwrap().split_once("file with").unwrap().1.replace('\'', "");
            assert_eq!(loss(&format!("{new} {options}")), loss("a"), "{said}");
        }
    }
}
