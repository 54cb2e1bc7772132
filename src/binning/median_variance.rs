use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Binning;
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

/// The largest variance of a coordinate among these rows, and that coordinate.
fn widest(points: &[&[f64]], rows: &[usize]) -> (f64, usize) {
    let (mut means, count) = (vec![0.0; points[0].len()], rows.len() as f64);
    let mut squares = means.clone();
    rows.iter().for_each(|&row| means.iter_mut().zip(points[row]).for_each(|(mean, x)| *mean += x));
    means.iter_mut().for_each(|mean| *mean /= count);
    for &row in rows {
        squares
            .iter_mut()
            .zip(points[row].iter().zip(&means))
            .for_each(|(sum, (x, mean))| *sum += (x - mean).powi(2));
    }
    let coordinate = arg_max(squares.iter().copied());
    (squares[coordinate] / (count - 1.0), coordinate)
}

impl Binning for MedianVariance {
    fn assign(&self, points: &[&[f64]], _: &[usize]) -> Result<Vec<usize>> {
        let least = check::count("the minimum bin size", self.min_size, 1, usize::MAX)?;
        check::count("the number of bins", self.max_bins, 1, usize::MAX)?;
        check::rows("median-variance binning", points.len(), least)?;
        let mut cells: Vec<Vec<usize>> = vec![(0..points.len()).collect()];
        let mut candidates = BinaryHeap::new();
        let mut fresh = vec![0];
        while cells.len() < self.max_bins {
            checkpoint()?;
            for cell in fresh.drain(..).filter(|&cell| cells[cell].len() / 2 >= least) {
                let (variance, coordinate) = widest(points, &cells[cell]);
                // Non-negative floats sort as their bits do.
                candidates.push((variance.to_bits(), Reverse(cell), coordinate));
            }
            let Some((_, Reverse(cell), k)) = candidates.pop() else { break };
            let mut values: Vec<f64> = cells[cell].iter().map(|&row| points[row][k]).collect();
            let median = *values.select_nth_unstable_by(cells[cell].len() / 2, f64::total_cmp).1;
            let (low, high): (Vec<usize>, Vec<usize>) =
                cells[cell].iter().partition(|&&row| points[row][k] < median);
            if low.len().min(high.len()) >= least {
                fresh = vec![cell, cells.len()];
                cells[cell] = low;
                cells.push(high);
            }
        }
        let mut bins = vec![0; points.len()];
        cells.iter().enumerate().for_each(|(cell, rows)| rows.iter().for_each(|&row| bins[row] = cell));
        Ok(bins)
    }

    fn name(&self) -> String {
        let cap =
            if self.max_bins == usize::MAX { String::new() } else { format!("up to {} ", self.max_bins) };
        format!("{cap}median-variance bins of at least {} rows", self.min_size)
    }
}
