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
        CLEAN.replace('\n', "\n\n"),
        format!(",,,\n{}\n,,,\n,,,\n", CLEAN.replace(",y\n", ",y\n,,,\n")),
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

fn refusal(name: &str, file: impl AsRef<[u8]>, words: &str) -> String {
    estimate(name, file, words).unwrap_err().to_string()
}

#[test]
fn empty_cells_between_rows_of_data_are_missing_values() {
    let file = CLEAN.replace("dog\n", "dog\n,,,\n");
    assert!(refusal("brier", &file, "target=y").starts_with("line 4 (row 3): a value is missing"));
    is_clean(&file, "target=y drop-missing");
}

#[test]
fn other_encodings_are_named_and_never_guessed() {
    let file = b"town,p,y\nBern,0.5,1\nM\xfchlen,0.5,1\nM\xf6hlen,0.5,0\n";
    let words = "family=bernoulli probs=p target=y by=town";
    let message = refusal("brier", file, words);
    assert!(message.starts_with("line 3") && message.contains("--encoding"), "{message}");
    let groups = report(file, &format!("{words} encoding=windows-1252")).unwrap().groups;
    let mut names: Vec<&str> = groups.iter().map(|group| group.name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, ["Bern", "Möhlen", "Mühlen"]);
    assert!(refusal("brier", CLEAN, "target=y encoding=klingon").contains("windows-1252"));
}

#[test]
fn accents_match_however_they_are_composed() {
    is_clean(
        CLEAN
            .replacen("cat", "p_caf\u{e9}", 1)
            .replace(",dog,fox", ",p_dog,p_fox")
            .replace("cat", "cafe\u{301}"),
        "target=y",
    );
    let file = "g,p,y\n\u{e9},0.5,1\ne\u{301},0.5,0\n";
    assert_eq!(report(file, "family=bernoulli probs=p target=y by=g").unwrap().groups.len(), 1);
}

#[test]
fn gzip_is_unpacked_and_checked() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut packer, CLEAN.as_bytes()).unwrap();
    let file = packer.finish().unwrap();
    is_clean(&file, "target=y");
    assert!(refusal("brier", &file[..file.len() - 3], "target=y").contains("cut short"));
}

#[test]
fn patterns_pass_over_text_but_not_over_bad_numbers() {
    let file = each_line(
        |row, line| if row == 0 { "p_class,p_cat,p_dog,p_fox,y".into() } else { format!("cat,{line}") },
    );
    is_clean(&file, "target=y probs=p_*");
    assert!(refusal("brier", &file, "target=y probs=p_class,p_*").contains("twice"));
    for (second, cause) in [(["x", "x", "1"], "not a number"), (["", "", ""], "missing")] {
        let file = format!("m1,m2,y\n{}", second.map(|cell| format!("0,{cell},1\n")).concat());
        assert!(refusal("crps", file, "family=ensemble members=m* target=y").contains(cause));
    }
}

#[test]
fn all_parameters_can_be_constants() {
    assert_eq!(
        estimate("log-loss", "y\n0,5\n1,5\n", "family=uniform low=0 high=2 target=y").unwrap(),
        2f64.ln()
    );
    assert!(refusal("crps", "y\n1\n", "family=ensemble members=50 target=y").contains("no column"));
    assert!(refusal("crps", "0.5,1\n", "family=normal mean=1 sd=7 target=2 no-header").contains("no column"));
}

#[test]
fn infinity_is_read_in_every_spelling() {
    for infinity in ["-Inf", "-inf", "-Infinity", "−∞"] {
        let file = format!("a;b;y\n0,5;{infinity};a\n");
        assert_eq!(estimate("log-loss", file, "target=y logits=a,b").unwrap(), 0.0);
    }
}

#[test]
fn vectors_must_have_their_columns_in_one_order() {
    let file = "mu_u,mu_v,y_v,y_u\n0,5,5,0\n";
    assert!(
        refusal("log-loss", file, "family=mvnormal mean=mu_* sd=1 target=y_*").contains("different orders")
    );
    let found = estimate("log-loss", file, "family=mvnormal mean=mu_* sd=1 target=y_u,y_v").unwrap();
    assert!((found - std::f64::consts::TAU.ln()).abs() < 1e-12);
}

#[test]
fn a_vocabulary_gets_a_warning_about_its_first_label_only_if_it_may_be_right() {
    use calibrant::analysis::{Analysis, Array, Input, Options};
    let warnings = |shift: usize| {
        let mut logits = vec![0.0; 30 * 500];
        (0..30).for_each(|row| logits[500 * row + 7 + row] = 5.0);
        let labels: Vec<f64> = (0..30).map(|row| (7 + row + shift) as f64).collect();
        let input = Input::new("categorical").unwrap().parameter("logits", Array::new(logits, 500).unwrap());
        let (input, options) = (input.targets(Array::column(labels)), Options::new());
        Analysis::new(&input, &options).unwrap().estimate("brier", &options).unwrap().warnings
    };
    assert_eq!(warnings(0), [""; 0]);
    assert!(warnings(1)[0].contains("--first-label 1"));
}

#[test]
fn a_value_just_past_its_limit_is_shown_in_full() {
    let message = refusal("crps", "m,y\n1000000000.25,1\n", "family=poisson mean=m target=y");
    assert!(message.contains("is 1000000000.25, but"), "{message}");
}
