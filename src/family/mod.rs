//! Predictive families: what a model says about one outcome.
//!
//! | Outcomes | Families |
//! |---|---|
//! | Classes | [`Categorical`], [`Bernoulli`] |
//! | Real numbers | [`Normal`], [`Laplace`], [`Logistic`], [`StudentT`], [`LogNormal`], [`Gamma`], [`Weibull`], [`Beta`], [`Uniform`] |
//! | Counts | [`Poisson`], [`NegativeBinomial`], [`Binomial`]; zero-inflated or with a hurdle, [`ZeroModified`] |
//! | Vectors | [`MvNormal`] |
//! | Any | [`Mixture`], [`Ensemble`] |
//!
//! A family implements [`PredictiveDistribution`], and whichever of [`Embed`](crate::Embed),
//! [`Univariate`], [`Density`], [`Discrete`] and [`Classifier`] it can. A model that cannot be
//! sampled may implement [`LogDensityGradient`] alone.

mod bernoulli;
mod bounded;
mod categorical;
mod count_table;
mod counts;
mod ensemble;
mod gradient;
mod laplace;
mod logistic;
mod mixture;
mod movable;
mod mvnormal;
mod normal;
mod pool;
mod positive;
mod quantiles;
mod student_t;
mod univariate;
mod weibull;
mod zero_modified;

pub use bernoulli::Bernoulli;
pub use bounded::{Beta, Uniform};
pub use categorical::Categorical;
pub use counts::{Binomial, NegativeBinomial, Poisson};
pub use ensemble::Ensemble;
pub use gradient::LogDensityGradient;
pub use laplace::Laplace;
pub use logistic::Logistic;
pub use mixture::Mixture;
pub use movable::{LocationScale, ScalableMean};
pub use mvnormal::MvNormal;
pub use normal::Normal;
pub(crate) use pool::{Pool, Shared, Space};
pub use positive::{Gamma, LogNormal};
pub(crate) use quantiles::Quantiles;
pub use student_t::StudentT;
pub use univariate::Univariate;
pub(crate) use univariate::at_normal_scores;
pub use weibull::Weibull;
pub use zero_modified::ZeroModified;

use crate::{Generator, Result};

/// A prediction P_X: a probability distribution over outcomes.
///
/// Sampling is all that is required. With it a family has kernel calibration errors and tests by
/// [`MonteCarlo`](crate::marginal::MonteCarlo).
///
/// ```
/// use calibrant::{prelude::*, rand::RngExt};
///
/// #[derive(Clone)]
/// struct Waiting { mean: f64 }
///
/// impl PredictiveDistribution for Waiting {
///     type Target = f64;
///
///     fn sample(&self, rng: &mut Generator) -> f64 {
///         -self.mean * (1.0 - rng.random::<f64>()).ln()
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a predictive family",
    note = "implement `PredictiveDistribution` for it: a `Target` type and `sample`",
    note = "constructors such as `Normal::new` return a `Result`: use `Dataset::from_results`"
)]
pub trait PredictiveDistribution: Clone + Send + Sync {
    /// The type of an outcome.
    type Target: Clone + Send + Sync;

    /// Draws an outcome Z from this prediction.
    fn sample(&self, rng: &mut Generator) -> Self::Target;

    /// Refuses an outcome that is not in the target space, such as NaN or an unknown class. One
    /// that merely has probability 0 must pass: it is evidence, not bad input.
    fn check(&self, _target: &Self::Target) -> Result<()> {
        Ok(())
    }

    /// The number of classes or dimensions, which all rows of a data set must share.
    fn dimension(&self) -> usize {
        1
    }

    /// All outcomes with their probabilities, if the family has finitely many. A lens from a
    /// [closure](crate::lens::FromFn) is then exact, where it would sample.
    fn finite_support(&self) -> Option<Vec<(Self::Target, f64)>> {
        None
    }
}

/// A prediction with a density or a probability mass function.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no density, so it has no logarithmic score",
    note = "implement `Density` for it, or use `Crps` or `Energy`"
)]
pub trait Density: PredictiveDistribution {
    /// The natural logarithm of the density or mass at `target`; −∞ outside the support.
    fn log_density(&self, target: &Self::Target) -> f64;
}

/// A prediction whose outcomes can be listed.
#[diagnostic::on_unimplemented(
    message = "the outcomes of `{Self}` cannot be listed, so they cannot be summed over",
    note = "implement `Discrete` for it, or integrate with `Quadrature` or `MonteCarlo`"
)]
pub trait Discrete: PredictiveDistribution {
    /// Outcomes with their probabilities, leaving out a total probability of at most `tail`.
    fn support(&self, tail: f64) -> Vec<(Self::Target, f64)>;
}

/// A prediction over the classes 0, 1, …, m − 1.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not predict classes",
    note = "turn it into classes with a lens such as `Partition`, `Interval` or `Quantile`: `data.through(lens)`"
)]
pub trait Classifier: PredictiveDistribution {
    /// The probability of each class. A binary prediction may give that of class 1 alone, and is
    /// then binned and scored as a single number.
    fn probabilities(&self) -> &[f64];

    /// The class of an outcome.
    fn class(target: &Self::Target) -> usize;

    /// The number of classes.
    fn classes(&self) -> usize {
        self.probabilities().len().max(2)
    }

    /// The probability of a class; 0 for one out of range.
    fn probability(&self, class: usize) -> f64 {
        match (self.probabilities(), class) {
            ([p], 0) => 1.0 - p,
            ([p], 1) => *p,
            (all, _) => all.get(class).copied().unwrap_or(0.0),
        }
    }

    /// Its logarithm. A family that knows it where the probability underflows, or rounds to 0 beside the other
    /// class, overrides this; the lenses on classes then keep it.
    fn log_probability(&self, class: usize) -> f64 {
        self.probability(class).ln()
    }

    /// The likeliest class; the first of equals.
    fn top_class(&self) -> usize {
        match self.probabilities() {
            [p] => usize::from(*p > 0.5),
            all => {
                let largest = crate::numeric::simd::largest(all);
                all.iter().position(|&p| p == largest).unwrap_or(0)
            }
        }
    }
}
