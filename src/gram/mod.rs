//! Symmetric n × n matrices that are computed tile by tile and never stored.
//!
//! Kernels build one, marginalisers build another, and estimators read their entrywise product.
//! Nothing here is generic over families, so every combination gets the same tuned loops.

mod classes;
mod distances;
mod fused;
mod line;
mod median;
mod points;
mod pool;
mod profile;
mod resample;
pub(crate) mod smoothing;
mod stein;
mod sums;
#[cfg(test)]
mod tests;
mod tiled;
mod weights;

use std::fmt;
use std::ops::Range;

use classes::{Classes, KernelOnClasses};
use distances::Distances;
pub(crate) use distances::Norm;
pub(crate) use points::Points;
pub(crate) use profile::Profile;
pub(crate) use sums::Sums;
use tiled::Tiled;
pub(crate) use weights::Weights;

use crate::base::monitor::interrupt;
use crate::numeric::aligned::with_scratch;
use crate::numeric::product::Dot;
use crate::numeric::simd;

/// A symmetric matrix, such as k(xᵢ, xⱼ), whose entries are computed on demand.
///
/// You meet it only when you override a batch method such as
/// [`Kernel::gram`](crate::Kernel::gram) for speed.
pub struct Gram<'a> {
    size: usize,
    /// Rough nanoseconds per entry, to choose between methods and to foresee long jobs.
    cost: f64,
    /// How far numerical integration may have moved an entry.
    error: Option<f64>,
    form: Form<'a>,
}

/// The structure that faster methods look for.
enum Form<'a> {
    Distances(Distances<'a>),
    /// Inner products of the rows, times a number.
    Features(Points<'a>, f64),
    /// Inner products of the residuals e_y − p.
    Classes(Classes<'a>),
    /// An exponential kernel on a line times rank-one features, which sums in sorted order.
    Chain(Distances<'a>, Points<'a>, f64),
    Tiles(Box<dyn Tiled + 'a>),
}

/// Two matrices, merged entry by entry.
struct Combined<'a> {
    left: Gram<'a>,
    right: Gram<'a>,
    merge: fn(&mut [f64], &[f64]),
}

impl Tiled for Combined<'_> {
    fn fill(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        self.left.fill(rows.clone(), columns.clone(), out);
        with_scratch(out.len(), |values| {
            self.right.fill(rows, columns, values);
            (self.merge)(out, values);
        });
    }

    fn neighbours(&self, first: usize, out: &mut [f64]) {
        self.left.neighbours(first, out);
        with_scratch(out.len(), |values| {
            self.right.neighbours(first, values);
            (self.merge)(out, values);
        });
    }
}

impl<'a> Gram<'a> {
    /// The matrix whose entry (i, j) is `entry(i, j)`.
    pub fn from_fn(size: usize, entry: impl Fn(usize, usize) -> f64 + Send + Sync + 'a) -> Self {
        Self::from_tiles(size, move |rows, columns, out| {
            for (i, out) in rows.zip(out.chunks_exact_mut(columns.len())) {
                columns.clone().zip(out).for_each(|(j, out)| {
                    interrupt();
                    *out = entry(i, j);
                });
            }
        })
        .costing(50.0)
    }

    /// The matrix whose tiles `fill` writes, as [`Gram::fill`] describes. No tile is empty.
    pub fn from_tiles(
        size: usize,
        fill: impl Fn(Range<usize>, Range<usize>, &mut [f64]) + Send + Sync + 'a,
    ) -> Self {
        Self::tiled(size, fill)
    }

    fn tiled(size: usize, tiles: impl Tiled + 'a) -> Self {
        Self { size, cost: 10.0, error: None, form: Form::Tiles(Box::new(tiles)) }
    }

    /// The number of rows, and of columns.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Writes the entries in `rows` × `columns` to `out`, row after row.
    ///
    /// # Panics
    /// If a range is out of bounds, or `out` has another length than the tile.
    pub fn fill(&self, rows: Range<usize>, columns: Range<usize>, out: &mut [f64]) {
        assert!(rows.end <= self.size && columns.end <= self.size, "the tile is out of bounds");
        assert_eq!(out.len(), rows.len() * columns.len(), "the buffer does not fit the tile");
        if out.is_empty() {
            return;
        }
        let features = |points: &Points<'_>, scale: f64, out: &mut [f64]| {
            points.products::<Dot>(points, rows.clone(), columns.clone(), out, simd::dot);
            if scale != 1.0 {
                out.iter_mut().for_each(|value| *value *= scale);
            }
        };
        match &self.form {
            Form::Distances(distances) => distances.fill(rows, columns, out),
            Form::Features(points, scale) => features(points, *scale, out),
            Form::Classes(classes) if points::is_small(out) => classes.fill_directly(rows, columns, out),
            Form::Classes(classes) => features(classes.residuals(), 1.0, out),
            Form::Chain(distances, points, scale) => with_scratch(out.len(), |factors| {
                features(points, *scale, factors);
                distances.fill(rows.clone(), columns.clone(), out);
                simd::multiply(out, factors);
            }),
            Form::Tiles(tiles) => tiles.fill(rows, columns, out),
        }
    }

    /// As [`Tiled::neighbours`].
    fn neighbours(&self, first: usize, out: &mut [f64]) {
        let features = |points: &Points<'_>, scale: f64, out: &mut [f64]| {
            points.neighbours::<Dot>(first, out, |a, b| a * b);
            out.iter_mut().for_each(|value| *value *= scale);
        };
        match &self.form {
            Form::Distances(distances) => distances.neighbours(first, out),
            Form::Features(points, scale) => features(points, *scale, out),
            Form::Classes(classes) => classes.neighbours(first, out),
            Form::Chain(distances, points, scale) => with_scratch(out.len(), |factors| {
                features(points, *scale, factors);
                distances.neighbours(first, out);
                simd::multiply(out, factors);
            }),
            Form::Tiles(tiles) => tiles.neighbours(first, out),
        }
    }

    pub(crate) fn distances(points: Points<'a>, norm: Norm) -> Self {
        let (size, cost) = (points.len(), 0.5 + 0.03 * points.dimension() as f64);
        Self { size, cost, error: None, form: Form::Distances(Distances::new(points, norm)) }
    }

    pub(crate) fn features(points: Points<'a>, scale: f64) -> Self {
        let (size, cost) = (points.len(), 0.2 + 0.02 * points.dimension() as f64);
        Self { size, cost, error: None, form: Form::Features(points, scale) }
    }

    /// (e_y − p)·(e_y′ − p′).
    pub(crate) fn classes(probabilities: Points<'a>, labels: crate::Column<usize>) -> Self {
        let (size, cost) = (labels.len(), 0.2 + 0.02 * probabilities.dimension() as f64);
        Self { size, cost, error: None, form: Form::Classes(Classes::new(probabilities, labels)) }
    }

    pub(crate) fn cost(&self) -> f64 {
        self.cost
    }

    pub(crate) fn costing(self, cost: f64) -> Self {
        Self { cost, ..self }
    }

    pub(crate) fn error(&self) -> Option<f64> {
        self.error
    }

    pub(crate) fn with_error(self, error: Option<f64>) -> Self {
        Self { error, ..self }
    }

    /// Whether the sum of all entries takes O(n log n).
    pub(crate) fn is_chain(&self) -> bool {
        matches!(self.form, Form::Chain(..))
    }

    /// Changes each tile after it is filled.
    pub(crate) fn map(
        self,
        change: impl Fn(Range<usize>, Range<usize>, &mut [f64]) + Send + Sync + 'a,
    ) -> Self {
        let (size, cost, error) = (self.size, self.cost + 0.5, self.error);
        let fill = move |rows: Range<usize>, columns: Range<usize>, out: &mut [f64]| {
            self.fill(rows.clone(), columns.clone(), out);
            change(rows, columns, out);
        };
        Self::from_tiles(size, fill).costing(cost).with_error(error)
    }

    /// Turns distances into a radial kernel's values.
    pub(crate) fn radial(self, profile: Profile) -> Self {
        match self.form {
            Form::Distances(distances) if distances.profile().is_none() => {
                Self { form: Form::Distances(distances.with_profile(profile)), cost: self.cost + 0.5, ..self }
            }
            _ => self.map(move |_, _, out| profile.apply(out, false)),
        }
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        let error = self.error.map(|error| error * factor);
        self.map(move |_, _, out| out.iter_mut().for_each(|value| *value *= factor)).with_error(error)
    }

    /// With each entry times the weights of its row and its column.
    pub(crate) fn weighted(self, weights: Vec<f64>) -> Self {
        match self.form {
            Form::Chain(distances, points, scale) => {
                let features =
                    weights.iter().enumerate().map(|(i, weight)| weight * points.row(i)[0]).collect();
                Self { form: Form::Chain(distances, Points::on_line(features), scale), ..self }
            }
            _ => self.map(move |rows, columns, out| {
                for (i, out) in rows.zip(out.chunks_exact_mut(columns.len())) {
                    out.iter_mut()
                        .zip(&weights[columns.clone()])
                        .for_each(|(h, weight)| *h *= weights[i] * weight);
                }
            }),
        }
    }

    pub(crate) fn with_diagonal(self, diagonal: Vec<f64>) -> Self {
        self.map(move |rows, columns, out| {
            for i in rows.start.max(columns.start)..rows.end.min(columns.end) {
                out[(i - rows.start) * columns.len() + i - columns.start] = diagonal[i];
            }
        })
    }

    fn combine(self, other: Self, merge: fn(&mut [f64], &[f64])) -> Self {
        let cost = self.cost + other.cost;
        let error = self.error.into_iter().chain(other.error).reduce(|a, b| a + b);
        Self::tiled(self.size, Combined { left: self, right: other, merge }).costing(cost).with_error(error)
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        self.combine(other, |out, values| simd::add_scaled(out, 1.0, values))
    }

    /// The entrywise product of a kernel on predictions with the residuals' matrix.
    pub(crate) fn times(self, other: Self) -> Self {
        let (size, cost, error) = (self.size, self.cost + other.cost, other.error);
        match (self.form, other.form) {
            (Form::Distances(distances), Form::Features(points, scale))
                if points.dimension() == 1 && matches!(distances.line(), Some(Profile::Exponential(_))) =>
            {
                Self { size, cost, error, form: Form::Chain(distances, points, scale) }
            }
            (Form::Distances(distances), Form::Classes(classes)) if classes.can_share(&distances) => {
                Self::tiled(size, KernelOnClasses::Shared(distances, classes)).costing(cost / 2.0)
            }
            (Form::Distances(distances), Form::Classes(classes))
                if let Some(rate) = distances.direct_exponential() =>
            {
                Self::tiled(size, KernelOnClasses::Fused(distances, classes, rate)).costing(cost)
            }
            (left, right) => {
                Self { form: left, ..self }.combine(Self { form: right, ..other }, simd::multiply)
            }
        }
    }
}

impl fmt::Debug for Gram<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gram").field("size", &self.size).finish_non_exhaustive()
    }
}
