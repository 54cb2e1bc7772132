//! Cosines along the ranks of one number of the predictions.

use std::f64::consts::{PI, SQRT_2};

use crate::Design;
use crate::base::monitor::interrupt_at;
use crate::base::parallel::sort_pairs;
use crate::numeric::special::{normal_density, normal_quantile};
use crate::numeric::tree::Tree;

/// Below this angle, sin(x)/x is 1 in single precision.
const FLAT: f64 = 1e-3;
/// A smaller mean of a wave is rounding, as when all rows tie.
const ROUNDING: f64 = 1e-7;
/// Gives rows that are certain a rank too.
const LEAST_VARIANCE: f64 = 1e-12;

/// The mean of −√2·cos((k + 1)πu) over a stretch of ranks, which tied rows share. Wave 0 rises with the rank.
pub(super) fn wave(k: usize, low: f64, width: f64) -> f64 {
    let pace = (k + 1) as f64 * PI;
    let (half, wave) = (pace * width / 2.0, -SQRT_2 * (pace * (low + width / 2.0)).cos());
    let mean = if half > FLAT { wave * half.sin() / half } else { wave };
    if mean.abs() > ROUNDING { mean } else { 0.0 }
}

/// Levels nearer to 1 than this cannot be told from it.
const EDGE: f64 = 1e-15;
/// Over a narrower stretch of ranks, the difference of two densities would cancel.
const NARROW: f64 = 1e-7;

/// The mean normal score over a stretch of ranks.
pub(crate) fn trend(low: f64, width: f64) -> f64 {
    let height = |level: f64| normal_density(normal_quantile(level.clamp(EDGE, 1.0 - EDGE)));
    if width < NARROW {
        return normal_quantile(low.clamp(NARROW, 1.0 - NARROW));
    }
    (height(low) - height(low + width)) / width
}

/// For independent rows: each one's [`trend`] and its bend, among ranks that count a row by the variance of its residual.
/// So both are about the mean, and a fault that all rows share moves neither.
pub(crate) fn trends_and_bends(n: usize, value_and_variance: &dyn Fn(usize) -> [f64; 2]) -> Vec<[f32; 2]> {
    let (order, masses) = ordered(&Design::new(), n, value_and_variance);
    let total: f64 = masses.iter().sum();
    let mut out = vec![[0.0; 2]; n];
    let mut below = 0.0;
    for tie in order.chunk_by(|a, b| a.0 == b.0).filter(|tie| tie.len() < n) {
        let width = tie.iter().map(|pair| masses[pair.1 as usize]).sum::<f64>() / total;
        let features = [trend(below, width) as f32, wave(1, below, width) as f32];
        tie.iter().for_each(|pair| out[pair.1 as usize] = features);
        below += width;
    }
    out
}

/// The values with their rows, rising; and each row's mass.
fn ordered(
    design: &Design,
    n: usize,
    value_and_variance: &dyn Fn(usize) -> [f64; 2],
) -> (Vec<(f64, f64)>, Vec<f64>) {
    let of_row = |row: usize| {
        let [value, variance] = value_and_variance(row);
        ((value, row as f64), design.weight(row) * (variance + LEAST_VARIANCE))
    };
    let (mut order, masses): (Vec<_>, Vec<_>) = (0..n).map(of_row).unzip();
    sort_pairs(&mut order);
    (order, masses)
}

/// The first few waves of each row.
pub(super) struct Waves {
    count: usize,
    values: Vec<f32>,
}

impl Waves {
    #[inline]
    pub(super) fn at(&self, row: usize, wave: usize) -> f64 {
        self.values[row * self.count + wave].into()
    }

    fn set(&mut self, row: usize, low: f64, width: f64) {
        (0..self.count).for_each(|k| self.values[row * self.count + k] = wave(k, low, width) as f32);
    }

    fn copy(&mut self, from: usize, to: usize) {
        self.values.copy_within(from * self.count..(from + 1) * self.count, to * self.count);
    }
}

/// Ranks count each row by its weight and the variance of its residual, so that a fault that all rows share
/// moves no wave. In a series later predictions depend on earlier outcomes, so a row is ranked among its
/// own period and those before.
pub(super) fn waves(
    design: &Design,
    n: usize,
    count: usize,
    value_and_variance: &dyn Fn(usize) -> [f64; 2],
) -> Waves {
    let mut out = Waves { count, values: vec![0.0; n * count] };
    if count == 0 {
        return out;
    }
    let (order, masses) = ordered(design, n, value_and_variance);
    let ties = order.chunk_by(|a, b| a.0 == b.0);
    let Some(periods) = &design.layout().periods else {
        let (total, mut below) = (masses.iter().sum::<f64>(), 0.0);
        for (rank, tie) in ties.enumerate() {
            interrupt_at(rank);
            let mass: f64 = tie.iter().map(|pair| masses[pair.1 as usize]).sum();
            out.set(tie[0].1 as usize, below / total, mass / total);
            tie[1..].iter().for_each(|pair| out.copy(tie[0].1 as usize, pair.1 as usize));
            below += mass;
        }
        return out;
    };
    let mut rows: Vec<(usize, usize)> = ties
        .enumerate()
        .flat_map(|(rank, tie)| tie.iter().map(move |pair| (pair.1 as usize, rank)))
        .collect();
    rows.sort_by_cached_key(|&(row, _)| periods.of[row]);
    let (mut tree, mut at_rank, mut total) = (Tree::new(n), vec![0.0; n], 0.0);
    for (step, period) in rows.chunk_by(|a, b| periods.of[a.0] == periods.of[b.0]).enumerate() {
        interrupt_at(step);
        for &(row, rank) in period {
            tree.add(rank, masses[row]);
            at_rank[rank] += masses[row];
            total += masses[row];
        }
        period.iter().for_each(|&(row, rank)| out.set(row, tree.below(rank) / total, at_rank[rank] / total));
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_series_a_row_is_ranked_as_if_the_data_ended_with_its_period() {
        let row = |row: usize| [(row * 7 % 11) as f64, 1.0 + (row % 3) as f64];
        let (series, _) = Design::new().times((0..40).map(|row| f64::from(row / 2))).checked(40).unwrap();
        let found = waves(&series, 40, 4, &row);
        for last in (1..40).step_by(2) {
            let alone = waves(&Design::new(), last + 1, 4, &row);
            assert!((0..4).all(|k| (found.at(last, k) - alone.at(last, k)).abs() < 1e-6), "{last}");
        }
        assert!(waves(&Design::new(), 5, 4, &|_| [3.0, 1.0]).values.iter().all(|&wave| wave == 0.0));
    }
}
