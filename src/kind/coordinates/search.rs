//! What the search of the covariates adds up for one coordinate.

use crate::ability::{Band, Pits};
use crate::base::number::Short;
use crate::search::{Residuals, Shown, shares, stepped};

/// Levels of the lower tail, each with the step that a score takes there.
const BIAS: [(f64, f64); 3] = [(0.5, 0.4), (0.25, 0.6), (0.05, 1.0)];
const SPREAD: [(f64, f64); 3] = [(0.25, 0.8), (0.1, 1.2), (0.025, 2.2)];

/// `means` are each row's outcome with its predicted mean and variance, where those are known.
pub(super) fn residuals(pits: &Pits, index: Option<usize>, means: Option<Vec<[f64; 3]>>) -> [Residuals; 2] {
    let (n, lead) = (pits.observed().len(), index.map_or(String::new(), |k| format!("in coordinate {k}, ")));
    let bias = |row: usize| {
        let above = BIAS.map(|(level, step)| (step, pits.event(row, Band::Above(1.0 - level))));
        stepped(&[&above, &BIAS.map(|(level, step)| (-step, pits.event(row, Band::Below(level))))])
    };
    let spread = |row: usize| {
        stepped(&[&SPREAD.map(|(level, step)| (step, pits.event(row, Band::Outside(level, 1.0 - level))))])
    };
    let in_units = means.map(|rows| Shown {
        measure: "mean".into(),
        rows,
        range: [f64::NEG_INFINITY, f64::INFINITY],
        rises: true,
        words: Box::new(|observed, predicted| {
            let [observed, predicted] = Short::apart(observed, predicted);
            format!("predicted mean {predicted}, observed {observed}")
        }),
    });
    let side = |word: &'static str, band: Band| {
        let lead = lead.clone();
        let words = move |observed, predicted| {
            format!(
                "{lead}{observed} of the outcomes lie {word} the predicted median, where {predicted} should"
            )
        };
        shares(format!("share-{word}-0.5"), word == "above", n, |row| pits.event(row, band), words)
    };
    let sides = [side("above", Band::Above(0.5)), side("below", Band::Below(0.5))];
    let words = move |observed, predicted| {
        format!(
            "{lead}central 80% intervals hold {observed} of the outcomes, where they should hold {predicted}"
        )
    };
    let held = shares("coverage".into(), false, n, |row| pits.event(row, Band::Within(0.1, 0.9)), words);
    [
        (
            "Outcomes high (+) or low (−)",
            (0..n).map(bias).collect(),
            in_units.into_iter().chain(sides).collect(),
        ),
        ("More scatter (+) or less (−)", (0..n).map(spread).collect(), vec![held]),
    ]
    .map(|(label, rows, shown)| Residuals {
        label: label.into(),
        index,
        rows,
        is_one_sided: false,
        shown,
    })
}
