//! Functions of a PIT value u, with normal score z, that have mean 0 when
//! u is uniform. An outcome on a point mass gets their means over its interval of PIT values.

use std::f64::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

use crate::engine::NO_CHANCE;
use crate::numeric::special::normal_quantile;

/// PIT values are rounded to this many cells, so normal scores stop at ±4.
pub(super) const CELLS: usize = 1 << 14;
/// The square of a normal score passes this 1% of the time.
const FAR: f64 = 6.6;
/// The tail of such an outcome, which no sum of other rows reaches.
const IMPOSSIBLE: f32 = 1e5;

/// z
pub(super) const BIAS: usize = 0;
/// z² − 1
pub(super) const SPREAD: usize = 1;
/// √2·cos(kπu), for k = 2, 3, 4
pub(super) const WAVES: Range<usize> = 2..5;
/// z³ − 3z. From here on, residuals are summed over all rows only.
pub(super) const SKEW: usize = 5;
/// How far z² passes `FAR`.
pub(super) const TAILS: usize = 6;
/// The sign of z.
pub(super) const MEDIAN: usize = 7;
pub(super) const ALL: usize = 8;

/// No residual reaches this, so a higher one in place of the tail marks an outcome that was given no chance.
pub(super) const MARK: f32 = 100.0;

pub(super) type Residuals = [f32; ALL];

pub(super) struct Table {
    pub(super) cells: Vec<Residuals>,
    /// The sums over all cells before each.
    sums: Vec<[f64; ALL]>,
}

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let raw = |cell: usize| {
        let u = (cell as f64 + 0.5) / CELLS as f64;
        let (z, wave) = (normal_quantile(u), |k: f64| 2f64.sqrt() * (k * PI * u).cos());
        [z, z * z, wave(2.0), wave(3.0), wave(4.0), z * (z * z - 3.0), (z * z - FAR).max(0.0), z.signum()]
    };
    let rows: Vec<_> = (0..CELLS).map(raw).collect();
    let means: [f64; ALL] =
        std::array::from_fn(|k| rows.iter().map(|row| row[k]).sum::<f64>() / CELLS as f64);
    let mut table = Table { cells: Vec::with_capacity(CELLS), sums: vec![[0.0; ALL]] };
    for (cell, row) in rows.iter().enumerate() {
        let before = table.sums[cell];
        table.cells.push(std::array::from_fn(|k| (row[k] - means[k]) as f32));
        table.sums.push(std::array::from_fn(|k| before[k] + row[k] - means[k]));
    }
    table
});

impl Table {
    /// The mean residuals over an interval of PIT values, which may be a point.
    #[inline]
    pub(super) fn over(&self, interval: [f64; 2]) -> Residuals {
        let [low, high] = interval.map(|level| level * CELLS as f64);
        let cell = |place: f64| (place as usize).min(CELLS - 1);
        if interval[1] < NO_CHANCE || interval[0] >= 1.0 - NO_CHANCE {
            let mut residuals = self.cells[cell(low)];
            residuals[TAILS] = IMPOSSIBLE;
            return residuals;
        }
        if high - low < 1.0 {
            return self.cells[cell((low + high) / 2.0)];
        }
        let up_to = |place: f64| -> [f64; ALL] {
            let (sums, cells, part) =
                (&self.sums[cell(place)], &self.cells[cell(place)], place - cell(place) as f64);
            std::array::from_fn(|k| sums[k] + part * f64::from(cells[k]))
        };
        let (before, after, density) = (up_to(low), up_to(high), (high - low).recip());
        std::array::from_fn(|k| ((after[k] - before[k]) * density) as f32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::special::normal_density;

    #[test]
    fn the_mean_over_an_interval_is_that_of_a_truncated_normal() {
        for [low, high] in [[0.1, 0.35], [0.3, 0.9], [0.95, 0.99]] {
            let (a, b) = (normal_quantile(low), normal_quantile(high));
            let mean = (normal_density(a) - normal_density(b)) / (high - low);
            let square = (a * normal_density(a) - b * normal_density(b)) / (high - low);
            let found = TABLE.over([low, high]).map(f64::from);
            assert!((found[BIAS] - mean).abs() < 1e-4 && (found[SPREAD] - square).abs() < 1e-3, "{found:?}");
        }
        assert!(TABLE.over([0.0, 1.0]).iter().all(|residual| residual.abs() < 1e-9));
    }
}
