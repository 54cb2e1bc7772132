//! Which of some methods is best, by their losses on held-out rows.

use super::Difference;
use crate::Design;

/// Standard errors by which a repair must beat none, and by which a simpler one may trail the best.
const CLEAR: f64 = 2.0;
const CLOSE: f64 = 1.0;
/// The standard errors that a 95% interval reaches on many rows. On few it reaches further, and so does `CLEAR`.
const REACH: f64 = 1.96;
/// A simpler method also wins if it forgoes less than this share of the gain, however sure that is.
const TRIFLE: f64 = 1e-3;

pub(super) struct Contest {
    /// Of the predictions as they are.
    pub(super) before: Vec<f64>,
    /// From the simplest method.
    pub(super) after: Vec<Vec<f64>>,
    /// A loss that is so rare among calibrated rows that a greater one says little more.
    pub(super) gross: f64,
}

impl Contest {
    fn is_clear(&self, after: &[f64], design: &Design) -> bool {
        let beats = |before: &[f64]| {
            Difference::new(before, after, design)
                .is_ok_and(|gain| gain.difference > CLEAR / REACH * (gain.interval.high - gain.difference))
        };
        // One huge gain would swell the standard error, and hide all others. Cutting it can only lower the gain.
        let cut = |(before, after): (&f64, &f64)| before.min(after.max(self.gross));
        self.before.contains(&f64::INFINITY)
            || beats(&self.before)
            || beats(&self.before.iter().zip(after).map(cut).collect::<Vec<_>>())
    }

    /// For each row, the winner among the rows of the other folds. `folds` has each row's own.
    pub(super) fn winners_without(&self, folds: &[usize], design: &Design) -> Vec<Option<usize>> {
        let without = |fold: usize| {
            let rows: Vec<usize> = (0..folds.len()).filter(|&row| folds[row] != fold).collect();
            let of = |losses: &Vec<f64>| rows.iter().map(|&row| losses[row]).collect();
            let rest = Self { before: of(&self.before), after: self.after.iter().map(of).collect(), ..*self };
            if rows.is_empty() { None } else { rest.winner(&design.select(&rows)) }
        };
        let winners: Vec<_> = (0..folds.iter().max().map_or(0, |last| last + 1)).map(without).collect();
        folds.iter().map(|&fold| winners[fold]).collect()
    }

    /// The simplest that is about as good as the best, if that clearly beats the predictions as they are.
    pub(super) fn winner(&self, design: &Design) -> Option<usize> {
        let mean = |losses: &[f64]| match losses.contains(&f64::INFINITY) {
            true => f64::INFINITY,
            false => design.mean(losses.len(), |row| losses[row]),
        };
        let before = mean(&self.before);
        let means: Vec<f64> = self.after.iter().map(|losses| mean(losses)).collect();
        let helpful = || (0..means.len()).filter(|&k| means[k].is_finite() && means[k] < before);
        let clear = helpful().filter(|&k| self.is_clear(&self.after[k], design));
        let best = clear.min_by(|&a, &b| means[a].total_cmp(&means[b]))?;
        let trifle = if before.is_finite() { TRIFLE * (before - means[best]) } else { 0.0 };
        helpful().find(|&k| {
            Difference::new(&self.after[k], &self.after[best], design)
                .is_ok_and(|gap| gap.difference <= trifle.max(CLOSE * gap.standard_error))
        })
    }
}
