//! Residuals e_y − p of class probabilities under the white kernel.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*};

use super::distances::Distances;
use super::fused;
use super::points::{PANEL, Points, in_whole_panels, is_small};
use super::tiled::Tiled;
use crate::Column;
use crate::base::parallel::split;
use crate::numeric::aligned::with_scratch;
use crate::numeric::product::Dot;
use crate::numeric::simd::{self, level, load};

/// A kernel on the predictions times the residuals' inner products, where one pass gives both.
pub(super) enum KernelOnClasses<'a> {
    /// See [`Classes::can_share`].
    Shared(Distances<'a>, Classes<'a>),
    /// With the rate of [`Distances::direct_exponential`].
    Fused(Distances<'a>, Classes<'a>, f64),
}

impl Tiled for KernelOnClasses<'_> {
    fn fill(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        match self {
            Self::Shared(distances, classes) | Self::Fused(distances, classes, _) if is_small(out) => {
                distances.fill(rows.clone(), columns.clone(), out);
                with_scratch(out.len(), |brackets| {
                    classes.fill_directly(rows, columns, brackets);
                    simd::multiply(out, brackets);
                });
            }
            Self::Shared(distances, classes) => classes.fill_shared(distances, rows, columns, out),
            Self::Fused(distances, classes, rate) => {
                fused::fill(distances.points(), *rate, classes.residuals(), rows, columns, out);
            }
        }
    }

    fn neighbours(&self, first: usize, out: &mut [f64]) {
        let (Self::Shared(distances, classes) | Self::Fused(distances, classes, _)) = self;
        distances.neighbours(first, out);
        with_scratch(out.len(), |brackets| {
            classes.neighbours(first, brackets);
            simd::multiply(out, brackets);
        });
    }
}

pub(super) struct Classes<'a> {
    probabilities: Points<'a>,
    labels: Column<usize>,
    residuals: Points<'a>,
}

impl<'a> Classes<'a> {
    pub(super) fn new(probabilities: Points<'a>, labels: Column<usize>) -> Self {
        let (rows, outcomes) = (probabilities.share(), labels.clone());
        let residuals = Points::from_fn(labels.len(), rows.dimension(), move |i| {
            let mut residual: Vec<f64> = rows.row(i).iter().map(|p| -p).collect();
            residual[outcomes[i]] += 1.0;
            residual
        });
        Self { probabilities, labels, residuals }
    }

    pub(super) fn residuals(&self) -> &Points<'a> {
        &self.residuals
    }

    /// Whether one product p·p′ can serve both the distances and the residuals.
    pub(super) fn can_share(&self, distances: &Distances<'_>) -> bool {
        let (ours, theirs, n) = (&self.probabilities, distances.points(), self.labels.len());
        // The shared form cancels numbers near 1, so it needs residuals that are not all tiny.
        let typical_residual =
            || (0..n).map(|i| (1.0 - ours.row(i)[self.labels[i]]).powi(2)).sum::<f64>() / n as f64;
        distances.expands_the_square()
            && theirs.len() == n
            && (0..n).all(|i| std::ptr::eq(&*ours.row(i), &*theirs.row(i)))
            && typical_residual() > 1e-4
    }

    /// The residuals' inner products, on a tile too small for whole panels.
    pub(super) fn fill_directly(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        dispatch!(level(), simd => {
            for (i, out) in rows.zip(out.chunks_exact_mut(columns.len())) {
                for (j, out) in columns.clone().zip(out) {
                    *out = self.product(simd, i, j);
                }
            }
        });
    }

    /// As [`Tiled::neighbours`].
    pub(super) fn neighbours(&self, first: usize, out: &mut [f64]) {
        dispatch!(level(), simd => {
            for (k, out) in out.iter_mut().enumerate() {
                *out = self.product(simd, first + 2 * k, first + 2 * k + 1);
            }
        });
    }

    /// The inner product of two residuals. They are formed in registers, since the expanded
    /// product would cancel where both rows are confident and right.
    #[inline(always)]
    fn product<S: Simd>(&self, simd: S, i: usize, j: usize) -> f64 {
        const COUNTING: [f64; 8] = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
        let (p, q) = (self.probabilities.row(i), self.probabilities.row(j));
        let (y, z) = (self.labels[i], self.labels[j]);
        let lanes = S::f64s::LEN;
        let whole = p.len() / lanes * lanes;
        let mut sum = 0.0;
        if whole > 0 {
            let (zero, one) = (S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
            let (mut classes, mut total) = (load(simd, &COUNTING), zero);
            for (p, q) in p.chunks_exact(lanes).zip(q.chunks_exact(lanes)) {
                let ours = classes.simd_eq(y as f64).select(one, zero) - load(simd, p);
                let theirs = classes.simd_eq(z as f64).select(one, zero) - load(simd, q);
                total = ours.mul_add(theirs, total);
                classes += lanes as f64;
            }
            sum = total.reduce_sum();
        }
        for class in whole..p.len() {
            sum += (f64::from(class == y) - p[class]) * (f64::from(class == z) - q[class]);
        }
        sum
    }

    /// The kernel times \[y = y′\] − p\[y′\] − p′\[y\] + p·p′.
    fn fill_shared(
        &self,
        distances: &Distances<'_>,
        rows: Range<usize>,
        columns: Range<usize>,
        out: &mut [f64],
    ) {
        let points = distances.points();
        in_whole_panels(rows, columns, out, |rows, columns, out| {
            points.panel_products::<Dot>(points, rows.clone(), columns.clone(), out);
            // Strip by strip, so that the passes after the product stay in the first-level cache.
            with_scratch(PANEL * columns.len(), |brackets| {
                for (strip, out) in split(rows, PANEL).zip(out.chunks_exact_mut(brackets.len())) {
                    dispatch!(level(), simd => self.brackets(simd, points, strip.start, columns.clone(), out, brackets));
                    distances.squares_from_products(strip, columns.clone(), out);
                    distances.finish(out);
                    simd::multiply(out, brackets);
                }
            });
        });
    }

    /// The brackets of the panel of rows that starts at `first`.
    #[inline(always)]
    fn brackets<S: Simd>(
        &self,
        simd: S,
        points: &Points<'_>,
        first: usize,
        columns: Range<usize>,
        products: &[f64],
        out: &mut [f64],
    ) {
        let labels = |first: usize| -> [usize; PANEL] {
            std::array::from_fn(|lane| self.labels.get(first + lane).copied().unwrap_or(0))
        };
        let (lanes, zero, one) = (S::f64s::LEN, S::f64s::splat(simd, 0.0), S::f64s::splat(simd, 1.0));
        let (left, left_labels) = (points.panel(first), labels(first));
        for j in columns.clone().step_by(PANEL) {
            let (right, right_labels) = (points.panel(j), labels(j));
            let as_numbers = right_labels.map(|label| label as f64);
            for a in (0..PANEL / lanes).map(|block| block * lanes) {
                for b in (0..PANEL / lanes).map(|block| block * lanes) {
                    // A panel holds p[y′] for many p in a row, but it is needed for many y′.
                    let mut ours = [zero; 8];
                    for k in 0..lanes {
                        ours[k] = load(simd, &left[right_labels[b + k]][a..]);
                    }
                    for (k, ours) in simd::transpose::<S>(ours).into_iter().enumerate().take(lanes) {
                        let (label, start) =
                            (left_labels[a + k], (a + k) * columns.len() + j - columns.start + b);
                        let same = load(simd, &as_numbers[b..]).simd_eq(label as f64).select(one, zero);
                        let theirs =
                            load(simd, &right[label][b..]) - load(simd, &products[start..start + lanes]);
                        (same - ours - theirs).store_slice(&mut out[start..start + lanes]);
                    }
                }
            }
        }
    }
}
