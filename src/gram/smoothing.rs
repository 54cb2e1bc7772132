//! Residuals of normal predictions with diagonal covariance under a Gaussian kernel.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*};

use super::Gram;
use crate::numeric::simd::{exp2, level, load, store};

/// The widest vector. Columns are padded by it, so that a load never runs short.
const SLACK: usize = 8;

/// One coordinate of every row.
struct Coordinate {
    /// −log₂ e/(2ℓ²). Differences are scaled after they are taken, so that large offsets cancel.
    slope: f64,
    outcome: Vec<f64>,
    mean: Vec<f64>,
    /// σ²/ℓ².
    variance: Vec<f64>,
    /// −log₂ e/(2(ℓ² + σ²)).
    rate: Vec<f64>,
}

struct Smoothing {
    coordinates: Vec<Coordinate>,
    /// Π (1 + σ²/ℓ²)^−½ over the coordinates.
    height: Vec<f64>,
}

/// The matrix k(y, y′) − A(p, y′) − A(p′, y) + C(p, p′). `row(i, k)` gives coordinate k of row i as
/// outcome, mean and standard deviation.
pub(crate) fn residuals<'a>(
    n: usize,
    length_scales: &[f64],
    row: &dyn Fn(usize, usize) -> [f64; 3],
) -> Gram<'a> {
    let mut height = vec![1.0; n + SLACK];
    let coordinates: Vec<Coordinate> = (length_scales.iter().enumerate())
        .map(|(k, scale)| {
            let column =
                |part: usize| -> Vec<f64> { (0..n).map(|i| row(i, k)[part]).chain([0.0; SLACK]).collect() };
            let precision = scale.powi(-2);
            let variance: Vec<f64> = column(2).iter().map(|sd| sd * sd * precision).collect();
            height
                .iter_mut()
                .zip(&variance)
                .for_each(|(height, variance)| *height /= (1.0 + variance).sqrt());
            let slope = -0.5 * LOG2_E * precision;
            let rate = variance.iter().map(|variance| slope / (1.0 + variance)).collect();
            Coordinate { slope, outcome: column(0), mean: column(1), variance, rate }
        })
        .collect();
    let cost = 1.5 + 0.5 * coordinates.len() as f64;
    let smoothing = Smoothing { coordinates, height };
    Gram::from_tiles(
        n,
        move |rows, columns, out| dispatch!(level(), simd => smoothing.fill(simd, rows, columns, out)),
    )
    .costing(cost)
}

impl Smoothing {
    #[inline(always)]
    fn fill<S: Simd>(&self, simd: S, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
        for (i, out) in rows.zip(out.chunks_exact_mut(columns.len())) {
            for (j, out) in columns.clone().step_by(S::f64s::LEN).zip(out.chunks_mut(S::f64s::LEN)) {
                let ([mut both_seen, mut ours_drawn, mut theirs_drawn, mut both_drawn], mut shrinkage) =
                    ([zero; 4], one);
                for c in &self.coordinates {
                    let (outcome, mean) =
                        (load(simd, &c.outcome[j..j + SLACK]), load(simd, &c.mean[j..j + SLACK]));
                    let inverse = one / (load(simd, &c.variance[j..j + SLACK]) + (1.0 + c.variance[i]));
                    let gaps =
                        [outcome - c.outcome[i], outcome - c.mean[i], mean - c.outcome[i], mean - c.mean[i]];
                    both_seen = (gaps[0] * gaps[0]).mul_add(c.slope, both_seen);
                    ours_drawn = (gaps[1] * gaps[1]).mul_add(c.rate[i], ours_drawn);
                    theirs_drawn =
                        (gaps[2] * gaps[2]).mul_add(load(simd, &c.rate[j..j + SLACK]), theirs_drawn);
                    both_drawn = (gaps[3] * gaps[3]).mul_add(inverse * c.slope, both_drawn);
                    shrinkage *= inverse;
                }
                let seen = exp2(simd, ours_drawn).mul_add(-self.height[i], exp2(simd, both_seen));
                let drawn = exp2(simd, theirs_drawn) * load(simd, &self.height[j..j + SLACK]);
                store::<S>(seen + exp2(simd, both_drawn).mul_sub(shrinkage.sqrt(), drawn), out);
            }
        }
    }
}
