//! Totals for outcomes other than classes. Each coordinate of an outcome is reduced to its level
//! in the prediction, its PIT, which is free of units.

use std::f64::consts::PI;
use std::sync::LazyLock;

use rand::Rng;

use super::battery::LANES;
use super::features::{Features, WIDTH};
use crate::base::monitor::checkpoint;
use crate::base::parallel::split;
use crate::numeric::aligned::Aligned;
use crate::numeric::product::{Dot, Output, panel_product};
use crate::numeric::special::{normal_density, normal_quantile};
use crate::{Generator, Result};

/// Levels are rounded to this many cells, so normal scores stop at ±4.
const CELLS: usize = 1 << 14;
const STRIP: usize = 64;

/// The residuals of a level u with normal score z, each of mean 0 when u is uniform.
pub(super) mod residual {
    /// z
    pub(crate) const BIAS: usize = 0;
    /// z² − 1
    pub(crate) const SPREAD: usize = 1;
    /// z³ − 3z
    pub(crate) const SKEW: usize = 2;
    /// √2·cos(kπu), for k = 2, 3, 4
    pub(crate) const WAVES: std::ops::Range<usize> = 3..6;
    /// How far z² passes 6.6, which it does 1% of the time.
    pub(crate) const TAILS: usize = 6;
    pub(crate) const ALL: usize = 7;
}

static TABLE: LazyLock<Vec<[f32; residual::ALL]>> = LazyLock::new(|| {
    let raw = |cell: usize| {
        let u = (cell as f64 + 0.5) / CELLS as f64;
        let (z, wave) = (normal_quantile(u), |k: f64| 2f64.sqrt() * (k * PI * u).cos());
        [z, z * z, z * (z * z - 3.0), wave(2.0), wave(3.0), wave(4.0), (z * z - 6.6).max(0.0)]
    };
    let rows: Vec<_> = (0..CELLS).map(raw).collect();
    let means: [f64; residual::ALL] =
        std::array::from_fn(|k| rows.iter().map(|row| row[k]).sum::<f64>() / CELLS as f64);
    rows.iter().map(|row| std::array::from_fn(|k| (row[k] - means[k]) as f32)).collect()
});

pub(super) fn cell(level: f64) -> u16 {
    ((level * CELLS as f64) as usize).min(CELLS - 1) as u16
}

pub(super) fn normal_score(cell: u16) -> f32 {
    TABLE[usize::from(cell)][residual::BIAS]
}

/// How much of an outcome's place its level keeps.
#[derive(Clone, Copy)]
pub(super) struct Grain {
    /// The mean normal score of an outcome far above its prediction.
    pub(super) ceiling: f64,
    /// Whether levels are spread over wide jumps, which makes faults look smaller than they are.
    pub(super) is_coarse: bool,
}

impl Grain {
    /// For a distribution function whose typical jump has this height.
    pub(super) fn of_jumps(height: f64) -> Self {
        Self { ceiling: f64::from(normal_score(cell(1.0))), is_coarse: height > 0.05 }
    }

    /// For an outcome's rank among this many values, itself included.
    pub(super) fn of_ranks(count: usize) -> Self {
        let height = 1.0 / count.min(CELLS) as f64;
        Self { ceiling: normal_density(normal_quantile(height)) / height, ..Self::of_jumps(height) }
    }
}

/// Writes the cells of one row's outcome in one lane.
pub(super) type Cells<'c> = &'c dyn Fn(usize, usize, &mut Generator, &mut [u16]);

/// The totals of one data set are Σ φ·r for each residual r of each coordinate, then for the
/// centred product of the normal scores of each pair of coordinates.
pub(super) struct Levels {
    pub(super) n: usize,
    pub(super) features: Features,
    pub(super) coordinates: usize,
    pub(super) pairs: Vec<(usize, usize)>,
    /// The expected products, row after row; empty if they are all 0.
    pub(super) expected_products: Vec<f32>,
}

/// All pairs of a few coordinates, or the neighbours among many.
pub(super) fn pairs(dimension: usize) -> Vec<(usize, usize)> {
    (1..dimension).flat_map(|b| (if dimension <= 8 { 0 } else { b - 1 }..b).map(move |a| (a, b))).collect()
}

impl Levels {
    /// With many coordinates only bias and spread are followed.
    pub(super) fn residuals(&self) -> usize {
        if self.coordinates <= 5 { residual::ALL } else { residual::SPREAD + 1 }
    }

    pub(super) fn channels(&self) -> usize {
        self.coordinates * self.residuals() + self.pairs.len()
    }

    /// Without `cells` the levels are independent and uniform.
    pub(super) fn totals(
        &self,
        lanes: usize,
        cells: Option<Cells<'_>>,
        rng: &mut Generator,
    ) -> Result<Vec<Vec<f64>>> {
        let (table, d, kinds, channels) = (&**TABLE, self.coordinates, self.residuals(), self.channels());
        let mut totals = vec![vec![0.0; channels * WIDTH]; lanes];
        let mut sums = Aligned::<f32>::zeros(channels * WIDTH * LANES);
        let mut residuals = Aligned::<f32>::zeros(channels * STRIP * LANES);
        let residuals = residuals.as_chunks_mut::<LANES>().0;
        let (mut drawn, mut bytes) = (vec![0u16; lanes * d], vec![[0u8; 2]; lanes * d]);
        // Single-precision sums are moved to double before they grow large.
        for stretch in split(0..self.n, 128 * STRIP) {
            for rows in split(stretch, STRIP) {
                checkpoint()?;
                for (i, row) in rows.clone().enumerate() {
                    if let Some(cells) = cells {
                        drawn.chunks_mut(d).enumerate().for_each(|(lane, out)| cells(row, lane, rng, out));
                    } else {
                        rng.fill_bytes(bytes.as_flattened_mut());
                        drawn
                            .iter_mut()
                            .zip(&bytes)
                            .for_each(|(cell, &bytes)| *cell = u16::from_le_bytes(bytes) % CELLS as u16);
                    }
                    for (lane, cells) in drawn.chunks(d).enumerate() {
                        for (k, &cell) in cells.iter().enumerate() {
                            let values = table[usize::from(cell)][..kinds].iter().enumerate();
                            values.for_each(|(kind, &value)| {
                                residuals[(k * kinds + kind) * STRIP + i][lane] = value
                            });
                        }
                    }
                    for (pair, &(a, b)) in self.pairs.iter().enumerate() {
                        let expected =
                            self.expected_products.get(row * self.pairs.len() + pair).copied().unwrap_or(0.0);
                        let (a, b) = (residuals[a * kinds * STRIP + i], residuals[b * kinds * STRIP + i]);
                        residuals[(d * kinds + pair) * STRIP + i] =
                            std::array::from_fn(|lane| a[lane] * b[lane] - expected);
                    }
                }
                for (values, residuals) in sums.chunks_mut(WIDTH * LANES).zip(residuals.chunks(STRIP)) {
                    let out = Output { values, stride: LANES, accumulate: true };
                    panel_product::<Dot, _, _, _>(
                        self.features.rows(rows.clone()),
                        &residuals[..rows.len()],
                        out,
                    );
                }
            }
            for (index, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                totals
                    .iter_mut()
                    .zip(std::mem::take(sums))
                    .for_each(|(totals, sum)| totals[index] += f64::from(sum));
            }
        }
        Ok(totals)
    }
}
