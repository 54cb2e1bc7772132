//! Ways to put class probabilities into bins, and divergences within a bin.

mod binned;
mod divergence;
mod gaps;
mod grid;
mod isotonic;
mod median_variance;

pub(crate) use binned::Binned;
pub use divergence::{Cityblock, Divergence, EarthMover, FDivergence, KullbackLeibler, SquaredEuclidean};
pub(crate) use gaps::Bin;
pub(crate) use gaps::Gaps;
pub(crate) use grid::Cell;
pub use grid::{Closed, EqualEvents, EqualMass, UniformBins};
pub use isotonic::Isotonic;
pub use median_variance::MedianVariance;

use crate::{Error, Result};

/// A rule that sorts rows into bins by their [probabilities](crate::family::Classifier).
pub trait Binning: Send + Sync {
    /// A bin number for each row, with any numbering. `points` are the rows' probabilities, all of
    /// one length, and `classes` their outcomes.
    fn assign(&self, points: &[&[f64]], classes: &[usize]) -> Result<Vec<usize>>;

    /// As `assign`, for rows with positive sample weights. By default the bins are drawn without them,
    /// which is sound unless they follow the outcomes; then it refuses.
    fn assign_weighted(&self, points: &[&[f64]], classes: &[usize], _weights: &[f64]) -> Result<Vec<usize>> {
        if self.uses_outcomes() {
            let error = Error::unsupported(format!("{} cannot allow for sample weights", self.name()));
            return Err(error.with_hint("implement `Binning::assign_weighted`, or use built-in bins"));
        }
        self.assign(points, classes)
    }

    /// Whether `assign` looks at the outcomes. If not, resampling bins the rows only once.
    fn uses_outcomes(&self) -> bool {
        false
    }

    /// The rule in words, for output.
    fn name(&self) -> String {
        "custom bins".into()
    }
}

impl<B: Binning + ?Sized> Binning for Box<B> {
    fn assign(&self, points: &[&[f64]], classes: &[usize]) -> Result<Vec<usize>> {
        (**self).assign(points, classes)
    }

    fn assign_weighted(&self, points: &[&[f64]], classes: &[usize], weights: &[f64]) -> Result<Vec<usize>> {
        (**self).assign_weighted(points, classes, weights)
    }

    fn uses_outcomes(&self) -> bool {
        (**self).uses_outcomes()
    }

    fn name(&self) -> String {
        (**self).name()
    }
}

/// How many rows each weight stands for: the smallest whole numbers in these proportions, so that bins
/// are those of repeated rows, or else numbers of mean 1.
fn copies(weights: &[f64]) -> Vec<f64> {
    let least = weights.iter().copied().fold(f64::INFINITY, f64::min);
    let is_whole = |&unit: &f64| {
        weights
            .iter()
            .map(|weight| weight / unit)
            .all(|count| count < 1e6 && (count - count.round()).abs() < 1e-7)
    };
    match (1..=20).map(|parts| least / f64::from(parts)).find(is_whole) {
        Some(unit) => weights.iter().map(|weight| (weight / unit).round()).collect(),
        None => {
            let mean = weights.iter().sum::<f64>() / weights.len() as f64;
            weights.iter().map(|weight| weight / mean).collect()
        }
    }
}

/// Sorted values, each with the mass of all up to it.
fn cumulated(mut pairs: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    crate::base::parallel::sort_pairs(&mut pairs);
    (1..pairs.len()).for_each(|k| pairs[k].1 += pairs[k - 1].1);
    pairs
}

/// The value of this rank, from 0, if each were repeated by its mass.
fn at_rank(cumulated: &[(f64, f64)], rank: f64) -> f64 {
    cumulated[cumulated.partition_point(|pair| pair.1 <= rank + 1e-6).min(cumulated.len() - 1)].0
}

/// The quantiles of values that are repeated by their weights, interpolated linearly.
pub(crate) fn quantiles(values: &[f64], weights: Option<&[f64]>, levels: &[f64]) -> Vec<f64> {
    let masses = weights.map_or_else(|| vec![1.0; values.len()], copies);
    let all = cumulated(values.iter().copied().zip(masses).collect());
    let at = |level: &f64| {
        let rank = level * (all[all.len() - 1].1 - 1.0).max(0.0);
        let (low, high) = (at_rank(&all, rank.floor()), at_rank(&all, rank.floor() + 1.0));
        low + rank.fract() * (high - low)
    };
    levels.iter().map(at).collect()
}
