use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::{Binning, at_rank, copies, cumulated};
use crate::Result;
use crate::base::check;
use crate::base::monitor::checkpoint;
use crate::numeric::summary::arg_max;

/// Data-dependent bins: the cell and coordinate of largest variance is split at its median, again
/// and again (Widmann, Lindsten and Zachariah 2019).
///
/// Values equal to the median go to the upper side. A cell is final once a split would leave a
/// side with too few rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MedianVariance {
    min_size: usize,
    max_bins: usize,
}

impl MedianVariance {
    /// With at least `min_size` rows in every bin, and no cap on the number of bins.
    pub fn new(min_size: usize) -> Self {
        Self { min_size, max_bins: usize::MAX }
    }

    /// Stops splitting at this many bins, at least 1.
    #[must_use]
    pub fn max_bins(self, max_bins: usize) -> Self {
        Self { max_bins, ..self }
    }
}

/// The rows, which are moved so that those of a cell lie together in memory.
struct Cloud {
    width: usize,
    rows: Vec<usize>,
    /// For each row: how many rows it stands for, and then its point.
    values: Vec<f64>,
    is_weighted: bool,
    /// Room that every split needs.
    spare: (Vec<usize>, Vec<f64>),
}

impl Cloud {
    fn new(points: &[&[f64]], copies: Option<&[f64]>) -> Result<Self> {
        let width = points.first().map_or(0, |point| point.len());
        let mut values = Vec::with_capacity(points.len() * (width + 1));
        for (row, point) in points.iter().enumerate() {
            check::size("the number of probabilities", point.len(), width)
                .map_err(|error| error.at_row(row))?;
            values.push(copies.map_or(1.0, |copies| copies[row]));
            values.extend_from_slice(point);
        }
        Ok(Self {
            width,
            rows: (0..points.len()).collect(),
            values,
            is_weighted: copies.is_some(),
            spare: Default::default(),
        })
    }

    fn each(&self, cell: &Range<usize>) -> impl Iterator<Item = (f64, &[f64])> {
        let values = &self.values[cell.start * (self.width + 1)..cell.end * (self.width + 1)];
        values.chunks_exact(self.width + 1).map(|row| (row[0], &row[1..]))
    }

    fn mass(&self, cell: &Range<usize>) -> f64 {
        if self.is_weighted { self.each(cell).map(|(mass, _)| mass).sum() } else { cell.len() as f64 }
    }

    /// The largest variance of a coordinate in this cell, and that coordinate.
    fn widest(&self, cell: &Range<usize>) -> (f64, usize) {
        let (count, mut means, mut squares) = (self.mass(cell), vec![0.0; self.width], vec![0.0; self.width]);
        for (mass, point) in self.each(cell) {
            means.iter_mut().zip(point).for_each(|(mean, x)| *mean += mass * x);
        }
        means.iter_mut().for_each(|mean| *mean /= count);
        for (mass, point) in self.each(cell) {
            let parts = point.iter().zip(&means);
            squares.iter_mut().zip(parts).for_each(|(sum, (x, mean))| *sum += mass * (x - mean).powi(2));
        }
        let coordinate = arg_max(squares.iter().copied());
        (squares[coordinate] / (count - 1.0), coordinate)
    }

    fn median(&self, cell: &Range<usize>, k: usize) -> f64 {
        if self.is_weighted {
            return at_rank(
                &cumulated(self.each(cell).map(|(mass, point)| (point[k], mass)).collect()),
                self.mass(cell) / 2.0,
            );
        }
        let mut values: Vec<f64> = self.each(cell).map(|(_, point)| point[k]).collect();
        *values.select_nth_unstable_by(cell.len() / 2, f64::total_cmp).1
    }

    /// The rows below the median of coordinate k, and the others. Both keep their order.
    fn halve(&mut self, cell: &Range<usize>, k: usize) -> [Range<usize>; 2] {
        let (median, length, mut middle) = (self.median(cell, k), self.width + 1, cell.start);
        let (rows, values) = &mut self.spare;
        for place in cell.clone() {
            let own = place * length..(place + 1) * length;
            if self.values[own.start + 1 + k] < median {
                self.values.copy_within(own, middle * length);
                self.rows[middle] = self.rows[place];
                middle += 1;
            } else {
                values.extend_from_slice(&self.values[own]);
                rows.push(self.rows[place]);
            }
        }
        self.rows[middle..cell.end].copy_from_slice(rows);
        self.values[middle * length..cell.end * length].copy_from_slice(values);
        rows.clear();
        values.clear();
        [cell.start..middle, middle..cell.end]
    }
}

impl MedianVariance {
    fn split(&self, mut cloud: Cloud) -> Result<Vec<usize>> {
        let (least, n) =
            (check::count("the minimum bin size", self.min_size, 1, usize::MAX)?, cloud.rows.len());
        check::count("the number of bins", self.max_bins, 1, usize::MAX)?;
        let mut cells = Vec::from_iter(Some(0..n));
        check::rows("median-variance binning", cloud.mass(&cells[0]).round() as usize, least)?;
        let (mut candidates, mut fresh, least) = (BinaryHeap::new(), vec![0], least as f64);
        while cells.len() < self.max_bins {
            checkpoint()?;
            for cell in fresh.drain(..).filter(|&cell| cloud.mass(&cells[cell]) >= 2.0 * least) {
                let (variance, coordinate) = cloud.widest(&cells[cell]);
                // Non-negative floats sort as their bits do. Without a cap the order changes no bin, so the
                // newest cell goes first, while its rows are still in the cache.
                let rank = if self.max_bins >= n { cells[cell].start as u64 } else { variance.to_bits() };
                candidates.push((rank, Reverse(cell), coordinate));
            }
            let Some((_, Reverse(cell), k)) = candidates.pop() else { break };
            let [low, high] = cloud.halve(&cells[cell], k);
            if cloud.mass(&low).min(cloud.mass(&high)) >= least {
                fresh = vec![cell, cells.len()];
                cells[cell] = low;
                cells.push(high);
            }
        }
        let mut bins = vec![0; n];
        cells
            .into_iter()
            .enumerate()
            .for_each(|(bin, cell)| cloud.rows[cell].iter().for_each(|&row| bins[row] = bin));
        Ok(bins)
    }
}

impl Binning for MedianVariance {
    fn assign(&self, points: &[&[f64]], _: &[usize]) -> Result<Vec<usize>> {
        self.split(Cloud::new(points, None)?)
    }

    fn assign_weighted(&self, points: &[&[f64]], _: &[usize], weights: &[f64]) -> Result<Vec<usize>> {
        self.split(Cloud::new(points, Some(&copies(weights)))?)
    }

    fn name(&self) -> String {
        let cap =
            if self.max_bins == usize::MAX { String::new() } else { format!("up to {} ", self.max_bins) };
        format!("{cap}median-variance bins of at least {} rows", self.min_size)
    }
}
