//! Length scales from the data.

use super::Metric;
use crate::base::limits::MAGNITUDE;
use crate::base::random::subsample;
use crate::{Column, Result};

const ROWS: usize = 512;

fn checked<X: Send + Sync>(metric: &impl Metric<X>, x: &X, row: usize) -> Result<()> {
    metric.check(x).map_err(|error| error.at_row(row))
}

/// A length scale for a kernel on `xs`: their typical distance, in bounded time and memory.
///
/// It is the median distance among at most 512 rows, picked with a fixed seed, after leaving out
/// distances below a hundredth of the 99% quantile. A confident network's predictions are mostly
/// near-duplicates, whose plain median would be so small that the kernel saw nothing. If all rows
/// are equal every length scale gives the same kernel, and the result is 1.
pub fn median_heuristic<X: Clone + Send + Sync>(metric: &impl Metric<X>, xs: &[X]) -> Result<f64> {
    let rows = subsample(xs.len(), ROWS, 0);
    rows.iter().try_for_each(|&row| checked(metric, &xs[row], row))?;
    let sample = rows.into_iter().map(|row| xs[row].clone()).collect();
    Ok(typical(metric.distances(sample).upper_entries()?))
}

fn typical(mut distances: Vec<f64>) -> f64 {
    distances.retain(|&distance| distance > 0.0);
    if distances.is_empty() {
        return 1.0;
    }
    let at = |distances: &mut [f64], share: f64| {
        *distances.select_nth_unstable_by((share * distances.len() as f64) as usize, f64::total_cmp).1
    };
    let floor = at(&mut distances, 0.99) / 100.0;
    distances.retain(|&distance| distance >= floor);
    at(&mut distances, 0.5).clamp(1.0 / MAGNITUDE, MAGNITUDE)
}

/// The median of all n² distances, the zeros on the diagonal included: the length scale of
/// Widmann, Lindsten and Zachariah (2019), as their code computes it.
///
/// It takes a few passes over all pairs, in bounded memory. It is 0, which no kernel accepts, when
/// most rows are equal.
pub fn median_distance<X: Send + Sync>(metric: &impl Metric<X>, xs: &Column<X>) -> Result<f64> {
    crate::base::check::rows("the median distance", xs.len(), 1)?;
    xs.iter().enumerate().try_for_each(|(row, x)| checked(metric, x, row))?;
    metric.distances(xs.clone()).median()
}
