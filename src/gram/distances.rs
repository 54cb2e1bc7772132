//! Tiles of distances between points, and of radial kernels on them.

use std::ops::Range;

use super::points::{PANEL, Points, in_whole_panels, is_small};
use super::profile::Profile;
use crate::numeric::product::{AbsoluteDifference, Dot, SquaredDifference};
use crate::numeric::simd;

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
        simd::vectorised(
            #[inline(always)]
            || {
                for ((i, a), out) in
                    rows.clone().zip(left).zip(out.as_chunks_mut::<PANEL>().0.chunks_mut(right.len() / PANEL))
                {
                    for (panel, (out, b)) in out.iter_mut().zip(right.as_chunks::<PANEL>().0).enumerate() {
                        let mut lanes = 0u32;
                        for lane in 0..PANEL {
                            out[lane] = a + b[lane] - 2.0 * out[lane];
                            lanes |= u32::from(out[lane] < CLOSE * (a + b[lane])) << lane;
                        }
                        while lanes != 0 {
                            close.push((i, columns.start + panel * PANEL + lanes.trailing_zeros() as usize));
                            lanes &= lanes - 1;
                        }
                    }
                }
            },
        );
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
