//! Observed against expected events, in ranges of one number of the predictions.

use crate::binning::quantiles;
use crate::design::{Stance, Term};
use crate::finding::evidence::REACH;
use crate::finding::ranges::{BINS, short_between};
use crate::{Design, Result};

pub(crate) struct Tallied<'t> {
    /// That number, for each row.
    pub(crate) values: &'t [f64],
    pub(crate) design: &'t Design,
    /// A row's observed and expected events, and the variance of their difference under calibration.
    pub(crate) tally: &'t (dyn Fn(usize) -> [f64; 3] + Sync),
}

/// The means in one range.
pub(crate) struct Cell {
    pub(crate) rows: f64,
    pub(crate) observed: f64,
    pub(crate) expected: f64,
    /// The standard error of their difference, under calibration.
    error: f64,
}

/// A share of so many rows, between the ends of its score interval (Wilson 1927).
pub(crate) fn wilson(share: f64, rows: f64) -> [f64; 3] {
    let (share, pull) = (share.clamp(0.0, 1.0), REACH * REACH / rows);
    let reach = (pull * (share * (1.0 - share) + pull / 4.0)).sqrt();
    let [low, high] = [-reach, reach].map(|side| (share + pull / 2.0 + side) / (1.0 + pull));
    [low.clamp(0.0, share), share, high.min(1.0).max(share)]
}

impl Cell {
    /// How many independent rows with its mean prediction would vary as much.
    pub(crate) fn worth(&self) -> f64 {
        let worth = self.expected * (1.0 - self.expected) / self.error.powi(2);
        if worth.is_finite() && worth > 0.0 { worth } else { self.rows }
    }

    /// Observed over expected, between the ends of the score interval of a count.
    pub(crate) fn ratio(&self) -> [f64; 3] {
        let (ratio, pull) =
            (self.observed.max(0.0) / self.expected, (REACH * self.error / self.expected).powi(2));
        let reach = (pull * (ratio + pull / 4.0)).sqrt();
        [ratio + pull / 2.0 - reach, ratio, ratio + pull / 2.0 + reach]
    }
}

impl Tallied<'_> {
    /// They cut it into `count` parts of about equal weight, or into fewer where values tie.
    pub(crate) fn quantiles(&self, count: usize) -> Vec<f64> {
        let levels: Vec<f64> = (1..count).map(|k| k as f64 / count as f64).collect();
        let mut edges = quantiles(self.values, self.design.all_weights(), &levels);
        edges.dedup();
        edges
    }

    /// As many edges as a search for a region has, in few digits.
    pub(crate) fn edges(&self) -> Vec<f64> {
        let short = |pair: &[f64]| short_between(pair[0], pair[1]);
        self.quantiles(BINS + 1).windows(2).filter_map(short).collect()
    }

    /// Each range is above one edge, and up to the next. Nothing, for one that has no rows.
    pub(crate) fn cells(&self, edges: &[f64]) -> Result<Vec<Option<Cell>>> {
        let cell = |row: usize| edges.partition_point(|&edge| edge < self.values[row]);
        let mut totals = vec![[0.0; 4]; edges.len() + 1];
        for row in 0..self.values.len() {
            let ([observed, expected, _], weight) = ((self.tally)(row), self.design.weight(row));
            let more = [self.design.copies(row) as f64, weight, weight * observed, weight * expected];
            totals[cell(row)].iter_mut().zip(more).for_each(|(total, more)| *total += more);
        }
        let sums = self.design.sums(self.values.len(), totals.len(), 1, &|row, out| {
            let [observed, expected, variance] = (self.tally)(row);
            out[0] = Term::new(observed - expected, variance);
            cell(row)
        })?;
        let cells = totals.into_iter().zip(&sums.all).map(|([rows, weight, observed, expected], sum)| {
            (weight > 0.0).then(|| Cell {
                rows,
                observed: observed / weight,
                expected: expected / weight,
                error: sum.error(Stance::Calibrated) / sum.weight(),
            })
        });
        Ok(cells.collect())
    }

    pub(crate) fn between(&self, ends: [f64; 2]) -> Result<Option<Cell>> {
        Ok(self.cells(&ends)?.swap_remove(1))
    }
}
