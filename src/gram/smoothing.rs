//! Residuals of normal predictions with diagonal covariance under a Gaussian kernel.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*};

use super::Gram;
use super::tiled::Tiled;
use crate::numeric::simd::{exp2, level, load, store, vectorised};

/// The widest vector. Columns are padded by it, so that a load never runs short.
const SLACK: usize = 8;

/// One coordinate of every row.
struct Coordinate<'a> {
    /// −log₂ e/(2ℓ²). Differences are scaled after they are taken, so that large offsets cancel.
    slope: f64,
    outcome: &'a [f64],
    mean: &'a [f64],
    /// σ²/ℓ².
    variance: &'a [f64],
    /// −log₂ e/(2(ℓ² + σ²)).
    rate: &'a [f64],
}

/// The columns of a [`Coordinate`].
const COLUMNS: usize = 4;

struct Smoothing {
    slopes: Vec<f64>,
    /// Coordinate after coordinate, each column as long as `height`. The allocator returns many
    /// small buffers to the system, and mapping them again takes longer than a linear estimate.
    columns: Vec<f64>,
    /// Π (1 + σ²/ℓ²)^−½ over the coordinates.
    height: Vec<f64>,
}

/// The matrix k(y, y′) − A(p, y′) − A(p′, y) + C(p, p′). `row(i, k)` gives coordinate k of row i as
/// outcome, mean and standard deviation.
pub(crate) fn residuals<'a>(
    n: usize,
    length_scales: &[f64],
    row: &impl Fn(usize, usize) -> [f64; 3],
) -> Gram<'a> {
    let stride = n + SLACK;
    let mut height = vec![1.0; stride];
    let mut columns = vec![0.0; length_scales.len() * COLUMNS * stride];
    let mut slopes = Vec::with_capacity(length_scales.len());
    for (k, (scale, columns)) in
        length_scales.iter().zip(columns.chunks_exact_mut(COLUMNS * stride)).enumerate()
    {
        let (outcome, rest) = columns.split_at_mut(stride);
        let (mean, rest) = rest.split_at_mut(stride);
        let (variance, rate) = rest.split_at_mut(stride);
        for i in 0..n {
            [outcome[i], mean[i], variance[i]] = row(i, k);
        }
        let precision = scale.powi(-2);
        let slope = -0.5 * LOG2_E * precision;
        vectorised(
            #[inline(always)]
            || {
                for ((variance, rate), height) in variance.iter_mut().zip(rate).zip(&mut height) {
                    *variance = *variance * *variance * precision;
                    *rate = slope / (1.0 + *variance);
                    *height /= (1.0 + *variance).sqrt();
                }
            },
        );
        slopes.push(slope);
    }
    let cost = 1.5 + 0.5 * slopes.len() as f64;
    Gram::tiled(n, Smoothing { slopes, columns, height }).costing(cost)
}

impl Tiled for Smoothing {
    fn fill(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        dispatch!(level(), simd => self.fill_with(simd, rows, columns, out));
    }

    fn neighbours(&self, first: usize, out: &mut [f64]) {
        dispatch!(level(), simd => self.neighbours_with(simd, first, out));
    }
}

impl Smoothing {
    fn coordinates(&self) -> Vec<Coordinate<'_>> {
        let stride = self.height.len();
        let coordinate = |(k, &slope): (usize, &f64)| {
            let column = |part: usize| &self.columns[(k * COLUMNS + part) * stride..][..stride];
            Coordinate { slope, outcome: column(0), mean: column(1), variance: column(2), rate: column(3) }
        };
        self.slopes.iter().enumerate().map(coordinate).collect()
    }

    #[inline(always)]
    fn fill_with<S: Simd>(&self, simd: S, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let coordinates = self.coordinates();
        for (i, out) in rows.zip(out.chunks_exact_mut(columns.len())) {
            for (j, out) in columns.clone().step_by(S::f64s::LEN).zip(out.chunks_mut(S::f64s::LEN)) {
                store::<S>(self.entries::<S, false>(simd, &coordinates, i, j), out);
            }
        }
    }

    /// Every row meets the next, and every other lane is kept. That is cheaper than gathering rows.
    #[inline(always)]
    fn neighbours_with<S: Simd>(&self, simd: S, first: usize, out: &mut [f64]) {
        let coordinates = self.coordinates();
        for (i, out) in (first..).step_by(S::f64s::LEN).zip(out.chunks_mut(S::f64s::LEN / 2)) {
            let entries = self.entries::<S, true>(simd, &coordinates, i, i + 1);
            for (k, out) in out.iter_mut().enumerate() {
                *out = entries.as_slice()[2 * k];
            }
        }
    }

    /// A vector of entries from (i, j) on: along the row, or along the `DIAGONAL` through it.
    #[inline(always)]
    fn entries<S: Simd, const DIAGONAL: bool>(
        &self,
        simd: S,
        coordinates: &[Coordinate<'_>],
        i: usize,
        j: usize,
    ) -> S::f64s {
        let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
        let [mut both_seen, mut ours_drawn, mut theirs_drawn, mut both_drawn] = [zero; 4];
        let mut shrinkage = one;
        let (ours, theirs) = (lanes::<S, DIAGONAL>, lanes::<S, true>);
        for c in coordinates {
            let (our_outcome, our_mean) = (ours(simd, c.outcome, i), ours(simd, c.mean, i));
            let (outcome, mean) = (theirs(simd, c.outcome, j), theirs(simd, c.mean, j));
            let inverse = one / (theirs(simd, c.variance, j) + (one + ours(simd, c.variance, i)));
            let gaps = [outcome - our_outcome, outcome - our_mean, mean - our_outcome, mean - our_mean];
            both_seen = (gaps[0] * gaps[0]).mul_add(c.slope, both_seen);
            ours_drawn = (gaps[1] * gaps[1]).mul_add(ours(simd, c.rate, i), ours_drawn);
            theirs_drawn = (gaps[2] * gaps[2]).mul_add(theirs(simd, c.rate, j), theirs_drawn);
            both_drawn = (gaps[3] * gaps[3]).mul_add(inverse * c.slope, both_drawn);
            shrinkage *= inverse;
        }
        let seen = exp2(simd, ours_drawn).mul_add(-ours(simd, &self.height, i), exp2(simd, both_seen));
        let drawn = exp2(simd, theirs_drawn) * theirs(simd, &self.height, j);
        seen + exp2(simd, both_drawn).mul_sub(shrinkage.sqrt(), drawn)
    }
}

/// The values from `first` on if they `ADVANCE`, and otherwise that one in every lane.
#[inline(always)]
fn lanes<S: Simd, const ADVANCE: bool>(simd: S, column: &[f64], first: usize) -> S::f64s {
    if ADVANCE { load(simd, &column[first..first + SLACK]) } else { S::f64s::splat(simd, column[first]) }
}
