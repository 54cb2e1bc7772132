//! The exact median of a distance matrix, in bounded memory.

use std::ops::RangeInclusive;

use super::Gram;
use super::points::TILE;
use crate::base::error::Result;
use crate::base::parallel::{self, split};

/// At most this many distances are held at once.
const HELD: usize = 1 << 20;
const BUCKET_BITS: u32 = 16;

impl Gram<'_> {
    /// Folds the entries above the diagonal into a few partial states.
    fn fold_upper<T: Send>(
        &self,
        start: impl Fn() -> T + Sync,
        step: impl Fn(&mut T, f64) + Sync,
    ) -> Result<Vec<T>> {
        let n = self.size;
        let tasks = n.div_ceil(TILE).min(16);
        parallel::map(tasks, (self.cost + 2.0) * (n * n / 2) as f64, &|task| {
            let mut state = start();
            for band in split(0..n, TILE).skip(task).step_by(tasks) {
                self.visit_upper(band, n, |rows, columns, tile| {
                    for (i, row) in rows.zip(tile.chunks_exact(columns.len())) {
                        row[(i + 1).saturating_sub(columns.start)..]
                            .iter()
                            .for_each(|&value| step(&mut state, value));
                    }
                })?;
            }
            Ok(state)
        })
    }

    /// The entries above the diagonal, in no particular order.
    pub(crate) fn upper_entries(&self) -> Result<Vec<f64>> {
        Ok(parallel::join(self.fold_upper(Vec::new, Vec::push)?))
    }

    /// The median of all n² entries of a matrix of distances, the zero diagonal included.
    pub(crate) fn median(&self) -> Result<f64> {
        let n = self.size;
        // Sorted, the entries are n zeros and then each distance twice.
        let rank = |entry: usize| entry.checked_sub(n).map(|rest| rest / 2);
        match (rank((n * n - 1) / 2), rank(n * n / 2)) {
            (Some(low), Some(high)) => {
                let (value, next) = self.select(low, HELD)?;
                Ok(if low == high { value } else { value.midpoint(next) })
            }
            (None, Some(high)) => Ok(self.select(high, HELD)?.0 / 2.0),
            _ => Ok(0.0),
        }
    }

    /// The distances of this rank and the next. Non-negative floats sort as their bits do, so
    /// each pass narrows the range by a histogram of the next 16 bits.
    pub(super) fn select(&self, mut rank: usize, held: usize) -> Result<(f64, f64)> {
        let bits = |value: f64| value.abs().to_bits();
        let (mut range, mut shift): (RangeInclusive<u64>, u32) = (0..=u64::MAX, u64::BITS);
        let mut inside = self.size * (self.size - 1) / 2;
        while inside > held && shift > 0 {
            shift -= BUCKET_BITS;
            let histograms = self.fold_upper(
                || vec![0usize; 1 << BUCKET_BITS],
                |counts, value| {
                    if range.contains(&bits(value)) {
                        counts[((bits(value) - range.start()) >> shift) as usize] += 1;
                    }
                },
            )?;
            for bucket in 0..1 << BUCKET_BITS {
                inside = histograms.iter().map(|counts| counts[bucket]).sum();
                if rank < inside {
                    let start = range.start() + ((bucket as u64) << shift);
                    range = start..=start + ((1 << shift) - 1);
                    break;
                }
                rank -= inside;
            }
        }
        let parts = self.fold_upper(
            || (Vec::new(), f64::INFINITY),
            |(values, above), value| {
                if bits(value) > *range.end() {
                    *above = above.min(value);
                } else if shift > 0 && range.contains(&bits(value)) {
                    values.push(bits(value));
                }
            },
        )?;
        let above = parts.iter().map(|part| part.1).fold(f64::INFINITY, f64::min);
        if shift == 0 {
            let value = f64::from_bits(*range.start());
            return Ok((value, if rank + 1 < inside { value } else { above }));
        }
        let mut values = parallel::join(parts.into_iter().map(|part| part.0).collect());
        let (_, value, larger) = values.select_nth_unstable(rank);
        Ok((f64::from_bits(*value), larger.iter().min().map_or(above, |&next| f64::from_bits(next))))
    }
}
