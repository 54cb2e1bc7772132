//! What is bet on, how the level is shared, and the numbers that each row adds to its period.

use crate::kind::bets::{Bet, Bets, Reading};
use crate::{Design, Result};

/// Keeps one wild row from setting the scale of all later ones. Lowering a ratio keeps it valid.
const LARGEST_RATIO: f64 = 10.0;
/// The logarithm of a ratio of 0.
const LEAST_LOG: f64 = -700.0;
/// Weights beyond these multiples of the first one's would overflow.
const WEIGHTS: [f64; 2] = [1e-100, 1e100];

pub(super) struct Plan<'v> {
    pub(super) bets: Bets<'v>,
    /// The bets that learn from a period's volume, each with its share among those.
    pub(super) mild: Vec<(usize, f64)>,
    /// Of the level: the share with a guarantee, and the share that learns the noise.
    pub(super) shares: [f64; 2],
    pub(super) lanes: usize,
    pub(super) has_groups: bool,
    pub(super) has_dates: bool,
}

/// The sums of some rows.
#[derive(Clone, Copy)]
pub(super) struct Tally<'t> {
    pub(super) rows: f64,
    pub(super) weight: f64,
    /// For one event: about Σp(1 − p).
    pub(super) information: f64,
    pub(super) ratios: &'t [f64],
    /// Weighted, as are all that follow.
    pub(super) logs: &'t [f64],
    /// For each mild bet: its ratio less 1, and the square of that.
    pub(super) scores: &'t [[f64; 2]],
    pub(super) readings: &'t [Reading],
}

impl<'v> Plan<'v> {
    pub(super) fn new(bets: Bets<'v>, design: &Design, has_groups: bool, has_dates: bool) -> Self {
        let shares = match () {
            // A bet on a weighted row stays fair only if no later weight can be larger. One on a cluster's mean does only if its
            // size does not follow its outcomes, as when it ends with the first event.
            () if design.all_weights().is_some() || design.cluster_marks().is_some() => [0.0, 1.0],
            () if design.given_times().is_some() => [0.5; 2],
            () => [1.0, 0.0],
        };
        let mild =
            || bets.all.iter().enumerate().filter(|(_, bet): &(usize, &Bet)| bet.is_mild && shares[1] > 0.0);
        let total: f64 = mild().map(|(_, bet)| bet.weight).sum();
        let mild = mild().map(|(k, bet)| (k, bet.weight / total)).collect();
        Self { bets, mild, shares, lanes: design.steps(), has_groups, has_dates }
    }

    /// The numbers in a tally.
    pub(super) fn width(&self) -> usize {
        3 + 2 * (self.bets.all.len() + self.mild.len() + self.bets.gauges.len())
    }

    pub(super) fn tally<'t>(&self, numbers: &'t [f64]) -> Tally<'t> {
        let (ratios, rest) = numbers[3..].split_at(self.bets.all.len());
        let (logs, rest) = rest.split_at(ratios.len());
        let (scores, readings) = rest.as_chunks().0.split_at(self.mild.len());
        Tally {
            rows: numbers[0],
            weight: numbers[1],
            information: numbers[2],
            ratios,
            logs,
            scores,
            readings,
        }
    }

    /// Writes the tally of one row, which has so many `before` it.
    pub(super) fn write(&self, row: usize, before: u64, weight: f64, out: &mut [f64]) -> Result<()> {
        let weight = weight.clamp(WEIGHTS[0], WEIGHTS[1]);
        let (head, rest) = out.split_at_mut(3);
        let (ratios, rest) = rest.split_at_mut(self.bets.all.len());
        let (logs, rest) = rest.split_at_mut(ratios.len());
        let (scores, readings) = rest.as_chunks_mut().0.split_at_mut(self.mild.len());
        (self.bets.ratios)(row, before, ratios, readings)?;
        logs.iter_mut().zip(&*ratios).for_each(|(log, ratio)| *log = weight * ratio.ln().max(LEAST_LOG));
        for (out, &(bet, _)) in scores.iter_mut().zip(&self.mild) {
            let score = weight * (ratios[bet].min(LARGEST_RATIO) - 1.0);
            *out = [score, score * score];
        }
        // Events that were given no chance must fill a block too.
        let [occurred, chance] = readings[0];
        let information = ((chance * (1.0 - chance)).max(0.0) + (occurred - chance).powi(2)) / 2.0;
        head.copy_from_slice(&[1.0, weight, information]);
        readings.as_flattened_mut().iter_mut().for_each(|value| *value *= weight);
        Ok(())
    }
}
