//! Tables that could be misread: each gives the clean table's result, or its cause.

use std::fs;

use crate::saved::{BRIER, PAIR, files, gives, refuses};
use crate::{printed, refusal};

const ONE: &str = "estimate brier a --family bernoulli --probs p --target y";
const ROWS: [&str; 4] = ["0.1,0", "0.9,1", "0.2,0", "0.7,1"];

/// The four rows, each with one more cell.
fn with(cells: [&str; 4]) -> String {
    ROWS.iter().zip(cells).fold("p,y,x\n".into(), |text, (row, cell)| format!("{text}{row},{cell}\n"))
}

#[test]
fn an_unused_column_has_no_say() {
    for cell in ["1|2|3|4|5", "+44 20 7946 0000 1", "a;b;c;d;e", "\"1,5\"", "5\" nail", "\"two\nlines\""] {
        gives(&with([cell; 4]), "", ONE, BRIER);
    }
    gives("p;y;x\n0,1;0;1.5\n0,9;1;2.5\n0,2;0;3.5\n0,7;1;4.5\n", "", ONE, BRIER);
}

#[test]
fn the_separator_can_be_named() {
    let text = with(["a"; 4]).replace(',', "~");
    gives(&text, "", &format!("{ONE} --separator ~"), BRIER);
    refuses(&text, "", &format!("{ONE} --separator ab"), "one sign");
}

#[test]
fn stray_quotes_swallow_no_rows() {
    refuses(&with(["a", "\"b", "c", "d"]), "", ONE, "quote");
    refuses(&with(["\"a", "b", "c\"", "d"]), "", ONE, "quote");
}

#[test]
fn comments_are_no_rows_but_a_hash_can_start_one() {
    gives("p,y\n# units: none\n0.1,0\n0.9,1\n# resumed\n0.2,0\n0.7,1\n", "", ONE, BRIER);
    gives("x,p,y\n#1,0.1,0\n#2,0.9,1\n#3,0.2,0\n#4,0.7,1\n", "", ONE, BRIER);
    gives("x,z,p,y\na,,0.1,0\n# b,\"c, d\",0.9,1\n# e,\"f\ng\",0.2,0\nh,,0.7,1\n", "", ONE, BRIER);
}

#[test]
fn a_file_with_both_marks_is_read_unless_a_number_could_have_either() {
    gives("p;y\n0,1;0\n0,9;1\n0.2;0\n0.7;1\n", "", ONE, BRIER);
    let text = format!("m;y\n{}1.250;1\n0.25;1\n", "0,5;0\n".repeat(100));
    refuses(&text, "", "estimate crps a --family normal --mean m --sd 2 --target y", "--decimal");
}

#[test]
fn json_has_lists_and_absent_keys() {
    let rows =
        [r#"{"p": 0.1, "y": 0}"#, r#"{"y": true, "p": 0.9}"#, r#"{"p": 0.2, "y": 0, "x": {"a": [1]}}"#];
    let all = |last: &str, between: &str| format!("{}{between}{last}", rows.join(between));
    gives(&all(r#"{"p": 0.7, "y": 1}"#, "\n"), "", ONE, BRIER);
    gives(&format!("[{}]", all(r#"{"p": 0.7, "y": 1}"#, ",\n")), "", ONE, BRIER);
    refuses(&all(r#"{"p": 0.7}"#, "\n"), "", ONE, "row 4");
    gives(
        r#"{"p": [0.75, 0.25], "y": 0}"#,
        "",
        "estimate brier a --probs p --target y --first-label 0",
        0.125,
    );
}

#[test]
fn codes_and_moments_are_told_apart() {
    let first =
        |cells: [&str; 4], test: &str| gives(&with(cells), "", &format!("{ONE} --where {test}"), 0.01);
    first(["1.10", "1.10", "1.1", "1.1"], "x=1.10");
    first(["007", "007", "7", "A7"], "x=007");
    first(["1.50", "1.50", "2.00", "2.25"], "x=1.5");
    let [early, late] = ["2024-03-01T09:00:00+09:00", "2024-03-01T08:00:00Z"];
    first([early, early, late, late], "x<2024-03-01T01:00:00+00:00");
    first([early, early, late, late], "x=2024-03-01T00:00:00Z");
}

#[test]
fn a_row_of_totals_is_refused_and_a_firm_called_total_is_not() {
    let args = "estimate crps a --family normal --mean m --sd 1.0 --target y";
    let rows: String = (1..=8).map(|k| format!("f{k},{k},{k}\n")).collect();
    let exact = (2f64.sqrt() - 1.0) / std::f64::consts::PI.sqrt();
    gives(&format!("firm,m,y\n{rows}Total,7,7\n"), "", args, exact);
    for text in
        [format!("{rows}Total,36,36\n"), format!("{rows},36,36\n"), format!("Average,4.5,4.5\n{rows}")]
    {
        refuses(&format!("firm,m,y\n{text}"), "", args, "row of totals");
    }
    for (end, more) in [
        ("Total,36,36\n", "--where firm!=f2"),
        ("sum,36,36\nmean,4.5,4.5\n", ""),
        ("mean,4.5,4.5\nsum,36,36\n", ""),
        ("Total,36,36\nSource: us,,\n", "--drop-missing"),
    ] {
        refuses(&format!("firm,m,y\n{rows}{end}"), "", &format!("{args} {more}"), "row of totals");
    }
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("a")).unwrap();
    for (name, end) in [("a/1.csv", "Total,36,36\n"), ("a/2.csv", "")] {
        fs::write(folder.path().join(name), format!("firm,m,y\n{rows}{end}")).unwrap();
    }
    assert!(refusal(&folder, args).contains("row of totals"));
    gives(&format!("firm,m,y\n{rows}Total,36,36\n"), "", &format!("{args} --where firm!=Total"), exact);
}

#[test]
fn a_number_is_not_taken_for_a_column_that_is_in_use() {
    let args = "estimate crps a --no-header --family normal --mean 1 --target 2 --sd 1";
    refuses("10,10\n20,20\n", "", args, "1.0");
    gives("10,10\n20,20\n", "", &format!("{args}.0"), (2f64.sqrt() - 1.0) / std::f64::consts::PI.sqrt());
}

#[test]
fn keys_pair_the_rows() {
    let predictions = "k,p\na,0.1\nb,0.9\na,0.2\n007,0.7\n";
    let args = format!("{PAIR} --target y --join k");
    gives(predictions, "y,k\n1,007\n0,7\n1,b\n0,a\n1,spare\n0,a\n", &args, BRIER);
    refuses(predictions, "y,k\n0,7\n1,b\n0,a\n", &args, "no outcome for \"007\"");
    gives(predictions, "y,k\n0,7\n1,b\n0,a\n", &format!("{args} --drop-missing"), 0.02);
    let revised = "y,k,v\n1,007,2\n1,b,2\n1,a,1\n0,a,2\n";
    refuses(predictions, revised, &args, "two different outcomes for \"a\"");
    gives(predictions, revised, &format!("{args} --where v=2"), BRIER);
}

#[test]
fn a_folder_is_one_table_unless_a_log_governs_it() {
    let args = "estimate brier t/data --family bernoulli --probs p --target y";
    for (marker, name) in
        [("_delta_log/0.json", "Delta"), (".hoodie/x", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")]
    {
        let folder = files("", "");
        let write = |path: &str, text: &str| {
            let path = folder.path().join("t").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write("data/site=a/0.csv", "p,y\n0.1,0\n0.9,1\n");
        write("data/site=b/0.csv", "y;p\n0;0,2\n1;0,7\n");
        assert!(printed(&folder, args).contains("0.0375"));
        assert!(printed(&folder, &format!("{args} --where site=b")).contains("0.065"));
        write(marker, "{}");
        assert!(refusal(&folder, args).contains(name));
    }
}

#[test]
fn the_labels_of_test_locations_count_as_those_of_the_data() {
    let ucme = |first: usize| {
        let rows = format!("0.9,0.05,0.05,{first}\n0.05,0.9,0.05,{}\n", first + 1).repeat(20);
        let folder = files(&format!("a,b,c,y\n{rows}"), &format!("a,b,c,y\n0.3,0.3,0.4,{}\n", first + 1));
        printed(&folder, "estimate ucme a --target y --locations b").lines().next().unwrap().to_owned()
    };
    assert_eq!(ucme(0), ucme(1));
}

#[test]
fn a_missing_code_may_have_the_files_decimal_mark() {
    let args = "estimate log-loss a --family normal --mean m --sd 1.0 --target y --drop-missing";
    for (cell, code) in [
        ("-99,9", "-99,9"),
        ("-99,90", "-99,9"),
        ("-99,9", "-99.9"),
        ("-9.999", "-9.999"),
        ("-9,999", "-9,999"),
    ] {
        let text = format!("m;y\n1,5;1,5\n2,5;{cell}\n");
        gives(&text, "", &format!("{args} --missing={code}"), std::f64::consts::TAU.ln() / 2.0);
    }
}

#[test]
fn a_row_that_looks_like_a_comment_is_told_of() {
    assert!(
        gives("x,p,y\na,0.1,0\n# b,0.9,1\nc,0.2,0\nd,0.7,1\n", "", ONE, BRIER)
            .contains("were read as rows: 1")
    );
}
