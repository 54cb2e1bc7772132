//! Tiles of distances between points, and of radial kernels on them.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*};

use super::points::{PANEL, Points, in_whole_panels, is_small};
use super::profile::Profile;
use crate::numeric::product::{AbsoluteDifference, Dot, SquaredDifference};
use crate::numeric::simd::{self, level, load};

/// Up to this dimension, subtracting coordinates is as fast as expanding the square.
const DIRECT: usize = 24;
/// ‖a‖² + ‖b‖² − 2a·b has lost four digits once it is this share of the norms. The square root
/// would magnify the loss, so such pairs are computed again directly.
const CLOSE: f64 = 1e-4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Norm {
    Euclidean,
    /// Half the sum of absolute differences.
    TotalVariation,
}

pub(super) struct Distances<'a> {
    points: Points<'a>,
    norm: Norm,
    profile: Option<Profile>,
}

impl<'a> Distances<'a> {
    pub(super) fn new(points: Points<'a>, norm: Norm) -> Self {
        Self { points, norm, profile: None }
    }

    pub(super) fn with_profile(self, profile: Profile) -> Self {
        Self { profile: Some(profile), ..self }
    }

    pub(super) fn points(&self) -> &Points<'a> {
        &self.points
    }

    pub(super) fn profile(&self) -> Option<Profile> {
        self.profile
    }

    /// The kernel, if it is one of |x − x′| on the real line.
    pub(super) fn line(&self) -> Option<Profile> {
        self.profile.filter(|_| self.points.dimension() == 1 && self.norm == Norm::Euclidean)
    }

    /// Whether tiles come from inner products of the points.
    pub(super) fn expands_the_square(&self) -> bool {
        self.norm == Norm::Euclidean && self.points.dimension() > DIRECT
    }

    /// The rate, if this is an exponential kernel on Euclidean distances that are taken directly.
    pub(super) fn direct_exponential(&self) -> Option<f64> {
        match (self.profile, self.norm) {
            (Some(Profile::Exponential(rate)), Norm::Euclidean) if !self.expands_the_square() => Some(rate),
            _ => None,
        }
    }

    pub(super) fn fill(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let points = &self.points;
        if self.norm == Norm::TotalVariation {
            points.products::<AbsoluteDifference>(points, rows, columns, out, simd::absolute_distance);
            simd::vectorised(
                #[inline(always)]
                || out.iter_mut().for_each(|value| *value *= 0.5),
            );
        } else if self.expands_the_square() && !is_small(out) {
            in_whole_panels(rows, columns, out, |rows, columns, out| {
                points.panel_products::<Dot>(points, rows.clone(), columns.clone(), out);
                self.squares_from_products(rows, columns, out);
            });
        } else {
            points.products::<SquaredDifference>(points, rows, columns, out, simd::squared_distance);
        }
        self.finish(out);
    }

    /// As [`Tiled::neighbours`](super::tiled::Tiled::neighbours).
    pub(super) fn neighbours(&self, first: usize, out: &mut [f64]) {
        if self.norm == Norm::TotalVariation {
            self.points.neighbours::<AbsoluteDifference>(first, out, |a, b| (a - b).abs());
            out.iter_mut().for_each(|value| *value *= 0.5);
        } else {
            self.points.neighbours::<SquaredDifference>(first, out, |a, b| (a - b) * (a - b));
        }
        self.finish(out);
    }

    /// From squared Euclidean or plain total-variation distances to the final entries.
    pub(super) fn finish(&self, out: &mut [f64]) {
        match (self.profile, self.norm) {
            (Some(profile), norm) => profile.apply(out, norm == Norm::Euclidean),
            (None, Norm::Euclidean) => out.iter_mut().for_each(|value| *value = value.sqrt()),
            (None, Norm::TotalVariation) => {}
        }
    }

    /// Turns a tile of whole panels from inner products into squared distances.
    pub(super) fn squares_from_products(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        let points = &self.points;
        let norms = |range: &Range<usize>| -> Vec<f64> {
            range.clone().step_by(PANEL).flat_map(|first| *points.norms(first)).collect()
        };
        let (left, right) = (norms(&rows), norms(&columns));
        let mut close = Vec::new();
        for ((i, a), out) in rows.clone().zip(left).zip(out.chunks_exact_mut(right.len())) {
            dispatch!(level(), simd => expand(simd, a, &right, out, |j| close.push((i, columns.start + j))));
        }
        if close.len() > out.len() / 5 {
            return points.panel_products::<SquaredDifference>(points, rows, columns, out);
        }
        // Padding rows are zero, so they are close to nothing but each other, at exactly 0.
        for (i, j) in close.into_iter().filter(|&(i, j)| i.max(j) < points.len()) {
            out[(i - rows.start) * columns.len() + j - columns.start] =
                simd::squared_distance(&points.row(i), &points.row(j));
        }
    }
}

/// Replaces each a·b of a row by ‖a‖² + ‖b‖² − 2a·b, and reports where that is too close to 0.
#[inline(always)]
fn expand<S: Simd>(simd: S, a: f64, right: &[f64], out: &mut [f64], mut report: impl FnMut(usize)) {
    let lanes = S::f64s::LEN;
    for (k, (out, b)) in out.chunks_exact_mut(lanes).zip(right.chunks_exact(lanes)).enumerate() {
        let norms = load(simd, b) + a;
        let squares = load(simd, out).mul_add(-2.0, norms);
        squares.store_slice(out);
        let mut close = squares.simd_lt(norms * CLOSE).to_bitmask();
        while close != 0 {
            report(k * lanes + close.trailing_zeros() as usize);
            close &= close - 1;
        }
    }
}
