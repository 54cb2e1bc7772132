//! Ways to put class probabilities into bins, and divergences within a bin.

mod binned;
mod divergence;
mod grid;
mod isotonic;
mod median_variance;

pub(crate) use binned::{Bin, Binned};
pub use divergence::{Cityblock, Divergence, EarthMover, FDivergence, KullbackLeibler, SquaredEuclidean};
pub(crate) use grid::Cell;
pub use grid::{Closed, EqualMass, UniformBins};
pub use isotonic::Isotonic;
pub use median_variance::MedianVariance;

use crate::Result;

/// A rule that sorts rows into bins by their [probabilities](crate::family::Classifier).
pub trait Binning: Send + Sync {
    /// A bin number for each row, with any numbering. `points` are the rows' probabilities, all of
    /// one length, and `classes` their outcomes.
    fn assign(&self, points: &[&[f64]], classes: &[usize]) -> Result<Vec<usize>>;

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

    fn uses_outcomes(&self) -> bool {
        (**self).uses_outcomes()
    }

    fn name(&self) -> String {
        (**self).name()
    }
}
