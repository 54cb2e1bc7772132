//! Residuals e_y − p of class probabilities under the white kernel.

use std::ops::Range;

use super::distances::Distances;
use super::points::{PANEL, Points, in_whole_panels, is_small};
use crate::Column;
use crate::numeric::aligned::with_scratch;
use crate::numeric::product::Dot;
use crate::numeric::simd;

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

    /// The kernel times \[y = y′\] − p\[y′\] − p′\[y\] + p·p′.
    pub(super) fn fill_shared(
        &self,
        distances: &Distances<'_>,
        rows: Range<usize>,
        columns: Range<usize>,
        out: &mut [f64],
    ) {
        let points = distances.points();
        if is_small(out) {
            distances.fill(rows.clone(), columns.clone(), out);
            return with_scratch(out.len(), |brackets| {
                self.residuals.products::<Dot>(&self.residuals, rows, columns, brackets, simd::dot);
                simd::multiply(out, brackets);
            });
        }
        in_whole_panels(rows, columns, out, |rows, columns, out| {
            points.panel_products::<Dot>(points, rows.clone(), columns.clone(), out);
            with_scratch(out.len(), |brackets| {
                self.brackets(points, rows.clone(), columns.clone(), out, brackets);
                distances.squares_from_products(rows, columns, out);
                distances.finish(out);
                simd::multiply(out, brackets);
            });
        });
    }

    fn brackets(
        &self,
        points: &Points<'_>,
        rows: Range<usize>,
        columns: Range<usize>,
        products: &[f64],
        out: &mut [f64],
    ) {
        let labels = |first: usize| -> [usize; PANEL] {
            std::array::from_fn(|lane| self.labels.get(first + lane).copied().unwrap_or(0))
        };
        for j in columns.clone().step_by(PANEL) {
            let (right, right_labels) = (points.panel(j), labels(j));
            for i in rows.clone().step_by(PANEL) {
                let (left, left_labels) = (points.panel(i), labels(i));
                simd::vectorised(
                    #[inline(always)]
                    || {
                        let mut turned = [[0.0; PANEL]; PANEL];
                        for (b, &label) in right_labels.iter().enumerate() {
                            turned.iter_mut().zip(&left[label]).for_each(|(row, &p)| row[b] = p);
                        }
                        for (a, &label) in left_labels.iter().enumerate() {
                            let start = (i - rows.start + a) * columns.len() + j - columns.start;
                            let (out, products) =
                                (&mut out[start..start + PANEL], &products[start..start + PANEL]);
                            let theirs = &right[label];
                            for b in 0..PANEL {
                                let same = if label == right_labels[b] { 1.0 } else { 0.0 };
                                out[b] = (same - turned[a][b]) - (theirs[b] - products[b]);
                            }
                        }
                    },
                );
            }
        }
    }
}
