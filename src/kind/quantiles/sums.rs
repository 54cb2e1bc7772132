//! What is summed of quantile forecasts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::super::batch::{Batch, unlike};
use super::super::scored::Scored;
use super::probes::{CENTRE, Placed, Scale, WIDTH, value};
use super::scores;
use super::shares::Share;
use crate::base::monitor::interrupt_at;
use crate::design::{Running, Term};
use crate::engine::grid::{Grid, Merge, place};
use crate::family::Quantiles;
use crate::numeric::simd;
use crate::{Dataset, Result};

/// The correlations of more levels would take longer than the rows do.
pub(super) const MOST_LEVELS: usize = 128;
/// The most slices along an axis. Findings speak of thirds, so a few dozen are enough.
pub(super) const SLICES: usize = 150;
/// The channels that are followed along the axes: the bias and the spread, each both ways.
pub(super) const FOLLOWED: usize = 4;

/// The rows in one cell along the centre or the width.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Slice {
    pub(super) channels: [Running; FOLLOWED],
    /// For each [`Share`], the weight of: the rows that leave its chance open, those that do not, the outcomes in it, and
    /// their expectation.
    pub(super) shares: Vec<[f64; 4]>,
}

impl Slice {
    fn add_shares(&mut self, shares: &[[f64; 4]], weight: f64) {
        self.shares.resize(self.shares.len().max(shares.len()), [0.0; 4]);
        simd::add_scaled(
            &mut self.shares.as_flattened_mut()[..4 * shares.len()],
            weight,
            shares.as_flattened(),
        );
    }
}

impl Merge for Slice {
    fn merge(&mut self, other: &Self) {
        self.channels.iter_mut().zip(&other.channels).for_each(|(ours, theirs)| ours.merge(theirs));
        self.add_shares(&other.shares, 1.0);
    }
}

/// For each cell between the quantiles: the weight of the outcomes for which it is the first that holds them, and the last.
pub(super) type Cells = Vec<[f64; 2]>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct QuantileSums {
    pub(super) levels: Vec<f64>,
    pub(super) axes: [Grid<Slice>; 2],
    /// The channels that the slices lack.
    pub(super) others: Vec<Running>,
    /// For each level, the gap in the share below it. An outcome on the quantile counts half.
    pub(super) gaps: Vec<Running>,
    /// Of the rows as they were given, and as they are judged.
    pub(super) cells: [Cells; 2],
    pub(super) has_equals: bool,
    pub(super) score: Scored,
    /// The weighted sums of its parts.
    pub(super) parts: BTreeMap<String, f64>,
}

/// The expected cubes of a channel's positive and negative part, over its variance.
fn cubes(scale: &Scale, channel: usize) -> [f64; 2] {
    let (scores, variance) = &scale.scores[channel];
    let cube = |sign: f64| {
        scores.iter().zip(&scale.chances).map(move |(score, chance)| chance * (sign * score).max(0.0).powi(3))
    };
    [1.0, -1.0].map(|sign| cube(sign).sum::<f64>() / variance.max(f64::MIN_POSITIVE))
}

impl QuantileSums {
    fn add_to_slices(
        &mut self,
        placed: &Placed<'_>,
        batch: &Batch<'_, '_>,
        key: &dyn Fn(usize) -> Option<usize>,
    ) {
        let of_row = |row: usize| -> Vec<[f64; 4]> {
            let term = |share| {
                placed.event(row, share).map_or([1.0, 0.0, 0.0, 0.0], |(y, p)| [0.0, 1.0, y.into(), p])
            };
            Share::all(self.levels.len()).map(term).collect()
        };
        let cubes: [_; FOLLOWED] = std::array::from_fn(|channel| cubes(&placed.scale, channel));
        let mut known = BTreeMap::new();
        for (row, &seat) in batch.seats.iter().enumerate() {
            interrupt_at(row);
            let shares = match key(row) {
                Some(key) => known.entry(key).or_insert_with(|| of_row(row)),
                None => &of_row(row),
            };
            let terms: [Term; FOLLOWED] = std::array::from_fn(|channel| placed.term(row, channel));
            for (grid, axis) in self.axes.iter_mut().zip([CENTRE, WIDTH]) {
                let value = value(&placed.data.predictions()[row], axis, placed.scale.middle);
                grid.add(value, 0, place(value), |slice| {
                    for ((sum, term), cubes) in slice.channels.iter_mut().zip(terms).zip(cubes) {
                        sum.add(term, seat);
                        sum.add_cubes(cubes.map(|cube| cube * term.variance));
                    }
                    slice.add_shares(shares, seat.weight);
                });
            }
        }
    }

    pub(super) fn add_tested(&mut self, placed: &Placed<'_>, batch: &Batch<'_, '_>) {
        let rows = 0..batch.seats.len();
        let span = self.levels.len() + 1;
        let cells = |row: usize| placed.cells[row][0] * span + placed.cells[row][1];
        // Without ties among its quantiles, a row's terms follow from its cells.
        let key = |row: usize| (!placed.has_ties[row]).then(|| cells(row));
        self.add_to_slices(placed, batch, &key);
        let keys = rows.clone().map(|row| (row, key(row).unwrap_or(span * span + row)));
        let all = Batch::alike(keys, |row| batch.seats[row]);
        for (channel, sum) in (FOLLOWED..).zip(&mut self.others) {
            let before = sum.variance();
            all.iter().for_each(|alike| alike.add_to(sum, placed.term(alike.row, channel)));
            sum.add_cubes(cubes(&placed.scale, channel).map(|cube| cube * (sum.variance() - before)));
        }
        let pooled = |row: usize| batch.seats[row].pooled(batch.positions[row]);
        for alike in Batch::alike(rows.map(|row| (row, cells(row))), pooled) {
            let [first, last] = placed.cells[alike.row];
            self.has_equals |= first < last;
            for (k, (sum, level)) in self.gaps.iter_mut().zip(&self.levels).enumerate() {
                let below = (f64::from(first <= k) + f64::from(last <= k)) / 2.0;
                alike.add_to(sum, Term::new(below - level, level * (1.0 - level)));
            }
        }
    }

    pub(super) fn add_score(&mut self, given: &Dataset<Quantiles>, batch: &Batch<'_, '_>) -> Result<()> {
        let name = scores::usual(given);
        self.score.add(name, &scores::scoring(given, name)?.ok_or_else(unlike)?, batch)?;
        let weight: f64 = batch.seats.iter().map(|seat| seat.weight).sum();
        for (part, mean) in scores::parts(given)?.into_iter().filter(|(_, mean)| mean.is_finite()) {
            *self.parts.entry(part).or_default() += weight * mean;
        }
        Ok(())
    }
}
