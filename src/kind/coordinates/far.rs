//! Counts in the far tails, for each redraw of predictions on the line.

use super::probes::FAR_TAILS;
use super::residuals::CELLS;
use crate::ability::{Band, Pits};
use crate::engine::{LANES, tied};
use crate::numeric::special::normal_quantile;

pub(super) const COUNT: usize = FAR_TAILS.len();

pub(super) struct FarTails {
    /// The normal score beyond which an outcome lies in each tail: for each row, or one for all.
    cuts: Vec<[f32; COUNT]>,
    expected: [f64; COUNT],
}

fn sign(band: Band) -> f32 {
    if matches!(band, Band::Below(_)) { 1.0 } else { -1.0 }
}

impl FarTails {
    pub(super) fn new(pits: &Pits) -> Self {
        let n = pits.observed().len();
        let rows = if pits.has_masses() { n } else { 1 };
        let mut expected = [0.0; COUNT];
        let of_row = |row: usize| {
            std::array::from_fn(|k| {
                let chance = (pits.event(row, FAR_TAILS[k]).1 * CELLS as f64).round() / CELLS as f64;
                expected[k] += chance * (n / rows) as f64;
                if chance > 0.0 { normal_quantile(chance) as f32 } else { f32::NEG_INFINITY }
            })
        };
        let cuts = (0..rows).map(of_row).collect();
        Self { cuts, expected }
    }

    /// From the normal score of each lane's outcome in this row.
    #[inline]
    pub(super) fn count(&self, row: usize, scores: &[f32; LANES], counts: &mut [[f32; LANES]]) {
        let cuts = self.cuts[row.min(self.cuts.len() - 1)];
        for ((counts, cut), sign) in counts.iter_mut().zip(cuts).zip(FAR_TAILS.map(sign)) {
            (0..LANES).for_each(|lane| counts[lane] += f32::from(sign * scores[lane] < cut));
        }
    }

    /// The signed root of each count's deviance, which shows too few as well as too many.
    pub(super) fn scores(&self, counts: &[f64]) -> impl Iterator<Item = f64> {
        counts.iter().zip(self.expected).filter(|(_, expected)| *expected > 0.0).map(|(&count, expected)| {
            let surprise = if count > 0.0 { count * (count / expected).ln() } else { 0.0 };
            tied((2.0 * (surprise - count + expected)).max(0.0).sqrt().copysign(count - expected))
        })
    }
}
