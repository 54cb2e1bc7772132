//! Sums over the pairs of a matrix.

use std::ops::Range;

use super::points::TILE;
use super::{Form, Gram, Points, Profile};
use crate::base::error::Result;
use crate::base::monitor::{checkpoint, interruptible};
use crate::base::parallel::{self, split};
use crate::numeric::aligned::with_scratch;
use crate::numeric::simd;

/// Pairs of neighbours per pass. With a thousand coordinates, their rows then stay in the
/// second-level cache between the pass for the kernel and that for the residuals.
const NEIGHBOURS: usize = 32;

/// Sums over a square block on the diagonal.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sums {
    /// Σ hᵢⱼ over i < j.
    pub(crate) upper: f64,
    /// Σ hᵢⱼ² over i < j.
    pub(crate) squares: f64,
    /// Σ hᵢᵢ.
    pub(crate) diagonal: f64,
}

impl Sums {
    fn merge(&mut self, other: &Self) {
        self.upper += other.upper;
        self.squares += other.squares;
        self.diagonal += other.diagonal;
    }

    /// Adds the part of a tile that lies on or above the diagonal.
    fn add(&mut self, rows: &Range<usize>, columns: &Range<usize>, tile: &[f64]) {
        if rows.end <= columns.start {
            return self.add_pairs(tile);
        }
        for (i, row) in rows.clone().zip(tile.chunks_exact(columns.len())) {
            self.diagonal += row[i - columns.start];
            self.add_pairs(&row[i - columns.start + 1..]);
        }
    }

    fn add_pairs(&mut self, terms: &[f64]) {
        let (upper, squares) = if terms.len() < 8 {
            (terms.iter().sum(), terms.iter().map(|h| h * h).sum())
        } else {
            simd::sum_and_squares(terms)
        };
        self.merge(&Self { upper, squares, diagonal: 0.0 });
    }
}

impl Gram<'_> {
    /// The most rows that `visit_upper` takes at once.
    pub(crate) const BAND: usize = TILE;

    /// Visits the tiles of `rows` from the diagonal to column `end`.
    pub(crate) fn visit_upper(
        &self,
        rows: Range<usize>,
        end: usize,
        mut visit: impl FnMut(Range<usize>, Range<usize>, &mut [f64]),
    ) -> Result<()> {
        with_scratch(rows.len() * TILE.min(end - rows.start), |buffer| {
            for columns in split(rows.start..end, TILE) {
                checkpoint()?;
                // Cheap entries go in strips that stay in the first-level cache, and strips on
                // the diagonal skip most of the lower triangle. Deep products need whole tiles.
                let height = if self.cost < 3.0 || columns.start == rows.start { 16 } else { TILE };
                for strip in split(rows.clone(), height) {
                    let columns = columns.start.max(strip.start)..columns.end;
                    let tile = &mut buffer[..strip.len() * columns.len()];
                    self.fill(strip.clone(), columns.clone(), tile);
                    visit(strip, columns, tile);
                }
            }
            Ok(())
        })
    }

    /// `task` on each band of `TILE` rows of `block`, in parallel; a pair costs `cost`.
    pub(super) fn bands<T: Send>(
        block: Range<usize>,
        cost: f64,
        task: &(dyn Fn(Range<usize>) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let each = cost * block.len() as f64 / 2.0;
        parallel::chunks(block.len(), TILE, each, &|rows| {
            task(block.start + rows.start..block.start + rows.end)
        })
    }

    /// The entries (0, 1), (2, 3), …: one for each block of two rows.
    pub(crate) fn pairs(&self) -> Result<Vec<f64>> {
        let mut entries = vec![0.0; self.size / 2];
        for (strip, out) in entries.chunks_mut(NEIGHBOURS).enumerate() {
            checkpoint()?;
            self.neighbours(2 * NEIGHBOURS * strip, out);
        }
        Ok(entries)
    }

    pub(crate) fn sums(&self, block: Range<usize>) -> Result<Sums> {
        if let Form::Chain(distances, features, scale) = &self.form
            && let Some(Profile::Exponential(rate)) = distances.line()
            && block.len() > TILE
        {
            return chain_sums(distances.points(), features, rate, *scale, block);
        }
        let band = |rows: Range<usize>| {
            let mut sums = Sums::default();
            self.visit_upper(rows, block.end, |rows, columns, tile| sums.add(&rows, &columns, tile))?;
            Ok(sums)
        };
        if block.len() <= TILE {
            return interruptible(|| band(block.clone()));
        }
        let mut total = Sums::default();
        Self::bands(block.clone(), self.cost, &band)?.iter().for_each(|sums| total.merge(sums));
        Ok(total)
    }

    /// The sums of this matrix times each of `factors`, with each of its tiles computed once.
    pub(crate) fn sums_times(&self, factors: &[Gram<'_>]) -> Result<Vec<Sums>> {
        let cost = self.cost + factors.iter().map(Gram::cost).sum::<f64>();
        let bands = Self::bands(0..self.size, cost, &|rows| {
            let mut sums = vec![Sums::default(); factors.len()];
            self.visit_upper(rows, self.size, |rows, columns, shared| {
                with_scratch(shared.len(), |tile| {
                    for (factor, sums) in factors.iter().zip(&mut sums) {
                        factor.fill(rows.clone(), columns.clone(), tile);
                        if rows.end <= columns.start {
                            sums.upper += simd::dot(tile, shared);
                        } else {
                            simd::multiply(tile, shared);
                            sums.add(&rows, &columns, tile);
                        }
                    }
                });
            })?;
            Ok(sums)
        })?;
        let mut totals = vec![Sums::default(); factors.len()];
        for band in &bands {
            totals.iter_mut().zip(band).for_each(|(total, sums)| total.merge(sums));
        }
        // Only the sums that estimates need were kept.
        totals.iter_mut().for_each(|total| total.squares = 0.0);
        Ok(totals)
    }
}

/// Along sorted x the kernel factorises, so Σ_{i<j} rᵢ·exp(−rate·(xⱼ − xᵢ)) obeys a recurrence.
fn chain_sums(
    points: &Points<'_>,
    features: &Points<'_>,
    rate: f64,
    scale: f64,
    block: Range<usize>,
) -> Result<Sums> {
    let mut pairs: Vec<(f64, f64)> = block.map(|i| (points.row(i)[0], features.row(i)[0])).collect();
    parallel::sort_pairs(&mut pairs);
    checkpoint()?;
    let (mut sums, mut before, mut squares_before, mut last) = (Sums::default(), 0.0, 0.0, pairs[0].0);
    for chunk in pairs.chunks(1024) {
        let mut part = Sums::default();
        for &(x, r) in chunk {
            // With e^−z − 1 in place of e^−z, equal gaps do not repeat one rounding error n times.
            let decay = (rate * (last - x)).exp_m1();
            before += before * decay;
            squares_before += squares_before * decay * (2.0 + decay);
            part.merge(&Sums { upper: r * before, squares: r * r * squares_before, diagonal: r * r });
            (before, squares_before, last) = (before + r, squares_before + r * r, x);
        }
        sums.merge(&part);
    }
    Ok(Sums {
        upper: scale * sums.upper,
        squares: scale * scale * sums.squares,
        diagonal: scale * sums.diagonal,
    })
}
