//! The default kernel on a few classes in one pass: exp(−r·‖x − x′‖) times an inner product.
//!
//! In separate passes the multipliers idle while the square roots are taken. Here the inner
//! products and the exponentials fill that time.

use std::f64::consts::LOG2_E;
use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*};

use super::points::{PANEL, Points, in_whole_panels};
use crate::numeric::product::{Dot, SquaredDifference, block};
use crate::numeric::simd::{exp2, level};

/// Few enough that the processor works on one block while the roots of another are taken.
const ROWS: usize = 2;

pub(super) fn fill(
    points: &Points<'_>,
    rate: f64,
    features: &Points<'_>,
    rows: Range<usize>,
    columns: Range<usize>,
    out: &mut [f64],
) {
    in_whole_panels(rows, columns, out, |rows, columns, out| {
        for (i, out) in rows.step_by(PANEL).zip(out.chunks_exact_mut(PANEL * columns.len())) {
            let left = [points.panel(i), features.panel(i)];
            for j in columns.clone().step_by(PANEL) {
                let (right, out) = ([points.panel(j), features.panel(j)], &mut out[j - columns.start..]);
                dispatch!(level(), simd => panel(simd, left, right, -rate * LOG2_E, out, columns.len()));
            }
        }
    });
}

/// Each side has a panel of points and one of features.
#[inline(always)]
fn panel<S: Simd>(
    simd: S,
    left: [&[[f64; PANEL]]; 2],
    right: [&[[f64; PANEL]]; 2],
    slope: f64,
    out: &mut [f64],
    stride: usize,
) {
    let lanes = S::f64s::LEN;
    for column in (0..PANEL / (2 * lanes)).map(|block| block * 2 * lanes) {
        for row in (0..PANEL / ROWS).map(|block| block * ROWS) {
            let mut distances =
                block::<S, SquaredDifference, _, _, _, ROWS>(simd, left[0], right[0], row, column);
            for distance in distances.as_flattened_mut() {
                *distance = distance.sqrt();
            }
            let products = block::<S, Dot, _, _, _, ROWS>(simd, left[1], right[1], row, column);
            for i in 0..ROWS {
                let out = &mut out[(row + i) * stride + column..][..2 * lanes];
                for half in 0..2 {
                    let term = exp2(simd, distances[i][half] * slope) * products[i][half];
                    term.store_slice(&mut out[half * lanes..][..lanes]);
                }
            }
        }
    }
}
