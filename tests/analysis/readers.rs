//! A table gives one result however it was saved.

use crate::{estimate, report};

const CLEAN: &str = "cat,dog,fox,y\n0.5,0.25,0.25,cat\n0.125,0.75,0.125,dog\n0.25,0.625,0.125,cat\n";
/// 0.375, 0.09375 and 0.96875, by hand.
const BRIER: f64 = 1.4375 / 3.0;

#[track_caller]
fn is_clean(file: impl AsRef<[u8]>, words: &str) {
    let shown = String::from_utf8_lossy(file.as_ref()).into_owned();
    let found = estimate("brier", file, words).unwrap_or_else(|error| panic!("{shown}: {error}"));
    assert!((found - BRIER).abs() < 1e-15, "{shown}: {found}");
}

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(row, line)| change(row, line) + "\n").collect()
}

#[test]
fn dialects() {
    let with_commas = CLEAN.replace(',', ";").replace('.', ",");
    for file in [
        CLEAN.into(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', "   "),
        CLEAN.replace(',', " , "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,,\n"),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("0.25", "25%").replace("0.5", "5e-1"),
        with_commas.replace(';', "\t"),
        with_commas.lines().map(|line| format!("\"{}\"\n", line.replace(';', "\",\""))).collect(),
        with_commas,
        format!("\u{feff}{CLEAN}"),
        format!("# {CLEAN}"),
        format!("sep=,\n{CLEAN}"),
        format!("Predictions of the pet model\n\n{CLEAN}"),
        format!("Pets, model 2,,\n{CLEAN}"),
    ] {
        is_clean(file, "target=y");
    }
    let units = || format!("\u{feff}{CLEAN}").encode_utf16().collect::<Vec<_>>().into_iter();
    is_clean(units().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), "target=y");
    is_clean(units().flat_map(u16::to_be_bytes).collect::<Vec<_>>(), "target=y");
}

#[test]
fn indexes_and_column_names() {
    for name in [",", "\"\",", "Unnamed: 0,", ""] {
        is_clean(
            each_line(|row, line| if row == 0 { format!("{name}{line}") } else { format!("{row},{line}") }),
            "target=y",
        );
    }
    for header in ["p_cat,p_dog,p_fox,y", "CAT,Dog,fox,Y", "cat_prob,dog_prob,fox_prob,y"] {
        is_clean(CLEAN.replace("cat,dog,fox,y", header), "target=y");
    }
    is_clean(each_line(|_, line| line.rsplit(',').collect::<Vec<_>>().join(",")), "target=y");
    is_clean(
        each_line(|row, line| format!("{},{line}", if row == 0 { "id" } else { "9" })),
        "target=y probs=cat,dog,f*",
    );
}

#[test]
fn labels() {
    let labelled = |cat: &str, dog: &str| {
        CLEAN.replace(",cat\n", &format!(",{cat}\n")).replace(",dog\n", &format!(",{dog}\n"))
    };
    for (cat, dog) in [("CAT", " Dog "), ("0", "1"), ("0.0", "1.0"), ("False", "TRUE")] {
        is_clean(labelled(cat, dog), "target=y");
    }
    is_clean(labelled("1", "2"), "target=y first-label=1");
    is_clean(labelled("0", "1").split_once('\n').unwrap().1, "target=4 no-header");
    is_clean(labelled("0,0,1", "0,1,0").replace(",y\n", ",is_fox,is_dog,is_cat\n"), "target=is_*");
    is_clean(
        labelled("None", "dog").replacen("cat", "p_none", 1).replace(",dog,fox", ",p_dog,p_fox"),
        "target=y",
    );
}

#[test]
fn labels_that_may_count_from_one_get_a_warning() {
    let warnings = report("a,b,c,y\n0.5,0.25,0.25,1\n0.5,0.25,0.25,2\n", "target=y").unwrap().warnings;
    assert!(warnings[0].contains("--first-label 1"));
    for (header, first) in [("V1,V2,V3", 0), ("0,1,2", 1)] {
        let file = format!("{header},y\n0.5,0.25,0.25,1\n0.5,0.25,0.25,2\n");
        assert!(report(file, "target=y").unwrap().warnings[0].contains(&format!("--first-label {first}")));
    }
    assert!(report("V1,V2,y\n0.5,0.5,1\n0.5,0.5,2\n", "target=y").unwrap().warnings.is_empty());
}

#[test]
fn columns_that_are_no_probabilities_are_named_even_when_normalising() {
    for (extra, named) in [
        (["id", "1", "2", "3"], "without id "),
        (["top", "0.5", "0.75", "0.625"], "without top "),
        (["pred,top", "0,0.5", "1,0.75", "1,0.625"], "without pred, top "),
    ] {
        let file = each_line(|row, line| format!("{line},{}", extra[row]));
        for words in ["target=y", "target=y normalise"] {
            let message = estimate("brier", &file, words).unwrap_err().to_string();
            assert!(message.contains(named) && !message.contains("--normalise"), "{message}");
        }
    }
    is_clean("cat,dog,fox,y\n4,2,2,cat\n1,6,1,dog\n2,5,1,cat\n", "target=y normalise");
}

#[test]
fn predicted_labels_get_a_warning() {
    let warnings = report(format!("p,y\n{}", "1,1\n0,1\n".repeat(10)), "family=bernoulli probs=p target=y");
    assert!(warnings.unwrap().warnings[0].contains("every prediction is 0 or 1"));
}

#[test]
fn missing_values_are_named_or_dropped_aloud() {
    for (row, column) in
        [(",0.5,0.5,cat", "cat"), ("0.5,NA,0.5,cat", "dog"), ("0.5,0.5,0,", "y"), ("0.5,0.5,0,NA", "y")]
    {
        let file = format!("{CLEAN}\n{row}\n").replace("fox", "hyena");
        let error = estimate("brier", &file, "target=y").unwrap_err();
        assert_eq!((error.line(), error.row()), (Some(6), Some(3)));
        assert!(error.to_string().contains(&format!("column {column:?}")), "{error}");
        is_clean(&file, "target=y drop-missing");
        assert!(report(&file, "target=y drop-missing").unwrap().warnings[0].starts_with("1 of 4 rows"));
    }
}

#[test]
fn log_scores_from_logits_are_not_clipped() {
    assert_eq!(estimate("log-loss", "a,b,y\n0,-5000,b\n", "target=y logits=a,b").unwrap(), 5000.0);
}

#[test]
fn binary_formats_agree_with_text() {
    let first_rows: String = crate::PENGUINS.split_inclusive('\n').take(13).collect();
    let expected = estimate("log-loss", first_rows, "target=species").unwrap();
    for file in [crate::damage::NPZ, crate::damage::PARQUET] {
        assert_eq!(estimate("log-loss", file, "target=species").unwrap(), expected);
    }
}
