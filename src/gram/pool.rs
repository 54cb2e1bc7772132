//! W·G·Wᵀ: from a matrix G on atoms to the matrix of their weighted sums.
//!
//! Monte Carlo draws, quadrature nodes, support points and mixture components are all atoms.

use std::ops::Range;
use std::sync::Arc;

use super::points::{PANEL, TILE};
use super::{Form, Gram, Points, Profile, Weights, line};
use crate::base::monitor::{interrupt, interrupt_at};
use crate::base::parallel::split;
use crate::numeric::aligned::with_scratch;
use crate::numeric::product::Dot;
use crate::numeric::simd;

impl<'a> Gram<'a> {
    /// The kernel and the atoms' positions, if this is a Gaussian or exponential kernel on ℝ.
    fn on_line(&self) -> Option<(Profile, Vec<f64>)> {
        let Form::Distances(distances) = &self.form else { return None };
        let profile =
            distances.line().filter(|line| matches!(line, Profile::Gaussian(_) | Profile::Exponential(_)))?;
        Some((
            profile,
            (0..self.size)
                .inspect(|&atom| interrupt_at(atom))
                .map(|atom| distances.points().row(atom)[0])
                .collect(),
        ))
    }

    pub(crate) fn is_gaussian_on_line(&self) -> bool {
        matches!(&self.form, Form::Distances(distances) if matches!(distances.line(), Some(Profile::Gaussian(_))))
    }

    /// Pools a matrix in which every row has atoms of its own.
    pub(crate) fn pool(self, weights: Arc<Weights>) -> Self {
        let cost = self.cost * weights.atoms_per_row().powi(2);
        let faster = match self.on_line() {
            Some((Profile::Gaussian(rate), positions)) => {
                line::gaussian(rate, positions, Arc::clone(&weights))
            }
            Some((Profile::Exponential(rate), positions)) => {
                Some(line::exponential(rate, &positions, &weights))
            }
            _ => None,
        };
        faster.filter(|gram| gram.cost < cost).unwrap_or_else(|| self.pool_pairwise(weights).costing(cost))
    }

    pub(super) fn pool_pairwise(self, weights: Arc<Weights>) -> Self {
        let error = self.error;
        let pooled = Self::from_tiles(weights.rows(), move |rows, columns, out| {
            out.fill(0.0);
            let span = |range: &Range<usize>| weights.offsets[range.start]..weights.offsets[range.end];
            for right in aligned(span(&columns), TILE) {
                let owners: Vec<_> = weights.owners(right.clone()).collect();
                // Each row's atoms are summed first, which takes whole vectors.
                with_scratch((rows.len() + 2 * PANEL) * right.len(), |buffer| {
                    let (tile, partial) = buffer.split_at_mut(2 * PANEL * right.len());
                    partial.fill(0.0);
                    for left in aligned(span(&rows), 2 * PANEL) {
                        interrupt();
                        let tile = &mut tile[..left.len() * right.len()];
                        self.fill(left.clone(), right.clone(), tile);
                        simd::vectorised(
                            #[inline(always)]
                            || {
                                for (row, atoms) in weights.owners(left.clone()) {
                                    let partial =
                                        &mut partial[(row - rows.start) * right.len()..][..right.len()];
                                    for atom in atoms {
                                        let (values, weight) = (
                                            &tile[(atom - left.start) * right.len()..],
                                            weights.values[atom],
                                        );
                                        partial
                                            .iter_mut()
                                            .zip(values)
                                            .for_each(|(sum, value)| *sum += weight * value);
                                    }
                                }
                            },
                        );
                    }
                    for (out, partial) in
                        out.chunks_exact_mut(columns.len()).zip(partial.chunks_exact_mut(right.len()))
                    {
                        simd::multiply(partial, &weights.values[right.clone()]);
                        for (column, atoms) in &owners {
                            out[column - columns.start] += partial
                                [atoms.start - right.start..atoms.end - right.start]
                                .iter()
                                .sum::<f64>();
                        }
                    }
                });
            }
        });
        pooled.with_error(error)
    }

    /// Pools a matrix on a sorted support that all rows share; atom a is support point
    /// `places[a]`. The kernel is applied to each row once, and a pair costs one inner product.
    pub(crate) fn pool_shared(self, weights: Arc<Weights>, places: Vec<usize>) -> Self {
        let (n, support) = (weights.rows(), self.size);
        let left = Points::from_fn(n, support, move |row| {
            let mut dense = vec![0.0; support];
            weights.atoms(row).for_each(|atom| dense[places[atom]] += weights.values[atom]);
            dense
        });
        let dense = left.share();
        let right = match self.on_line() {
            Some((Profile::Exponential(rate), positions)) if positions.is_sorted() => {
                let decays = line::decays(rate, &positions);
                Points::from_fn(n, support, move |row| {
                    let weights = dense.row(row);
                    let (below, above) = line::sweeps(&decays, &weights);
                    (0..support).map(|place| below[place] + above[place] - weights[place]).collect()
                })
            }
            _ => {
                let mut kernel = vec![0.0; support * support];
                for (rows, out) in split(0..support, TILE).zip(kernel.chunks_mut(TILE * support)) {
                    interrupt();
                    self.fill(rows, 0..support, out);
                }
                Points::from_fn(n, support, move |row| {
                    let mut smoothed = vec![0.0; support];
                    for (&weight, kernel) in dense.row(row).iter().zip(kernel.chunks(support)) {
                        if weight != 0.0 {
                            simd::add_scaled(&mut smoothed, weight, kernel);
                        }
                    }
                    smoothed
                })
            }
        };
        Self::from_tiles(n, move |rows, columns, out| {
            left.products::<Dot>(&right, rows, columns, out, simd::dot)
        })
        .costing(0.2 + 0.02 * support as f64)
    }
}

/// Splits a range at the multiples of `step`, so that all inner pieces are whole panels.
fn aligned(range: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> {
    split(range.start / step * step..range.end, step)
        .map(move |piece| piece.start.max(range.start)..piece.end)
        .filter(|piece| !piece.is_empty())
}
