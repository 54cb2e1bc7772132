//! Length scales from the data.

use super::{Euclidean, Metric};
use crate::base::limits::MAGNITUDE;
use crate::base::monitor::interruptible;
use crate::base::random::subsample;
use crate::numeric::summary::sorted;
use crate::{Column, Error, Result};

const ROWS: usize = 512;

fn checked<X: Send + Sync>(metric: &impl Metric<X>, x: &X, row: usize) -> Result<()> {
    metric.check(x).map_err(|error| error.at_row(row))
}

/// A length scale for a kernel on `xs`: their typical distance, in bounded time and memory.
///
/// It is the median distance among at most 512 rows, picked with a fixed seed, after leaving out
/// distances below a hundredth of the 99% quantile. A confident network's predictions are mostly
/// near-duplicates, whose plain median would be so small that the kernel saw nothing. If all rows
/// are equal every length scale gives the same kernel, and the result is 1. The result is kept
/// between 10⁻⁶⁰ and 10⁶⁰, which is what kernels accept.
pub fn median_heuristic<X: Clone + Send + Sync>(metric: &impl Metric<X>, xs: &[X]) -> Result<f64> {
    let rows = subsample(xs.len(), ROWS, 0);
    rows.iter().try_for_each(|&row| checked(metric, &xs[row], row))?;
    let sample = rows.into_iter().map(|row| xs[row].clone()).collect();
    interruptible(|| metric.distances(sample).upper_entries()).map(typical)
}

/// The [`median_heuristic`] of draws from the predictions. Outcomes have units, so a length scale
/// that was raised to the smallest allowed would hide every fault: that is an error.
pub(crate) fn outcome_scale(draws: &[f64]) -> Result<f64> {
    draws.iter().enumerate().try_for_each(|(row, draw)| checked(&Euclidean::new(), draw, row))?;
    let scale = typical_on_line(&sorted(draws.to_vec()));
    let width = draws.iter().map(|draw| (draw - draws[0]).abs()).fold(0.0, f64::max);
    // A gamma of tiny shape has a few tiny draws among its zeros, in any units.
    let mostly_zero = 10 * draws.iter().filter(|&&draw| draw != 0.0).count() < draws.len();
    if width == 0.0 || mostly_zero || scale.min(width) > 1.0 / MAGNITUDE {
        return Ok(scale);
    }
    let cause =
        "the predicted outcomes lie within about 1e-60 of each other, which is the smallest length scale";
    Err(Error::degenerate(cause).with_hint("give the predictions and outcomes in smaller units"))
}

/// As `typical`, for the distances between sorted numbers, which it counts without listing them.
fn typical_on_line(sorted: &[f64]) -> f64 {
    let up_to = |distance: f64| {
        let (mut first, mut count) = (0, 0);
        for (last, value) in sorted.iter().enumerate() {
            while value - sorted[first] > distance {
                first += 1;
            }
            count += last - first;
        }
        count
    };
    let all = up_to(f64::INFINITY);
    // Halves a range of distances until it holds few. Non-negative floats sort as their bits do.
    let at = |left_out: usize, share: f64| {
        let rank = left_out + (share * (all - left_out) as f64) as usize;
        let (mut low, mut high) = ((0, up_to(0.0)), ((sorted[sorted.len() - 1] - sorted[0]).to_bits(), all));
        while high.1 - low.1 > sorted.len() && high.0 - low.0 > 1 {
            let middle = low.0.midpoint(high.0);
            let count = up_to(f64::from_bits(middle));
            *(if count > rank { &mut high } else { &mut low }) = (middle, count);
        }
        let (ends, mut first, mut within) = ([low.0, high.0].map(f64::from_bits), 0, Vec::new());
        for value in sorted {
            while value - sorted[first] > ends[1] {
                first += 1;
            }
            within.extend(
                sorted[first..].iter().map(|other| value - other).take_while(|&distance| distance > ends[0]),
            );
        }
        *within.select_nth_unstable_by(rank - low.1, f64::total_cmp).1
    };
    if up_to(0.0) == all {
        return 1.0;
    }
    let floor = at(up_to(0.0), 0.99) / 100.0;
    at(up_to(floor.next_down().max(0.0)), 0.5).clamp(1.0 / MAGNITUDE, MAGNITUDE)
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
    interruptible(|| metric.distances(xs.clone()).median())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::numeric::simd::testing::seeded;

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn counting_gives_the_median_of_the_listed_distances(values in prop::collection::vec(-9.0..9.0f64, 1..80), kind in 0..3) {
            let shaped = |x: &f64| [*x, x.round(), x.exp()][kind as usize];
            let values = sorted(values.iter().map(shaped).collect());
            let distances = (0..values.len()).flat_map(|j| (0..j).map(move |i| (i, j))).map(|(i, j)| values[j] - values[i]);
            prop_assert_eq!(typical_on_line(&values), typical(distances.collect()));
        }
    }
}
