//! Which class a label means, and which classes of two models are the same.

use std::fmt::Write;

use calibrant::analysis::{Analysis, Array, Input};
use calibrant::repair::Comparison;
use calibrant::report::ReportTotals;
use calibrant::{Result, io};

use crate::{estimate, options, report};

/// The likeliest of four classes has 0.7, and is the true one, which is `first`, `first + 1` or `first + 2`.
fn sharp(header: &str, rows: usize, first: usize, shift: usize) -> String {
    (0..rows).fold(format!("{header},y\n"), |mut file, row| {
        let class = first + row % 3;
        let [a, b, c, d] = [0, 1, 2, 3].map(|k| if k == class { 0.7 } else { 0.1 });
        writeln!(file, "{a},{b},{c},{d},{}", class + shift).unwrap();
        file
    })
}

#[test]
fn labels_that_fit_both_ways_are_read_as_the_predictions_favour() -> Result<()> {
    for header in ["ash,elm,fir,oak", "0,1,2,3", "p_0,p_1,p_2,p_3", "V1,V2,V3,V4"] {
        for (first, shift) in [(0, 1), (1, 0)] {
            let file = sharp(header, 30, first, shift);
            assert!(
                (estimate("log-loss", &file, "target=y")? + 0.7f64.ln()).abs() < 1e-12,
                "{header} {first}"
            );
            let logits = file.replace("0.7", "-1").replace("0.1", "-3");
            let loss = estimate("log-loss", logits, &format!("target=y logits={header}"))?;
            assert!((loss - (1.0 + 3.0 * (-2.0f64).exp()).ln()).abs() < 1e-12, "{header} {first}");
        }
    }
    let told =
        |first, shift| report(sharp("a,b,c,d", 30, first, shift), "target=y").unwrap().warnings.concat();
    assert!(told(0, 1).contains("clearly favour 1"));
    assert!(!told(1, 0).contains("--first-label"));
    Ok(())
}

#[test]
fn labels_that_the_predictions_leave_open_are_refused() -> Result<()> {
    for header in ["a,b,c,d", "0,1,2,3"] {
        let flat = sharp(header, 300, 0, 1).replace("0.7", "0.25").replace("0.1", "0.25");
        for file in [sharp(header, 4, 0, 1), flat] {
            let refusal = estimate("brier", &file, "target=y").unwrap_err().to_string();
            assert!(refusal.contains("--first-label 0 or --first-label 1"), "{refusal}");
            estimate("brier", &file, "target=y first-label=1")?;
        }
    }
    // Names from 1 agree with labels that lack a 0.
    let named = report(sharp("V1,V2,V3,V4", 4, 0, 1), "target=y")?;
    assert!(named.warnings.concat().contains("--first-label 0"));
    Ok(())
}

#[test]
fn most_rows_may_favour_the_wrong_reading_a_little() -> Result<()> {
    let rows = (0..400).map(|row| format!("0.001,0.262,0.25,0.245,0.242,{}\n", 1 + row % 4));
    let file = format!("a,b,c,d,e,y\n{}", rows.collect::<String>());
    assert_eq!(estimate("brier", &file, "target=y")?, estimate("brier", &file, "target=y first-label=0")?);
    Ok(())
}

#[test]
fn all_batches_of_a_file_settle_its_first_label_together() -> Result<()> {
    let options = options("target=y");
    let summed = |files: &[String]| {
        let mut totals = ReportTotals::new(&options)?;
        for (k, file) in files.iter().enumerate() {
            totals.update(&io::read_bytes(file.as_bytes(), &options)?, 100 * k)?;
        }
        totals.report()
    };
    let few = |first, shift| sharp("a,b,c,d", 3, first, shift);
    assert!(summed(&[few(1, 0)]).unwrap_err().to_string().contains("favour neither"));
    assert_eq!(summed(&vec![few(1, 0); 10])?.n, 30);
    assert!(summed(&vec![few(0, 1); 10]).unwrap_err().to_string().contains("favour 1"));
    // One label 0 anywhere leaves no doubt.
    assert_eq!(summed(&[sharp("a,b,c,d", 60, 0, 1), few(0, 0)])?.n, 63);

    let input = io::read_bytes(sharp("a,b,c,d", 200_001, 0, 1).as_bytes(), &options)?;
    let found = input.report(&options)?;
    let loss = found.scores.iter().find(|score| score.key.as_deref() == Some("log-loss")).unwrap();
    assert!((loss.value + 0.7f64.ln()).abs() < 1e-9);
    assert!(found.warnings.concat().contains("clearly favour 1"));
    Ok(())
}

const TREES: [[f64; 3]; 4] = [[0.6, 0.3, 0.1], [0.2, 0.7, 0.1], [0.1, 0.1, 0.8], [0.5, 0.1, 0.4]];

/// One model, with its columns in this order.
fn trees(names: [&str; 3], order: [usize; 3], are_named: bool) -> Result<Input<'static>> {
    let values: Vec<f64> = (0..40).flat_map(|row| order.map(|k| TREES[row % 4][k])).collect();
    let input = Input::new("categorical")?.parameter("probs", Array::new(values, 3)?.named(names)?);
    Ok(if are_named {
        input.labels((0..40).map(|row| ["ash", "elm", "oak"][row % 3]))
    } else {
        input.targets(Array::column((0..40).map(|row| f64::from(row % 3)).collect::<Vec<_>>()))
    })
}

fn compare(first: &Input<'_>, second: &Input<'_>, score: &str, words: &str) -> Result<Comparison> {
    let options = options(words);
    let second = Analysis::new(second, &options)?;
    Ok(Analysis::new(first, &options)?.compare(&second, score, &options)?.result)
}

#[test]
fn two_models_classes_are_matched_by_name() -> Result<()> {
    let first = trees(["ash", "elm", "oak"], [0, 1, 2], true)?;
    let second = trees(["p_oak", "p_ash", "p_elm"], [2, 0, 1], true)?;
    for words in ["", "lens=class:elm", "lens=class:0", "lens=groups:0+1,2", "lens=confidence"] {
        assert!(compare(&first, &second, "brier", words)?.paired.difference.abs() < 1e-15, "{words}");
    }
    assert!(compare(&first, &second, "rps", "").unwrap_err().to_string().contains("different orders"));
    Ok(())
}

#[test]
fn positions_cannot_serve_two_orders() -> Result<()> {
    let first = trees(["a_ash_p", "a_elm_p", "a_oak_p"], [0, 1, 2], false)?;
    for names in [["oak", "ash", "elm"], ["P(Oak)", "P(Ash)", "P(Elm)"], ["yew", "ash", "elm"]] {
        let refusal = compare(&first, &trees(names, [2, 0, 1], false)?, "brier", "").unwrap_err();
        assert!(refusal.to_string().contains("different orders"), "{refusal}");
    }
    for [ours, theirs] in [[["a", "b", "c"], ["x", "y", "z"]], [["p0", "p1", "p2"], ["V1", "V2", "V3"]]] {
        let found = compare(&trees(ours, [0, 1, 2], false)?, &trees(theirs, [0, 1, 2], false)?, "brier", "")?;
        assert_eq!(found.paired.difference, 0.0);
    }
    Ok(())
}

#[test]
fn both_curves_of_two_classes_are_of_the_same_one() -> Result<()> {
    let model = |names: [&str; 2], row: [f64; 2]| {
        let probs = Array::new(row.repeat(40), 2)?.named(names)?;
        Input::new("categorical")
            .map(|input| input.parameter("probs", probs).labels(["no", "yes"].repeat(20)))
    };
    let first = model(["no", "yes"], [0.25, 0.75])?;
    let turned = compare(&first, &model(["yes", "no"], [0.75, 0.25])?, "brier", "")?;
    assert!(turned.figure.is_some());
    assert_eq!(turned.figure, compare(&first, &first, "brier", "")?.figure);
    Ok(())
}
