//! What the search adds up. Each kind of outcome makes its own.

use crate::Design;
use crate::base::number::percent;
use crate::finding::evidence::{Measure, Sums, Term, Unit};
use crate::finding::ranges::LISTED;
use crate::finding::{Finding, FindingKind};

/// A quantity that shows the fault to the reader.
pub(crate) struct Shown {
    /// As [`Finding::measure`](crate::hypothesis::Finding::measure).
    pub(crate) measure: String,
    /// Each row's observed and predicted value, and the predicted variance.
    pub(crate) rows: Vec<[f64; 3]>,
    /// The least and the most that it can be.
    pub(crate) range: [f64; 2],
    /// Whether it rises with the residual.
    pub(crate) rises: bool,
    /// From the observed and the predicted mean.
    pub(crate) words: Box<dyn Fn(f64, f64) -> String + Sync>,
}

pub(crate) struct Residuals {
    /// For an axis.
    pub(crate) label: String,
    pub(crate) index: Option<usize>,
    /// Each row's residual, with its variance and third cumulant under calibration.
    pub(crate) rows: Vec<[f64; 3]>,
    /// If so, its mean can be below 0 under calibration.
    pub(crate) is_one_sided: bool,
    /// By preference. The last always agrees with the residual, or nearly.
    pub(crate) shown: Vec<Shown>,
}

impl Residuals {
    /// What these rows show, which rise and have the score `z`. `text` makes a sentence of the observed and the predicted value.
    pub(crate) fn finding(
        &self,
        kind: FindingKind,
        rows: &[usize],
        z: f64,
        design: &Design,
        text: impl FnOnce(String) -> String,
    ) -> Option<Finding> {
        let weight: f64 = rows.iter().map(|&row| design.weight(row)).sum();
        let means = |of: &[[f64; 3]]| {
            [0, 1].map(|k| rows.iter().map(|&row| design.weight(row) * of[row][k]).sum::<f64>() / weight)
        };
        let agrees =
            |shown: &&Shown| (means(&shown.rows)[0] > means(&shown.rows)[1]) == (shown.rises == (z > 0.0));
        let shown = self.shown.iter().find(agrees).or(self.shown.last())?;
        let [size, expected] = means(&shown.rows);
        let term = |(row, &[observed, expected, variance]): (usize, &[f64; 3])| match rows.binary_search(&row)
        {
            Ok(_) => Term::new(observed, expected, variance),
            Err(_) => Term::default(),
        };
        let measure = Measure::Mean(Unit::Outcome);
        let sums = Sums::over(design, measure, shown.rows.iter().enumerate().map(term));
        let interval = sums.evidence(measure).bounded(shown.range[0], shown.range[1]).interval;
        let finding = Finding::new(kind, text((shown.words)(size, expected)));
        Some(Finding {
            index: self.index,
            rows: rows.iter().copied().take(LISTED).collect(),
            ..finding.sized(shown.measure.clone(), size, expected, interval)
        })
    }
}

/// A score that takes a step at each of some events. They come in chains in which each implies the one
/// before, and the chains exclude each other.
pub(crate) fn stepped(chains: &[&[(f64, (bool, f64))]]) -> [f64; 3] {
    let (mut observed, mut moments) = (0.0, [0.0; 3]);
    for chain in chains {
        let mut height = 0.0f64;
        for &(step, (occurred, chance)) in *chain {
            (0..3).for_each(|k| {
                moments[k] += chance * ((height + step).powi(k as i32 + 1) - height.powi(k as i32 + 1))
            });
            (observed, height) = (observed + step * f64::from(occurred), height + step);
        }
    }
    let [mean, square, cube] = moments;
    [observed - mean, (square - mean * mean).max(0.0), cube - 3.0 * mean * square + 2.0 * mean.powi(3)]
}

pub(crate) fn shares(
    measure: String,
    rises: bool,
    n: usize,
    event: impl Fn(usize) -> (bool, f64),
    words: impl Fn(String, String) -> String + Sync + 'static,
) -> Shown {
    let rows = (0..n)
        .map(event)
        .map(|(occurred, chance)| [occurred.into(), chance, chance * (1.0 - chance)])
        .collect();
    Shown {
        measure,
        rows,
        range: [0.0, 1.0],
        rises,
        words: Box::new(move |observed, predicted| words(percent(observed), percent(predicted))),
    }
}
